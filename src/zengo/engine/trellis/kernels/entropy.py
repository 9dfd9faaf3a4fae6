"""The entropy of each sequence's paths, read from the tables of forward-backward.

::

    entropy = log Z - Σ_t (P(y[t] = j) · scores[t, j] + P(y[t-1] = i, y[t] = j) · matrix[i, j])

The sum over pairs takes one more product, with each factor multiplied by its score.
"""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import Vector, lanes, load, load_first, maximum, pad, splat, total
from zengo.engine.trellis.kernels.forward_backward import forward_backward
from zengo.engine.trellis.kernels.trellis import PreparedMatrix, TransitionFactors, TrellisTables
from zengo.engine.trellis.kernels.vectors import vector_matrix


def find_entropies(prepared: PreparedMatrix, scores: Array, bounds: Array) -> Array:
    """Return the entropies, with NaN for a sequence that breaks the bound on underflow."""
    factors = prepared.factors
    unpadded = factors.forward[:, : prepared.n_labels]
    scored_factors = pad(unpadded * np.where(unpadded > 0, prepared.matrix, 0), 0, prepared.dtype)
    entropies = np.empty(len(bounds) - 1)
    _entropies(scores, bounds, factors, scored_factors, prepared.make_tables(bounds), entropies)
    return entropies


@helper
def _finite_scores(scores: Array, t: int, j: int, n_labels: int) -> Vector:
    """Return some scores, with -inf raised so that a probability of 0 times it is 0."""
    return maximum(load_first(scores, t, j, n_labels - j, 0), np.finfo(scores.dtype).min)


@kernel
def subtract_mean_scores(scores: Array, marginals: Array, bounds: Array, totals: Array) -> None:
    """Subtract Σ P(y[t] = j) · scores[t, j] from each sequence's total."""
    n_labels = marginals.shape[1]
    for sequence in range(len(totals)):
        means = splat(scores, 0)
        for t in range(bounds[sequence], bounds[sequence + 1]):
            for j in range(0, n_labels, lanes(scores)):
                probabilities = load_first(marginals, t, j, n_labels - j, 0)
                means += probabilities * _finite_scores(scores, t, j, n_labels)
        totals[sequence] -= total(means)


@kernel
def _entropies(
    scores: Array,
    bounds: Array,
    factors: TransitionFactors,
    scored_factors: Array,
    tables: TrellisTables,
    entropies: Array,
) -> None:
    n_labels = len(factors.forward)
    for sequence in range(len(entropies)):
        rows = scores[bounds[sequence] : bounds[sequence + 1]]
        entropies[sequence] = forward_backward(rows, factors, tables)
        if math.isnan(entropies[sequence]):
            continue
        means = splat(scores, 0)
        for t in range(len(rows)):
            for j in range(0, n_labels, lanes(scores)):
                beta = load(tables.beta, t, j)
                means += load(tables.alpha, t, j) * beta * _finite_scores(rows, t, j, n_labels)
                if t > 0:
                    arrivals = load(tables.emissions, t, j) * beta * tables.scales[t - 1]
                    means += vector_matrix(tables.alpha[t - 1], scored_factors, j) * arrivals
        entropies[sequence] -= total(means)
