"""Shards cover the data, and their results come in order on any number of threads."""

import threading
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from zengo import InputError
from zengo.base.arrays import bounds_of
from zengo.base.parallel import PAUSE, Workers, shard_ranges, thread_count


@given(st.lists(st.integers(0, 9), min_size=1, max_size=40), st.integers(1, 50))
def test_shards_hold_every_sequence_once_and_are_about_the_size_asked_for(lengths, size):
    ranges = shard_ranges(bounds_of(lengths), size)
    assert [n for first, last in ranges for n in range(first, last)] == list(range(len(lengths)))
    assert max(sum(lengths[first:last]) for first, last in ranges) <= size + max(lengths)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_results_come_in_the_order_of_the_shards(n_jobs):
    def slower_for_earlier(number):
        time.sleep((9 - number) / 1000)
        return number

    with Workers(n_jobs) as workers:
        assert workers.map(slower_for_earlier, range(10)) == list(range(10))
        assert list(workers.map_shards(np.add, [(1,), (2,)], 10)) == [11, 12]


def test_a_pause_lets_every_result_out_before_the_next_shard_is_asked_for():
    results = []

    def shards():
        yield from (1, 2, PAUSE)
        yield sum(results)

    with Workers(2) as workers:
        for result in workers.stream(abs, shards()):
            results.append(result)
    assert results == [1, 2, 3]


def test_negative_numbers_of_threads_count_back_from_the_cores():
    assert thread_count(-1) == thread_count(None)
    assert thread_count(-2) == max(thread_count(None) - 1, 1)
    with pytest.raises(InputError, match="other than 0"):
        thread_count(0)


def test_an_interrupt_does_not_wait_for_a_running_shard():
    has_started, may_finish, has_finished = (threading.Event() for _ in range(3))

    def slow(_):
        has_started.set()
        may_finish.wait(10)
        has_finished.set()

    def shards():
        yield 0
        has_started.wait()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Workers(2) as workers:
        workers.map(slow, shards())
    assert not has_finished.is_set()
    may_finish.set()
