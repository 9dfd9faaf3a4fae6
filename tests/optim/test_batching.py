"""Batches of similar lengths."""

import numpy as np
import pytest

from zengo.optim.batching import bucket_by_length

LENGTHS = np.random.default_rng(0).integers(0, 60, 200)


def as_lists(batches):
    return [batch.tolist() for batch in batches]


def test_the_longest_come_first_and_one_that_is_too_long_is_alone():
    batches = bucket_by_length(np.array([2, 50, 5, 0, 2, 4, 1]), max_sequences=3, max_positions=10)
    assert as_lists(batches) == [[1], [2, 5], [0, 4, 6], [3]]


@pytest.mark.parametrize("rng", [None, np.random.default_rng(1)])
def test_each_sequence_is_in_one_batch_that_keeps_to_the_limits(rng):
    batches = bucket_by_length(LENGTHS, 8, 200, rng)
    assert sorted(np.concatenate(batches)) == list(range(len(LENGTHS)))
    assert max(len(batch) for batch in batches) == 8
    padded_sizes = [len(batch) * LENGTHS[batch].max() for batch in batches]
    assert max(padded_sizes) <= 200
    assert sum(padded_sizes) < 1.2 * LENGTHS.sum()


def test_the_seed_decides_which_sequences_share_a_batch():
    first, again, other = (
        as_lists(bucket_by_length(LENGTHS, 8, 200, np.random.default_rng(seed)))
        for seed in (1, 1, 2)
    )
    assert first == again
    assert sorted(map(sorted, first)) != sorted(map(sorted, other))


def test_no_sequences_give_no_batches():
    assert bucket_by_length(np.zeros(0, int), 8, 200) == []
