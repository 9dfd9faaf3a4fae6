"""`load`: reopen whatever was saved."""

import os
from pathlib import Path
from typing import Any

import zengo
from zengo.base import modelfile
from zengo.base.errors import InputError

CLASSES = {
    "crf": "CRF",
    "tagger": "Tagger",
    "g2p": "Pronouncer",
    "lm": "LanguageModel",
    "seq2seq": "Translator",
    "caption": "Captioner",
}


def load(path: modelfile.FilePath) -> Any:
    """Whatever `save(path)` wrote, or a CRFsuite model as a `CRF`.

    Loading never runs code from the file."""
    if os.path.isdir(path):
        return zengo.Analyzer(Path(path))
    data = modelfile.read_bytes(path)
    if data.startswith(modelfile.CRFSUITE_MAGIC):
        return zengo.CRF.from_crfsuite(data, path)
    contents = modelfile.from_bytes(data, path)
    if contents.kind == "hmm":
        with modelfile.checking(path):
            modelfile.require(contents.config["class"] in zengo.hmm.__all__, "class")
            return getattr(zengo.hmm, contents.config["class"]).from_contents(contents)
    if str(contents.kind) not in CLASSES:
        raise InputError(f"{path}: a model of kind {contents.kind!r} needs a newer zengo")
    with modelfile.checking(path):
        return getattr(zengo, CLASSES[contents.kind]).from_contents(contents)
