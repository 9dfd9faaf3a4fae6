"""Scores on held-out sequences, in the form in which CRFsuite reports them while it trains."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import owners
from zengo.base.sequences import bounds_in, number_labels
from zengo.base.shards import Workers
from zengo.base.strings import Vocabulary
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.crf.features.python_features import map_items
from zengo.crf.model import CRFModel
from zengo.crf.training.dataset import checked_pair


class LabelScore(NamedTuple):
    """One label's counts of tokens, and its scores, which are None if no token has the label."""

    match: int  # Both predicted and true.
    model: int  # Predicted.
    ref: int  # True.
    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def of(cls, match: int, model: int, ref: int) -> "LabelScore":
        if not ref:
            return cls(match, model, ref, None, None, None)
        return cls(match, model, ref, match / max(model, 1), match / ref, 2 * match / (model + ref))


class Holdout:
    """Labelled sequences whose features are read once, and then scored by model after model."""

    def __init__(self, X: Iterable[Any], y: Iterable[Any]) -> None:
        inputs, labels = checked_pair(X, y)
        self._labels, self._gold = number_labels(labels)
        self._bounds = bounds_in(labels)
        self._batches = list(map_items(lambda items: items, inputs, 0, Workers(1)))
        self._attributes: Vocabulary | None = None
        self._features: list[FeatureMatrix] = []

    def scores(self, model: CRFModel) -> dict[str, Any]:
        """Return the entries that python-crfsuite's log has for a holdout group."""
        if model.attributes is not self._attributes:
            self._attributes = model.attributes
            self._features = [items.numbered(model.attributes.find) for items in self._batches]
        paths = [model.decode(model.scores(batch), batch.bounds) for batch in self._features]
        predicted = np.concatenate([np.empty(0, np.int64), *paths])
        labels = list(dict.fromkeys([*model.labels, *self._labels]))
        numbers = {label: number for number, label in enumerate(labels)}
        gold = np.array([numbers[label] for label in self._labels], np.int64)[self._gold]

        right = gold == predicted
        counts = (np.bincount(x, minlength=len(labels)) for x in (gold[right], predicted, gold))
        by_label = list(map(LabelScore.of, *(each.tolist() for each in counts)))
        scores: dict[str, Any] = {"scores": dict(zip(labels, by_label, strict=True))}
        for name in ("precision", "recall", "f1"):
            scores[f"avg_{name}"] = sum(getattr(x, name) or 0 for x in by_label) / len(labels)

        sequences = len(self._bounds) - 1
        wrong_sequences = len(np.unique(owners(self._bounds)[~right]))
        accuracies = {
            "item_accuracy": Fraction(int(right.sum()), max(len(gold), 1)),
            "instance_accuracy": Fraction(sequences - wrong_sequences, max(sequences, 1)),
        }
        return scores | accuracies | {f"{name}_float": float(x) for name, x in accuracies.items()}
