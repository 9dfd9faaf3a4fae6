"""Transitions that are one full matrix, which every token shares."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from zengo.base.arrays import Array, take_segments
from zengo.base.lazy import lazy
from zengo.engine.functions import Counted, LabelNgrams
from zengo.engine.histograms import Histograms
from zengo.engine.results import BestPaths, FilterResult, ForwardBackward, Losses
from zengo.engine.trellis.kernels.counts import find_count_distributions
from zengo.engine.trellis.kernels.entropy import find_entropies
from zengo.engine.trellis.kernels.filtering import filter_rows
from zengo.engine.trellis.kernels.likelihood import find_path_losses
from zengo.engine.trellis.kernels.marginals import (
    allows_forward_only,
    find_log_partitions,
    finish_in_log_space,
    try_marginals,
)
from zengo.engine.trellis.kernels.ngrams import find_ngram_probabilities
from zengo.engine.trellis.kernels.pruned_viterbi import ScoreRanges, find_pruned_paths
from zengo.engine.trellis.kernels.trellis import PreparedMatrix
from zengo.engine.trellis.kernels.viterbi import find_best_paths
from zengo.engine.trellis.streaming import stream_best_path
from zengo.engine.trellis.transitions import Transitions

if TYPE_CHECKING:
    from zengo.engine.batches.chain_batch import ChainBatch
    from zengo.engine.trellis.kernels.sparse_matrix import PreparedSparseMatrix, SparsePattern

T = TypeVar("T")


class ByDtype(dict[np.dtype[np.floating], T]):
    """A layout for each type of float, made when that type is first used."""

    def __init__(self, lay_out: Callable[[np.dtype[np.floating]], T]) -> None:
        self._lay_out = lay_out

    def __missing__(self, dtype: np.dtype[np.floating]) -> T:
        layout = self[dtype] = self._lay_out(dtype)
        return layout


class DenseTransitions(Transitions):
    """A matrix of shape (n_labels, n_labels), on the vectorised kernels.

    A method whose name starts with `_try` runs a kernel, which gives NaN for a sequence that breaks
    the bound on underflow. Its public method then finishes such sequences in a wider range.
    """

    def __init__(self, matrix: Array, start: Array | None = None, end: Array | None = None) -> None:
        super().__init__(matrix, start, end)
        self.prepared = prepared = ByDtype(partial(PreparedMatrix, matrix))
        self._ranges = ByDtype(lambda dtype: ScoreRanges.of(prepared[dtype]))

    def best_paths(self, scores: Array, bounds: Array, out: Array | None = None) -> BestPaths:
        labels = np.empty(len(scores), np.int64) if out is None else out
        prepared = self.prepared[scores.dtype]
        ranges = self._ranges[scores.dtype]
        if ranges is None:
            return BestPaths(labels, find_best_paths(prepared, scores, bounds, labels))
        return BestPaths(labels, find_pruned_paths(prepared, ranges, scores, bounds, labels))

    def forward_backward(
        self, scores: Array, bounds: Array, out: Array | None = None, weights: Array | None = None
    ) -> ForwardBackward:
        marginals = np.empty((len(scores), self.n_labels), scores.dtype) if out is None else out
        result, n_skipped = self._try_forward_backward(scores, bounds, marginals, weights)
        if n_skipped and scores.dtype == np.float32:
            self._finish_in_float64(scores, bounds, weights, result)
        elif n_skipped:
            finish_in_log_space(self.matrix, scores, bounds, weights, result)
        return result

    def _try_forward_backward(
        self, scores: Array, bounds: Array, marginals: Array, weights: Array | None
    ) -> tuple[ForwardBackward, int]:
        return try_marginals(self.prepared[scores.dtype], scores, bounds, marginals, weights)

    def _finish_in_float64(
        self, scores: Array, bounds: Array, weights: Array | None, result: ForwardBackward
    ) -> None:
        """Complete a result for the sequences that were beyond the range of float32."""
        sequences = np.flatnonzero(np.isnan(result.log_partitions))
        own_bounds, tokens = take_segments(bounds, sequences)
        own_weights = None if weights is None else weights[sequences]
        own = self.forward_backward(
            scores[tokens].astype(np.float64), own_bounds, None, own_weights
        )
        result.log_partitions[sequences] = own.log_partitions
        result.marginals[tokens, : self.n_labels] = own.marginals
        result.edge_marginals[:] += own.edge_marginals

    def ngram_probabilities(self, scores: Array, bounds: Array, ngrams: LabelNgrams) -> Array:
        probabilities, n_skipped = self._try_ngram_probabilities(scores, bounds, ngrams)
        if n_skipped:
            in_log_space = super().ngram_probabilities(scores, bounds, ngrams)
            return np.where(np.isnan(probabilities), in_log_space, probabilities)
        return probabilities

    def _try_ngram_probabilities(
        self, scores: Array, bounds: Array, ngrams: LabelNgrams
    ) -> tuple[Array, int]:
        return find_ngram_probabilities(self.prepared[scores.dtype], scores, bounds, ngrams)

    def entropies(self, scores: Array, bounds: Array) -> Array:
        entropies = self._try_entropies(scores, bounds)
        if np.isnan(entropies).any():
            entropies = np.where(np.isnan(entropies), super().entropies(scores, bounds), entropies)
        return np.maximum(entropies, 0)

    def _try_entropies(self, scores: Array, bounds: Array) -> Array:
        return find_entropies(self.prepared[scores.dtype], scores, bounds)

    def count_distributions(self, scores: Array, bounds: Array, counted: Counted) -> Histograms:
        scores = scores.astype(np.float64, copy=False)  # Its smallest terms are beyond float32.
        found = find_count_distributions(self.prepared[scores.dtype], scores, bounds, counted)
        return super().count_distributions(scores, bounds, counted) if found is None else found

    def log_partitions(self, scores: Array, bounds: Array) -> Array:
        prepared = self.prepared[scores.dtype]
        if allows_forward_only(prepared):
            return find_log_partitions(prepared, scores, bounds)
        return self.forward_backward(scores, bounds, scores).log_partitions

    def path_losses(
        self, scores: Array, bounds: Array, labels: Array, weights: Array, margin: float = 0.0
    ) -> Losses:
        rounded = self._rounded_matrix(scores.dtype)
        return find_path_losses(
            self.forward_backward, rounded, scores, bounds, labels, weights, margin
        )

    def _rounded_matrix(self, dtype: np.dtype[np.floating]) -> Array:
        return self.prepared[dtype].rounded_matrix

    @lazy
    def listed_pairs(self) -> "PreparedSparseMatrix":
        """The matrix in the units of `prepared`, with every pair listed that needs a gradient."""
        from zengo.engine.trellis.kernels.sparse_matrix import PreparedSparseMatrix

        shift = self.prepared[np.dtype(np.float64)].shift
        return PreparedSparseMatrix(self.matrix, self._pattern_for_gradients(), np.float64, shift)

    def _pattern_for_gradients(self) -> "SparsePattern":
        from zengo.engine.trellis.kernels.sparse_matrix import SparsePattern

        return SparsePattern.of(self.matrix, is_learnt=np.ones(self.matrix.shape, bool))

    def filter(self, scores: Array, log_prior: Array) -> FilterResult:
        return filter_rows(self.matrix, scores, log_prior)

    def stream_best_path(self, rows: Iterable[Array]) -> Iterator[int]:
        return stream_best_path(self, rows)

    def sum_positions(self, values: Array) -> Array:
        return values

    def make_batch(self, scores: Array, bounds: Array, n_jobs: int | None) -> "ChainBatch":
        # A batch needs the rest of the engine, which decoding starts sooner without.
        from zengo.engine.trellis.dense_batch import make_dense_batch

        return make_dense_batch(scores, self, bounds, n_jobs)
