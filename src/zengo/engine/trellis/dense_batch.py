"""`DenseBatch`: chains that share a matrix, on the vectorised kernels wherever they apply.

Where a kernel does not apply, or a sequence is beyond its range, the general recursions take over.
"""

from collections.abc import Iterable
from functools import reduce
from typing import TYPE_CHECKING, Self, cast

import numpy as np

from zengo import engine
from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.engine.batches.chain_batch import ChainBatch
from zengo.engine.batches.layouts import ChainLayout
from zengo.engine.batches.structure_batch import SubBatch
from zengo.engine.functions import NO_SINGLE_EDGES, AdditiveFunction, SingleEdges
from zengo.engine.paths import Paths, require_paths
from zengo.engine.results import BatchGradient, ForwardBackward, TiltedMeans, ValueAndGradient
from zengo.engine.trellis.kernels.covariance import allows_one_pass, find_covariances
from zengo.engine.trellis.kernels.hessian import hessian_pass
from zengo.engine.trellis.kernels.marginals import finish_in_log_space, try_marginals
from zengo.engine.trellis.kernels.tilts import TILTS_PER_PASS, tilted_passes
from zengo.engine.trellis.kernels.trellis import PreparedMatrix

if TYPE_CHECKING:
    from zengo.engine.trellis.dense import DenseTransitions

_FEWEST_TOKENS_PER_SHARD = 2048
_MOST_TILTED_CELLS = 1 << 20  # Of one sequence. Each takes 384 bytes in the tilted tables.


def make_dense_batch(
    scores: Array, transitions: "DenseTransitions", bounds: Array, n_jobs: int | None
) -> "DenseBatch":
    """Return the batch of some chains that share these transitions."""
    layout = ChainLayout(bounds, transitions.n_labels)
    batch = DenseBatch(scores, transitions.matrix, layout, n_jobs)
    batch.transitions = transitions
    return batch


