"""The Viterbi algorithm: each sequence's best path.

::

    best[t, j] = max_i (best[t-1, i] + transitions[i, j]) + scores[t, j]

Each row has its own maximum subtracted, so a long sequence costs no precision. No back-pointers
are kept: tracing back takes again the one maximum that it needs at each token.
"""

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
    padded_rows,
    splat,
    store,
)
from zengo.engine.trellis.kernels.trellis import PreparedMatrix, longest_length
from zengo.engine.trellis.kernels.vectors import row_maximum


def find_best_paths(prepared: PreparedMatrix, scores: Array, bounds: Array, labels: Array) -> Array:
    """Fill `labels` with the best paths, and return their scores. Ties go to the lowest label."""
    path_scores = np.empty(len(bounds) - 1)
    best = padded_rows(longest_length(bounds), prepared.n_labels, prepared.dtype)
    # A kernel is called sooner with plain arrays than with a tuple of them.
    outgoing, incoming = prepared.viterbi_scores
    _best_paths(scores, bounds, outgoing, incoming, prepared.shift, best, labels, path_scores)
    return path_scores


@helper
def viterbi(scores: Array, outgoing: Array, incoming: Array, best: Array, labels: Array) -> float:
    """Fill `labels` with one sequence's best path, and return its score.

    `outgoing` and `incoming` are laid out as in `ViterbiScores`, and `best` is scratch space.
    """
    path_score = 0.0
    for t in range(len(scores)):
        path_score += extend_paths(scores, t, outgoing, best)
    trace_back(best, incoming, labels[: len(scores)])
    return path_score


@helper
def extend_paths(scores: Array, t: int, outgoing: Array, best: Array) -> float:
    """Fill in best[t], and return what was subtracted from it."""
    n_labels = len(outgoing)
    shift = row_maximum(scores, t, n_labels)
    maxima = splat(best, -np.inf)
    for j in range(0, n_labels, lanes(best)):
        cell = load_first(scores, t, j, n_labels - j, -np.inf) - shift
        if t > 0:
            cell += _max_plus_product(best[t - 1], outgoing, j)
        store(best, t, j, cell)
        maxima = maximum(cell, maxima)
    subtract_from_row(best, t, largest(maxima))
    return float(np.float64(shift) + largest(maxima))


@helper
def subtract_from_row(best: Array, t: int, amount: float) -> None:
    """Subtract an amount from every cell of best[t]."""
    for j in range(0, best.shape[1], lanes(best)):
        store(best, t, j, load(best, t, j) - amount)


@helper
def trace_back(best: Array, incoming: Array, labels: Array) -> None:
    """Fill `labels` with the best path, from its end."""
    label = len(incoming) - 1  # The last row of `incoming` stands for the sequence's end.
    for t in range(len(labels) - 1, -1, -1):
        label = best_previous_label(best, t, incoming, label)
        labels[t] = label


@helper
def _max_plus_product(previous: Array, outgoing: Array, j: int) -> Vector:
    """Return max_i (previous[i] + outgoing[i, j:]), as two maxima that the processor overlaps."""
    # Both start from the last row, which an odd number of labels would otherwise leave over.
    last = len(outgoing) - 1
    even = odd = previous[last] + load(outgoing, last, j)
    for pair in range(len(outgoing) >> 1):
        i = 2 * pair
        even = maximum(previous[i] + load(outgoing, i, j), even)
        odd = maximum(previous[i + 1] + load(outgoing, i + 1, j), odd)
    return maximum(even, odd)


@helper
def best_previous_label(best: Array, t: int, incoming: Array, label: int) -> int:
    """Return the lowest i that maximises best[t, i] + incoming[label, i]."""
    maxima = splat(best, -np.inf)
    for i in range(0, best.shape[1], lanes(best)):
        maxima = maximum(load(best, t, i) + load(incoming, label, i), maxima)
    for i in range(0, best.shape[1], lanes(best)):
        lane = first_equal(load(best, t, i) + load(incoming, label, i), largest(maxima))
        if lane < lanes(best):
            return int(i + lane)
    return 0


@kernel
def _best_paths(
    scores: Array,
    bounds: Array,
    outgoing: Array,
    incoming: Array,
    shift: float,
    best: Array,
    labels: Array,
    path_scores: Array,
) -> None:
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        score = viterbi(scores[first:stop], outgoing, incoming, best, labels[first:stop])
        n_transitions = max(stop - first - 1, 0)
        path_scores[sequence] = score + n_transitions * shift
