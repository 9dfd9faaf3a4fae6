"""Expected F-measure: E[(1 + β²) · correct / (predicted + β² · gold)] over all paths.

The numbers of correct and of predicted items are additive functions of the path, so this is the
engine's expected ratio. With nothing in the gold, F is 1 if nothing is predicted and 0 otherwise.
"""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypedDict, Unpack, overload

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_bounds, checked_indices, checked_numbers
from zengo.base.arrays import Array, locate_all, segment_sums
from zengo.base.errors import InputError
from zengo.base.options import with_docstring_entries
from zengo.engine import (
    RATIO_TOLERANCE,
    AdditiveFunction,
    BatchGradient,
    Chain,
    Gradient,
    GradientRequest,
    Structure,
    StructureBatch,
    ValueAndGradient,
    adapter_of,
    batch_of,
    expected_ratios,
)
from zengo.spans.gold_tracking import GoldTrackingChain
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import OUTSIDE

#: One number, or for a batch one for each sequence or group.
_Values = float | Array

_with_shared_entries = with_docstring_entries(
    settings="""\
beta : float, default=1.0
    How many times as much recall counts as precision.
groups : array-like of int, default=None
    The sizes of groups of consecutive sequences, each of which pools its counts into one F.
    By default each sequence has its own. The method "taylor" cannot pool.
method : {"auto", "taylor", "quadrature"}, default="auto"
    How the expected ratio is computed, as in `Chain.expected_ratio`.
tolerance : float, default=1e-13
    The most that the ratio may err by, as a share of its largest value on any path.
order : int, default=None
    With a named method, the last term of the series or the number of quadrature nodes. It
    replaces `tolerance`, and the error is then not checked.
gradient : bool or array-like, default=False
    True to get the gradient of the sum of the values too, or a weight for each value to get the
    gradient of that weighted sum.""",
    results="""\
f : float or ndarray
    The expected F-measure. A batch has one for each sequence, or for each group.
gradient : Gradient
    Only if `gradient` asks for it: the gradient by each array that built the structure.""",
)


class _Keywords(TypedDict, total=False):
    """The keywords that do not affect the type of the result."""

    beta: float
    groups: ArrayLike | None
    method: str
    tolerance: float
    order: int | None


class _Settings(NamedTuple):
    """The keywords that the three public functions share, and describe."""

    beta: float
    groups: ArrayLike | None
    method: str
    tolerance: float
    order: int | None
    gradient: GradientRequest


