"""Vectorised forward-backward and Viterbi for chains that share one transition matrix.

Labels lie along vector lanes, so one long sequence runs as fast as many short ones. Nothing is
checked here: `Chain` is the door for users' arrays.
"""

import math
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from zengo.base.arrays import Array, bounds_of, ranges
from zengo.base.jit import helper, kernel
from zengo.base.simd import (
    Vector,
    accumulate,
    exp_above,
    lanes,
    largest,
    load,
    load_first,
    maximum,
    pad,
    padded_rows,
    splat,
    store,
    store_first,
    total,
)
from zengo.engine.graph import chain_graph
from zengo.engine.posterior import Posterior

# Weights below the floor are dropped going forward and raised to it going backward. Beta is then
# an upper bound, and while beta <= floor^-1/2 the dropped paths hold at most floor^1/2 of the mass
# at each cell. A sequence that breaks this bound is done again in log space.
_FLOORS = {np.dtype(np.float32): 1e-25, np.dtype(np.float64): 1e-200}
_TOKENS_PER_PAIR_SUM = 128  # Few enough to stay in cache and to add accurately in float32.


class Trellis:
    """A transition matrix, indexed [previous, next], laid out for the kernels.

    Score matrices have the trellis's dtype and may have spare columns on the right. Sequence s
    is rows `bounds[s]:bounds[s + 1]`.
    """

    def __init__(self, transitions: Array, dtype: DTypeLike = np.float64) -> None:
        self.transitions = transitions
        self.dtype = np.dtype(dtype)
        self.labels = len(transitions)
        top = float(transitions.max())
        self._shift = top if top > -math.inf else 0.0

    @cached_property
    def _factors(self) -> tuple[Array, Array]:
        floor = _FLOORS[self.dtype]
        factors = np.exp(self.transitions - self._shift)
        factors[factors < floor] = 0
        return pad(factors, 0, self.dtype), pad(factors.T + floor, 0, self.dtype)

    @cached_property
    def _centred(self) -> tuple[Array, Array]:
        centred = self.transitions - self._shift
        into = np.zeros((self.labels + 1, self.labels), self.dtype)
        into[:-1] = centred.T
        return pad(centred, -math.inf, self.dtype), into

    @cached_property
    def rounded(self) -> Array:
        """The scores that the factors stand for, once rounded to the trellis's dtype."""
        factors = self._factors[0][:, : self.labels].astype(np.float64)
        rounded = np.log(factors, out=self.transitions - self._shift, where=factors > 0)
        return np.asarray(rounded + self._shift)

    def forward_backward(
        self, scores: Array, bounds: Array, marginals: Array, weights: Array | None = None
    ) -> tuple[Array, Array]:
        """Fill `marginals`; give each log partition and the summed transition marginals.

        Each sequence's marginals are multiplied by its weight, and are 0 if it has no path.
        They may overwrite the scores.
        """
        forward, backward = self._factors
        lengths = bounds[1:] - bounds[:-1]
        longest = _longest(bounds)
        weights = np.ones(len(lengths)) if weights is None else weights
        log_partitions, pairs = np.empty(len(lengths)), np.zeros(forward.shape)
        scratch = padded_rows(3 * longest + 2, self.labels, self.dtype)
        scales = np.empty(longest, self.dtype)
        factors = forward, backward, self._shift, _FLOORS[self.dtype]
        unsafe = _forward_backward(
            scores, bounds, weights, *factors, scratch, scales, log_partitions, marginals, pairs
        )
        pairs = np.ascontiguousarray((pairs * forward)[:, : self.labels])
        if unsafe:
            again = np.flatnonzero(np.isnan(log_partitions))
            rows = ranges(bounds[again], lengths[again])
            graph = chain_graph(
                scores[rows, : self.labels], self.transitions, bounds_of(lengths[again])
            )
            posterior = Posterior(graph)
            log_partitions[again] = posterior.log_partitions
            on_arcs, on_connections = posterior.marginals(weights[again])
            marginals[rows, : self.labels] = on_arcs.reshape(-1, self.labels)
            pairs += on_connections
        return log_partitions, pairs

    def viterbi(self, scores: Array, bounds: Array, steps: Array) -> Array:
        """Fill `steps` with the best paths and give their scores. Ties go to the lowest label."""
        path_scores = np.empty(len(bounds) - 1)
        best = padded_rows(_longest(bounds), self.labels, self.dtype)
        _viterbi(scores, bounds, *self._centred, self._shift, best, steps, path_scores)
        return path_scores


