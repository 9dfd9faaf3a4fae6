"""Moments that enumeration cannot reach: of long chains, at high orders, and nearly 0."""

import math

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose

from zengo import Chain, InputError
from zengo.engine.moments import tables


def precise_moments(scores, transitions, f, order, central):
    """Return E[F^n] or central moments, from the power series of E[exp(zF)] to 150 digits."""
    with mpmath.workdps(150):
        precise = np.vectorize(mpmath.mpf)
        exp = np.vectorize(mpmath.exp)
        inverse_factorials = np.array([1 / mpmath.factorial(n) for n in range(order + 1)])

        def plus(series, value):
            exponential = [value**n * inverse for n, inverse in enumerate(inverse_factorials)]
            return np.convolve(series, exponential)[: order + 1]

        factors = exp(precise(transitions))
        arriving = [[1] + [0] * order] * len(factors)
        for emissions, values in zip(exp(precise(scores)), precise(f), strict=True):
            by_label = zip(emissions, arriving, values, strict=True)
            alpha = np.array([emission * plus(series, v) for emission, series, v in by_label])
            arriving = factors.T @ alpha
        series = alpha.sum(axis=0) / alpha[:, 0].sum()
        if central:
            series = plus(series, -series[1])
        return (series / inverse_factorials).astype(float)


@pytest.fixture(scope="module")
def long_chain():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(200, 3))
    transitions = rng.normal(size=(3, 3))
    f = rng.random((200, 3)) + 5
    return scores, transitions, f


@pytest.mark.parametrize("central", [True, False])
def test_order_32_on_200_tokens_against_high_precision(long_chain, central):
    scores, transitions, f = long_chain
    expected = precise_moments(scores, transitions, f, 32, central)
    for method in ("direct", "fft"):
        moments = Chain(scores, transitions).moments(f, 32, central, method)
        assert_allclose(moments, expected, rtol=1e-10, atol=1e-100)


@pytest.mark.parametrize("central", [True, False])
def test_the_fft_does_the_high_orders_and_is_accurate(long_chain, central, monkeypatch):
    scores, transitions, f = long_chain
    chain = Chain(scores, transitions, [120, 0, 80])
    f = f / 50
    expected = chain.moments(f, 129, central, "direct")

    direct_orders = []
    direct_moments = tables.direct_moments

    def watched(posterior, functions, orders):
        direct_orders.extend(orders)
        return direct_moments(posterior, functions, orders)

    monkeypatch.setattr(tables, "direct_moments", watched)
    moments = chain.moments(f, 128, central, "fft")
    assert max(direct_orders) < 12

    # An odd moment may vanish, so it is judged on the scale of the two beside it.
    scales = np.abs(expected[:, :-1])
    scales[:, 1::2] = np.sqrt(expected[:, :-2:2]) * np.sqrt(expected[:, 2::2])
    assert (np.abs(moments - expected[:, :-1]) <= 1e-10 * scales).all()


@pytest.mark.parametrize("method", ["direct", "fft", "auto"])
@pytest.mark.parametrize("order", [30, 61])
def test_skewed_terms_of_opposite_sign_do_not_cancel(method, order):
    chain = Chain([[0, -3], [0, -3]], np.zeros((2, 2)))
    f = np.array([[0, 5.0], [0, -4.9]])
    p = 1 / (1 + math.exp(3))
    totals = np.array([0, 5, -4.9, 0.1])
    probabilities = np.array([(1 - p) ** 2, p - p * p, p - p * p, p * p])
    expected = probabilities @ totals[:, None] ** np.arange(order + 1)
    assert_allclose(chain.moments(f, order, method=method), expected, rtol=1e-9)
    if order > 60:
        with pytest.raises(InputError, match="lost to rounding"):
            chain.moments(f, order, method=method, gradient=True)


@pytest.mark.parametrize("method", ["direct", "fft"])
def test_a_nearly_certain_path_has_accurate_tiny_moments(method):
    chain = Chain(np.tile([0, -60], (50, 1)), np.zeros((2, 2)))
    moments = chain.moments(np.tile([1000.0, 1001], (50, 1)), 12, True, method)
    assert_allclose(moments[2:], 50 * math.exp(-60), rtol=1e-9)
