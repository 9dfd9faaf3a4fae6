"""The shape of a batch of structures, apart from its scores.

A layout cuts a batch into shards for the general recursions. A new kind of structure needs only a
layout for `StructureBatch` to answer every query on it.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, take_segments
from zengo.engine.batches.graph_recursions import GraphRecursions
from zengo.engine.graph.graph import Graph, LatticeArcs, chain_graph, lattice_graph
from zengo.engine.recursions import Recursions

ALL_ROWS = slice(None)


class Shard(NamedTuple):
    """Consecutive structures, and where their scores lie in the whole batch's."""

    structures: slice
    arcs: slice | Array  # In the flattened scores.
    edge_rows: slice  # In the edge scores.
    recursions: Recursions

    def batch_arcs(self, shard_arcs: Array) -> Array:
        """Return where some of the shard's arcs are in the batch's flattened scores."""
        if isinstance(self.arcs, slice):
            return np.asarray(shard_arcs + self.arcs.start)
        return np.asarray(self.arcs[shard_arcs])


class LayoutSelection(NamedTuple):
    """The layout of some of a batch's structures, and their rows of its arrays."""

    layout: "Layout"
    rows: Array
    edge_rows: Array | slice


class Layout(ABC):
    """Structure b has the rows `bounds[b]:bounds[b + 1]` of the scores."""

    bounds: Array

    @abstractmethod
    def shard(self, first: int, stop: int, scores: Array, edge_scores: Array) -> Shard:
        """Return the shard of the structures from `first` to `stop - 1`."""

    @abstractmethod
    def take(self, chosen: Array) -> LayoutSelection:
        """Return the layout of some of the structures."""


class ChainLayout(Layout):
    """Chains whose edge scores are one matrix, which every token shares."""

    def __init__(self, bounds: Array, n_labels: int) -> None:
        self.bounds = bounds
        self.n_labels = n_labels

    def shard(self, first: int, stop: int, scores: Array, edge_scores: Array) -> Shard:
        bounds = self.bounds[first : stop + 1]
        first_token, stop_token = bounds[0], bounds[-1]
        arcs = slice(first_token * self.n_labels, stop_token * self.n_labels)
        edge_rows, transitions = self.transitions_of(arcs, edge_scores)
        graph = chain_graph(scores[first_token:stop_token], transitions, bounds - first_token)
        return Shard(slice(first, stop), arcs, edge_rows, GraphRecursions(graph))

    def take(self, chosen: Array) -> LayoutSelection:
        bounds, tokens = take_segments(self.bounds, chosen)
        return LayoutSelection(ChainLayout(bounds, self.n_labels), tokens, ALL_ROWS)

    def edge_rows(self, tokens: Array, previous_labels: Array) -> Array:
        """Return the rows of the edge scores that lead from these labels into these tokens."""
        return previous_labels

    def transitions_of(self, arcs: slice, edge_scores: Array) -> tuple[slice, Array]:
        """Return some tokens' rows of the edge scores, and those rows as transitions."""
        return ALL_ROWS, edge_scores


class PerPositionLayout(ChainLayout):
    """Chains whose edge scores have a table for each token: row t·K + i leads from i into t."""

    def take(self, chosen: Array) -> LayoutSelection:
        bounds, tokens = take_segments(self.bounds, chosen)
        edge_rows = self.edge_rows(tokens[:, None], np.arange(self.n_labels)).ravel()
        return LayoutSelection(PerPositionLayout(bounds, self.n_labels), tokens, edge_rows)

    def edge_rows(self, tokens: Array, previous_labels: Array) -> Array:
        return np.asarray(tokens * self.n_labels + previous_labels)

    def transitions_of(self, arcs: slice, edge_scores: Array) -> tuple[slice, Array]:
        return arcs, edge_scores[arcs].reshape(-1, self.n_labels, self.n_labels)


class LatticeLayout(Layout):
    """Lattices, whose scores are one column and whose edge scores are the connections."""

    def __init__(self, bounds: Array, arcs: LatticeArcs) -> None:
        self.bounds = bounds
        self.arcs = arcs
        # Building a graph takes sorting, so each shard's is kept for later queries and scores.
        self._graphs: dict[tuple[int, int], tuple[Graph, Array]] = {}

    def shard(self, first: int, stop: int, scores: Array, edge_scores: Array) -> Shard:
        if (first, stop) not in self._graphs:
            bounds = self.bounds[first : stop + 1]
            first_arc, stop_arc = bounds[0], bounds[-1]
            arcs = self.arcs.take(slice(first_arc, stop_arc))
            graph, order = lattice_graph(arcs, bounds - first_arc)
            self._graphs[first, stop] = graph, order + first_arc
        graph, order = self._graphs[first, stop]
        graph = graph._replace(scores=scores[order, 0], connections=edge_scores)
        return Shard(slice(first, stop), order, ALL_ROWS, GraphRecursions(graph))

    def take(self, chosen: Array) -> LayoutSelection:
        bounds, rows = take_segments(self.bounds, chosen)
        return LayoutSelection(LatticeLayout(bounds, self.arcs.take(rows)), rows, ALL_ROWS)
