"""A computation outside PyTorch and its derivatives, as one differentiable step."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

#: The first stage gives the outputs. Each later one takes the gradients of the outputs of every
#: stage before it, and gives the gradients of the previous stage's inputs.
Stage = Callable[..., tuple[Tensor, ...]]


def differentiable(stages: Sequence[Stage], parameters: Sequence[Tensor]) -> Tensor:
    """The first stage's one output, as a function of the parameters that it has already read."""
    if not (torch.is_grad_enabled() and any(p.requires_grad for p in parameters)):
        return stages[0]()[0]
    return _Step.apply(stages, len(parameters), *parameters)[0]  # type: ignore[no-untyped-call,no-any-return]


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, stages: Sequence[Stage], known: int, *inputs: Tensor) -> Any:
        ctx.stages, ctx.known = stages[1:], known
        ctx.save_for_backward(*inputs)
        return stages[0](*inputs[known:])

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> Any:
        # Treating a derivative as a constant instead would give zeros, and no error.
        if not ctx.stages:
            raise RuntimeError(
                "zengo.nn.CRF has second derivatives of the log likelihood, and first derivatives "
                "of everything else; this needs one more"
            )
        inputs = *ctx.saved_tensors, *upstream
        if torch.is_grad_enabled():
            return None, None, *_Step.apply(ctx.stages, ctx.known, *inputs)  # type: ignore[no-untyped-call]
        return None, None, *ctx.stages[0](*inputs[ctx.known :])
