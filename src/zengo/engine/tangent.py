"""The first-order pass on a trellis: E[F], and the log partition's Hessian times f."""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import (
    lanes,
    load,
    load_first,
    pad,
    padded_rows,
    splat,
    store,
    store_first,
    total,
)
from zengo.engine.scaled import NO_EDGES, Edges, Factors, Tables, add_pairs, edge_weight, mix, sweep
from zengo.engine.trellis.trellis import Trellis


class _Terms(NamedTuple):
    nodes: Array
    forward: Array  # The factors times f's value on each transition; no rows if it has none.
    backward: Array
    edges: Edges


class _Tangents(NamedTuple):
    """Alpha and beta times the mean of F - E[F] over the paths that they sum."""

    alpha: Array
    beta: Array
    onward: Array
    centres: Array  # Each position's share of E[F].


def first_order(
    trellis: Trellis,
    scores: Array,
    bounds: Array,
    function: tuple[Array, Array | None, Edges | None],
    shares: Array,
    score_gradient: Array,
) -> tuple[Array, Array]:
    """Each E[F], NaN where the sweep's bound is broken; and the gradient by transition of
    Σ shares[s, 0] · log partition + shares[s, 1] · E[F]. With no shares, no gradient is made."""
    nodes, links, edges = function
    labels, factors, tables = trellis.labels, trellis.factors, trellis.tables(bounds)
    forward = factors.forward[:, :labels]
    weighted = pad(forward[:0] if links is None else forward * links, 0, float)
    backward = weighted if links is None else pad(weighted[:, :labels].T, 0, float)
    terms = _Terms(nodes, weighted, backward, edges or NO_EDGES)
    longest = len(tables.scales)
    rows = padded_rows(3 * longest, labels, float)
    tangents = _Tangents(
        rows[:longest], rows[longest : 2 * longest], rows[2 * longest :], np.empty(longest)
    )
    means, pairs = np.empty(len(bounds) - 1), np.zeros((2, *factors.forward.shape))
    _first_order(
        scores, bounds, factors, tables, terms, tangents, shares, means, score_gradient, pairs
    )
    by_transition = (
        pairs[0, :, :labels]
        if links is None
        else (pairs[0, :, :labels] + pairs[1, :, :labels] * links)
    )
    return means, by_transition * forward


@helper
def _forward(
    nodes: Array, first: int, e: int, factors: Factors, tables: Tables, terms: _Terms, d: _Tangents
) -> tuple[float, int]:
    """d.alpha[t] is d.alpha[t-1] carried one step, plus alpha[t] · (f - centres[t]).

    Centring each step keeps E[F], which grows with the length, from swamping the differences.
    """
    labels, edges, mean = len(factors.forward), terms.edges, 0.0
    for t in range(len(nodes)):
        for j in range(0, labels, lanes(nodes)):
            cell = load(tables.alpha, t, j) * load_first(nodes, t, j, labels - j, 0)
            if t > 0:
                carried = mix(d.alpha[t - 1], factors.forward, j)
                carried += mix(tables.alpha[t - 1], terms.forward, j)
                cell += carried * (load(tables.emissions, t, j) * tables.scales[t - 1])
            store(d.alpha, t, j, cell)
        while e < len(edges.tokens) and edges.tokens[e] <= first + t:
            if edges.tokens[e] == first + t and t > 0:
                weight = edges.values[e] * edge_weight(edges, e, t, factors, tables)
                d.alpha[t, edges.labels[e]] += weight * tables.alpha[t - 1, edges.previous[e]]
            e += 1
        products = splat(nodes, 0)
        for j in range(0, labels, lanes(nodes)):
            products += load(d.alpha, t, j) * load(tables.beta, t, j)
        d.centres[t] = centre = total(products)
        for j in range(0, labels, lanes(nodes)):
            store(d.alpha, t, j, load(d.alpha, t, j) - centre * load(tables.alpha, t, j))
        mean += centre
    return mean, e


@helper
def _backward(
    nodes: Array, first: int, e: int, factors: Factors, tables: Tables, terms: _Terms, d: _Tangents
) -> None:
    """The mirror image. Leaves in the emissions, and in d.onward, what arrives at each position."""
    labels, edges, arrivals = len(factors.forward), terms.edges, tables.emissions
    for t in range(len(nodes) - 1, -1, -1):
        for j in range(0, labels, lanes(nodes)):
            cell = splat(nodes, 0)
            if t + 1 < len(nodes):
                cell = mix(d.onward[t + 1], factors.backward, j)
                cell += mix(arrivals[t + 1], terms.backward, j)
            store(d.beta, t, j, cell)
        while e > 0 and edges.tokens[e - 1] > first + t:
            e -= 1
            i, k = edges.previous[e], edges.labels[e]
            d.beta[t, i] += edges.values[e] * factors.forward[i, k] * arrivals[t + 1, k]
        for j in range(0, labels if t > 0 else 0, lanes(nodes)):
            step = load(tables.emissions, t, j) * tables.scales[t - 1]
            own = load_first(nodes, t, j, labels - j, 0) - d.centres[t]
            store(d.onward, t, j, step * (load(d.beta, t, j) + own * load(tables.beta, t, j)))
            store(arrivals, t, j, step * load(tables.beta, t, j))


@kernel
def _first_order(
    scores: Array,
    bounds: Array,
    factors: Factors,
    tables: Tables,
    terms: _Terms,
    d: _Tangents,
    shares: Array,
    means: Array,
    score_gradient: Array,
    pairs: Array,
) -> None:
    """pairs[0] is still to be multiplied by the factors, and pairs[1] by f as well."""
    arrivals, alpha, beta, _, _ = tables
    labels, edges, e = len(factors.forward), terms.edges, 0
    for s in range(len(bounds) - 1):
        first, length = bounds[s], bounds[s + 1] - bounds[s]
        means[s] = sweep(scores[first : first + length], factors, tables)
        if math.isnan(means[s]):
            continue
        nodes, opening = terms.nodes[first : first + length], e
        means[s], e = _forward(nodes, first, e, factors, tables, terms, d)
        if len(shares) == 0:
            continue
        _backward(nodes, first, e, factors, tables, terms, d)
        offset, weight = shares[s, 0], shares[s, 1]
        for t in range(length):
            for j in range(0, labels, lanes(alpha)):
                leaving = weight * load(d.alpha, t, j) + offset * load(alpha, t, j)
                weighted = weight * load(alpha, t, j)
                cell = leaving * load(beta, t, j) + weighted * load(d.beta, t, j)
                store_first(score_gradient, first + t, j, labels - j, cell)
                store(d.alpha, t, j, leaving)
                store(alpha, t, j, weighted)
        add_pairs(pairs[0], d.alpha, arrivals, length)
        add_pairs(pairs[0], alpha, d.onward, length)
        if len(terms.forward):
            add_pairs(pairs[1], alpha, arrivals, length)
        for k in range(opening, e):
            t, i, j = edges.tokens[k] - first, edges.previous[k], edges.labels[k]
            if t > 0:
                pairs[0, i, j] += edges.values[k] * alpha[t - 1, i] * arrivals[t, j]
