"""A shard's features as a linear map from weights to scores, laid out to be applied many times.

An attribute that is common in the shard is *dense*. Its weights are copied to a row of a float32
table, and that row is added to a token's scores as whole vectors. The others are *sparse*. For
them there is one flat list of (cell of the scores, weight), which a loop runs through with no
branch. The gradient is the same map, transposed.

The weights that the shard touches are its *local* weights: first those of the dense attributes, and
then those of the sparse ones.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges
from zengo.base.jit import helper, kernel
from zengo.base.simd import (
    padded_rows,
    padded_width,
)
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.crf.row_sums import add_to_rows, sum_rows, value_of
from zengo.crf.training.feature_selection import SelectedFeatures

#: Training keeps its weights and scores in this type.
TRAINING_DTYPE = np.float32

_SCORES_PER_VECTOR = padded_width(1, TRAINING_DTYPE)
#: Rows are numbered in 16 bits and cells in 32, which halves what each pass has to read.
_MOST_DENSE_ROWS = 2**16
_MOST_CELLS = 2**32
# Rough costs, in additions of a vector: of moving one weight, and of the rest that a pass does to
# each vector of a dense row.
_COST_OF_WEIGHT = 2
_COST_OF_ROW_VECTOR = 4


class DesignEntries(NamedTuple):
    """The entries of a design matrix. The arrays of values are empty if every value is 1."""

    #: Token t has the dense entries `dense_bounds[t]:dense_bounds[t + 1]`.
    dense_bounds: Array
    #: Dense entry i adds the row `dense_rows[i]`, times `dense_values[i]`, to its token's scores.
    dense_rows: Array
    dense_values: Array
    #: Sparse entry i adds the local weight `sparse_weights[i]`, times `sparse_values[i]`, to the
    #: cell `sparse_cells[i]` of the flattened scores.
    sparse_cells: Array
    sparse_weights: Array
    sparse_values: Array


class DesignMatrix:
    """The map from the weights of the state features to one shard's scores.

    Attributes
    ----------
    n_tokens, n_labels : int
        The shape of the scores, before they are padded.
    n_dense_rows : int
        The number of dense attributes.
    weight_ids : ndarray
        Each local weight's index in the whole weight vector.
    table_cells : ndarray
        For each local weight of a dense attribute, its cell of the flattened table.
    entries : DesignEntries
        What each token adds to its scores.
    """

    def __init__(self, features: FeatureMatrix, selected: SelectedFeatures) -> None:
        self.n_tokens = features.n_tokens
        self.n_labels = len(selected.transitions)
        width = padded_width(self.n_labels, TRAINING_DTYPE)
        if self.n_tokens * width >= _MOST_CELLS:
            raise MemoryError(f"a sequence of {self.n_tokens:,} tokens is too long to train on")

        # Find the attributes that occur in the shard, and put the dense ones first.
        n_attributes = len(selected.bounds) - 1
        occurrences = np.zeros(n_attributes, np.int32)
        _count_occurrences(features, occurrences)
        attributes = np.flatnonzero(occurrences)
        weight_counts = np.diff(selected.bounds)[attributes]
        is_dense = _choose_dense(occurrences[attributes], weight_counts, width)
        order = np.concatenate([np.flatnonzero(is_dense), np.flatnonzero(~is_dense)])
        attributes = attributes[order]
        weight_counts = weight_counts[order]
        occurrences = occurrences[attributes]
        self.n_dense_rows = n_dense = int(is_dense.sum())

        self.weight_ids = joined_ranges(selected.bounds[attributes], weight_counts).astype(
            np.uint32
        )
        weight_labels = selected.labels[self.weight_ids]
        row_starts = np.repeat(np.arange(n_dense) * width, weight_counts[:n_dense])
        self.table_cells = (row_starts + weight_labels[: len(row_starts)]).astype(np.uint32)

        self.entries = _empty_entries(
            features,
            n_dense_entries=occurrences[:n_dense].sum(),
            n_sparse_entries=occurrences[n_dense:] @ weight_counts[n_dense:],
        )
        local_ids = np.empty(n_attributes, np.int32)
        local_ids[attributes] = np.arange(len(attributes))
        weight_bounds = bounds_of(weight_counts)
        _fill_entries(
            features, local_ids, n_dense, weight_bounds, weight_labels, width, self.entries
        )

    def scores(self, weights: Array) -> Array:
        """Return the scores that the whole weight vector gives, shaped (tokens, padded labels)."""
        scores = padded_rows(self.n_tokens, self.n_labels, TRAINING_DTYPE)
        table = padded_rows(self.n_dense_rows, self.n_labels, TRAINING_DTYPE)
        local_weights = np.empty(len(self.weight_ids), TRAINING_DTYPE)
        _multiply(
            self.entries, self.weight_ids, self.table_cells, weights, local_weights, table, scores
        )
        return scores

    def gradient(self, score_gradient: Array) -> Array:
        """Return the gradient by local weight, from the gradient by score."""
        table = padded_rows(self.n_dense_rows, self.n_labels, TRAINING_DTYPE)
        local_gradient = np.zeros(len(self.weight_ids), TRAINING_DTYPE)
        _multiply_transposed(self.entries, self.table_cells, score_gradient, table, local_gradient)
        return local_gradient

    def add_gradient(self, local_gradient: Array, gradient: Array) -> None:
        """Add a gradient by local weight into the gradient by all the state features' weights."""
        _scatter_add(gradient, self.weight_ids, local_gradient)


