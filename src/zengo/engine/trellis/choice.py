"""The one place that chooses how transitions are stored."""

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.trellis.dense import DenseTransitions
from zengo.engine.trellis.transitions import Transitions


def transitions_class(matrix: Array) -> type[Transitions]:
    """Return the kind of `Transitions` that suits a matrix."""
    if matrix.ndim == 2:
        return DenseTransitions
    # This needs the rest of the engine, which most commands start sooner without.
    from zengo.engine.trellis.per_position import PerPositionTransitions

    return PerPositionTransitions


def make_transitions(
    matrix: Array, start: Array | None = None, end: Array | None = None
) -> Transitions:
    """Return the `Transitions` of a float64 matrix. Nothing is checked or copied.

    The matrix is (labels, labels), or (tokens, labels, labels) with table t leading into token t.
    Start and end scores that are not given are 0.
    """
    return transitions_class(matrix)(matrix, start, end)


def zero_transitions(n_labels: int) -> Transitions:
    """Return transitions that allow every path and prefer none."""
    return DenseTransitions(np.zeros((n_labels, n_labels)))
