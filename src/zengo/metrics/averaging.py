"""From each type's counts to precision, recall and F score, with seqeval's averages."""

import math
import warnings
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.spans.evaluation import MatchCounts

AVERAGES = ("micro", "macro", "weighted")
SCORE_NAMES = ("precision", "recall", "f-score")

#: "warn", 0 or 1.
ZeroDivision = str | int
#: An average, or an array with a value for each type.
Score = float | Array


class SpanScores(NamedTuple):
    """The scores, and the number of true spans."""

    precision: Score
    recall: Score
    f_score: Score
    support: Score


def scores_of(
    counts: MatchCounts,
    average: str | None,
    zero_division: ZeroDivision,
    beta: float = 1.0,
    warn_for: Collection[str] = SCORE_NAMES,
) -> SpanScores:
    """Return the scores. The arguments are those of `precision_recall_fscore_support`."""
    if zero_division not in ("warn", 0, 1):
        raise InputError(f"zero_division must be 'warn', 0 or 1, not {zero_division!r}")
    if not beta >= 0:
        raise InputError(f"beta must be at least 0, not {beta!r}")
    if average is not None:
        checked_choice("average", average, *AVERAGES)
    if average == "micro":
        counts = counts.total()
    if zero_division == "warn":
        _warn_of_undefined(counts, warn_for)

    if_undefined = 1.0 if zero_division == 1 else 0.0
    precision = _ratios(counts.correct, counts.predicted, if_undefined)
    recall = _ratios(counts.correct, counts.gold, if_undefined)
    if beta == math.inf:
        f_score = recall
    else:
        f_score = _ratios((1 + beta**2) * precision * recall, beta**2 * precision + recall, 0.0)
    has_fractions = (counts.gold % 1).any()  # Sample weights can make them.
    support = counts.gold if has_fractions else counts.gold.astype(int)
    if average is None:
        return SpanScores(precision, recall, f_score, support)

    weights = counts.gold if average == "weighted" else np.ones(len(counts.gold))
    if not weights.any():  # No type has a weight, so the totals are all that can be scored.
        return scores_of(counts, "micro", zero_division, beta, warn_for=())
    return SpanScores(
        precision=np.average(precision, weights=weights),
        recall=np.average(recall, weights=weights),
        f_score=np.average(f_score, weights=weights),
        support=support.sum().item(),
    )


def _ratios(parts: Array, wholes: Array, if_undefined: float) -> Array:
    ratios = np.full(len(parts), if_undefined)
    return np.asarray(np.divide(parts, wholes, out=ratios, where=wholes > 0))


def _warn_of_undefined(counts: MatchCounts, warn_for: Collection[str]) -> None:
    """Warn in the opening words of seqeval's warnings, by which users filter them."""
    verb = "and F-score are" if "f-score" in warn_for else "is"
    problems = []
    if "precision" in warn_for and not counts.predicted.all():
        problems.append((f"Precision {verb}", "predicted"))
    if "recall" in warn_for and not counts.gold.all():
        problems.append((f"Recall {verb}", "true"))
    if set(warn_for) == {"f-score"} and not (counts.predicted + counts.gold).all():
        problems.append(("F-score is", "true nor predicted"))
    where = "due to" if len(counts.gold) == 1 else "in labels with"
    for subject, side in problems:
        from sklearn.exceptions import UndefinedMetricWarning  # It takes a second to import.

        warnings.warn(
            f"{subject} ill-defined and being set to 0.0 {where} no {side} samples. "
            "Pass zero_division=0 or 1 to choose the value without a warning.",
            UndefinedMetricWarning,
            stacklevel=4,  # That is past `scores_of` and the public function, at the user's call.
        )
