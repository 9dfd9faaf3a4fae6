"""The Hessian pass: E[F], and its gradient, which is the log partition's Hessian times f.

Move every score by ε times its value under f. The log partition then changes at the rate E[F], and
a marginal at the rate E[(F - E[F]) · uses]. By the Hessian's symmetry, that is also the derivative
of E[F] by that marginal's score. So this pass is the derivative of forward-backward along f.

Write step[t] = scales[t-1] · emissions[t], M for the transitions' factors, and Mf for M times f's
value on each transition. Differentiating the two recursions gives::

    d_alpha[t] = step[t] ∘ (d_alpha[t-1] @ M + alpha[t-1] @ Mf) + alpha[t] ∘ (f[t] - centres[t])

    arrivals[t]   = step[t] ∘ beta[t]
    d_arrivals[t] = step[t] ∘ (d_beta[t] + beta[t] ∘ (f[t] - centres[t]))
    d_beta[t]     = M @ d_arrivals[t+1] + Mf @ arrivals[t+1]

Here centres[t] is token t's share of E[F]: the number that makes d_alpha[t] · beta[t] = 0.
Subtracting it at each step keeps E[F], which grows with the length, from swamping the differences.
The centres add up to E[F], and by the product rule its gradient is::

    by scores[t, j]:    d_alpha[t, j] · beta[t, j] + alpha[t, j] · d_beta[t, j]
    by matrix[i, j]:    M[i, j] · Σ_t (d_alpha[t-1, i] · arrivals[t, j]
                                       + alpha[t-1, i] · d_arrivals[t, j]
                                       + alpha[t-1, i] · f[i, j] · arrivals[t, j])

A single edge acts as an entry of Mf that exists at one token only.
"""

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
from zengo.engine.functions import NO_SINGLE_EDGES, AdditiveFunction, SingleEdges
from zengo.engine.trellis.kernels.forward_backward import edge_weight, forward_backward
from zengo.engine.trellis.kernels.trellis import PreparedMatrix, TransitionFactors, TrellisTables
from zengo.engine.trellis.kernels.vectors import add_outer_products, vector_matrix


class _Direction(NamedTuple):
    """The function f, laid out for the kernel."""

    nodes: Array
    forward: Array  # Mf. It has no rows if f is 0 on the transitions.
    backward: Array  # Its transpose.
    single_edges: SingleEdges


class _Derivatives(NamedTuple):
    """The derivatives of one sequence's tables."""

    alpha: Array
    beta: Array
    arrivals: Array
    centres: Array


def hessian_pass(
    prepared: PreparedMatrix,
    scores: Array,
    bounds: Array,
    f: AdditiveFunction,
    coefficients: Array,
    score_gradient: Array,
) -> tuple[Array, Array]:
    """Return each E[F], and a gradient by transition. Its part by score fills `score_gradient`.

    The gradient is of Σ_s coefficients[s, 0] · log partition + coefficients[s, 1] · E[F]. If there
    are no coefficients, none is made. A sequence that breaks the bound on underflow has a mean of
    NaN, and is left out of the gradient.
    """
    n_labels = prepared.n_labels
    factors = prepared.factors
    unpadded_factors = factors.forward[:, :n_labels]
    if f.edges is None:
        forward = backward = pad(unpadded_factors[:0], 0, np.float64)
    else:
        forward = pad(unpadded_factors * f.edges, 0, np.float64)
        backward = pad(forward[:, :n_labels].T, 0, np.float64)
    direction = _Direction(f.nodes, forward, backward, f.single_edges or NO_SINGLE_EDGES)

    tables = prepared.make_tables(bounds)
    longest = len(tables.scales)
    rows = padded_rows(3 * longest, n_labels, np.float64)
    derivatives = _Derivatives(
        alpha=rows[:longest],
        beta=rows[longest : 2 * longest],
        arrivals=rows[2 * longest :],
        centres=np.empty(longest),
    )
    means = np.empty(len(bounds) - 1)
    edge_sums = np.zeros(factors.forward.shape)
    f_edge_sums = np.zeros(factors.forward.shape)
    _hessian_pass(
        scores,
        bounds,
        factors,
        tables,
        direction,
        derivatives,
        coefficients,
        means,
        score_gradient,
        edge_sums,
        f_edge_sums,
    )
    edge_gradient = edge_sums[:, :n_labels]
    if f.edges is not None:
        edge_gradient = edge_gradient + f_edge_sums[:, :n_labels] * f.edges
    return means, edge_gradient * unpadded_factors


