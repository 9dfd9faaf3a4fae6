"""Precision, recall and F1 of spans, and accuracy of plain labels."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from zengo.base.arrays import Array, owners
from zengo.base.sequences import as_lists, checked_bounds, checked_weights, number_labels, placer
from zengo.spans.scheme import Spans, Tags, choose_scheme, require_span_labels, type_name

Report = dict[str, Any]


def evaluate(
    gold: Iterable[Any],
    predicted: Iterable[Any],
    *,
    strict: bool = False,
    scheme: str = "auto",
    sample_weight: Any = None,
) -> Report:
    """Scores for two lists of label sequences, as a dict of plain numbers.

    Span scores equal seqeval's, in its default mode or, with `strict`, its strict one. A ratio
    with nothing to count is 0.
    """
    gold, predicted = as_lists("gold", gold), as_lists("predicted", predicted)
    bounds = checked_bounds(gold, predicted)
    labels, ids = number_labels(gold + predicted)
    weights = checked_weights(sample_weight, len(gold))
    names, sides = [str(label) for label in labels], (ids[: bounds[-1]], ids[bounds[-1] :])
    return score(names, *sides, bounds, placer(bounds), strict, scheme, weights)


def score(
    labels: Sequence[str],
    gold: Array,
    predicted: Array,
    bounds: Array,
    place: Callable[[int], str],
    strict: bool = False,
    scheme: str = "auto",
    weights: Array | None = None,
) -> Report:
    """`evaluate` for stacked label numbers."""
    weights = np.ones(len(gold)) if weights is None else weights[owners(bounds)]
    chosen = choose_scheme(scheme, labels, gold, bounds, place)
    report: Report = {
        "sentences": len(bounds) - 1,
        "tokens": len(gold),
        "accuracy": _ratio(weights[gold == predicted].sum(), weights.sum()),
        "scheme": chosen,
    }
    if chosen is None:
        tokens = np.arange(len(gold))
        true, found = (Spans(tokens, tokens + 1, ids) for ids in (gold, predicted))
        return report | {"labels": _by_type(labels, _counts(true, found, len(labels), weights))}

    require_span_labels(labels, predicted, place)
    truth, guess = Tags(labels, gold, bounds), Tags(labels, predicted, bounds)
    true, found = (tags.strict_spans(chosen) if strict else tags.spans() for tags in (truth, guess))
    counts = _counts(true, found, len(truth.suffixes), weights)
    return report | {
        "mode": "strict" if strict else "default",
        **scores_from(*counts.sum(axis=0)),
        "ill_formed": int((~guess.well_formed(guess.spans(), chosen)).sum()),
        "labels": _by_type([type_name(suffix) for suffix in truth.suffixes], counts),
    }


def headline(report: Report) -> float:
    """F1 for spans, accuracy for plain labels."""
    return float(report["f1" if report["scheme"] else "accuracy"])


def matches(true: Spans, found: Spans, tokens: int) -> Array:
    """Whether each found span is a true one."""
    end_at, kind_at = np.full((2, tokens), -1)
    end_at[true.starts], kind_at[true.starts] = true.ends, true.kinds
    return np.asarray((end_at[found.starts] == found.ends) & (kind_at[found.starts] == found.kinds))


def _counts(true: Spans, found: Spans, kinds: int, weights: Array) -> Array:
    """For each type: the correct, the found and the true spans."""
    groups = found.take(matches(true, found, len(weights))), found, true
    return np.stack([np.bincount(s.kinds, weights[s.starts], kinds) for s in groups], axis=1)


def _by_type(names: Sequence[str], counts: Array) -> Report:
    rows = sorted(zip(names, counts.tolist(), strict=True))
    return {name: scores_from(*row) for name, row in rows if any(row)}


def scores_from(correct: float, found: float, true: float) -> Report:
    return {
        "precision": _ratio(correct, found),
        "recall": _ratio(correct, true),
        "f1": _ratio(2 * correct, found + true),
        "support": int(true) if true == int(true) else float(true),
    }


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
