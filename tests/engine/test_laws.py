"""Every query, on chains and on lattices, against enumeration and finite differences."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.support.enumeration import assert_gradient, cases
from zengo import NoPathError, expected_f

on_links = st.booleans()


def normal(rng):
    return lambda shape: rng.normal(size=shape)


def counts(rng, most=2):
    return lambda shape: rng.integers(0, most + 1, shape)


@given(cases(scales=(1, 30, 500, 1e4), possible=False))
def test_log_partition_and_marginals(drawn):
    case, _ = drawn
    structure = case.structure
    assert_allclose(structure.log_partition(), case.log_partition, rtol=1e-13, atol=1e-11)
    if not case.steps:
        return
    expected = case.weighted_uses(case.p)
    assert_allclose(structure.marginals(), expected["scores"], atol=1e-10)
    assert not structure.marginals()[np.isneginf(case.arrays["scores"])].any()
    assert_gradient(structure.log_partition(gradient=True)[1], expected)
    if case.links:
        assert_allclose(structure.transition_marginals(), expected[case.links], atol=1e-10)


@given(cases(possible=False).filter(lambda drawn: not drawn[0].steps))
@settings(max_examples=20)
def test_without_a_path_every_other_query_says_so(drawn):
    structure = drawn[0].structure
    for query in (
        structure.marginals,
        structure.transition_marginals,
        structure.best,
        structure.sample,
        structure.entropy,
        lambda: structure.top(2),
        lambda: structure.kl(structure),
        lambda: structure.expectation(1),
        lambda: structure.hessian_vector(1),
        lambda: structure.covariance(1, 1),
        lambda: structure.moments(1, 3),
        lambda: structure.distribution(1),
        lambda: structure.expected_ratio(1, 1, 1),
    ):
        with pytest.raises(NoPathError):
            query()


@given(cases(scales=(1, 30, 1e4)))
def test_best_top_and_log_prob(drawn):
    case, rng = drawn
    structure, scores = case.structure, dict(zip(case.steps, case.scores, strict=True))
    ranked = sorted(scores, key=lambda path: (-scores[path], path[::-1]))
    top = structure.top(20)
    assert tuple(structure.best().steps) == tuple(top[0].steps) == ranked[0]
    assert_allclose(structure.best().score, scores[ranked[0]], atol=1e-9)
    assert len({tuple(path.steps) for path in top}) == min(20, len(scores))
    assert_allclose([p.score for p in top], [scores[p] for p in ranked[:20]], atol=1e-9)
    assert_allclose([p.score for p in top], [scores[tuple(p.steps)] for p in top], atol=1e-9)
    p = rng.integers(len(case.steps))
    value, gradient = structure.log_prob(case.steps[p], gradient=True)
    assert_allclose(value, case.scores[p] - case.log_partition, atol=1e-9)
    assert_gradient(gradient, case.weighted_uses(np.eye(len(case.p))[p] - case.p))


@given(cases())
@settings(max_examples=60)
def test_samples_follow_the_probabilities(drawn):
    case, _ = drawn
    n, scores = 4000, dict(zip(case.steps, case.scores, strict=True))
    samples = case.structure.sample(n, seed=1)
    seen = Counter(tuple(path.steps) for path in samples)
    assert_allclose(
        [p.score for p in samples[:50]], [scores[tuple(p.steps)] for p in samples[:50]], atol=1e-9
    )
    assert seen.keys() <= scores.keys()
    found = np.array([seen[path] for path in case.steps])
    assert (np.abs(found - n * case.p) <= 5 * np.sqrt(n * case.p * (1 - case.p).clip(0)) + 3).all()
    assert [tuple(p.steps) for p in case.structure.sample(n, seed=1)] == [
        tuple(p.steps) for p in samples
    ]


@given(cases())
def test_entropy_and_kl(drawn):
    case, rng = drawn
    log_p = case.scores - case.log_partition
    entropy, gradient = case.structure.entropy(gradient=True)
    assert_allclose([entropy, case.structure.entropy()], -case.p @ log_p, atol=1e-10)
    assert_gradient(gradient, case.gradient_of_mean(-log_p))

    other = case.rescored({k: v + rng.normal(size=v.shape) for k, v in case.arrays.items()})
    gaps = log_p - (other.scores - other.log_partition)
    kl, gradient = case.structure.kl(other.structure, gradient=True)
    assert_allclose(kl, case.p @ gaps, atol=1e-10)
    assert_gradient(gradient, case.gradient_of_mean(gaps))

    wider = case.rescored({k: np.maximum(v, -5) for k, v in case.arrays.items()})
    assert (wider.structure.kl(case.structure) == np.inf) == (len(wider.steps) > len(case.steps))


@given(cases(), on_links, on_links)
def test_expectation_hessian_and_covariance(drawn, f_on_links, g_on_links):
    case, rng = drawn
    (f, F), (g, G) = (case.function(normal(rng), links) for links in (f_on_links, g_on_links))
    structure = case.structure
    mean, gradient = structure.expectation(f, gradient=True)
    assert_allclose([mean, structure.expectation(f)], case.p @ F, atol=1e-10)
    assert_gradient(gradient, case.gradient_of_mean(F))
    assert_gradient(structure.hessian_vector(f), case.gradient_of_mean(F))
    products = (F - case.p @ F) * (G - case.p @ G)
    covariance, gradient = structure.covariance(f, g, gradient=True)
    assert_allclose([covariance, structure.covariance(f, g)], case.p @ products, atol=1e-10)
    assert_gradient(gradient, case.gradient_of_mean(products))


@given(cases(scales=(1, 3)), on_links, st.booleans(), st.sampled_from(["direct", "fft", "auto"]))
def test_moments(drawn, links, central, method):
    case, rng = drawn
    f, F = case.function(rng.choice([normal, counts])(rng), links)
    order = rng.choice([0, 1, 2, 7, 20, 60])
    reach = max(np.abs(F).max(), 1.0)
    powers = (F - central * (case.p @ F))[:, None] ** np.arange(order + 1)
    found = case.structure.moments(f, order, central, method)
    # Partial sums may be larger than any total, and rounding is relative to them.
    floor = 1e-13 * (reach if len(case.p) > 3 else 9 * reach) ** np.arange(order + 1)
    assert (np.abs(found - case.p @ powers) <= 1e-9 * (case.p @ np.abs(powers)) + floor).all()


@given(cases(scales=(1, 3)), on_links, st.booleans(), st.sampled_from(["direct", "fft"]))
def test_mixed_moments_and_their_gradients(drawn, links, central, method):
    case, rng = drawn
    orders = [(2, 5), (4, 0), (1, 3, 2), (3,)][rng.integers(4)]
    functions, totals = zip(
        *(case.function(normal(rng), links and i != 1) for i in range(len(orders))), strict=True
    )
    totals = np.array([F - central * (case.p @ F) for F in totals])
    indices = np.array(list(itertools.product(*(range(n + 1) for n in orders))))
    powers = (totals.T[:, None] ** indices).prod(axis=2)
    weights = rng.normal(size=len(indices))
    shape = [n + 1 for n in orders]
    table, gradient = case.structure.moments(
        list(functions), orders, central, method, gradient=weights.reshape(shape)
    )
    size = 1 + np.abs(powers).max()
    assert_allclose(table, (case.p @ powers).reshape(shape), atol=1e-11 * size)
    values = powers @ weights
    for i, F in enumerate(totals if central else ()):  # The mean that is subtracted moves too.
        lower = (totals.T[:, None] ** (indices - np.eye(len(orders), dtype=int)[i]).clip(0)).prod(
            axis=2
        )
        values = values - F * (case.p @ lower * indices[:, i] @ weights)
    assert_gradient(gradient, case.gradient_of_mean(values), atol=1e-10 * size)


@given(cases(), on_links)
def test_distribution(drawn, links):
    case, rng = drawn
    f, F = case.function(counts(rng, 3), links)
    expected, weights = np.bincount(F.astype(int), case.p), rng.normal(size=int(F.max()) + 1)
    found, gradient = case.structure.distribution(f, gradient=weights)
    assert_allclose(found, expected, rtol=1e-9, atol=1e-100)
    assert_gradient(gradient, case.gradient_of_mean(weights[F.astype(int)]))


@given(
    cases(), on_links, on_links, st.sampled_from(["auto", "taylor", "quadrature"]), st.booleans()
)
def test_expected_ratio(drawn, f_on_links, g_on_links, method, whole):
    case, rng = drawn
    f, F = case.function(normal(rng), f_on_links)
    g, G = case.function(
        counts(rng, 1) if whole else lambda shape: rng.uniform(-0.3, 1, shape), g_on_links
    )
    offset = rng.choice([0.5, 1, 7.25]) - G.min()
    ratios = F / (G + offset)
    value, gradient = case.structure.expected_ratio(f, g, offset, method, gradient=True)
    assert_allclose(value, case.p @ ratios, atol=1e-12 * (1 + np.abs(ratios).max()), rtol=0)
    assert_gradient(gradient, case.gradient_of_mean(ratios), atol=1e-9)


@given(
    cases(scales=(1, 3)), st.sampled_from(["taylor", "quadrature"]), st.sampled_from([0.5, 1, 2])
)
def test_expected_f(drawn, method, beta):
    case, rng = drawn
    predicted, P = case.function(counts(rng, 1), False)
    right = predicted * (rng.random(predicted.shape) < rng.choice([0, 0.5]))
    correct, C = case.function(lambda _: right, False)
    gold = C.max() + (C.max() > 0) * rng.integers(3)
    scores = (1 + beta**2) * C / (P + beta**2 * gold) if gold else 1.0 * (P == 0)
    value, gradient = expected_f(
        case.structure, correct, predicted, gold, beta=beta, method=method, gradient=True
    )
    assert_allclose(value, case.p @ scores, atol=1e-12, rtol=0)
    assert_gradient(gradient, case.gradient_of_mean(scores))


@given(cases(scales=(1,)))
@settings(max_examples=60)
def test_gradients_match_finite_differences(drawn):
    case, rng = drawn
    (f, _), (g, _) = case.function(normal(rng), True), case.function(counts(rng), True)
    direction = {name: rng.normal(size=array.shape) for name, array in case.arrays.items()}
    up, down = (
        case.build(**{k: v + h * direction[k] for k, v in case.arrays.items()})
        for h in (1e-5, -1e-5)
    )
    for name, arguments in {
        "log_partition": (),
        "log_prob": (case.steps[-1],),
        "entropy": (),
        "kl": (case.build(**{k: v / 2 for k, v in case.arrays.items()}),),
        "expectation": (f,),
        "covariance": (f, g),
        "moments": (f, 4, True),
        "distribution": (g,),
        "expected_ratio": (f, g, 1.5),
    }.items():
        gradient = getattr(case.structure, name)(*arguments, gradient=True)[1]
        slope = sum((getattr(gradient, k) * v).sum() for k, v in direction.items())
        ends = [np.ravel(getattr(moved, name)(*arguments))[-1] for moved in (up, down)]
        assert_allclose(slope, (ends[0] - ends[1]) / 2e-5, rtol=1e-6, atol=1e-7, err_msg=name)
