"""Scores of tokens and of whole sequences, for which a label is only a name.

The `flat_*_score` functions are scikit-learn's, applied to the tokens of all the sequences. They
import it only when they are called, since that takes a second.
"""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from zengo.base.arrays import Array, segment_ids
from zengo.base.errors import InputError
from zengo.base.labels import number_pair
from zengo.base.sequences import checked_sequences
from zengo.metrics.docstrings import with_shared_entries
from zengo.spans.scheme import OUTSIDE

T = TypeVar("T")
#: The labels of each of several sequences.
LabelSequences = Iterable[Iterable[Any]]


@with_shared_entries
def accuracy_score(y_true: Iterable[Any], y_pred: Iterable[Any]) -> float:
    """Return the share of tokens whose labels are right. A flat list of labels is one sequence.

    Parameters
    ----------
    {label_pair}

    Returns
    -------
    float
        The accuracy, which is 0 if there are no tokens.

    Examples
    --------
    >>> from zengo import metrics
    >>> metrics.accuracy_score([["B-PER", "O"], ["O", "O"]], [["B-PER", "O"], ["O", "B-LOC"]])
    0.75
    """
    _, true_ids, predicted_ids, _ = number_pair(as_sequences(y_true), as_sequences(y_pred))
    return float(np.mean(true_ids == predicted_ids)) if len(true_ids) else 0.0


@with_shared_entries
def performance_measure(y_true: Iterable[Any], y_pred: Iterable[Any]) -> dict[str, int]:
    """Count the tokens that are true and false positives and negatives.

    A token is a positive if its predicted label is not O, and is true if that label is right. A
    flat list of labels is one sequence.

    Parameters
    ----------
    {label_pair}

    Returns
    -------
    dict of str to int
        The counts "TP", "FP", "FN" and "TN".

    Examples
    --------
    >>> from zengo import metrics
    >>> metrics.performance_measure([["B-PER", "I-PER", "O"]], [["B-PER", "O", "O"]])
    {'TP': 1, 'FP': 0, 'FN': 1, 'TN': 1}
    """
    labels, true_ids, predicted_ids, _ = number_pair(as_sequences(y_true), as_sequences(y_pred))
    is_right = true_ids == predicted_ids
    is_positive = np.array([label != OUTSIDE for label in labels], bool)[predicted_ids]
    outcomes = {
        "TP": is_right & is_positive,
        "FP": ~is_right & is_positive,
        "FN": ~is_right & ~is_positive,
        "TN": is_right & ~is_positive,
    }
    return {name: int(mask.sum()) for name, mask in outcomes.items()}


def sequence_accuracy_score(y_true: LabelSequences, y_pred: LabelSequences) -> float:
    """Return the share of sequences in which every label is right.

    Parameters
    ----------
    y_true : list of list of str
        The right labels of each sequence.
    y_pred : list of list of str
        The predicted labels. A sequence of another length than the true one is wrong.

    Returns
    -------
    float
        The accuracy, which is 0 if there are no sequences.

    Examples
    --------
    >>> from zengo import metrics
    >>> metrics.sequence_accuracy_score([["A", "B"], ["A", "A"]], [["A", "B"], ["A", "B"]])
    0.5
    """
    true = checked_sequences("y_true", y_true)
    predicted = checked_sequences("y_pred", y_pred)
    if len(true) != len(predicted):
        raise InputError(f"there are {len(true)} true sequences but {len(predicted)} predicted")
    comparable = [s for s in range(len(true)) if len(true[s]) == len(predicted[s])]
    _, true_ids, predicted_ids, bounds = number_pair(
        [true[s] for s in comparable], [predicted[s] for s in comparable]
    )
    with_mistakes = np.unique(segment_ids(bounds)[true_ids != predicted_ids])
    return (len(comparable) - len(with_mistakes)) / max(len(true), 1)


