"""Emissions of symbols and of counts. NaN is a missing value, and -1 a missing symbol."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.simd import accumulate, lanes, load, pad, store
from zengo.hmm.em import logarithm

MISSING = -1


class Categorical:
    """`table[symbol, state]` is the symbol's log probability there."""

    def __init__(self, table: Array) -> None:
        self._states, self.statistics_size = table.shape[1], table.size
        self._table = pad(np.vstack([table, np.zeros(self._states)]), 0, np.float64)

    def fill(self, frames: Array, scores: Array) -> None:
        _look_up(frames, self._table, scores)

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, ...]:
        """Counts by symbol and state."""
        counts = np.zeros(self._table.shape)
        _count(frames, posteriors, counts)
        return (counts[:-1, : self._states],)


class _Counts:
    def __init__(self, rates: Array) -> None:
        self._rates, self._states, self.statistics_size = rates, len(rates), rates.size
        self._logs = np.where(rates > 0, logarithm(rates), 0).T

    def _powers(self, counts: Array) -> Array:
        """Σ count · log rate - log count!"""
        from scipy.special import gammaln  # Symbols need no SciPy.

        logs = counts @ self._logs - gammaln(counts + 1).sum(axis=1, keepdims=True)
        if not self._rates.all():
            logs[counts @ (self._rates == 0).T > 0] = -np.inf
        return np.asarray(logs)


class Poisson(_Counts):
    def fill(self, frames: Array, scores: Array) -> None:
        scores[:, : self._states] = (
            self._powers(np.nan_to_num(frames)) - ~np.isnan(frames) @ self._rates.T
        )

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, ...]:
        """By state and dimension: the sum of the counts, and the frames that have one."""
        shares = posteriors[:, : self._states].T
        return shares @ np.nan_to_num(frames), shares @ ~np.isnan(frames)


class Multinomial(_Counts):
    """A frame's total is given. With some counts missing, the others are given their own total."""

    def fill(self, frames: Array, scores: Array) -> None:
        from scipy.special import gammaln

        counts = np.nan_to_num(frames)
        totals = counts.sum(axis=1, keepdims=True)
        scores[:, : self._states] = (
            self._powers(counts) + gammaln(totals + 1) - totals * np.log(self._seen(frames))
        )

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, ...]:
        """Counts by state and category; a missing one has its expected size."""
        shares, counts = posteriors[:, : self._states], np.nan_to_num(frames)
        draws = shares * counts.sum(axis=1, keepdims=True) / self._seen(frames)
        return (shares.T @ counts + self._rates * (draws.T @ np.isnan(frames)),)

    def _seen(self, frames: Array) -> Array:
        """Each state's probability of the categories that are not missing; 1 if that is 0."""
        chances = ~np.isnan(frames) @ self._rates.T
        return np.asarray(np.where(chances > 0, chances, 1))


@kernel
def _look_up(symbols: Array, table: Array, scores: Array) -> None:
    for t, symbol in enumerate(symbols):
        row = len(table) - 1 if symbol == MISSING else symbol
        for j in range(0, table.shape[1], lanes(table)):
            store(scores, t, j, load(table, row, j))


@kernel
def _count(symbols: Array, posteriors: Array, counts: Array) -> None:
    for t, symbol in enumerate(symbols):
        for j in range(0, 0 if symbol == MISSING else counts.shape[1], lanes(counts)):
            accumulate(counts, symbol, j, load(posteriors, t, j))
