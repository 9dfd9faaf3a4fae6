"""One shard's loss, as a function of its scores.

Each takes the scores and the trellis, overwrites the scores with the gradient by score, and gives
the loss and its gradient by transition.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.simd import pad
from zengo.engine.chain import Chain
from zengo.engine.likelihood import partial_losses, path_losses
from zengo.engine.trellis import Trellis
from zengo.spans.expected import pooled_f
from zengo.spans.labels import SpanLabels


class Target(NamedTuple):
    """Sequence s has `weights[s]`. Token t has the label `gold[t]`, or in a partly labelled shard
    may have those that row `gold[t]` of the choices marks."""

    bounds: Array
    gold: Array
    weights: Array


def likelihood(
    target: Target, margin: float, scores: Array, trellis: Trellis
) -> tuple[float, Array]:
    losses, pairs = path_losses(trellis, scores, *target, margin)
    return float((target.weights * losses).sum()), pairs


def partial_likelihood(
    target: Target, choices: Array, margin: float, scores: Array, trellis: Trellis
) -> tuple[float, Array]:
    bounds, gold, weights = target
    if margin:
        scores -= pad(margin * choices, 0, scores.dtype)[gold]
    allowed = pad(np.where(choices, 0, -np.inf), 0, scores.dtype)[gold]
    allowed += scores
    losses, pairs = partial_losses(trellis, scores, allowed, bounds, weights)
    return float((weights * losses).sum()), pairs


def f_shortfall(
    target: Target, labels: SpanLabels, scores: Array, trellis: Trellis
) -> tuple[float, Array]:
    """2 · gold items · (1 - expected F1), about the expected number of errors. Counts are pooled
    over the shard, since a sentence with no gold span would score 0 for any prediction."""
    used = scores[:, : trellis.labels]
    chain = Chain(used, trellis.transitions, np.diff(target.bounds), n_jobs=1)
    size = 2 * max(len(labels.spans(target.gold, target.bounds).starts), 1)
    [f], gradient = pooled_f(chain, target.gold, labels, tolerance=1e-8, gradient=[-size])
    used[:] = gradient.scores
    return float(size * (1 - f)), gradient.transitions
