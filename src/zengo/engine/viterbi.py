"""The Viterbi kernel for chains that share one transition matrix."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import (
    Vector,
    first_equal,
    lanes,
    largest,
    load,
    load_first,
    maximum,
    splat,
    store,
)
from zengo.engine.scaled import row_maximum


@helper
def _best_arrival(previous: Array, transitions: Array, j: int) -> Vector:
    """max_i previous[i] + transitions[i, j:], as two maxima that overlap in time."""
    last = len(transitions) - 1
    a = b = previous[last] + load(transitions, last, j)
    for two in range(len(transitions) >> 1):
        a = maximum(previous[2 * two] + load(transitions, 2 * two, j), a)
        b = maximum(previous[2 * two + 1] + load(transitions, 2 * two + 1, j), b)
    return maximum(a, b)


@helper
def _first_best(best: Array, t: int, into: Array, label: int) -> int:
    """The lowest i that maximises best[t, i] + into[label, i]."""
    top = splat(best, -np.inf)
    for j in range(0, best.shape[1], lanes(best)):
        top = maximum(load(best, t, j) + load(into, label, j), top)
    for j in range(0, best.shape[1], lanes(best)):
        lane = first_equal(load(best, t, j) + load(into, label, j), largest(top))
        if lane < lanes(best):
            return int(j + lane)
    return 0


@helper
def best_path(scores: Array, transitions: Array, into: Array, best: Array, steps: Array) -> float:
    """best[t] = max_i (best[t-1, i] + transitions[i]) + scores[t], less its own maximum.

    No pointers are kept: tracing back redoes the one maximum it needs at each token. `into` is
    the transpose, and then a row of zeros: the way into the end.
    """
    labels, score = len(transitions), 0.0
    for t in range(len(scores)):
        offset, peak = row_maximum(scores, t, labels), splat(best, -np.inf)
        for j in range(0, labels, lanes(best)):
            cell = load_first(scores, t, j, labels - j, -np.inf) - offset
            if t > 0:
                cell += _best_arrival(best[t - 1], transitions, j)
            store(best, t, j, cell)
            peak = maximum(cell, peak)
        for j in range(0, labels, lanes(best)):
            store(best, t, j, load(best, t, j) - largest(peak))
        score += np.float64(offset) + largest(peak)
    label = labels
    for t in range(len(scores) - 1, -1, -1):
        label = steps[t] = _first_best(best, t, into, label)
    return score


@kernel
def viterbi(
    scores: Array,
    bounds: Array,
    transitions: Array,
    into: Array,
    shift: float,
    best: Array,
    steps: Array,
    path_scores: Array,
) -> None:
    for s in range(len(bounds) - 1):
        first, last = bounds[s], bounds[s + 1]
        score = best_path(scores[first:last], transitions, into, best, steps[first:last])
        path_scores[s] = score + max(last - first - 1, 0) * shift
