"""Transitions that have a table for each token, on the general recursions."""

from collections.abc import Iterable, Iterator

import numpy as np

from zengo.base.array_checks import checked_scores
from zengo.base.arrays import Array
from zengo.engine.batches.chain_batch import ChainBatch
from zengo.engine.batches.information import path_log_probabilities
from zengo.engine.batches.layouts import PerPositionLayout
from zengo.engine.functions import SingleEdges
from zengo.engine.results import BestPaths, FilterResult, ForwardBackward, Losses
from zengo.engine.trellis.transitions import Transitions

_NO_STREAMS = "a stream needs transitions that all of its tokens share"


class PerPositionTransitions(Transitions):
    """An array of shape (n_tokens, n_labels, n_labels), whose table t leads into token t.

    It belongs to one batch of sequences, so the bounds must cover all of its tokens.
    """

    def best_paths(self, scores: Array, bounds: Array, out: Array | None = None) -> BestPaths:
        batch = self._batch(scores, bounds)
        paths = batch.search(1)
        has_path = np.diff(paths.structure_bounds) > 0
        path_scores = np.full(batch.size, -np.inf)
        path_scores[has_path] = paths.scores
        labels = np.empty(len(scores), np.int64) if out is None else out
        labels[:] = 0
        labels[np.repeat(has_path, np.diff(bounds))] = batch.labels_of(paths)
        return BestPaths(labels, path_scores)

    def forward_backward(
        self, scores: Array, bounds: Array, out: Array | None = None, weights: Array | None = None
    ) -> ForwardBackward:
        result = self._batch(scores, bounds).forward_backward(weights)
        marginals = result.marginals
        if out is not None:
            out[:, : self.n_labels] = marginals
            marginals = out
        edge_marginals = result.edge_marginals.reshape(self.matrix.shape)
        return ForwardBackward(result.log_partitions, marginals, edge_marginals)

    def log_partitions(self, scores: Array, bounds: Array) -> Array:
        return self._batch(scores, bounds).log_partitions

    def path_losses(
        self, scores: Array, bounds: Array, labels: Array, weights: Array, margin: float = 0.0
    ) -> Losses:
        if margin:
            scores[np.arange(len(labels)), labels] -= margin
        batch = self._batch(scores, bounds)
        values, gradient = path_log_probabilities(batch, batch.path_indices(labels), -weights)
        assert gradient is not None
        scores[:, : self.n_labels] = gradient.nodes
        return Losses(-values, gradient.edges.reshape(self.matrix.shape))

    def filter(self, scores: Array, log_prior: Array) -> FilterResult:
        raise NotImplementedError(_NO_STREAMS)

    def stream_best_path(self, rows: Iterable[Array]) -> Iterator[int]:
        raise NotImplementedError(_NO_STREAMS)

    def sum_positions(self, values: Array) -> Array:
        return np.asarray(values.sum(axis=0))

    @staticmethod
    def make_batch(scores: Array, matrix: Array, bounds: Array, n_jobs: int | None) -> ChainBatch:
        n_labels = matrix.shape[-1]
        layout = PerPositionLayout(bounds, n_labels)
        return PerPositionBatch(scores, matrix.reshape(-1, n_labels), layout, n_jobs)

    def _batch(self, scores: Array, bounds: Array) -> ChainBatch:
        # Unlike the vectorised kernels, the general recursions must never be given NaN.
        scores = checked_scores("scores", scores[:, : self.n_labels])
        matrix = checked_scores("transitions", self.matrix)
        return self.make_batch(scores, matrix, bounds, n_jobs=1)


class PerPositionBatch(ChainBatch):
    """A batch of chains whose edge scores have `n_labels` rows for each token."""

    def from_positions(self, tables: Array) -> Array:
        return tables.reshape(self.edge_scores.shape)

    def _forward_backward_with_edges(self, single_edges: SingleEdges) -> ForwardBackward:
        result = self.forward_backward(np.ones(self.size))
        rows = self.layout.edge_rows(single_edges.tokens, single_edges.previous)
        single_edges.values[:] = result.edge_marginals[rows, single_edges.labels]
        return result
