"""Transitions that are one full matrix, shared by every token."""

from collections.abc import Iterable, Iterator

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.filtering import filter_forward
from zengo.engine.likelihood import path_losses
from zengo.engine.links import Links
from zengo.engine.results import BestPaths, FilterResult, ForwardBackward, Losses
from zengo.engine.trellis.transitions import Transitions
from zengo.engine.trellis.trellis import Trellis


class DenseTransitions(Transitions):
    """A (labels, labels) matrix, on the vectorised kernels."""

    def __init__(self, matrix: Array, start: Array | None = None, end: Array | None = None) -> None:
        super().__init__(matrix, start, end)
        self._trellises: dict[np.dtype, Trellis] = {}

    def _trellis(self, scores: Array) -> Trellis:
        if scores.dtype not in self._trellises:
            self._trellises[scores.dtype] = Trellis(self.matrix, scores.dtype)
        return self._trellises[scores.dtype]

    def best_paths(self, scores: Array, bounds: Array, out: Array | None = None) -> BestPaths:
        labels = np.empty(len(scores), np.int64) if out is None else out
        return BestPaths(labels, self._trellis(scores).viterbi(scores, bounds, labels))

    def forward_backward(
        self, scores: Array, bounds: Array, out: Array | None = None, weights: Array | None = None
    ) -> ForwardBackward:
        out = np.empty((len(scores), self.n_labels), scores.dtype) if out is None else out
        log_partitions, pairs = self._trellis(scores).forward_backward(scores, bounds, out, weights)
        return ForwardBackward(log_partitions, out, pairs)

    def log_partitions(self, scores: Array, bounds: Array) -> Array:
        return self._trellis(scores).log_partitions(scores, bounds)

    def path_losses(
        self, scores: Array, bounds: Array, labels: Array, weights: Array, margin: float = 0.0
    ) -> Losses:
        return Losses(*path_losses(self._trellis(scores), scores, bounds, labels, weights, margin))

    def filter(self, scores: Array, log_prior: Array) -> FilterResult:
        return FilterResult(*filter_forward(scores, self.matrix, log_prior))

    def stream_best_path(self, rows: Iterable[Array]) -> Iterator[int]:
        return Links(self.matrix, self.start, self.end).settled(rows)

    def sum_positions(self, values: Array) -> Array:
        return values
