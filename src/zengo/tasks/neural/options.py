"""What a user can set for any network."""

import math
from dataclasses import dataclass
from typing import Any

from zengo.base.checks import checked_choice
from zengo.base.settings import require_counts, require_fractions
from zengo.optim.schedule import Schedule

CELLS = "lstm", "gru", "elman", "jordan", "peephole", "sigmapi"
MOST_UNITS = 8192
MOST_LAYERS = 32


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


def recurrent_keywords(options: RecurrentOptions) -> dict[str, Any]:
    return {
        "activation": options.activation or "tanh",
        "dropout": options.dropout,
        "truncation": options.truncation,
        "decay": options.decay,
    }
