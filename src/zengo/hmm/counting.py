"""How often something happened along the hidden path, with exact error bars."""

from typing import Any

import numpy as np

from zengo.base.lazy import lazy
from zengo.engine import Chain
from zengo.spans.counts import Counts


class Tally:
    """A count over all the sequences together, given the data. Each figure is worked out when it
    is asked for: the first two in linear time, and the whole distribution in quadratic."""

    def __init__(self, chain: Chain, function: Any) -> None:
        self._chain, self._function = chain, function

    @lazy
    def mean(self) -> float:
        return float(np.sum(self._chain.expectation(self._function)))

    @lazy
    def standard_deviation(self) -> float:
        return float(
            np.sqrt(max(np.sum(self._chain.covariance(self._function, self._function)), 0))
        )

    @lazy
    def _counts(self) -> Counts:
        return Counts.total(map(Counts, np.atleast_2d(self._chain.distribution(self._function))))

    @property
    def probabilities(self) -> Any:
        """Of each count from 0."""
        return self._counts.probabilities

    def interval(self, level: float = 0.95) -> tuple[int, int]:
        """The central range, ends included, that holds at least this much of the probability."""
        return self._counts.interval(level)

    def __repr__(self) -> str:
        return f"Tally({self.mean:.6g} ± {self.standard_deviation:.3g})"
