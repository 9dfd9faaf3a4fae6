"""The forward pass alone, row by row, for a sequence that is still arriving.

::

    posterior[t] ∝ exp(log_prior + scores[t])
    log_prior[j] = log Σ_i posterior[t, i] · exp(matrix[i, j])      for the next row

The prior is kept as logarithms, so a label that has become too unlikely for a float can still win
later on.
"""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.engine.results import FilterResult

_SMALLEST_SAFE_SUM = 1e-250  # Terms that underflowed are negligible beside a sum this large.


def filter_rows(matrix: Array, scores: Array, log_prior: Array) -> FilterResult:
    """Return the result of `Transitions.filter`."""
    n_labels = len(log_prior)
    posteriors = np.zeros((len(scores), n_labels))
    log_likelihoods = np.full(len(scores), -np.inf)
    log_prior = np.array(log_prior, float)  # The kernel updates a copy.
    log_posterior = np.empty(n_labels)
    _filter(scores, matrix, np.exp(matrix), log_prior, log_posterior, posteriors, log_likelihoods)
    return FilterResult(posteriors, log_likelihoods, log_prior)


@helper
def _log_dot(first: Array, second: Array) -> float:
    """Return log Σ_i exp(first[i] + second[i]), over the length of the first."""
    shift = -np.inf
    for i in range(len(first)):
        shift = max(shift, first[i] + second[i])
    if not shift > -np.inf:
        return -np.inf
    total = 0.0
    for i in range(len(first)):
        total += math.exp(first[i] + second[i] - shift)
    return shift + math.log(total)


@kernel
def _filter(
    scores: Array,
    matrix: Array,
    factors: Array,
    log_prior: Array,
    log_posterior: Array,
    posteriors: Array,
    log_likelihoods: Array,
) -> None:
    n_labels = len(log_prior)
    for t in range(len(log_likelihoods)):
        log_likelihoods[t] = _log_dot(log_prior, scores[t])
        if log_likelihoods[t] == -np.inf:
            return
        for i in range(n_labels):
            log_posterior[i] = log_prior[i] + scores[t, i] - log_likelihoods[t]
            posteriors[t, i] = math.exp(log_posterior[i])

        prior = log_prior  # It holds plain probabilities until the last loop.
        prior[:] = 0
        for i in range(n_labels):
            for j in range(n_labels):
                prior[j] += posteriors[t, i] * factors[i, j]
        for j in range(n_labels):
            if prior[j] > _SMALLEST_SAFE_SUM:
                log_prior[j] = math.log(prior[j])
            else:
                log_prior[j] = _log_dot(log_posterior, matrix[:, j])
