"""Precision, recall and F1 of spans, and accuracy of plain labels."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from zengo.base.arrays import Array, owners
from zengo.base.sequences import checked_weights, numbered_pair, placer
from zengo.spans.scheme import (
    ExtraSpan,
    Spans,
    Tags,
    choose_scheme,
    require_span_labels,
    type_name,
    with_prefixes,
)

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
    labels, *sides, bounds = numbered_pair(gold, predicted)
    weights = None if sample_weight is None else checked_weights(sample_weight, len(bounds) - 1)
    return score(
        [*map(str, labels)], sides[0], sides[1], bounds, placer(bounds), strict, scheme, weights
    )


def score(
    labels: Sequence[str],
    gold: Array,
    predicted: Array,
    bounds: Array,
    place: Callable[[int], str],
    strict: bool = False,
    scheme: str = "auto",
    weights: Array | None = None,
    extra: Sequence[ExtraSpan] = (),
) -> Report:
    """`evaluate` for stacked label numbers, and `extra` gold spans that they do not show."""
    weights = None if weights is None else weights[owners(bounds)]
    right, total = (
        (int(np.count_nonzero(gold == predicted)), len(gold))
        if weights is None
        else (weights[gold == predicted].sum(), weights.sum())
    )
    chosen = choose_scheme(scheme, labels, gold, bounds, place)
    report: Report = {
        "sentences": len(bounds) - 1,
        "tokens": len(gold),
        "accuracy": _ratio(right, total),
        "scheme": chosen,
    }
    if chosen is None:
        tokens = np.arange(len(gold))
        true, found = (Spans(tokens, tokens + 1, ids) for ids in (gold, predicted))
        return report | {"labels": _by_type(labels, _counts(true, found, len(labels), weights))}

    labels = with_prefixes(labels, chosen)
    require_span_labels(labels, predicted, place)
    truth, guess = Tags(labels, gold, bounds), Tags(labels, predicted, bounds)
    types, counts = span_counts(truth, guess, chosen if strict else None, weights)
    if extra:
        types, others = numbered_spans(extra, types)
        counts = np.pad(counts, ((0, len(types) - len(counts)), (0, 0)))
        found = guess.strict_spans(chosen) if strict else guess.spans()
        np.add.at(counts[:, 0], others.kinds[matches(found, others)], 1)
        np.add.at(counts[:, 2], others.kinds, 1)
    return report | {
        "mode": "strict" if strict else "default",
        **scores_from(*counts.sum(axis=0)),
        "ill_formed": int((~guess.well_formed(guess.spans(), chosen)).sum()),
        "labels": _by_type(types, counts),
    }


def span_counts(
    truth: Tags, guess: Tags, strict: str | None, weights: Array | None
) -> tuple[list[str], Array]:
    """The types and their `_counts`. With a `strict` scheme, only its well-formed spans count."""
    true, found = (tags.strict_spans(strict) if strict else tags.spans() for tags in (truth, guess))
    return [*map(type_name, truth.suffixes)], _counts(true, found, len(truth.suffixes), weights)


def numbered_spans(spans: Sequence[ExtraSpan], types: list[str]) -> tuple[list[str], Spans]:
    """Return the types with any new ones at their end, and the spans numbered among them."""
    numbers = {name: number for number, name in enumerate(types)}
    rows = [(x.start, x.end, numbers.setdefault(x.label, len(numbers))) for x in spans]
    return list(numbers), Spans(*np.array(rows, np.int64).reshape(-1, 3).T)


def headline(report: Report) -> float:
    """F1 for spans, accuracy for plain labels."""
    return float(report["f1" if report["scheme"] else "accuracy"])


def matches(true: Spans, found: Spans) -> Array:
    """Whether each found span is a true one."""
    last = max(true.ends.max(initial=0), found.ends.max(initial=0))
    index = np.full(last + 1, -1, np.int32)
    index[true.starts] = np.arange(len(true.starts))
    ends, kinds = (np.append(x, -1)[index[found.starts]] for x in (true.ends, true.kinds))
    return np.asarray((ends == found.ends) & (kinds == found.kinds))


def _counts(true: Spans, found: Spans, kinds: int, weights: Array | None) -> Array:
    """For each type: the correct, the found and the true spans."""
    groups = found.take(matches(true, found)), found, true
    counts = [
        np.bincount(x.kinds, None if weights is None else weights[x.starts], kinds) for x in groups
    ]
    return np.stack(counts, axis=1)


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