class DenseBatch(ChainBatch):
    """A batch of chains whose edge scores are one (n_labels, n_labels) matrix."""

    @lazy
    def transitions(self) -> "DenseTransitions":
        """The matrix, which chooses the kernels for paths and marginals. It may be sparse."""
        return cast("DenseTransitions", engine.make_transitions(self.edge_scores))

    @property
    def _prepared(self) -> PreparedMatrix:
        return self.transitions.prepared[self.scores.dtype]

    @property
    def _cells_per_shard(self) -> int:
        """With many labels, a shard still needs enough sequences to fill a step's lanes."""
        return max(super()._cells_per_shard, _FEWEST_TOKENS_PER_SHARD * self.n_labels)

    def take(self, chosen: Array, n_jobs: int | None) -> SubBatch[Self]:
        taken = super().take(chosen, n_jobs)
        taken.batch.transitions = self.transitions
        return taken

    def best(self) -> Paths:
        return self._decode(self.transitions.best_paths)

    def forward_backward(self, weights: Array | None = None) -> ForwardBackward:
        return self._forward_backward(weights, NO_SINGLE_EDGES)

    def covariances(self, f: AdditiveFunction, g: AdditiveFunction) -> Array:
        def solve(sequences: slice, bounds: Array) -> Array:
            return find_covariances(self._prepared, self.scores, bounds, f.nodes, g.nodes)

        if f.edges is None and g.edges is None and allows_one_pass(self.edge_scores):
            covariances = np.concatenate(self._map_bounds(solve))
            if np.isfinite(covariances).all():
                return covariances
        return super().covariances(f, g)

    def tilts_per_pass(self, f: AdditiveFunction, g: AdditiveFunction) -> int:
        return TILTS_PER_PASS if self._can_tilt_together(f, g) else 1

    def tilted_means(self, f: AdditiveFunction, g: AdditiveFunction, tilts: Array) -> TiltedMeans:
        result = self._tilt_together(f, g, tilts, None)
        if result is None:
            return super().tilted_means(f, g, tilts)
        means, _ = result
        return means

    def tilted_gradient(
        self, f: AdditiveFunction, g: AdditiveFunction, tilts: Array, coefficients: Array
    ) -> BatchGradient:
        result = self._tilt_together(f, g, tilts, coefficients)
        if result is None:
            return super().tilted_gradient(f, g, tilts, coefficients)
        _, gradient = result
        return gradient

    def from_positions(self, tables: Array) -> Array:
        return np.asarray(
            tables.reshape(len(self.scores), self.n_labels, self.n_labels).sum(axis=0)
        )

    def _forward_backward_with_edges(self, single_edges: SingleEdges) -> ForwardBackward:
        return self._forward_backward(None, single_edges)

    def _forward_backward(
        self, weights: Array | None, single_edges: SingleEdges
    ) -> ForwardBackward:
        marginals = np.empty(self.scores.shape)

        def solve(sequences: slice, bounds: Array) -> ForwardBackward:
            shard_weights = None if weights is None else weights[sequences]
            shard_edges = single_edges.within(bounds)
            if not len(shard_edges.tokens):
                return self.transitions.forward_backward(
                    self.scores, bounds, marginals, shard_weights
                )
            result, n_skipped = try_marginals(
                self._prepared, self.scores, bounds, marginals, shard_weights, shard_edges
            )
            if n_skipped:
                finish_in_log_space(
                    self.edge_scores, self.scores, bounds, shard_weights, result, shard_edges
                )
            return result

        parts = self._map_bounds(solve)
        if len(parts) == 1:
            return parts[0]
        log_partitions = np.concatenate([part.log_partitions for part in parts])
        edge_marginals = _added(part.edge_marginals for part in parts)
        return ForwardBackward(log_partitions, marginals, edge_marginals)

    def _first_order_without_ngrams(
        self, f: AdditiveFunction, coefficients: Array | None
    ) -> ValueAndGradient:
        score_gradient = np.empty((0, 0) if coefficients is None else self.scores.shape)
        single_edges = f.single_edges or NO_SINGLE_EDGES

        def solve(sequences: slice, bounds: Array) -> tuple[Array, Array]:
            shard_f = f._replace(single_edges=single_edges.within(bounds))
            shard_coefficients = (
                np.empty((0, 2)) if coefficients is None else coefficients[sequences]
            )
            return hessian_pass(
                self._prepared, self.scores, bounds, shard_f, shard_coefficients, score_gradient
            )

        mean_parts, edge_gradient_parts = zip(*self._map_bounds(solve), strict=True)
        gradient = BatchGradient(score_gradient, _added(edge_gradient_parts))
        result = ValueAndGradient(
            np.concatenate(mean_parts), None if coefficients is None else gradient
        )
        skipped = np.flatnonzero(np.isnan(result.values))
        if len(skipped):
            self._finish_in_log_space(f, coefficients, skipped, result)
        return result

    def _finish_in_log_space(
        self,
        f: AdditiveFunction,
        coefficients: Array | None,
        skipped: Array,
        result: ValueAndGradient,
    ) -> None:
        """Complete the result of `first_order` for the sequences that the Hessian pass skipped."""
        require_paths(self.log_partitions)
        rest, rows, edge_rows = self.take(skipped, self.n_jobs)
        rest_coefficients = None if coefficients is None else coefficients[skipped]
        means, gradient = rest._first_order_on_graphs(f.take(rows, edge_rows), rest_coefficients)
        result.values[skipped] = means
        if result.gradient is not None and gradient is not None:
            result.gradient.nodes[rows] = gradient.nodes
            result.gradient.edges[:] += gradient.edges

    def _can_tilt_together(self, f: AdditiveFunction, g: AdditiveFunction) -> bool:
        if f.edges is not None or g.edges is not None:
            return False
        return bool(np.diff(self.bounds).max(initial=0) * self.n_labels <= _MOST_TILTED_CELLS)

    def _tilt_together(
        self, f: AdditiveFunction, g: AdditiveFunction, tilts: Array, coefficients: Array | None
    ) -> tuple[TiltedMeans, BatchGradient] | None:
        """Return the tilted kernel's results, or None if it cannot give them all."""
        if not self._can_tilt_together(f, g):
            return None
        sparse = self.transitions.listed_pairs
        return tilted_passes(
            self._prepared, sparse, self.scores, self.bounds, f, g, tilts, coefficients
        )


def _added(arrays: Iterable[Array]) -> Array:
    """Return the sum of some arrays, taken in order."""
    return reduce(np.add, arrays)
