"""Every query, on every kind of structure, against enumeration and finite differences.

For an additive function f, `F` is its total on each path.
"""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.support.enumeration import assert_gradient, cases
from zengo import NoPathError, expected_f

MODERATE_SCALES = (1, 3)


def normal(rng):
    return lambda shape: rng.normal(size=shape)


def counts(rng, most=2):
    return lambda shape: rng.integers(0, most + 1, shape)


def steps_of(paths):
    return [tuple(path.steps) for path in paths]


def scores_of(paths):
    return [path.score for path in paths]


@given(cases(scales=(1, 30, 500, 1e4), possible=False))
def test_log_partition_and_marginals(drawn):
    case, _ = drawn
    structure = case.structure
    assert_allclose(structure.log_partition(), case.log_partition, rtol=1e-13, atol=1e-11)
    if not case.steps:
        return
    expected = case.weighted_uses(case.p)
    assert_allclose(case.marginals(), expected["scores"], atol=1e-10)
    assert not case.marginals()[np.isneginf(case.arrays["scores"])].any()
    _, gradient = structure.log_partition(gradient=True)
    assert_gradient(gradient, expected)
    if case.edge_name:
        assert_allclose(structure.transition_marginals(), expected[case.edge_name], atol=1e-10)


@given(cases(possible=False).filter(lambda drawn: not drawn[0].steps))
@settings(max_examples=20)
def test_without_a_path_every_other_query_says_so(drawn):
    case, _ = drawn
    structure = case.structure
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
def test_best_and_top(drawn):
    case, _ = drawn
    k = 20
    score_of = dict(zip(case.steps, case.scores, strict=True))
    # Ties go to the lowest step, from the last one backward.
    ranked = sorted(score_of, key=lambda steps: (-score_of[steps], steps[::-1]))
    best = case.structure.best()
    top = case.structure.top(k)
    assert tuple(best.steps) == tuple(top[0].steps)
    if case.has_tie_rule:
        assert tuple(best.steps) == ranked[0]
    assert_allclose(best.score, score_of[ranked[0]], atol=1e-9)
    assert len(set(steps_of(top))) == min(k, len(ranked))
    assert_allclose(scores_of(top), [score_of[steps] for steps in ranked[:k]], atol=1e-9)
    assert_allclose(scores_of(top), [score_of[steps] for steps in steps_of(top)], atol=1e-9)


@given(cases(scales=(1, 30, 1e4)))
def test_log_prob(drawn):
    case, rng = drawn
    path = rng.integers(len(case.steps))
    value, gradient = case.structure.log_prob(case.steps[path], gradient=True)
    assert_allclose(value, case.scores[path] - case.log_partition, atol=1e-9)
    indicator = np.eye(len(case.p))[path]
    assert_gradient(gradient, case.weighted_uses(indicator - case.p))


@given(cases())
@settings(max_examples=60)
def test_samples_follow_the_probabilities(drawn):
    case, _ = drawn
    n = 4000
    score_of = dict(zip(case.steps, case.scores, strict=True))
    samples = case.structure.sample(n, seed=1)
    expected_scores = [score_of[steps] for steps in steps_of(samples[:50])]
    assert_allclose(scores_of(samples[:50]), expected_scores, atol=1e-9)

    seen = Counter(steps_of(samples))
    assert seen.keys() <= score_of.keys()
    frequencies = np.array([seen[steps] for steps in case.steps])
    deviations = np.sqrt(n * case.p * (1 - case.p).clip(0))
    assert (np.abs(frequencies - n * case.p) <= 5 * deviations + 3).all()
    assert steps_of(case.structure.sample(n, seed=1)) == steps_of(samples)


@given(cases())
def test_entropy(drawn):
    case, _ = drawn
    log_p = case.scores - case.log_partition
    entropy, gradient = case.structure.entropy(gradient=True)
    assert_allclose([entropy, case.structure.entropy()], -case.p @ log_p, atol=1e-10)
    assert_gradient(gradient, case.gradient_of_mean(-log_p))


