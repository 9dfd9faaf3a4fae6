"""The log likelihood of each sequence in a padded batch, and its first two derivatives."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.shards import Workers
from zengo.engine import partial_losses, path_losses, require_paths
from zengo.nn.autograd import Stage
from zengo.nn.packed import Packed, as_array, working_dtype

IGNORED = -100


def read_tags(parameters: Sequence[Tensor], tags: Tensor, live: Array) -> tuple[Packed, Array]:
    """The batch without its ignored tokens; and each token's tag, or its row of allowed tags."""
    given = as_array(tags)
    packed = Packed(parameters, live & (given != IGNORED) if given.ndim == 2 else live)
    given, labels = packed.live_rows(given), packed.scores.shape[1]
    if given.ndim == 2:
        return packed, given != 0
    if len(given) and not 0 <= given.min() <= given.max() < labels:
        token = int(np.flatnonzero((given < 0) | (given >= labels))[0])
        wanted = f"from 0 to {labels - 1}, or {IGNORED} to skip the token"
        raise InputError(f"{packed.place(token)}: the tag {given[token]} is not {wanted}")
    return packed, given.astype(np.int32)


class Likelihood:
    """NaN or +inf scores give NaN, as loss scaling for mixed precision expects. Under a `scheme`,
    forbidden tags are a fault in the data; otherwise they just have a likelihood of -inf."""

    def __init__(self, packed: Packed, tags: Array, scheme: bool = False) -> None:
        self._packed, self._tags, self._scheme = packed, tags, scheme
        self._summed: tuple[Array, Array] | None = None

    @property
    def stages(self) -> list[Stage]:
        return [self.value, self.gradient, self.curvature]

    def value(self) -> tuple[Tensor]:
        losses, score_gradient, by_transition = self._losses(np.full(len(self._packed.live), -1.0))
        self._summed = score_gradient, by_transition
        for sequence in np.flatnonzero(losses == np.inf) if self._scheme else ():
            raise InputError(
                f"sequence {sequence}: its tags break the scheme, or have a score of -inf"
            )
        return (self._packed.tensor(np.minimum(-losses, 0)),)

    def gradient(self, upstream: Tensor) -> tuple[Tensor, ...]:
        weights = as_array(upstream, torch.float64)
        if self._summed is not None and len(weights) and (weights == weights[0]).all():
            return self._packed.unstack(*self._summed, float(weights[0]))
        return self._packed.unstack(*self._losses(-weights)[1:])

    def curvature(self, upstream: Tensor, *direction: Tensor) -> tuple[Tensor, ...]:
        """The likelihood is log Z(allowed paths) - log Z, and each has a Hessian-vector product."""
        packed, weights = self._packed, as_array(upstream, torch.float64)
        f = packed.stack(direction)
        allowed = (
            self._tags
            if self._tags.ndim == 2
            else np.eye(len(packed.transitions), dtype=bool)[self._tags]
        )
        (part, rise), (whole, fall) = (
            packed.chain(each).expectation(f, gradient=weights) for each in (allowed, None)
        )
        gradients = packed.unstack(rise.scores - fall.scores, rise.transitions - fall.transitions)
        return *gradients, packed.tensor(part - whole)

    def _losses(self, weights: Array) -> tuple[Array, Array, Array]:
        """Minus each log likelihood, and the gradients of the weighted sum of those."""
        packed, scores = self._packed, self._packed.scores.copy()
        if not packed.usable:
            return weights * np.nan, scores * np.nan, packed.transitions * np.nan
        allowed = np.where(self._tags, scores, -np.inf) if self._tags.ndim == 2 else None

        def work(run: tuple[int, int]) -> tuple[Array, Array]:
            bounds, own = packed.bounds[run[0] : run[1] + 1], weights[run[0] : run[1]]
            if allowed is None:
                return path_losses(packed.trellis, scores, bounds, self._tags, own)
            return partial_losses(packed.trellis, scores, allowed, bounds, own)

        with np.errstate(invalid="ignore"), Workers(torch.get_num_threads()) as workers:
            parts, pairs = zip(*workers.map(work, packed.runs()), strict=True)
        losses = np.concatenate(parts)
        require_paths(losses)  # NaN is -inf less -inf: no path at all.
        return losses, scores, sum(pairs[1:], pairs[0])


# torch.compile cannot trace the kernels, so it is given them as two opaque operators. Their
# schemas are written out because PyTorch 2.6 cannot infer one from `list[Tensor]`.


@torch.library.custom_op(
    "zengo::log_likelihood",
    mutates_args=(),
    schema="(Tensor[] parameters, Tensor tags, Tensor live, bool scheme) -> Tensor",
)
def log_likelihood_op(parameters: list[Tensor], tags: Tensor, live: Tensor, scheme: bool) -> Tensor:
    return Likelihood(*read_tags(parameters, tags, as_array(live)), scheme).value()[0]


@torch.library.custom_op(
    "zengo::log_likelihood_gradient",
    mutates_args=(),
    schema="(Tensor[] parameters, Tensor tags, Tensor live, Tensor upstream) -> Tensor[]",
)
def _gradient_op(
    parameters: list[Tensor], tags: Tensor, live: Tensor, upstream: Tensor
) -> list[Tensor]:
    gradients = Likelihood(*read_tags(parameters, tags, as_array(live))).gradient(upstream)
    return [gradient.to(p.dtype) for gradient, p in zip(gradients, parameters, strict=True)]


@log_likelihood_op.register_fake
def _(parameters: list[Tensor], tags: Tensor, live: Tensor, scheme: bool) -> Tensor:
    return parameters[0].new_empty(live.shape[0], dtype=working_dtype(parameters))


@_gradient_op.register_fake
def _(parameters: list[Tensor], tags: Tensor, live: Tensor, upstream: Tensor) -> list[Tensor]:
    return [p.new_empty(p.shape) for p in parameters]


def _remember(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    ctx.save_for_backward(*inputs[0], *inputs[1:3])


def _backward(ctx: Any, upstream: Tensor) -> tuple[Any, ...]:
    *parameters, tags, live = ctx.saved_tensors
    return _gradient_op(parameters, tags, live, upstream), None, None, None


log_likelihood_op.register_autograd(_backward, setup_context=_remember)
