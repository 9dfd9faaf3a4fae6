"""Log partitions and marginals of a batch, in log space for the sequences that need it."""

import math

import numpy as np

from zengo.base.arrays import Array, take_segments
from zengo.base.jit import kernel
from zengo.base.simd import lanes, load, store, store_first
from zengo.engine.functions import NO_SINGLE_EDGES, SingleEdges
from zengo.engine.graph.graph import chain_graph
from zengo.engine.graph.posterior import Posterior
from zengo.engine.results import ForwardBackward
from zengo.engine.trellis.kernels.forward_backward import (
    FORWARD_ONLY_POWER,
    edge_weight,
    forward_backward,
    forward_only,
)
from zengo.engine.trellis.kernels.trellis import (
    PreparedMatrix,
    TransitionFactors,
    TrellisTables,
    longest_length,
)
from zengo.engine.trellis.kernels.vectors import add_outer_products


def try_marginals(
    prepared: PreparedMatrix,
    scores: Array,
    bounds: Array,
    marginals: Array,
    weights: Array | None = None,
    single_edges: SingleEdges = NO_SINGLE_EDGES,
) -> tuple[ForwardBackward, int]:
    """Fill `marginals`, which may be the scores, and set each single edge's value to its marginal.

    Each sequence's are multiplied by its weight. Without weights, the transitions' marginals are
    not summed, and have no rows. Also return how many sequences are left to `finish_in_log_space`.
    """
    factors = prepared.factors
    n_labels = prepared.n_labels
    log_partitions = np.empty(len(bounds) - 1)
    if weights is None:
        weights = np.ones(len(log_partitions))
        n_edge_rows = 0
    else:
        n_edge_rows = n_labels
    edge_sums = np.zeros((n_edge_rows, factors.forward.shape[1]))
    tables = prepared.make_tables(bounds)
    n_skipped = _marginals(
        scores, bounds, weights, factors, tables, log_partitions, marginals, edge_sums, single_edges
    )
    edge_marginals = edge_sums[:, :n_labels] * factors.forward[:n_edge_rows, :n_labels]
    return ForwardBackward(log_partitions, marginals, edge_marginals), n_skipped


def allows_forward_only(prepared: PreparedMatrix) -> bool:
    """Tell whether no factor is so small that the bound on underflow needs the backward pass."""
    log_smallest_factor = prepared.matrix.min() - prepared.shift
    return bool(log_smallest_factor > FORWARD_ONLY_POWER * math.log(prepared.factors.floor))


def find_log_partitions(prepared: PreparedMatrix, scores: Array, bounds: Array) -> Array:
    """Return the log partitions. The scores' rows must be whole vectors, and are overwritten."""
    log_partitions = np.empty(len(bounds) - 1)
    scales = np.empty(longest_length(bounds), prepared.dtype)
    _log_partitions(scores, bounds, prepared.factors, scales, log_partitions)
    return log_partitions


def finish_in_log_space(
    matrix: Array,
    scores: Array,
    bounds: Array,
    weights: Array | None,
    result: ForwardBackward,
    single_edges: SingleEdges = NO_SINGLE_EDGES,
) -> None:
    """Complete the result for the sequences whose log partitions are NaN.

    The matrix may have a table for each token, and the edges' marginals then do too.
    """
    n_labels = matrix.shape[-1]
    sequences = np.flatnonzero(np.isnan(result.log_partitions))
    graph_bounds, tokens = take_segments(bounds, sequences)
    edges = np.flatnonzero(np.isin(single_edges.tokens, tokens))
    transitions = matrix[tokens] if matrix.ndim == 3 else matrix
    if len(edges):  # Their marginals can only be read from a table for each position.
        transitions = np.broadcast_to(transitions, (len(tokens), n_labels, n_labels))

    posterior = Posterior(chain_graph(scores[tokens, :n_labels], transitions, graph_bounds))
    marginals = posterior.marginals(
        np.ones(len(sequences)) if weights is None else weights[sequences]
    )
    edge_tables = marginals.edges.reshape(-1, n_labels, n_labels)
    result.log_partitions[sequences] = posterior.log_partitions
    result.marginals[tokens, :n_labels] = marginals.nodes.reshape(-1, n_labels)
    if len(result.edge_marginals) and matrix.ndim == 3:
        result.edge_marginals[tokens] = edge_tables
    elif len(result.edge_marginals):
        result.edge_marginals[:] += edge_tables.sum(axis=0)
    positions = np.searchsorted(tokens, single_edges.tokens[edges])
    cells = positions, single_edges.previous[edges], single_edges.labels[edges]
    single_edges.values[edges] = edge_tables[cells]


@kernel
def _log_partitions(
    scores: Array, bounds: Array, factors: TransitionFactors, scales: Array, log_partitions: Array
) -> None:
    for sequence in range(len(bounds) - 1):
        rows = scores[bounds[sequence] : bounds[sequence + 1]]
        log_partitions[sequence] = forward_only(rows, factors, scales)


@kernel
def _marginals(
    scores: Array,
    bounds: Array,
    weights: Array,
    factors: TransitionFactors,
    tables: TrellisTables,
    log_partitions: Array,
    marginals: Array,
    edge_sums: Array,
    edges: SingleEdges,
) -> int:
    """Return how many sequences broke the bound on underflow, and were skipped with NaN.

    `edge_sums` become the transitions' marginals once they are multiplied by the factors.
    """
    n_labels = len(factors.forward)
    alpha = tables.alpha
    beta = tables.beta
    arrivals = tables.emissions  # Each emission is overwritten as it is used.
    n_skipped = 0
    edge = 0
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        log_partitions[sequence] = forward_backward(scores[first:stop], factors, tables)
        if math.isnan(log_partitions[sequence]):
            n_skipped += 1
            continue

        while edge < len(edges.tokens) and edges.tokens[edge] < stop:
            t = edges.tokens[edge] - first
            if t > 0:  # Otherwise the edge belongs to a sequence that was skipped.
                ends = alpha[t - 1, edges.previous[edge]] * beta[t, edges.labels[edge]]
                weight = edge_weight(edges, edge, t, factors, tables)
                edges.values[edge] = weights[sequence] * ends * weight
            edge += 1

        for t in range(stop - first):
            for j in range(0, n_labels, lanes(alpha)):
                scaled_beta = load(beta, t, j) * weights[sequence]
                store_first(marginals, first + t, j, n_labels - j, load(alpha, t, j) * scaled_beta)
                if t > 0:
                    arrival = load(tables.emissions, t, j) * scaled_beta * tables.scales[t - 1]
                    store(arrivals, t, j, arrival)
        add_outer_products(edge_sums, alpha, arrivals, stop - first)
    return n_skipped
