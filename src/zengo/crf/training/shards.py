"""A shard of a training set: its features and its gold labels, ready for any algorithm."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.parallel import shard_ranges
from zengo.base.strings import Strings, Vocabulary
from zengo.crf.feature_matrix import AttributeIndexer, FeatureMatrix

NOTHING_TO_TRAIN_ON = "there is nothing to train on: no token has a label"

# Each shard has dense rows and a gradient of its own, which cost time to fill and to add up. So a
# corpus gets as few shards as will still keep several threads busy.
#: A small corpus is cut into this many shards, unless they would not be worth a thread each.
_SHARDS_OF_SMALL_CORPUS = 4
_FEWEST_TOKENS = 4096
#: A larger one is cut into up to this many, if each is large enough to spread those costs.
_SHARDS_OF_LARGE_CORPUS = 16
_EFFICIENT_TOKENS = 40_000
#: Beyond that, shards grow in number and not in size, which bounds each thread's memory.
_MOST_TOKENS = 160_000
_MOST_SCORES = 2**22


def training_shard_ranges(bounds: Array, scores_per_token: int) -> list[tuple[int, int]]:
    """Return each shard's range of sequences, as its first and one past its last."""
    tokens = int(bounds[-1])
    size_if_small = max(tokens // _SHARDS_OF_SMALL_CORPUS + 1, _FEWEST_TOKENS)
    size_if_large = max(tokens // _SHARDS_OF_LARGE_CORPUS + 1, _EFFICIENT_TOKENS)
    size_limit = min(_MOST_TOKENS, _MOST_SCORES // max(scores_per_token, 1))
    return shard_ranges(bounds, min(size_if_small, size_if_large, size_limit))


class GoldLabels(NamedTuple):
    """The labels that a shard's tokens may have, and the weights of its sequences."""

    bounds: Array
    #: Each token's row of `label_sets`. Unless `is_partial`, that is simply its label.
    ids: Array
    #: Each sequence's weight in the loss.
    weights: Array
    #: A boolean matrix, each of whose rows marks a set of labels.
    label_sets: Array

    @classmethod
    def of(cls, bounds: Array, ids: Array, weights: Array, label_sets: Array) -> Self:
        """Return the gold labels, with ids that are labels if every set has only one."""
        gold = cls(bounds, ids.astype(np.int32), weights, label_sets)
        if gold.is_partial:
            return gold
        labels = label_sets.argmax(axis=1).astype(np.int32)[ids]
        return cls(bounds, labels, weights, np.eye(gold.n_labels, dtype=bool))

    @property
    def n_labels(self) -> int:
        """The number of the model's labels."""
        return int(self.label_sets.shape[1])

    @property
    def is_partial(self) -> bool:
        """Whether any token may have more than one label."""
        return bool(np.count_nonzero(self.label_sets) > len(self.label_sets))


class ShardFeatures(NamedTuple):
    """A shard's features, whose attribute ids index the shard's own `names`.

    Shards are made side by side, so they cannot share one vocabulary until all are done.
    """

    matrix: FeatureMatrix
    names: Strings

    @classmethod
    def of(cls, extract: Callable[[AttributeIndexer], FeatureMatrix]) -> Self:
        """Return the features that `extract` makes, given the function that indexes names."""
        vocabulary = Vocabulary()
        matrix = extract(vocabulary.add)
        return cls(matrix, Strings.packed(*vocabulary.strings.pack()))

    def renumbered(self, ids: Array) -> FeatureMatrix:
        """Return the matrix in which the attribute `names[i]` has the id `ids[i]`."""
        return self.matrix._replace(attributes=ids[self.matrix.attributes])


class TrainingShard(NamedTuple):
    """Some whole sequences of a training set."""

    state_features: ShardFeatures
    gold: GoldLabels
    edge_features: ShardFeatures | None = None
