"""Transitions that have a table for each token."""

from collections.abc import Iterable, Iterator

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.results import BestPaths, FilterResult, ForwardBackward, Losses
from zengo.engine.trellis.transitions import Transitions


class PerPositionTransitions(Transitions):
    """A (tokens, labels, labels) array, on the general recursions."""

    def best_paths(self, scores: Array, bounds: Array, out: Array | None = None) -> BestPaths:
        paths = self.chain(scores, bounds, 1).batch.best()
        return BestPaths(np.remainder(paths.arcs, self.n_labels, out=out), paths.scores)

    def forward_backward(
        self, scores: Array, bounds: Array, out: Array | None = None, weights: Array | None = None
    ) -> ForwardBackward:
        totals, marginals, pairs = self.chain(scores, bounds, 1).batch.marginals(weights)
        if out is not None:
            out[:, : self.n_labels] = marginals
            marginals = out
        return ForwardBackward(totals, marginals, pairs.reshape(self.matrix.shape))

    def log_partitions(self, scores: Array, bounds: Array) -> Array:
        return self.forward_backward(scores, bounds).log_partitions

    def path_losses(
        self, scores: Array, bounds: Array, labels: Array, weights: Array, margin: float = 0.0
    ) -> Losses:
        if margin:
            scores[np.arange(len(labels)), labels] -= margin
        logs, gradient = self.chain(scores, bounds, 1).log_prob(labels, gradient=-weights)
        scores[:, : self.n_labels] = gradient.scores
        return Losses(-logs, gradient.transitions)

    def filter(self, scores: Array, log_prior: Array) -> FilterResult:
        raise NotImplementedError("a stream needs transitions that all tokens share")

    def stream_best_path(self, rows: Iterable[Array]) -> Iterator[int]:
        raise NotImplementedError("a stream needs transitions that all tokens share")

    def sum_positions(self, values: Array) -> Array:
        return np.asarray(values.sum(axis=0))