@overload
def expected_f(
    structure: Structure,
    correct: Any,
    predicted: Any,
    gold: ArrayLike,
    *,
    gradient: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> _Values: ...
@overload
def expected_f(
    structure: Structure,
    correct: Any,
    predicted: Any,
    gold: ArrayLike,
    *,
    gradient: Literal[True] | Sequence[float] | Array,
    **keywords: Unpack[_Keywords],
) -> tuple[_Values, Gradient]: ...
@_with_shared_entries
def expected_f(
    structure: Structure,
    correct: Any,
    predicted: Any,
    gold: ArrayLike,
    *,
    beta: float = 1.0,
    groups: ArrayLike | None = None,
    method: str = "auto",
    tolerance: float = RATIO_TOLERANCE,
    order: int | None = None,
    gradient: GradientRequest = False,
) -> _Values | tuple[_Values, Gradient]:
    """Return the expected F-measure of any items that additive functions can count.

    The expectation is over all the paths of the structure::

        E[(1 + beta**2) * correct / (predicted + beta**2 * gold)]

    With no gold items, F is 1 on a path that predicts none, and 0 on any other.

    Parameters
    ----------
    structure : Chain, Lattice or FactorGraph
        The distribution over paths.
    correct : array-like, or pair of them
        The additive function that counts a path's correct items: an array shaped like the scores,
        or a pair of that and an array shaped like the transitions or connections.
    predicted : array-like, or pair of them
        The additive function that counts all of a path's items. It cannot be negative.
    gold : float or array-like of shape (n_sequences,)
        The number of gold items.
    {settings}

    Returns
    -------
    {results}

    Examples
    --------
    Two paths are equally likely. One is the gold word, and the other cuts it in two.

    >>> import zengo
    >>> lattice = zengo.Lattice([0, 0, 1], [2, 1, 2], [0.0, 0.0, 0.0])
    >>> round(zengo.expected_f(lattice, correct=[1, 0, 0], predicted=[1, 1, 1], gold=1), 6)
    0.5
    """
    settings = _Settings(
        beta=beta, groups=groups, method=method, tolerance=tolerance, order=order, gradient=gradient
    )
    adapter = adapter_of(structure)
    n_correct = adapter.function(correct, "correct")
    n_predicted = adapter.function(predicted, "predicted")
    n_gold = checked_numbers("gold", gold, (adapter.batch.size,))
    if (n_gold < 0).any() or n_predicted.has_negative_values():
        raise InputError("the counts of gold and predicted items cannot be negative")
    return _as_result(structure, _expected_f(structure, n_correct, n_predicted, n_gold, settings))


@overload
def expected_label_f(
    chain: Chain,
    gold: Any,
    outside: int | None = None,
    *,
    gradient: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> _Values: ...
@overload
def expected_label_f(
    chain: Chain,
    gold: Any,
    outside: int | None = None,
    *,
    gradient: Literal[True] | Sequence[float] | Array,
    **keywords: Unpack[_Keywords],
) -> tuple[_Values, Gradient]: ...
@_with_shared_entries
def expected_label_f(
    chain: Chain,
    gold: Any,
    outside: int | None = None,
    *,
    beta: float = 1.0,
    groups: ArrayLike | None = None,
    method: str = "auto",
    tolerance: float = RATIO_TOLERANCE,
    order: int | None = None,
    gradient: GradientRequest = False,
) -> _Values | tuple[_Values, Gradient]:
    """Return the expected F-measure of a chain's labels, token by token.

    Parameters
    ----------
    chain : Chain
        The distribution over label sequences.
    gold : Path or array-like of shape (n_tokens,)
        The index of each token's right label. For a batch it may also be a path for each sequence.
    outside : int, default=None
        The index of a label, such as O, whose tokens are not items. By default all tokens are.
    {settings}

    Returns
    -------
    {results}

    Examples
    --------
    The four paths are equally likely, and their F1 scores are 0, 0, 1 and 2/3.

    >>> import numpy as np
    >>> import zengo
    >>> chain = zengo.Chain(np.zeros((2, 2)), np.zeros((2, 2)))
    >>> round(zengo.expected_label_f(chain, gold=[1, 0], outside=0), 4)
    0.4167
    """
    settings = _Settings(
        beta=beta, groups=groups, method=method, tolerance=tolerance, order=order, gradient=gradient
    )
    batch = batch_of(chain)
    gold_ids = adapter_of(chain).stacked_labels(gold)
    n_tokens, n_labels = batch.scores.shape
    is_item = np.ones(n_labels)
    if outside is not None:
        is_item[checked_indices("outside", [outside], n_labels)] = 0

    is_correct = np.zeros((n_tokens, n_labels))
    is_correct[np.arange(n_tokens), gold_ids] = is_item[gold_ids]
    n_correct = AdditiveFunction(is_correct)
    n_predicted = AdditiveFunction(np.tile(is_item, (n_tokens, 1)))
    n_gold = segment_sums(is_item[gold_ids], batch.bounds)
    return _as_result(chain, _expected_f(chain, n_correct, n_predicted, n_gold, settings))


@overload
def expected_span_f(
    chain: Chain,
    gold: Any,
    labels: Sequence[str],
    *,
    gradient: Literal[False] = False,
    **keywords: Unpack[_Keywords],
) -> _Values: ...
@overload
def expected_span_f(
    chain: Chain,
    gold: Any,
    labels: Sequence[str],
    *,
    gradient: Literal[True] | Sequence[float] | Array,
    **keywords: Unpack[_Keywords],
) -> tuple[_Values, Gradient]: ...
@_with_shared_entries
def expected_span_f(
    chain: Chain,
    gold: Any,
    labels: Sequence[str],
    *,
    beta: float = 1.0,
    groups: ArrayLike | None = None,
    method: str = "auto",
    tolerance: float = RATIO_TOLERANCE,
    order: int | None = None,
    gradient: GradientRequest = False,
) -> _Values | tuple[_Values, Gradient]:
    """Return the expected F-measure of the exact spans that a chain's labels spell.

    Predicted spans are counted as conlleval counts them. Only well-formed ones can be correct.

    Parameters
    ----------
    chain : Chain
        The distribution over label sequences.
    gold : Path or array-like of shape (n_tokens,)
        The index of each token's right label. For a batch it may also be a path for each sequence.
    labels : list of str
        The name of each of the chain's labels, in IOB2, BIOES or BILOU.
    {settings}

    Returns
    -------
    {results}

    Examples
    --------
    The first token is a span of its own on half of the paths, and is O on the others.

    >>> import numpy as np
    >>> import zengo
    >>> scores = [[0, 0, -np.inf], [0, -np.inf, -np.inf]]
    >>> chain = zengo.Chain(scores, np.zeros((3, 3)))
    >>> round(zengo.expected_span_f(chain, gold=[1, 0], labels=["O", "B-X", "I-X"]), 6)
    0.5
    """
    settings = _Settings(
        beta=beta, groups=groups, method=method, tolerance=tolerance, order=order, gradient=gradient
    )
    if not isinstance(chain, Chain):  # Under a pattern, the labels are no longer a Markov chain.
        raise InputError(f"expected_span_f needs a Chain, not a {type(chain).__name__}")
    batch = batch_of(chain)
    gold_ids = adapter_of(chain).stacked_labels(gold)
    if len(labels) != batch.n_labels:
        raise InputError(f"there are {len(labels)} names for {batch.n_labels} labels")
    span_labels = SpanLabels.from_prefixes(labels)
    gold_spans = span_labels.spans(gold_ids, batch.bounds)
    sequences = locate_all(batch.bounds, gold_spans.starts)
    n_gold = np.bincount(sequences, minlength=batch.size).astype(float)
    n_predicted = span_labels.span_count(batch)

    if method == "taylor":  # Its moments cannot be taken of a function that counts n-grams.
        tracking = GoldTrackingChain(chain, span_labels, gold_spans)
        result = _expected_f(
            tracking.chain, tracking.correct_spans(), tracking.lifted(n_predicted), n_gold, settings
        )
        return _as_result(chain, tracking.with_original_gradient(result))

    ngrams, _ = span_labels.indicator_ngrams(gold_spans, batch.bounds)
    n_correct = AdditiveFunction(np.zeros(batch.scores.shape), ngrams=ngrams)
    return _as_result(chain, _expected_f(chain, n_correct, n_predicted, n_gold, settings))


def pooled_f(chain: Chain, gold: Array, labels: SpanLabels, **keywords: Any) -> Any:
    """Return one F for a whole batch: of spans, or with plain labels of the tokens that are not O.

    The keywords and the result are those of `expected_span_f`, with all the sequences as one group.
    """
    groups = [batch_of(chain).size]
    if labels.scheme:
        return expected_span_f(chain, gold, labels.labels, groups=groups, **keywords)
    outside = labels.labels.index(OUTSIDE) if OUTSIDE in labels.labels else None
    return expected_label_f(chain, gold, outside, groups=groups, **keywords)


def _as_result(
    structure: Structure, result: ValueAndGradient
) -> _Values | tuple[_Values, Gradient]:
    """Return a result in the form that the user built the structure in."""
    shaped: _Values | tuple[_Values, Gradient] = adapter_of(structure).result(*result)
    return shaped


def _expected_f(
    structure: Structure,
    n_correct: AdditiveFunction,
    n_predicted: AdditiveFunction,
    n_gold: Array,
    settings: _Settings,
) -> ValueAndGradient:
    """Return the expected F of each sequence or group. `n_gold` is by sequence."""
    beta = settings.beta
    if not 0 < beta < math.inf:
        raise InputError(f"beta must be a positive number, not {beta!r}")
    batch = batch_of(structure)
    if settings.groups is None:
        pool_bounds = None
        group_bounds = np.arange(batch.size + 1)
    else:
        pool_bounds = group_bounds = checked_bounds(settings.groups, batch.size, "groups")
    n_gold = segment_sums(n_gold, group_bounds)
    weights = adapter_of(structure).result_weights(settings.gradient, count=len(n_gold))

    # With no gold item none is correct, so the ratio is 0 whatever its offset, if that is above 0.
    offsets = np.where(n_gold > 0, beta**2 * n_gold, 1)
    factor = 1 + beta**2
    ratios, gradient = expected_ratios(
        batch,
        n_correct,
        n_predicted,
        offsets,
        None if weights is None else factor * weights,
        settings.method,
        settings.tolerance,
        settings.order,
        pool_bounds,
    )
    result = ValueAndGradient(factor * ratios, gradient)
    has_no_gold = n_gold == 0
    if has_no_gold.any():
        return _plus_empty_predictions(
            result, batch, n_predicted, group_bounds, has_no_gold, weights
        )
    return result


def _plus_empty_predictions(
    result: ValueAndGradient,
    batch: StructureBatch,
    n_predicted: AdditiveFunction,
    group_bounds: Array,
    has_no_gold: Array,
    weights: Array | None,
) -> ValueAndGradient:
    """Add, for each group that has no gold item, the probability that nothing is predicted.

    That is P = Z' / Z, where Z' sums the paths that have no item. Its gradient is P times the
    difference between the marginals under Z' and under Z.
    """
    every_path = batch.centred()
    edge_is_item = False if n_predicted.edges is None else n_predicted.edges > 0
    no_items = every_path.with_scores(
        np.where(n_predicted.nodes > 0, -np.inf, every_path.scores),
        np.where(edge_is_item, -np.inf, every_path.edge_scores),
    )
    log_probabilities = segment_sums(
        no_items.log_partitions - every_path.log_partitions, group_bounds
    )
    probabilities = np.where(has_no_gold, np.exp(log_probabilities), 0)
    values = result.values + probabilities
    if result.gradient is None:
        return ValueAndGradient(values, None)

    sequence_weights = np.repeat(probabilities * weights, np.diff(group_bounds))
    numerator = no_items.forward_backward(sequence_weights)
    denominator = every_path.forward_backward(sequence_weights)
    gradient = BatchGradient(
        nodes=result.gradient.nodes + numerator.marginals - denominator.marginals,
        edges=result.gradient.edges + numerator.edge_marginals - denominator.edge_marginals,
    )
    return ValueAndGradient(values, gradient)
