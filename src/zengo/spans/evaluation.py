"""Precision, recall and F1 of spans, and accuracy of plain labels."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array, locate_all, segment_ids
from zengo.base.errors import InputError
from zengo.base.joint_labels import (
    SEPARATOR,
    column_count,
    column_names,
    require_same_columns,
    split_labels,
)
from zengo.base.labels import number_pair
from zengo.base.sequences import Placer, checked_weights, token_places
from zengo.spans.overlaps import are_among, joined_spans, numbered_spans
from zengo.spans.scheme import require_span_labels, with_prefixes
from zengo.spans.scheme_detection import choose_scheme
from zengo.spans.span import ExtraSpan, Spans
from zengo.spans.tags import Tags


class Scores(TypedDict):
    """The scores of one type or label. `support` is how often it occurs in the gold labels."""

    precision: float
    recall: float
    f1: float
    support: float


class Evaluation(TypedDict):
    """The dict that `evaluate` returns, and describes. Only some labels have the optional keys."""

    sentences: int
    tokens: int
    accuracy: float
    sentence_accuracy: float
    scheme: str | None
    mode: NotRequired[str]
    precision: NotRequired[float]
    recall: NotRequired[float]
    f1: NotRequired[float]
    support: NotRequired[float]
    ill_formed: NotRequired[int]
    labels: dict[str, Scores]
    columns: NotRequired[dict[str, "Evaluation"]]


class MatchCounts(NamedTuple):
    """For each type: how many spans are predicted rightly, are predicted, and are gold."""

    correct: Array
    predicted: Array
    gold: Array

    def total(self) -> "MatchCounts":
        """Return the counts with all the types as one."""
        return MatchCounts(*(counts.sum(keepdims=True) for counts in self))


def evaluate(
    gold: Iterable[Any],
    predicted: Iterable[Any],
    *,
    strict: bool = False,
    scheme: str = "auto",
    sample_weight: ArrayLike | None = None,
) -> Evaluation:
    """Score predicted labels against gold ones.

    Span labels, such as B-PER, are scored as exact spans, and the scores equal seqeval's. Plain
    labels, such as NOUN, are scored token by token. A ratio with nothing to count is 0.

    Parameters
    ----------
    gold : list of list of str
        The right labels of each sentence.
    predicted : list of list of str
        The labels to score, with the same lengths.
    strict : bool, default=False
        Whether to leave out the spans that are ill-formed in the scheme, as seqeval's strict mode
        does. Otherwise every label but O is in a span, as in conlleval.
    scheme : str, default="auto"
        One of "iob2", "iob1", "ioe2", "bioes", "bilou", "bmes", "bios", "io" and "grobid"; or
        "none" for plain labels; or "auto" for whichever the gold labels fit best.
    sample_weight : array-like of shape (n_sentences,), default=None
        What each sentence's tokens and spans count for. By default it is 1.

    Returns
    -------
    dict
        It holds only plain values, so JSON can hold it. It always has these keys:

        - "sentences" and "tokens": how many there are.
        - "accuracy": the share of tokens whose label is right.
        - "sentence_accuracy": the share of sentences that are wholly right, which for spans means
          that none is missed and none is wrong.
        - "scheme": the scheme that the labels were read in, or None for plain labels.
        - "labels": for each span type or plain label, a dict of its "precision", "recall", "f1"
          and "support", which is how often it occurs in `gold`.

        For spans it has these too:

        - "precision", "recall", "f1" and "support": over all types together.
        - "mode": "strict" or "default".
        - "ill_formed": how many predicted spans are ill-formed in the scheme.

        Labels that join several columns with tabs are right only if every column is. "columns" then
        has such a dict for each column by itself, under its number from 1.

    Examples
    --------
    >>> import zengo
    >>> gold = [["B-PER", "I-PER", "O", "B-LOC"]]
    >>> predicted = [["B-PER", "O", "O", "B-LOC"]]
    >>> evaluation = zengo.evaluate(gold, predicted)
    >>> evaluation["scheme"], evaluation["f1"], evaluation["accuracy"]
    ('iob2', 0.5, 0.75)
    >>> evaluation["labels"]["LOC"]
    {'precision': 1.0, 'recall': 1.0, 'f1': 1.0, 'support': 1}
    """
    labels, gold_ids, predicted_ids, bounds = number_pair(gold, predicted)
    weights = None if sample_weight is None else checked_weights(sample_weight, len(bounds) - 1)
    names = [str(label) for label in labels]
    return evaluate_ids(
        names, gold_ids, predicted_ids, bounds, token_places(bounds), strict, scheme, weights
    )


def evaluate_ids(
    labels: Sequence[str],
    gold: Array,
    predicted: Array,
    bounds: Array,
    place: Placer,
    strict: bool = False,
    scheme: str = "auto",
    weights: Array | None = None,
    extra_spans: Sequence[ExtraSpan] = (),
    extra_predicted: Sequence[ExtraSpan] = (),
) -> Evaluation:
    """Return `evaluate`'s result for stacked sentences whose labels are indices into `labels`.

    `extra_spans` are gold spans that the gold labels do not show, and `extra_predicted` are
    predicted spans that the predicted labels do not.
    """
    token_weights = None if weights is None else weights[segment_ids(bounds)]
    chosen_scheme = choose_scheme(scheme, labels, gold, bounds, place)
    accuracy = _accuracy(gold, predicted, token_weights)
    if any(SEPARATOR in label for label in labels):
        require_same_columns(labels, gold, predicted)
    if chosen_scheme is None:
        counts = count_matches(
            Spans.of_tokens(gold), Spans.of_tokens(predicted), len(labels), token_weights
        )
        evaluation: Evaluation = {
            "sentences": len(bounds) - 1,
            "tokens": len(gold),
            "accuracy": accuracy,
            "sentence_accuracy": _share_without(np.flatnonzero(gold != predicted), bounds, weights),
            "scheme": chosen_scheme,
            "labels": _scores_by_type(labels, counts),
        }
        if column_count(labels) > 1:
            evaluation["columns"] = {
                str(number): _column_scores(
                    values, ids[gold], ids[predicted], bounds, strict, weights
                )
                for number, (values, ids) in enumerate(split_labels(labels), start=1)
            }
        return evaluation

    labels = with_prefixes(labels, chosen_scheme)
    require_span_labels(labels, predicted, place)
    gold_tags = Tags(labels, gold, bounds)
    predicted_tags = Tags(labels, predicted, bounds)
    predicted_spans = predicted_tags.spans()
    ill_formed = predicted_tags.count_ill_formed(predicted_spans, chosen_scheme)
    if strict:
        gold_spans = gold_tags.strict_spans(chosen_scheme)
        predicted_spans = predicted_tags.strict_spans(chosen_scheme)
    else:
        gold_spans = gold_tags.spans()

    types = gold_tags.type_names
    if extra_spans or extra_predicted:
        types, more_gold = numbered_spans(extra_spans, types)
        types, more_predicted = numbered_spans(extra_predicted, types)
        gold_spans = joined_spans([gold_spans, more_gold])
        predicted_spans = joined_spans([predicted_spans, more_predicted])
        is_correct = are_among(predicted_spans, gold_spans)
        is_found = are_among(gold_spans, predicted_spans)
    else:
        is_correct = predicted_spans.is_among(gold_spans)
        is_found = gold_spans.is_among(predicted_spans)
    mistakes = np.append(predicted_spans.starts[~is_correct], gold_spans.starts[~is_found])
    counts = count_matches(gold_spans, predicted_spans, len(types), token_weights, is_correct)
    overall = precision_recall_f1(counts.correct.sum(), counts.predicted.sum(), counts.gold.sum())
    return {
        "sentences": len(bounds) - 1,
        "tokens": len(gold),
        "accuracy": accuracy,
        "sentence_accuracy": _share_without(mistakes, bounds, weights),
        "scheme": chosen_scheme,
        "mode": "strict" if strict else "default",
        "precision": overall["precision"],
        "recall": overall["recall"],
        "f1": overall["f1"],
        "support": overall["support"],
        "ill_formed": ill_formed,
        "labels": _scores_by_type(types, counts),
    }


def _column_scores(
    values: list[str],
    gold: Array,
    predicted: Array,
    bounds: Array,
    strict: bool,
    weights: Array | None,
) -> Evaluation:
    """Score one column of joint labels: as spans if it can be read so, or else token by token."""
    place = token_places(bounds)
    try:
        return evaluate_ids(values, gold, predicted, bounds, place, strict, "auto", weights)
    except InputError:
        return evaluate_ids(values, gold, predicted, bounds, place, strict, "none", weights)


def with_column_names(evaluation: Evaluation, column: str | None) -> Evaluation:
    """Return an evaluation that calls any columns of joint labels as an option named them."""
    if "columns" not in evaluation:
        return evaluation
    by_column = evaluation["columns"].values()
    names = column_names(column, len(by_column))
    named = evaluation.copy()
    named["columns"] = dict(zip(names, by_column, strict=True))
    return named


def main_score(evaluation: Mapping[str, Any]) -> float:
    """Return an evaluation's F1 if it is of spans, or its accuracy if it is of plain labels."""
    return float(evaluation["f1" if evaluation["scheme"] else "accuracy"])


