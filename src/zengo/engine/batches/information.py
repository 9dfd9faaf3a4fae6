"""Log probabilities, entropy and KL divergence, each with its gradient if weights are given.

A path's log probability is its score less the log partition, and a score is an additive function.
So all three come from log partitions and means. Scores are centred first, since a large common
offset would otherwise cancel.
"""

import numpy as np

from zengo.base.arrays import Array, segment_sums
from zengo.base.errors import InputError
from zengo.engine.batches.structure_batch import StructureBatch
from zengo.engine.functions import AdditiveFunction
from zengo.engine.paths import NO_EDGE, PathIndices, require_paths
from zengo.engine.results import BatchGradient, ValueAndGradient


def path_log_probabilities(
    batch: StructureBatch, paths: PathIndices, weights: Array | None
) -> ValueAndGradient:
    """Return the log probability of each structure's path."""
    batch = batch.centred()
    expected = batch.forward_backward(None if weights is None else -weights)
    require_paths(expected.log_partitions)
    has_edge = paths.edges != NO_EDGE
    used_edges = paths.edges[has_edge]
    step_scores = batch.scores.ravel()[paths.nodes]
    step_scores[has_edge] += batch.edge_scores.ravel()[used_edges]
    # Rounding could otherwise make a certain path more than certain.
    values = np.minimum(segment_sums(step_scores, paths.bounds) - expected.log_partitions, 0)
    if paths.is_ruled_out is not None:
        values[paths.is_ruled_out] = -np.inf
    if weights is None:
        return ValueAndGradient(values)

    # The gradient is the path's counts less the expected ones, which are already negated.
    gradient = BatchGradient(expected.marginals, expected.edge_marginals)
    step_weights = np.repeat(weights, np.diff(paths.bounds))
    gradient.nodes.reshape(-1)[paths.nodes] += step_weights
    np.add.at(gradient.edges.reshape(-1), used_edges, step_weights[has_edge])
    return ValueAndGradient(values, gradient)


def entropies(batch: StructureBatch, weights: Array | None) -> ValueAndGradient:
    """Return each entropy, log Z - E[score].

    A change in the scores adds as much to log Z as to the function whose mean is taken. So the
    gradient is that of the mean alone, with the function held fixed.
    """
    batch = batch.centred()
    minus_score = _zero_where_unused(batch, -batch.scores, -batch.edge_scores)
    means, gradient = batch.weighted_means(minus_score, weights)
    return ValueAndGradient(np.maximum(batch.log_partitions + means, 0), gradient)


def kl_divergences(p: StructureBatch, q: StructureBatch, weights: Array | None) -> ValueAndGradient:
    """Return each KL(p ‖ q), which is E_p[score_p - score_q] - log Z_p + log Z_q.

    The gradient is by the scores of p.
    """
    p = p.centred()
    q = q.centred()
    require_paths(q.log_partitions)
    score_differences = _zero_where_unused(
        p, _difference(p.scores, q.scores), _difference(p.edge_scores, q.edge_scores)
    )
    means, gradient = p.weighted_means(score_differences, weights)
    values = np.maximum(means - p.log_partitions + q.log_partitions, 0)

    # The divergence is infinite if p allows a path that q forbids, however unlikely it is.
    forbidden_by_q = AdditiveFunction(
        np.isneginf(q.scores).astype(float), np.isneginf(q.edge_scores).astype(float)
    )
    if not forbidden_by_q.is_zero():
        values[p.largest_values(forbidden_by_q) > 0] = np.inf
    if weights is not None and np.isinf(values).any():
        raise InputError("the KL divergence is infinite, so it has no gradient")
    return ValueAndGradient(values, gradient)


def _difference(p_scores: Array, q_scores: Array) -> Array:
    """Return p's scores less q's, and 0 where q's are -inf."""
    return np.subtract(p_scores, q_scores, out=np.zeros(p_scores.shape), where=q_scores > -np.inf)


def _zero_where_unused(batch: StructureBatch, nodes: Array, edges: Array) -> AdditiveFunction:
    """Return a function of these values, but 0 where no path goes: there they may be infinite."""
    result = batch.forward_backward(np.ones(batch.size))
    batch.keep_marginals(result)
    return AdditiveFunction(
        np.where(result.marginals > 0, nodes, 0), np.where(result.edge_marginals > 0, edges, 0)
    )
