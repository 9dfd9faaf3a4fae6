"""seqeval's precision, recall and F score of spans.

A predicted span is correct if a true one has the same type, start and end.
"""

from collections.abc import Collection, Iterable
from typing import Any, Literal, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.sequences import checked_weights
from zengo.metrics.averaging import AVERAGES, SCORE_NAMES, Score, ZeroDivision, scores_of
from zengo.metrics.docstrings import with_shared_entries
from zengo.metrics.flat import LabelSequences, accuracy_score, as_sequences, performance_measure
from zengo.metrics.reading import Scheme, SpanReader
from zengo.spans.evaluation import MatchCounts, count_matches

__all__ = [
    "accuracy_score",
    "classification_report",
    "f1_score",
    "get_entities",
    "performance_measure",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
]

#: The rows of a report, by their names. Each has a number for each of the `_COLUMNS`.
ReportRows = dict[str, dict[str, float]]

_COLUMNS = ("precision", "recall", "f1-score", "support")
_COLUMN_WIDTH = 9


class _Keywords(TypedDict, total=False):
    """The keywords that do not affect the type of the result."""

    suffix: bool
    mode: str | None
    sample_weight: ArrayLike | None
    zero_division: ZeroDivision
    scheme: Scheme


@overload
def precision_score(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: str = "micro",
    **keywords: Unpack[_Keywords],
) -> float: ...
@overload
def precision_score(
    y_true: LabelSequences, y_pred: LabelSequences, *, average: None, **keywords: Unpack[_Keywords]
) -> Array: ...
@with_shared_entries
def precision_score(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: str | None = "micro",
    suffix: bool = False,
    mode: str | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
    scheme: Scheme = None,
) -> Score:
    """Return the share of the predicted spans that are correct.

    Parameters
    ----------
    {label_pair}
    average : {"micro", "macro", "weighted", None}, default="micro"
    {average}
    {suffix}
    {mode}
    {span_settings}

    Returns
    -------
    float, or ndarray of shape (n_types,)
        The precision. It is an array if `average` is None.

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["B-PER", "I-PER", "O", "B-LOC"]]
    >>> y_pred = [["B-PER", "I-PER", "O", "O"]]
    >>> round(float(metrics.precision_score(y_true, y_pred)), 2)
    1.0
    """
    _, counts = _count_by_type(y_true, y_pred, suffix, mode, sample_weight, scheme)
    return scores_of(counts, average, zero_division, warn_for=["precision"]).precision


@overload
def recall_score(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: str = "micro",
    **keywords: Unpack[_Keywords],
) -> float: ...
@overload
def recall_score(
    y_true: LabelSequences, y_pred: LabelSequences, *, average: None, **keywords: Unpack[_Keywords]
) -> Array: ...
@with_shared_entries
def recall_score(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: str | None = "micro",
    suffix: bool = False,
    mode: str | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
    scheme: Scheme = None,
) -> Score:
    """Return the share of the true spans that are predicted.

    Parameters
    ----------
    {label_pair}
    average : {"micro", "macro", "weighted", None}, default="micro"
    {average}
    {suffix}
    {mode}
    {span_settings}

    Returns
    -------
    float, or ndarray of shape (n_types,)
        The recall. It is an array if `average` is None.

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["B-PER", "I-PER", "O", "B-LOC"]]
    >>> y_pred = [["B-PER", "I-PER", "O", "O"]]
    >>> round(float(metrics.recall_score(y_true, y_pred)), 2)
    0.5
    """
    _, counts = _count_by_type(y_true, y_pred, suffix, mode, sample_weight, scheme)
    return scores_of(counts, average, zero_division, warn_for=["recall"]).recall


