"""A shard's features as a linear map from weights to scores, laid out to be applied many times.

An attribute that is common in the shard gets a dense float32 row, added to a token's scores as
whole vectors. The rest are flat lists of (cell of the scores, weight), which need no branch.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, ranges
from zengo.base.jit import helper, kernel
from zengo.base.simd import accumulate, lanes, load, padded_rows, padded_width, splat, store
from zengo.crf.features import Features
from zengo.crf.support import Support

DTYPE = np.float32
_MOST_ROWS = 2**16


class _Entries(NamedTuple):
    """Values are left empty if all are 1."""

    bounds: Array  # Token t adds dense rows `rows[bounds[t]:bounds[t + 1]]`.
    rows: Array
    row_values: Array
    cells: Array  # Rare entry i adds local weight `weights[i]` to flat score `cells[i]`.
    weights: Array
    cell_values: Array


class Design:
    def __init__(self, features: Features, support: Support) -> None:
        self.bounds = features.bounds
        self.tokens, self.labels = len(features.items) - 1, len(support.transitions)
        width = padded_width(self.labels, DTYPE)
        if self.tokens * width >= 2**32:
            raise MemoryError(f"a sequence of {self.tokens:,} tokens is too long to train on")
        counts = np.zeros(len(support.bounds) - 1, np.int32)
        _count(features, counts)
        present = np.flatnonzero(counts)
        counts, sizes = counts[present], np.diff(support.bounds)[present]
        # Rough costs per pass: of scalar updates, against vector ones and filling the row.
        vectors = width // 16
        dense = 2 * counts * sizes > (counts + 4) * vectors + 2 * sizes
        dense[np.argsort(-counts * dense, kind="stable")[_MOST_ROWS:]] = False
        order = np.concatenate([np.flatnonzero(dense), np.flatnonzero(~dense)])
        present = present[order]
        counts = counts[order]
        sizes = sizes[order]
        self._rows = dense.sum()

        # The weights that this shard touches; its gradient is in this order.
        self._used = ranges(support.bounds[present], sizes).astype(np.uint32)
        row_starts = np.repeat(np.arange(self._rows) * width, sizes[: self._rows])
        self._row_cells = (row_starts + support.labels[self._used[: len(row_starts)]]).astype("u4")

        common, rare = counts[: self._rows].sum(), counts[self._rows :] @ sizes[self._rows :]
        valued = bool(((features.values != 0) & (features.values != 1)).any())
        self._entries = _Entries(
            np.zeros(self.tokens + 1, np.int64),
            np.empty(common, np.uint16),
            np.empty(common * valued, DTYPE),
            np.empty(rare, np.uint32),
            np.empty(rare, np.uint32),
            np.empty(rare * valued, DTYPE),
        )
        local = np.empty(len(support.bounds) - 1, np.int32)
        local[present] = np.arange(len(present))
        labels = support.labels[self._used]
        _lay_out(features, local, self._rows, bounds_of(sizes), labels, width, self._entries)

    def scores(self, weights: Array) -> Array:
        """(tokens, padded labels) for the whole weight vector."""
        scores, table = (padded_rows(n, self.labels, DTYPE) for n in (self.tokens, self._rows))
        local = np.empty(len(self._used), DTYPE)
        _apply(self._entries, self._used, self._row_cells, weights, local, table, scores)
        return scores

    def gradient(self, by_score: Array) -> Array:
        """The transpose of `scores`, for the weights that this shard touches."""
        table, local = padded_rows(self._rows, self.labels, DTYPE), np.zeros(len(self._used), DTYPE)
        _apply_transpose(self._entries, self._row_cells, by_score, table, local)
        return local

    def add_into(self, whole: Array, gradient: Array) -> None:
        _scatter_add(whole, self._used, gradient)


@helper
def _value(values: Array, entry: int) -> float:
    return values[entry] if len(values) else np.float32(1)  # type: ignore[return-value]


@kernel
def _count(features: Features, counts: Array) -> None:
    for entry, attribute in enumerate(features.attributes):
        counts[attribute] += _value(features.values, entry) != 0


@kernel
def _lay_out(
    features: Features,
    local: Array,
    dense_rows: int,
    owned: Array,
    labels: Array,
    width: int,
    entries: _Entries,
) -> None:
    common = rare = 0
    for t in range(len(features.items) - 1):
        for entry in range(features.items[t], features.items[t + 1]):
            value = _value(features.values, entry)
            if value == 0:
                continue
            attribute = local[features.attributes[entry]]
            if attribute < dense_rows:
                entries.rows[common] = attribute
                if len(entries.row_values):
                    entries.row_values[common] = value
                common += 1
                continue
            for weight in range(owned[attribute], owned[attribute + 1]):
                entries.cells[rare], entries.weights[rare] = t * width + labels[weight], weight
                if len(entries.cell_values):
                    entries.cell_values[rare] = value
                rare += 1
        entries.bounds[t + 1] = common


@kernel
def _apply(
    entries: _Entries,
    used: Array,
    row_cells: Array,
    weights: Array,
    local: Array,
    table: Array,
    scores: Array,
) -> None:
    flat_table, flat_scores = table.reshape(-1), scores.reshape(-1)
    flat_table[:] = 0
    for i in range(len(used)):
        local[i] = weights[used[i]]
    for i in range(len(row_cells)):
        flat_table[row_cells[i]] = local[i]
    for t in range(len(scores)):
        span = range(np.uint64(entries.bounds[t]), np.uint64(entries.bounds[t + 1]))
        for j in range(0, scores.shape[1], lanes(scores)):
            score = splat(scores, 0)
            for entry in span:
                score += _value(entries.row_values, entry) * load(table, entries.rows[entry], j)
            store(scores, t, j, score)
    for i in range(len(entries.cells)):
        flat_scores[entries.cells[i]] += _value(entries.cell_values, i) * local[entries.weights[i]]


@kernel
def _apply_transpose(
    entries: _Entries, row_cells: Array, by_score: Array, table: Array, local: Array
) -> None:
    flat_table, flat_scores = table.reshape(-1), by_score.reshape(-1)
    flat_table[:] = 0
    for t in range(len(by_score)):
        span = range(np.uint64(entries.bounds[t]), np.uint64(entries.bounds[t + 1]))
        for j in range(0, by_score.shape[1], lanes(by_score)):
            slope = load(by_score, t, j)
            for entry in span:
                accumulate(table, entries.rows[entry], j, _value(entries.row_values, entry) * slope)
    for i in range(len(row_cells)):
        local[i] = flat_table[row_cells[i]]
    for i in range(len(entries.cells)):
        local[entries.weights[i]] += _value(entries.cell_values, i) * flat_scores[entries.cells[i]]


@kernel
def _scatter_add(whole: Array, places: Array, part: Array) -> None:
    for i in range(len(places)):
        whole[places[i]] += part[i]
