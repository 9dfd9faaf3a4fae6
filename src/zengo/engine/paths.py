"""Paths through chains and lattices, and the check that a structure has one at all."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, join_bounds
from zengo.base.errors import NoPathError


class Path(NamedTuple):
    """One path through a `Chain` or a `Lattice`, or an assignment of a `FactorGraph`.

    Parameters
    ----------
    steps : ndarray of shape (n_steps,)
        On a chain, each token's label. On a lattice, the numbers of the arcs, in order. On a
        factor graph, each variable's value.
    score : float
        The sum of the scores along the path. Its log probability is this less the log partition.

    Examples
    --------
    >>> import zengo
    >>> path = zengo.Chain([[0, 2], [1, 0]], transitions=[[0, 0], [0, 0]]).best()
    >>> path.steps.tolist(), path.score
    ([1, 0], 3.0)
    """

    steps: Array
    score: float


class Paths(NamedTuple):
    """Some paths for each structure of a batch, in flat arrays.

    An arc is an index into the batch's flattened scores.
    """

    arcs: Array
    bounds: Array  # Path p is arcs[bounds[p]:bounds[p + 1]].
    scores: Array  # By path.
    #: Structure b has the paths structure_bounds[b]:structure_bounds[b + 1].
    structure_bounds: Array


class PathIndices(NamedTuple):
    """One path for each structure of a batch, as the scores that it uses."""

    nodes: Array  # By step: an index into the flattened scores.
    edges: Array  # By step: an index into the flattened edge scores, or NO_EDGE.
    bounds: Array  # Structure b has the steps bounds[b]:bounds[b + 1].
    #: By structure: whether a pattern forbids the path, whatever it scores.
    is_ruled_out: Array | None = None


#: What leads into a path's first step.
NO_EDGE = -1


def concatenate_paths(parts: Sequence[Paths]) -> Paths:
    """Return the paths of several consecutive parts of a batch as one."""
    if len(parts) == 1:
        return parts[0]
    return Paths(
        arcs=np.concatenate([part.arcs for part in parts]),
        bounds=join_bounds(part.bounds for part in parts),
        scores=np.concatenate([part.scores for part in parts]),
        structure_bounds=join_bounds(part.structure_bounds for part in parts),
    )


def require_paths(totals: Array, first: int = 0) -> None:
    """Raise `NoPathError` for the first structure whose total is -inf or NaN.

    `totals` are the log partitions or the best scores of the structures from number `first` on.
    """
    has_path = totals > -np.inf
    if not has_path.all():
        raise NoPathError(first + int(has_path.argmin()))
