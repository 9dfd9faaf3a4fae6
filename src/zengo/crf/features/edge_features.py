"""Edge features: weights on pairs of labels that depend on the input.

CRF++'s bigram templates give them. With K labels, the feature of an attribute, a previous label and
a label has the code attribute · K² + previous · K + label. Sorted codes so keep an attribute's
features together, and a code modulo K² is a cell of a token's table of transitions.
"""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, joined_ranges, non_initial_elements, segment_ends, segment_ids
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import Vocabulary
from zengo.crf.feature_matrix import FeatureMatrix

#: Every token has a table of K² scores, which with more labels would take too much memory.
MOST_EDGE_LABELS = 256

_NO_PAIR = -1


def observed_edge_codes(features: FeatureMatrix, gold: Array, n_labels: int) -> Array:
    """Return the sorted codes of the edge features that occur with these labels."""
    later_tokens = non_initial_elements(features.bounds)
    pair_of_token = np.full(len(gold), _NO_PAIR)
    pair_of_token[later_tokens] = gold[later_tokens - 1] * n_labels + gold[later_tokens]
    pair_of_entry = pair_of_token[segment_ids(features.entry_bounds)]
    codes = features.attributes.astype(np.int64) * n_labels**2 + pair_of_entry
    return np.unique(codes[pair_of_entry != _NO_PAIR])


def renumber_edge_codes(codes: Array, attribute_ids: Array, n_labels: int) -> Array:
    """Return the codes of the same features, once attribute a is called `attribute_ids[a]`."""
    attributes, pairs = np.divmod(codes, n_labels**2)
    return np.asarray(attribute_ids[attributes].astype(np.int64) * n_labels**2 + pairs)


class EdgeDesignMatrix(NamedTuple):
    """The linear map from the edge features' weights to each token's table of transitions.

    Entry i adds the weight `weight_ids[i]` to the cell `cells[i]` of the flattened tables.
    """

    cells: Array
    weight_ids: Array
    #: The shape of the tables: (tokens, labels, labels).
    shape: tuple[int, int, int]

    @classmethod
    def of(cls, features: FeatureMatrix, codes: Array, n_labels: int) -> Self:
        """Lay out a batch's features, for weights that have these sorted codes."""
        n_pairs = n_labels**2
        token_of_entry = segment_ids(features.entry_bounds)
        attributes = features.attributes.astype(np.int64)
        first_weights = codes.searchsorted(attributes * n_pairs)
        weight_counts = codes.searchsorted((attributes + 1) * n_pairs) - first_weights
        first_tokens, _ = segment_ends(features.bounds)
        weight_counts[np.isin(token_of_entry, first_tokens)] = 0  # No edge leads into those.

        weight_ids = joined_ranges(first_weights, weight_counts)
        cells = np.repeat(token_of_entry * n_pairs, weight_counts) + codes[weight_ids] % n_pairs
        return cls(cells, weight_ids, (features.n_tokens, n_labels, n_labels))

    def transition_scores(self, weights: Array, shared: Array) -> Array:
        """Return each token's table: the matrix that all share, plus its edge features' weights."""
        tables = np.empty(self.shape)
        tables[:] = shared
        np.add.at(tables.ravel(), self.cells, weights[self.weight_ids].astype(np.float64))
        return tables

    def gradient(self, table_gradient: Array, n_weights: int) -> Array:
        """Return the gradient by weight, from the gradient by each cell of the tables."""
        return np.bincount(self.weight_ids, table_gradient.ravel()[self.cells], n_weights)


class EdgeWeights(NamedTuple):
    """A fitted model's edge features: their attributes, their sorted codes and their weights."""

    attributes: Vocabulary
    codes: Array
    values: Array

    def with_temperature(self, temperature: float) -> Self:
        """Return these features with every weight divided by the temperature."""
        return self._replace(values=self.values / temperature)

    def transition_scores(self, features: FeatureMatrix, shared: Array) -> Array:
        """Return each token's table of transitions, shaped (tokens, labels, labels).

        The features' ids are those of `attributes`, and `shared` is the model's own matrix.
        """
        design = EdgeDesignMatrix.of(features, self.codes, len(shared))
        return design.transition_scores(self.values, shared)

    def arrays(self) -> dict[str, Array]:
        """Return the arrays that a model file holds."""
        return {
            "pair_codes": self.codes,
            "pair_values": self.values,
            **string_arrays("pair_attribute", self.attributes.strings),
        }

    @classmethod
    def from_contents(cls, contents: Contents, n_labels: int) -> Self:
        """Rebuild the features from a model file's contents."""
        codes = contents.array("pair_codes", "i", None).astype(np.int64)
        values = contents.array("pair_values", "f", len(codes))
        are_sorted = (np.diff(codes, prepend=-1) > 0).all()
        require(are_sorted and n_labels <= MOST_EDGE_LABELS, "pair_codes")
        require(np.isfinite(values).all(), "pair_values")
        return cls(contents.vocabulary("pair_attribute"), codes, values)
