"""A table's tokens as numbers, and padded batches of them."""

from dataclasses import dataclass

import numpy as np
import torch

from zengo.base.arrays import Array, take_pieces
from zengo.nn.embedder import Tokens

UNKNOWN = 0


def padded_places(bounds: Array, chosen: Array) -> tuple[Array, Array]:
    """(length, batch): each position's token, or in the padding some other; and the lengths."""
    lengths = bounds[chosen + 1] - bounds[chosen]
    steps = np.arange(max(lengths.max(), 1))[:, None]
    return np.minimum(bounds[chosen] + np.minimum(steps, lengths - 1), bounds[-1] - 1), lengths


@dataclass(frozen=True)
class Encoded:
    bounds: Array
    words: Array  # By token: its number among the table's different words.
    values: Array  # By word.
    categories: Array  # By token.
    #: Like the categories: the chance that training hides one, which teaches it about unknowns.
    rarity: Array | None = None
    spellings: tuple[Array, Array] | None = None  # Windows of characters, and bounds by word.
    subwords: list[list[int]] | None = None  # By word.

    def batch(
        self, places: Array, lengths: Array, device: torch.device, rng: np.random.Generator | None
    ) -> Tokens:
        categories, words = self.categories[places], self.words[places]
        if rng is not None and self.rarity is not None:
            categories[rng.random(categories.shape) < self.rarity[places]] = UNKNOWN
        local = starts = spellings = np.empty(0, np.int64)
        if self.spellings is not None:
            distinct, local = np.unique(words, return_inverse=True)
            starts, rows = take_pieces(self.spellings[1], distinct)
            spellings = self.spellings[0][rows]
        subwords = []
        if self.subwords is not None:
            sentences = zip(words.T.tolist(), np.maximum(lengths, 1).tolist(), strict=True)
            subwords = [[self.subwords[w] for w in ids[:length]] for ids, length in sentences]
        arrays = lengths, categories, self.values[words], local, spellings, starts[:-1]
        return Tokens._make([*(torch.from_numpy(x).to(device) for x in arrays), subwords])
