"""The first layer of a tagger's network, which gives each token a vector."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag
from torch.utils.checkpoint import checkpoint

from zengo.nn.layers.embedding import new_embedding

if TYPE_CHECKING:  # It needs transformers, which is optional.
    from zengo.nn.pretrained.text_encoder import TextEncoder

#: The characters on each side of a character that a filter sees.
SPELLING_REACH = 2
_CHARACTER_WIDTH = 24
#: Each character takes about a kilobyte. A batch of ordinary words has far fewer than this.
_CHARACTERS_AT_ONCE = 1 << 17


class TokenBatch(NamedTuple):
    """A batch of sequences as numbers. Padded fields are time-major, as recurrent layers read."""

    #: The length of each sequence, shaped (batch,).
    lengths: Tensor
    #: The ids of each token's word and other attributes, shaped (length, batch, attributes).
    categories: Tensor
    #: Each token's frame, or its word's fixed vector, shaped (length, batch, values).
    values: Tensor
    #: Each token's number among the batch's distinct words, shaped (length, batch).
    words: Tensor
    #: For each character of the distinct words, the ids of the characters in its window.
    spellings: Tensor
    #: Each distinct word's first row in the spellings.
    word_starts: Tensor
    #: For a pretrained encoder, the subwords' ids: by sequence, and then by word.
    subwords: list[list[list[int]]]


class CharacterCNN(nn.Module):
    """A convolution over each word's characters, followed by max pooling."""

    def __init__(self, n_characters: int, n_filters: int) -> None:
        super().__init__()
        self.characters = new_embedding(n_characters, _CHARACTER_WIDTH, deviation=1)
        self.filters = nn.Linear((2 * SPELLING_REACH + 1) * _CHARACTER_WIDTH, n_filters)

    def forward(self, windows: Tensor, word_starts: Tensor) -> Tensor:
        """Return each word's vector, shaped (words, n_filters), from its characters' windows."""
        if len(windows) <= _CHARACTERS_AT_ONCE:
            return self._pooled(windows, word_starts)
        # Words are read in groups, and the backward pass computes each group's filters again.
        group_of_word = word_starts // _CHARACTERS_AT_ONCE
        _, group_sizes = torch.unique_consecutive(group_of_word, return_counts=True)
        groups = word_starts.split(group_sizes.tolist())
        first_rows = [int(starts[0]) for starts in groups]
        stop_rows = [*first_rows[1:], len(windows)]
        vectors = [
            checkpoint(self._pooled, windows[first:stop], starts - first, use_reentrant=False)
            for starts, first, stop in zip(groups, first_rows, stop_rows, strict=True)
        ]
        return torch.cat(vectors)

    def _pooled(self, windows: Tensor, word_starts: Tensor) -> Tensor:
        responses = self.filters(self.characters(windows).flatten(1)).float()
        # This takes the maximum over each word's rows, with no need to pad the words.
        rows = torch.arange(len(responses), device=responses.device)
        return embedding_bag(rows, responses, word_starts, mode="max").tanh()


class Embedder(nn.Module):
    """Joins all that is known of a token into one vector.

    Parameters
    ----------
    tables
        For each column of the batch's `categories`, the (count, width) of its embedding.
    values
        The width of the batch's `values`.
    spelling
        The number of distinct characters, and the number of filters over them, which may be 0.
    encoder
        A pretrained encoder of the batch's `subwords`, or None.
    """

    def __init__(
        self,
        tables: Sequence[tuple[int, int]],
        values: int,
        spelling: tuple[int, int],
        encoder: "TextEncoder | None",
    ) -> None:
        super().__init__()
        n_characters, n_filters = spelling
        self.tables = nn.ModuleList(new_embedding(count, width) for count, width in tables)
        self.spelling = CharacterCNN(n_characters, n_filters) if n_filters else None
        self.encoder = encoder
        self.width = sum(width for _, width in tables) + values + n_filters
        if encoder is not None:
            self.width += encoder.width

    def forward(self, tokens: TokenBatch) -> Tensor:
        """Return each token's vector, shaped (batch, length, width)."""
        vectors = [
            table(tokens.categories[..., column]) for column, table in enumerate(self.tables)
        ]
        if self.spelling is not None:
            by_word = self.spelling(tokens.spellings, tokens.word_starts)
            by_token = by_word.index_select(0, tokens.words.ravel())
            vectors.append(by_token.unflatten(0, tokens.words.shape))
        if self.encoder is not None:
            vectors.append(self.encoder(tokens.subwords).float())
        vectors.append(tokens.values)
        return torch.cat(vectors, -1).transpose(0, 1)
