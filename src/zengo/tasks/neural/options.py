"""The options that every network has, whether it tags or generates."""

from dataclasses import dataclass
from functools import partial
from typing import TypedDict

from zengo.base.checks import checked_count, checked_fraction
from zengo.base.options import option
from zengo.optim.schedule import Schedule

#: What users may choose. `zengo.nn` implements each, but cannot be imported without PyTorch.
CELLS = "lstm", "gru", "elman", "jordan", "peephole", "sigmapi"
ACTIVATIONS = "tanh", "sigmoid", "relu"
#: Sizes beyond these are taken for mistakes, or for the marks of a damaged model file.
MOST_UNITS = 8192
MOST_LAYERS = 32


class RecurrentKeywords(TypedDict):
    """The keywords of `zengo.nn.Recurrent` that all the recurrent layers of a network share."""

    activation: str
    dropout: float
    truncation: int | None
    decay: float


@dataclass(frozen=True)
class RecurrentOptions(Schedule):
    """The shape of a network, together with the schedule that trains it."""

    cell: str | None = option(
        None,
        "The kind of cell in the recurrent layers.",
        choices=CELLS,
        default_text="lstm, unless the model's name gives another",
        needed_to_load=True,
    )
    hidden: int = option(
        200,
        "The number of units in a layer, or in each direction of a bidirectional layer.",
        check=partial(checked_count, most=MOST_UNITS),
        needed_to_load=True,
    )
    layers: int | None = option(
        None,
        "The number of layers in each part of the network.",
        check=partial(checked_count, most=MOST_LAYERS),
        default_text="1, or 3 in a CNN",
        needed_to_load=True,
    )
    activation: str | None = option(
        None,
        "The activation function of the hidden units.",
        choices=ACTIVATIONS,
        default_text="tanh, or relu in a CNN",
        needed_to_load=True,
    )
    embedding: int = option(
        100,
        "The size of the vector that is learnt for each token.",
        check=partial(checked_count, most=MOST_UNITS),
        needed_to_load=True,
    )
    dropout: float = option(
        0.4, "The share of units that are dropped during training.", check=checked_fraction
    )
    truncation: int | None = option(
        None,
        "The most steps that a gradient goes back through time.",
        check=checked_count,
        default_text="no limit",
    )
    decay: float = option(
        0.5,
        "The share of a Jordan cell's context that lasts to the next step.",
        check=checked_fraction,
        needed_to_load=True,
    )


def recurrent_keywords(options: RecurrentOptions) -> RecurrentKeywords:
    """Return the keywords that give a recurrent layer these options."""
    return {
        "activation": options.activation or "tanh",
        "dropout": options.dropout,
        "truncation": options.truncation,
        "decay": options.decay,
    }