@with_shared_entries
def flat_accuracy_score(y_true: LabelSequences, y_pred: LabelSequences, **kwargs: Any) -> float:
    """Return the share of the tokens of all the sequences whose labels are right.

    Parameters
    ----------
    {label_pair}
    **kwargs
        The keywords of `sklearn.metrics.accuracy_score`, such as `normalize`.

    Returns
    -------
    float
        The accuracy.

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["NOUN", "VERB"], ["NOUN", "NOUN"]]
    >>> y_pred = [["NOUN", "VERB"], ["VERB", "NOUN"]]
    >>> float(metrics.flat_accuracy_score(y_true, y_pred))
    0.75
    """
    from sklearn.metrics import accuracy_score

    result: float = accuracy_score(*_token_labels(y_true, y_pred), **kwargs)
    return result


@with_shared_entries
def flat_precision_score(
    y_true: LabelSequences, y_pred: LabelSequences, **kwargs: Any
) -> float | Array:
    """Return the precision of the labels of the tokens of all the sequences.

    Parameters
    ----------
    {label_pair}
    **kwargs
        The keywords of `sklearn.metrics.precision_score`, such as `average` and `labels`.

    Returns
    -------
    float, or ndarray of shape (n_labels,)
        The precision. It is an array if `average` is None.

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["NOUN", "VERB"], ["NOUN", "NOUN"]]
    >>> y_pred = [["NOUN", "VERB"], ["VERB", "NOUN"]]
    >>> round(float(metrics.flat_precision_score(y_true, y_pred, average="macro")), 2)
    0.75
    """
    from sklearn.metrics import precision_score

    result: float | Array = precision_score(*_token_labels(y_true, y_pred), **kwargs)
    return result


@with_shared_entries
def flat_recall_score(
    y_true: LabelSequences, y_pred: LabelSequences, **kwargs: Any
) -> float | Array:
    """Return the recall of the labels of the tokens of all the sequences.

    Parameters
    ----------
    {label_pair}
    **kwargs
        The keywords of `sklearn.metrics.recall_score`, such as `average` and `labels`.

    Returns
    -------
    float, or ndarray of shape (n_labels,)
        The recall. It is an array if `average` is None.

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["NOUN", "VERB"], ["NOUN", "NOUN"]]
    >>> y_pred = [["NOUN", "VERB"], ["VERB", "NOUN"]]
    >>> round(float(metrics.flat_recall_score(y_true, y_pred, average="macro")), 2)
    0.83
    """
    from sklearn.metrics import recall_score

    result: float | Array = recall_score(*_token_labels(y_true, y_pred), **kwargs)
    return result


@with_shared_entries
def flat_f1_score(y_true: LabelSequences, y_pred: LabelSequences, **kwargs: Any) -> float | Array:
    """Return the F1 score of the labels of the tokens of all the sequences.

    Parameters
    ----------
    {label_pair}
    **kwargs
        The keywords of `sklearn.metrics.f1_score`, such as `average` and `labels`.

    Returns
    -------
    float, or ndarray of shape (n_labels,)
        The F1 score. It is an array if `average` is None.

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["NOUN", "VERB"], ["NOUN", "NOUN"]]
    >>> y_pred = [["NOUN", "VERB"], ["VERB", "NOUN"]]
    >>> round(float(metrics.flat_f1_score(y_true, y_pred, average="macro")), 2)
    0.73
    """
    from sklearn.metrics import f1_score

    result: float | Array = f1_score(*_token_labels(y_true, y_pred), **kwargs)
    return result


@with_shared_entries
def flat_fbeta_score(
    y_true: LabelSequences, y_pred: LabelSequences, beta: float, **kwargs: Any
) -> float | Array:
    """Return the F-beta score of the labels of the tokens of all the sequences.

    Parameters
    ----------
    {label_pair}
    beta : float
        How many times as much recall counts as precision.
    **kwargs
        The keywords of `sklearn.metrics.fbeta_score`, such as `average` and `labels`.

    Returns
    -------
    float, or ndarray of shape (n_labels,)
        The F-beta score. It is an array if `average` is None.

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["NOUN", "VERB"], ["NOUN", "NOUN"]]
    >>> y_pred = [["NOUN", "VERB"], ["VERB", "NOUN"]]
    >>> round(float(metrics.flat_fbeta_score(y_true, y_pred, beta=2, average="macro")), 2)
    0.77
    """
    from sklearn.metrics import fbeta_score

    result: float | Array = fbeta_score(*_token_labels(y_true, y_pred), beta=beta, **kwargs)
    return result


