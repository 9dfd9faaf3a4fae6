"""sklearn-crfsuite's `modelfile` attribute, and the temporary file that it may name."""

import contextlib
import os
import tempfile
import weakref
from dataclasses import dataclass

from zengo.base.writing import FilePath


@dataclass(frozen=True)
class ModelFile:
    """The name of a file that holds a CRF, as sklearn-crfsuite's `modelfile` gives it.

    Parameters
    ----------
    name : str, path or None
        The file's path, or None if there is no model yet.
    auto : bool, default=True
        Whether zengo chose the name, so that the file is a temporary one.

    Examples
    --------
    >>> import os
    >>> from zengo import CRF
    >>> crf = CRF().fit([[["a"], ["b"]]], [["A", "B"]])
    >>> crf.modelfile.auto, os.path.exists(crf.modelfile.name)
    (True, True)
    """

    name: FilePath | None
    auto: bool = True


def temporary_model_file(data: bytes, keep: bool) -> ModelFile:
    """Write a temporary file. Unless it is to be kept, it lasts as long as the result does."""
    with tempfile.NamedTemporaryFile(prefix="model", suffix=".crfsuite", delete=False) as file:
        model_file = ModelFile(file.name)
        if not keep:
            weakref.finalize(model_file, _remove_file, file.name, os.getpid())
        file.write(data)
    return model_file


def _remove_file(name: str, creator_pid: int) -> None:
    # A forked worker has a copy of the finaliser, but its parent may still need the file.
    if os.getpid() == creator_pid:
        with contextlib.suppress(FileNotFoundError):  # Users move it to keep the model.
            os.unlink(name)
