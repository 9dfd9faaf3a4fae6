"""SHIM: this module is now `zengo.spans.evaluation`."""  # SHIM

from typing import Any

from zengo.base.arrays import Array
from zengo.spans import evaluation
from zengo.spans.evaluation import evaluate as evaluate
from zengo.spans.evaluation import numbered_spans as numbered_spans
from zengo.spans.span import Spans

Report = dict[str, Any]
headline = evaluation.main_score


def scores_from(correct: float, found: float, true: float) -> Report:
    return dict(evaluation.precision_recall_f1(correct, found, true))


def score(*arguments: Any, extra: Any = ()) -> Report:
    return dict(evaluation.evaluate_ids(*arguments, **{"extra_spans": extra}))


def matches(true: Spans, found: Spans) -> Array:
    return found.is_among(true)
