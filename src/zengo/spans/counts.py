"""`Counts`: the exact distribution of a number of spans."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array


class Counts(NamedTuple):
    """`probabilities[n]` is the probability that there are exactly n."""

    probabilities: Array

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> Self:
        """The distribution of the sum of independent counts."""
        # Tails that have underflowed are cut off, so the work follows the spread, not the total.
        zeros, window = 0, np.ones(1)
        for part in parts:
            first, last = np.flatnonzero(part.probabilities)[[0, -1]]
            window = np.convolve(window, part.probabilities[first : last + 1])
            low, high = np.flatnonzero(window > 1e-300)[[0, -1]]
            zeros, window = zeros + first + low, window[low : high + 1]
        return cls(np.append(np.zeros(zeros), window))

    @property
    def mean(self) -> float:
        return float(self.probabilities @ np.arange(len(self.probabilities)))

    @property
    def standard_deviation(self) -> float:
        deviations = np.arange(len(self.probabilities)) - self.mean
        return float(np.sqrt(self.probabilities @ deviations**2))

    def interval(self, level: float = 0.95) -> tuple[int, int]:
        """The central range, ends included, that holds at least this much of the probability."""
        tails = (1 - level) / 2, (1 + level) / 2
        low, high = np.searchsorted(self.probabilities.cumsum()[:-1], tails, "right")
        return int(low), int(high)
