"""The recursions on one chain as a textbook has them, for chains too large to enumerate."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp


class Solved(NamedTuple):
    log_partition: float
    marginals: np.ndarray
    #: Table t leads into token t + 1.
    pair_marginals: np.ndarray


def solve(scores, matrix):
    alpha = scores.copy()
    beta = np.zeros_like(scores)
    for t in range(1, len(scores)):
        alpha[t] += logsumexp(alpha[t - 1][:, None] + matrix, axis=0)
        beta[-1 - t] = logsumexp(matrix + scores[-t] + beta[-t], axis=1)
    log_partition = logsumexp(alpha[-1]) if len(scores) else 0.0
    pairs = alpha[:-1, :, None] + matrix + (scores + beta)[1:, None]
    return Solved(
        log_partition, np.exp(alpha + beta - log_partition), np.exp(pairs - log_partition)
    )


def best_path(scores, matrix):
    """Return the best path, with ties to the lowest label, and its score."""
    if not len(scores):
        return [], 0.0
    best = scores.copy()
    for t in range(1, len(scores)):
        best[t] += (best[t - 1][:, None] + matrix).max(axis=0)
    path = [int(best[-1].argmax())]
    for row in best[-2::-1]:
        path.append(int((row + matrix[:, path[-1]]).argmax()))
    return path[::-1], best[-1].max()


def count_distribution(scores, matrix, labels, pairs):
    """Return P(count = 0), ... by a forward pass that has a row for every count."""
    table = np.zeros((len(scores) + 1, len(matrix)))
    table[labels.astype(int), np.arange(len(matrix))] = np.exp(scores[0])
    is_counted = pairs | labels
    counted, uncounted = (np.exp(matrix) * marks for marks in (is_counted, ~is_counted))
    for row in scores[1:]:
        table = (table @ uncounted + np.roll(table, 1, axis=0) @ counted) * np.exp(row)
        table /= table.sum()
    return table.sum(axis=1) / table.sum()
