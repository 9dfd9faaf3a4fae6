"""AdamW with gradient clipping, over PyTorch's fused kernel.

PyTorch's optimiser classes would load its compiler, which takes longer than the whole of a small
network's training.
"""

import math

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

from zengo.nn.runtime.weights import is_pretrained

#: The share of the learning rate for weights that start out trained, which need only small changes.
_PRETRAINED_RATE_SHARE = 0.04
#: A gradient with a larger norm is scaled down to this.
_MAX_GRADIENT_NORM = 1.0


class Adam:
    """The optimiser of one network's weights."""

    def __init__(self, network: nn.Module) -> None:
        self._weights = dict(network.named_parameters())
        #: Each weight's two moments and its count of steps, under the names that a checkpoint uses.
        self.state: dict[str, Tensor] = {}
        for name, weight in self._weights.items():
            self.state[f"{name}.mean"] = torch.zeros_like(weight)
            self.state[f"{name}.square"] = torch.zeros_like(weight)
            self.state[f"{name}.steps"] = weight.new_zeros(1)

    @torch.no_grad()
    def step(self, learning_rate: float) -> bool:
        """Update the weights and clear their gradients.

        If the gradients are not finite, leave the weights as they are and return False.
        """
        gradients = self._take_gradients()
        squares = [gradient.ravel() @ gradient.ravel() for gradient in gradients.values()]
        norm = math.sqrt(torch.stack(squares).sum())
        if not math.isfinite(norm):
            return False
        divisor = _clipping_divisor(list(gradients.values()), norm)
        fresh = {name: each for name, each in gradients.items() if not is_pretrained(name)}
        pretrained = {name: each for name, each in gradients.items() if name not in fresh}
        self._update(fresh, divisor, learning_rate)
        self._update(pretrained, divisor, learning_rate * _PRETRAINED_RATE_SHARE)
        return True

    def _take_gradients(self) -> dict[str, Tensor]:
        """Return the gradient of each weight that has one, and leave the weight without it."""
        gradients = {}
        for name, weight in self._weights.items():
            if weight.grad is not None:
                gradients[name] = weight.grad
                weight.grad = None
        return gradients

    def _update(
        self, gradients: dict[str, Tensor], divisor: Tensor | None, learning_rate: float
    ) -> None:
        if not gradients:
            return
        adamw(
            params=[self._weights[name] for name in gradients],
            grads=list(gradients.values()),
            exp_avgs=[self.state[f"{name}.mean"] for name in gradients],
            exp_avg_sqs=[self.state[f"{name}.square"] for name in gradients],
            max_exp_avg_sqs=[],
            state_steps=[self.state[f"{name}.steps"] for name in gradients],
            fused=True,
            grad_scale=divisor,
            amsgrad=False,
            beta1=0.9,
            beta2=0.99,
            lr=learning_rate,
            weight_decay=0.05,
            eps=1e-8,
            maximize=False,
        )


def _clipping_divisor(gradients: list[Tensor], norm: float) -> Tensor | None:
    """Return what the fused kernel should divide the gradients by, to clip their norm.

    The kernel for Apple's GPUs cannot divide as it goes, so there they are divided here.
    """
    divisor = max(norm / _MAX_GRADIENT_NORM, 1)
    if not gradients[0].is_mps:
        return gradients[0].new_tensor(divisor)
    for gradient in gradients:
        gradient.div_(divisor)
    return None
