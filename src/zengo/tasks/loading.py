"""`load`: reopen whatever was saved."""

from typing import Any

import zengo
from zengo.base import modelfile
from zengo.base.errors import InputError

_CLASSES = {"crf": "CRF", "tagger": "Tagger"}


def load(path: modelfile.FilePath) -> Any:
    """The `Tagger` or `CRF` that `save(path)` wrote. Loading never runs code from the file."""
    contents = modelfile.read(path)
    if str(contents.kind) not in _CLASSES:
        raise InputError(f"{path}: a model of kind {contents.kind!r} needs a newer zengo")
    with modelfile.checking(path):
        return getattr(zengo, _CLASSES[contents.kind]).from_contents(contents)
