"""AdamW with clipping, over PyTorch's fused kernel. Its optimiser classes would load the
compiler, which takes longer than a small network's whole training."""

import math

import torch
from torch import Tensor, nn
from torch.optim.adamw import adamw

_PRETRAINED_SHARE = 0.04  # Of the learning rate, for weights that start out trained.
_LONGEST_GRADIENT = 1.0


def is_pretrained(name: str) -> bool:
    """Return whether the weight of this name belongs to a pretrained encoder."""
    return "pretrained." in name


class Adam:
    def __init__(self, network: nn.Module) -> None:
        self._weights = dict(network.named_parameters())
        #: Everything that it remembers, by name.
        self.state: dict[str, Tensor] = {}
        for name, weight in self._weights.items():
            self.state[f"{name}.mean"] = torch.zeros_like(weight)
            self.state[f"{name}.square"] = torch.zeros_like(weight)
            self.state[f"{name}.steps"] = weight.new_zeros(1)

    @torch.no_grad()
    def step(self, rate: float) -> bool:
        """Use up the gradients. If they are not finite, the weights stay and this is false."""
        gradients = {name: x.grad for name, x in self._weights.items() if x.grad is not None}
        norm = math.sqrt(torch.stack([x.ravel() @ x.ravel() for x in gradients.values()]).sum())
        for name in gradients:
            self._weights[name].grad = None
        if not math.isfinite(norm):
            return False
        some_gradient = next(iter(gradients.values()))
        excess = max(norm / _LONGEST_GRADIENT, 1)
        divisor: Tensor | None = some_gradient.new_tensor(excess)
        if some_gradient.is_mps:  # Its fused kernel cannot divide as it goes.
            for gradient in gradients.values():
                gradient.div_(excess)
            divisor = None
        for pretrained in (False, True):
            names = [name for name in gradients if is_pretrained(name) == pretrained]
            means, squares, steps = (
                [self.state[f"{name}.{part}"] for name in names]
                for part in ("mean", "square", "steps")
            )
            if names:
                adamw(
                    [self._weights[name] for name in names],
                    [gradients[name] for name in names],
                    means,
                    squares,
                    [],
                    steps,
                    fused=True,
                    grad_scale=divisor,
                    amsgrad=False,
                    beta1=0.9,
                    beta2=0.99,
                    lr=rate * (_PRETRAINED_SHARE if pretrained else 1),
                    weight_decay=0.05,
                    eps=1e-8,
                    maximize=False,
                )
        return True