def _choose_dense(occurrences: Array, weight_counts: Array, width: int) -> Array:
    """Return whether each attribute costs a pass less with a dense row than without one."""
    vectors = width // _SCORES_PER_VECTOR
    sparse_cost = _COST_OF_WEIGHT * occurrences * weight_counts
    dense_cost = (occurrences + _COST_OF_ROW_VECTOR) * vectors + _COST_OF_WEIGHT * weight_counts
    is_dense: Array = sparse_cost > dense_cost
    commonest_first = np.argsort(np.where(is_dense, -occurrences, 0), kind="stable")
    is_dense[commonest_first[_MOST_DENSE_ROWS:]] = False
    return is_dense


def _empty_entries(
    features: FeatureMatrix, n_dense_entries: int, n_sparse_entries: int
) -> DesignEntries:
    # Entries whose value is 0 are left out, so they do not call for values.
    has_values = ((features.values != 0) & (features.values != 1)).any()
    return DesignEntries(
        dense_bounds=np.zeros(features.n_tokens + 1, np.int64),
        dense_rows=np.empty(n_dense_entries, np.uint16),
        dense_values=np.empty(n_dense_entries if has_values else 0, TRAINING_DTYPE),
        sparse_cells=np.empty(n_sparse_entries, np.uint32),
        sparse_weights=np.empty(n_sparse_entries, np.uint32),
        sparse_values=np.empty(n_sparse_entries if has_values else 0, TRAINING_DTYPE),
    )


@helper
def dense_entries_of(entries: DesignEntries, token: int) -> range:
    """Return a token's dense entries. They are unsigned, so indexing need not look for a sign."""
    return range(np.uint64(entries.dense_bounds[token]), np.uint64(entries.dense_bounds[token + 1]))


@kernel
def _count_occurrences(features: FeatureMatrix, occurrences: Array) -> None:
    for entry, attribute in enumerate(features.attributes):
        occurrences[attribute] += 1 if value_of(features.values, entry) != 0 else 0


@kernel
def _fill_entries(
    features: FeatureMatrix,
    local_ids: Array,
    n_dense_rows: int,
    weight_bounds: Array,
    weight_labels: Array,
    width: int,
    entries: DesignEntries,
) -> None:
    """Fill `entries`. The attributes have `local_ids`, by which `weight_bounds` is indexed."""
    n_dense = 0
    n_sparse = 0
    for t in range(len(features.entry_bounds) - 1):
        for entry in range(features.entry_bounds[t], features.entry_bounds[t + 1]):
            value = value_of(features.values, entry)
            if value == 0:
                continue
            attribute = local_ids[features.attributes[entry]]
            if attribute < n_dense_rows:
                entries.dense_rows[n_dense] = attribute
                if len(entries.dense_values):
                    entries.dense_values[n_dense] = value
                n_dense += 1
                continue
            for weight in range(weight_bounds[attribute], weight_bounds[attribute + 1]):
                entries.sparse_cells[n_sparse] = t * width + weight_labels[weight]
                entries.sparse_weights[n_sparse] = weight
                if len(entries.sparse_values):
                    entries.sparse_values[n_sparse] = value
                n_sparse += 1
        entries.dense_bounds[t + 1] = n_dense


@kernel
def _multiply(
    entries: DesignEntries,
    weight_ids: Array,
    table_cells: Array,
    weights: Array,
    local_weights: Array,
    table: Array,
    scores: Array,
) -> None:
    """Set scores[t, label] = Σ value · weight[attribute, label], over the entries of token t."""
    flat_table = table.reshape(-1)
    flat_scores = scores.reshape(-1)
    flat_table[:] = 0
    for i in range(len(weight_ids)):
        local_weights[i] = weights[weight_ids[i]]
    for i in range(len(table_cells)):
        flat_table[table_cells[i]] = local_weights[i]

    for t in range(len(scores)):
        own = slice(entries.dense_bounds[t], entries.dense_bounds[t + 1])
        sum_rows(table, entries.dense_rows[own], entries.dense_values[own], scores, t)

    for entry in range(len(entries.sparse_cells)):
        value = value_of(entries.sparse_values, entry)
        weight = local_weights[entries.sparse_weights[entry]]
        flat_scores[entries.sparse_cells[entry]] += value * weight


@kernel
def _multiply_transposed(
    entries: DesignEntries,
    table_cells: Array,
    score_gradient: Array,
    table: Array,
    local_gradient: Array,
) -> None:
    """Set gradient[attribute, label] = Σ value · score_gradient[t, label], over its entries."""
    flat_table = table.reshape(-1)
    flat_score_gradient = score_gradient.reshape(-1)
    flat_table[:] = 0
    for t in range(len(score_gradient)):
        own = slice(entries.dense_bounds[t], entries.dense_bounds[t + 1])
        add_to_rows(table, entries.dense_rows[own], entries.dense_values[own], score_gradient, t)
    for i in range(len(table_cells)):
        local_gradient[i] = flat_table[table_cells[i]]

    for entry in range(len(entries.sparse_cells)):
        value = value_of(entries.sparse_values, entry)
        cell = entries.sparse_cells[entry]
        local_gradient[entries.sparse_weights[entry]] += value * flat_score_gradient[cell]


@kernel
def _scatter_add(totals: Array, indices: Array, amounts: Array) -> None:
    for i in range(len(indices)):
        totals[indices[i]] += amounts[i]
