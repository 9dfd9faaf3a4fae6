"""The shards of a training set."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.shards import cut
from zengo.base.strings import Strings, Vocabulary
from zengo.crf.feature_matrix import FeatureMatrix


class GoldLabels(NamedTuple):
    """Sequence s has `weights[s]`. Token t may have the labels that row `gold[t]` of the choices
    marks; if none has more than one, `gold` is just the labels."""

    bounds: Array
    gold: Array
    weights: Array
    choices: Array

    @classmethod
    def of(cls, bounds: Array, gold: Array, weights: Array, choices: Array) -> "GoldLabels":
        target = cls(bounds, gold.astype(np.int32), weights, choices)
        if target.partial:
            return target
        labels = choices.argmax(axis=1).astype(np.int32)[gold]
        return cls(bounds, labels, weights, np.eye(choices.shape[1], dtype=bool))

    @property
    def partial(self) -> bool:
        return bool(np.count_nonzero(self.choices) > len(self.choices))


class ShardFeatures(NamedTuple):
    """FeatureMatrix whose attributes are numbers among a shard's own names."""

    features: FeatureMatrix
    names: Strings

    @classmethod
    def of(cls, extract: Callable[[Callable[[Strings], Array]], FeatureMatrix]) -> "ShardFeatures":
        """`extract` is given the function that numbers names."""
        features = extract((names := Vocabulary()).add)
        return cls(features, Strings.packed(*names.strings.pack()))

    def renumbered(self, ids: Array) -> FeatureMatrix:
        return self.features._replace(attributes=ids[self.features.attributes])


class TrainingShard(NamedTuple):
    """A shard of the training set."""

    states: ShardFeatures
    target: GoldLabels
    pairs: ShardFeatures | None = None


def shard_ranges(bounds: Array, labels: int) -> list[tuple[int, int]]:
    """Each shard has rows and a gradient of its own, so shards are as few as will share well."""
    tokens = int(bounds[-1])
    size = min(max(tokens // 4 + 1, 4096), min(max(tokens // 16 + 1, 40_000), 160_000))
    return cut(bounds, min(size, 2**23 // max(labels, 1)))
