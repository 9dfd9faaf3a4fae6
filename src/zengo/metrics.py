"""The functions of seqeval and of sklearn_crfsuite.metrics. `zengo.evaluate` gives all the usual
scores in one call."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from zengo.base.arrays import Array, owners
from zengo.base.errors import InputError, checked_choice
from zengo.base.sequences import checked_weights, numbered_pair, placer
from zengo.spans.metrics import span_counts
from zengo.spans.scheme import OUTSIDE, SCHEMES, Tags, choose_scheme, require_span_labels, type_name

IOB1, IOB2, IOE2, IOBES, BILOU = "iob1", "iob2", "ioe2", "bioes", "bilou"
Sequences = Iterable[Iterable[Any]]
_AVERAGES = "micro", "macro", "weighted"


def precision_recall_fscore_support(
    y_true: Sequences,
    y_pred: Sequences,
    *,
    average: str | None = None,
    beta: float = 1.0,
    suffix: bool = False,
    mode: str | None = None,
    sample_weight: Any = None,
    zero_division: Any = "warn",
    scheme: Any = None,
) -> tuple[Any, Any, Any, Any]:
    """Of spans: by type in sorted order, or their "micro", "macro" or "weighted" average. With
    `mode="strict"` only well-formed spans count."""
    counts = _by_type(y_true, y_pred, suffix, mode, sample_weight, scheme)[1]
    return _averaged(counts, average, beta, zero_division)


def _one_score(place: int, name: str) -> Callable[..., Any]:
    def score(
        y_true: Sequences, y_pred: Sequences, *, average: str | None = "micro", **options: Any
    ) -> Any:
        """Takes the options of `precision_recall_fscore_support`."""
        return precision_recall_fscore_support(y_true, y_pred, average=average, **options)[place]

    score.__name__ = score.__qualname__ = name
    return score


precision_score = _one_score(0, "precision_score")
recall_score = _one_score(1, "recall_score")
f1_score = _one_score(2, "f1_score")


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
    names, counts = _by_type(y_true, y_pred, suffix, mode, sample_weight, scheme)
    by_type = zip(*(x.tolist() for x in _averaged(counts, None, 1, zero_division)), strict=True)
    averages = {f"{x} avg": _averaged(counts, x, 1, zero_division) for x in _AVERAGES}
    groups = dict(zip(names, by_type, strict=True)), averages
    titles = "precision", "recall", "f1-score", "support"
    if output_dict:
        return {
            name: dict(zip(titles, row, strict=True))
            for each in groups
            for name, row in each.items()
        }
    width = max(digits, *map(len, [*names, *averages]))

    def line(name: str, cells: Iterable[Any]) -> str:
        return f"{name:>{width}} " + "".join(f" {cell:>9}" for cell in cells) + "\n"

    blocks = (
        "".join(
            line(name, [*(f"{x:.{digits}f}" for x in row[:3]), row[3]])
            for name, row in each.items()
        )
        for each in groups
    )
    return "\n".join([line("", titles), *blocks])


def accuracy_score(y_true: Sequences, y_pred: Sequences) -> float:
    """Of tokens."""
    _, gold, predicted, _ = numbered_pair(*_nested(y_true, y_pred))
    return float(np.mean(gold == predicted)) if len(gold) else 0.0


def performance_measure(y_true: Sequences, y_pred: Sequences) -> dict[str, int]:
    """Counts of tokens, O being the negative label."""
    labels, gold, predicted, _ = numbered_pair(*_nested(y_true, y_pred))
    right, positive = gold == predicted, np.not_equal(labels, OUTSIDE)[predicted]
    kinds = {
        "TP": right & positive,
        "FP": ~right & positive,
        "FN": ~right & ~positive,
        "TN": right & ~positive,
    }
    return {name: int(marked.sum()) for name, marked in kinds.items()}


def get_entities(seq: Sequence[Any], suffix: bool = False) -> list[tuple[str, int, int]]:
    """Each span's type, first token and last token. As in seqeval, several sequences are read as
    one with an O after each."""
    flat = (
        seq
        if all(isinstance(x, str) for x in seq)
        else [x for each in seq for x in (*each, OUTSIDE)]
    )
    labels, ids, _, bounds = numbered_pair([flat], [flat])
    tags = Tags(_span_labels(labels, ids, bounds, suffix), ids, bounds)
    starts, ends, kinds = (x.tolist() for x in tags.spans())
    return [
        (type_name(tags.suffixes[k]), a, b - 1) for a, b, k in zip(starts, ends, kinds, strict=True)
    ]


def flatten(sequences: Sequences) -> list[Any]:
    return list(chain.from_iterable(sequences))


def sequence_accuracy_score(y_true: Sequences, y_pred: Sequences) -> float:
    """The share of sequences with every label right."""
    _, gold, predicted, bounds = numbered_pair(y_true, y_pred)
    wrong = np.bincount(owners(bounds), gold != predicted, len(bounds) - 1)
    return float(np.mean(wrong == 0)) if len(wrong) else 0.0


def _flat(name: str, *positional: str) -> Callable[..., Any]:
    def score(y_true: Sequences, y_pred: Sequences, *args: Any, **options: Any) -> Any:
        """scikit-learn's function of this name, on the tokens of all the sequences."""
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
    """A scorer for scikit-learn's searches."""
    return accuracy_score(y, estimator.predict(X))