@given(cases())
def test_kl(drawn):
    case, rng = drawn
    other = case.map_scores(lambda array: array + rng.normal(size=array.shape))
    log_ratios = (case.scores - case.log_partition) - (other.scores - other.log_partition)
    kl, gradient = case.structure.kl(other.structure, gradient=True)
    assert_allclose(kl, case.p @ log_ratios, atol=1e-10)
    assert_gradient(gradient, case.gradient_of_mean(log_ratios))

    wider = case.map_scores(lambda array: np.maximum(array, -5))
    has_more_paths = len(wider.steps) > len(case.steps)
    assert (wider.structure.kl(case.structure) == np.inf) == has_more_paths


@given(drawn=cases(), f_on_edges=st.booleans(), g_on_edges=st.booleans())
def test_expectation_hessian_and_covariance(drawn, f_on_edges, g_on_edges):
    case, rng = drawn
    structure = case.structure
    f, F = case.function(normal(rng), f_on_edges)
    g, G = case.function(normal(rng), g_on_edges)
    mean, gradient = structure.expectation(f, gradient=True)
    assert_allclose([mean, structure.expectation(f)], case.p @ F, atol=1e-10)
    assert_gradient(gradient, case.gradient_of_mean(F))
    assert_gradient(structure.hessian_vector(f), case.gradient_of_mean(F))

    products = (F - case.p @ F) * (G - case.p @ G)
    covariance, gradient = structure.covariance(f, g, gradient=True)
    assert_allclose([covariance, structure.covariance(f, g)], case.p @ products, atol=1e-10)
    assert_gradient(gradient, case.gradient_of_mean(products))


@given(
    drawn=cases(MODERATE_SCALES),
    on_edges=st.booleans(),
    central=st.booleans(),
    method=st.sampled_from(["direct", "fft", "auto"]),
)
def test_moments(drawn, on_edges, central, method):
    case, rng = drawn
    f, F = case.function(rng.choice([normal, counts])(rng), on_edges)
    order = rng.choice([0, 1, 2, 7, 20, 60])
    exponents = np.arange(order + 1)
    centre = case.p @ F if central else 0
    powers = (F - centre)[:, None] ** exponents
    errors = np.abs(case.structure.moments(f, order, central, method) - case.p @ powers)

    # Partial sums may be larger than any total, and rounding is relative to them.
    largest_sum = max(np.abs(F).max(), 1.0) * (1 if len(case.p) > 3 else 9)
    assert (errors <= 1e-9 * (case.p @ np.abs(powers)) + 1e-13 * largest_sum**exponents).all()


@given(
    drawn=cases(MODERATE_SCALES),
    on_edges=st.booleans(),
    central=st.booleans(),
    method=st.sampled_from(["direct", "fft"]),
)
def test_mixed_moments_and_their_gradients(drawn, on_edges, central, method):
    case, rng = drawn
    orders = [(2, 5), (4, 0), (1, 3, 2), (3,)][rng.integers(4)]
    shape = [order + 1 for order in orders]
    # The second function is never on edges, so that both kinds occur together.
    pairs = [case.function(normal(rng), on_edges and i != 1) for i in range(len(orders))]
    functions = [f for f, _ in pairs]
    totals = np.array([F - case.p @ F if central else F for _, F in pairs])

    def monomials(exponents):
        return (totals.T[:, None] ** exponents).prod(axis=2)

    exponents = np.array(list(itertools.product(*map(range, shape))))
    powers = monomials(exponents)
    weights = rng.normal(size=len(exponents))
    table, gradient = case.structure.moments(
        functions, orders, central, method, gradient=weights.reshape(shape)
    )
    scale = 1 + np.abs(powers).max()
    assert_allclose(table, (case.p @ powers).reshape(shape), atol=1e-11 * scale)

    values = powers @ weights
    if central:  # The mean that is subtracted moves too.
        for i, F in enumerate(totals):
            lowered = exponents.copy()
            lowered[:, i] = np.maximum(exponents[:, i] - 1, 0)
            slopes = case.p @ monomials(lowered) * exponents[:, i]
            values = values - F * (slopes @ weights)
    assert_gradient(gradient, case.gradient_of_mean(values), atol=1e-10 * scale)


