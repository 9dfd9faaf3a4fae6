"""Scores of any size, and sequences of any length, give accurate results."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from zengo import Chain

INF = np.inf


def test_a_path_that_underflows_twice_and_wins_in_between_is_not_lost():
    scores = np.array([[0, -800.0], *[[-100, 0]] * 20, [0, -800]])
    chain = Chain(scores, [[0, -INF], [-INF, 0]])
    assert_allclose(chain.log_partition(), -1600)
    assert_allclose(chain.marginals(), [[0, 1]] * 22, atol=1e-100)


@pytest.mark.parametrize("offset", [2.0**40, -(2.0**50)])
@pytest.mark.parametrize("barrier", [0, -2000])
def test_a_huge_common_offset_changes_no_probability(offset, barrier):
    rng = np.random.default_rng(1)
    scores = rng.integers(-3, 4, (200, 3)) + barrier * rng.integers(0, 2, (200, 3))
    transitions = rng.integers(-3, 4, (3, 3)) + barrier * (1 - np.eye(3))
    plain = Chain(scores, transitions)
    shifted = Chain(scores + offset, transitions - offset)
    assert_allclose(shifted.marginals(), plain.marginals(), atol=1e-11)
    assert_array_equal(shifted.best().steps, plain.best().steps)
    assert_allclose(shifted.log_prob(plain.best()), plain.log_prob(plain.best()), atol=1e-9)


def test_scores_near_the_largest_float():
    chain = Chain([[1e300, 1e300], [-1e300, 0], [0, 1]], [[0, -1e300], [0, -1e300]])
    assert_allclose(chain.marginals().sum(axis=1), 1)
    assert_allclose(chain.marginals()[0], [0.5, 0.5])
    assert_allclose(chain.marginals()[2], [1, 0])


@pytest.mark.parametrize("unreachable", [0, 1000])
def test_a_million_tokens(unreachable):
    # A normalised Markov chain in its stationary state, beside a label that it cannot reach.
    n = 1_000_000
    stationary = np.array([0.75, 0.25, 0])
    with np.errstate(divide="ignore"):
        transitions = np.log([[0.9, 0.1, 0], [0.3, 0.7, 0], [0, 0, 1]])
        start = np.log(stationary)
    chain = Chain(np.tile([-2, -2, unreachable], (n, 1)), transitions, start=start)
    assert_allclose(chain.log_partition(), -2 * n, rtol=1e-10)
    assert np.abs(chain.marginals() - stationary).max() < 1e-10
    assert not chain.best().steps.any()
    expected = np.log(0.75) + (n - 1) * np.log(0.9)
    assert_allclose(chain.log_prob(chain.best()), expected, rtol=1e-9)


def test_independent_tokens_have_a_binomial_count():
    n = 3000
    p = 0.3
    chain = Chain(np.tile(np.log([1 - p, p]), (n, 1)), np.zeros((2, 2)))
    ones = np.tile([0, 1], (n, 1))
    k = np.arange(n + 1)
    pmf = stats.binom.pmf(k, n, p)
    assert_allclose(chain.distribution(ones), pmf, rtol=1e-9, atol=1e-290)
    assert_allclose(chain.covariance(ones, ones), n * p * (1 - p), rtol=1e-12)
    assert_allclose(chain.covariance(ones + 1e6, ones + 1e6), n * p * (1 - p), rtol=1e-9)
    assert_allclose(chain.entropy(), n * stats.bernoulli.entropy(p), rtol=1e-12)
    assert_allclose(chain.expected_ratio(ones, ones, 10), pmf @ (k / (k + 10)), rtol=1e-11)


def test_huge_negative_scores_act_as_masks():
    scores = np.array([[0, -1e300, 1], [2, 0, -1e30]])
    masked = Chain(scores, np.eye(3))
    forbidden = Chain(np.where(scores < -1, -INF, scores), np.eye(3))
    _, gradient = masked.entropy(gradient=True)
    _, expected_gradient = forbidden.entropy(gradient=True)
    assert_allclose(gradient.scores, expected_gradient.scores)
    assert_allclose(masked.entropy(), forbidden.entropy(), atol=1e-14)
    assert_allclose(forbidden.kl(masked), 0, atol=1e-14)
