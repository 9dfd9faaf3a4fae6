"""What enumeration cannot reach: long inputs, high orders, threaded batches and refusals."""

import math

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from zengo import Chain, InputError, Lattice
from zengo.engine import moments


def precise_moments(scores, transitions, f, order, central):
    """E[F^n] or central moments, from series in 150-digit arithmetic."""
    with mpmath.workdps(150):
        number = np.vectorize(mpmath.mpf)
        exp, inverse = np.vectorize(mpmath.exp), [1 / mpmath.factorial(n) for n in range(order + 1)]

        def shifted(series, value):
            return np.convolve(series, [value**n * c for n, c in enumerate(inverse)])[: order + 1]

        factors, alpha = exp(number(transitions)), None
        for weights, values in zip(exp(number(scores)), number(f), strict=True):
            arriving = [[1] + [0] * order] * len(weights) if alpha is None else factors.T @ alpha
            alpha = np.array(
                [w * shifted(a, v) for a, w, v in zip(arriving, weights, values, strict=True)]
            )
        series = alpha.sum(axis=0) / alpha[:, 0].sum()
        series = shifted(series, -series[1]) if central else series
        return np.array([float(term / c) for term, c in zip(series, inverse, strict=True)])


@pytest.fixture(scope="module")
def long_chain():
    rng = np.random.default_rng(0)
    return rng.normal(size=(200, 3)), rng.normal(size=(3, 3)), rng.random((200, 3)) + 5


@pytest.mark.parametrize("central", [True, False])
def test_order_32_on_200_tokens_against_high_precision(long_chain, central):
    scores, transitions, f = long_chain
    expected = precise_moments(scores, transitions, f, 32, central)
    for method in ("direct", "fft"):
        found = Chain(scores, transitions).moments(f, 32, central, method)
        assert_allclose(found, expected, rtol=1e-10, atol=1e-100)


@pytest.mark.parametrize("central", [True, False])
def test_the_fft_does_the_high_orders_and_is_accurate(long_chain, central, monkeypatch):
    scores, transitions, f = long_chain
    chain, f = Chain(scores, transitions, [120, 0, 80]), f / 50
    expected, asked, direct = chain.moments(f, 129, central, "direct"), [], moments.direct
    monkeypatch.setattr(moments, "direct", lambda *args: asked.append(args[2]) or direct(*args))
    found = chain.moments(f, 128, central, "fft")
    assert max(asked) < [12]
    scale = np.abs(expected[:, :-1])
    scale[:, 1::2] = np.sqrt(expected[:, :-2:2]) * np.sqrt(expected[:, 2::2])
    assert (np.abs(found - expected[:, :-1]) <= 1e-10 * scale).all()


@pytest.mark.parametrize("method", ["direct", "fft", "auto"])
@pytest.mark.parametrize("order", [30, 61])
def test_skewed_terms_of_opposite_sign_do_not_cancel(method, order):
    chain, f = Chain([[0, -3], [0, -3]], np.zeros((2, 2))), np.array([[0, 5.0], [0, -4.9]])
    p = 1 / (1 + math.exp(3))
    values = np.array([0, 5, -4.9, 0.1])
    chances = np.array([(1 - p) ** 2, p - p * p, p - p * p, p * p])
    expected = chances @ values[:, None] ** np.arange(order + 1)
    assert_allclose(chain.moments(f, order, method=method), expected, rtol=1e-9)
    if order > 60:
        with pytest.raises(InputError, match="lost to rounding"):
            chain.moments(f, order, method=method, gradient=True)


def test_a_nearly_certain_path_has_accurate_tiny_moments():
    chain, p = Chain(np.tile([0, -60], (50, 1)), np.zeros((2, 2))), math.exp(-60)
    for method in ("direct", "fft"):
        found = chain.moments(np.tile([1000.0, 1001], (50, 1)), 12, True, method)
        assert_allclose(found[2:], 50 * p, rtol=1e-9)


