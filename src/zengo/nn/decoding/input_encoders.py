"""The learnt encoders on which a decoder is conditioned: of a sentence, or of an image's grid."""

from typing import Any

from torch import Tensor, nn
from torch.nn.functional import layer_norm

from zengo.nn.decoding.decoder import EncodedInputs
from zengo.nn.layers.context import Stack
from zengo.nn.layers.directions import Backward, Bidirectional
from zengo.nn.layers.dropout import LockedDropout
from zengo.nn.layers.embedding import new_embedding
from zengo.nn.layers.padding import length_mask


class SentenceEncoder(nn.Module):
    """Encodes sentences for a translator.

    With attention it is a bidirectional network. Without, it reads from the end (Sutskever and
    others, 2014), and its last output is all that the decoder gets.
    """

    def __init__(
        self,
        n_tokens: int,
        embedding: int,
        hidden: int,
        cell: str,
        *,
        layers: int,
        attention: bool,
        **recurrent: Any,
    ) -> None:
        super().__init__()
        #: The size of a sentence's summary.
        self.width = 2 * hidden
        self.embedding = new_embedding(n_tokens, embedding)
        self.dropout = LockedDropout(recurrent["dropout"], axis=1)
        if attention:
            input_sizes = [embedding] + [self.width] * (layers - 1)
            contexts = [Bidirectional(size, hidden, cell, **recurrent) for size in input_sizes]
            self.context = Stack(*contexts, dropout=recurrent["dropout"])
        else:
            self.context = Stack(Backward(embedding, self.width, cell, layers=layers, **recurrent))
        #: The layer that makes the annotations. Model files know it by this name.
        self.places = nn.Linear(self.width, hidden) if attention else None

    def forward(self, tokens: Tensor, lengths: Tensor) -> EncodedInputs:
        """Encode tokens that are shaped (batch, length) and padded on the right."""
        features = self.context.features(self.dropout(self.embedding(tokens)), lengths)
        summary = self.context.summary(features, lengths)
        if self.places is None:
            return EncodedInputs(summary)
        annotations = self.places(self.dropout(features))
        return EncodedInputs(summary, annotations, mask=length_mask(lengths, tokens.size(1)))


class GridEncoder(nn.Module):
    """Encodes images for a captioner, from the grids of features that a frozen encoder gave."""

    def __init__(self, channels: int, hidden: int, *, attention: bool, dropout: float) -> None:
        super().__init__()
        #: The size of an image's summary.
        self.width = 2 * hidden
        self.dropout = LockedDropout(dropout, axis=1)
        #: The layers that make the summary and the annotations. Model files use these names.
        self.whole = nn.Linear(channels, self.width)
        self.places: nn.Module | None = None
        if attention:
            self.places = nn.Sequential(nn.Linear(channels, hidden), nn.LayerNorm(hidden))

    def forward(self, grids: Tensor) -> EncodedInputs:
        """Encode grids that are shaped (batch, cells, channels)."""
        grids = self.dropout(grids)
        # Encoders differ in scale, so the mean of the cells is brought to a deviation of a half.
        pooled = layer_norm(grids.mean(1), grids.shape[2:]) / 2
        summary = self.dropout(self.whole(pooled).relu())
        annotations = None if self.places is None else self.places(grids)
        return EncodedInputs(summary, annotations)
