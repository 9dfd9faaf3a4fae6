"""Weights on pairs of labels that depend on the input, as CRF++'s bigram templates give."""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, edges, followers, owners, ranges
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import Vocabulary
from zengo.crf.feature_matrix import FeatureMatrix

MOST_EDGE_LABELS = 256


def seen_pairs(features: FeatureMatrix, gold: Array, labels: int) -> Array:
    """Each different attribute · K² + previous · K + label."""
    pairs, later = np.full(len(gold), -1), followers(features.bounds)
    pairs[later] = gold[later - 1] * labels + gold[later]
    each = pairs[owners(features.items)]
    return np.unique((features.attributes.astype(np.int64) * labels**2 + each)[each >= 0])


class EdgeDesignMatrix(NamedTuple):
    """Entry i adds weight `weights[i]` to cell `cells[i]` of the tables (tokens, K, K)."""

    cells: Array
    weights: Array
    shape: tuple[int, int, int]

    @classmethod
    def of(cls, features: FeatureMatrix, codes: Array, labels: int) -> Self:
        """`codes` are sorted, and as `seen_pairs` gives them: one for each weight."""
        tokens = owners(features.items)
        attributes = features.attributes.astype(np.int64)
        cells = labels**2
        firsts, lasts = (codes.searchsorted((attributes + x) * cells) for x in (0, 1))
        sizes = (lasts - firsts) * ~np.isin(tokens, edges(features.bounds)[0])
        weights = ranges(firsts, sizes)
        places = np.repeat(tokens * cells, sizes) + codes[weights] % cells
        return cls(places, weights, (len(features.items) - 1, labels, labels))

    def transitions(self, values: Array, shared: Array) -> Array:
        tables = np.empty(self.shape)
        tables[:] = shared
        np.add.at(tables.ravel(), self.cells, values[self.weights].astype(float))
        return tables

    def gradient(self, by_table: Array, size: int) -> Array:
        return np.bincount(self.weights, by_table.ravel()[self.cells], size)


class EdgeWeights(NamedTuple):
    attributes: Vocabulary
    codes: Array
    values: Array

    def with_temperature(self, temperature: float) -> Self:
        return self._replace(values=self.values / temperature)

    def transition_scores(self, features: FeatureMatrix, shared: Array) -> Array:
        design = EdgeDesignMatrix.of(features, self.codes, len(shared))
        return design.transitions(self.values, shared)

    def arrays(self) -> dict[str, Array]:
        own = {"pair_codes": self.codes, "pair_values": self.values}
        return own | string_arrays("pair_attribute", self.attributes.strings)

    @classmethod
    def from_contents(cls, contents: Contents, labels: int) -> Self:
        codes = contents.array("pair_codes", "i", None).astype(np.int64)
        values = contents.array("pair_values", "f", len(codes))
        rising = (np.diff(codes, prepend=-1) > 0).all()
        require(rising and np.isfinite(values).all() and labels <= MOST_EDGE_LABELS, "pair_codes")
        return cls(contents.vocabulary("pair_attribute"), codes, values)
