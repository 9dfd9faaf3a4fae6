"""Dividing a network's data: into training and held-out items, and into batches."""

from collections.abc import Sequence

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.optim.batching import bucket_by_length

#: Fewer items than this are too few to spare any.
_FEWEST_TO_SPLIT = 400
#: One item in this many is held out, up to a number that is enough to choose an epoch by.
_ITEMS_PER_HELD_OUT = 20
_MOST_HELD_OUT = 2000
_HELD_OUT_BLOCKS = 10

#: The positions that any batch may hold. A typical network needs about 30 kB to train on each.
MOST_POSITIONS = 16_384
#: A large batch size raises that limit, to this many for each sequence.
_POSITIONS_PER_SEQUENCE = 128
#: How many times the size of an average batch a batch of long sequences may be.
_SLACK = 3


def held_out_mask(n_items: int) -> Array:
    """Return which items stand in for dev data. In a small corpus, none does.

    They lie in blocks that are spread evenly through the corpus, so that neighbours stay together.
    """
    is_held_out = np.zeros(n_items, bool)
    if n_items < _FEWEST_TO_SPLIT:
        return is_held_out
    n_held_out = min(n_items // _ITEMS_PER_HELD_OUT, _MOST_HELD_OUT)
    block_size = n_held_out // _HELD_OUT_BLOCKS
    for block in range(1, _HELD_OUT_BLOCKS + 1):
        stop = block * n_items // _HELD_OUT_BLOCKS
        is_held_out[stop - block_size : stop] = True
    return is_held_out


def padded(sequences: Sequence[Sequence[int] | Array], fill: int) -> torch.Tensor:
    """Return sequences of ids as one tensor shaped (batch, length), filled up on the right."""
    table = np.full((len(sequences), max(map(len, sequences))), fill)
    for row, sequence in zip(table, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(table)


class Batching:
    """Groups sequences of like length into batches whose memory does not grow with the lengths."""

    def __init__(self, lengths: Array, batch_size: int) -> None:
        self._lengths = lengths
        self._batch_size = batch_size
        memory_limit = max(MOST_POSITIONS, _POSITIONS_PER_SEQUENCE * batch_size)
        self._max_positions = min(_SLACK * batch_size * lengths.mean(), memory_limit)
        #: The share of all the sequences that a typical batch holds.
        self.share: float = min(1, batch_size / len(lengths), memory_limit / lengths.sum())

    def shuffled(self, rng: np.random.Generator) -> list[Array]:
        """Return the numbers of each batch's sequences, for one epoch."""
        return bucket_by_length(self._lengths, self._batch_size, self._max_positions, rng)
