"""Small parts of networks, and the handling of batches that are padded on the right."""

import math

import torch
from torch import Tensor, nn

from zengo.base.errors import InputError


class Dropout(nn.Module):
    """Drops the same units at every position of a sequence (Gal and Ghahramani, 2016), which
    also spares a CPU most of the random numbers. `axis` is where the positions lie."""

    def __init__(self, rate: float, axis: int = 0) -> None:
        super().__init__()
        self.rate, self.axis = rate, axis
        #: Where its random numbers come from, if not from the generator that all threads share.
        self.generator: torch.Generator | None = None

    def forward(self, values: Tensor) -> Tensor:
        if not (self.training and self.rate):
            return values
        shape = [*values.shape]
        if len(shape) > 2:
            shape[self.axis] = 1
        kept = torch.rand(shape, generator=self.generator, device=values.device) >= self.rate
        return values * (kept.to(values.dtype) / (1 - self.rate))


def embedding(count: int, size: int, spread: float = 0.3) -> nn.Embedding:
    """A table whose entries start with this standard deviation."""
    bound = spread * math.sqrt(3)
    weights = torch.empty(count, size).uniform_(-bound, bound)
    table: nn.Embedding = nn.Embedding.from_pretrained(weights, freeze=False)
    return table


def require_frames(frames: Tensor, width: int) -> None:
    if frames.dim() != 3 or frames.size(2) != width:
        raise InputError(f"frames must be (batch, length, {width}), not {tuple(frames.shape)}")


def live(lengths: Tensor, length: int) -> Tensor:
    """(batch, length): which positions are not padding."""
    return torch.arange(length, device=lengths.device) < lengths[:, None]


def blanked(frames: Tensor, lengths: Tensor) -> Tensor:
    """With zeros in the padding, whatever was there."""
    return frames.where(live(lengths, frames.size(1))[..., None], 0)


def reversal(lengths: Tensor, length: int) -> Tensor:
    """For `permuted`: reverses each sequence within its own length."""
    steps = torch.arange(length, device=lengths.device)[:, None]
    places = torch.where(steps < lengths, lengths - 1 - steps, steps)
    return (places * len(lengths) + torch.arange(len(lengths), device=lengths.device)).flatten()


def permuted(frames: Tensor, order: Tensor) -> Tensor:
    """The result lies in memory step by step, as recurrent layers read it."""
    by_step = frames.transpose(0, 1)
    return by_step.flatten(0, 1).index_select(0, order).view(by_step.shape).transpose(0, 1)


def largest(frames: Tensor, lengths: Tensor) -> Tensor:
    """Each unit's largest value along its sequence, or 0 if that is empty."""
    if not frames.size(1):
        return frames.sum(1)
    masked = frames.where(live(lengths, frames.size(1))[..., None], -math.inf)
    return masked.max(1).values.where(lengths[:, None] > 0, 0)


def at(frames: Tensor, positions: Tensor) -> Tensor:
    """Each sequence's frame at its own position, or zeros if that is before the start."""
    if not frames.size(1):
        return frames.sum(1)
    rows = torch.arange(len(frames), device=frames.device)
    return frames[rows, positions].where(positions[:, None] >= 0, 0)


def windows(frames: Tensor, reach: int) -> Tensor:
    """Each frame joined to those within `reach` of it, with zeros beyond the ends."""
    padded = nn.functional.pad(frames, (0, 0, reach, reach))
    return torch.cat([padded[:, i : i + frames.size(1)] for i in range(2 * reach + 1)], -1)
