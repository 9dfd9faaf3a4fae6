"""The Viterbi algorithm for many labels, which passes over the predecessors that cannot win.

The *block* is a set of sources, each of which may go on to every one of a set of targets. With
plain labels that is the whole matrix. With span labels it leads from those that close a span to
those that open one. Each source has a lowest and a highest score within the block, so::

    every target is reached with at least   assured = max_i (best[t-1, i] + lowest[i])
    source i reaches none with more than    best[t-1, i] + highest[i]

Only the sources for which the second is no less than the first are tried, and under a trained model
they are few. The allowed pairs outside the block are listed, and are all tried. The result is that
of `viterbi.py`, to the last bit.
"""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import (
    lanes,
    largest,
    load,
    load_first,
    maximum,
    pad,
    padded_rows,
    splat,
    store,
)
from zengo.engine.trellis.kernels.trellis import PreparedMatrix, longest_length
from zengo.engine.trellis.kernels.vectors import row_maximum
from zengo.engine.trellis.kernels.viterbi import extend_paths, recentre, trace_back

#: With fewer labels, trying every predecessor costs less than choosing among them.
_FEWEST_LABELS = 40
#: A listed pair costs about as much as this many cells of a full matrix.
_COST_OF_LISTED_PAIR = 16
#: Once a step could not pass over most sources, pruning is tried only at every so many tokens.
_TOKENS_BETWEEN_TRIES = 4
#: The rows of `ScoreRanges.extremes`.
_LOWEST, _HIGHEST = range(2)


class ScoreRanges(NamedTuple):
    """What pruning needs to know of a matrix, in the units of its `ViterbiScores`."""

    #: Each source's lowest and highest score in the block, and -inf for any other label.
    extremes: Array
    #: The allowed pairs outside the block, and their scores.
    previous: Array
    following: Array
    scores: Array

    @classmethod
    def of(cls, prepared: PreparedMatrix) -> Self | None:
        """Return a matrix's ranges, or None if pruning would not pay."""
        n_labels = prepared.n_labels
        if n_labels < _FEWEST_LABELS:
            return None
        matrix = prepared.viterbi_scores.outgoing[:, :n_labels]
        is_allowed = matrix > -np.inf
        is_target = is_allowed[np.count_nonzero(is_allowed, axis=1).argmax()]
        if not is_target.any():
            return None
        to_targets = matrix[:, is_target]
        lowest = to_targets.min(axis=1)
        is_source = lowest > -np.inf
        highest = np.where(is_source, to_targets.max(axis=1), -np.inf)
        is_listed = is_allowed & ~np.outer(is_source, is_target)
        previous, following = np.divmod(np.flatnonzero(is_listed), n_labels)
        if _COST_OF_LISTED_PAIR * len(previous) > matrix.size:
            return None
        extremes = pad(np.array([lowest, highest]), -np.inf, prepared.dtype)
        return cls(extremes, previous, following, matrix[previous, following])


def find_pruned_paths(
    prepared: PreparedMatrix, ranges: ScoreRanges, scores: Array, bounds: Array, labels: Array
) -> Array:
    """Do as `find_best_paths`."""
    path_scores = np.empty(len(bounds) - 1)
    best = padded_rows(longest_length(bounds), prepared.n_labels, prepared.dtype)
    sources = np.empty(best.shape[1] + 1, np.uint64)
    matrix = *prepared.viterbi_scores, prepared.shift
    _pruned_paths(scores, bounds, *matrix, *ranges, sources, best, labels, path_scores)
    return path_scores


@helper
def _list_sources(best: Array, t: int, extremes: Array, sources: Array) -> int:
    """List the sources that may give the best way on from token t, and return their number."""
    assured = splat(best, np.finfo(best.dtype).min)  # Being finite, it leaves out dead labels.
    for i in range(0, best.shape[1], lanes(best)):
        assured = maximum(load(best, t, i) + load(extremes, _LOWEST, i), assured)
    least = largest(assured)
    count = 0
    for first in range(0, best.shape[1], lanes(best)):
        if largest(load(best, t, first) + load(extremes, _HIGHEST, first)) >= least:
            for i in range(first, first + lanes(best)):
                sources[count] = i  # It is kept only if the count grows, which takes no branch.
                count += best[t, i] + extremes[_HIGHEST, i] >= least
    return count


@helper
def _fill_arrivals(
    best: Array, t: int, outgoing: Array, ranges: ScoreRanges, chosen: Array
) -> None:
    """Set best[t, j] = max_i (best[t-1, i] + transitions[i, j]), given the sources to try."""
    for j in range(0, best.shape[1], lanes(best)):
        cell = splat(best, -np.inf)
        for i in chosen:
            cell = maximum(best[t - 1, i] + load(outgoing, i, j), cell)
        store(best, t, j, cell)
    for pair, score in enumerate(ranges.scores):
        j = ranges.following[pair]
        best[t, j] = max(best[t, j], best[t - 1, ranges.previous[pair]] + score)


@helper
def _add_scores(scores: Array, t: int, n_labels: int, best: Array) -> float:
    """Add a token's scores to its arrivals, and return what was then subtracted from the row."""
    shift = row_maximum(scores, t, n_labels)
    maxima = splat(best, -np.inf)
    for j in range(0, n_labels, lanes(best)):
        cell = load_first(scores, t, j, n_labels - j, -np.inf) - shift + load(best, t, j)
        store(best, t, j, cell)
        maxima = maximum(cell, maxima)
    return float(np.float64(shift) + recentre(best, t, len(scores), maxima))


@kernel
def _pruned_paths(
    scores: Array,
    bounds: Array,
    outgoing: Array,
    incoming: Array,
    shift: float,
    extremes: Array,
    previous: Array,
    following: Array,
    listed_scores: Array,
    sources: Array,
    best: Array,
    labels: Array,
    path_scores: Array,
) -> None:
    ranges = ScoreRanges(extremes, previous, following, listed_scores)
    is_paying = True
    n_sources = 0
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        path_score = 0.0
        for t in range(stop - first):
            if t > 0 and (is_paying or t % _TOKENS_BETWEEN_TRIES == 0):
                n_sources = _list_sources(best, t - 1, extremes, sources)
                is_paying = 2 * n_sources < len(outgoing)
            if t > 0 and is_paying:
                _fill_arrivals(best, t, outgoing, ranges, sources[:n_sources])
                path_score += _add_scores(scores[first:stop], t, len(outgoing), best)
            else:
                path_score += extend_paths(scores[first:stop], t, outgoing, best)
        trace_back(best, incoming, labels[first:stop])
        path_scores[sequence] = path_score + max(stop - first - 1, 0) * shift