@kernel
def _longest(bounds: Array) -> int:
    longest = 0
    for s in range(len(bounds) - 1):
        longest = max(longest, bounds[s + 1] - bounds[s])
    return longest


@helper
def _mix(weights: Array, matrix: Array, j: int) -> Vector:
    """Σ_i weights[i] · matrix[i, j:], as four sums that overlap in time."""
    a = b = c = d = splat(matrix, 0)
    for four in range(len(matrix) >> 2):
        i = 4 * four
        a += weights[i] * load(matrix, i, j)
        b += weights[i + 1] * load(matrix, i + 1, j)
        c += weights[i + 2] * load(matrix, i + 2, j)
        d += weights[i + 3] * load(matrix, i + 3, j)
    for i in range(len(matrix) & ~3, len(matrix)):
        d += weights[i] * load(matrix, i, j)
    return (a + b) + (c + d)


@helper
def _row_maximum(scores: Array, t: int, labels: int) -> float:
    top = splat(scores, -np.inf)
    for j in range(0, labels, lanes(scores)):
        top = maximum(load_first(scores, t, j, labels - j, -np.inf), top)
    return largest(top)


@helper
def _exponentiate(scores: Array, labels: int, floor: float, emissions: Array) -> float:
    """Each row is shifted so that its largest factor is 1. Gives the sum of the shifts."""
    shifts, cutoff = 0.0, math.log(floor)
    for t in range(len(scores)):
        top = _row_maximum(scores, t, labels)
        shifts += top
        for j in range(0, labels, lanes(scores)):
            centred = load_first(scores, t, j, labels - j, -np.inf) - top
            store(emissions, t, j, exp_above(centred, cutoff))
    return shifts


@helper
def _forward(emissions: Array, factors: Array, alpha: Array, scales: Array) -> float:
    """alpha[t] = (alpha[t-1] · factors) ∘ emissions[t] · scales[t-1]; scales[t] = 1 / Σ alpha[t].

    Scaling one step late keeps the sum and the division out of the chain of dependent steps.
    """
    log_mass, mass = 0.0, 1.0
    for t in range(len(emissions)):
        row_sum = splat(alpha, 0)
        for j in range(0, len(factors), lanes(alpha)):
            cell = load(emissions, t, j)
            if t > 0:
                cell = _mix(alpha[t - 1], factors, j) * (cell * scales[t - 1])
            store(alpha, t, j, cell)
            row_sum += cell
        scales[t] = np.reciprocal(total(row_sum))
        mass *= total(row_sum)
        if not 1e-100 < mass < 1e100:
            log_mass, mass = log_mass + math.log(mass), 1.0
    return log_mass + math.log(mass)


@helper
def _backward(
    emissions: Array, factors: Array, floor: float, scales: Array, ahead: Array, beta: Array
) -> bool:
    """beta[t] = factors · (emissions[t+1] ∘ beta[t+1]) · scales[t]. Is it within the bound?"""
    peak = splat(beta, 0)
    for t in range(len(emissions) - 1, -1, -1):
        for j in range(0, len(factors), lanes(beta)):
            cell = splat(beta, scales[t])
            if t + 1 < len(emissions):
                cell *= _mix(ahead[~t & 1], factors, j)
            store(beta, t, j, cell)
            store(ahead, t & 1, j, cell * (load(emissions, t, j) + floor))
            peak = maximum(cell, peak)
    return largest(peak) <= 1 / math.sqrt(floor)


