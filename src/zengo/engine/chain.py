"""`Chain`: the distribution over the label sequences of a linear chain."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, overload

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_bounds, checked_scores
from zengo.base.arrays import Array, segment_ends
from zengo.base.errors import InputError
from zengo.engine.chain_adapter import ChainAdapter, ChainArguments
from zengo.engine.paths import Path
from zengo.engine.structure import NumberT, PathT, Structure
from zengo.engine.trellis.choice import make_transitions
from zengo.engine.trellis.transitions import Transitions

if TYPE_CHECKING:
    from zengo.engine.constrained_chain import ConstrainedChain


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

    _adapter: ChainAdapter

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
            arguments=ChainArguments(matrix.shape, start is not None, end is not None),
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

    def constrained(
        self, pattern: str, labels: Sequence[str]
    ) -> "ConstrainedChain[NumberT, PathT]":
        """Return the distribution given that each whole sequence of labels matches a pattern.

        Parameters
        ----------
        pattern : str
            A regular expression over the labels' names, such as ``"O* (B I*)+ O*"``. It may use
            ``.`` for any label, sets such as ``[A B]`` and ``[^A B]``, ``|``, brackets, and the
            repeats ``*``, ``+``, ``?`` and ``{m,n}``. Put quotes around a name that would be read
            as one of those. Its automaton may have up to 4,096 states.
        labels : list of str
            The name of each label, in the order of the scores' columns.

        Returns
        -------
        chain : ConstrainedChain
            It has the same queries. Where no sequence of the right length matches, it has no path.
            For an empty sequence, that raises `NoPathError` at once.

        Examples
        --------
        >>> import numpy as np
        >>> import zengo
        >>> scores = np.log([[0.3, 0.7], [0.8, 0.2], [0.4, 0.6]])
        >>> chain = zengo.Chain(scores, np.zeros((2, 2)))
        >>> chain.best().steps.tolist()
        [1, 0, 1]
        >>> chain.constrained("A+ B*", ["A", "B"]).best().steps.tolist()
        [0, 0, 1]
        """
        from zengo.engine.automata.compiling import compile_pattern  # Most chains need neither.
        from zengo.engine.constrained_chain import ConstrainedChain

        names = [str(label) for label in labels]
        n_labels = self._adapter.batch.n_labels
        if not len(names) == len(set(names)) == n_labels:
            raise InputError(
                f"labels must give a different name to each of the chain's {n_labels} labels, but "
                f"has {len(names)} names, of which {len(set(names))} differ"
            )
        return ConstrainedChain(self._adapter, compile_pattern(pattern, names))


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
        arguments=ChainArguments(transitions.matrix.shape),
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
