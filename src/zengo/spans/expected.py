"""Expected F-measure: E[(1 + β²) · correct / (predicted + β² · gold)] over all paths.

With nothing in the gold, F is 1 if nothing is predicted and 0 otherwise. Each function takes:
`beta`; `groups`, the sizes of runs of sequences whose counts are pooled into one F; and
`method`, `tolerance`, `order` and `gradient`, as `expected_ratio` does.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_bounds, checked_indices, checked_numbers
from zengo.base.arrays import Array, locate_all, sums
from zengo.base.errors import InputError
from zengo.engine import TOLERANCE, Chain, Function, Gradients, Structure, Wanted, expected_ratios
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import INNER, OUTSIDE, Spans, require_span_labels, schemes_for


def expected_f(
    structure: Structure, correct: Any, predicted: Any, gold: ArrayLike, **options: Any
) -> Any:
    """On any structure, from additive functions that count the correct and the predicted items,
    and the number of gold items."""
    functions = structure.function(correct, "correct"), structure.function(predicted, "predicted")
    golds = checked_numbers("gold", gold, (structure.batch.size,))
    if (golds < 0).any() or functions[1].is_negative_somewhere():
        raise InputError("the counts of gold and predicted items cannot be negative")
    return structure.answer(*_expected_f(structure, *functions, golds, **options))


def expected_label_f(chain: Chain, gold: Any, outside: int | None = None, **options: Any) -> Any:
    """F over tokens, given the gold path. The `outside` label, if any, is not an item."""
    steps, (tokens, labels) = chain.stacked_labels(gold), chain.batch.scores.shape
    counted = np.ones(labels)
    counted[checked_indices("outside", [] if outside is None else [outside], labels)] = 0
    correct = np.zeros((tokens, labels))
    correct[np.arange(tokens), steps] = counted[steps]
    golds = sums(counted[steps], chain.batch.bounds)
    functions = Function(correct), Function(np.tile(counted, (tokens, 1)))
    return chain.answer(*_expected_f(chain, *functions, golds, **options))


def expected_span_f(chain: Chain, gold: Any, labels: Sequence[str], **options: Any) -> Any:
    """F over exact spans, given the gold path and the labels' names in IOB2, BIOES or BILOU.

    Predicted spans are counted as conlleval counts them; only well-formed ones can be correct.
    """
    batch, steps = chain.batch, chain.stacked_labels(gold)
    if len(labels) != batch.layout.labels:
        raise InputError(f"there are {len(labels)} names for {batch.layout.labels} labels")
    names = span_labels(labels)
    spans, predicted = names.spans(steps, batch.bounds), names.openings(batch)
    golds = np.bincount(locate_all(batch.bounds, spans.starts), minlength=batch.size).astype(float)
    if options.get("method") == "taylor":
        return chain.answer(*_with_gold_state(chain, names, spans, predicted, golds, options))

    correct = Function(np.zeros(batch.scores.shape), None, names.runs(spans, batch.bounds)[0])
    return chain.answer(*_expected_f(chain, correct, predicted, golds, **options))


def pooled_f(chain: Chain, gold: Array, labels: SpanLabels, **options: Any) -> Any:
    """One F for the whole batch: of spans, or with plain labels of the tokens that are not O."""
    if labels.scheme:
        return expected_span_f(chain, gold, labels.labels, groups=[chain.batch.size], **options)
    outside = labels.labels.index(OUTSIDE) if OUTSIDE in labels.labels else None
    return expected_label_f(chain, gold, outside, groups=[chain.batch.size], **options)


def span_labels(labels: Sequence[str]) -> SpanLabels:
    """Labels whose scheme is known by their prefixes alone, so that B and I mean IOB2."""
    require_span_labels(labels, np.arange(len(labels)), lambda number: f"label {number}")
    return SpanLabels(labels, schemes_for(labels)[0])


def _expected_f(
    structure: Structure,
    correct: Function,
    predicted: Function,
    golds: Array,
    *,
    beta: float = 1.0,
    groups: ArrayLike | None = None,
    method: str = "auto",
    tolerance: float = TOLERANCE,
    order: int | None = None,
    gradient: Wanted = False,
) -> tuple[Array, Gradients]:
    if not 0 < beta < math.inf:
        raise InputError(f"beta must be a positive number, not {beta!r}")
    batch, scale = structure.batch, 1 + beta**2
    pooled = None if groups is None else checked_bounds(groups, batch.size, "groups")
    bounds = np.arange(batch.size + 1) if pooled is None else pooled
    golds, weights = sums(golds, bounds), structure.weights(gradient, count=len(bounds) - 1)
    offsets = np.where(golds > 0, beta**2 * golds, 1)
    scaled = None if weights is None else scale * weights
    ratios, gradients = expected_ratios(
        batch, correct, predicted, offsets, scaled, method, tolerance, order, pooled
    )
    values = scale * ratios
    if (golds == 0).any():  # P(nothing is predicted) = Z(with every item forbidden) / Z.
        base = batch.levelled()
        links = np.where(predicted.links is not None and predicted.links > 0, -np.inf, base.links)
        quiet = base.rescored(np.where(predicted.nodes > 0, -np.inf, base.scores), links)
        chances = np.exp(
            sums(quiet.log_z_and_marginals[0] - base.log_z_and_marginals[0], bounds)
        ) * (golds == 0)
        values += chances
        if gradients is not None:
            shares = np.repeat(chances * weights, np.diff(bounds))
            parts = zip(
                gradients, quiet.marginals(shares)[1:], base.marginals(shares)[1:], strict=True
            )
            score_gradient, by_link = (total + rise - fall for total, rise, fall in parts)
            gradients = score_gradient, by_link
    return values, gradients


def _with_gold_state(
    chain: Chain,
    names: SpanLabels,
    spans: Spans,
    predicted: Function,
    golds: Array,
    options: dict[str, Any],
) -> tuple[Array, Gradients]:
    """Moments need an additive count. One extra label makes it so: it stands in for the gold
    label on paths that have followed the gold span since its start."""
    batch, (tokens, extra) = chain.batch, chain.batch.scores.shape
    inside, gold = names.spell(spans)
    same = np.tile(np.append(np.arange(extra), 0), (tokens, 1))  # The label that each stands for.
    same[inside, extra] = gold
    rows = np.arange(tokens)[:, None]
    on_nodes = (rows, same)
    on_links = (rows[..., None], np.roll(same, 1, axis=0)[..., None], same[:, None])

    scores, transitions = batch.scores[on_nodes], batch.by_position(batch.links)[on_links]
    scores[np.setdiff1d(rows, inside), extra] = -np.inf
    scores[spans.starts, same[spans.starts, extra]] = -np.inf
    inner = np.setdiff1d(inside, spans.starts)
    transitions[inner, :extra, extra] = transitions[inner, extra, same[inner, extra]] = -np.inf
    finished, lengthened = np.zeros(scores.shape), np.zeros(transitions.shape)
    finished[spans.ends - 1, extra] = 1
    opened = spans.take(names.left_open(spans, batch.bounds))
    lengthened[opened.ends, extra, names.roles[opened.kinds, INNER]] = -1

    lengths = np.diff(batch.bounds) if chain.batched else None
    wider = Chain(scores, transitions, lengths, n_jobs=batch.n_jobs)
    openings = None if predicted.links is None else batch.by_position(predicted.links)[on_links]
    correct = wider.function((finished, lengthened if len(opened.ends) else None))
    counted = wider.function((predicted.nodes[on_nodes], openings))
    values, gradients = _expected_f(wider, correct, counted, golds, **options)
    if gradients is None:
        return values, None
    score_gradient, by_link = np.zeros(batch.scores.shape), np.zeros((tokens, extra, extra))
    np.add.at(score_gradient, on_nodes, gradients[0])
    np.add.at(by_link, on_links, gradients[1].reshape(transitions.shape))
    return values, (score_gradient, batch.from_positions(by_link))
