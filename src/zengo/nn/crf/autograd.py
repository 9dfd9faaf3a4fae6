"""Making a computation outside PyTorch differentiable, given its derivatives."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

#: A function of some parameters, followed by as many of its derivatives as are known. Each has read
#: the parameters already, so they are not among its arguments.
#:
#: 0. `value()` returns a tuple of one tensor.
#: 1. `gradient(upstream)` takes the gradient of a loss by that value, and returns the loss's
#:    gradient by each parameter.
#: 2. `hessian_vector(upstream, *direction)` is the backward pass of `gradient`. It also takes a
#:    gradient by each of that function's results, and returns one by each parameter and one by
#:    `upstream`.
Derivatives = Sequence[Callable[..., tuple[Tensor, ...]]]


def differentiable(derivatives: Derivatives, parameters: Sequence[Tensor]) -> Tensor:
    """Return a function's value, tied to the parameters so that autograd uses its derivatives."""
    if torch.is_grad_enabled() and any(parameter.requires_grad for parameter in parameters):
        results: tuple[Tensor, ...] = _Derivative.apply(derivatives, len(parameters), *parameters)  # type: ignore[no-untyped-call]
    else:
        results = derivatives[0]()
    return results[0]


class _Derivative(torch.autograd.Function):
    """Calls the first of some `Derivatives`. Its backward pass does the same with the rest.

    Its inputs are the parameters, and then the gradients that the function takes as arguments.
    """

    @staticmethod
    def forward(ctx: Any, derivatives: Derivatives, n_parameters: int, *inputs: Tensor) -> Any:
        ctx.higher_derivatives = derivatives[1:]
        ctx.n_parameters = n_parameters
        ctx.save_for_backward(*inputs)
        return derivatives[0](*inputs[n_parameters:])

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> Any:
        # Treating a derivative as a constant instead would give zeros, and no error.
        if not ctx.higher_derivatives:
            raise RuntimeError(
                "zengo.nn.CRF has second derivatives of the log likelihood, and first derivatives "
                "of everything else; this needs one more"
            )
        inputs = *ctx.saved_tensors, *upstream
        if torch.is_grad_enabled():  # The caller means to differentiate the gradients in turn.
            gradients = _Derivative.apply(ctx.higher_derivatives, ctx.n_parameters, *inputs)  # type: ignore[no-untyped-call]
        else:
            gradients = ctx.higher_derivatives[0](*inputs[ctx.n_parameters :])
        # The first two arguments of `forward` are not tensors, and have no gradients.
        return None, None, *gradients
