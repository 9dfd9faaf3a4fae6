"""A fitted CRF: weights, and the scores and labels that they give to features."""

from typing import Any, NamedTuple, Self

import numpy as np

from zengo.base import modelfile
from zengo.base.arrays import Array, owners
from zengo.base.jit import helper, kernel
from zengo.base.lazy import lazy
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.sequences import Label
from zengo.base.simd import lanes, load, padded_rows, padded_width, prefetch, splat, store
from zengo.base.strings import ABSENT, Vocabulary
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.engine import Links, Trellis

_SPARSE = -2


class StateWeights(NamedTuple):
    """Attribute a gives `values[i]` to `labels[i]`, for i in `bounds[a]:bounds[a + 1]`."""

    bounds: Array
    labels: Array
    values: Array


class CRFModel:
    def __init__(
        self, labels: list[Label], attributes: Vocabulary, weights: StateWeights, links: Links
    ) -> None:
        self.labels, self.attributes, self.weights, self.links = labels, attributes, weights, links
        self.trellis = Trellis(links.transitions)
        self._has_ends = bool(links.start.any() or links.end.any())

    def scores(self, features: FeatureMatrix) -> Array:
        """(tokens, padded labels), start and end scores included."""
        scores = np.empty((len(features.items) - 1, self._dense[1].shape[1]))
        lists = np.empty((2, len(features.attributes) + 1), np.uint32)
        _score(*features[1:], *self.weights, *self._dense, lists, scores)
        return self.links.add_ends(scores, features.bounds) if self._has_ends else scores

    def with_temperature(self, temperature: float) -> "CRFModel":
        """The same ranking of paths, with every score divided by the temperature."""
        weights = self.weights._replace(values=self.weights.values / temperature)
        return CRFModel(
            self.labels, self.attributes, weights, self.links.with_temperature(temperature)
        )

    def decode(self, scores: Array, bounds: Array) -> Array:
        steps = np.empty(len(scores), np.int64)
        self.trellis.viterbi(scores, bounds, steps)
        return steps

    def marginals(self, scores: Array, bounds: Array) -> Array:
        marginals = np.empty((len(scores), len(self.labels)))
        self.trellis.forward_backward(scores, bounds, marginals)
        return marginals

    def state_features(self, chosen: Array | slice = slice(None)) -> dict[tuple[str, Label], float]:
        names = self.attributes.strings.take(owners(self.weights.bounds)[chosen]).tolist()
        labels = map(self.labels.__getitem__, self.weights.labels[chosen].tolist())
        pairs = zip(names, labels, strict=True)
        return dict(zip(pairs, self.weights.values[chosen].tolist(), strict=True))

    def transition_features(self) -> dict[tuple[Label, Label], float]:
        transitions = self.links.transitions
        return {
            (self.labels[i], self.labels[j]): float(transitions[i, j])
            for i, j in np.argwhere(np.isfinite(transitions) & (transitions != 0))
        }

    @lazy
    def _dense(self) -> tuple[Array, Array]:
        """Whole rows for the attributes that have enough labels to gain by them."""
        sizes, width = np.diff(self.weights.bounds), padded_width(len(self.labels), np.float64)
        dense = sizes > width // 8
        rows = np.where(dense, np.cumsum(dense, dtype=np.int32) - 1, _SPARSE)
        rows = np.append(rows, np.int32(ABSENT))  # The row of the attribute ABSENT, which is last.
        table = padded_rows(int(dense.sum()), len(self.labels), np.float64)
        _fill_rows(self.weights, rows, table)
        return rows, table

    def contents(self, kind: str, config: dict[str, Any]) -> Contents:
        arrays = {
            **string_arrays("attribute", self.attributes.strings),
            "weight_bounds": self.weights.bounds.astype(np.int32),
            "weight_labels": self.weights.labels,
            "weight_values": self.weights.values,
            **self.links._asdict(),
        }
        return Contents(kind, {"labels": self.labels, **config}, arrays)

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        labels = contents.config["labels"]
        count = len(set(labels))
        require(0 < count == len(labels) and {*map(type, labels)} <= {str, int}, "labels")
        attributes = contents.vocabulary("attribute")
        values = contents.array("weight_values", "f", None).astype(np.float64)
        owned = contents.array("weight_labels", "i", len(values)).astype(np.int16)
        require(np.isfinite(values).all(), "weight_values")
        require(((owned >= 0) & (owned < count)).all(), "weight_labels")
        bounds = contents.bounds("weight_bounds", len(values), attributes.size)
        shapes = zip(Links._fields, [(count, count), (count,), (count,)], strict=True)
        links = Links(*(contents.array(name, "f", *shape).astype(float) for name, shape in shapes))
        require(all((scores < np.inf).all() for scores in links), "transitions")
        require(links.spans_every_length(), "transitions")
        return cls(list(labels), attributes, StateWeights(bounds, owned, values), links)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles hold the model file's bytes, so they last as long as model files do.
        return _unpickle, (modelfile.to_bytes(self.contents("crf", {})),)


def _unpickle(data: bytes) -> CRFModel:
    return CRFModel.from_contents(modelfile.from_bytes(data, "pickle"))


@helper
def _spread(weights: StateWeights, attribute: int, value: float, row: Array) -> None:
    for i in range(weights.bounds[attribute], weights.bounds[attribute + 1]):
        row[weights.labels[i]] += value * weights.values[i]


@kernel
def _fill_rows(weights: StateWeights, rows: Array, table: Array) -> None:
    table[:] = 0
    for attribute, row in enumerate(rows):
        if row >= 0:
            _spread(weights, attribute, 1.0, table[row])


@kernel
def _score(
    items: Array,
    attributes: Array,
    values: Array,
    weight_bounds: Array,
    weight_labels: Array,
    weight_values: Array,
    rows: Array,
    table: Array,
    lists: Array,
    scores: Array,
) -> None:
    weights = StateWeights(weight_bounds, weight_labels, weight_values)
    dense, sparse = lists[0], lists[1]
    for t in range(len(scores)):
        common = rare = 0
        for entry in range(items[t], items[t + 1]):  # Sorted into two lists with no branch.
            if entry + 64 < len(attributes):
                prefetch(rows, attributes[entry + 64])
                prefetch(weight_bounds, attributes[entry + 64])
            dense[common] = sparse[rare] = entry
            common += rows[attributes[entry]] >= 0
            rare += rows[attributes[entry]] == _SPARSE
        for j in range(0, table.shape[1], lanes(table)):
            score = splat(scores, 0)
            for entry in dense[:common]:
                value = values[entry] if len(values) else 1.0
                score += value * load(table, rows[attributes[entry]], j)
            store(scores, t, j, score)
        for entry in sparse[:rare]:
            _spread(weights, attributes[entry], values[entry] if len(values) else 1.0, scores[t])


Model = CRFModel  # SHIM
