"""The log likelihood and its gradient as custom operators, for `torch.compile`.

The compiler cannot trace the engine's kernels, so it is given them as two opaque operators. Their
schemas are written out because PyTorch 2.6 cannot infer one from `list[Tensor]`. An operator cannot
take a named tuple, so `potentials` is a list of the tensors of `Potentials`.
"""

from typing import Any

import torch
from torch import Tensor

from zengo.nn.crf.likelihood import Likelihood
from zengo.nn.crf.potentials import Potentials, as_array


@torch.library.custom_op(
    "zengo::log_likelihood",
    mutates_args=(),
    schema="(Tensor[] potentials, Tensor tags, Tensor mask, bool has_constraints) -> Tensor",
)
def log_likelihood_op(
    potentials: list[Tensor], tags: Tensor, mask: Tensor, has_constraints: bool
) -> Tensor:
    """Return each sequence's log likelihood."""
    [value] = Likelihood(Potentials(*potentials), tags, as_array(mask), has_constraints).value()
    return value


@torch.library.custom_op(
    "zengo::log_likelihood_gradient",
    mutates_args=(),
    schema="(Tensor[] potentials, Tensor tags, Tensor mask, Tensor upstream) -> Tensor[]",
)
def _gradient_op(
    potentials: list[Tensor], tags: Tensor, mask: Tensor, upstream: Tensor
) -> list[Tensor]:
    gradients = Likelihood(Potentials(*potentials), tags, as_array(mask)).gradient(upstream)
    pairs = zip(gradients, potentials, strict=True)
    return [gradient.to(potential.dtype) for gradient, potential in pairs]


@log_likelihood_op.register_fake
def _empty_log_likelihoods(
    potentials: list[Tensor], tags: Tensor, mask: Tensor, has_constraints: bool
) -> Tensor:
    """Tell the compiler the shape and the dtype of the log likelihoods."""
    named = Potentials(*potentials)
    return named.emissions.new_empty(mask.shape[0], dtype=named.working_dtype())


@_gradient_op.register_fake
def _empty_gradients(
    potentials: list[Tensor], tags: Tensor, mask: Tensor, upstream: Tensor
) -> list[Tensor]:
    """Tell the compiler the shapes and the dtypes of the gradients."""
    return [potential.new_empty(potential.shape) for potential in potentials]


def _save_inputs(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    potentials, tags, mask, _ = inputs
    ctx.save_for_backward(*potentials, tags, mask)


def _backward(ctx: Any, upstream: Tensor) -> tuple[Any, ...]:
    *potentials, tags, mask = ctx.saved_tensors
    return _gradient_op(potentials, tags, mask, upstream), None, None, None


log_likelihood_op.register_autograd(_backward, setup_context=_save_inputs)