def test_independent_tokens_have_a_binomial_count():
    n, p = 3000, 0.3
    chain = Chain(np.tile(np.log([1 - p, p]), (n, 1)), np.zeros((2, 2)))
    ones, k = np.tile([0, 1], (n, 1)), np.arange(n + 1)
    pmf = stats.binom.pmf(k, n, p)
    assert_allclose(chain.distribution(ones), pmf, rtol=1e-9, atol=1e-290)
    assert_allclose(chain.covariance(ones, ones), n * p * (1 - p), rtol=1e-12)
    assert_allclose(chain.covariance(ones + 1e6, ones + 1e6), n * p * (1 - p), rtol=1e-9)
    assert_allclose(chain.entropy(), n * stats.bernoulli.entropy(p), rtol=1e-12)
    assert_allclose(chain.expected_ratio(ones, ones, 10), pmf @ (k / (k + 10)), rtol=1e-11)


def test_a_series_that_cannot_meet_the_tolerance_raises():
    chain, ones = Chain(np.tile([0, -6], (300, 1)), np.zeros((2, 2))), np.tile([0, 1], (300, 1))
    k = np.arange(301)
    expected = stats.binom.pmf(k, 300, 1 / (1 + math.exp(6))) @ (k / (k + 0.01))
    assert_allclose(chain.expected_ratio(ones, ones, 0.01), expected, rtol=1e-11)
    with pytest.raises(InputError, match="misses the tolerance"):
        chain.expected_ratio(ones, ones, 0.01, "taylor")
    with pytest.raises(InputError, match="misses the tolerance"):
        chain.expected_ratio(ones, ones * 1.5, 1e-9)


def test_huge_negative_scores_act_as_masks():
    scores = np.array([[0, -1e300, 1], [2, 0, -1e30]])
    masked, forbidden = (
        Chain(s, np.eye(3)) for s in (scores, np.where(scores < -1, -np.inf, scores))
    )
    assert_allclose(
        masked.entropy(gradient=True)[1].scores, forbidden.entropy(gradient=True)[1].scores
    )
    assert_allclose([masked.entropy(), forbidden.kl(masked)], [forbidden.entropy(), 0], atol=1e-14)


def ragged_chains(rng, positional):
    lengths = [0, 1, *rng.integers(0, 60, 700 if positional else 1500)]
    scores = rng.normal(size=(sum(lengths), 3))
    scores[:200] *= 500  # These need the log-space recursions.
    links = (
        rng.normal(size=(len(scores), 3, 3))
        if positional
        else np.array([[0, 1, -np.inf], [1, 0, 2], [-900, 1, 0.0]])
    )
    rows = np.split(np.arange(len(scores)), np.cumsum(lengths)[:-1])
    each = [Chain(scores[r], links[r] if positional else links) for r in rows]
    return lambda jobs: Chain(scores, links, lengths, n_jobs=jobs), each, rows, scores.shape


