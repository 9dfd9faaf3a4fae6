"""`FourWay`: recurrent networks over the two dimensions of an image."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from zengo.base.errors import InputError
from zengo.nn.layers.directions import Bidirectional
from zengo.nn.layers.padding import checked_lengths, length_mask


class FourWay(nn.Module):
    """Four recurrent networks over an image: right and left along rows, down and up columns.

    One layer shows each pixel its own row and column. Two show it the whole image.

    Parameters
    ----------
    channels : int
        The number of values in each pixel.
    hidden : int
        The number of units in each of the four directions.
    cell : {"lstm", "gru", "elman", "jordan", "peephole", "sigmapi"}, default="lstm"
        The kind of cell.
    layers : int, default=2
        The number of layers, each of which reads all four directions of the one below.
    outputs : int, default=None
        The number of scores for each pixel. By default there is no output layer, and the result
        is the features of the four directions.
    **recurrent
        The keywords `activation`, `truncation` and `decay` of `Recurrent`.

    Examples
    --------
    >>> import torch
    >>> from zengo.nn import FourWay
    >>> network = FourWay(3, 8, outputs=1)
    >>> network(torch.rand(2, 3, 6, 7), sizes=[(6, 7), (4, 5)]).shape
    torch.Size([2, 1, 6, 7])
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
        self.channels = channels
        n_features = 4 * hidden
        input_sizes = [channels] + [n_features] * (layers - 1)

        def bidirectional_layers() -> nn.ModuleList:
            return nn.ModuleList(
                Bidirectional(size, hidden, cell, **recurrent) for size in input_sizes
            )

        self.rows = bidirectional_layers()
        self.columns = bidirectional_layers()
        self.output = nn.Identity() if outputs is None else nn.Linear(n_features, outputs)

    def forward(
        self, images: Tensor, sizes: Tensor | Sequence[Sequence[int]] | None = None
    ) -> Tensor:
        """Return the scores of each pixel.

        Parameters
        ----------
        images : Tensor of shape (batch, channels, height, width)
            The images, padded below and on the right. What the padding holds changes nothing.
        sizes : Tensor or sequence of pairs, of shape (batch, 2), default=None
            Each image's own height and width. By default none is padded.

        Returns
        -------
        Tensor of shape (batch, outputs, height, width)
            The scores. Without `outputs`, there are four times `hidden` features in their place.
        """
        if images.dim() != 4 or images.size(1) != self.channels:
            expected = f"(batch, {self.channels}, height, width)"
            raise InputError(f"images must have shape {expected}, not {tuple(images.shape)}")
        heights, widths = _checked_sizes(sizes, images)
        pixels = images.permute(0, 2, 3, 1)
        for row_reader, column_reader in zip(self.rows, self.columns, strict=True):
            along_rows = _read_rows(row_reader, pixels, heights, widths)
            along_columns = _read_rows(column_reader, pixels.transpose(1, 2), widths, heights)
            pixels = torch.cat([along_rows, along_columns.transpose(1, 2)], -1)
        scores: Tensor = self.output(pixels)
        return scores.permute(0, 3, 1, 2)


def _checked_sizes(
    sizes: Tensor | Sequence[Sequence[int]] | None, images: Tensor
) -> tuple[Tensor, Tensor]:
    """Return the height of each image, and the width of each."""
    _, _, height, width = images.shape
    heights = widths = None
    if sizes is not None:
        heights, widths = torch.as_tensor(sizes).view(-1, 2).unbind(1)
    return checked_lengths(heights, images, height), checked_lengths(widths, images, width)


def _read_rows(context: nn.Module, pixels: Tensor, heights: Tensor, widths: Tensor) -> Tensor:
    """Return the features of reading each row of each image as a sequence.

    Pixels and features are shaped (batch, height, width, size).
    """
    batch_size, height, width, _ = pixels.shape
    # A row of padding is an empty sequence.
    row_lengths = widths[:, None].where(length_mask(heights, height), 0)
    features: Tensor = context(pixels.flatten(0, 1), row_lengths.flatten())
    return features.reshape(batch_size, height, width, features.size(2))
