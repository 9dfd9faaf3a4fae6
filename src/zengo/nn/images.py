"""`FourWay`: recurrent networks over the two dimensions of an image."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from zengo.base.errors import InputError
from zengo.nn.contexts import Bidirectional, checked_lengths


class FourWay(nn.Module):
    """Four RNNs run right and left along each row, and down and up each column. Maps images
    (batch, channels, height, width) to (batch, outputs, height, width); without `outputs`, to
    the 4 · hidden features. One layer shows a pixel its row and column, and two the whole image.

    `sizes` gives each image's own (height, width), if it is padded below and on the right.
    Other keywords are those of `Recurrent`.
    """

    def __init__(
        self,
        channels: int,
        hidden: int,
        cell: str = "lstm",
        *,
        layers: int = 2,
        outputs: int | None = None,
        **recurrent: Any,
    ) -> None:
        super().__init__()
        self.channels, below = channels, [channels, *[4 * hidden] * (layers - 1)]
        self.rows, self.columns = (
            nn.ModuleList(Bidirectional(size, hidden, cell, **recurrent) for size in below)
            for _ in range(2)
        )
        self.output = nn.Identity() if outputs is None else nn.Linear(4 * hidden, outputs)

    def forward(
        self, images: Tensor, sizes: Tensor | Sequence[Sequence[int]] | None = None
    ) -> Tensor:
        if images.dim() != 4 or images.size(1) != self.channels:
            wanted = f"(batch, {self.channels}, height, width)"
            raise InputError(f"images must have shape {wanted}, not {tuple(images.shape)}")
        own = [None, None] if sizes is None else torch.as_tensor(sizes).view(-1, 2).unbind(1)
        heights, widths = map(checked_lengths, own, [images] * 2, images.shape[2:])
        pixels = images.permute(0, 2, 3, 1)
        for along_rows, along_columns in zip(self.rows, self.columns, strict=True):
            across = _sweep(along_rows, pixels, heights, widths)
            down = _sweep(along_columns, pixels.transpose(1, 2), widths, heights)
            pixels = torch.cat([across, down.transpose(1, 2)], -1)
        scores: Tensor = self.output(pixels)
        return scores.permute(0, 3, 1, 2)


def _sweep(context: nn.Module, pixels: Tensor, heights: Tensor, widths: Tensor) -> Tensor:
    """Every row of every image as one sequence; rows of padding are empty ones."""
    inside = torch.arange(pixels.size(1), device=pixels.device) < heights[:, None]
    features: Tensor = context(pixels.flatten(0, 1), (inside * widths[:, None]).flatten())
    return features.reshape(*pixels.shape[:3], features.size(2))
