"""`Chain`: the distribution over the label sequences of a linear chain."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_bounds, checked_indices, checked_scores
from zengo.base.arrays import Array, edges, followers
from zengo.base.errors import InputError
from zengo.engine.chain_batch import ChainBatch
from zengo.engine.layout import ChainLayout
from zengo.engine.paths import Path, Paths
from zengo.engine.structure import Gradient, Route, Structure


class Chain(Structure):
    """P(y) ∝ exp(start[y₀] + Σ scores[t, y_t] + Σ transitions[y_(t-1), y_t] + end[y_last]).

    `scores` is (tokens, K), with the sequences stacked if `lengths` is given; each per-sequence
    result then gains a leading batch axis. `transitions` is (K, K), or (tokens, K, K) with table
    t leading into token t. A score of -inf forbids.
    """

    batch: ChainBatch

    def __init__(
        self,
        scores: ArrayLike,
        transitions: ArrayLike,
        lengths: ArrayLike | None = None,
        start: ArrayLike | None = None,
        end: ArrayLike | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None:
        nodes = checked_scores("scores", scores)
        if nodes.ndim != 2 or nodes.shape[1] == 0:
            raise InputError(f"scores must have shape (tokens, labels), not {nodes.shape}")
        tokens, labels = self._shape = nodes.shape
        links = checked_scores(
            "transitions", transitions, (labels, labels), (tokens, labels, labels)
        )
        bounds, self._link_shape = checked_bounds(lengths, tokens), links.shape
        self._ends = {name: given is not None for name, given in (("start", start), ("end", end))}
        if any(self._ends.values()):
            nodes = nodes.copy()
            for name, values, rows in zip(self._ends, (start, end), edges(bounds), strict=True):
                if values is not None:
                    nodes[rows] += checked_scores(name, values, (labels,))
        layout = ChainLayout(bounds, labels, positional=links.ndim == 3)
        self.batch = ChainBatch(nodes, links.reshape(-1, labels), layout, n_jobs)
        self.batched = lengths is not None

    def gradient(self, score_gradient: Array, by_link: Array) -> Gradient:
        ends = zip(self._ends.values(), edges(self.batch.bounds), strict=True)
        start, end = (score_gradient[rows].sum(axis=0) if given else None for given, rows in ends)
        return Gradient(score_gradient, by_link.reshape(self._link_shape), start, end)

    def stacked_labels(self, path: Any) -> Array:
        """A label for every token, from a path, a path for each sequence or labels so stacked."""
        if isinstance(path, Path):
            path = path.steps
        elif self.batched and len(path) and (isinstance(path[0], Path) or np.ndim(path[0])):
            each = self._each_path(path)
            if [len(one) for one in each] != np.diff(self.batch.bounds).tolist():
                raise InputError("the paths' lengths differ from the sequences' lengths")
            path = np.concatenate([one for one in each if len(one)] or [[]])
        steps = checked_indices("path", path, self._shape[1])
        if len(steps) != self._shape[0]:
            raise InputError(f"the path has {len(steps)} steps for {self._shape[0]} tokens")
        return steps

    def _links_in(self, links: ArrayLike) -> Array:
        shapes, array = {self._link_shape[-2:], self._link_shape}, np.asarray(links, np.float64)
        if array.shape not in shapes:
            raise InputError(
                f"a function on transitions needs shape {self._link_shape}, not {array.shape}"
            )
        return np.broadcast_to(array, self._link_shape).reshape(self.batch.links.shape)

    def _steps(self, paths: Paths) -> Array:
        return paths.arcs % self._shape[1]

    def _route(self, path: Any) -> Route:
        steps, (tokens, labels) = self.stacked_labels(path), self._shape
        later, links = followers(self.batch.bounds), np.full(tokens, -1)
        table = later * labels * labels * self.batch.layout.positional
        links[later] = table + steps[later - 1] * labels + steps[later]
        return Route(np.arange(tokens) * labels + steps, links, self.batch.bounds)

    def _comparable(self, other: Self) -> ChainBatch:
        alike = isinstance(other, Chain) and self._link_shape == other._link_shape
        if not (alike and np.array_equal(self.batch.bounds, other.batch.bounds)):
            raise InputError("the other chain must have the same lengths and shapes")
        return other.batch
