"""The named results of the engine's operations, apart from paths."""

from typing import NamedTuple

from zengo.base.arrays import Array


class ForwardBackward(NamedTuple):
    """The results of forward-backward on a batch."""

    log_partitions: Array  # By structure; -inf where there is no path.
    marginals: Array  # Shaped like the scores.
    edge_marginals: Array  # Shaped like the edge scores. Only meaningful if weights were given.


class BestPaths(NamedTuple):
    """The best path of each sequence in a batch of chains."""

    labels: Array  # By token.
    scores: Array  # By sequence; -inf where there is no path.


class Losses(NamedTuple):
    """Each sequence's loss, and the gradient of the losses' weighted sum by transition score."""

    losses: Array
    transition_gradient: Array


class FilterResult(NamedTuple):
    """The results of the forward pass alone, on the next rows of a stream."""

    posteriors: Array  # P(label at t | rows up to t), shaped (rows, labels).
    log_likelihoods: Array  # Each row's gain in log weight; -inf from the first that has no path.
    log_prior: Array  # The log weight of each label at the row that comes next.


class BatchGradient(NamedTuple):
    """A gradient by a batch's scores and by its edge scores."""

    nodes: Array
    edges: Array


class ValueAndGradient(NamedTuple):
    """A query's result for each structure of a batch, and its gradient if one was asked for."""

    values: Array
    gradient: BatchGradient | None
