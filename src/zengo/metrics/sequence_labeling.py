"""seqeval's precision, recall and F score of spans."""

import math
import warnings
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from zengo.base.arrays import Array, locate_all
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.sequences import checked_weights
from zengo.metrics.flat import Sequences, nested
from zengo.metrics.flat import accuracy_score as accuracy_score
from zengo.metrics.flat import performance_measure as performance_measure
from zengo.metrics.reading import Labelling
from zengo.spans.scheme import Spans

_AVERAGES = "micro", "macro", "weighted"
_SCORES = "precision", "recall", "f-score"


def precision_recall_fscore_support(
    y_true: Sequences,
    y_pred: Sequences,
    *,
    average: str | None = None,
    warn_for: Collection[str] = _SCORES,
    beta: float = 1.0,
    suffix: bool = False,
    mode: str | None = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    scheme: Any = None,
) -> tuple[Any, Any, Any, Any]:
    """Return the precision, recall, F score and number of true spans.

    Parameters
    ----------
    y_true, y_pred : lists of sequences of labels
        The true and the predicted labels, such as B-PER.
    average : {None, "micro", "macro", "weighted"}
        How the types' scores are averaged. None gives each type's, in sorted order.
    warn_for : collection of {"precision", "recall", "f-score"}
        The scores that warn when they are undefined.
    beta : float
        How many times as much recall counts as precision in the F score.
    suffix : bool
        Whether labels are spelt as PER-B.
    mode : {None, "strict"}
        In strict mode only well-formed spans count, and a stray label is an error.
    sample_weight : array of shape (sequences,), optional
        What each sequence's spans count for.
    zero_division : {"warn", 0, 1}
        The value of a score that has nothing to count. "warn" gives 0 and a warning.
    scheme : optional
        Strict mode's scheme, such as `IOB2`. By default it is the one that `y_true` fits best.
    """
    _, counts = _by_type(y_true, y_pred, suffix, mode, sample_weight, scheme)
    return _averaged(counts, average, zero_division, beta, warn_for)


def _one_score(which: str, name: str) -> Callable[..., Any]:
    def score(
        y_true: Sequences, y_pred: Sequences, *, average: str | None = "micro", **options: Any
    ) -> Any:
        """Return one score of `precision_recall_fscore_support`, whose options this takes."""
        scores = precision_recall_fscore_support(
            y_true, y_pred, average=average, warn_for=[which], **options
        )
        return scores[_SCORES.index(which)]

    score.__name__ = score.__qualname__ = name
    return score


precision_score = _one_score("precision", "precision_score")
recall_score = _one_score("recall", "recall_score")
f1_score = _one_score("f-score", "f1_score")


def classification_report(
    y_true: Sequences,
    y_pred: Sequences,
    digits: int = 2,
    suffix: bool = False,
    output_dict: bool = False,
    mode: str | None = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    scheme: Any = None,
) -> Any:
    """Return each type's scores and their averages, as a table or a dict of plain numbers.

    The options are those of `precision_recall_fscore_support`, and the table's `digits`.
    """
    names, counts = _by_type(y_true, y_pred, suffix, mode, sample_weight, scheme)
    columns = [column.tolist() for column in _averaged(counts, None, zero_division)]
    by_type = dict(zip(names, zip(*columns, strict=True), strict=True))
    averages = {}
    for average in _AVERAGES:
        *scores, support = _averaged(counts, average, zero_division)
        averages[f"{average} avg"] = (*map(float, scores), support)
    titles = "precision", "recall", "f1-score", "support"
    if output_dict:
        rows = by_type | averages
        return {name: dict(zip(titles, row, strict=True)) for name, row in rows.items()}
    width = max(digits, *map(len, [*names, *averages]))

    def line(name: str, cells: Iterable[Any]) -> str:
        return f"{name:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    def block(rows: dict[str, tuple[Any, ...]]) -> str:
        return "".join(
            line(name, [*(f"{score:.{digits}f}" for score in scores), support])
            for name, (*scores, support) in rows.items()
        )

    return "\n".join([line("", titles), block(by_type), block(averages)])


def get_entities(seq: Iterable[Any], suffix: bool = False) -> list[tuple[str, int, int]]:
    """Return each span's type, first token and last token.

    As in seqeval, several sequences are read as one, with an O after each.
    """
    sequences = [list(each) for each in nested(seq)]
    types, spans, _ = Labelling(sequences, sequences, suffix).by_default_rules()
    rows = zip(*(column.tolist() for column in spans), strict=True)
    return [(types[kind], start, end - 1) for start, end, kind in rows]