@kernel
def _forward_backward(
    scores: Array,
    bounds: Array,
    weights: Array,
    forward: Array,
    backward: Array,
    shift: float,
    floor: float,
    scratch: Array,
    scales: Array,
    log_partitions: Array,
    marginals: Array,
    pairs: Array,
) -> int:
    """Counts the sequences that break the bound, and marks them with a log partition of NaN."""
    labels, longest, unsafe = len(forward), len(scales), 0
    alpha, ahead = scratch[longest:], scratch[2 * longest :]
    for s in range(len(bounds) - 1):
        length = bounds[s + 1] - bounds[s]
        emissions, beta = scratch[:length], scratch[2 * longest + 2 :]
        shifts = _exponentiate(scores[bounds[s] : bounds[s + 1]], labels, floor, emissions)
        log_mass = _forward(emissions, forward, alpha, scales)
        safe = math.isfinite(log_mass)
        if not (safe and _backward(emissions, backward, floor, scales, ahead, beta)):
            log_partitions[s] = np.nan
            unsafe += 1
            continue
        log_partitions[s] = log_mass + (shifts + max(length - 1, 0) * shift)

        # P(y[t] = j) = alpha[t, j] · beta[t, j]
        # P(y[t-1] = i, y[t] = j) = alpha[t-1, i] · factors[i, j] · arrivals[t, j]
        arrivals = emissions
        for t in range(length):
            for j in range(0, labels, lanes(alpha)):
                weighted = load(beta, t, j) * weights[s]
                store_first(marginals, bounds[s] + t, j, labels - j, load(alpha, t, j) * weighted)
                if t > 0:
                    store(arrivals, t, j, load(emissions, t, j) * weighted * scales[t - 1])
        for t in range(1, length, _TOKENS_PER_PAIR_SUM):
            run = arrivals[t : t + _TOKENS_PER_PAIR_SUM]
            for i in range(labels):
                for j in range(0, labels, lanes(alpha)):
                    accumulate(pairs, i, j, _mix(alpha[t - 1 :, i], run, j))
    return unsafe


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
def _first_best(best: Array, onward: Array, labels: int) -> int:
    choice, top = 0, -np.inf
    for i in range(labels):
        if best[i] + onward[i] > top:
            choice, top = i, best[i] + onward[i]
    return choice


@kernel
def _viterbi(
    scores: Array,
    bounds: Array,
    transitions: Array,
    into: Array,
    shift: float,
    best: Array,
    steps: Array,
    path_scores: Array,
) -> None:
    """best[t] = max_i (best[t-1, i] + transitions[i]) + scores[t], less its own maximum.

    No pointers are kept: tracing back redoes the one maximum it needs at each token.
    """
    labels = len(transitions)
    for s in range(len(bounds) - 1):
        rows = scores[bounds[s] : bounds[s + 1]]
        score = max(len(rows) - 1, 0) * shift
        for t in range(len(rows)):
            offset, peak = _row_maximum(rows, t, labels), splat(best, -np.inf)
            for j in range(0, labels, lanes(best)):
                cell = load_first(rows, t, j, labels - j, -np.inf) - offset
                if t > 0:
                    cell += _best_arrival(best[t - 1], transitions, j)
                store(best, t, j, cell)
                peak = maximum(cell, peak)
            for j in range(0, labels, lanes(best)):
                store(best, t, j, load(best, t, j) - largest(peak))
            score += np.float64(offset) + largest(peak)
        path_scores[s] = score

        label = labels  # The last row of `into` is zeros: the way into the end.
        for t in range(len(rows) - 1, -1, -1):
            label = _first_best(best[t], into[label], labels)
            steps[bounds[s] + t] = label
