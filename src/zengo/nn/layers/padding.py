"""Operations on batches of frames, shaped (batch, length, width) and padded on the right."""

import math
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor

from zengo.base.errors import InputError


def require_frames(frames: Tensor, width: int) -> None:
    """Refuse a tensor that is not a batch of frames of this width."""
    if frames.dim() != 3 or frames.size(2) != width:
        raise InputError(f"frames must be (batch, length, {width}), not {tuple(frames.shape)}")


def checked_lengths(lengths: Tensor | Sequence[int] | None, batch: Tensor, longest: int) -> Tensor:
    """Return a length for each row of a batch, on its device. None means that all are longest."""
    if lengths is None:
        lengths = [longest] * len(batch)
    tensor = torch.as_tensor(lengths).long()
    if tensor.shape != batch.shape[:1] or ((tensor < 0) | (tensor > longest)).any():
        raise InputError(f"there must be {len(batch)} lengths, each from 0 to {longest}")
    return tensor.to(batch.device)


def length_mask(lengths: Tensor, longest: int) -> Tensor:
    """Return which positions are not padding, shaped (batch, longest)."""
    return torch.arange(longest, device=lengths.device) < lengths[:, None]


def zero_padding(frames: Tensor, lengths: Tensor) -> Tensor:
    """Return the frames with zeros in the padding, whatever was there."""
    return frames.where(length_mask(lengths, frames.size(1))[..., None], 0)


def reversing_order(lengths: Tensor, longest: int) -> Tensor:
    """Return the order with which `reordered` reverses each sequence within its own length."""
    batch_size = len(lengths)
    positions = torch.arange(longest, device=lengths.device)[:, None]
    mirrored = torch.where(positions < lengths, lengths - 1 - positions, positions)
    sequences = torch.arange(batch_size, device=lengths.device)
    return (mirrored * batch_size + sequences).flatten()


def reordered(frames: Tensor, order: Tensor) -> Tensor:
    """Return the frames in another order, which numbers them by position and then by sequence.

    The result also lies that way in memory, as recurrent layers read it.
    """
    time_major = frames.transpose(0, 1)
    rows = time_major.flatten(0, 1).index_select(0, order)
    return rows.view(time_major.shape).transpose(0, 1)


def max_over_time(frames: Tensor, lengths: Tensor) -> Tensor:
    """Return each unit's largest value along its sequence, or 0 if the sequence is empty."""
    if not frames.size(1):
        return frames.sum(1)  # These are zeros, through which a gradient can still pass.
    masked = frames.where(length_mask(lengths, frames.size(1))[..., None], -math.inf)
    return masked.max(1).values.where(lengths[:, None] > 0, 0)


def first_frames(frames: Tensor, lengths: Tensor) -> Tensor:
    """Return each sequence's first frame, or zeros if the sequence is empty."""
    return last_frames(frames, lengths.clamp(max=1))


def last_frames(frames: Tensor, lengths: Tensor) -> Tensor:
    """Return each sequence's last frame, or zeros if the sequence is empty."""
    if not frames.size(1):
        return frames.sum(1)  # These are zeros, through which a gradient can still pass.
    sequences = torch.arange(len(frames), device=frames.device)
    return frames[sequences, lengths - 1].where(lengths[:, None] > 0, 0)


def followed_by_zeros(frames: Iterable[Tensor], count: int) -> Iterator[Tensor]:
    """Yield a stream's frames and then `count` frames of zeros, unless the stream is empty."""
    frames = iter(frames)
    first = next(frames, None)
    if first is None:
        return
    yield first
    yield from frames
    yield from [torch.zeros_like(first)] * count
