"""From each format of the model file to the next, so that every released file still opens.

To change what a saved model means, raise `modelfile.FORMAT_VERSION` and add a function here. It is
given the file's header and arrays, and changes them in place. It must use no other code of zengo's,
since that will go on changing and the old files will not.
"""

from collections.abc import Callable
from typing import Any

from zengo.base.arrays import Array

Header = dict[str, Any]

#: In format 1, the options of taggers and generators that only training used.
_TRAINING_OPTIONS = {
    "scheme",
    "c1",
    "c2",
    "max_iterations",
    "objective",
    "template",
    "text_weight",
    "epochs",
    "minutes",
    "patience",
    "batch_size",
    "learning_rate",
    "seed",
    "device",
    "precision",
    "dropout",
    "truncation",
    "inputs",
    "level",
    "min_count",
    "smoothing",
}
#: In format 1, the settings of an HMM that more than training used.
_HMM_SETTINGS = {
    "n_components",
    "n_mix",
    "n_features",
    "n_trials",
    "covariance_type",
    "algorithm",
    "unknown",
    "random_state",
}


def _from_format_1(header: Header, arrays: dict[str, Array]) -> None:
    """Move the record of training out of the config, which keeps only what loading needs."""
    kind = header["kind"]
    config = header["config"]
    training = header["training"] = {}
    if "training" in config:
        training["checkpoint"] = config.pop("training")

    if kind == "g2p":
        training["left_out"] = config.pop("left_out")
        config = config["tagger"]
    if kind in ("tagger", "g2p"):
        config.setdefault("opens_outside", False)
        if "layout" not in config:  # Until 0.3.0 it knew only its column of CoNLL-U or KNP.
            config["layout"] = {"column": config.pop("conllu_column")}

    if kind == "crf":
        training["parameters"] = config.pop("parameters", {})
    elif kind == "hmm":
        training["settings"] = _take(config["settings"], config["settings"].keys() - _HMM_SETTINGS)
        training["history"] = config.pop("history")
    elif kind in ("tagger", "g2p", "lm", "seq2seq", "caption"):
        training["options"] = _take(config["options"], _TRAINING_OPTIONS)
        training["summary"] = config.pop("summary")


def _from_format_2(header: Header, arrays: dict[str, Array]) -> None:
    """Give a tagger's tokeniser its rules for sentences, and leave its words' spelling alone.

    A tokeniser that has cuts was trained on texts with spans, which were not split into sentences.
    """
    if header["kind"] not in ("tagger", "g2p"):
        return
    config = header["config"]
    tagger = config["tagger"] if header["kind"] == "g2p" else config
    tagger["reads_nfc"] = False
    tokeniser = tagger["tokeniser"]
    unit = "text" if "cuts" in tokeniser else "sentence"
    tokeniser["sentences"] = {"abbreviations": [], "unit": unit}


def _from_format_3(header: Header, arrays: dict[str, Array]) -> None:
    """Change nothing. Format 4 only adds to a tagger what an earlier version must not ignore."""


def _take(values: dict[str, Any], names: set[str]) -> dict[str, Any]:
    """Remove the values that have these names, and return them."""
    return {name: values.pop(name) for name in list(values) if name in names}


#: For each earlier format, the function that turns it into the next.
MIGRATIONS: dict[int, Callable[[Header, dict[str, Array]], None]] = {
    1: _from_format_1,
    2: _from_format_2,
    3: _from_format_3,
}