@helper
def _forward(
    f_nodes: Array,
    first: int,
    edge: int,
    factors: TransitionFactors,
    tables: TrellisTables,
    direction: _Direction,
    derivatives: _Derivatives,
) -> tuple[float, int]:
    """Fill in d_alpha and the centres for the sequence that starts at token `first`.

    Its single edges are at `edge` or later. Return E[F], and the first edge beyond the sequence.
    """
    n_labels = len(factors.forward)
    edges = direction.single_edges
    alpha = tables.alpha
    d_alpha = derivatives.alpha
    mean = 0.0
    for t in range(len(f_nodes)):
        for j in range(0, n_labels, lanes(f_nodes)):
            cell = load(alpha, t, j) * load_first(f_nodes, t, j, n_labels - j, 0)
            if t > 0:
                carried = vector_matrix(d_alpha[t - 1], factors.forward, j)
                carried += vector_matrix(alpha[t - 1], direction.forward, j)
                cell += carried * (load(tables.emissions, t, j) * tables.scales[t - 1])
            store(d_alpha, t, j, cell)
        while edge < len(edges.tokens) and edges.tokens[edge] <= first + t:
            # An edge into an earlier token belongs to a sequence that was skipped.
            if edges.tokens[edge] == first + t and t > 0:
                weight = edges.values[edge] * edge_weight(edges, edge, t, factors, tables)
                d_alpha[t, edges.labels[edge]] += weight * alpha[t - 1, edges.previous[edge]]
            edge += 1

        products = splat(f_nodes, 0)
        for j in range(0, n_labels, lanes(f_nodes)):
            products += load(d_alpha, t, j) * load(tables.beta, t, j)
        centre = total(products)
        derivatives.centres[t] = centre
        for j in range(0, n_labels, lanes(f_nodes)):
            store(d_alpha, t, j, load(d_alpha, t, j) - centre * load(alpha, t, j))
        mean += centre
    return mean, edge


@helper
def _backward(
    f_nodes: Array,
    first: int,
    stop_edge: int,
    factors: TransitionFactors,
    tables: TrellisTables,
    direction: _Direction,
    derivatives: _Derivatives,
) -> None:
    """Fill in d_beta and d_arrivals, and overwrite the emissions with the arrivals."""
    n_labels = len(factors.forward)
    edges = direction.single_edges
    arrivals = tables.emissions
    d_beta = derivatives.beta
    edge = stop_edge
    for t in range(len(f_nodes) - 1, -1, -1):
        for j in range(0, n_labels, lanes(f_nodes)):
            cell = splat(f_nodes, 0)
            if t + 1 < len(f_nodes):
                cell = vector_matrix(derivatives.arrivals[t + 1], factors.backward, j)
                cell += vector_matrix(arrivals[t + 1], direction.backward, j)
            store(d_beta, t, j, cell)
        while edge > 0 and edges.tokens[edge - 1] > first + t:
            edge -= 1
            previous = edges.previous[edge]
            label = edges.labels[edge]
            weight = edges.values[edge] * factors.forward[previous, label]
            d_beta[t, previous] += weight * arrivals[t + 1, label]

        if t > 0:
            for j in range(0, n_labels, lanes(f_nodes)):
                step = load(tables.emissions, t, j) * tables.scales[t - 1]
                centred = load_first(f_nodes, t, j, n_labels - j, 0) - derivatives.centres[t]
                beta = load(tables.beta, t, j)
                store(derivatives.arrivals, t, j, step * (load(d_beta, t, j) + centred * beta))
                store(arrivals, t, j, step * beta)


@kernel
def _hessian_pass(
    scores: Array,
    bounds: Array,
    factors: TransitionFactors,
    tables: TrellisTables,
    direction: _Direction,
    derivatives: _Derivatives,
    coefficients: Array,
    means: Array,
    score_gradient: Array,
    edge_sums: Array,
    f_edge_sums: Array,
) -> None:
    """Run the pass. The gradient by transition is then M ∘ (edge_sums + f ∘ f_edge_sums)."""
    n_labels = len(factors.forward)
    edges = direction.single_edges
    alpha = tables.alpha
    d_alpha = derivatives.alpha
    arrivals = tables.emissions  # They are that once `_backward` has run.
    stop_edge = 0
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        length = stop - first
        if math.isnan(forward_backward(scores[first:stop], factors, tables)):
            means[sequence] = np.nan
            continue
        f_nodes = direction.nodes[first:stop]
        first_edge = stop_edge
        means[sequence], stop_edge = _forward(
            f_nodes, first, first_edge, factors, tables, direction, derivatives
        )
        if len(coefficients) == 0:
            continue
        _backward(f_nodes, first, stop_edge, factors, tables, direction, derivatives)

        # The coefficients are folded into alpha and d_alpha, ready for the transitions' sums.
        of_log_partition = coefficients[sequence, 0]
        of_mean = coefficients[sequence, 1]
        for t in range(length):
            for j in range(0, n_labels, lanes(alpha)):
                new_d_alpha = of_mean * load(d_alpha, t, j) + of_log_partition * load(alpha, t, j)
                new_alpha = of_mean * load(alpha, t, j)
                cell = new_d_alpha * load(tables.beta, t, j)
                cell += new_alpha * load(derivatives.beta, t, j)
                store_first(score_gradient, first + t, j, n_labels - j, cell)
                store(d_alpha, t, j, new_d_alpha)
                store(alpha, t, j, new_alpha)

        add_outer_products(edge_sums, d_alpha, arrivals, length)
        add_outer_products(edge_sums, alpha, derivatives.arrivals, length)
        if len(direction.forward):
            add_outer_products(f_edge_sums, alpha, arrivals, length)
        for edge in range(first_edge, stop_edge):
            t = edges.tokens[edge] - first
            previous = edges.previous[edge]
            label = edges.labels[edge]
            if t > 0:
                leaving = edges.values[edge] * alpha[t - 1, previous]
                edge_sums[previous, label] += leaving * arrivals[t, label]
