"""The weights of a fitted CRF's state features, and the scores that they give to tokens."""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import helper, kernel
from zengo.base.modelfile import Contents, require
from zengo.base.simd import lanes, load, padded_rows, padded_width, prefetch, splat, store
from zengo.base.strings import ABSENT
from zengo.crf.feature_matrix import FeatureMatrix

#: In place of a dense row's number, this marks an attribute whose weights are added one by one.
_SPARSE = -2
#: A vector holds this many float64 scores, and adding one costs about as much as adding a weight.
_SCORES_PER_VECTOR = padded_width(1, np.float64)
#: An attribute's weights are fetched into the cache this many entries before they are needed.
_PREFETCH_DISTANCE = 32


class StateWeights(NamedTuple):
    """The weights of the state features, as a matrix of attributes by labels in sparse rows.

    Attribute a gives `values[i]` to `labels[i]`, for each i in `bounds[a]:bounds[a + 1]`.
    """

    bounds: Array
    labels: Array
    values: Array

    def divided_by(self, divisor: float) -> Self:
        """Return these weights, each divided by a number."""
        return self._replace(values=self.values / divisor)

    def without_zeros(self) -> "StateWeights":
        """Return the weights that are not 0, for the same attributes."""
        is_kept = self.values != 0
        bounds = bounds_of(is_kept)[self.bounds]
        return StateWeights(bounds, self.labels[is_kept], self.values[is_kept])

    def of_attributes(self, is_kept: Array) -> Self:
        """Return the weights with some attributes left out, which must have none."""
        return self._replace(bounds=bounds_of(np.diff(self.bounds)[is_kept]))

    def arrays(self, name: str) -> dict[str, Array]:
        """Return the arrays that a model file holds, whose names start with this one."""
        return {
            f"{name}_bounds": self.bounds.astype(np.int32),
            f"{name}_labels": self.labels,
            f"{name}_values": self.values,
        }

    @classmethod
    def from_contents(cls, contents: Contents, name: str, n_attributes: int, n_labels: int) -> Self:
        """Rebuild the weights from what `arrays` gave, checking all that the kernels trust."""
        values = contents.array(f"{name}_values", "f", None).astype(np.float64)
        labels = contents.array(f"{name}_labels", "i", len(values)).astype(np.int16)
        require(np.isfinite(values).all(), f"{name}_values")
        require(((labels >= 0) & (labels < n_labels)).all(), f"{name}_labels")
        return cls(contents.bounds(f"{name}_bounds", len(values), n_attributes), labels, values)


class StateScorer:
    """Weights laid out for scoring. An attribute that has enough of them gets a dense row."""

    def __init__(self, weights: StateWeights, n_labels: int) -> None:
        vectors_per_row = padded_width(n_labels, np.float64) // _SCORES_PER_VECTOR
        is_dense = np.diff(weights.bounds) > vectors_per_row
        rows = np.where(is_dense, np.cumsum(is_dense, dtype=np.int32) - 1, _SPARSE)
        # The id `ABSENT` is -1, so it indexes this last element.
        row_of_attribute = np.append(rows, np.int32(ABSENT))
        self._n_labels = n_labels
        table = padded_rows(int(is_dense.sum()), n_labels, np.float64)
        _fill_dense_rows(weights, row_of_attribute, table)
        #: What `score_tokens` takes. Numba would be slow to find the type of a named tuple.
        self.arrays = *weights, row_of_attribute, table

    def scores(self, features: FeatureMatrix) -> Array:
        """Return each token's score for each label, shaped (tokens, padded labels)."""
        _, entry_bounds, attributes, values = features
        scores = padded_rows(len(entry_bounds) - 1, self._n_labels, np.float64)
        scratch = np.empty((2, len(attributes) + 1), np.uint32)
        score_tokens(entry_bounds, attributes, values, *self.arrays, scratch, scores)
        return scores


@helper
def _add_weights(weights: StateWeights, attribute: int, value: float, row: Array) -> None:
    """Add an attribute's weights, times its value, to a row that has a cell for each label."""
    for i in range(weights.bounds[attribute], weights.bounds[attribute + 1]):
        row[weights.labels[i]] += value * weights.values[i]


@kernel
def _fill_dense_rows(weights: StateWeights, row_of_attribute: Array, table: Array) -> None:
    table[:] = 0
    for attribute, row in enumerate(row_of_attribute):
        if row >= 0:
            _add_weights(weights, attribute, 1.0, table[row])


@kernel
def score_tokens(
    entry_bounds: Array,
    attributes: Array,
    values: Array,
    weight_bounds: Array,
    weight_labels: Array,
    weight_values: Array,
    row_of_attribute: Array,
    table: Array,
    scratch: Array,
    scores: Array,
) -> None:
    """Set scores[t, label] = Σ value · weight[attribute, label], over the entries of token t."""
    weights = StateWeights(weight_bounds, weight_labels, weight_values)
    dense_entries = scratch[0]
    sparse_entries = scratch[1]
    for t in range(len(scores)):
        n_dense = 0
        n_sparse = 0
        for entry in range(entry_bounds[t], entry_bounds[t + 1]):
            # Where an attribute's weights lie is sent for first, and then the weights themselves.
            if entry + 2 * _PREFETCH_DISTANCE < len(attributes):
                prefetch(row_of_attribute, attributes[entry + 2 * _PREFETCH_DISTANCE])
                prefetch(weight_bounds, attributes[entry + 2 * _PREFETCH_DISTANCE])
            if entry + _PREFETCH_DISTANCE < len(attributes):
                attribute = attributes[entry + _PREFETCH_DISTANCE]
                prefetch(weight_values, weight_bounds[attribute])
                prefetch(weight_labels, weight_bounds[attribute])
                prefetch(table, max(row_of_attribute[attribute], 0) * table.shape[1])
            # A branch here could not be predicted. So the entry is written to both lists, and
            # only the list that it belongs to grows. An unknown attribute belongs to neither.
            dense_entries[n_dense] = entry
            sparse_entries[n_sparse] = entry
            n_dense += row_of_attribute[attributes[entry]] >= 0
            n_sparse += row_of_attribute[attributes[entry]] == _SPARSE

        for column in range(0, table.shape[1], lanes(table)):
            score = splat(scores, 0)
            for entry in dense_entries[:n_dense]:
                value = values[entry] if len(values) else 1.0
                score += value * load(table, row_of_attribute[attributes[entry]], column)
            store(scores, t, column, score)

        for entry in sparse_entries[:n_sparse]:
            value = values[entry] if len(values) else 1.0
            _add_weights(weights, attributes[entry], value, scores[t])
