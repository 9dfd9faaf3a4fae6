"""Training's inner loop: minus the log probability of given paths, with its gradient.

The loss is the log partition less the path's score. Its gradient is the expected counts of the
labels and transitions, less their counts on the path.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.engine.results import Losses
from zengo.engine.trellis.kernels.marginals import find_marginals
from zengo.engine.trellis.kernels.trellis import PreparedMatrix


def find_path_losses(
    prepared: PreparedMatrix,
    scores: Array,
    bounds: Array,
    labels: Array,
    weights: Array,
    margin: float,
) -> Losses:
    """Return the losses of `Transitions.path_losses`, and turn `scores` into their gradient."""
    path_scores = np.zeros(len(weights))
    # The path is scored with the transitions as rounded for the partition, so those errors cancel.
    _score_paths(scores, prepared.rounded_matrix, bounds, labels, margin, path_scores)
    expected = find_marginals(prepared, scores, bounds, scores, weights)
    _subtract_paths(scores, expected.edge_marginals, bounds, labels, weights)
    return Losses(expected.log_partitions - path_scores, expected.edge_marginals)


@kernel
def _score_paths(
    scores: Array, matrix: Array, bounds: Array, labels: Array, margin: float, path_scores: Array
) -> None:
    """Lower each path's labels by the margin, which is to raise all others, and sum its scores."""
    for sequence in range(len(path_scores)):
        path_score = 0.0
        for t in range(bounds[sequence], bounds[sequence + 1]):
            scores[t, labels[t]] -= margin
            transition = matrix[labels[t - 1], labels[t]] if t > bounds[sequence] else 0
            path_score += scores[t, labels[t]] + transition
        path_scores[sequence] = path_score


@kernel
def _subtract_paths(
    marginals: Array, edge_marginals: Array, bounds: Array, labels: Array, weights: Array
) -> None:
    """Subtract the paths' weighted counts from the expected ones.

    Near the optimum the differences are small, so a caller can add them up well in float32.
    """
    for sequence in range(len(weights)):
        for t in range(bounds[sequence], bounds[sequence + 1]):
            marginals[t, labels[t]] -= weights[sequence]
            if t > bounds[sequence]:
                edge_marginals[labels[t - 1], labels[t]] -= weights[sequence]
