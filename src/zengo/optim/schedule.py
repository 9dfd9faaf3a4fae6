"""How a network is trained by stochastic gradients: for how long, how fast and in what batches."""

import math
from dataclasses import dataclass
from functools import partial

from zengo.base.checks import checked_count, checked_positive
from zengo.base.options import Options, option

_DEFAULT_EPOCHS = 30
#: An epoch of a small corpus is only a few steps, too few to learn from or to judge progress by.
_MIN_STEPS = 300
_MAX_SEED = 2**32 - 1

#: The learning rate starts at this share of its peak.
_INITIAL_RATE = 0.1
#: The shares of training in which the rate rises by its peak value, and falls from it to 0.
_WARM_UP = 0.02
_COOL_DOWN = 0.6


@dataclass(frozen=True)
class Schedule(Options):
    """The options of training that every network has."""

    epochs: int | None = option(
        None,
        "The most passes to make over the training data.",
        check=checked_count,
        default_text=(
            f"{_DEFAULT_EPOCHS}, or enough for {_MIN_STEPS} steps if that is more; "
            "no limit if minutes is given"
        ),
    )
    minutes: float | None = option(
        None,
        "The most minutes to train for. Given with epochs, training ends at whichever limit "
        "comes first.",
        check=checked_positive,
        default_text="no limit",
    )
    patience: int = option(
        10,
        f"Stop after this many epochs, and at least {_MIN_STEPS} steps, with no gain on dev data.",
        check=checked_count,
    )
    batch_size: int = option(
        32, "The number of sequences in each training step.", check=checked_count
    )
    learning_rate: float = option(
        0.003,
        "Adam's peak learning rate. The rate rises to it quickly, and falls to 0 towards the end.",
        check=checked_positive,
    )
    seed: int = option(
        0,
        "The seed for initial weights, dropout and shuffling.",
        check=partial(checked_count, least=0, most=_MAX_SEED),
    )
    device: str = option("cpu", "The PyTorch device to train on, such as cpu, cuda, cuda:1 or mps.")
    precision: str = option(
        "auto",
        "The precision of matrix products in training. With auto, bfloat16 is used where the "
        "processor is faster at it.",
        choices=("auto", "float32", "bfloat16"),
    )

    def progress(self, epochs: float, steps_per_epoch: int, seconds: float) -> float:
        """Return the share of training that is done, by whichever limit is nearer."""
        share_of_epochs = epochs / self._epoch_limit(steps_per_epoch)
        if self.minutes is None:
            return share_of_epochs
        return max(share_of_epochs, seconds / (60 * self.minutes))

    def learning_rate_at(self, progress: float) -> float:
        """Return the rate, which rises briefly, stays level, and then falls linearly to 0."""
        rising = _INITIAL_RATE + progress / _WARM_UP
        falling = (1 - progress) / _COOL_DOWN
        return self.learning_rate * min(rising, 1, falling)

    def out_of_patience(self, epochs: int, steps_per_epoch: int) -> bool:
        """Tell whether to stop after this many epochs with no gain on dev data."""
        return epochs >= self.patience and epochs * steps_per_epoch >= _MIN_STEPS

    def _epoch_limit(self, steps_per_epoch: int) -> float:
        if self.epochs is not None:
            return self.epochs
        if self.minutes is not None:
            return math.inf
        return max(_DEFAULT_EPOCHS, math.ceil(_MIN_STEPS / steps_per_epoch))
