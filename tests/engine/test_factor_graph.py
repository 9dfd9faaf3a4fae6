"""What is particular to factor graphs. The laws cover every query on small random ones."""

import itertools
import pickle
import tracemalloc

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import binom

from tests.support.enumeration import factor_case
from tests.support.graphs import binary_tree, grid, ladder, random_graph, ring
from zengo import Chain, FactorGraph, InputError, TooWideError

SHAPES = {"ring": ring(9), "ladder": ladder(5), "grid": grid(3, 4), "tree": binary_tree(11)}


@pytest.mark.parametrize("method", ["auto", "direct", "fft"])
@pytest.mark.parametrize("shape", SHAPES)
def test_central_moments_to_order_16(shape, method):
    rng = np.random.default_rng(0)
    scopes = SHAPES[shape]
    case = factor_case([2] * (np.max(scopes) + 1), scopes, lambda size: rng.normal(size=size))
    f, F = case.function(lambda size: 5 + rng.normal(size=size), on_edges=False)
    with mpmath.workdps(40):
        deviations = [mpmath.mpf(x) for x in F]
        mean = mpmath.fdot(case.p, deviations) / mpmath.fsum(case.p)
        expected = [
            float(mpmath.fdot(case.p, [(x - mean) ** n for x in deviations])) for n in range(2, 17)
        ]
    moments = case.structure.moments(f, 16, central=True, method=method)
    assert_allclose(moments[2:], expected, rtol=1e-10)


def test_a_long_graph_agrees_with_the_chain_that_it_spells():
    rng = np.random.default_rng(0)
    scores, transitions = rng.normal(size=(2000, 3)), rng.normal(size=(3, 3))
    order = rng.permutation(len(scores)).tolist()
    factors = [((variable,), row) for variable, row in zip(order, scores, strict=True)]
    factors += [(pair, transitions) for pair in itertools.pairwise(order)]
    graph, chain = FactorGraph([3] * len(scores), factors), Chain(scores, transitions)
    assert_allclose(graph.log_partition(), chain.log_partition(), rtol=1e-13)
    assert_allclose(np.array(graph.marginals())[order], chain.marginals(), atol=1e-12)
    assert graph.best().steps[order].tolist() == chain.best().steps.tolist()
    assert_allclose([x.score for x in graph.top(30)], [x.score for x in chain.top(30)])
    f = [*scores, *[0] * (len(scores) - 1)]
    assert_allclose(graph.moments(f, 8, central=True), chain.moments(scores, 8, True), rtol=1e-9)


def test_a_star_counts_as_a_mixture_of_binomials():
    n_leaves = 300
    given_hub = np.log([[0.9, 0.1], [0.4, 0.6]])
    graph = FactorGraph([2] * (n_leaves + 1), [((0, i + 1), given_hub) for i in range(n_leaves)])
    counts = np.arange(n_leaves + 1)
    expected = (binom.pmf(counts, n_leaves, 0.1) + binom.pmf(counts, n_leaves, 0.6)) / 2
    assert_allclose(graph.distribution([[[0, 1], [0, 1]]] * n_leaves), expected, rtol=1e-9)


def wheel(n_spokes):
    return [*ring(n_spokes), *((rim, n_spokes) for rim in range(n_spokes))]


@pytest.mark.parametrize(
    ("scopes", "size", "width"),
    [
        (binary_tree(4000), 30, 1),
        (ring(500), 20, 2),
        (wheel(200), 10, 3),
        (grid(8, 50), 2, 8),
        (grid(50, 8), 2, 8),
        (grid(14, 14), 2, 14),
    ],
    ids=["tree", "ring", "wheel", "wide-grid", "tall-grid", "square-grid"],
)
def test_the_width_is_the_treewidth_however_the_variables_are_numbered(scopes, size, width):
    numbers = np.random.default_rng(0).permutation(np.max(scopes) + 1)
    assert random_graph(numbers[scopes].tolist(), size).width == width


def test_a_wide_graph_is_refused_before_its_tables_are_made():
    graph = random_graph(grid(40, 40), 2)
    random_graph(wheel(40), 30).width  # noqa: B018 (This compiles the kernels.)
    tracemalloc.start()
    with pytest.raises(
        TooWideError, match=r"width 40 and needs about 10\^16 bytes .*approximate\(\)"
    ):
        graph.marginals()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50e6
    assert graph.approximate().converged


