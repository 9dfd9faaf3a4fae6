"""The names and the options of neural taggers."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from zengo.base.checks import checked_count
from zengo.base.errors import InputError
from zengo.base.options import option
from zengo.tasks.neural.options import CELLS, MOST_UNITS, RecurrentOptions
from zengo.tasks.tagging.options import TaggerOptions


class StackedModel(NamedTuple):
    """One network of a stack: how it sees the tokens around each one, and any cell it names."""

    context: str
    cell: str | None


CONTEXTS = "window", "cnn", "forward", "backward", "lookahead", "merged", "bidirectional"
#: What each model name stands for.
NETWORKS = {
    **{context: StackedModel(context, None) for context in CONTEXTS},
    **{cell: StackedModel("forward", cell) for cell in CELLS},
    **{f"bi{cell}": StackedModel("bidirectional", cell) for cell in CELLS},
}
#: The tokens that the model "lookahead" reads ahead, unless it is told another number.
DEFAULT_LOOKAHEAD = 2
_FEED_FORWARD_CONTEXTS = {"window", "cnn"}
_MOST_LEVELS = 4
_MOST_REACH = 512


def levels_of(model: str) -> list[StackedModel]:
    """Return the networks that a name such as "cnn+bilstm" stacks, from the bottom."""
    levels = [NETWORKS[name] for name in model.split("+")]
    if len(levels) > _MOST_LEVELS or any(level.context == "merged" for level in levels[:-1]):
        raise InputError("a model stacks at most four contexts, and merged only as the last")
    return levels


@dataclass(frozen=True)
class NetworkOptions(RecurrentOptions, TaggerOptions):
    """The options of a neural tagger."""

    output_layer: str = option(
        "auto",
        "What turns the network's scores into labels. With auto, it is softmax for a network that "
        "can read a stream or that labels whole sequences, and crf for any other.",
        choices=("auto", "crf", "softmax"),
        needed_to_load=True,
    )
    reach: int | None = option(
        None,
        "How many tokens a window, or each layer of a CNN, sees on each side.",
        check=partial(checked_count, least=0, most=_MOST_REACH),
        default_text="3 for a window and 1 for a CNN",
        needed_to_load=True,
    )
    lookahead: int | None = option(
        None,
        "How many tokens a forward network reads beyond the one that it labels.",
        check=partial(checked_count, least=0, most=_MOST_REACH),
        default_text=f"{DEFAULT_LOOKAHEAD} for the model lookahead, or else 0",
        needed_to_load=True,
    )
    inputs: str = option(
        "auto",
        "Whether each token is a word or a frame of numbers. With auto, it is a frame if the "
        "input columns hold numbers.",
        choices=("auto", "words", "frames"),
    )
    characters: int = option(
        96,
        "How many filters read each word's characters. With 0, words are read only whole, and "
        "exactly as they are written.",
        check=partial(checked_count, least=0, most=MOST_UNITS),
        needed_to_load=True,
    )
    vectors: str | None = option(
        None,
        "A text file of pretrained word vectors, which the network reads but does not change.",
        is_path=True,
        needed_to_load=True,
        metavar="FILE",
    )
    encoder: str | None = option(
        None,
        "The name or the folder of a pretrained Hugging Face encoder, which is fine-tuned beneath "
        "the network.",
        is_path=True,
        needed_to_load=True,
        metavar="NAME",
    )
    whole_sequence: bool = option(
        False,
        "Give one label to each sequence, in place of one to each token.",
        needed_to_load=True,
    )

    @property
    def labels_whole_sequences(self) -> bool:
        return bool(self.whole_sequence)

    def require_suited_to(self, model: str) -> None:
        """Refuse an option that this model would ignore."""
        levels = levels_of(model)
        contexts = {level.context for level in levels}
        is_recurrent = bool(contexts - _FEED_FORWARD_CONTEXTS)
        applies = {
            "cell": is_recurrent and all(level.cell in (None, self.cell) for level in levels),
            "truncation": is_recurrent,
            "reach": bool(contexts & _FEED_FORWARD_CONTEXTS),
            "lookahead": bool(contexts & {"forward", "lookahead"}),
        }
        values = self.values()
        for name, does_apply in applies.items():
            if values[name] is not None and not does_apply:
                raise InputError(f"{name}={values[name]} does not fit the model {model}")
        if self.whole_sequence and self.output_layer == "crf":
            raise InputError("one label for a whole sequence needs the softmax output layer")
