"""Scores on held-out sequences, in the form in which CRFsuite reports them while it trains."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, segment_ids
from zengo.base.labels import Label, number_labels
from zengo.base.parallel import Workers
from zengo.base.sequences import bounds_in
from zengo.base.strings import Vocabulary
from zengo.crf.feature_matrix import FeatureMatrix
from zengo.crf.features.python_features import read_batches
from zengo.crf.model import CRFModel
from zengo.crf.training.dataset import checked_pair


class LabelScore(NamedTuple):
    """One label's results on held-out data, under python-crfsuite's names.

    Parameters
    ----------
    match : int
        The number of tokens that have the label and are predicted to have it.
    model : int
        The number of tokens that are predicted to have it.
    ref : int
        The number of tokens that have it.
    precision, recall, f1 : float or None
        The label's scores, which are None if no token has it.

    Examples
    --------
    >>> from zengo import CRF
    >>> X, y = [[["a"], ["b"]]], [["A", "B"]]
    >>> log = CRF().fit(X, y, X_dev=X, y_dev=y).training_log_
    >>> log.last_iteration["scores"]["A"]
    LabelScore(match=1, model=1, ref=1, precision=1.0, recall=1.0, f1=1.0)
    """

    match: int
    model: int
    ref: int
    precision: float | None
    recall: float | None
    f1: float | None


class Holdout:
    """Labelled sequences whose features are read once, and then scored by model after model."""

    def __init__(self, X: Iterable[Any], y: Iterable[Any]) -> None:
        X, y = checked_pair(X, y)
        self._labels, self._gold = number_labels(y)
        self._bounds = bounds_in(y)
        self._named_batches = list(read_batches(X, Workers(1)))
        # The batches with the ids of the last model's attributes, which the next may share.
        self._attributes: Vocabulary | None = None
        self._batches: list[FeatureMatrix] = []

    def scores(self, model: CRFModel) -> dict[str, Any]:
        """Return the entries that python-crfsuite's log has for a holdout group."""
        # The model's labels come first, so its predictions need no renumbering.
        labels = list(dict.fromkeys([*model.labels, *self._labels]))
        id_of_label = {label: i for i, label in enumerate(labels)}
        gold = np.array([id_of_label[label] for label in self._labels], np.int64)[self._gold]
        predicted = self._predict(model)
        return _label_scores(gold, predicted, labels) | _accuracies(gold == predicted, self._bounds)

    def _predict(self, model: CRFModel) -> Array:
        if model.attributes is not self._attributes:
            self._attributes = model.attributes
            self._batches = [batch.indexed(model.attributes.find) for batch in self._named_batches]
        paths = [
            model.transitions.best_paths(model.scores(batch), batch.bounds).labels
            for batch in self._batches
        ]
        return np.concatenate([np.empty(0, np.int64), *paths])


def _label_scores(gold: Array, predicted: Array, labels: list[Label]) -> dict[str, Any]:
    """Return each label's scores, and their macro averages."""
    matches = np.bincount(gold[gold == predicted], minlength=len(labels)).tolist()
    predictions = np.bincount(predicted, minlength=len(labels)).tolist()
    references = np.bincount(gold, minlength=len(labels)).tolist()
    scores = list(map(_label_score, matches, predictions, references))
    return {
        "scores": dict(zip(labels, scores, strict=True)),
        "avg_precision": sum(score.precision or 0 for score in scores) / len(labels),
        "avg_recall": sum(score.recall or 0 for score in scores) / len(labels),
        "avg_f1": sum(score.f1 or 0 for score in scores) / len(labels),
    }


def _label_score(match: int, model: int, ref: int) -> LabelScore:
    if not ref:
        return LabelScore(match, model, ref, precision=None, recall=None, f1=None)
    precision = match / max(model, 1)
    recall = match / ref
    return LabelScore(match, model, ref, precision, recall, f1=2 * match / (model + ref))


def _accuracies(is_right: Array, bounds: Array) -> dict[str, Any]:
    """Return the shares of right tokens (CRFsuite's items) and of wholly right sequences."""
    n_sequences = len(bounds) - 1
    n_wrong_sequences = len(np.unique(segment_ids(bounds)[~is_right]))
    of_tokens = Fraction(int(is_right.sum()), max(len(is_right), 1))
    of_sequences = Fraction(n_sequences - n_wrong_sequences, max(n_sequences, 1))
    return {
        "item_accuracy": of_tokens,
        "instance_accuracy": of_sequences,
        "item_accuracy_float": float(of_tokens),
        "instance_accuracy_float": float(of_sequences),
    }
