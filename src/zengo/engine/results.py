"""The named results of the engine's operations, apart from paths."""

from typing import NamedTuple

from zengo.base.arrays import Array


class Gradient(NamedTuple):
    """The gradient of a query's result by the arrays that built its structure.

    Each field is shaped like the argument of the same name, and is None if that was not given.

    Parameters
    ----------
    scores : ndarray of shape (n_tokens, n_labels), (n_arcs,) or (n_entries,)
        The gradient by the scores of a chain's labels, or of a lattice's arcs. For a factor graph,
        it is all of `factors` laid end to end.
    transitions : ndarray of shape (n_labels, n_labels) or (n_tokens, n_labels, n_labels), \
default=None
        The gradient by a chain's transition scores.
    start : ndarray of shape (n_labels,), default=None
        The gradient by a chain's start scores.
    end : ndarray of shape (n_labels,), default=None
        The gradient by a chain's end scores.
    connections : ndarray of shape (n_right_ids, n_left_ids), default=None
        The gradient by a lattice's connection scores.
    factors : list of ndarray, default=None
        The gradient by each of a factor graph's tables.

    Examples
    --------
    The gradient of the log partition is the marginals.

    >>> import numpy as np
    >>> import zengo
    >>> chain = zengo.Chain(np.log([[0.25, 0.75]]), transitions=np.zeros((2, 2)))
    >>> value, gradient = chain.log_partition(gradient=True)
    >>> gradient.scores.round(2).tolist()
    [[0.25, 0.75]]
    >>> gradient.start is None
    True
    """

    scores: Array
    transitions: Array | None = None
    start: Array | None = None
    end: Array | None = None
    connections: Array | None = None
    factors: list[Array] | None = None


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
    gradient: BatchGradient | None = None


class TiltedMeans(NamedTuple):
    """Means under tilts: tilt s multiplies each path's weight by exp(-s·G).

    The first three fields are shaped (structures, tilts).
    """

    log_partition_ratios: Array  # log Z(tilted) / Z
    f_means: Array
    g_means: Array
    #: By structure: the size of the logarithms whose difference gave the ratios, or 0 if none was
    #: subtracted. It sets their rounding error.
    log_magnitudes: Array
