"""A table's tokens as numbers, and padded batches of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch

from zengo.base.arrays import Array, take_segments
from zengo.nn.labelling.embedder import TokenBatch

#: The number of a category or a character that training did not see.
UNKNOWN = 0


class Padded(NamedTuple):
    """Which tokens of a table make up a batch."""

    #: Each position's token, shaped (longest, sequences). In the padding it is some other token.
    tokens: Array
    lengths: Array

    @classmethod
    def of(cls, bounds: Array, sequences: Array) -> "Padded":
        """Lay out these sequences of a table side by side."""
        starts = bounds[sequences]
        lengths = bounds[sequences + 1] - starts
        positions = np.arange(max(lengths.max(), 1))[:, None]
        tokens = starts + np.minimum(positions, lengths - 1)
        return cls(np.minimum(tokens, bounds[-1] - 1), lengths)

    @classmethod
    def of_range(cls, start: int, stop: int) -> "Padded":
        """Lay out one run of tokens as a batch of one sequence."""
        return cls(np.arange(start, stop)[:, None], np.array([stop - start]))


class Spellings(NamedTuple):
    """The characters of some words."""

    #: For each character, the numbers of those around it.
    windows: Array
    #: Where each word starts among the characters.
    bounds: Array


@dataclass(frozen=True)
class EncodedTable:
    """All that a network reads of a table. What depends on a word alone is held once for each."""

    bounds: Array
    #: For each token, its number among the table's different words. Each frame is its own word.
    word_ids: Array
    #: For each word, real numbers: a pretrained vector or a frame.
    values: Array
    #: For each token, its row in each of the network's embedding tables.
    categories: Array
    #: For each of those, the probability that training hides it, to learn about unknown ones.
    hiding_rates: Array | None = None
    spellings: Spellings | None = None
    #: For each word, its subwords' numbers in a pretrained encoder.
    subwords: list[list[int]] | None = None

    def batch(
        self, padded: Padded, device: torch.device, rng: np.random.Generator | None = None
    ) -> TokenBatch:
        """Return a batch's tensors. Training gives a generator, to hide some categories."""
        word_ids = self.word_ids[padded.tokens]
        categories = self.categories[padded.tokens]
        if rng is not None and self.hiding_rates is not None:
            categories[rng.random(categories.shape) < self.hiding_rates[padded.tokens]] = UNKNOWN

        # Each different word of the batch is spelt once.
        spelling_ids = spelling_bounds = windows = np.empty(0, np.int64)
        if self.spellings is not None:
            distinct_words, spelling_ids = np.unique(word_ids, return_inverse=True)
            spelling_bounds, characters = take_segments(self.spellings.bounds, distinct_words)
            windows = self.spellings.windows[characters]

        subwords = []
        if self.subwords is not None:
            lengths = np.maximum(padded.lengths, 1).tolist()
            for sequence, length in zip(word_ids.T.tolist(), lengths, strict=True):
                subwords.append([self.subwords[word] for word in sequence[:length]])

        def tensor(array: Array) -> torch.Tensor:
            return torch.from_numpy(array).to(device)

        return TokenBatch(
            lengths=tensor(padded.lengths),
            categories=tensor(categories),
            values=tensor(self.values[word_ids]),
            words=tensor(spelling_ids),
            spellings=tensor(windows),
            word_starts=tensor(spelling_bounds[:-1]),
            subwords=subwords,
        )
