"""How a network is trained by stochastic gradients: for how long, how fast and in what batches."""

import math
from dataclasses import dataclass

import numpy as np

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.settings import require_counts, require_positive

_USUAL_EPOCHS, _FEWEST_STEPS = 30, 300
_WARM_UP, _COOL_DOWN = 0.02, 0.6


@dataclass(frozen=True)
class Schedule:
    #: Training ends at the first of these limits. With neither, it is 30 epochs or 300 steps,
    #: whichever is more.
    epochs: int | None = None
    minutes: float | None = None
    #: Stop after this many epochs, and at least 300 steps, with no gain on dev data.
    patience: int = 10
    batch_size: int = 32
    learning_rate: float = 0.003
    seed: int = 0
    device: str = "cpu"
    #: Of training's products: "float32", "bfloat16", or "auto" for whichever is faster here.
    precision: str = "auto"

    def __post_init__(self) -> None:
        any_count = 1, math.inf
        require_counts(self, epochs=any_count, patience=any_count, batch_size=any_count)
        require_counts(self, seed=(0, 2**32 - 1))
        require_positive(self, "minutes", "learning_rate")
        checked_choice("precision", self.precision, "auto", "float32", "bfloat16")

    def done(self, epochs: float, steps_an_epoch: int, seconds: float) -> float:
        """The share of the training that lies behind."""
        usual = max(_USUAL_EPOCHS, math.ceil(_FEWEST_STEPS / steps_an_epoch))
        planned = self.epochs or (math.inf if self.minutes else usual)
        return max(epochs / planned, seconds / (60 * (self.minutes or math.inf)))

    def rate(self, done: float) -> float:
        """A short rise, a level stretch, and a straight fall to nothing."""
        return self.learning_rate * min(0.1 + done / _WARM_UP, 1, (1 - done) / _COOL_DOWN)

    def out_of_patience(self, epochs: int, steps_an_epoch: int) -> bool:
        return epochs >= self.patience and epochs * steps_an_epoch >= _FEWEST_STEPS


def like_lengths(
    lengths: Array, most: int, cells: float, rng: np.random.Generator | None = None
) -> list[Array]:
    """Batches of at most `most` sequences of like length, and once padded of at most `cells`
    positions, unless one sequence has more. With a generator, batches and their order vary."""
    keys = lengths if rng is None else lengths * rng.uniform(0.9, 1.1, len(lengths))
    order, batches = np.argsort(-keys, kind="stable"), []
    while len(order):
        longest = max(lengths[order[:most]].max(), 1)
        batch, order = np.split(order, [max(1, min(most, int(cells // longest)))])
        batches.append(batch)
    return batches if rng is None else [batches[b] for b in rng.permutation(len(batches))]
