"""The one place that chooses how transitions are stored."""

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.trellis.dense import DenseTransitions
from zengo.engine.trellis.transitions import Transitions

#: A matrix is sparse if it has at least so many labels, and lists at most this share of its pairs.
_FEWEST_SPARSE_LABELS = 48
_LARGEST_LISTED_SHARE = 0.3


def make_transitions(
    matrix: Array,
    start: Array | None = None,
    end: Array | None = None,
    is_learnt: Array | None = None,
) -> Transitions:
    """Return the `Transitions` of a float64 matrix. Nothing is checked or copied.

    The matrix is (labels, labels), or (tokens, labels, labels) with table t leading into token t.
    Start and end scores that are not given are 0. If `is_learnt` marks some pairs of a shared
    matrix, only theirs need be right among the transitions' marginals and gradients.
    """
    # Most commands start sooner without the other kinds.
    if matrix.ndim == 3:
        from zengo.engine.trellis.per_position import PerPositionTransitions

        return PerPositionTransitions(matrix, start, end)
    if len(matrix) >= _FEWEST_SPARSE_LABELS:
        from zengo.engine.trellis.kernels.sparse_matrix import SparsePattern
        from zengo.engine.trellis.sparse import SparseTransitions

        pattern = SparsePattern.of(matrix, is_learnt)
        if len(pattern.previous) <= _LARGEST_LISTED_SHARE * matrix.size:
            return SparseTransitions(matrix, start, end, pattern)
    return DenseTransitions(matrix, start, end)


def zero_transitions(n_labels: int) -> Transitions:
    """Return transitions that allow every path and prefer none."""
    return make_transitions(np.zeros((n_labels, n_labels)))
