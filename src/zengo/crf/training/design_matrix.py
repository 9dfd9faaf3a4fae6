"""A shard's features as a linear map from weights to scores, laid out to be applied many times.

An attribute that is common in the shard gets a dense float32 row, added to a token's scores as
whole vectors. The rest are flat lists of (cell of the scores, weight), which need no branch.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, ranges
from zengo.base.jit import helper, kernel
from zengo.base.simd import (
    accumulate,
    lanes,
    load,
    padded_rows,
    padded_width,
    prefetch,
    splat,
    store,
)
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.crf.training.feature_selection import Support

DTYPE = np.float32
_MOST_ROWS, _AHEAD = 2**16, 48


class Entries(NamedTuple):
    """Values are left empty if all are 1."""

    bounds: Array  # Token t adds dense rows `rows[bounds[t]:bounds[t + 1]]`.
    rows: Array
    row_values: Array
    cells: Array  # Rare entry i adds local weight `weights[i]` to flat score `cells[i]`.
    weights: Array
    cell_values: Array


class DesignMatrix:
    def __init__(self, features: FeatureMatrix, support: Support) -> None:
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
        self.rows = dense.sum()

        # The weights that this shard touches; its gradient is in this order.
        self.used = ranges(support.bounds[present], sizes).astype(np.uint32)
        row_starts = np.repeat(np.arange(self.rows) * width, sizes[: self.rows])
        self.row_cells = (row_starts + support.labels[self.used[: len(row_starts)]]).astype("u4")

        common, rare = counts[: self.rows].sum(), counts[self.rows :] @ sizes[self.rows :]
        valued = bool(((features.values != 0) & (features.values != 1)).any())
        self.entries = Entries(
            np.zeros(self.tokens + 1, np.int64),
            np.empty(common, np.uint16),
            np.empty(common * valued, DTYPE),
            np.empty(rare, np.uint32),
            np.empty(rare, np.uint32),
            np.empty(rare * valued, DTYPE),
        )
        local = np.empty(len(support.bounds) - 1, np.int32)
        local[present] = np.arange(len(present))
        labels = support.labels[self.used]
        _lay_out(features, local, self.rows, bounds_of(sizes), labels, width, self.entries)

    def scores(self, weights: Array) -> Array:
        """(tokens, padded labels) for the whole weight vector."""
        scores, table = (padded_rows(n, self.labels, DTYPE) for n in (self.tokens, self.rows))
        local = np.empty(len(self.used), DTYPE)
        _apply(self.entries, self.used, self.row_cells, weights, local, table, scores)
        return scores

    def gradient(self, score_gradient: Array) -> Array:
        """The transpose of `scores`, for the weights that this shard touches."""
        table, local = padded_rows(self.rows, self.labels, DTYPE), np.zeros(len(self.used), DTYPE)
        _apply_transpose(self.entries, self.row_cells, score_gradient, table, local)
        return local


@helper
def value_of(values: Array, entry: int) -> float:
    return values[entry] if len(values) else np.float32(1)  # type: ignore[return-value]


@kernel
def _count(features: FeatureMatrix, counts: Array) -> None:
    for entry, attribute in enumerate(features.attributes):
        counts[attribute] += value_of(features.values, entry) != 0


@kernel
def _lay_out(
    features: FeatureMatrix,
    local: Array,
    dense_rows: int,
    owned: Array,
    labels: Array,
    width: int,
    entries: Entries,
) -> None:
    common = rare = 0
    for t in range(len(features.items) - 1):
        for entry in range(features.items[t], features.items[t + 1]):
            value = value_of(features.values, entry)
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


@helper
def _send_for_row(entries: Entries, entry: int, table: Array, column: int) -> None:
    """A large corpus's table outgrows the cache, so a later entry's row is fetched early."""
    later = min(np.uint64(entry) + np.uint64(_AHEAD), np.uint64(len(entries.rows) - 1))
    prefetch(table, np.int64(entries.rows[later]) * table.shape[1] + column)


@kernel
def _apply(
    entries: Entries,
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
                _send_for_row(entries, entry, table, j)
                score += value_of(entries.row_values, entry) * load(table, entries.rows[entry], j)
            store(scores, t, j, score)
    for i in range(len(entries.cells)):
        flat_scores[entries.cells[i]] += (
            value_of(entries.cell_values, i) * local[entries.weights[i]]
        )


@kernel
def _apply_transpose(
    entries: Entries, row_cells: Array, score_gradient: Array, table: Array, local: Array
) -> None:
    flat_table, flat_scores = table.reshape(-1), score_gradient.reshape(-1)
    flat_table[:] = 0
    for t in range(len(score_gradient)):
        span = range(np.uint64(entries.bounds[t]), np.uint64(entries.bounds[t + 1]))
        for j in range(0, score_gradient.shape[1], lanes(score_gradient)):
            slope = load(score_gradient, t, j)
            for entry in span:
                _send_for_row(entries, entry, table, j)
                accumulate(
                    table, entries.rows[entry], j, value_of(entries.row_values, entry) * slope
                )
    for i in range(len(row_cells)):
        local[i] = flat_table[row_cells[i]]
    for i in range(len(entries.cells)):
        local[entries.weights[i]] += (
            value_of(entries.cell_values, i) * flat_scores[entries.cells[i]]
        )


@kernel
def scatter_add(whole: Array, places: Array, part: Array) -> None:
    for i in range(len(places)):
        whole[places[i]] += part[i]
