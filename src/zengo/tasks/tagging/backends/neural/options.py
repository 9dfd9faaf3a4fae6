"""What a user can set for a neural tagger."""

from dataclasses import dataclass

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.settings import keep_as_text, require_counts
from zengo.tasks.neural.options import CELLS, MOST_UNITS, RecurrentOptions
from zengo.tasks.tagging.options import LabelOptions

CONTEXTS = "window", "cnn", "forward", "backward", "lookahead", "merged", "bidirectional"
#: A model's name gives its context, and perhaps its cell.
NETWORKS: dict[str, tuple[str, str | None]] = {
    **{context: (context, None) for context in CONTEXTS},
    **{cell: ("forward", cell) for cell in CELLS},
    **{f"bi{cell}": ("bidirectional", cell) for cell in CELLS},
}
MOST_REACH = 512


def levels_of(model: str) -> list[tuple[str, str | None]]:
    """The contexts that a name such as "cnn+bilstm" stacks, from the bottom."""
    levels = [NETWORKS[name] for name in model.split("+")]
    if len(levels) > 4 or any(context == "merged" for context, _ in levels[:-1]):
        raise InputError("a model stacks at most four contexts, and merged only as the last")
    return levels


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
