"""The Viterbi algorithm: each sequence's best path.

::

    best[t, j] = max_i (best[t-1, i] + transitions[i, j]) + scores[t, j]

Every few rows have their maximum subtracted, so a long sequence costs no precision. No
back-pointers are kept: tracing back takes again the one maximum that it needs at each token.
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

#: Scores stay near enough to 0 to keep their digits if only one row in so many is centred.
_ROWS_PER_CENTRING = 8
#: Among no more labels than this, the best is found sooner one by one than in a vector.
_MOST_SCALAR_LABELS = 4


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
    return float(np.float64(shift) + recentre(best, t, len(scores), maxima))


@helper
def recentre(best: Array, t: int, length: int, maxima: Vector) -> float:
    """Subtract its maximum from best[t] if its turn has come, and return what was subtracted.

    The next row has to wait for this, and it takes longer than the rest of a step with few labels.
    """
    if (t + 1) % _ROWS_PER_CENTRING and t + 1 < length:
        return 0.0
    for j in range(0, best.shape[1], lanes(best)):
        store(best, t, j, load(best, t, j) - largest(maxima))
    return float(largest(maxima))


@helper
def trace_back(best: Array, incoming: Array, labels: Array) -> None:
    """Fill `labels` with the best path, from its end."""
    label = len(incoming) - 1  # The last row of `incoming` stands for the sequence's end.
    for t in range(len(labels) - 1, -1, -1):
        if len(incoming) - 1 <= _MOST_SCALAR_LABELS:
            label = _best_of_few(best, t, incoming, label)
        else:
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
def _best_of_few(best: Array, t: int, incoming: Array, label: int) -> int:
    """Do as `best_previous_label`."""
    scores = incoming[np.uint64(label)]
    winner = 0
    highest = best[t, 0] + scores[0]
    for i in range(1, _MOST_SCALAR_LABELS):  # Past the last label, the scores are -inf.
        score = best[t, i] + scores[i]
        winner = i if score > highest else winner
        highest = max(highest, score)
    return winner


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
