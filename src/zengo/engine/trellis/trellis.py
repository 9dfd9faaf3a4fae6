"""The vectorised recursions for chains that share one transition matrix.

Labels lie along vector lanes, so one long sequence runs as fast as many short ones. Nothing is
checked here: `Chain` is the door for users' arrays.
"""

import math

import numpy as np
from numpy.typing import DTypeLike

from zengo.base.arrays import Array, take_pieces
from zengo.base.jit import kernel
from zengo.base.lazy import lazy
from zengo.base.simd import lanes, load, pad, padded_rows, store, store_first
from zengo.engine.graph import chain_graph
from zengo.engine.posterior import Posterior
from zengo.engine.scaled import (
    NO_EDGES,
    Edges,
    Factors,
    Tables,
    add_pairs,
    edge_weight,
    sweep,
    sweep_forward,
)
from zengo.engine.viterbi import viterbi

_FLOORS = {np.dtype(np.float32): 1e-25, np.dtype(np.float64): 1e-200}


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

    @lazy
    def factors(self) -> Factors:
        floor = _FLOORS[self.dtype]
        forward = np.exp(self.transitions - self._shift)
        forward[forward < floor] = 0
        both = pad(forward, 0, self.dtype), pad(forward.T + floor, 0, self.dtype)
        return Factors(*both, self._shift, floor)

    @lazy
    def _centred(self) -> tuple[Array, Array]:
        centred = self.transitions - self._shift
        into = np.zeros((self.labels + 1, self.labels), self.dtype)
        into[:-1] = centred.T
        return pad(centred, -math.inf, self.dtype), pad(into, -math.inf, self.dtype)

    @lazy
    def rounded(self) -> Array:
        """The scores that the factors stand for, once rounded to the trellis's dtype."""
        factors = self.factors.forward[:, : self.labels].astype(np.float64)
        rounded = np.log(factors, out=self.transitions - self._shift, where=factors > 0)
        return np.asarray(rounded + self._shift)

    def tables(self, bounds: Array) -> Tables:
        n = _longest(bounds)
        rows = padded_rows(3 * n + 2, self.labels, self.dtype)
        return Tables(
            rows[:n], rows[n : 2 * n], rows[2 * n : -2], rows[-2:], np.empty(n, self.dtype)
        )

    def forward_backward(
        self,
        scores: Array,
        bounds: Array,
        marginals: Array,
        weights: Array | None = None,
        edges: Edges = NO_EDGES,
    ) -> tuple[Array, Array]:
        """Fill `marginals`, which may be the scores, and the edges' values with their marginals.
        Gives each log partition and, if there are weights, the summed transition marginals.

        Each sequence's marginals are multiplied by its weight, and are 0 if it has no path.
        """
        factors, log_partitions = self.factors, np.empty(len(bounds) - 1)
        pairs = np.zeros((0 if weights is None else self.labels, factors.forward.shape[1]))
        weights = np.ones(len(log_partitions)) if weights is None else weights
        results = log_partitions, marginals, pairs, edges
        unsafe = _forward_backward(scores, bounds, weights, factors, self.tables(bounds), *results)
        pairs = pairs[:, : self.labels] * factors.forward[: len(pairs), : self.labels]
        if unsafe:
            self._redo_in_log_space(
                scores, bounds, weights, log_partitions, marginals, pairs, edges
            )
        return log_partitions, pairs

    def log_partitions(self, scores: Array, bounds: Array) -> Array:
        """Overwrites the scores, whose rows must be whole vectors."""
        if not self.transitions.min() - self._shift > 0.4 * math.log(self.factors.floor):
            return self.forward_backward(scores, bounds, scores)[0]
        log_partitions, scales = np.empty(len(bounds) - 1), np.empty(_longest(bounds), self.dtype)
        _forward_only(scores, bounds, self.factors, scales, log_partitions)
        return log_partitions

    def viterbi(self, scores: Array, bounds: Array, steps: Array) -> Array:
        """Fill `steps` with the best paths and give their scores. Ties go to the lowest label."""
        path_scores = np.empty(len(bounds) - 1)
        best = padded_rows(_longest(bounds), self.labels, self.dtype)
        viterbi(scores, bounds, *self._centred, self._shift, best, steps, path_scores)
        return path_scores

    def _redo_in_log_space(
        self,
        scores: Array,
        bounds: Array,
        weights: Array,
        log_partitions: Array,
        marginals: Array,
        pairs: Array,
        edges: Edges,
    ) -> None:
        again, labels = np.flatnonzero(np.isnan(log_partitions)), self.labels
        own_bounds, rows = take_pieces(bounds, again)
        wanted = np.flatnonzero(np.isin(edges.tokens, rows))
        # Single edges are read from a table for each position.
        shape = (len(rows), labels, labels) if len(wanted) else (labels, labels)
        transitions = np.broadcast_to(self.transitions, shape)
        posterior = Posterior(chain_graph(scores[rows, :labels], transitions, own_bounds))
        log_partitions[again] = posterior.log_partitions
        on_arcs, on_links = posterior.marginals(weights[again])
        marginals[rows, :labels] = on_arcs.reshape(-1, labels)
        tables = on_links.reshape(-1, labels, labels)
        pairs += tables.sum(axis=0)[: len(pairs)]
        at = np.searchsorted(rows, edges.tokens[wanted])
        edges.values[wanted] = tables[at, edges.previous[wanted], edges.labels[wanted]]


@kernel
def _longest(bounds: Array) -> int:
    longest = 0
    for s in range(len(bounds) - 1):
        longest = max(longest, bounds[s + 1] - bounds[s])
    return longest


@kernel
def _forward_only(
    scores: Array, bounds: Array, factors: Factors, scales: Array, log_partitions: Array
) -> None:
    for s in range(len(bounds) - 1):
        log_partitions[s] = sweep_forward(scores[bounds[s] : bounds[s + 1]], factors, scales)


@kernel
def _forward_backward(
    scores: Array,
    bounds: Array,
    weights: Array,
    factors: Factors,
    tables: Tables,
    log_partitions: Array,
    marginals: Array,
    pairs: Array,
    edges: Edges,
) -> int:
    """Counts the sequences that break the bound; their log partitions are left as NaN."""
    emissions, alpha, beta, _, scales = tables
    labels, unsafe, e = len(factors.forward), 0, 0
    for s in range(len(bounds) - 1):
        length = bounds[s + 1] - bounds[s]
        log_partitions[s] = sweep(scores[bounds[s] : bounds[s + 1]], factors, tables)
        if math.isnan(log_partitions[s]):
            unsafe += 1
            continue
        while e < len(edges.tokens) and edges.tokens[e] < bounds[s + 1]:
            t = edges.tokens[e] - bounds[s]
            if t > 0:
                ends = alpha[t - 1, edges.previous[e]] * beta[t, edges.labels[e]]
                edges.values[e] = weights[s] * ends * edge_weight(edges, e, t, factors, tables)
            e += 1
        arrivals = emissions
        for t in range(length):
            for j in range(0, labels, lanes(alpha)):
                weighted = load(beta, t, j) * weights[s]
                store_first(marginals, bounds[s] + t, j, labels - j, load(alpha, t, j) * weighted)
                if t > 0:
                    store(arrivals, t, j, load(emissions, t, j) * weighted * scales[t - 1])
        add_pairs(pairs, alpha, arrivals, length)
    return unsafe
