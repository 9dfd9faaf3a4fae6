"""Transitions that have a table for each token."""

from collections.abc import Iterable, Iterator

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.batches.chain_batch import ChainBatch
from zengo.engine.batches.layouts import PerPositionLayout
from zengo.engine.functions import SingleEdges
from zengo.engine.paths import Paths
from zengo.engine.results import BestPaths, FilterResult, ForwardBackward, Losses
from zengo.engine.trellis.kernels.likelihood import find_path_losses
from zengo.engine.trellis.kernels.marginals import finish_in_log_space
from zengo.engine.trellis.kernels.per_position import fill_best_paths, fill_marginals
from zengo.engine.trellis.transitions import Transitions

_NO_STREAMS = "a stream needs transitions that all of its tokens share"


class PerPositionTransitions(Transitions):
    """An array of shape (n_tokens, n_labels, n_labels), whose table t leads into token t.

    It belongs to one batch of sequences. The recursions are in float64, whatever the scores are.
    """

    def best_paths(self, scores: Array, bounds: Array, out: Array | None = None) -> BestPaths:
        labels = np.empty(len(scores), np.int64) if out is None else out
        return BestPaths(labels, fill_best_paths(self.matrix, _in_float64(scores), bounds, labels))

    def forward_backward(
        self, scores: Array, bounds: Array, out: Array | None = None, weights: Array | None = None
    ) -> ForwardBackward:
        result = ForwardBackward(
            log_partitions=np.empty(len(bounds) - 1),
            marginals=np.empty((len(scores), self.n_labels)),
            edge_marginals=np.zeros((0, 0, 0) if weights is None else self.matrix.shape),
        )
        self.fill(result, _in_float64(scores), bounds, weights)
        if out is None:
            return result
        rows = slice(bounds[0], bounds[-1])
        out[rows, : self.n_labels] = result.marginals[rows]
        return result._replace(marginals=out)

    def fill(
        self, result: ForwardBackward, scores: Array, bounds: Array, weights: Array | None
    ) -> None:
        """Do as `forward_backward`, in arrays that threads may share."""
        weights = np.ones(len(bounds) - 1) if weights is None else weights
        fill_marginals(self.matrix, scores, bounds, weights, result)
        if np.isnan(result.log_partitions).any():
            finish_in_log_space(self.matrix, scores, bounds, weights, result)

    def log_partitions(self, scores: Array, bounds: Array) -> Array:
        return self.forward_backward(scores, bounds).log_partitions

    def path_losses(
        self, scores: Array, bounds: Array, labels: Array, weights: Array, margin: float = 0.0
    ) -> Losses:
        return find_path_losses(
            self.forward_backward, self.matrix, scores, bounds, labels, weights, margin
        )

    def filter(self, scores: Array, log_prior: Array) -> FilterResult:
        raise NotImplementedError(_NO_STREAMS)

    def stream_best_path(self, rows: Iterable[Array]) -> Iterator[int]:
        raise NotImplementedError(_NO_STREAMS)

    def sum_positions(self, values: Array) -> Array:
        return np.asarray(values.sum(axis=0))

    def make_batch(self, scores: Array, bounds: Array, n_jobs: int | None) -> ChainBatch:
        layout = PerPositionLayout(bounds, self.n_labels)
        return PerPositionBatch(scores, self.matrix.reshape(-1, self.n_labels), layout, n_jobs)


def _in_float64(scores: Array) -> Array:
    return np.ascontiguousarray(scores, np.float64)


class PerPositionBatch(ChainBatch):
    """A batch of chains whose edge scores have `n_labels` rows for each token."""

    @property
    def _transitions(self) -> PerPositionTransitions:
        return PerPositionTransitions(self.edge_scores.reshape(-1, self.n_labels, self.n_labels))

    def best(self) -> Paths:
        return self._decode(self._transitions.best_paths)

    def forward_backward(self, weights: Array | None = None) -> ForwardBackward:
        transitions = self._transitions
        log_partitions = np.empty(self.size)
        marginals = np.empty(self.scores.shape)
        tables = np.zeros((0, 0, 0) if weights is None else transitions.matrix.shape)

        def solve(sequences: slice, bounds: Array) -> None:
            result = ForwardBackward(log_partitions[sequences], marginals, tables)
            shard_weights = None if weights is None else weights[sequences]
            transitions.fill(result, self.scores, bounds, shard_weights)

        self._map_bounds(solve)
        return ForwardBackward(log_partitions, marginals, tables.reshape(-1, self.n_labels))

    def from_positions(self, tables: Array) -> Array:
        return tables.reshape(self.edge_scores.shape)

    def _forward_backward_with_edges(self, single_edges: SingleEdges) -> ForwardBackward:
        result = self.forward_backward(np.ones(self.size))
        rows = self.layout.edge_rows(single_edges.tokens, single_edges.previous)
        single_edges.values[:] = result.edge_marginals[rows, single_edges.labels]
        return result
