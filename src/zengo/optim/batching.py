"""Batches of sequences of similar length, which waste little on padding."""

import numpy as np

from zengo.base.arrays import Array

#: Lengths are multiplied by a random factor in this range before sorting, so that the same
#: sequences do not share a batch in every epoch.
_LENGTH_JITTER = (0.9, 1.1)


def bucket_by_length(
    lengths: Array,
    max_sequences: int,
    max_positions: float,
    rng: np.random.Generator | None = None,
) -> list[Array]:
    """Return batches of similar lengths, each as the indices of its sequences.

    A batch has at most `max_sequences` sequences. Once padded it has at most `max_positions`
    positions, unless a single sequence is longer than that. The longest come first; with `rng`,
    the batches and their order vary.
    """
    keys = lengths if rng is None else lengths * rng.uniform(*_LENGTH_JITTER, len(lengths))
    remaining = np.argsort(-keys, kind="stable")
    batches = []
    while len(remaining):
        longest = max(lengths[remaining[:max_sequences]].max(), 1)
        size = min(max_sequences, int(max_positions // longest))
        batch, remaining = np.split(remaining, [max(size, 1)])
        batches.append(batch)
    if rng is None:
        return batches
    return [batches[index] for index in rng.permutation(len(batches))]