def _by_type(
    y_true: Sequences,
    y_pred: Sequences,
    suffix: bool,
    mode: str | None,
    sample_weight: Any,
    scheme: Any,
) -> tuple[list[str], Array]:
    """Return the types in sorted order, and for each the correct, found and true spans."""
    labelling = Labelling(y_true, y_pred, suffix)
    if mode is None:
        types, true, found = labelling.by_default_rules()
    else:
        checked_choice("mode", mode, "strict")
        types, true, found = labelling.by_strict_rules(scheme)
    counts = np.zeros((len(types), 3))
    for column, spans in enumerate([_shared(true, found), found, true]):
        weights = None
        if sample_weight is not None:
            by_sequence = checked_weights(sample_weight, len(labelling.starts))
            weights = by_sequence[locate_all(labelling.starts, spans.ends - 1)]
        counts[:, column] = np.bincount(spans.kinds, weights, len(types))
    order = [n for n in sorted(range(len(types)), key=types.__getitem__) if counts[n].any()]
    return [types[n] for n in order], counts[order]


def _shared(true: Spans, found: Spans) -> Spans:
    """Return the spans that are on both sides."""
    # Stray labels can give two spans one start, but never one end, so they are paired by end.
    size = max(true.ends.max(initial=0), found.ends.max(initial=0)) + 1
    start_at, kind_at = np.full((2, size), -1, np.int32)
    start_at[true.ends] = true.starts
    kind_at[true.ends] = true.kinds
    agree = (start_at.take(found.ends) == found.starts) & (kind_at.take(found.ends) == found.kinds)
    return Spans(*(field.compress(agree) for field in found))


def _averaged(
    counts: Array,
    average: str | None,
    zero_division: Any,
    beta: float = 1.0,
    warn_for: Collection[str] = _SCORES,
) -> tuple[Any, Any, Any, Any]:
    if zero_division not in ("warn", 0, 1):
        raise InputError(f"zero_division must be 'warn', 0 or 1, not {zero_division!r}")
    if not beta >= 0:
        raise InputError(f"beta must be at least 0, not {beta!r}")
    if average is not None and checked_choice("average", average, *_AVERAGES) == "micro":
        counts = counts.sum(axis=0, keepdims=True)
    correct, found, true = counts.T
    if zero_division == "warn":
        _warn_of_undefined(found, true, warn_for)
    undefined = float(zero_division == 1)
    precision = _ratio(correct, found, undefined)
    recall = _ratio(correct, true, undefined)
    f_score = recall
    if beta < math.inf:
        f_score = _ratio((1 + beta**2) * precision * recall, beta**2 * precision + recall, 0.0)
    support = true if (true % 1).any() else true.astype(int)
    if average is None:
        return precision, recall, f_score, support
    weights = true if average == "weighted" else np.ones(len(true))
    if not weights.any():  # No type has a weight, so the totals are all that can be scored.
        return _averaged(counts, "micro", zero_division, beta, warn_for=())
    precision, recall, f_score = (
        np.average(scores, weights=weights) for scores in (precision, recall, f_score)
    )
    return precision, recall, f_score, support.sum().item()


def _ratio(parts: Array, wholes: Array, undefined: float) -> Array:
    return np.asarray(np.divide(parts, wholes, np.full(len(parts), undefined), where=wholes > 0))


def _warn_of_undefined(found: Array, true: Array, warn_for: Collection[str]) -> None:
    """Warn in the opening words of seqeval's warnings, by which users filter them."""
    verb = "and F-score are" if "f-score" in warn_for else "is"
    problems = []
    if "precision" in warn_for and not found.all():
        problems.append((f"Precision {verb}", "predicted"))
    if "recall" in warn_for and not true.all():
        problems.append((f"Recall {verb}", "true"))
    if set(warn_for) == {"f-score"} and not (found + true).all():
        problems.append(("F-score is", "true nor predicted"))
    where = "due to" if len(found) == 1 else "in labels with"
    for subject, side in problems:
        from sklearn.exceptions import UndefinedMetricWarning  # It takes a second to import.

        warnings.warn(
            f"{subject} ill-defined and being set to 0.0 {where} no {side} samples. "
            "Pass zero_division=0 or 1 to choose the value without a warning.",
            UndefinedMetricWarning,
            stacklevel=4,
        )