def ragged_lattices(rng):
    lengths = [0, 3, *(3 * rng.integers(0, 40, 700))]
    source = np.concatenate([np.arange(n) // 3 for n in lengths])
    target = np.minimum(
        source + np.tile([1, 2, 3], len(source) // 3), np.repeat(lengths, lengths) // 3
    )
    arcs = source, target, rng.normal(size=len(source)), *rng.integers(0, 4, (2, len(source)))
    links, rows = rng.normal(size=(4, 4)), np.split(np.arange(len(source)), np.cumsum(lengths)[:-1])
    each = [Lattice(*(part[r] for part in arcs), links) for r in rows]
    return lambda jobs: Lattice(*arcs, links, lengths, n_jobs=jobs), each, rows, source.shape


@pytest.mark.parametrize("kind", ["shared", "positional", "lattice"])
def test_a_threaded_batch_equals_its_structures(kind):
    rng = np.random.default_rng(0)
    build, each, rows, shape = (
        ragged_lattices(rng) if kind == "lattice" else ragged_chains(rng, kind == "positional")
    )
    batch, serial = build(3), build(1)
    f, g, weights = rng.normal(size=shape), rng.integers(0, 2, shape), rng.normal(size=len(each))
    some = [*range(12), *range(12, len(each), 50)]
    weights[np.setdiff1d(np.arange(len(each)), some)] = 0
    for name, functions, rest in [
        ("log_partition", [], []),
        ("entropy", [], []),
        ("expectation", [f], []),
        ("covariance", [f, g], []),
        ("expected_ratio", [f, g], [2.5]),
    ]:
        values, gradient = getattr(batch, name)(*functions, *rest, gradient=weights)
        assert_array_equal(values, getattr(serial, name)(*functions, *rest, gradient=weights)[0])
        links = 0
        for b in some:
            value, own = getattr(each[b], name)(
                *(x[rows[b]] for x in functions), *rest, gradient=True
            )
            assert_allclose(values[b], value, atol=1e-9)
            assert_allclose(gradient.scores[rows[b]], weights[b] * own.scores, atol=1e-9)
            if kind == "positional":
                assert_allclose(
                    gradient.transitions[rows[b]], weights[b] * own.transitions, atol=1e-9
                )
            else:
                links = links + weights[b] * own[4 if kind == "lattice" else 1]
        if kind != "positional":
            assert_allclose(gradient[4 if kind == "lattice" else 1], links, atol=1e-8)
    tables, counts, tops = batch.moments(f, 5, True), batch.distribution(g), batch.top(3)
    samples = batch.sample(2, seed=0)
    assert [p.score for ps in samples for p in ps] == [
        p.score for ps in serial.sample(2, seed=0) for p in ps
    ]
    log_probs = batch.log_prob([paths[0] for paths in samples])
    for b in some:
        assert_allclose(tables[b], each[b].moments(f[rows[b]], 5, True), atol=1e-9)
        assert_allclose(
            np.trim_zeros(counts[b], "b"),
            np.trim_zeros(each[b].distribution(g[rows[b]]), "b"),
            atol=1e-12,
        )
        assert [list(p.steps) for p in tops[b]] == [list(p.steps) for p in each[b].top(3)]
        assert_allclose(log_probs[b], each[b].log_prob(samples[b][0]), atol=1e-9)


@pytest.mark.parametrize(
    "nothing", [Chain(np.zeros((0, 2)), np.eye(2), []), Lattice([], [], [], lengths=[])]
)
def test_a_batch_of_nothing(nothing):
    assert nothing.entropy().shape == nothing.expected_ratio(1, 1, 1).shape == (0,)
    assert nothing.moments(1, 3).shape == (0, 4)
    assert nothing.sample(2) == nothing.best() == []


ARCS = {"source": [0, 1], "target": [1, 2], "scores": [0, 0]}
LINKED = ARCS | {"left": [0, 1], "right": [0, 0], "connections": [[0, 0]]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (ARCS | {"target": [1, 0]}, "arc 1 runs from state 1 to 0"),
        (ARCS | {"target": [1, 1]}, "arc 1 runs from state 1 to 1"),
        (ARCS | {"source": [-1, 1]}, r"source\[0\] is -1"),
        (ARCS | {"target": [1]}, "target has 1 entries for 2 arcs"),
        (ARCS | {"scores": [0, np.nan]}, r"scores\[1\] is nan"),
        (ARCS | {"lengths": [1]}, "lengths add up to 1"),
        (ARCS | {"left": [0, 0]}, "given together"),
        (LINKED | {"right": [0, 1]}, r"right\[1\] is 1, outside 0 to 0"),
        (LINKED | {"left": [2, 0]}, r"left\[0\] is 2, outside 0 to 1"),
    ],
)
def test_bad_lattices_are_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        Lattice(**arguments)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (lambda s: s.moments(1, 1025), "order 1025 is past the limit of 1024"),
        (lambda s: s.moments([1, 1], (300, 300)), "past the limit of 65,536"),
        (lambda s: s.moments(1, -1), "order must be a whole number"),
        (lambda s: s.moments([1], (1, 1)), "1 functions for 2 orders"),
        (lambda s: s.moments(1, 2, method="nonsense"), "method must be one of"),
        (lambda s: s.moments(1e9, 100), "overflow"),
        (lambda s: s.expectation([0, np.nan]), r"f\[1\] is nan"),
        (lambda s: s.expectation([0, 0, 0]), r"f must have shape \(2,\)"),
        (lambda s: s.expectation(([0, 0], np.eye(3))), "function on connections needs shape"),
        (lambda s: s.distribution(0.5), "whole numbers"),
        (lambda s: s.distribution(1e9), "past the limit"),
        (lambda s: s.expected_ratio(1, 1, -2), "must be positive"),
        (lambda s: s.log_prob([1]), "do not run end to end"),
        (lambda s: s.kl(Lattice([0], [1], [0])), "same arcs"),
        (lambda s: s.top(0), "k must be"),
    ],
)
def test_bad_queries_are_refused(query, message):
    with pytest.raises(InputError, match=message):
        query(Lattice(**LINKED))
