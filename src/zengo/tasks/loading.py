"""Opening a saved model, whatever its kind."""

import os
from pathlib import Path
from typing import Any

import zengo
from zengo.base import modelfile
from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.tasks.kinds import kind_named, kind_of
from zengo.tasks.kinds.base import ModelHandler


def load(path: FilePath) -> Any:
    """Open a model that `save` or `zengo train` wrote, or that CRFsuite trained.

    Loading never runs code from the file.

    Parameters
    ----------
    path : path
        A model file, or the folder of a Japanese dictionary.

    Returns
    -------
    model
        A `Tagger`, `Segmenter`, `CRF`, `Pronouncer`, `LanguageModel`, `Translator` or `Captioner`,
        or a model of `zengo.hmm`, as it was saved. CRFsuite's file gives a `CRF`, and a folder an
        `Analyzer`.

    Raises
    ------
    InputError
        If the file is no model, is damaged, or needs a newer zengo.

    Examples
    --------
    >>> import zengo
    >>> tagger = zengo.Tagger().fit([["Ada", "sings"]], [["NOUN", "VERB"]])
    >>> tagger.save("model.zengo")
    >>> zengo.load("model.zengo").predict([["Ada", "sings"]])
    [['NOUN', 'VERB']]
    """
    if os.path.isdir(path):
        return zengo.Analyzer(Path(path))
    data = modelfile.read_bytes(path)
    if data.startswith(modelfile.CRFSUITE_MAGIC):
        from zengo.crf.estimator import crf_from_crfsuite  # It imports scikit-learn.

        return crf_from_crfsuite(data, path)
    contents = modelfile.from_bytes(data, path)
    kind = kind_named(contents.kind)
    if kind is None:
        raise InputError(f"{path}: a model of kind {contents.kind!r} needs a newer zengo")
    with modelfile.checking(path):
        return kind.handler_type().from_contents(contents)


def handler_for(
    model: object, n_jobs: int | None = None, device: str | None = None
) -> ModelHandler[Any]:
    """Return the handler of a model, or of the model at a path, with any threads and device set."""
    path = None
    if isinstance(model, str | os.PathLike):
        path = model
        model = zengo.Analyzer(path) if _names_dictionary_package(path) else load(path)
    handler = kind_of(model).handler_type()(model, path)
    if n_jobs is not None:
        handler.set_threads(n_jobs)
    if device is not None:
        handler.set_device(device)
    return handler


def _names_dictionary_package(path: FilePath) -> bool:
    if os.path.exists(path):
        return False
    from zengo.morph.dictionary.locating import PACKAGES  # A model's file needs no such import.

    return path in PACKAGES
