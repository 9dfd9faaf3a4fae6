"""Transitions that are one full matrix, which every token shares."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.functions import LabelNgrams
from zengo.engine.results import BestPaths, FilterResult, ForwardBackward, Losses
from zengo.engine.trellis.kernels.filtering import filter_rows
from zengo.engine.trellis.kernels.likelihood import find_path_losses
from zengo.engine.trellis.kernels.marginals import find_log_partitions, find_marginals
from zengo.engine.trellis.kernels.ngrams import find_ngram_probabilities
from zengo.engine.trellis.kernels.trellis import PreparedMatrix
from zengo.engine.trellis.kernels.viterbi import find_best_paths
from zengo.engine.trellis.streaming import stream_best_path
from zengo.engine.trellis.transitions import Transitions

if TYPE_CHECKING:
    from zengo.engine.batches.chain_batch import ChainBatch


class _PreparedByDtype(dict[np.dtype[np.floating], PreparedMatrix]):
    """A matrix laid out in each type of float that it has been used with."""

    def __init__(self, matrix: Array) -> None:
        self._matrix = matrix

    def __missing__(self, dtype: np.dtype[np.floating]) -> PreparedMatrix:
        prepared = self[dtype] = PreparedMatrix(self._matrix, dtype)
        return prepared


class DenseTransitions(Transitions):
    """A matrix of shape (n_labels, n_labels), on the vectorised kernels."""

    def __init__(self, matrix: Array, start: Array | None = None, end: Array | None = None) -> None:
        super().__init__(matrix, start, end)
        self._prepared_by_dtype = _PreparedByDtype(matrix)

    def best_paths(self, scores: Array, bounds: Array, out: Array | None = None) -> BestPaths:
        labels = np.empty(len(scores), np.int64) if out is None else out
        path_scores = find_best_paths(self._prepared_by_dtype[scores.dtype], scores, bounds, labels)
        return BestPaths(labels, path_scores)

    def forward_backward(
        self, scores: Array, bounds: Array, out: Array | None = None, weights: Array | None = None
    ) -> ForwardBackward:
        marginals = np.empty((len(scores), self.n_labels), scores.dtype) if out is None else out
        return find_marginals(
            self._prepared_by_dtype[scores.dtype], scores, bounds, marginals, weights
        )

    def ngram_probabilities(self, scores: Array, bounds: Array, ngrams: LabelNgrams) -> Array:
        prepared = self._prepared_by_dtype[scores.dtype]
        probabilities, n_skipped = find_ngram_probabilities(prepared, scores, bounds, ngrams)
        if n_skipped:
            in_log_space = super().ngram_probabilities(scores, bounds, ngrams)
            return np.where(np.isnan(probabilities), in_log_space, probabilities)
        return probabilities

    def log_partitions(self, scores: Array, bounds: Array) -> Array:
        return find_log_partitions(self._prepared_by_dtype[scores.dtype], scores, bounds)

    def path_losses(
        self, scores: Array, bounds: Array, labels: Array, weights: Array, margin: float = 0.0
    ) -> Losses:
        prepared = self._prepared_by_dtype[scores.dtype]
        return find_path_losses(prepared, scores, bounds, labels, weights, margin)

    def filter(self, scores: Array, log_prior: Array) -> FilterResult:
        return filter_rows(self.matrix, scores, log_prior)

    def stream_best_path(self, rows: Iterable[Array]) -> Iterator[int]:
        return stream_best_path(self, rows)

    def sum_positions(self, values: Array) -> Array:
        return values

    @staticmethod
    def make_batch(scores: Array, matrix: Array, bounds: Array, n_jobs: int | None) -> "ChainBatch":
        # A batch needs the rest of the engine, which decoding starts sooner without.
        from zengo.engine.trellis.dense_batch import make_dense_batch

        return make_dense_batch(scores, matrix, bounds, n_jobs)
