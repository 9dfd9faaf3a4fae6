"""One shard's loss, as a function of its scores.

Each takes the scores and the trellis, overwrites the scores with the gradient by score, and gives
the loss and its gradient by transition.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.simd import pad
from zengo.crf.training.shards import GoldLabels
from zengo.engine import Chain, Trellis, partial_losses, path_losses
from zengo.spans.expected import pooled_f
from zengo.spans.labels import SpanLabels

OBJECTIVES = "likelihood", "softmax-margin", "f1"
DEFAULT_MARGIN = 2.0


def likelihood(
    target: GoldLabels, scores: Array, trellis: Trellis, margin: float
) -> tuple[float, Array]:
    bounds, gold, weights, choices = target
    if target.partial:
        if margin:
            scores -= pad(margin * choices, 0, scores.dtype)[gold]
        allowed = pad(np.where(choices, 0, -np.inf), 0, scores.dtype)[gold]
        allowed += scores
        losses, pairs = partial_losses(trellis, scores, allowed, bounds, weights)
    else:
        losses, pairs = path_losses(trellis, scores, bounds, gold, weights, margin)
    return float((weights * losses).sum()), pairs


def positional_likelihood(
    target: GoldLabels, scores: Array, transitions: Array
) -> tuple[float, Array]:
    """With a table of transitions for each position, and a gradient shaped like those."""
    used = scores[:, : transitions.shape[1]]
    chain = Chain(used, transitions, np.diff(target.bounds), n_jobs=1)
    logs, gradient = chain.log_prob(target.gold, gradient=-target.weights)
    used[:] = gradient.scores
    return float(-target.weights @ logs), gradient.transitions


def f_shortfall(
    target: GoldLabels, scores: Array, trellis: Trellis, labels: SpanLabels
) -> tuple[float, Array]:
    """2 · gold items · (1 - expected F1), about the expected number of errors. Counts are pooled
    over the shard, since a sentence with no gold span would score 0 for any prediction."""
    used = scores[:, : trellis.labels]
    chain = Chain(used, trellis.transitions, np.diff(target.bounds), n_jobs=1)
    size = 2 * max(len(labels.spans(target.gold, target.bounds).starts), 1)
    [f], gradient = pooled_f(chain, target.gold, labels, tolerance=1e-8, gradient=[-size])
    used[:] = gradient.scores
    return float(size * (1 - f)), gradient.transitions
