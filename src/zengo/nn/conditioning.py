"""What a decoder can be conditioned on: a sentence, or an image's features."""

from typing import Any

from torch import Tensor, nn

from zengo.nn.contexts import Backward, Bidirectional, Stack
from zengo.nn.decoder import Decoder, Source
from zengo.nn.parts import Dropout, embedding, live


class SentenceReader(nn.Module):
    """With attention, a bidirectional network. Without, one that reads from the end (Sutskever
    and others, 2014), and whose last output is all that the decoder gets."""

    def __init__(
        self,
        tokens: int,
        size: int,
        hidden: int,
        cell: str,
        layers: int,
        attention: bool,
        **recurrent: Any,
    ) -> None:
        super().__init__()
        self.embedding = embedding(tokens, size)
        self.dropout = Dropout(recurrent["dropout"], axis=1)
        if attention:
            widths = [size, *[2 * hidden] * (layers - 1)]
            self.context = Stack(
                *(Bidirectional(x, hidden, cell, **recurrent) for x in widths),
                dropout=recurrent["dropout"],
            )
        else:
            self.context = Stack(Backward(size, 2 * hidden, cell, layers=layers, **recurrent))
        self.places = nn.Linear(2 * hidden, hidden) if attention else None
        self.width = self.context.width

    def forward(self, tokens: Tensor, lengths: Tensor) -> Source:
        features = self.context.features(self.dropout(self.embedding(tokens)), lengths)
        summary = self.context.summary(features, lengths)
        if self.places is None:
            return Source(summary)
        return Source(summary, self.places(self.dropout(features)), live(lengths, tokens.size(1)))


class ImageReader(nn.Module):
    """From a frozen encoder's grid of features, (batch, places, channels)."""

    def __init__(self, channels: int, hidden: int, attention: bool, dropout: float) -> None:
        super().__init__()
        self.width, self.dropout = 2 * hidden, Dropout(dropout, axis=1)
        self.whole = nn.Linear(channels, self.width)
        self.places = (
            nn.Sequential(nn.Linear(channels, hidden), nn.LayerNorm(hidden)) if attention else None
        )

    def forward(self, grids: Tensor) -> Source:
        grids = self.dropout(grids)
        summary = self.whole(nn.functional.layer_norm(grids.mean(1), grids.shape[2:]) / 2).relu()
        return Source(self.dropout(summary), None if self.places is None else self.places(grids))


class Writer(nn.Module):
    """A decoder, and whatever reads its source."""

    def __init__(self, decoder: Decoder, reader: nn.Module | None = None) -> None:
        super().__init__()
        self.decoder, self.reader = decoder, reader

    def read(self, *inputs: Tensor) -> Source:
        assert self.reader is not None
        source: Source = self.reader(*inputs)
        return source
