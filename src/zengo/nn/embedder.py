"""From a batch of tokens to a vector for each."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag
from torch.utils.checkpoint import checkpoint

from zengo.nn.parts import embedding

SPELLING_REACH = 2
_CHARACTER_SIZE = 24
#: Each takes about a kilobyte. A batch of ordinary words has far fewer.
_CHARACTERS_AT_ONCE = 1 << 17


class Tokens(NamedTuple):
    """Padded fields are (length, batch, ...), as recurrent layers read them."""

    lengths: Tensor
    categories: Tensor  # Padded: a number for the word, and for each of its other attributes.
    values: Tensor  # Padded: the frame, or the word's fixed vector.
    words: Tensor  # Padded: the token's number among the batch's different words.
    spellings: Tensor  # For each character of those words, the window around it.
    word_starts: Tensor  # Each word's first row of the spellings.
    subwords: list[list[list[int]]]  # For a pretrained encoder: by sequence, then by word.


class Spelling(nn.Module):
    """A convolution over a word's characters, and each filter's largest answer."""

    def __init__(self, characters: int, filters: int) -> None:
        super().__init__()
        self.characters = embedding(characters, _CHARACTER_SIZE, spread=1)
        self.filters = nn.Linear((2 * SPELLING_REACH + 1) * _CHARACTER_SIZE, filters)

    def forward(self, windows: Tensor, starts: Tensor) -> Tensor:
        if len(windows) <= _CHARACTERS_AT_ONCE:
            return self._pooled(windows, starts)
        # Whole words go together, and the backward pass computes each group's answers again.
        _, sizes = torch.unique_consecutive(starts // _CHARACTERS_AT_ONCE, return_counts=True)
        groups = starts.split(sizes.tolist())
        bounds = pairwise([*(int(group[0]) for group in groups), len(windows)])
        pooled = [
            checkpoint(self._pooled, windows[first:end], group - first, use_reentrant=False)
            for group, (first, end) in zip(groups, bounds, strict=True)
        ]
        return torch.cat(pooled)

    def _pooled(self, windows: Tensor, starts: Tensor) -> Tensor:
        answers = self.filters(self.characters(windows).flatten(1)).float()
        rows = torch.arange(len(answers), device=answers.device)
        return embedding_bag(rows, answers, starts, mode="max").tanh()


class Embedder(nn.Module):
    """`tables` gives the (count, size) of each category's embedding, and `spelling` the numbers
    of characters and of filters. `encoder` has a `width`."""

    def __init__(
        self,
        tables: Sequence[tuple[int, int]],
        values: int,
        spelling: tuple[int, int],
        encoder: nn.Module | None,
    ) -> None:
        super().__init__()
        self.tables = nn.ModuleList(embedding(*shape) for shape in tables)
        self.spelling, self.encoder = Spelling(*spelling) if spelling[1] else None, encoder
        encoded: int = getattr(encoder, "width", 0)
        self.width = sum(size for _, size in tables) + values + spelling[1] + encoded

    def forward(self, tokens: Tokens) -> Tensor:
        """(batch, length, width)"""
        parts = [table(tokens.categories[..., c]) for c, table in enumerate(self.tables)]
        if self.spelling is not None:
            spelt = self.spelling(tokens.spellings, tokens.word_starts)
            parts.append(
                spelt.index_select(0, tokens.words.ravel()).unflatten(0, tokens.words.shape)
            )
        if self.encoder is not None:
            parts.append(self.encoder(tokens.subwords).float())
        return torch.cat([*parts, tokens.values], -1).transpose(0, 1)
