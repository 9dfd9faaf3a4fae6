"""A cross entropy over a large vocabulary, which spares time and memory on a CPU."""

from typing import Any

import torch
from torch import Tensor


def cross_entropy(scores: Tensor, targets: Tensor, smoothing: float) -> Tensor:
    """Return the summed cross entropy of scores shaped (tokens, vocabulary) against the targets.

    Label smoothing changes only the gradient, so the value is still minus the log likelihood.
    """
    loss: Tensor = _CrossEntropy.apply(scores, targets, smoothing)  # type: ignore[no-untyped-call]
    return loss


class _CrossEntropy(torch.autograd.Function):
    """Computes the gradient along with the loss, by turning the softmax into it in place.

    PyTorch's own makes several float32 tables the size of the scores, which on a CPU costs more
    than the product that made the scores.
    """

    @staticmethod
    def forward(ctx: Any, scores: Tensor, targets: Tensor, smoothing: float) -> Tensor:
        with torch.autocast(scores.device.type, enabled=False):
            rows = torch.arange(len(targets), device=targets.device)
            log_probabilities = scores.log_softmax(-1)
            loss = -log_probabilities[rows, targets].float().sum()
            # The gradient is the probabilities less the smoothed targets.
            gradient = log_probabilities.exp_()
            if smoothing:
                gradient -= smoothing / scores.size(1)
            gradient[rows, targets] -= 1 - smoothing
        ctx.save_for_backward(gradient)
        return loss

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor, None, None]:
        [gradient] = ctx.saved_tensors
        [weight] = upstream
        return gradient.mul_(weight.item()), None, None
