"""Passes of the online kernel over one batch, and what the kernel leaves for Python to do."""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.simd import padded_width
from zengo.crf.online.layout import (
    NO_SLOT,
    OnlineData,
    WeightMatrices,
    allocate_scratch,
    padded_zeros,
    slots_of_features,
)
from zengo.crf.online.updates import (
    L2SGD,
    LOSS,
    SCALE,
    SMALLEST_SCALE,
    UpdateRule,
    learn_sequences,
)
from zengo.crf.training.design_matrix import TRAINING_DTYPE, DesignMatrix
from zengo.crf.training.feature_selection import SelectedFeatures
from zengo.crf.training.shards import TrainingShard
from zengo.engine import make_transitions


class EpochRunner:
    """Makes passes over one batch, which change its own copy of the selected features' weights.

    `values` and `auxiliary` are those of `WeightMatrices`, with an element for each feature.

    Attributes
    ----------
    sequences : ndarray
        The indices of the sequences that have tokens.
    weights : WeightMatrices
        The current weights.
    rescaling : float
        The product of the lazy scales that have been multiplied into those weights. Every weight
        of the model that is not among them must be multiplied by it too.
    """

    def __init__(
        self, shard: TrainingShard, selected: SelectedFeatures, values: Array, auxiliary: Array
    ) -> None:
        design = DesignMatrix(shard.state_features.matrix, selected)
        gold = shard.gold
        width = padded_width(design.n_labels, TRAINING_DTYPE)
        self.sequences = np.flatnonzero(np.diff(gold.bounds))
        self.rescaling = 1.0
        self._data = OnlineData(
            bounds=gold.bounds,
            gold=gold.ids,
            sequence_weights=gold.weights,
            entries=design.entries,
            sparse_bounds=design.entries.sparse_cells.searchsorted(gold.bounds * width),
            first_transition_row=design.n_dense_rows,
            n_labels=design.n_labels,
        )
        self._initial_values = values
        self._initial_auxiliary = auxiliary
        self._slots = slots_of_features(design, selected, width)

        n_rows = design.n_dense_rows + design.n_labels + len(design.weight_ids) // width + 1
        self.weights = WeightMatrices(
            values=self._as_matrix(values, n_rows),
            auxiliary=self._as_matrix(auxiliary, n_rows),
            mask=self._as_matrix(np.ones(len(values)), n_rows),
        )
        self._scratch = allocate_scratch(self._data, n_rows * width)

    def feature_weights(self) -> tuple[Array, Array]:
        """Return the current `values` and `auxiliary`, with an element for each feature."""
        has_slot = self._slots != NO_SLOT
        values = self.weights.values.ravel()[self._slots]
        auxiliary = self.weights.auxiliary.ravel()[self._slots]
        return (
            np.where(has_slot, values, self.rescaling * self._initial_values),
            np.where(has_slot, auxiliary, self._initial_auxiliary),
        )

    def run_epoch(self, order: Array, rule: UpdateRule, counters: Array) -> float:
        """Learn from the sequences in this order, and return their loss, or NaN on overflow."""
        counters[LOSS] = 0
        remaining = order
        log_partition = math.nan
        while len(remaining):
            n_done = learn_sequences(
                self._data, remaining, rule, self.weights, counters, self._scratch, log_partition
            )
            remaining = remaining[n_done:]
            if counters[SCALE] < SMALLEST_SCALE:
                self.weights.values[:] *= counters[SCALE]
                self.rescaling *= counters[SCALE]
                counters[SCALE] = 1
                log_partition = math.nan
            elif len(remaining):
                log_partition = self._redo_in_float64(remaining[0], counters[SCALE])
                if math.isnan(log_partition):
                    return math.nan
        if rule.algorithm != L2SGD:
            return float(counters[LOSS])

        values = self.weights.values
        squared_norm = np.einsum("ij,ij", values, values, dtype=np.float64)
        penalty = len(order) * rule.decay / 2 * counters[SCALE] ** 2 * squared_norm
        return float(counters[LOSS] + penalty)

    def _as_matrix(self, by_feature: Array, n_rows: int) -> Array:
        """Return a matrix that has each feature's number in its slot, and 0 elsewhere."""
        has_slot = self._slots != NO_SLOT
        matrix = padded_zeros(n_rows, self._data.n_labels)
        matrix.ravel()[self._slots[has_slot]] = by_feature[has_slot]
        return matrix

    def _redo_in_float64(self, sequence: int, scale: float) -> float:
        """Put minus a sequence's marginals in place of its scores, and return its log partition.

        The engine's own forward-backward can take any finite scores. If they are not finite, the
        result is NaN.
        """
        data = self._data
        n_labels = data.n_labels
        length = data.bounds[sequence + 1] - data.bounds[sequence]
        scores = self._scratch.scores[:length, :n_labels].astype(np.float64)
        rows = slice(data.first_transition_row, data.first_transition_row + n_labels)
        matrix = scale * self.weights.values[rows, :n_labels].astype(np.float64)
        if not (np.isfinite(scores).all() and np.isfinite(matrix).all()):
            return math.nan

        posterior = make_transitions(matrix).forward_backward(
            scores, np.array([0, length]), out=scores, weights=np.ones(1)
        )
        self._scratch.scores[:length, :n_labels] = -posterior.marginals
        self._scratch.transition_residuals[:, :n_labels] = -posterior.edge_marginals
        return float(posterior.log_partitions[0])
