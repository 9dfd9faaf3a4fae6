"""The sparse features that every way of making them hands to training and to scoring."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, join_bounds
from zengo.base.strings import Strings

#: This stands for the values of features whose every value is 1, which saves storing them.
ALL_ONES = np.empty(0)

#: A function that returns the id of each attribute name: `Vocabulary.add` in training, and `find`
#: after it.
AttributeIndexer = Callable[[Strings], Array]


class FeatureMatrix(NamedTuple):
    """A matrix of tokens by attributes in compressed sparse rows, for a batch of sequences."""

    #: Sequence s has the tokens `bounds[s]:bounds[s + 1]`.
    bounds: Array
    #: Token t has the entries `entry_bounds[t]:entry_bounds[t + 1]`.
    entry_bounds: Array
    #: Each entry's attribute id, which is `ABSENT` if the model lacks the attribute.
    attributes: Array
    #: Each entry's value, or `ALL_ONES`.
    values: Array

    @property
    def n_tokens(self) -> int:
        """The number of tokens in all the sequences."""
        return len(self.entry_bounds) - 1


class NamedFeatures(NamedTuple):
    """A `FeatureMatrix` that has each entry's attribute name in place of its id."""

    bounds: Array
    entry_bounds: Array
    names: Strings
    values: Array

    def indexed(self, index: AttributeIndexer) -> FeatureMatrix:
        """Return these features with the ids that `index` gives to their names."""
        return FeatureMatrix(self.bounds, self.entry_bounds, index(self.names), self.values)


def stack_features(batches: Sequence[FeatureMatrix]) -> FeatureMatrix:
    """Return one matrix with the sequences of all the batches."""
    values = ALL_ONES
    if any(len(batch.values) for batch in batches):
        values = np.concatenate([_explicit_values(batch) for batch in batches])
    return FeatureMatrix(
        bounds=join_bounds(batch.bounds for batch in batches),
        entry_bounds=join_bounds(batch.entry_bounds for batch in batches),
        attributes=np.concatenate([batch.attributes for batch in batches]),
        values=values,
    )


def _explicit_values(features: FeatureMatrix) -> Array:
    return features.values if len(features.values) else np.ones(len(features.attributes))
