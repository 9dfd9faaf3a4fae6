"""Between counts, probabilities and their logs, where some of them may be 0."""

import numpy as np

from zengo.base.arrays import Array


def safe_log(probabilities: Array) -> Array:
    """Return the logs, with -inf and no warning for a probability of 0."""
    logs = np.full(probabilities.shape, -np.inf)
    return np.log(probabilities, out=logs, where=probabilities > 0)


def normalised(counts: Array, fallback: Array) -> Array:
    """Return rows that sum to 1. A row that has no counts is taken from `fallback`."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.asarray(np.divide(counts, totals, out=np.array(fallback, float), where=totals > 0))


def with_dirichlet_prior(counts: Array, concentrations: Array) -> Array:
    """Return the counts that, once normalised, are the posterior mode under a Dirichlet prior."""
    return np.asarray(np.maximum(concentrations - 1 + counts, 0))
