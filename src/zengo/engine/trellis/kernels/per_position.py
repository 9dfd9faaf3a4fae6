"""Forward-backward and Viterbi for chains whose table t of transitions leads into token t.

The steps are those for a shared matrix. Each table is laid out for them as its turn comes.
"""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import lanes, largest, load, maximum, padded_rows, splat, store_first
from zengo.engine.results import ForwardBackward
from zengo.engine.trellis.kernels.forward_backward import (
    backward_step,
    exponentiate,
    forward_step,
    is_within_bound,
    with_factor,
)
from zengo.engine.trellis.kernels.trellis import (
    FLOAT64_FLOOR,
    TrellisTables,
    longest_length,
    make_tables,
)
from zengo.engine.trellis.kernels.vectors import copy_padded, copy_transposed, exponentiate_matrix
from zengo.engine.trellis.kernels.viterbi import best_previous_label, extend_paths


def fill_marginals(
    matrices: Array, scores: Array, bounds: Array, weights: Array, result: ForwardBackward
) -> None:
    """Fill a result, whose edge marginals are zeros shaped like the matrices, or else are empty.

    A sequence that breaks the bound on underflow gets a log partition of NaN, and no marginals.
    """
    longest = longest_length(bounds)
    n_labels = matrices.shape[1]
    rows = padded_rows((longest + 1) * n_labels, n_labels, np.float64)
    factors = rows.reshape(longest + 1, n_labels, -1)
    factors[-1] = 0  # The last table is scratch space for a transpose.
    tables = make_tables(longest, n_labels, np.float64)
    _marginals(matrices, scores, bounds, weights, factors, tables, *result)


def fill_best_paths(matrices: Array, scores: Array, bounds: Array, labels: Array) -> Array:
    """Fill `labels` with the best paths, and return their scores. Ties go to the lowest label."""
    n_labels = matrices.shape[1]
    path_scores = np.empty(len(bounds) - 1)
    best = padded_rows(longest_length(bounds), n_labels, np.float64)
    scratch = padded_rows(n_labels, n_labels, np.float64)
    _best_paths(matrices, scores, bounds, scratch, best, labels, path_scores)
    return path_scores


@helper
def _forward_backward(
    matrices: Array, scores: Array, factors: Array, tables: TrellisTables
) -> float:
    """Fill one sequence's factors and tables. Return its log partition, or NaN."""
    length = len(scores)
    log_mass = exponentiate(scores, matrices.shape[1], FLOAT64_FLOOR, tables.emissions, 1, 0)
    mass = 1.0
    for t in range(length):
        if t > 0:
            log_mass += exponentiate_matrix(matrices[t], 1, FLOAT64_FLOOR, factors[t])
        row_sum = forward_step(t, tables.emissions, factors[t], tables.alpha, tables.scales)
        log_mass, mass = with_factor(log_mass, mass, row_sum)
    log_partition = log_mass + math.log(mass)
    if not math.isfinite(log_partition):
        return np.nan

    transposed = factors[-1]
    maxima = splat(scores, 0)
    for t in range(length - 1, -1, -1):
        if t + 1 < length:
            copy_transposed(factors[t + 1], FLOAT64_FLOOR, transposed)
        maxima = maximum(backward_step(t, length, transposed, FLOAT64_FLOOR, tables), maxima)
    return log_partition if is_within_bound(largest(maxima), FLOAT64_FLOOR) else np.nan


@kernel
def _marginals(
    matrices: Array,
    scores: Array,
    bounds: Array,
    weights: Array,
    factors: Array,
    tables: TrellisTables,
    log_partitions: Array,
    marginals: Array,
    edge_marginals: Array,
) -> None:
    n_labels = matrices.shape[1]
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        log_partition = _forward_backward(matrices[first:stop], scores[first:stop], factors, tables)
        log_partitions[sequence] = log_partition
        if math.isnan(log_partition):
            continue
        for t in range(stop - first):
            for j in range(0, n_labels, lanes(scores)):
                beta = load(tables.beta, t, j) * weights[sequence]
                store_first(marginals, first + t, j, n_labels - j, load(tables.alpha, t, j) * beta)
                if t == 0 or len(edge_marginals) == 0:
                    continue
                arrivals = load(tables.emissions, t, j) * beta * tables.scales[t - 1]
                for i in range(n_labels):
                    pairs = tables.alpha[t - 1, i] * load(factors[t], i, j) * arrivals
                    store_first(edge_marginals[first + t], i, j, n_labels - j, pairs)


@kernel
def _best_paths(
    matrices: Array,
    scores: Array,
    bounds: Array,
    scratch: Array,
    best: Array,
    labels: Array,
    path_scores: Array,
) -> None:
    for sequence in range(len(bounds) - 1):
        first, stop = bounds[sequence], bounds[sequence + 1]
        path_scores[sequence] = 0
        for t in range(stop - first):
            copy_padded(matrices[first + t], scratch)
            path_scores[sequence] += extend_paths(scores[first:stop], t, scratch, best)

        incoming = scratch[0]  # The scores of the ways into the label that was chosen last.
        incoming[:] = 0
        for t in range(stop - first - 1, -1, -1):
            label = labels[first + t] = best_previous_label(best, t, scratch, 0)
            for i in range(len(scratch)):
                incoming[i] = matrices[first + t, i, label]
