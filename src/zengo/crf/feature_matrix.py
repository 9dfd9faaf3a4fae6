"""Sparse features: what every way of making them hands to training and to scoring."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, join_bounds

ALL_ONES = np.empty(0)


class FeatureMatrix(NamedTuple):
    bounds: Array  # Sequence s has tokens bounds[s]:bounds[s + 1].
    items: Array  # Token t has entries items[t]:items[t + 1].
    attributes: Array  # By entry: the attribute's number, or ABSENT if the model lacks it.
    values: Array  # By entry, or ALL_ONES.


def join(parts: Sequence[FeatureMatrix]) -> FeatureMatrix:
    values = ALL_ONES
    if any(len(part.values) for part in parts):
        values = np.concatenate(
            [part.values if len(part.values) else np.ones(len(part.attributes)) for part in parts]
        )
    return FeatureMatrix(
        join_bounds(part.bounds for part in parts),
        join_bounds(part.items for part in parts),
        np.concatenate([part.attributes for part in parts]),
        values,
    )
