"""Distributions of counts, each kept only over the window in which it is not negligible.

A count's window grows with its standard deviation, which is usually about the root of the text's
length. So to convolve two windows takes time in proportion to the text that they stand for.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, join_bounds
from zengo.base.jit import helper, kernel

#: A window ends where the probabilities are below this, which is far below their sum's rounding.
NEGLIGIBLE = 1e-20


class Histograms(NamedTuple):
    """Count s has the value `lowest[s] + k` with the probability `values[bounds[s] + k]`."""

    lowest: Array
    bounds: Array
    values: Array

    @classmethod
    def of_rows(cls, rows: Array | Sequence[Array]) -> Self:
        """Return the counts whose probabilities these are, each from 0 on."""
        bounds = bounds_of([len(row) for row in rows])
        values = np.concatenate([np.empty(0), *rows])
        return cls(np.zeros(len(rows), np.int64), bounds, values).trimmed()

    def trimmed(self) -> Self:
        """Drop each window's negligible ends, in place, and return these counts."""
        _trim_each(*self)
        return self

    @classmethod
    def join(cls, parts: Sequence["Histograms"]) -> Self:
        """Return the counts of one or more batches as one."""
        return cls(
            np.concatenate([part.lowest for part in parts]),
            join_bounds(part.bounds for part in parts),
            np.concatenate([part.values[: part.bounds[-1]] for part in parts]),
        )

    def take(self, first: int, stop: int) -> "Histograms":
        """Return the counts `first` to `stop - 1`."""
        bounds = self.bounds[first : stop + 1]
        values = self.values[bounds[0] : bounds[-1]]
        return Histograms(self.lowest[first:stop], bounds - bounds[0], values)

    def rows(self) -> list[Array]:
        """Return each count's probabilities, from 0 to the end of its window."""
        lengths = np.diff(self.bounds)
        row_bounds = bounds_of(self.lowest + lengths)
        shifts = np.repeat(row_bounds[1:] - self.bounds[1:], lengths)
        values = np.zeros(row_bounds[-1])
        values[np.arange(self.bounds[-1]) + shifts] = self.values[: self.bounds[-1]]
        edges = row_bounds.tolist()
        return list(map(values.__getitem__, map(slice, edges, edges[1:])))

    def total(self) -> "Histograms":
        """Return the one count that is the sum of these, which are independent."""
        if not len(self.lowest):
            return Histograms.of_rows([np.ones(1)])
        counts = self
        while len(counts.lowest) > 1:
            n_sums = (len(counts.lowest) + 1) // 2
            sums = Histograms(
                np.empty(n_sums, np.int64),
                np.zeros(n_sums + 1, np.int64),
                np.empty(counts.bounds[-1]),
            )
            _add_pairs(*counts, *sums)
            counts = sums
        return counts


@helper
def append_window(histograms: Histograms, count: int, lowest: int, window: Array) -> None:
    """Write a count after the one before it, less its window's negligible ends.

    The window may itself lie among the values, if that is no earlier than where it is to go.
    """
    first, stop = 0, len(window)
    while stop - first > 1 and window[first] < NEGLIGIBLE:
        first += 1
    while stop - first > 1 and window[stop - 1] < NEGLIGIBLE:
        stop -= 1
    start = histograms.bounds[count]
    for k in range(stop - first):
        histograms.values[start + k] = window[first + k]
    histograms.lowest[count] = lowest + first
    histograms.bounds[count + 1] = start + stop - first


@kernel
def _trim_each(lowest: Array, bounds: Array, values: Array) -> None:
    start = 0
    for count in range(len(lowest)):
        stop = bounds[count + 1]
        append_window(Histograms(lowest, bounds, values), count, lowest[count], values[start:stop])
        start = stop


@kernel
def _add_pairs(
    lowest: Array, bounds: Array, values: Array, sum_lowest: Array, sum_bounds: Array, sums: Array
) -> None:
    """Convolve each even count with the next. A last one that is left over is copied."""
    result = Histograms(sum_lowest, sum_bounds, sums)
    for pair in range(len(sum_lowest)):
        even, odd = 2 * pair, 2 * pair + 1
        first = values[bounds[even] : bounds[even + 1]]
        if odd == len(lowest):
            append_window(result, pair, lowest[even], first)
            continue
        second = values[bounds[odd] : bounds[odd + 1]]
        window = sums[sum_bounds[pair] : sum_bounds[pair] + len(first) + len(second) - 1]
        window[:] = 0
        for shift, probability in enumerate(first):
            shifted = window[shift:]
            for k in range(len(second)):
                shifted[k] += probability * second[k]
        append_window(result, pair, lowest[even] + lowest[odd], window)
