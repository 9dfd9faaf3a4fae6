"""`Lattice`: the distribution over the paths through an acyclic graph of scored arcs."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_bounds, checked_indices, checked_scores
from zengo.base.arrays import Array, bounds_of, followers, owners
from zengo.base.errors import InputError
from zengo.engine.batch import Batch
from zengo.engine.layout import LatticeLayout
from zengo.engine.paths import Paths
from zengo.engine.structure import Gradient, Route, Structure

STATE_LIMIT = 2**32


class Lattice(Structure):
    """Arc i runs from state source[i] to a higher state target[i]; paths run from state 0 to the
    highest state. A path scores its arcs' scores, plus connections[right[a], left[b]] wherever
    arc b follows arc a. A score of -inf forbids.

    `lengths` gives the number of arcs in each of a batch of lattices. States, and the arcs in a
    `Path`, are numbered within their own lattice.
    """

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
        ends = [
            checked_indices(*pair, STATE_LIMIT) for pair in (("source", source), ("target", target))
        ]
        self._shape = ends[0].shape
        nodes = checked_scores("scores", scores, self._shape)
        if len({left is None, right is None, connections is None}) > 1:
            raise InputError("left, right and connections must be given together")
        links, self._link_shape = np.zeros((1, 1)), None
        sides = [np.zeros(self._shape, np.int64)] * 2
        if left is not None and right is not None and connections is not None:
            links = checked_scores("connections", connections)
            if links.ndim != 2:
                raise InputError(f"connections must be a matrix, not of shape {links.shape}")
            self._link_shape = height, width = links.shape
            sides = [checked_indices("left", left, width), checked_indices("right", right, height)]
        for name, values in zip(("target", "left", "right"), (ends[1], *sides), strict=True):
            if values.shape != self._shape:
                raise InputError(f"{name} has {len(values)} entries for {len(nodes)} arcs")
        for arc in np.flatnonzero(ends[1] <= ends[0]):
            raise InputError(
                f"arc {arc} runs from state {ends[0][arc]} to {ends[1][arc]}, not forward"
            )

        # A dictionary's matrix is far larger than the part of it that a sentence uses.
        (columns, sides[0]), (rows, sides[1]) = (np.unique(x, return_inverse=True) for x in sides)
        self._used, self._arcs = np.ix_(rows, columns), np.stack([*ends, *sides])
        layout = LatticeLayout(checked_bounds(lengths, len(nodes)), self._arcs)
        self.batch = Batch(nodes[:, None].copy(), links[self._used], layout, n_jobs)
        self.batched = lengths is not None

    def gradient(self, score_gradient: Array, by_link: Array) -> Gradient:
        if self._link_shape is None:
            return Gradient(score_gradient[:, 0])
        connections = np.zeros(self._link_shape)
        connections[self._used] = by_link
        return Gradient(score_gradient[:, 0], connections=connections)

    def _links_in(self, links: ArrayLike) -> Array:
        array = np.asarray(links, np.float64)
        if array.shape != self._link_shape:
            raise InputError(
                f"a function on connections needs shape {self._link_shape}, not {array.shape}"
            )
        return np.asarray(array[self._used])

    def _steps(self, paths: Paths) -> Array:
        return np.asarray(paths.arcs - self.batch.bounds[owners(paths.owned)][owners(paths.bounds)])

    def _route(self, path: Any) -> Route:
        bounds, (source, target, left, right) = self.batch.bounds, self._arcs
        each = [np.empty(0, np.int64)]
        for b, steps in enumerate(self._each_path(path)):
            arcs = checked_indices("path", steps, bounds[b + 1] - bounds[b]) + bounds[b]
            last = target[bounds[b] : bounds[b + 1]].max(initial=0)
            if not np.array_equal(np.append(0, target[arcs]), np.append(source[arcs], last)):
                raise InputError(f"the path's arcs do not run end to end through lattice {b}")
            each.append(arcs)
        nodes, steps = np.concatenate(each), bounds_of([len(arcs) for arcs in each[1:]])
        later, links = followers(steps), np.full(len(nodes), -1)
        links[later] = right[nodes[later - 1]] * self.batch.links.shape[1] + left[nodes[later]]
        return Route(nodes, links, steps)

    def _comparable(self, other: Self) -> Batch:
        alike = isinstance(other, Lattice) and np.array_equal(self._arcs, other._arcs)
        if not (alike and np.array_equal(self.batch.bounds, other.batch.bounds)):
            raise InputError("the other lattice must have the same arcs")
        return other.batch
