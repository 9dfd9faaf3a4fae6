"""Training's inner loop: minus the log probability of given paths, with its gradient.

The loss is the log partition less the path's score. Its gradient is the expected counts of the
labels and transitions, less their counts on the path.
"""

from collections.abc import Callable

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.engine.results import ForwardBackward, Losses


def find_path_losses(
    forward_backward: Callable[[Array, Array, Array, Array], ForwardBackward],
    rounded_matrix: Array,
    scores: Array,
    bounds: Array,
    labels: Array,
    weights: Array,
    margin: float,
) -> Losses:
    """Return the losses of `Transitions.path_losses`, and turn `scores` into their gradient.

    The paths are scored with the transitions as `forward_backward` rounds them, so that those
    errors cancel. The matrix may have a table for each token.
    """
    n_labels = rounded_matrix.shape[-1]
    rows_per_token = n_labels if rounded_matrix.ndim == 3 else 0
    path_scores = np.zeros(len(weights))
    rows = rounded_matrix.reshape(-1, n_labels)
    _score_paths(scores, rows, rows_per_token, bounds, labels, margin, path_scores)
    expected = forward_backward(scores, bounds, scores, weights)
    edge_rows = expected.edge_marginals.reshape(-1, n_labels)
    _subtract_paths(scores, edge_rows, rows_per_token, bounds, labels, weights)
    return Losses(expected.log_partitions - path_scores, expected.edge_marginals)


@kernel
def _score_paths(
    scores: Array,
    matrix: Array,
    rows_per_token: int,
    bounds: Array,
    labels: Array,
    margin: float,
    path_scores: Array,
) -> None:
    """Lower each path's labels by the margin, which is to raise all others, and sum its scores."""
    for sequence in range(len(path_scores)):
        path_score = 0.0
        for t in range(bounds[sequence], bounds[sequence + 1]):
            scores[t, labels[t]] -= margin
            path_score += scores[t, labels[t]]
            if t > bounds[sequence]:
                path_score += matrix[t * rows_per_token + labels[t - 1], labels[t]]
        path_scores[sequence] = path_score


@kernel
def _subtract_paths(
    marginals: Array,
    edge_marginals: Array,
    rows_per_token: int,
    bounds: Array,
    labels: Array,
    weights: Array,
) -> None:
    """Subtract the paths' weighted counts from the expected ones.

    Near the optimum the differences are small, so a caller can add them up well in float32.
    """
    for sequence in range(len(weights)):
        for t in range(bounds[sequence], bounds[sequence + 1]):
            marginals[t, labels[t]] -= weights[sequence]
            if t > bounds[sequence]:
                edge_marginals[t * rows_per_token + labels[t - 1], labels[t]] -= weights[sequence]
