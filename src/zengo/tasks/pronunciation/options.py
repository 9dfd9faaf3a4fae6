"""The options of a pronouncer, besides those of its tagger."""

from dataclasses import dataclass

from zengo.base.options import Options, option

#: Where the best network for letters differs from a tagger's defaults, which suit words.
NETWORK_DEFAULTS = {
    "characters": 0,
    "inputs": "words",
    "embedding": 48,
    "layers": 3,
    "dropout": 0.3,
}


@dataclass(frozen=True)
class PronouncerOptions(Options):
    """The keywords of `Pronouncer` that are not passed on to its tagger."""

    tagger: str = option(
        "bilstm",
        "The model of the tagger that gives each letter its phonemes, such as bilstm or crf.",
        metavar="MODEL",
    )
