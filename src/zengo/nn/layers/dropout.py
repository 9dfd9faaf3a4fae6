"""Dropout for sequences."""

import torch
from torch import Tensor, nn


class LockedDropout(nn.Module):
    """Drops the same units at every position of a sequence (Gal and Ghahramani, 2016).

    That also spares a CPU most of the random numbers. `axis` is the axis of the positions. Values
    with only two axes have no positions, and get ordinary dropout.
    """

    def __init__(self, rate: float, axis: int = 0) -> None:
        super().__init__()
        self.rate = rate
        self.axis = axis
        #: Where its random numbers come from, if not from the generator that all threads share.
        self.generator: torch.Generator | None = None

    def forward(self, values: Tensor) -> Tensor:
        """Return the values with some units zeroed and the rest scaled up, if in training."""
        if not (self.training and self.rate):
            return values
        mask_shape = list(values.shape)
        if len(mask_shape) > 2:
            mask_shape[self.axis] = 1
        draws = torch.rand(mask_shape, generator=self.generator, device=values.device)
        is_kept = draws >= self.rate
        return values * (is_kept.to(values.dtype) / (1 - self.rate))
