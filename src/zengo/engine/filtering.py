"""The forward pass alone, frame by frame, for sequences that are still arriving."""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel

_SMALLEST_SAFE_SUM = 1e-250  # Terms that underflowed are negligible beside a sum this large.


def filter_forward(
    scores: Array, transitions: Array, expected: Array
) -> tuple[Array, Array, Array]:
    """P(label at t | rows to t); each row's log gain of total weight, -inf from the first that no
    path reaches; and the log weights expected of the next row, as `expected` are of the first."""
    posteriors, gains = np.zeros((len(scores), len(expected))), np.full(len(scores), -np.inf)
    ahead, logs = np.array(expected, float), np.empty(len(expected))
    _filter(scores, transitions, np.exp(transitions), ahead, logs, posteriors, gains)
    return posteriors, gains, ahead


@helper
def _log_sum(values: Array, offsets: Array) -> float:
    top, total = -np.inf, 0.0
    for i in range(len(values)):
        top = max(top, values[i] + offsets[i])
    for i in range(len(values) if top > -np.inf else 0):
        total += math.exp(values[i] + offsets[i] - top)
    return top + math.log(total) if total else -np.inf


@kernel
def _filter(
    scores: Array,
    transitions: Array,
    factors: Array,
    ahead: Array,
    logs: Array,
    posteriors: Array,
    gains: Array,
) -> None:
    """ahead[j] = log Σ_i posterior[i] · factors[i, j]. Logs are kept, so a label that has become
    too unlikely for a float can still win later."""
    labels = len(ahead)
    for t in range(len(gains)):
        gains[t] = _log_sum(ahead, scores[t])
        if gains[t] == -np.inf:
            return
        for i in range(labels):
            logs[i] = ahead[i] + scores[t, i] - gains[t]
            posteriors[t, i] = math.exp(logs[i])
        ahead[:] = 0
        for i in range(labels):
            for j in range(labels):
                ahead[j] += posteriors[t, i] * factors[i, j]
        for j in range(labels):
            safe = ahead[j] > _SMALLEST_SAFE_SUM
            ahead[j] = math.log(ahead[j]) if safe else _log_sum(logs, transitions[:, j])
