"""A fitted CRF: its weights, the scores that they give to features, and how they are saved."""

from typing import Any, NamedTuple, Self

import numpy as np

from zengo.base import modelfile
from zengo.base.arrays import Array, segment_ids
from zengo.base.jit import helper, kernel
from zengo.base.labels import Label
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.simd import lanes, load, padded_rows, padded_width, prefetch, splat, store
from zengo.base.strings import ABSENT, Vocabulary
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.engine import Transitions, make_transitions

#: In place of a dense row's number, this marks an attribute whose weights are added one by one.
_SPARSE = -2
#: A vector holds this many float64 scores, and adding one costs about as much as adding a weight.
_SCORES_PER_VECTOR = padded_width(1, np.float64)
#: An attribute's weights are fetched into the cache this many entries before they are needed.
_PREFETCH_DISTANCE = 64


class StateWeights(NamedTuple):
    """The weights of the state features, as a matrix of attributes by labels in sparse rows.

    Attribute a gives `values[i]` to `labels[i]`, for each i in `bounds[a]:bounds[a + 1]`.
    """

    bounds: Array
    labels: Array
    values: Array


class _DenseRows(NamedTuple):
    """The weights of the attributes that have enough labels to be added as whole vectors."""

    #: Each attribute's row of the table or `_SPARSE`, and lastly `ABSENT` for an unknown one.
    row_of_attribute: Array
    table: Array


class CRFModel:
    """The labels, attributes and weights of a CRF.

    To decode, or to get probabilities, hand what `scores` returns to `transitions`.
    """

    def __init__(
        self,
        labels: list[Label],
        attributes: Vocabulary,
        weights: StateWeights,
        transitions: Transitions,
    ) -> None:
        self.labels = labels
        self.attributes = attributes
        self.weights = weights
        self.transitions = transitions

    def scores(self, features: FeatureMatrix) -> Array:
        """Return each token's score for each label, shaped (tokens, padded labels).

        The scores of starting and of ending with a label are included.
        """
        row_of_attribute, table = self._dense_rows
        scores = np.empty((features.n_tokens, table.shape[1]))
        scratch = np.empty((2, len(features.attributes) + 1), np.uint32)
        # The arrays are passed one by one, since Numba is slow to find the type of a named tuple.
        _score_tokens(
            features.entry_bounds,
            features.attributes,
            features.values,
            *self.weights,
            row_of_attribute,
            table,
            scratch,
            scores,
        )
        if self.transitions.has_ends:
            self.transitions.add_ends(scores, features.bounds)
        return scores

    def with_temperature(self, temperature: float) -> "CRFModel":
        """Return a model with every score divided by the temperature, which ranks paths alike."""
        weights = self.weights._replace(values=self.weights.values / temperature)
        transitions = self.transitions.with_temperature(temperature)
        return CRFModel(self.labels, self.attributes, weights, transitions)

    def state_features(self, chosen: Array | slice = slice(None)) -> dict[tuple[str, Label], float]:
        """Return the weights by (attribute, label): all, or those chosen from `weights.values`."""
        attribute_ids = segment_ids(self.weights.bounds)[chosen]
        names = self.attributes.strings.take(attribute_ids).tolist()
        labels = map(self.labels.__getitem__, self.weights.labels[chosen].tolist())
        features = zip(names, labels, strict=True)
        return dict(zip(features, self.weights.values[chosen].tolist(), strict=True))

    def transition_features(self) -> dict[tuple[Label, Label], float]:
        """Return the weights by (label, next label), without those that are 0 or that forbid."""
        matrix = self.transitions.matrix
        has_weight = np.isfinite(matrix) & (matrix != 0)
        return {
            (self.labels[previous], self.labels[label]): float(matrix[previous, label])
            for previous, label in np.argwhere(has_weight)
        }

    def contents(self, kind: str, config: dict[str, Any]) -> Contents:
        """Return what a model file of this kind holds, with more entries for its config."""
        arrays = {
            **string_arrays("attribute", self.attributes.strings),
            "weight_bounds": self.weights.bounds.astype(np.int32),
            "weight_labels": self.weights.labels,
            "weight_values": self.weights.values,
            "transitions": self.transitions.matrix,
            "start": self.transitions.start,
            "end": self.transitions.end,
        }
        return Contents(kind, {"labels": self.labels, **config}, arrays)

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        """Rebuild a model from a file's contents, checking all that the kernels take on trust."""
        labels = contents.config["labels"]
        require(0 < len(set(labels)) == len(labels), "labels")
        require(set(map(type, labels)) <= {str, int}, "labels")
        attributes = contents.vocabulary("attribute")
        weights = _read_state_weights(contents, attributes.size, len(labels))
        return cls(list(labels), attributes, weights, _read_transitions(contents, len(labels)))

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles hold the model file's bytes, so they last as long as model files do.
        return _unpickle, (modelfile.to_bytes(self.contents("crf", {})),)

    @lazy
    def _dense_rows(self) -> _DenseRows:
        n_labels = len(self.labels)
        vectors_per_row = padded_width(n_labels, np.float64) // _SCORES_PER_VECTOR
        is_dense = np.diff(self.weights.bounds) > vectors_per_row
        row_of_attribute = np.where(is_dense, np.cumsum(is_dense, dtype=np.int32) - 1, _SPARSE)
        # The id `ABSENT` is -1, so it indexes this last element.
        row_of_attribute = np.append(row_of_attribute, np.int32(ABSENT))
        table = padded_rows(int(is_dense.sum()), n_labels, np.float64)
        _fill_dense_rows(self.weights, row_of_attribute, table)
        return _DenseRows(row_of_attribute, table)


def _unpickle(data: bytes) -> CRFModel:
    # Released pickles use this name.
    return CRFModel.from_contents(modelfile.from_bytes(data, "pickle"))


def _read_state_weights(contents: Contents, n_attributes: int, n_labels: int) -> StateWeights:
    values = contents.array("weight_values", "f", None).astype(np.float64)
    labels = contents.array("weight_labels", "i", len(values)).astype(np.int16)
    require(np.isfinite(values).all(), "weight_values")
    require(((labels >= 0) & (labels < n_labels)).all(), "weight_labels")
    bounds = contents.bounds("weight_bounds", len(values), n_attributes)
    return StateWeights(bounds, labels, values)


def _read_transitions(contents: Contents, n_labels: int) -> Transitions:
    matrix = contents.array("transitions", "f", n_labels, n_labels).astype(np.float64)
    start = contents.array("start", "f", n_labels).astype(np.float64)
    end = contents.array("end", "f", n_labels).astype(np.float64)
    require(all((scores < np.inf).all() for scores in (matrix, start, end)), "transitions")
    transitions = make_transitions(matrix, start, end)
    require(transitions.allows_every_length(), "transitions")
    return transitions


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
def _score_tokens(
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
            if entry + _PREFETCH_DISTANCE < len(attributes):
                prefetch(row_of_attribute, attributes[entry + _PREFETCH_DISTANCE])
                prefetch(weight_bounds, attributes[entry + _PREFETCH_DISTANCE])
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