def count_matches(
    gold: Spans,
    predicted: Spans,
    n_types: int,
    token_weights: Array | None = None,
    is_correct: Array | None = None,
) -> MatchCounts:
    """Count each type's correct, predicted and gold spans. A span weighs as its last token.

    If gold spans may overlap, `is_correct` must mark the predicted ones that are among them.
    """

    def weights_of(spans: Spans) -> Array | None:
        return None if token_weights is None else token_weights[spans.ends - 1]

    if is_correct is None:
        is_correct = predicted.is_among(gold)
    predicted_weights = weights_of(predicted)
    correct_weights = None if predicted_weights is None else predicted_weights[is_correct]
    return MatchCounts(
        correct=np.bincount(predicted.type_ids.compress(is_correct), correct_weights, n_types),
        predicted=np.bincount(predicted.type_ids, predicted_weights, n_types),
        gold=np.bincount(gold.type_ids, weights_of(gold), n_types),
    )


def precision_recall_f1(correct: float, predicted: float, gold: float) -> Scores:
    """Return the scores of these numbers of correct, predicted and gold items."""
    return {
        "precision": _ratio(correct, predicted),
        "recall": _ratio(correct, gold),
        "f1": _ratio(2 * correct, predicted + gold),
        "support": int(gold) if gold == int(gold) else float(gold),
    }


def _scores_by_type(names: Sequence[str], counts: MatchCounts) -> dict[str, Scores]:
    """Return the scores of each type that occurs on either side, in sorted order."""
    rows = sorted(zip(names, *(column.tolist() for column in counts), strict=True))
    return {
        name: precision_recall_f1(correct, predicted, gold)
        for name, correct, predicted, gold in rows
        if predicted or gold
    }


def _accuracy(gold: Array, predicted: Array, token_weights: Array | None) -> float:
    is_right = gold == predicted
    if token_weights is None:
        return _ratio(int(np.count_nonzero(is_right)), len(gold))
    return _ratio(token_weights[is_right].sum(), token_weights.sum())


def _share_without(mistakes: Array, bounds: Array, weights: Array | None) -> float:
    """Return the share of sentences that have none of these tokens."""
    is_right = np.ones(len(bounds) - 1, bool)
    # A gold span that no token fits is empty, and may lie after the last one.
    is_right[locate_all(bounds, np.minimum(mistakes, bounds[-1] - 1))] = False
    weights = np.ones(len(is_right)) if weights is None else weights
    return _ratio(weights[is_right].sum(), weights.sum())


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
