"""The weights of a fitted CRF's state features, and the scores that they give to tokens."""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import kernel
from zengo.base.modelfile import Contents, require
from zengo.base.simd import padded_rows, padded_width, prefetch
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.crf.row_sums import sum_rows, value_of

#: An attribute's *location* is where its weights start, shifted by so many bits, plus their number.
#: For one that has a dense row, it is that row, so shifted, plus `_DENSE`.
_COUNT_BITS = np.uint64(16)
_DENSE = _COUNT_MASK = np.uint64(0xFFFF)
#: A vector holds this many float64 scores, and adding one costs about as much as adding a weight.
_SCORES_PER_VECTOR = padded_width(1, np.float64)
#: An attribute's location is fetched into the cache this many entries before it is needed.
_PREFETCH_DISTANCE = 64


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
        n_rows = int(np.count_nonzero(np.diff(weights.bounds) > vectors_per_row))
        self._n_labels = n_labels
        table = padded_rows(n_rows, n_labels, np.float64)
        locations = np.empty(len(weights.bounds), np.uint64)
        _lay_out(*weights, vectors_per_row, locations, table)
        #: What `score_tokens` takes. Numba would be slow to find the type of a named tuple.
        self.arrays = locations, weights.labels.view(np.uint16), weights.values, table

    def scores(self, features: FeatureMatrix) -> Array:
        """Return each token's score for each label, shaped (tokens, padded labels)."""
        _, entry_bounds, attributes, values = features
        scores = padded_rows(len(entry_bounds) - 1, self._n_labels, np.float64)
        scratch = scoring_scratch(len(attributes), len(values))
        score_tokens(entry_bounds, attributes, values, *self.arrays, *scratch, scores)
        return scores


def scoring_scratch(n_entries: int, n_values: int) -> tuple[Array, Array]:
    """Return room for one token's dense and sparse entries: their locations, and any values."""
    locations = np.empty((2, n_entries + 1), np.uint64)
    values = np.empty((2, n_values + 1 if n_values else 0))
    return locations, values


@kernel
def _lay_out(
    bounds: Array, labels: Array, values: Array, most_sparse: int, locations: Array, table: Array
) -> None:
    """Fill in the dense rows, and attribute a's location at a + 1. So `ABSENT` has the first."""
    table[:] = 0
    locations[0] = 0
    n_rows = 0
    for attribute in range(len(bounds) - 1):
        first, stop = bounds[attribute], bounds[attribute + 1]
        if stop - first <= most_sparse:
            locations[attribute + 1] = np.uint64(first) << _COUNT_BITS | np.uint64(stop - first)
            continue
        locations[attribute + 1] = np.uint64(n_rows) << _COUNT_BITS | _DENSE
        for i in range(first, stop):
            table[n_rows, labels[i]] += values[i]
        n_rows += 1


@kernel
def score_tokens(
    entry_bounds: Array,
    attributes: Array,
    values: Array,
    locations: Array,
    weight_labels: Array,
    weight_values: Array,
    table: Array,
    listed: Array,
    listed_values: Array,
    scores: Array,
) -> None:
    """Set scores[t, label] = Σ value · weight[attribute, label], over the entries of token t.

    Indices are unsigned, so that indexing need not look for a sign.
    """
    dense_rows, sparse_locations = listed[0], listed[1]
    dense_values, sparse_values = listed_values[0], listed_values[1]
    last_entry = len(attributes) - 1
    for t in range(len(scores)):
        n_dense = n_sparse = np.uint64(0)
        for entry in range(entry_bounds[t], entry_bounds[t + 1]):
            later_entry = np.uint64(min(entry + _PREFETCH_DISTANCE, last_entry))
            prefetch(locations, attributes[later_entry] + 1)
            location = locations[np.uint64(attributes[np.uint64(entry)] + 1)]
            # A branch here could not be predicted. So the entry is written to both lists, and
            # only the list that it belongs to grows.
            dense_rows[n_dense] = location >> _COUNT_BITS
            sparse_locations[n_sparse] = location
            if len(values):
                dense_values[n_dense] = sparse_values[n_sparse] = values[entry]
            is_dense = location & _COUNT_MASK == _DENSE
            n_dense += np.uint64(is_dense)
            n_sparse += np.uint64(not is_dense)

        for location in sparse_locations[:n_sparse]:
            prefetch(weight_labels, np.int64(location >> _COUNT_BITS))
            prefetch(weight_values, np.int64(location >> _COUNT_BITS))
        sum_rows(table, dense_rows[:n_dense], dense_values, scores, t)
        row = scores[t]
        for number, location in enumerate(sparse_locations[:n_sparse]):
            value = value_of(sparse_values, number)
            first = location >> _COUNT_BITS
            for i in range(first, first + (location & _COUNT_MASK)):
                row[weight_labels[i]] += value * weight_values[i]
