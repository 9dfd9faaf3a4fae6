"""The shape of a batch of chains or lattices, apart from its scores."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, Self

import numpy as np

from zengo.base.arrays import Array, take_pieces
from zengo.engine.graph import Graph, chain_graph, lattice_graph


class Piece(NamedTuple):
    """A run of structures as a graph, and where its scores lie in the whole batch's."""

    structures: slice
    arcs: slice | Array  # In the flattened scores.
    links: slice  # Rows of the transitions or connections.
    graph: Graph


class Layout(Protocol):
    @property
    def bounds(self) -> Array:
        """Each structure's rows of the scores."""

    def piece(self, first: int, last: int, scores: Array, links: Array) -> Piece: ...

    def take(self, chosen: Array) -> tuple[Self, Array, Array | slice]:
        """Some of the structures, with their rows of the scores and of the links."""


@dataclass(frozen=True)
class ChainLayout:
    bounds: Array
    labels: int
    positional: bool  # Whether each token has its own K rows of transitions.

    def piece(self, first: int, last: int, scores: Array, links: Array) -> Piece:
        start, end = self.bounds[first], self.bounds[last]
        arcs = slice(start * self.labels, end * self.labels)
        own = links[arcs].reshape(-1, self.labels, self.labels) if self.positional else links
        graph = chain_graph(scores[start:end], own, self.bounds[first : last + 1] - start)
        return Piece(slice(first, last), arcs, arcs if self.positional else slice(None), graph)

    def take(self, chosen: Array) -> tuple["ChainLayout", Array, Array | slice]:
        bounds, rows = take_pieces(self.bounds, chosen)
        layout = ChainLayout(bounds, self.labels, self.positional)
        if not self.positional:
            return layout, rows, slice(None)
        return layout, rows, (rows[:, None] * self.labels + np.arange(self.labels)).ravel()


@dataclass(frozen=True)
class LatticeLayout:
    bounds: Array
    arcs: Array  # Four rows: source, target, left and right.
    _graphs: dict[tuple[int, int], tuple[Graph, Array]] = field(default_factory=dict)

    def piece(self, first: int, last: int, scores: Array, links: Array) -> Piece:
        start, end = self.bounds[first], self.bounds[last]
        if (first, last) not in self._graphs:
            source, target, left, right = self.arcs[:, start:end]
            bounds = self.bounds[first : last + 1] - start
            graph, order = lattice_graph(source, target, left, right, bounds)
            self._graphs[first, last] = graph, order + start
        graph, order = self._graphs[first, last]
        graph = graph._replace(scores=scores[order, 0], connections=links)
        return Piece(slice(first, last), order, slice(None), graph)

    def take(self, chosen: Array) -> tuple["LatticeLayout", Array, Array | slice]:
        bounds, rows = take_pieces(self.bounds, chosen)
        return LatticeLayout(bounds, self.arcs[:, rows]), rows, slice(None)