@with_shared_entries
def flat_classification_report(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    labels: Sequence[Any] | None = None,
    **kwargs: Any,
) -> str | dict[str, Any]:
    """Return each label's scores over the tokens of all the sequences, and their averages.

    Parameters
    ----------
    {label_pair}
    labels : list of str, default=None
        The labels to report, in order. By default it is all of them, sorted.
    **kwargs
        The keywords of `sklearn.metrics.classification_report`, such as `digits`.

    Returns
    -------
    str or dict
        The table, or with `output_dict=True` its numbers.

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["NOUN", "VERB"], ["NOUN", "NOUN"]]
    >>> y_pred = [["NOUN", "VERB"], ["VERB", "NOUN"]]
    >>> report = metrics.flat_classification_report(y_true, y_pred, output_dict=True)
    >>> report["VERB"]["precision"]
    0.5
    """
    from sklearn.metrics import classification_report

    result: str | dict[str, Any] = classification_report(
        *_token_labels(y_true, y_pred), labels=labels, **kwargs
    )
    return result


def flat_accuracy(estimator: Any, X: Any, y: LabelSequences) -> float:
    """Return an estimator's token accuracy. It is a scorer for scikit-learn's searches.

    Parameters
    ----------
    estimator : estimator
        A fitted model, such as a `zengo.CRF`, whose `predict` gives sequences of labels.
    X : list
        The sequences to label.
    y : list of list of str
        Their right labels.

    Returns
    -------
    float
        The share of tokens whose predicted labels are right.

    Examples
    --------
    >>> import zengo
    >>> X = [[{"word": "cats"}, {"word": "sleep"}]]
    >>> crf = zengo.CRF().fit(X, [["NOUN", "VERB"]])
    >>> zengo.metrics.flat_accuracy(crf, X, [["NOUN", "NOUN"]])
    0.5
    """
    return accuracy_score(y, estimator.predict(X))


def sequence_accuracy(estimator: Any, X: Any, y: LabelSequences) -> float:
    """Return an estimator's sequence accuracy. It is a scorer for scikit-learn's searches.

    Parameters
    ----------
    estimator : estimator
        A fitted model, such as a `zengo.CRF`, whose `predict` gives sequences of labels.
    X : list
        The sequences to label.
    y : list of list of str
        Their right labels.

    Returns
    -------
    float
        The share of sequences in which every predicted label is right.

    Examples
    --------
    >>> import zengo
    >>> X = [[{"word": "cats"}, {"word": "sleep"}]]
    >>> crf = zengo.CRF().fit(X, [["NOUN", "VERB"]])
    >>> zengo.metrics.sequence_accuracy(crf, X, [["NOUN", "NOUN"]])
    0.0
    """
    return sequence_accuracy_score(y, estimator.predict(X))


def flatten(y: Iterable[Iterable[T]]) -> list[T]:
    """Return the labels of all the sequences as one list.

    Parameters
    ----------
    y : list of list
        The labels of each sequence.

    Returns
    -------
    list
        The labels, in order.

    Examples
    --------
    >>> from zengo import metrics
    >>> metrics.flatten([["A", "B"], [], ["C"]])
    ['A', 'B', 'C']
    """
    return list(chain.from_iterable(y))


def as_sequences(labels: Iterable[Any]) -> list[Any]:
    """Return a list of sequences, of which a flat list of labels is the only one."""
    items = list(labels)
    if not items:
        return []
    is_flat = isinstance(items[0], str | bytes) or not isinstance(items[0], Iterable)
    return [items] if is_flat else items


def _token_labels(y_true: LabelSequences, y_pred: LabelSequences) -> tuple[Array, Array]:
    """Return the true and the predicted label of every token, once their lengths are checked."""
    labels, true_ids, predicted_ids, _ = number_pair(y_true, y_pred)
    label_array = np.array(labels)
    return label_array[true_ids], label_array[predicted_ids]
