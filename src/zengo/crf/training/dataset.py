"""Python features and labels as users pass them: checked, and turned into training shards."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.labels import Label, check_label_count, number_choices
from zengo.base.parallel import Workers
from zengo.base.sequences import bounds_in, checked_sequences, checked_weights, shared_bounds
from zengo.crf.feature_matrix import AttributeIndexer, FeatureMatrix, stack_features
from zengo.crf.features.python_features import read_batches
from zengo.crf.training.shards import (
    NOTHING_TO_TRAIN_ON,
    GoldLabels,
    ShardFeatures,
    TrainingShard,
    training_shard_ranges,
)

#: A function that returns a part of a training set, as (X, y) or (X, y, sample_weight), on a
#: worker.
PartLoader = Callable[[], Any]


def checked_pair(X: Iterable[Any], y: Iterable[Any]) -> tuple[list[list[Any]], list[list[Any]]]:
    """Return features and labels as lists of lists, which must agree in shape."""
    X = checked_sequences("X", X)
    y = checked_sequences("y", y)
    shared_bounds(X, y)
    return X, y


class Dataset(NamedTuple):
    """Sequences of Python features, with their labels and weights."""

    X: list[list[Any]]
    y: list[list[Any]]
    weights: Array
    #: The number by which messages call the first sequence.
    first_number: int = 0

    @classmethod
    def of(
        cls, X: Iterable[Any], y: Iterable[Any] | None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Check a user's data. A sequence of weight 0 is emptied, so that it gives no feature."""
        if y is None:
            raise InputError("pass the labels y; or as X, functions that each give a part (X, y)")
        X, y = checked_pair(X, y)
        weights = checked_weights(sample_weight, len(X))
        for sequence in np.flatnonzero(weights == 0):
            X[sequence] = []
            y[sequence] = []
        return cls(X, y, weights)

    def labels(self) -> list[Label]:
        """Return the labels, in order of first appearance."""
        labels, _, _ = number_choices(self.y)
        return labels

    def split(self, n_labels: int) -> list["Dataset"]:
        """Return a dataset for each shard."""
        return [
            Dataset(self.X[start:stop], self.y[start:stop], self.weights[start:stop], start)
            for start, stop in training_shard_ranges(bounds_in(self.y), n_labels)
        ]

    def to_shard(self, labels: list[Label], n_jobs: int | None = 1) -> TrainingShard:
        """Read the features. `labels` are those of the whole training set."""
        # A leading sequence with every label makes the numbering that of the whole set.
        _, label_sets, ids = number_choices([labels, *self.y])
        gold = GoldLabels.of(bounds_in(self.y), ids[len(labels) :], self.weights, label_sets)

        def extract(index: AttributeIndexer) -> FeatureMatrix:
            with Workers(n_jobs) as workers:
                batches = read_batches(self.X, workers, self.first_number)
                return stack_features([batch.indexed(index) for batch in batches])

        return TrainingShard(ShardFeatures.of(extract), gold)


def keep_shards(
    data: Dataset | list[PartLoader], workers: Workers
) -> tuple[list[Any], list[Label]]:
    """Return a training set's shards, which stay with the workers, and its labels."""
    if isinstance(data, Dataset):
        labels = data.labels()
        parts = data.split(len(labels))
    else:
        parts = workers.persist(_load_part, list(data))
        labels_by_part = workers.map_shards(Dataset.labels, parts)
        labels = list(dict.fromkeys(label for part in labels_by_part for label in part))
        check_label_count(len(labels))
    if not labels:
        raise InputError(NOTHING_TO_TRAIN_ON)
    return workers.persist(Dataset.to_shard, parts, labels), labels


def _load_part(load: PartLoader) -> Dataset:
    return Dataset.of(*load())
