"""`Chain`: the distribution over the label sequences of a linear chain."""

from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_bounds, checked_indices, checked_scores
from zengo.base.arrays import Array, segment_ends
from zengo.base.errors import InputError
from zengo.engine.adapter import Adapter, StepsLike
from zengo.engine.batches.chain_batch import ChainBatch
from zengo.engine.paths import Path, PathIndices, Paths
from zengo.engine.results import BatchGradient, Gradient
from zengo.engine.structure import NumberT, PathT, Structure
from zengo.engine.trellis.choice import make_transitions
from zengo.engine.trellis.transitions import Transitions


class Chain(Structure[NumberT, PathT]):
    """The distribution over the label sequences of a linear chain, or of a batch of chains.

    A sequence of labels y has a probability that is proportional to the exponential of its score::

        start[y[0]] + Σ scores[t, y[t]] + Σ transitions[y[t-1], y[t]] + end[y[-1]]

    A score of -inf forbids. Every query is exact, and in float64. The arrays are read in place
    where they can be, so do not change them while the chain is in use.

    Parameters
    ----------
    scores : array-like of shape (n_tokens, n_labels)
        Each label's score at each token. A batch's sequences are stacked.
    transitions : array-like of shape (n_labels, n_labels) or (n_tokens, n_labels, n_labels)
        The score of one label following another, indexed by the previous label and then the next.
        With a table for each token, table t leads into token t. One matrix is several times faster.
    lengths : array-like of shape (batch_size,), default=None
        The number of tokens in each sequence. If it is given, the chain is a batch: each number
        that a query returns gains a leading axis, and each path becomes a list.
    start : array-like of shape (n_labels,), default=None
        Each label's score at a sequence's first token.
    end : array-like of shape (n_labels,), default=None
        Each label's score at a sequence's last token.
    n_jobs : int or None, default=None
        The number of threads for a large batch. None and -1 mean every core.

    Examples
    --------
    >>> import numpy as np
    >>> import zengo
    >>> scores = np.log([[0.5, 0.5], [0.9, 0.1], [0.2, 0.8]])
    >>> chain = zengo.Chain(scores, transitions=[[0, 0], [-np.inf, 0]])  # 0 may not follow 1.
    >>> chain.best().steps.tolist()
    [0, 0, 1]
    >>> chain.marginals()[:, 1].round(2).tolist()
    [0.08, 0.15, 0.83]

    An additive function can count the tokens that have label 1.

    >>> ones = np.tile([0, 1], (3, 1))
    >>> chain.distribution(ones).round(2).tolist()
    [0.17, 0.68, 0.08, 0.08]
    >>> round(chain.expectation(ones), 2)
    1.06
    """

    _adapter: "ChainAdapter"

    @overload
    def __init__(
        self: "Chain[float, Path]",
        scores: ArrayLike,
        transitions: ArrayLike,
        lengths: None = None,
        start: ArrayLike | None = None,
        end: ArrayLike | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None: ...
    @overload
    def __init__(
        self: "Chain[Array, list[Path]]",
        scores: ArrayLike,
        transitions: ArrayLike,
        lengths: ArrayLike,
        start: ArrayLike | None = None,
        end: ArrayLike | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None: ...
    def __init__(
        self,
        scores: ArrayLike,
        transitions: ArrayLike,
        lengths: ArrayLike | None = None,
        start: ArrayLike | None = None,
        end: ArrayLike | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None:
        scores = checked_scores("scores", scores)
        if scores.ndim != 2 or scores.shape[1] == 0:
            raise InputError(f"scores must have shape (tokens, labels), not {scores.shape}")
        n_tokens, n_labels = scores.shape
        matrix = checked_scores(
            "transitions", transitions, (n_labels, n_labels), (n_tokens, n_labels, n_labels)
        )
        bounds = checked_bounds(lengths, n_tokens)
        if start is not None or end is not None:
            scores = _with_ends(scores, bounds, start, end)
        self._adapter = ChainAdapter(
            make_transitions(matrix).make_batch(scores, bounds, n_jobs),
            is_batched=lengths is not None,
            transition_shape=matrix.shape,
            has_start=start is not None,
            has_end=end is not None,
        )

    def transition_marginals(self) -> Array:
        """Return the expected number of uses of each transition.

        Returns
        -------
        marginals : ndarray of shape (n_labels, n_labels) or (n_tokens, n_labels, n_labels)
            Shaped like the transitions, so those of a shared matrix are summed over all positions
            and the whole batch.
        """
        marginals = super().transition_marginals()
        assert marginals is not None
        return marginals


def chain_of(
    transitions: Transitions, scores: Array, bounds: Array | None, n_jobs: int | None
) -> Chain:
    """Return a `Chain` that shares a model's transitions, which are already laid out."""
    scores = checked_scores("scores", scores)
    batch_bounds = np.array([0, len(scores)]) if bounds is None else np.asarray(bounds, np.int64)
    chain = Chain.__new__(Chain)
    chain._adapter = ChainAdapter(
        transitions.make_batch(scores, batch_bounds, n_jobs),
        is_batched=bounds is not None,
        transition_shape=transitions.matrix.shape,
        has_start=False,
        has_end=False,
    )
    return chain


def _with_ends(
    scores: Array, bounds: Array, start: ArrayLike | None, end: ArrayLike | None
) -> Array:
    """Return a copy of the scores with a user's start and end scores added."""
    scores = scores.copy()
    first_tokens, last_tokens = segment_ends(bounds)
    if start is not None:
        scores[first_tokens] += checked_scores("start", start, scores.shape[1:])
    if end is not None:
        scores[last_tokens] += checked_scores("end", end, scores.shape[1:])
    return scores


class ChainAdapter(Adapter):
    """The adapter of a `Chain`, whose batch has the start and end scores within its scores."""

    batch: ChainBatch

    def __init__(
        self,
        batch: ChainBatch,
        is_batched: bool,
        transition_shape: tuple[int, ...],
        has_start: bool,
        has_end: bool,
    ) -> None:
        super().__init__(batch, is_batched, batch.scores.shape)
        self._transition_shape = transition_shape
        self._has_start = has_start
        self._has_end = has_end

    def stacked_labels(self, path: Any) -> Array:
        """Return each token's label, from a path, a path for each sequence or labels so stacked."""
        if isinstance(path, Path):
            path = path.steps
        elif self.is_batched and len(path) and (isinstance(path[0], Path) or np.ndim(path[0])):
            path = self._concatenated(path)
        labels = checked_indices("path", path, self.batch.n_labels)
        n_tokens = len(self.batch.scores)
        if len(labels) != n_tokens:
            raise InputError(f"the path has {len(labels)} steps for {n_tokens} tokens")
        return labels

    def path_indices(self, path: StepsLike) -> PathIndices:
        return self.batch.path_indices(self.stacked_labels(path))

    def require_same_paths(self, other: Adapter | None) -> None:
        if not (
            isinstance(other, ChainAdapter)
            and self._transition_shape == other._transition_shape
            and np.array_equal(self.batch.bounds, other.batch.bounds)
        ):
            raise InputError("the other chain must have the same lengths and shapes")

    def gradient(self, gradient: BatchGradient) -> Gradient:
        first_tokens, last_tokens = segment_ends(self.batch.bounds)
        return Gradient(
            scores=gradient.nodes,
            transitions=gradient.edges.reshape(self._transition_shape),
            start=gradient.nodes[first_tokens].sum(axis=0) if self._has_start else None,
            end=gradient.nodes[last_tokens].sum(axis=0) if self._has_end else None,
        )

    def _as_edge_scores(self, values: Array) -> Array:
        shape = self._transition_shape
        if values.shape not in (shape, shape[-2:]):  # One table may stand for every token's.
            raise InputError(f"a function on transitions needs shape {shape}, not {values.shape}")
        return np.broadcast_to(values, shape).reshape(self.batch.edge_scores.shape)

    def _steps(self, paths: Paths) -> Array:
        return self.batch.labels_of(paths)

    def _concatenated(self, paths: Any) -> Array:
        """Return the steps of a path for each sequence, end to end."""
        steps = self._steps_by_structure(paths)
        if [len(each) for each in steps] != np.diff(self.batch.bounds).tolist():
            raise InputError("the paths' lengths differ from the sequences' lengths")
        # An empty list would count as floats, and turn the labels into floats too.
        filled = [each for each in steps if len(each)]
        return np.concatenate(filled) if filled else np.empty(0, np.int64)
