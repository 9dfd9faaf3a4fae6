"""Batch training by L-BFGS, on a training set that is laid out once and fitted many times."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from zengo.base.arrays import Array, bounds_of, segment_ids
from zengo.base.errors import InputError
from zengo.base.labels import Label
from zengo.base.lazy import lazy
from zengo.base.parallel import Workers
from zengo.base.strings import ABSENT, Strings, Vocabulary
from zengo.crf.features.edge_features import EdgeWeights
from zengo.crf.model import CRFModel
from zengo.crf.parts import PartWeights
from zengo.crf.state_weights import StateWeights
from zengo.crf.training.design_matrix import TRAINING_DTYPE
from zengo.crf.training.feature_index import index_features
from zengo.crf.training.feature_selection import FeatureSelection, SelectedFeatures
from zengo.crf.training.objectives import ShardLoss, expected_f1_loss, likelihood_loss
from zengo.crf.training.shard_design import (
    PartFeatures,
    Stretches,
    add_result,
    evaluate_shard,
    lay_out,
)
from zengo.crf.training.shards import NOTHING_TO_TRAIN_ON
from zengo.engine import Transitions, zero_transitions
from zengo.optim.lbfgs import Iteration, LbfgsResult, LbfgsSettings, Reporter, minimise
from zengo.spans.labels import SpanLabels

#: A weight's natural size is its feature's count to this power. Scaling fully by frequency
#: converges more slowly, because frequent attributes are nearly collinear.
_FREQUENCY_EXPONENT = -0.125
#: Edge features are not counted, so each gets the natural size of one that occurs about 16 times.
_EDGE_WEIGHT_SIZE = 0.7

# Passes for expected F1 are dear and their gains come early, so training for it stops soon.
_F1_MOST_ITERATIONS = 10
_F1_PERIOD = 3
_F1_DELTA = 1e-3


def expected_f1_settings(settings: LbfgsSettings) -> LbfgsSettings:
    """Return the settings with which `fit_expected_f1` goes on from a fit that had these."""
    iterations = min(settings.max_iterations or _F1_MOST_ITERATIONS, _F1_MOST_ITERATIONS)
    return replace(settings, max_iterations=iterations, period=_F1_PERIOD, delta=_F1_DELTA)


class BatchTrainer:
    """Finds weight vectors for one training set, and makes models of them.

    A vector has a stretch of weights for each kind of feature, in the order of `Stretches`.

    Parameters
    ----------
    shards : list
        The `TrainingShard` objects, as `workers.persist` returned them. The list is used up.
    labels : list
        The model's labels.
    selection : FeatureSelection
        Which features get a weight.
    workers : Workers
        The threads or the cluster that hold the shards.
    constraints : Transitions, optional
        Scores of 0, and of -inf for the transitions, first labels and last labels to forbid.
    """

    def __init__(
        self,
        shards: list[Any],
        labels: list[Label],
        selection: FeatureSelection,
        workers: Workers,
        constraints: Transitions | None = None,
    ) -> None:
        if not labels:
            raise InputError(NOTHING_TO_TRAIN_ON)
        self._labels = labels
        self._workers = workers
        self._constraints = zero_transitions(len(labels)) if constraints is None else constraints
        allowed = self._constraints.matrix > -np.inf
        index, shard_ids = index_features(shards, allowed, selection, workers)
        self._index = index
        self._learnt_cells = np.flatnonzero(index.selected.transitions)
        self._part_features = None
        part_sizes = np.empty(0, TRAINING_DTYPE)
        if selection.parts is not None and index.of_parts is not None:
            self._part_features = PartFeatures(selection.parts, index.of_parts)
            part_sizes = _natural_sizes(index.of_parts, index.largest_values)
        edge_sizes = np.full(len(index.edge_codes), _EDGE_WEIGHT_SIZE, TRAINING_DTYPE)
        sizes = _natural_sizes(index.selected, index.largest_values)
        self._natural_sizes = np.concatenate([sizes, edge_sizes, part_sizes])
        self.n_weights = len(self._natural_sizes)
        counts = [
            len(index.selected.labels),
            len(self._learnt_cells),
            len(edge_sizes),
            len(part_sizes),
        ]
        edges = bounds_of(counts).tolist()
        self._stretches = Stretches._make(slice(start, stop) for start, stop in pairwise(edges))

        # Each shard is let go as soon as it is laid out, which keeps the peak of memory down.
        arguments = [(shards.pop(0), shard_ids.pop(0)) for _ in range(len(shards))]
        self._shards = workers.persist(
            lay_out, arguments, index.selected, index.edge_codes, self._part_features
        )

    def fit(
        self,
        settings: LbfgsSettings,
        report: Reporter,
        start: Array | None = None,
        margin: float = 0.0,
    ) -> LbfgsResult:
        """Maximise the likelihood, or with a margin its softmax-margin form."""
        if start is None:
            start = np.zeros(self.n_weights, TRAINING_DTYPE)
        objective = partial(self._evaluate, partial(likelihood_loss, margin=float(margin)))
        return minimise(objective, start, self._natural_sizes, settings, self._workers, report)

    def fit_expected_f1(
        self,
        settings: LbfgsSettings,
        report: Reporter,
        start: Array,
        span_labels: SpanLabels,
    ) -> LbfgsResult:
        """Maximise expected F1. The penalties apply to the change from the starting weights."""
        loss = partial(expected_f1_loss, span_labels=span_labels)

        def objective(change: Array, gradient: Array) -> float:
            return self._evaluate(loss, start + change, gradient)

        def report_weights(iteration: Iteration) -> None:
            report(iteration._replace(weights=start + iteration.weights))

        no_change = np.zeros_like(start)
        result = minimise(
            objective, no_change, self._natural_sizes, settings, self._workers, report_weights
        )
        return result._replace(weights=start + result.weights)

    def model(self, weights: Array) -> CRFModel:
        """Return a model without the weights that are 0, or the attributes that have no others."""
        states = _state_weights(self._index.selected, weights[self._stretches.states])
        states = states.without_zeros()
        has_weights = np.diff(states.bounds) > 0
        parts = None
        if self._part_features is not None:
            of_parts = _state_weights(self._part_features.selected, weights[self._stretches.parts])
            of_parts = of_parts.without_zeros()
            has_weights |= np.diff(of_parts.bounds) > 0
            parts = PartWeights(self._part_features.parts, of_parts.of_attributes(has_weights))
        attributes = Strings.packed(*self._index.attributes.take(has_weights).pack())
        states = states.of_attributes(has_weights)
        return CRFModel(self._labels, attributes, states, self._transitions_of(weights), parts)

    def unpruned_model(self, weights: Array) -> CRFModel:
        """Return a model that keeps its zero weights, and so is quick to make at each iteration."""
        states = _state_weights(self._index.selected, weights[self._stretches.states])
        parts = None
        if self._part_features is not None:
            of_parts = _state_weights(self._part_features.selected, weights[self._stretches.parts])
            parts = PartWeights(self._part_features.parts, of_parts)
        transitions = self._transitions_of(weights)
        return CRFModel(self._labels, self._all_attributes, states, transitions, parts)

    def edge_weights(self, weights: Array) -> EdgeWeights:
        """Return the edge features whose weights are not 0."""
        values = weights[self._stretches.edges]
        is_kept = values != 0
        codes = self._index.edge_codes[is_kept]
        return EdgeWeights(self._index.edge_attributes, codes, values[is_kept].astype(np.float64))

    def weights_from(self, model: CRFModel) -> Array:
        """Return a vector with the weights that another model shares. It must have no parts."""
        selected = self._index.selected
        n_labels = len(self._labels)
        id_of_label = {label: i for i, label in enumerate(self._labels)}
        label_ids = np.array([id_of_label.get(label, ABSENT) for label in model.labels])
        attribute_ids = Vocabulary(self._index.attributes).find(model.attribute_names)

        # State features are matched by the code attribute · labels + label, in this trainer's ids.
        their_attributes = attribute_ids[segment_ids(model.weights.bounds)].astype(np.int64)
        their_labels = label_ids[model.weights.labels]
        is_known = (their_attributes != ABSENT) & (their_labels != ABSENT)
        their_codes = (their_attributes * n_labels + their_labels)[is_known]
        our_codes = segment_ids(selected.bounds) * n_labels + selected.labels
        _, ours, theirs = np.intersect1d(our_codes, their_codes, return_indices=True)
        weights = np.zeros(self.n_weights, TRAINING_DTYPE)
        weights[ours] = model.weights.values[is_known][theirs]

        # The id `ABSENT` is -1, so an unknown label's scores fall in a spare row and column.
        matrix = np.zeros((n_labels + 1, n_labels + 1))
        matrix[np.ix_(label_ids, label_ids)] = np.nan_to_num(model.transitions.matrix, neginf=0)
        weights[self._stretches.transitions] = matrix[:-1, :-1][selected.transitions]
        return weights

    @lazy
    def _all_attributes(self) -> Vocabulary:
        return Vocabulary(self._index.attributes)

    def _transitions_of(self, weights: Array) -> Transitions:
        return self._constraints.with_matrix(self._matrix_of(weights))

    def _matrix_of(self, weights: Array) -> Array:
        matrix = self._constraints.matrix.copy()
        matrix.put(self._learnt_cells, weights[self._stretches.transitions])
        return matrix

    def _evaluate(self, loss: ShardLoss, weights: Array, gradient: Array) -> float:
        """Return the loss over all the shards, and write its gradient into an array of zeros."""
        stretches = self._stretches
        is_learnt = self._index.selected.transitions
        transitions = self._constraints.with_matrix(self._matrix_of(weights), is_learnt)
        total_loss = np.zeros(1)
        transition_gradient = np.zeros(len(self._learnt_cells))
        sums = (
            total_loss,
            gradient[stretches.states],
            transition_gradient,
            gradient[stretches.edges],
            gradient[stretches.parts],
        )
        self._workers.accumulate(
            evaluate_shard, add_result, sums, self._shards, loss, weights, stretches, transitions
        )
        gradient[stretches.transitions] = transition_gradient
        return float(total_loss[0])


def _state_weights(selected: SelectedFeatures, values: Array) -> StateWeights:
    return StateWeights(selected.bounds, selected.labels, values.astype(np.float64))


def _natural_sizes(selected: SelectedFeatures, largest_values: Array) -> Array:
    """Return the size to expect of each weight, by which L-BFGS is preconditioned.

    It is smaller where the attribute has large values, and a little smaller where it is frequent.
    """
    sizes: Array = (1 + selected.counts) ** TRAINING_DTYPE(_FREQUENCY_EXPONENT)
    sizes[: len(selected.labels)] /= np.repeat(largest_values, np.diff(selected.bounds))
    return sizes