def sequence_accuracy(estimator: Any, X: Any, y: Sequences) -> float:
    """A scorer for scikit-learn's searches."""
    return sequence_accuracy_score(y, estimator.predict(X))


def _nested(y_true: Sequences, y_pred: Sequences) -> tuple[list[Any], list[Any]]:
    """A flat list of labels is one sequence."""
    gold, predicted = list(y_true), list(y_pred)
    return ([gold], [predicted]) if gold and isinstance(gold[0], str) else (gold, predicted)


def _span_labels(labels: list[Any], ids: Array, bounds: Array, suffix: bool) -> list[str]:
    names = [f"{x[-1]}{x[-2]}{x[:-2]}" if suffix and len(x) > 2 else x for x in map(str, labels)]
    require_span_labels(names, ids, placer(bounds))
    return names


def _by_type(
    y_true: Sequences,
    y_pred: Sequences,
    suffix: bool,
    mode: str | None,
    sample_weight: Any,
    scheme: Any,
) -> tuple[list[str], Array]:
    """The types, and for each the correct, the found and the true spans."""
    labels, gold, predicted, bounds = numbered_pair(y_true, y_pred)
    names, strict, weights = _span_labels(labels, gold, bounds, suffix), None, None
    require_span_labels(names, predicted, place := placer(bounds))
    if mode is not None:
        checked_choice("mode", mode, "strict")
        wanted = str(getattr(scheme, "__name__", scheme or "auto")).lower()
        wanted = checked_choice("scheme", wanted.replace("iobes", "bioes"), "auto", *SCHEMES)
        strict = choose_scheme(wanted, names, gold, bounds, place) or IOB2
    if sample_weight is not None:
        weights = checked_weights(sample_weight, len(bounds) - 1)[owners(bounds)]
    types, counts = span_counts(
        Tags(names, gold, bounds), Tags(names, predicted, bounds), strict, weights
    )
    order = [n for n in sorted(range(len(types)), key=types.__getitem__) if counts[n].any()]
    return [types[n] for n in order], counts[order]


def _averaged(
    counts: Array, average: str | None, beta: float, zero_division: Any
) -> tuple[Any, Any, Any, Any]:
    if zero_division not in ("warn", 0, 1):
        raise InputError(f"zero_division must be 'warn', 0 or 1, not {zero_division!r}")
    if average is not None and checked_choice("average", average, *_AVERAGES) == "micro":
        counts = counts.sum(axis=0, keepdims=True)
    correct, found, true = counts.T
    tops = correct, correct, (1 + beta**2) * correct
    bottoms, empty = np.array([found, true, found + beta**2 * true]), float(zero_division == 1)
    scores = np.divide(tops, bottoms, out=np.full(bottoms.shape, empty), where=bottoms > 0)
    support = true if (true % 1).any() else true.astype(int)
    if average is None:
        return *scores, support
    weights = true if average == "weighted" else np.ones(len(true))
    means = scores @ weights / weights.sum() if weights.sum() else np.full(3, empty)
    return *means.tolist(), support.sum().item()