def test_the_search_for_an_order_gives_up_on_a_tangle():
    rng = np.random.default_rng(0)
    first = rng.integers(0, 10_000, 40_000)
    scopes = np.column_stack([first, (first + rng.integers(1, 10_000, len(first))) % 10_000])
    with pytest.raises(TooWideError, match=r"width at least \d+ and needs at least about 10\^"):
        random_graph(scopes.tolist(), 2).best()


def test_the_memory_limit_covers_what_a_query_carries():
    factors = [(scope, np.eye(2)) for scope in grid(6, 30)]
    with pytest.raises(TooWideError, match="width 6"):
        FactorGraph([2] * 180, factors, memory_limit=10_000).log_partition()
    graph = FactorGraph([2] * 180, factors, memory_limit=2_000_000)
    disagreements = [1 - np.eye(2)] * len(factors)
    assert_allclose(graph.distribution(disagreements).sum(), 1)
    with pytest.raises(TooWideError, match="this query carries 325 numbers"):
        graph.distribution(disagreements, gradient=True)


def test_a_huge_offset_costs_no_precision():
    tables = np.random.default_rng(0).integers(-8, 8, (6, 2, 2)) / 4
    plain, offset = (
        FactorGraph([2] * 6, zip(ring(6), tables + x, strict=True)) for x in (0, 2**40)
    )
    assert_allclose(offset.marginals(), plain.marginals(), rtol=1e-14)
    assert_allclose(offset.entropy(), plain.entropy(), rtol=1e-13)


def test_variables_have_marginals_whether_or_not_they_are_in_a_factor():
    graph = FactorGraph([4, 2, 1], [((1, 2), np.log([[1], [3]])), ((), 2.0)])
    graph = pickle.loads(pickle.dumps(graph))
    for found, expected in zip(graph.marginals(), [[0.25] * 4, [0.25, 0.75], [1]], strict=True):
        assert_allclose(found, expected)
    assert_allclose(graph.log_partition(), np.log(16) + 2)
    assert [each.shape for each in graph.factor_marginals()] == [(2, 1), ()]


@pytest.mark.parametrize(
    ("factor", "message"),
    [
        (((0, 1), np.zeros((3, 2))), r"factor 1: its table must have shape \(2, 3\), not \(3, 2\)"),
        (((0, 1), np.zeros(6)), r"factor 1: its table must have shape \(2, 3\), not \(6,\)"),
        (((0, 0), np.zeros((2, 2))), "factor 1: it names variable 0 twice"),
        (((0, 2), np.zeros((2, 2))), "factor 1: there is no variable 2"),
        (((-1,), np.zeros(3)), "factor 1: there is no variable -1"),
        (((0.5,), np.zeros(2)), "factor 1: there is no variable 0.5"),
        (((0,), [0, np.nan]), r"factor 1: its table\[1\] is nan"),
        (((0,), [np.inf, 0]), r"factor 1: its table\[0\] is inf"),
        (((0,), ["a", "b"]), "factor 1: its table must be an array of numbers"),
        ((0, [0, 0]), "factor 1: it must be a pair"),
        (({0, 1}, np.zeros((2, 3))), "factor 1: it must be a pair"),
    ],
)
def test_a_bad_factor_is_named(factor, message):
    with pytest.raises(InputError, match=message):
        FactorGraph([2, 3], [((1,), np.zeros(3)), factor])


def test_bad_arguments_of_queries():
    graph = FactorGraph([2, 3], [((0, 1), np.zeros((2, 3)))])
    with pytest.raises(InputError, match=r"sizes\[1\] is 0"):
        FactorGraph([2, 0], [])
    with pytest.raises(InputError, match="an array for each of the 1 factors, but has 2"):
        graph.expectation([1, 1])
    with pytest.raises(InputError, match=r"f\[0\] must have shape \(2, 3\)"):
        graph.expectation([np.zeros((3, 2))])
    with pytest.raises(InputError, match=r"path\[0\] is 2, outside 0 to 1"):
        graph.log_prob([2, 2])
    with pytest.raises(InputError, match="same variables in the same factors"):
        graph.kl(FactorGraph([2, 3], [((1, 0), np.zeros((3, 2)))]))
