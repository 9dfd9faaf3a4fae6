"""`load`: reopen whatever was saved."""

import os
from pathlib import Path
from typing import Any

import zengo
from zengo.base import modelfile
from zengo.base.errors import InputError

_CLASSES = {"crf": "CRF", "tagger": "Tagger"}


def load(path: modelfile.FilePath) -> Any:
    """Whatever `save(path)` wrote. Loading never runs code from the file."""
    if os.path.isdir(path):
        return zengo.Analyzer(Path(path))
    contents = modelfile.read(path)
    if str(contents.kind) not in _CLASSES:
        raise InputError(f"{path}: a model of kind {contents.kind!r} needs a newer zengo")
    with modelfile.checking(path):
        return getattr(zengo, _CLASSES[contents.kind]).from_contents(contents)
