"""What a user can set for a neural tagger."""

import math
from dataclasses import dataclass

from zengo.base.errors import InputError, checked_choice
from zengo.base.settings import keep_as_text, require_counts, require_fractions
from zengo.optim.schedule import Schedule
from zengo.tasks.options import LabelOptions

CELLS = "lstm", "gru", "elman", "jordan", "peephole", "sigmapi"
CONTEXTS = "window", "cnn", "forward", "backward", "lookahead", "merged", "bidirectional"
#: A model's name gives its context, and perhaps its cell.
NETWORKS: dict[str, tuple[str, str | None]] = {
    **{context: (context, None) for context in CONTEXTS},
    **{cell: ("forward", cell) for cell in CELLS},
    **{f"bi{cell}": ("bidirectional", cell) for cell in CELLS},
}
MOST_UNITS, MOST_LAYERS, MOST_REACH = 8192, 32, 512


def levels_of(model: str) -> list[tuple[str, str | None]]:
    """The contexts that a name such as "cnn+bilstm" stacks, from the bottom."""
    levels = [NETWORKS[name] for name in model.split("+")]
    if len(levels) > 4 or any(context == "merged" for context, _ in levels[:-1]):
        raise InputError("a model stacks at most four contexts, and merged only as the last")
    return levels


@dataclass(frozen=True)
class RecurrentOptions(Schedule):
    """What every network has."""

    cell: str | None = None
    #: Units in a layer, or in each of its directions.
    hidden: int = 200
    layers: int | None = None
    activation: str | None = None
    embedding: int = 100
    dropout: float = 0.4
    #: The most steps that a gradient goes back through time.
    truncation: int | None = None
    #: How much of a Jordan cell's context lasts to the next step.
    decay: float = 0.5

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_choice("cell", self.cell or "lstm", *CELLS)
        checked_choice("activation", self.activation or "tanh", "tanh", "sigmoid", "relu")
        require_counts(self, hidden=(1, MOST_UNITS), embedding=(1, MOST_UNITS))
        require_counts(self, layers=(1, MOST_LAYERS), truncation=(1, math.inf))
        require_fractions(self, "dropout", "decay")


@dataclass(frozen=True)
class NetworkOptions(RecurrentOptions, LabelOptions):
    #: "crf", "softmax", or "auto": softmax for a network that can read a stream.
    output_layer: str = "auto"
    #: Tokens on each side that a window sees (3), or that each layer of a CNN does (1).
    reach: int | None = None
    lookahead: int | None = None
    #: "words", "frames", or "auto": frames if the input columns hold numbers.
    inputs: str = "auto"
    #: Filters over each word's characters. With 0, words are read whole and exactly.
    characters: int = 96
    #: A text file of word vectors, and a Hugging Face model's name or folder.
    vectors: str | None = None
    encoder: str | None = None
    whole_sequence: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_choice("output_layer", self.output_layer, "auto", "crf", "softmax")
        checked_choice("inputs", self.inputs, "auto", "words", "frames")
        require_counts(self, reach=(0, MOST_REACH), lookahead=(0, MOST_REACH))
        require_counts(self, characters=(0, MOST_UNITS))
        LabelOptions.__post_init__(self)
        keep_as_text(self, "vectors", "encoder")

    def check(self, model: str) -> None:
        """A setting that this model would ignore is a mistake."""
        levels = levels_of(model)
        contexts = {context for context, _ in levels}
        recurrent = bool(contexts - {"window", "cnn"})
        applies = {
            "cell": recurrent and all(cell in (None, self.cell) for _, cell in levels),
            "truncation": recurrent,
            "reach": bool(contexts & {"window", "cnn"}),
            "lookahead": bool(contexts & {"forward", "lookahead"}),
        }
        for name, fits in applies.items():
            if getattr(self, name) is not None and not fits:
                raise InputError(f"{name}={getattr(self, name)} does not fit the model {model}")
        if self.whole_sequence and self.output_layer == "crf":
            raise InputError("one label for a whole sequence needs the softmax output layer")


@dataclass(frozen=True)
class GeneratorOptions(RecurrentOptions):
    hidden: int = 256
    embedding: int = 256
    dropout: float = 0.3
    #: "words", "characters", or "auto": characters if the text has next to no spaces.
    level: str = "auto"
    #: Rarer words count as unknown. By default 2, or 1 in a small corpus.
    min_count: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        checked_choice("level", self.level, "auto", "words", "characters")
        require_counts(self, min_count=(1, math.inf))


@dataclass(frozen=True)
class LanguageOptions(GeneratorOptions):
    hidden: int = 384
    layers: int | None = 2
    embedding: int = 128
    dropout: float = 0.2
    truncation: int | None = 64


@dataclass(frozen=True)
class TranslatorOptions(GeneratorOptions):
    batch_size: int = 128
    attention: bool = True
    #: The share of each token's target that training spreads over all tokens.
    smoothing: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        require_fractions(self, "smoothing")


@dataclass(frozen=True)
class CaptionerOptions(TranslatorOptions):
    #: Images in a step, each with all its captions.
    batch_size: int = 24
    learning_rate: float = 0.002
    patience: int = 5
    encoder: str = "microsoft/resnet-50"

    def __post_init__(self) -> None:
        super().__post_init__()
        keep_as_text(self, "encoder")
