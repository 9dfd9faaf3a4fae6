"""Emissions of one symbol a frame."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.simd import accumulate, lanes, load, pad, store

MISSING_SYMBOL = -1


class CategoricalEmissions:
    """`log_probabilities[symbol, state]` is log P(symbol | state). Frames are int64 symbols."""

    def __init__(self, log_probabilities: Array) -> None:
        self.statistics_size = log_probabilities.size
        self._n_states = log_probabilities.shape[1]
        # One more row, of zeros, scores a missing symbol.
        self._table = pad(np.vstack([log_probabilities, np.zeros(self._n_states)]), 0, np.float64)

    def fill_scores(self, frames: Array, scores: Array) -> None:
        """Write log P(symbol | state) into `scores`."""
        _look_up(frames, self._table, scores)

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array]:
        """Return the expected counts, shaped (symbols, states)."""
        counts = np.zeros(self._table.shape)
        _count(frames, posteriors, counts)
        return (counts[:-1, : self._n_states],)


@kernel
def _look_up(symbols: Array, table: Array, scores: Array) -> None:
    """Copy each symbol's row of the table to its frame's row of `scores`."""
    for t, symbol in enumerate(symbols):
        row = len(table) - 1 if symbol == MISSING_SYMBOL else symbol
        for state in range(0, table.shape[1], lanes(table)):
            store(scores, t, state, load(table, row, state))


@kernel
def _count(symbols: Array, posteriors: Array, counts: Array) -> None:
    """Add each frame's posteriors to its symbol's row of `counts`."""
    for t, symbol in enumerate(symbols):
        if symbol != MISSING_SYMBOL:
            for state in range(0, counts.shape[1], lanes(counts)):
                accumulate(counts, symbol, state, load(posteriors, t, state))
