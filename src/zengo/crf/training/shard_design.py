"""What a worker does in batch training: lay a shard out, and find its loss and gradient."""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.crf.features.edge_features import EdgeDesignMatrix
from zengo.crf.parts import LabelParts
from zengo.crf.training.design_matrix import DesignMatrix
from zengo.crf.training.feature_index import ShardIds
from zengo.crf.training.feature_selection import SelectedFeatures
from zengo.crf.training.objectives import ShardLoss
from zengo.crf.training.shards import GoldLabels, TrainingShard
from zengo.engine import Transitions


class Stretches(NamedTuple):
    """Where a vector has the weights of each kind of feature."""

    states: slice
    transitions: slice
    edges: slice
    parts: slice


class PartFeatures(NamedTuple):
    """The parts of the labels, and their features."""

    parts: LabelParts
    selected: SelectedFeatures


class _PartDesign(NamedTuple):
    parts: LabelParts
    matrix: DesignMatrix


class ShardDesign(NamedTuple):
    """A shard, as linear maps from the weights to its scores."""

    states: DesignMatrix
    edges: EdgeDesignMatrix | None
    of_parts: _PartDesign | None
    #: The cells of the flattened matrix of transitions that have a weight.
    learnt_cells: Array
    gold: GoldLabels


class ShardResult(NamedTuple):
    """A shard's loss, and its gradient by each kind of weight."""

    loss: float
    local_state_gradient: Array
    transition_gradient: Array
    edge_gradient: Array
    local_part_gradient: Array


def lay_out(
    shard: TrainingShard,
    ids: ShardIds,
    selected: SelectedFeatures,
    edge_codes: Array,
    part_features: PartFeatures | None,
) -> ShardDesign:
    """Return a shard's design, given the features of the whole training set."""
    edges = None
    if shard.edge_features is not None:
        edge_features = shard.edge_features.renumbered(ids.edge_attributes)
        edges = EdgeDesignMatrix.of(edge_features, edge_codes, shard.gold.n_labels)
    features = shard.state_features.renumbered(ids.attributes)
    of_parts = None
    if part_features is not None:
        of_parts = _PartDesign(part_features.parts, DesignMatrix(features, part_features.selected))
    learnt_cells = np.flatnonzero(selected.transitions)
    return ShardDesign(DesignMatrix(features, selected), edges, of_parts, learnt_cells, shard.gold)


def evaluate_shard(
    shard: ShardDesign, loss: ShardLoss, weights: Array, stretches: Stretches, shared: Transitions
) -> ShardResult:
    """Return a shard's loss and gradient. `shared` has the weights of the transitions already."""
    scores = shard.states.scores(weights[stretches.states])
    if shard.of_parts is not None:
        part_scores = shard.of_parts.matrix.scores(weights[stretches.parts])
        shard.of_parts.parts.add_scores(part_scores, scores)
    if shared.has_ends:
        shared.add_ends(scores, shard.gold.bounds)
    edge_weights = weights[stretches.edges]
    transitions = shared
    if shard.edges is not None:
        transitions = shared.with_matrix(shard.edges.transition_scores(edge_weights, shared.matrix))

    value, matrix_gradient = loss(shard.gold, scores, transitions)
    score_gradient = scores  # The loss has overwritten them.

    edge_gradient = part_gradient = np.empty(0)
    if shard.edges is not None:
        edge_gradient = shard.edges.gradient(matrix_gradient, len(edge_weights))
    if shard.of_parts is not None:
        part_scores[:] = 0
        shard.of_parts.parts.add_gradient(score_gradient, part_scores)
        part_gradient = shard.of_parts.matrix.gradient(part_scores)
    return ShardResult(
        loss=value,
        local_state_gradient=shard.states.gradient(score_gradient),
        transition_gradient=transitions.sum_positions(matrix_gradient).take(shard.learnt_cells),
        edge_gradient=edge_gradient,
        local_part_gradient=part_gradient,
    )


def add_result(
    shard: ShardDesign,
    result: ShardResult,
    loss: Array,
    state_gradient: Array,
    transition_gradient: Array,
    edge_gradient: Array,
    part_gradient: Array,
) -> None:
    """Add a shard's result into the sums over all the shards."""
    loss += result.loss
    shard.states.add_gradient(result.local_state_gradient, state_gradient)
    transition_gradient += result.transition_gradient
    edge_gradient += result.edge_gradient
    if shard.of_parts is not None:
        shard.of_parts.matrix.add_gradient(result.local_part_gradient, part_gradient)
