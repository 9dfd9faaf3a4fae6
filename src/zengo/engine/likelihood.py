"""Training's inner loop: minus the log probability of given paths, with its gradient."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.engine.trellis.trellis import Trellis


def path_losses(
    trellis: Trellis,
    scores: Array,
    bounds: Array,
    steps: Array,
    weights: Array,
    margin: float = 0.0,
) -> tuple[Array, Array]:
    """Each sequence's log partition less its path's score, and the weighted sum's gradient by
    transition. `scores` becomes the gradient by score. With a margin, every label off the path
    gains that much (softmax-margin: Gimpel and Smith, 2010)."""
    own = np.zeros(len(weights))
    _path_scores(scores, trellis.rounded, bounds, steps, margin, own)
    log_partitions, pairs = trellis.forward_backward(scores, bounds, scores, weights)
    _subtract_paths(scores, pairs, bounds, steps, weights)
    return log_partitions - own, pairs


def partial_losses(
    trellis: Trellis, scores: Array, allowed: Array, bounds: Array, weights: Array
) -> tuple[Array, Array]:
    """The same for a set of paths: `allowed` is a copy of the scores with -inf off those paths."""
    part, observed = trellis.forward_backward(allowed, bounds, allowed, weights)
    whole, expected = trellis.forward_backward(scores, bounds, scores, weights)
    used = slice(bounds[0], bounds[-1]), slice(trellis.labels)
    scores[used] -= allowed[used]
    return whole - part, expected - observed


@kernel
def add_ends(scores: Array, bounds: Array, start: Array, end: Array) -> None:
    for s in range(len(bounds) - 1):
        if bounds[s] < bounds[s + 1]:
            for label in range(len(start)):
                scores[bounds[s], label] += start[label]
                scores[bounds[s + 1] - 1, label] += end[label]


@kernel
def _path_scores(
    scores: Array, transitions: Array, bounds: Array, steps: Array, margin: float, totals: Array
) -> None:
    for s in range(len(totals)):
        total = 0.0
        for t in range(bounds[s], bounds[s + 1]):
            scores[t, steps[t]] -= margin
            total += scores[t, steps[t]] + (
                transitions[steps[t - 1], steps[t]] if t > bounds[s] else 0
            )
        totals[s] = total


@kernel
def _subtract_paths(
    marginals: Array, pairs: Array, bounds: Array, steps: Array, weights: Array
) -> None:
    """Expected less observed counts are small near the optimum, so they add up well in float32."""
    for s in range(len(weights)):
        for t in range(bounds[s], bounds[s + 1]):
            marginals[t, steps[t]] -= weights[s]
            if t > bounds[s]:
                pairs[steps[t - 1], steps[t]] -= weights[s]