@overload
def f1_score(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: str = "micro",
    **keywords: Unpack[_Keywords],
) -> float: ...
@overload
def f1_score(
    y_true: LabelSequences, y_pred: LabelSequences, *, average: None, **keywords: Unpack[_Keywords]
) -> Array: ...
@with_shared_entries
def f1_score(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: str | None = "micro",
    suffix: bool = False,
    mode: str | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
    scheme: Scheme = None,
) -> Score:
    """Return the F1 score of spans, which is the harmonic mean of precision and recall.

    Parameters
    ----------
    {label_pair}
    average : {"micro", "macro", "weighted", None}, default="micro"
    {average}
    {suffix}
    {mode}
    {span_settings}

    Returns
    -------
    float, or ndarray of shape (n_types,)
        The F1 score. It is an array if `average` is None.

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["B-PER", "I-PER", "O", "B-LOC"]]
    >>> y_pred = [["B-PER", "I-PER", "O", "O"]]
    >>> round(float(metrics.f1_score(y_true, y_pred)), 2)
    0.67
    """
    _, counts = _count_by_type(y_true, y_pred, suffix, mode, sample_weight, scheme)
    return scores_of(counts, average, zero_division, warn_for=["f-score"]).f_score


@overload
def precision_recall_fscore_support(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: None = None,
    warn_for: Collection[str] = SCORE_NAMES,
    beta: float = 1.0,
    **keywords: Unpack[_Keywords],
) -> tuple[Array, Array, Array, Array]: ...
@overload
def precision_recall_fscore_support(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: str,
    warn_for: Collection[str] = SCORE_NAMES,
    beta: float = 1.0,
    **keywords: Unpack[_Keywords],
) -> tuple[float, float, float, float]: ...
@with_shared_entries
def precision_recall_fscore_support(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    *,
    average: str | None = None,
    warn_for: Collection[str] = SCORE_NAMES,
    beta: float = 1.0,
    suffix: bool = False,
    mode: str | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
    scheme: Scheme = None,
) -> tuple[Score, Score, Score, Score]:
    """Return the precision, recall and F score of spans, and the number of true spans.

    Parameters
    ----------
    {label_pair}
    average : {None, "micro", "macro", "weighted"}, default=None
    {average}
    {f_settings}
    {suffix}
    {mode}
    {span_settings}

    Returns
    -------
    {f_results}

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["B-PER", "O", "B-LOC", "B-PER"]]
    >>> y_pred = [["B-PER", "O", "B-LOC", "B-LOC"]]
    >>> precision, recall, _, support = metrics.precision_recall_fscore_support(y_true, y_pred)
    >>> precision.tolist(), recall.tolist(), support.tolist()  # For LOC and PER.
    ([0.5, 1.0], [1.0, 0.5], [1, 2])
    """
    _, counts = _count_by_type(y_true, y_pred, suffix, mode, sample_weight, scheme)
    precision, recall, f_score, support = scores_of(counts, average, zero_division, beta, warn_for)
    return precision, recall, f_score, support


