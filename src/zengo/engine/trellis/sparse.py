"""Transitions that are a constant block and a short list of other pairs, as many labels give."""

from functools import partial
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.functions import NO_NGRAMS, Counted, LabelNgrams
from zengo.engine.histograms import Histograms
from zengo.engine.results import ForwardBackward
from zengo.engine.trellis.dense import ByDtype, DenseTransitions
from zengo.engine.trellis.kernels.entropy import subtract_mean_scores
from zengo.engine.trellis.kernels.interleaved import Outputs, run_interleaved
from zengo.engine.trellis.kernels.interleaved_counts import find_sparse_counts
from zengo.engine.trellis.kernels.sparse_matrix import PreparedSparseMatrix, SparsePattern
from zengo.engine.trellis.kernels.trellis import longest_length

#: A sequence of more tokens than this is likely to have no others of its length beside it.
_LONGEST_USUAL_LENGTH = 1000
#: For a sequence that runs alone, a label costs as much as so many listed pairs, and a listed pair
#: as much as so many cells of a full matrix.
_COST_OF_LABEL = 12
_COST_OF_PAIR = 8


class SparseTransitions(DenseTransitions):
    """A shared matrix whose forward-backward takes time by its labels and its listed pairs.

    Moments, samples and the other queries use the full matrix, as its base class does.
    """

    def __init__(
        self, matrix: Array, start: Array | None, end: Array | None, pattern: SparsePattern
    ) -> None:
        super().__init__(matrix, start, end)
        self._pattern = pattern
        self._sparse = ByDtype(partial(PreparedSparseMatrix, matrix, pattern))
        cost_alone = _COST_OF_PAIR * (len(pattern.previous) + _COST_OF_LABEL * self.n_labels)
        self._pays_alone = cost_alone < matrix.size

    def __reduce__(self) -> tuple[Any, ...]:
        return SparseTransitions, (self.matrix, self.start, self.end, self._pattern)

    def _try_forward_backward(
        self, scores: Array, bounds: Array, marginals: Array, weights: Array | None
    ) -> tuple[ForwardBackward, int]:
        needs_block = weights is not None and not self._pattern.lists_every_gradient
        if needs_block or not self._suits(bounds):
            return super()._try_forward_backward(scores, bounds, marginals, weights)

        prepared = self._sparse[scores.dtype]
        outputs = Outputs(np.empty(len(bounds) - 1), marginals)
        if weights is None:
            run_interleaved(prepared, scores, bounds, np.ones(len(bounds) - 1), NO_NGRAMS, outputs)
            edge_marginals: Array = np.empty((0, self.n_labels))
        else:
            outputs = outputs._replace(pair_sums=np.zeros(len(prepared.backward.rows.values)))
            run_interleaved(prepared, scores, bounds, weights, NO_NGRAMS, outputs)
            edge_marginals = np.zeros(self.matrix.shape)
            listed = outputs.pair_sums[prepared.pair_entries] * prepared.listed_factors
            edge_marginals[self._pattern.previous, self._pattern.following] = listed
        n_skipped = int(np.isnan(outputs.log_partitions).sum())
        return ForwardBackward(outputs.log_partitions, marginals, edge_marginals), n_skipped

    def log_partitions(self, scores: Array, bounds: Array) -> Array:
        if not self._suits(bounds):
            return super().log_partitions(scores, bounds)
        return self.forward_backward(scores, bounds, scores).log_partitions

    def _suits(self, bounds: Array) -> bool:
        """Tell whether the sparse kernel is the quicker for these sequences."""
        return self._pays_alone or longest_length(bounds) <= _LONGEST_USUAL_LENGTH

    def _try_ngram_probabilities(
        self, scores: Array, bounds: Array, ngrams: LabelNgrams
    ) -> tuple[Array, int]:
        probabilities = np.full(len(ngrams.starts), np.nan)
        no_marginals = np.empty((0, 0), scores.dtype)
        outputs = Outputs(
            np.empty(len(bounds) - 1), no_marginals, ngram_probabilities=probabilities
        )
        weights = np.ones(len(bounds) - 1)
        run_interleaved(self._sparse[scores.dtype], scores, bounds, weights, ngrams, outputs)
        return probabilities, int(np.isnan(probabilities).sum())

    def _try_entropies(self, scores: Array, bounds: Array) -> Array:
        prepared = self._sparse[scores.dtype]
        n_sequences = len(bounds) - 1
        outputs = Outputs(
            log_partitions=np.empty(n_sequences),
            marginals=np.zeros((len(scores), self.n_labels), scores.dtype),
            pair_sums=np.zeros(len(prepared.backward.rows.values)),
            pair_means=np.zeros(n_sequences),
        )
        run_interleaved(prepared, scores, bounds, np.ones(n_sequences), NO_NGRAMS, outputs)
        n_transitions = np.maximum(np.diff(bounds) - 1, 0)
        entropies: Array = outputs.log_partitions - outputs.pair_means
        entropies -= n_transitions * self._pattern.block_score
        subtract_mean_scores(scores, outputs.marginals, bounds, entropies)
        return entropies

    def count_distributions(self, scores: Array, bounds: Array, counted: Counted) -> Histograms:
        found = None
        if counted.pairs is None and longest_length(bounds) <= _LONGEST_USUAL_LENGTH:
            scores = scores.astype(np.float64, copy=False)
            found = find_sparse_counts(self._sparse[scores.dtype], scores, bounds, counted.labels)
        return super().count_distributions(scores, bounds, counted) if found is None else found

    def _rounded_matrix(self, dtype: np.dtype[np.floating]) -> Array:
        if self._pattern.lists_every_gradient:
            return self._sparse[dtype].rounded_matrix
        return super()._rounded_matrix(dtype)

    def _pattern_for_gradients(self) -> SparsePattern:
        if self._pattern.lists_every_gradient:
            return self._pattern
        return super()._pattern_for_gradients()
