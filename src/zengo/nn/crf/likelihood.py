"""The log likelihood of each sequence in a padded batch, and its first two derivatives."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.parallel import Workers
from zengo.engine import Losses, require_paths
from zengo.nn.crf.autograd import Derivatives
from zengo.nn.crf.potentials import IGNORED_TAG, Potentials, as_array
from zengo.nn.crf.stacked_batch import StackedBatch


def stack_with_tags(
    potentials: Potentials, tags: Tensor, mask: Array
) -> tuple[StackedBatch, Array]:
    """Return the batch without its ignored tokens, and the tag of each token that is left.

    Partial tags are shaped like the emissions, and give a boolean row of allowed tags a token.
    """
    padded_tags = as_array(tags)
    is_partial = padded_tags.ndim == 3
    if is_partial:
        batch = StackedBatch(potentials, mask)
        return batch, batch.unmasked(padded_tags) != 0
    batch = StackedBatch(potentials, mask & (padded_tags != IGNORED_TAG))
    gold = batch.unmasked(padded_tags)
    n_tags = batch.transitions.n_labels
    if len(gold) and not 0 <= gold.min() <= gold.max() < n_tags:
        token = int(np.flatnonzero((gold < 0) | (gold >= n_tags))[0])
        expected = f"from 0 to {n_tags - 1}, or {IGNORED_TAG} to skip the token"
        raise InputError(f"{batch.place(token)}: the tag {gold[token]} is not {expected}")
    return batch, gold.astype(np.int32)


class _LossesAndGradient(NamedTuple):
    """Minus each sequence's log likelihood, and the gradient of a weighted sum of those."""

    losses: Array
    score_gradient: Array
    transition_gradient: Array


class Likelihood:
    """The log likelihood of a batch's tags, whose `derivatives` make it differentiable.

    Scores of NaN or +inf give NaN, as loss scaling for mixed precision expects. If the layer
    `has_constraints`, tags that are forbidden are a fault in the data. Otherwise they simply have
    a log likelihood of -inf.
    """

    def __init__(
        self, potentials: Potentials, tags: Tensor, mask: Array, has_constraints: bool = False
    ) -> None:
        self._batch, self._gold = stack_with_tags(potentials, tags, mask)
        self._is_partial = self._gold.ndim == 2
        self._has_constraints = has_constraints
        #: What `value` computed. Its gradient is that of the sum of the log likelihoods.
        self._unweighted: _LossesAndGradient | None = None

    @property
    def derivatives(self) -> Derivatives:
        """The value and its derivatives, as `differentiable` takes them."""
        return self.value, self.gradient, self.hessian_vector

    def value(self) -> tuple[Tensor]:
        """Return each sequence's log likelihood."""
        batch_size = len(self._batch.mask)
        self._unweighted = self._losses(weights=np.full(batch_size, -1.0))
        losses = self._unweighted.losses
        if self._has_constraints:
            impossible = np.flatnonzero(losses == np.inf)
            if len(impossible):
                raise InputError(
                    f"sequence {impossible[0]}: its tags break the scheme, or have a score of -inf"
                )
        # Rounding could otherwise give a probability just above 1.
        return (self._batch.tensor(np.minimum(-losses, 0)),)

    def gradient(self, upstream: Tensor) -> tuple[Tensor, ...]:
        """Return the gradient of the log likelihoods' sum, weighted by `upstream`."""
        weights = as_array(upstream, torch.float64)
        # After a sum or a mean all weights are equal, and no second pass is needed.
        if self._unweighted is not None and len(weights) and (weights == weights[0]).all():
            result = self._unweighted
            factor = float(weights[0])
        else:
            result = self._losses(-weights)
            factor = 1.0
        return self._batch.unstack(result.score_gradient, result.transition_gradient, factor)

    def hessian_vector(self, upstream: Tensor, *direction: Tensor) -> tuple[Tensor, ...]:
        """Return the weighted Hessian times a direction, and each sequence's slope along it.

        The log likelihood is log Z(allowed paths) - log Z(all paths). The slope of a log Z along a
        direction is the expectation of that direction's score, so the gradient of that expectation
        is the Hessian times the direction.
        """
        batch = self._batch
        weights = as_array(upstream, torch.float64)
        token_scores, transitions = batch.stack(Potentials(*direction))
        score = token_scores, transitions.matrix
        allowed = self._gold
        if not self._is_partial:
            allowed = np.eye(transitions.n_labels, dtype=bool)[self._gold]
        gold_slope, gold_product = batch.chain(allowed).expectation(score, gradient=weights)
        model_slope, model_product = batch.chain().expectation(score, gradient=weights)
        assert gold_product.transitions is not None
        assert model_product.transitions is not None
        products = batch.unstack(
            gold_product.scores - model_product.scores,
            gold_product.transitions - model_product.transitions,
        )
        return *products, batch.tensor(gold_slope - model_slope)

    def _losses(self, weights: Array) -> _LossesAndGradient:
        batch = self._batch
        transitions = batch.transitions
        scores = batch.scores.copy()  # The engine turns it into its gradient.
        if not batch.has_valid_scores:
            return _LossesAndGradient(
                weights * np.nan, scores * np.nan, transitions.matrix * np.nan
            )
        allowed_scores = np.where(self._gold, scores, -np.inf) if self._is_partial else None

        def shard_losses(shard: tuple[int, int]) -> Losses:
            first, stop = shard
            bounds = batch.bounds[first : stop + 1]
            if allowed_scores is None:
                return transitions.path_losses(scores, bounds, self._gold, weights[first:stop])
            return transitions.partial_losses(scores, allowed_scores, bounds, weights[first:stop])

        with np.errstate(invalid="ignore"), Workers(torch.get_num_threads()) as workers:
            shards = workers.map(shard_losses, batch.shards())
        losses = np.concatenate([shard.losses for shard in shards])
        require_paths(losses)  # A sequence with no path at all gives -inf less -inf, which is NaN.
        first_gradient, *other_gradients = (shard.transition_gradient for shard in shards)
        return _LossesAndGradient(losses, scores, sum(other_gradients, first_gradient))
