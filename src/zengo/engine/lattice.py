"""`Lattice`: the distribution over the paths through an acyclic graph of scored arcs."""

from typing import NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_bounds, checked_indices, checked_scores
from zengo.base.arrays import Array, bounds_of, non_initial_elements, segment_ids
from zengo.base.errors import InputError
from zengo.engine.adapter import Adapter, StepsLike
from zengo.engine.batches.layouts import LatticeLayout
from zengo.engine.batches.structure_batch import StructureBatch
from zengo.engine.graph.graph import LatticeArcs
from zengo.engine.paths import NO_EDGE, Path, PathIndices, Paths
from zengo.engine.results import BatchGradient, Gradient
from zengo.engine.structure import NumberT, PathT, Structure

#: States are numbered below this, so that a lattice's number and a state's fit in one integer.
STATE_LIMIT = 2**32


class Lattice(Structure[NumberT, PathT]):
    """The distribution over the paths through an acyclic graph of scored arcs, or a batch of them.

    Paths run from state 0 to the highest state, and may differ in length. A path's probability is
    proportional to the exponential of its score: the sum of its arcs' scores, and of
    `connections[right[a], left[b]]` wherever arc b follows arc a.

    A score of -inf forbids, and dead ends are allowed. Every query is exact, and in float64.

    Parameters
    ----------
    source : array-like of shape (n_arcs,)
        The state that each arc leaves. The arcs may be in any order.
    target : array-like of shape (n_arcs,)
        The state that each arc reaches, which must be higher than its source.
    scores : array-like of shape (n_arcs,)
        Each arc's score.
    left : array-like of shape (n_arcs,), default=None
        Each arc's column of `connections`, for joining it to the arc before.
    right : array-like of shape (n_arcs,), default=None
        Each arc's row of `connections`, for joining it to the arc after.
    connections : array-like of shape (n_right_ids, n_left_ids), default=None
        The scores of pairs of adjacent arcs. It is given together with `left` and `right`.
    lengths : array-like of shape (batch_size,), default=None
        The number of arcs in each lattice. If it is given, the lattice is a batch: each number that
        a query returns gains a leading axis, and each path becomes a list. States, and the arcs of
        a `Path`, are numbered within their own lattice.
    n_jobs : int or None, default=None
        The number of threads for a large batch. None and -1 mean every core.

    Examples
    --------
    Two short arcs compete with one long one.

    >>> import numpy as np
    >>> import zengo
    >>> lattice = zengo.Lattice(source=[0, 1, 0], target=[1, 2, 2], scores=np.log([3, 1, 1]))
    >>> lattice.best().steps.tolist()
    [0, 1]
    >>> lattice.marginals().round(2).tolist()
    [0.75, 0.75, 0.25]
    >>> lattice.distribution(1).round(2).tolist()  # The number of arcs on a path.
    [0.0, 0.25, 0.75]
    """

    @overload
    def __init__(
        self: "Lattice[float, Path]",
        source: ArrayLike,
        target: ArrayLike,
        scores: ArrayLike,
        left: ArrayLike | None = None,
        right: ArrayLike | None = None,
        connections: ArrayLike | None = None,
        lengths: None = None,
        *,
        n_jobs: int | None = None,
    ) -> None: ...
    @overload
    def __init__(
        self: "Lattice[Array, list[Path]]",
        source: ArrayLike,
        target: ArrayLike,
        scores: ArrayLike,
        left: ArrayLike | None = None,
        right: ArrayLike | None = None,
        connections: ArrayLike | None = None,
        lengths: ArrayLike = ...,
        *,
        n_jobs: int | None = None,
    ) -> None: ...
    def __init__(
        self,
        source: ArrayLike,
        target: ArrayLike,
        scores: ArrayLike,
        left: ArrayLike | None = None,
        right: ArrayLike | None = None,
        connections: ArrayLike | None = None,
        lengths: ArrayLike | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None:
        source = checked_indices("source", source, STATE_LIMIT)
        target = checked_indices("target", target, STATE_LIMIT)
        scores = checked_scores("scores", scores, source.shape)
        checked = _checked_connections(left, right, connections, len(scores))
        _check_arcs(LatticeArcs(source, target, checked.left, checked.right))

        # A dictionary's matrix is far larger than the part of it that a sentence uses.
        used_columns, left = np.unique(checked.left, return_inverse=True)
        used_rows, right = np.unique(checked.right, return_inverse=True)
        used_cells = np.ix_(used_rows, used_columns)
        arcs = LatticeArcs(source, target, left, right)
        layout = LatticeLayout(checked_bounds(lengths, len(scores)), arcs)
        self._adapter = LatticeAdapter(
            StructureBatch(scores[:, None].copy(), checked.matrix[used_cells], layout, n_jobs),
            is_batched=lengths is not None,
            arcs=arcs,
            connection_shape=None if connections is None else checked.matrix.shape,
            used_cells=used_cells,
        )


class _Connections(NamedTuple):
    left: Array
    right: Array
    matrix: Array


def _checked_connections(
    left: ArrayLike | None, right: ArrayLike | None, connections: ArrayLike | None, n_arcs: int
) -> _Connections:
    """Return a user's connections. Without any, every arc has id 0, and that scores 0."""
    if left is None and right is None and connections is None:
        ids = np.zeros(n_arcs, np.int64)
        return _Connections(ids, ids, np.zeros((1, 1)))
    if left is None or right is None or connections is None:
        raise InputError("left, right and connections must be given together")
    matrix = checked_scores("connections", connections)
    if matrix.ndim != 2:
        raise InputError(f"connections must be a matrix, not of shape {matrix.shape}")
    n_rows, n_columns = matrix.shape
    return _Connections(
        checked_indices("left", left, n_columns), checked_indices("right", right, n_rows), matrix
    )


def _check_arcs(arcs: LatticeArcs) -> None:
    n_arcs = len(arcs.source)
    for name, values in (("target", arcs.target), ("left", arcs.left), ("right", arcs.right)):
        if len(values) != n_arcs:
            raise InputError(f"{name} has {len(values)} entries for {n_arcs} arcs")
    runs_backward = arcs.target <= arcs.source
    if runs_backward.any():
        arc = runs_backward.argmax()
        raise InputError(
            f"arc {arc} runs from state {arcs.source[arc]} to {arcs.target[arc]}, not forward"
        )


class LatticeAdapter(Adapter):
    """The adapter of a `Lattice`, whose batch has only the connections that its arcs can use."""

    def __init__(
        self,
        batch: StructureBatch,
        is_batched: bool,
        arcs: LatticeArcs,
        connection_shape: tuple[int, ...] | None,
        used_cells: tuple[Array, ...],
    ) -> None:
        super().__init__(batch, is_batched, arcs.source.shape)
        self._arcs = arcs
        self._connection_shape = connection_shape
        self._used_cells = used_cells

    def path_indices(self, path: StepsLike) -> PathIndices:
        paths = [
            self._checked_path(lattice, steps)
            for lattice, steps in enumerate(self._steps_by_structure(path))
        ]
        arcs = np.concatenate(paths) if paths else np.empty(0, np.int64)
        bounds = bounds_of([len(each) for each in paths])
        later = non_initial_elements(bounds)
        rows = self._arcs.right[arcs[later - 1]]
        columns = self._arcs.left[arcs[later]]
        edges = np.full(len(arcs), NO_EDGE)
        edges[later] = rows * self.batch.edge_scores.shape[1] + columns
        return PathIndices(arcs, edges, bounds)

    def require_same_paths(self, other: Adapter | None) -> None:
        if not (
            isinstance(other, LatticeAdapter)
            and all(map(np.array_equal, self._arcs, other._arcs))
            and np.array_equal(self.batch.bounds, other.batch.bounds)
        ):
            raise InputError("the other lattice must have the same arcs")

    def gradient(self, gradient: BatchGradient) -> Gradient:
        if self._connection_shape is None:
            return Gradient(gradient.nodes[:, 0])
        connections = np.zeros(self._connection_shape)
        connections[self._used_cells] = gradient.edges
        return Gradient(gradient.nodes[:, 0], connections=connections)

    def _as_edge_scores(self, values: Array) -> Array:
        shape = self._connection_shape
        if values.shape != shape:
            raise InputError(f"a function on connections needs shape {shape}, not {values.shape}")
        return np.asarray(values[self._used_cells])

    def _steps(self, paths: Paths) -> Array:
        first_arc_by_path = self.batch.bounds[segment_ids(paths.structure_bounds)]
        return np.asarray(paths.arcs - first_arc_by_path[segment_ids(paths.bounds)])

    def _checked_path(self, lattice: int, steps: ArrayLike) -> Array:
        """Return a path through one lattice as numbers of the whole batch's arcs."""
        first_arc, stop_arc = self.batch.bounds[lattice : lattice + 2]
        arcs: Array = checked_indices("path", steps, stop_arc - first_arc) + first_arc
        last_state = self._arcs.target[first_arc:stop_arc].max(initial=0)
        states_reached = np.append(0, self._arcs.target[arcs])
        states_left = np.append(self._arcs.source[arcs], last_state)
        if not np.array_equal(states_reached, states_left):
            raise InputError(f"the path's arcs do not run end to end through lattice {lattice}")
        return arcs