@given(drawn=cases(), on_edges=st.booleans())
def test_distribution(drawn, on_edges):
    case, rng = drawn
    f, F = case.function(counts(rng, 3), on_edges)
    F = F.astype(int)
    weights = rng.normal(size=F.max() + 1)
    probabilities, gradient = case.structure.distribution(f, gradient=weights)
    assert_allclose(probabilities, np.bincount(F, case.p), rtol=1e-9, atol=1e-100)
    assert_gradient(gradient, case.gradient_of_mean(weights[F]))


@given(
    drawn=cases(),
    f_on_edges=st.booleans(),
    g_on_edges=st.booleans(),
    method=st.sampled_from(["auto", "taylor", "quadrature"]),
    g_is_whole=st.booleans(),
)
def test_expected_ratio(drawn, f_on_edges, g_on_edges, method, g_is_whole):
    case, rng = drawn
    f, F = case.function(normal(rng), f_on_edges)
    draw_g = counts(rng, 1) if g_is_whole else lambda shape: rng.uniform(-0.3, 1, shape)
    g, G = case.function(draw_g, g_on_edges)
    offset = rng.choice([0.5, 1, 7.25]) - G.min()
    ratios = F / (G + offset)
    value, gradient = case.structure.expected_ratio(f, g, offset, method, gradient=True)
    assert_allclose(value, case.p @ ratios, atol=1e-12 * (1 + np.abs(ratios).max()), rtol=0)
    assert_gradient(gradient, case.gradient_of_mean(ratios), atol=1e-9)


@given(
    drawn=cases(MODERATE_SCALES),
    method=st.sampled_from(["taylor", "quadrature"]),
    beta=st.sampled_from([0.5, 1, 2]),
)
def test_expected_f(drawn, method, beta):
    case, rng = drawn
    predicted = counts(rng, 1)(case.arrays["scores"].shape)
    is_right = rng.random(predicted.shape) < rng.choice([0, 0.5])
    correct, n_correct = case.function(lambda _: predicted * is_right, on_edges=False)
    predicted, n_predicted = case.function(lambda _: predicted, on_edges=False)
    gold = n_correct.max()
    if gold:
        gold += rng.integers(3)
        f_measures = (1 + beta**2) * n_correct / (n_predicted + beta**2 * gold)
    else:
        f_measures = (n_predicted == 0).astype(float)
    value, gradient = expected_f(
        case.structure, correct, predicted, gold, beta=beta, method=method, gradient=True
    )
    assert_allclose(value, case.p @ f_measures, atol=1e-12, rtol=0)
    assert_gradient(gradient, case.gradient_of_mean(f_measures))


@given(cases(scales=(1,)))
@settings(max_examples=60)
def test_gradients_match_finite_differences(drawn):
    case, rng = drawn
    f, _ = case.function(normal(rng), on_edges=True)
    g, _ = case.function(counts(rng), on_edges=True)
    direction = {name: rng.normal(size=array.shape) for name, array in case.arrays.items()}
    step = 1e-5

    def moved(distance):
        arrays = {name: array + distance * direction[name] for name, array in case.arrays.items()}
        return case.build(**arrays)

    structures = moved(step), moved(-step)
    arguments_of = {
        "log_partition": (),
        "log_prob": (case.steps[-1],),
        "entropy": (),
        "kl": (case.map_scores(lambda array: array / 2).structure,),
        "expectation": (f,),
        "covariance": (f, g),
        "moments": (f, 4, True),
        "distribution": (g,),
        "expected_ratio": (f, g, 1.5),
    }
    for query, arguments in arguments_of.items():
        _, gradient = getattr(case.structure, query)(*arguments, gradient=True)
        slope = sum((getattr(gradient, name) * change).sum() for name, change in direction.items())
        # The gradient of a table is that of its last entry.
        above, below = (np.ravel(getattr(each, query)(*arguments))[-1] for each in structures)
        assert_allclose(slope, (above - below) / (2 * step), rtol=1e-6, atol=1e-7, err_msg=query)