@overload
def classification_report(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    digits: int = 2,
    *,
    output_dict: Literal[True],
    **keywords: Unpack[_Keywords],
) -> ReportRows: ...
@overload
def classification_report(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    digits: int = 2,
    *,
    output_dict: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> str: ...
@overload
def classification_report(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    digits: int = 2,
    suffix: bool = False,
    output_dict: bool = False,
    mode: str | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
    scheme: Scheme = None,
) -> str | ReportRows: ...
@with_shared_entries
def classification_report(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    digits: int = 2,
    suffix: bool = False,
    output_dict: bool = False,
    mode: str | None = None,
    sample_weight: ArrayLike | None = None,
    zero_division: ZeroDivision = "warn",
    scheme: Scheme = None,
) -> str | ReportRows:
    """Return each span type's scores and their averages, as a table or as a dict.

    Parameters
    ----------
    {label_pair}
    {digits}
    {suffix}
    {output_dict}
    {mode}
    {span_settings}

    Returns
    -------
    {report}

    Examples
    --------
    >>> from zengo import metrics
    >>> y_true = [["B-PER", "O", "B-LOC", "B-PER"]]
    >>> y_pred = [["B-PER", "O", "B-LOC", "B-LOC"]]
    >>> print(metrics.classification_report(y_true, y_pred))
                  precision    recall  f1-score   support
    <BLANKLINE>
             LOC       0.50      1.00      0.67         1
             PER       1.00      0.50      0.67         2
    <BLANKLINE>
       micro avg       0.67      0.67      0.67         3
       macro avg       0.75      0.75      0.67         3
    weighted avg       0.83      0.67      0.67         3
    """
    types, counts = _count_by_type(y_true, y_pred, suffix, mode, sample_weight, scheme)
    columns = [np.asarray(column).tolist() for column in scores_of(counts, None, zero_division)]
    type_rows = {name: _row(values) for name, *values in zip(types, *columns, strict=True)}
    average_rows = {}
    for average in AVERAGES:
        scores = scores_of(counts, average, zero_division)
        average_rows[f"{average} avg"] = _row(np.asarray(score).item() for score in scores)
    if output_dict:
        return type_rows | average_rows
    return _table(type_rows, average_rows, digits)


@with_shared_entries
def get_entities(seq: Iterable[Any], suffix: bool = False) -> list[tuple[str, int, int]]:
    """Return the spans that some labels spell, as conlleval reads them.

    Parameters
    ----------
    seq : list of str, or list of list of str
        The labels of one sequence. As in seqeval, several sequences are read as one, with an O
        after each.
    {suffix}

    Returns
    -------
    list of (str, int, int)
        Each span's type, its first token and its last token.

    Examples
    --------
    >>> from zengo import metrics
    >>> metrics.get_entities(["B-PER", "I-PER", "O", "B-LOC"])
    [('PER', 0, 1), ('LOC', 3, 3)]
    """
    sequences = [list(sequence) for sequence in as_sequences(seq)]
    types, [spans] = SpanReader.of_one(sequences, suffix).lenient_spans(stacklevel=2)
    rows = zip(spans.type_ids.tolist(), spans.starts.tolist(), spans.ends.tolist(), strict=True)
    return [(types[type_id], start, end - 1) for type_id, start, end in rows]


def _count_by_type(
    y_true: LabelSequences,
    y_pred: LabelSequences,
    suffix: bool,
    mode: str | None,
    sample_weight: ArrayLike | None,
    scheme: Scheme,
) -> tuple[list[str], MatchCounts]:
    """Return the types that occur on either side, in sorted order, and their counts."""
    reader = SpanReader.of_pair(y_true, y_pred, suffix)
    if mode is None:
        types, [true_spans, predicted_spans] = reader.lenient_spans(stacklevel=3)
    else:
        checked_choice("mode", mode, "strict")
        types, [true_spans, predicted_spans] = reader.strict_spans(scheme)
    token_weights = None
    if sample_weight is not None:
        lengths = np.diff(reader.joined_bounds)
        token_weights = np.repeat(checked_weights(sample_weight, len(lengths)), lengths)
    counts = count_matches(true_spans, predicted_spans, len(types), token_weights)

    occurring = np.flatnonzero(counts.predicted + counts.gold).tolist()
    order = sorted(occurring, key=lambda type_id: types[type_id])
    return [types[type_id] for type_id in order], MatchCounts(*(x[order] for x in counts))


def _row(values: Iterable[float]) -> dict[str, float]:
    return dict(zip(_COLUMNS, values, strict=True))


def _table(type_rows: ReportRows, average_rows: ReportRows, digits: int) -> str:
    """Lay a report out just as seqeval does."""
    name_width = max(digits, *map(len, type_rows | average_rows))

    def line(name: str, cells: Iterable[object]) -> str:
        padded_cells = "".join(f" {cell:>{_COLUMN_WIDTH}}" for cell in cells)
        return f"{name:>{name_width}} {padded_cells}\n"

    def block(rows: ReportRows) -> str:
        lines = []
        for name, row in rows.items():
            *scores, support = row.values()
            lines.append(line(name, [*(f"{score:.{digits}f}" for score in scores), support]))
        return "".join(lines)

    return "\n".join([line("", _COLUMNS), block(type_rows), block(average_rows)])
