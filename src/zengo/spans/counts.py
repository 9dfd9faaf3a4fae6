"""`Counts`: the exact distribution of a number of spans."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self, TypedDict

import numpy as np

from zengo.base.arrays import Array
from zengo.engine import Histograms


class CountsSummary(TypedDict):
    """The figures of `Counts` as plain numbers, which JSON can hold."""

    mean: float
    standard_deviation: float
    interval: list[int]
    probabilities: list[float]


class Counts(NamedTuple):
    """The exact distribution of a count, such as of the names in some sentences.

    Parameters
    ----------
    probabilities : ndarray of shape (largest count + 1,)
        `probabilities[n]` is the probability that the count is exactly n. Those below 1e-20 may be
        0, and the array may end before them. In a sequence of many thousand tokens, each is right
        to within about 1e-15 times its length.

    Examples
    --------
    >>> import numpy as np
    >>> from zengo.spans.counts import Counts
    >>> coin = Counts(np.array([0.5, 0.5]))
    >>> heads = Counts.total([coin] * 100)
    >>> round(heads.mean, 6), round(heads.standard_deviation, 6)
    (50.0, 5.0)
    >>> heads.interval(0.95)
    (40, 60)
    """

    probabilities: Array

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> Self:
        """Return the distribution of the sum of independent counts.

        Parameters
        ----------
        parts : iterable of Counts
            The counts to add up, such as one for each sentence.

        Returns
        -------
        Counts
            The distribution of their sum, which is certainly 0 if there are none.
        """
        return cls(*total_count([Histograms.of_rows([part.probabilities for part in parts])]))

    @property
    def mean(self) -> float:
        """The expected count."""
        return float(self.probabilities @ np.arange(len(self.probabilities)))

    @property
    def standard_deviation(self) -> float:
        """The standard deviation of the count."""
        deviations = np.arange(len(self.probabilities)) - self.mean
        return float(np.sqrt(self.probabilities @ deviations**2))

    def interval(self, level: float = 0.95) -> tuple[int, int]:
        """Return the central range of counts that holds at least this much of the probability.

        Parameters
        ----------
        level : float, default=0.95
            The least probability that the range must hold.

        Returns
        -------
        low, high : int
            The ends of the range, both of which it includes.
        """
        quantiles = [(1 - level) / 2, (1 + level) / 2]
        # Without the last sum, which may round to below 1, no result can pass the largest count.
        cumulative = self.probabilities.cumsum()[:-1]
        low, high = np.searchsorted(cumulative, quantiles, "right")
        return int(low), int(high)

    def to_dict(self) -> CountsSummary:
        """Return the figures as plain numbers, as `zengo count --json` prints them.

        Returns
        -------
        dict
            "mean", "standard_deviation", the 95% "interval", and "probabilities" as a list.
        """
        return {
            "mean": self.mean,
            "standard_deviation": self.standard_deviation,
            "interval": list(self.interval()),
            "probabilities": self.probabilities.tolist(),
        }


def total_count(batches: Sequence[Histograms]) -> Counts:
    """Return the distribution of the sum of all the counts in some batches."""
    histograms = Histograms.join(batches) if batches else Histograms.of_rows([])
    [probabilities] = histograms.total().rows()
    return Counts(probabilities)
