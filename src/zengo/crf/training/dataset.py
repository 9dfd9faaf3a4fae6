"""Python features and labels, as shards of a training set."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.sequences import (
    Label,
    as_lists,
    bounds_in,
    check_label_count,
    checked_bounds,
    checked_weights,
    number_choices,
)
from zengo.base.shards import Workers
from zengo.crf.feature_matrix import join
from zengo.crf.features.python_features import map_items
from zengo.crf.training.shards import GoldLabels, ShardFeatures, TrainingShard, shard_ranges


class Dataset(NamedTuple):
    """Sequences that are numbered from `first` in messages."""

    X: list[list[Any]]
    y: list[list[Any]]
    weights: Array
    first: int = 0

    @classmethod
    def of(cls, X: Iterable[Any], y: Iterable[Any] | None, sample_weight: Any = None) -> "Dataset":
        """Those of weight 0 are emptied."""
        if y is None:
            raise InputError("pass the labels y; or as X, functions that each give a part (X, y)")
        inputs, labels = checked_pair(X, y)
        weights = checked_weights(sample_weight, len(inputs))
        for s in np.flatnonzero(weights == 0):
            inputs[s] = labels[s] = []
        return cls(inputs, labels, weights)

    def labels(self) -> list[Label]:
        return number_choices(self.y)[0]

    def cut(self, labels: int) -> list["Dataset"]:
        runs = shard_ranges(bounds_in(self.y), labels)
        return [Dataset(self.X[a:b], self.y[a:b], self.weights[a:b], a) for a, b in runs]

    def examples(self, labels: list[Label], n_jobs: int | None = 1) -> TrainingShard:
        # A leading sequence with every label makes the numbering that of all the parts.
        _, choices, gold = number_choices([labels, *self.y])
        target = GoldLabels.of(bounds_in(self.y), gold[len(labels) :], self.weights, choices)
        with Workers(n_jobs) as workers:
            batches = map_items(lambda items: items, self.X, self.first, workers)
            return TrainingShard(
                ShardFeatures.of(lambda number: join([x.numbered(number) for x in batches])), target
            )


def checked_pair(X: Iterable[Any], y: Iterable[Any]) -> tuple[list[list[Any]], list[list[Any]]]:
    X, y = as_lists("X", X), as_lists("y", y)
    checked_bounds(X, y)
    return X, y


def kept_examples(
    given: Dataset | list[Callable[[], Any]], workers: Workers
) -> tuple[list[Any], list[Label]]:
    """The shards and the labels, of one part or of those that the functions give."""
    if isinstance(given, Dataset):
        labels = given.labels()
        parts = given.cut(len(labels))
    else:
        parts = workers.keep(_called, list(given))
        labels = list(
            dict.fromkeys(x for each in workers.over(Dataset.labels, parts) for x in each)
        )
        check_label_count(len(labels))
    if not labels:
        raise InputError("there is nothing to train on: no token has a label")
    return workers.keep(Dataset.examples, parts, labels), labels


def _called(load: Callable[[], Any]) -> Dataset:
    return Dataset.of(*load())
