"""Belief propagation: exact on trees, and at a fixed point of its own equations elsewhere."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.support.enumeration import end_to_end, factor_case, random_scores
from tests.support.graphs import grid, random_graph, ring
from zengo import FactorGraph, InputError, NoPathError


def random_forest(rng):
    """Return sizes, and scopes of which each shares at most one variable with those before it."""
    scopes = []
    n_variables = 1
    for n_new in rng.integers(0, 3, rng.integers(1, 5)).tolist():
        old = [int(rng.integers(n_variables))] if rng.random() < 0.85 else []
        scopes.append(tuple(rng.permutation([*old, *range(n_variables, n_variables + n_new)])))
        n_variables += n_new
    order = rng.permutation(len(scopes))
    return rng.choice([1, 2, 2, 3], n_variables).tolist(), [scopes[i] for i in order]


@given(st.integers(0, 2**32), st.sampled_from([1, 30, 1e4]), st.booleans(), st.booleans())
@settings(max_examples=150)
def test_it_is_exact_without_loops(seed, scale, tied, forbids):
    rng = np.random.default_rng(seed)
    case = factor_case(*random_forest(rng), random_scores(rng, scale, tied, 0.25 * forbids))
    if not case.steps:
        with pytest.raises(NoPathError):
            case.structure.approximate()
        return
    estimate = case.structure.approximate()
    assert estimate.converged
    assert estimate.best_converged
    expected = case.weighted_uses(case.p)["scores"]
    assert_allclose(end_to_end(estimate.factor_marginals()), expected, atol=1e-8)
    assert_allclose(*map(end_to_end, (estimate.marginals(), case.structure.marginals())), atol=1e-8)
    assert_allclose(estimate.log_partition(), case.log_partition, rtol=1e-9, atol=1e-8)
    best = estimate.best()
    assert_allclose(best.score, case.scores.max(), atol=1e-9)
    assert_allclose(best.score, case.scores[case.steps.index(tuple(best.steps))], atol=1e-9)


@pytest.mark.parametrize("damping", [0, 0.5])
def test_on_a_ring_it_gives_the_leading_eigenvalue(damping):
    tables = np.random.default_rng(0).normal(size=(4, 3, 3))
    eigenvalues = np.linalg.eigvals(np.linalg.multi_dot(np.exp(tables)))
    graph = FactorGraph([3] * 4, zip(ring(4), tables, strict=True))
    assert_allclose(
        graph.approximate(damping=damping).log_partition(), np.log(max(eigenvalues.real))
    )
    assert_allclose(graph.log_partition(), np.log(eigenvalues.sum().real))


def test_on_a_grid_its_marginals_are_the_gradient_of_its_log_partition():
    scopes = grid(5, 5)
    tables, direction = np.random.default_rng(0).normal(scale=0.5, size=(2, len(scopes), 2, 2))
    above, estimate, below = (
        FactorGraph([2] * 25, zip(scopes, tables + step * direction, strict=True)).approximate(
            tolerance=1e-13
        )
        for step in (1e-5, 0, -1e-5)
    )
    slope = (above.log_partition() - below.log_partition()) / 2e-5
    assert_allclose((estimate.factor_marginals() * direction).sum(), slope, rtol=1e-6)


def test_it_says_when_it_has_not_converged():
    graph = random_graph(grid(8, 8), 2)
    stopped = graph.approximate(max_iterations=2)
    assert not stopped.converged
    assert not stopped.best_converged
    assert stopped.iterations == 2
    assert stopped.residual > 1e-3
    assert "did not converge" in repr(stopped)
    assert graph.approximate().converged


def test_it_offers_no_query_that_it_cannot_estimate():
    assert not hasattr(random_graph(ring(3), 2).approximate(), "moments")


def test_it_never_gives_a_forbidden_assignment():
    differ = np.where(np.eye(2), -np.inf, 0)
    estimate = FactorGraph([2] * 3, [(scope, differ) for scope in ring(3)]).approximate()
    with pytest.raises(InputError, match="no assignment"):
        estimate.best()
