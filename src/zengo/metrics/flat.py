"""Scores of tokens and of whole sequences, for which a label is only a name."""

from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

import numpy as np

from zengo.base.arrays import owners
from zengo.base.errors import InputError
from zengo.base.sequences import as_lists, numbered_pair
from zengo.spans.scheme import OUTSIDE

Sequences = Iterable[Iterable[Any]]


def accuracy_score(y_true: Iterable[Any], y_pred: Iterable[Any]) -> float:
    """Return the share of tokens whose labels are right. A flat list of labels is one sequence."""
    _, gold, predicted, _ = numbered_pair(nested(y_true), nested(y_pred))
    return float(np.mean(gold == predicted)) if len(gold) else 0.0


def performance_measure(y_true: Iterable[Any], y_pred: Iterable[Any]) -> dict[str, int]:
    """Count the tokens that are true and false positives and negatives, O being the negative."""
    labels, gold, predicted, _ = numbered_pair(nested(y_true), nested(y_pred))
    right = gold == predicted
    positive = np.array([label != OUTSIDE for label in labels], bool)[predicted]
    kinds = {
        "TP": right & positive,
        "FP": ~right & positive,
        "FN": ~right & ~positive,
        "TN": right & ~positive,
    }
    return {name: int(marked.sum()) for name, marked in kinds.items()}


def sequence_accuracy_score(y_true: Sequences, y_pred: Sequences) -> float:
    """Return the share of sequences with every label right. One of another length is wrong."""
    truths, guesses = as_lists("y_true", y_true), as_lists("y_pred", y_pred)
    if len(truths) != len(guesses):
        raise InputError(f"there are {len(truths)} true sequences but {len(guesses)} predicted")
    comparable = [s for s, truth in enumerate(truths) if len(truth) == len(guesses[s])]
    _, gold, predicted, bounds = numbered_pair(
        [truths[s] for s in comparable], [guesses[s] for s in comparable]
    )
    wrong = np.unique(owners(bounds)[gold != predicted])
    return (len(comparable) - len(wrong)) / max(len(truths), 1)


def flatten(y: Sequences) -> list[Any]:
    """Return the labels of all the sequences as one list."""
    return list(chain.from_iterable(y))


def nested(labels: Iterable[Any]) -> list[Any]:
    """Return a list of sequences, of which a flat list of labels is the only one."""
    given = list(labels)
    is_flat = given and (isinstance(given[0], str | bytes) or not isinstance(given[0], Iterable))
    return [given] if is_flat else given


def _flat(name: str, *positional: str) -> Callable[..., Any]:
    def score(y_true: Sequences, y_pred: Sequences, *args: Any, **options: Any) -> Any:
        """Apply scikit-learn's function of this name to the tokens of all the sequences."""
        from sklearn import metrics

        labels, gold, predicted, _ = numbered_pair(y_true, y_pred)
        options |= dict(zip(positional[: len(args)], args, strict=True))
        return getattr(metrics, name)(
            np.array(labels)[gold], np.array(labels)[predicted], **options
        )

    score.__name__ = score.__qualname__ = f"flat_{name}"
    return score


flat_accuracy_score = _flat("accuracy_score")
flat_precision_score = _flat("precision_score")
flat_recall_score = _flat("recall_score")
flat_f1_score = _flat("f1_score")
flat_fbeta_score = _flat("fbeta_score", "beta")
flat_classification_report = _flat("classification_report", "labels")


def flat_accuracy(estimator: Any, X: Any, y: Sequences) -> float:
    """Return an estimator's token accuracy. It is a scorer for scikit-learn's searches."""
    return accuracy_score(y, estimator.predict(X))


def sequence_accuracy(estimator: Any, X: Any, y: Sequences) -> float:
    """Return an estimator's sequence accuracy. It is a scorer for scikit-learn's searches."""
    return sequence_accuracy_score(y, estimator.predict(X))
