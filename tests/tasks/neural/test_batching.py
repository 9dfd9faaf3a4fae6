"""Held-out items and batches."""

import numpy as np
import pytest

from zengo.tasks.neural.batching import MOST_POSITIONS, Batching, held_out_mask


@pytest.mark.parametrize(("n_items", "expected"), [(399, 0), (400, 20), (10**6, 2000)])
def test_a_twentieth_is_held_out_evenly_within_limits(n_items, expected):
    tenths = np.array_split(held_out_mask(n_items), 10)
    assert [tenth.sum() for tenth in tenths] == [expected / 10] * 10


def test_each_sequence_is_in_one_batch_and_long_ones_have_smaller_batches():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 3000, size=500)
    batches = Batching(lengths, batch_size=32).shuffled(rng)
    assert sorted(np.concatenate(batches)) == list(range(500))
    assert max(map(len, batches)) == 32
    assert max(len(batch) * lengths[batch].max() for batch in batches) <= MOST_POSITIONS
