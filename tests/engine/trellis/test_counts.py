"""Distributions of counts in windows, against a table that has a row for every count."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binom

from tests.support.plain_recursions import count_distribution
from zengo.base.arrays import bounds_of
from zengo.engine import Counted, Histograms, make_transitions, zero_transitions

NONE = np.zeros((3, 3), bool)
COUNTS = {
    "a label": Counted(np.array([False, True, False])),
    "two labels": Counted(np.array([True, True, False])),
    "switches": Counted.of_pairs(~np.eye(3, dtype=bool)),
}


def assert_same_distribution(found, expected, atol):
    assert_allclose(np.pad(found, (0, len(expected) - len(found))), expected, atol=atol, rtol=1e-9)


@pytest.mark.parametrize("counted", COUNTS.values(), ids=COUNTS)
def test_short_and_long_sequences_share_a_batch(counted):
    rng = np.random.default_rng(0)
    lengths = [5, 0, 2500, 1, 60]
    bounds = bounds_of(lengths)
    scores = rng.normal(size=(bounds[-1], 3))
    matrix = rng.normal(size=(3, 3))
    matrix[0, 2] = -np.inf
    rows = make_transitions(matrix).count_distributions(scores, bounds, counted).rows()
    assert rows[1].tolist() == [1]
    pairs = NONE if counted.pairs is None else counted.pairs
    for number in (0, 2, 3, 4):
        own = scores[bounds[number] : bounds[number + 1]]
        expected = count_distribution(own, matrix, counted.labels, pairs)
        assert_same_distribution(rows[number], expected, 1e-12 if len(own) > 100 else 1e-17)


def test_a_count_that_is_always_even_keeps_its_gaps():
    scores = np.zeros((3001, 2))
    scores[[0, -1], 1] = -np.inf
    switches = Counted.of_pairs(~np.eye(2, dtype=bool))
    [found] = zero_transitions(2).count_distributions(scores, bounds_of([3001]), switches).rows()
    counts = np.arange(3001)
    assert_same_distribution(found, 2 * binom.pmf(counts, 3000, 0.5) * (counts % 2 == 0), 1e-12)


def test_a_far_and_unlikely_mode_is_not_folded_into_the_likely_one():
    # Once in a million, the path keeps to a label that counts at every token.
    matrix = np.array([[0, 0, -np.inf], [0, 0, -np.inf], [-np.inf, -np.inf, np.log(2)]])
    scores = np.zeros((3000, 3))
    scores[0, 2] = np.log(2e-6)
    counted = Counted(np.array([False, True, True]))
    [found] = (
        make_transitions(matrix).count_distributions(scores, bounds_of([3000]), counted).rows()
    )
    assert_same_distribution(found, count_distribution(scores, matrix, counted.labels, NONE), 1e-12)
    assert found[3000] == pytest.approx(1e-6, rel=1e-4)


def test_two_hundred_thousand_tokens_are_counted():
    length = 200_000
    scores = np.log(np.tile([0.6, 0.4], (length, 1)))
    counted = Counted(np.array([False, True]))
    [found] = zero_transitions(2).count_distributions(scores, bounds_of([length]), counted).rows()
    assert_same_distribution(found, binom.pmf(np.arange(length + 1), length, 0.4), 1e-11)


@pytest.mark.parametrize("per_position", [False, True])
def test_scores_beyond_the_kernels_range_are_counted_too(per_position):
    matrix = np.array([[0, -900.0], [-900, 0]])
    scores = np.array([[0, -600.0], [-600, 0]])
    transitions = make_transitions(np.stack([matrix] * 2) if per_position else matrix)
    found = transitions.count_distributions(
        scores, bounds_of([2]), Counted(np.array([False, True]))
    )
    assert_allclose(found.rows()[0], [0.5, 0, 0.5], atol=1e-15)


@pytest.mark.parametrize("n_coins", [0, 1, 7, 5000])
def test_independent_counts_add_up(n_coins):
    [total] = Histograms.of_rows([np.array([0, 0.7, 0.3])] * n_coins).total().rows()
    expected = binom.pmf(np.arange(2 * n_coins + 1) - n_coins, n_coins, 0.3)
    assert_same_distribution(total, expected, 1e-16)
