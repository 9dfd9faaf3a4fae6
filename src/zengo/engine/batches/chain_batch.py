"""`ChainBatch`: what a batch of chains can do beyond other structures."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self, TypeVar

import numpy as np

from zengo.base.arrays import Array, non_initial_elements, segment_sums
from zengo.base.parallel import Workers
from zengo.engine.batches.layouts import ChainLayout, PerPositionLayout
from zengo.engine.batches.ngrams import NgramExpectations, NgramLayout
from zengo.engine.batches.structure_batch import CELLS_PER_SHARD, StructureBatch, row_dots
from zengo.engine.functions import AdditiveFunction, LabelNgrams, SingleEdges
from zengo.engine.paths import NO_EDGE, PathIndices, Paths, require_paths
from zengo.engine.results import BatchGradient, BestPaths, ForwardBackward, ValueAndGradient

T = TypeVar("T")


class TokenBatch(StructureBatch):
    """A batch of structures whose every path gives each token one label."""

    layout: ChainLayout

    @property
    def n_labels(self) -> int:
        """The number of labels."""
        return self.layout.n_labels

    def centred(self) -> Self:
        # Every path has one score from each token and table, so their offsets change nothing.
        tables = self.edge_scores.reshape(-1, self.n_labels**2)
        edge_scores = _less_row_maxima(tables).reshape(self.edge_scores.shape)
        return self.with_scores(_less_row_maxima(self.scores), edge_scores)

    def labels_of(self, paths: Paths) -> Array:
        """Return the label at each step of some paths."""
        return paths.arcs % self.n_labels

    def path_indices(self, labels: Array) -> PathIndices:
        """Return the scores that are used by giving each token this label."""
        n_tokens = len(labels)
        later = non_initial_elements(self.bounds)
        edge_rows = self.layout.edge_rows(later, labels[later - 1])
        edges = np.full(n_tokens, NO_EDGE)
        edges[later] = edge_rows * self.n_labels + labels[later]
        return PathIndices(np.arange(n_tokens) * self.n_labels + labels, edges, self.bounds)


class ChainBatch(TokenBatch, ABC):
    """A batch of chains. Each kind of `Transitions` has a subclass, which its `batch` returns."""

    def ngram_expectations(self, ngrams: LabelNgrams) -> Array:
        """Return each n-gram's value times its probability."""
        return self._solve_ngrams(ngrams).expectations

    def expectations(self, f: AdditiveFunction) -> Array:
        if f.ngrams is None:
            return super().expectations(f)
        ngram_bounds = np.searchsorted(f.ngrams.starts, self.bounds)
        ngram_means = segment_sums(self.ngram_expectations(f.ngrams), ngram_bounds)
        return np.asarray(ngram_means + super().expectations(f._replace(ngrams=None)))

    def first_order(self, f: AdditiveFunction, coefficients: Array | None) -> ValueAndGradient:
        if f.ngrams is not None:
            nodes, single_edges = self._solve_ngrams(f.ngrams).linearised()
            f = AdditiveFunction(f.nodes + nodes, f.edges, single_edges=single_edges)
        return self._first_order_without_ngrams(f, coefficients)

    def covariances(self, f: AdditiveFunction, g: AdditiveFunction) -> Array:
        return super().covariances(self._less_token_means(f), self._less_token_means(g))

    def per_position(self, values: Array) -> Array:
        """Return a new (tokens, labels, labels) copy of an array shaped like the edge scores."""
        tables = values.reshape(-1, self.n_labels, self.n_labels)
        return np.broadcast_to(tables, (len(self.scores), self.n_labels, self.n_labels)).copy()

    @abstractmethod
    def from_positions(self, tables: Array) -> Array:
        """Return a gradient that has a table for each token as one shaped like the edge scores."""

    @abstractmethod
    def _forward_backward_with_edges(self, single_edges: SingleEdges) -> ForwardBackward:
        """Run forward-backward, and also fill in some single edges' values with their marginals."""

    def _first_order_without_ngrams(
        self, f: AdditiveFunction, coefficients: Array | None
    ) -> ValueAndGradient:
        """Run `first_order` on a function that may have single edges. A subclass may be faster."""
        return self._first_order_on_graphs(f, coefficients)

    def _first_order_on_graphs(
        self, f: AdditiveFunction, coefficients: Array | None
    ) -> ValueAndGradient:
        """Run `first_order` on the general recursions. Single edges need per-token tables."""
        if f.single_edges is None:
            return super().first_order(f, coefficients)
        f_edges = np.zeros(self.edge_scores.shape) if f.edges is None else f.edges
        f_tables = self.per_position(f_edges)
        edges = f.single_edges
        np.add.at(f_tables, (edges.tokens, edges.previous, edges.labels), edges.values)
        expanded = StructureBatch(
            self.scores,
            self.per_position(self.edge_scores).reshape(-1, self.n_labels),
            PerPositionLayout(self.bounds, self.n_labels),
            self.n_jobs,
        )
        expanded_f = AdditiveFunction(f.nodes, f_tables.reshape(-1, self.n_labels))
        means, gradient = expanded.first_order(expanded_f, coefficients)
        if gradient is not None:
            gradient = BatchGradient(gradient.nodes, self.from_positions(gradient.edges))
        return ValueAndGradient(means, gradient)

    def _decode(self, best_paths: Callable[[Array, Array, Array], BestPaths]) -> Paths:
        """Return what `best` does, by a method like `Transitions.best_paths`."""
        labels = np.empty(len(self.scores), np.int64)
        parts = self._map_bounds(lambda _, bounds: best_paths(self.scores, bounds, labels).scores)
        path_scores = np.concatenate(parts)
        require_paths(path_scores)
        arcs = labels  # Adding each row's offset in place saves a copy.
        arcs += np.arange(len(labels)) * self.n_labels
        return Paths(arcs, self.bounds, path_scores, np.arange(self.size + 1))

    def _map_bounds(self, function: Callable[[slice, Array], T]) -> list[T]:
        """Call a function on each shard's sequences and its part of the bounds, on threads."""

        def run(sequences: tuple[int, int]) -> T:
            first, stop = sequences
            return function(slice(first, stop), self.bounds[first : stop + 1])

        with Workers(self.n_jobs) as workers:
            return workers.map(run, self.shards(self._cells_per_shard))

    @property
    def _cells_per_shard(self) -> int:
        """The trellis's kernels are faster than the graph's, so a thread needs more work."""
        return 4 * CELLS_PER_SHARD

    def _solve_ngrams(self, ngrams: LabelNgrams) -> NgramExpectations:
        layout = NgramLayout(ngrams)
        self.keep_marginals(self._forward_backward_with_edges(layout.edges))
        require_paths(self.log_partitions)
        return NgramExpectations(layout, self.node_marginals)

    def _less_token_means(self, f: AdditiveFunction) -> AdditiveFunction:
        """Return f less each token's mean, which adds the same to every path and costs digits."""
        means = row_dots(self.node_marginals, f.nodes)
        return f._replace(nodes=f.nodes - means[:, None])


def _less_row_maxima(matrix: Array) -> Array:
    """Return a matrix less each row's largest entry. A row that is all -inf stays so."""
    maxima = matrix.max(axis=1, keepdims=True)
    return np.asarray(matrix - np.where(maxima > -np.inf, maxima, 0))
