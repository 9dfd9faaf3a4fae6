"""A batch that is cut into shards for threads gives what its structures give one by one."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from zengo import Chain, Lattice
from zengo.engine import make_transitions


class Ragged(NamedTuple):
    """Structures of many sizes, as a batch and one by one."""

    batch_with_jobs: Callable
    singles: list
    rows: list  # Each structure's rows of the scores.
    score_shape: tuple
    edge_name: str
    shares_edges: bool


def rows_of(lengths):
    return np.split(np.arange(sum(lengths)), np.cumsum(lengths)[:-1])


def ragged_chains(rng, shares_edges):
    lengths = [0, 1, *rng.integers(0, 60, 1500 if shares_edges else 700)]
    rows = rows_of(lengths)
    scores = rng.normal(size=(sum(lengths), 3))
    scores[:200] *= 500  # These need the log-space recursions.
    if shares_edges:
        transitions = np.array([[0, 1, -np.inf], [1, 0, 2], [-900, 1, 0.0]])
        singles = [Chain(scores[tokens], transitions) for tokens in rows]
    else:
        transitions = rng.normal(size=(len(scores), 3, 3))
        singles = [Chain(scores[tokens], transitions[tokens]) for tokens in rows]
    return Ragged(
        batch_with_jobs=lambda n_jobs: Chain(scores, transitions, lengths, n_jobs=n_jobs),
        singles=singles,
        rows=rows,
        score_shape=scores.shape,
        edge_name="transitions",
        shares_edges=shares_edges,
    )


def ragged_lattices(rng):
    """Return lattices in which arcs of lengths 1, 2 and 3 leave each state."""
    lengths = [0, 3, *(3 * rng.integers(0, 40, 700))]
    rows = rows_of(lengths)
    source = np.concatenate([np.arange(length) // 3 for length in lengths])
    last_states = np.repeat(lengths, lengths) // 3
    target = np.minimum(source + np.tile([1, 2, 3], len(source) // 3), last_states)
    scores = rng.normal(size=len(source))
    left, right = rng.integers(0, 4, (2, len(source)))
    arcs = source, target, scores, left, right
    connections = rng.normal(size=(4, 4))
    return Ragged(
        batch_with_jobs=lambda n_jobs: Lattice(*arcs, connections, lengths, n_jobs=n_jobs),
        singles=[Lattice(*(field[chosen] for field in arcs), connections) for chosen in rows],
        rows=rows,
        score_shape=scores.shape,
        edge_name="connections",
        shares_edges=True,
    )


@pytest.fixture(scope="module", params=["shared", "per position", "lattice"])
def ragged(request):
    rng = np.random.default_rng(0)
    if request.param == "lattice":
        return ragged_lattices(rng)
    return ragged_chains(rng, shares_edges=request.param == "shared")


def some_structures(ragged):
    """Return the first few, which are the hard ones, and some from every shard."""
    return [*range(12), *range(12, len(ragged.singles), 50)]


def random_functions(ragged):
    """Return a real function, and one that is a count."""
    rng = np.random.default_rng(1)
    return rng.normal(size=ragged.score_shape), rng.integers(0, 2, ragged.score_shape)


@pytest.mark.parametrize(
    ("query", "n_functions", "other_arguments"),
    [
        ("log_partition", 0, []),
        ("entropy", 0, []),
        ("expectation", 1, []),
        ("covariance", 2, []),
        ("expected_ratio", 2, [2.5]),
    ],
)
def test_values_and_weighted_gradients(ragged, query, n_functions, other_arguments):
    functions = random_functions(ragged)[:n_functions]
    chosen = some_structures(ragged)
    weights = np.zeros(len(ragged.singles))
    weights[chosen] = np.random.default_rng(2).normal(size=len(chosen))

    def ask(structure, functions, gradient):
        return getattr(structure, query)(*functions, *other_arguments, gradient=gradient)

    values, gradient = ask(ragged.batch_with_jobs(3), functions, weights)
    serial_values, _ = ask(ragged.batch_with_jobs(1), functions, weights)
    assert_array_equal(values, serial_values)

    edge_gradient = getattr(gradient, ragged.edge_name)
    shared_edge_gradient = 0
    for b in chosen:
        rows = ragged.rows[b]
        value, single_gradient = ask(ragged.singles[b], [f[rows] for f in functions], True)
        assert_allclose(values[b], value, atol=1e-9)
        assert_allclose(gradient.scores[rows], weights[b] * single_gradient.scores, atol=1e-9)
        weighted_edges = weights[b] * getattr(single_gradient, ragged.edge_name)
        if ragged.shares_edges:
            shared_edge_gradient += weighted_edges
        else:
            assert_allclose(edge_gradient[rows], weighted_edges, atol=1e-9)
    if ragged.shares_edges:
        assert_allclose(edge_gradient, shared_edge_gradient, atol=1e-8)


def test_moments_and_distributions(ragged):
    f, count = random_functions(ragged)
    batch = ragged.batch_with_jobs(3)
    moments = batch.moments(f, 5, central=True)
    probabilities = batch.distribution(count)
    for b in some_structures(ragged):
        single = ragged.singles[b]
        rows = ragged.rows[b]
        assert_allclose(moments[b], single.moments(f[rows], 5, central=True), atol=1e-9)
        expected = np.trim_zeros(single.distribution(count[rows]), "b")
        assert_allclose(np.trim_zeros(probabilities[b], "b"), expected, atol=1e-12)


def test_paths(ragged):
    batch = ragged.batch_with_jobs(3)
    top = batch.top(3)
    samples = batch.sample(2, seed=0)
    serial_samples = ragged.batch_with_jobs(1).sample(2, seed=0)
    for paths, serial_paths in zip(samples, serial_samples, strict=True):
        assert [path.score for path in paths] == [path.score for path in serial_paths]

    log_probs = batch.log_prob([paths[0] for paths in samples])
    for b in some_structures(ragged):
        single = ragged.singles[b]
        assert [list(path.steps) for path in top[b]] == [list(path.steps) for path in single.top(3)]
        assert_allclose(log_probs[b], single.log_prob(samples[b][0]), atol=1e-9)


@pytest.mark.parametrize("n_labels", [3, 8, 21])
@pytest.mark.parametrize("scale", [1, 400])
def test_chains_with_start_and_end_scores(n_labels, scale):
    rng = np.random.default_rng(0)
    lengths = [0, 1, 300, 0, *rng.integers(0, 400, 300)]
    scores = rng.normal(size=(sum(lengths), n_labels)) * scale
    transitions = rng.normal(size=(n_labels, n_labels)) * scale
    start, end = rng.normal(size=(2, n_labels))
    batch = Chain(scores, transitions, lengths, start, end, n_jobs=3)
    singles = [Chain(scores[rows], transitions, start=start, end=end) for rows in rows_of(lengths)]

    assert_array_equal(batch.log_partition(), [chain.log_partition() for chain in singles])
    assert_array_equal(batch.marginals(), np.concatenate([chain.marginals() for chain in singles]))
    summed = sum(chain.transition_marginals() for chain in singles)
    assert_allclose(batch.transition_marginals(), summed)
    serial = Chain(scores, transitions, lengths, start, end, n_jobs=1)
    assert_array_equal(batch.transition_marginals(), serial.transition_marginals())

    for best, top, chain in zip(batch.best(), batch.top(2), singles, strict=True):
        assert_array_equal(best.steps, chain.best().steps)
        assert_array_equal(top[-1].steps, chain.top(2)[-1].steps)
    log_probs = [chain.log_prob(chain.best()) for chain in singles]
    assert_allclose(batch.log_prob(batch.best()), log_probs, atol=1e-9)
    stacked_labels = np.concatenate([path.steps for path in batch.best()])
    assert_allclose(batch.log_prob(stacked_labels), log_probs, atol=1e-9)


def test_other_threads_run_while_a_kernel_does():
    n_tokens = 400_000
    scores = np.zeros((n_tokens, 20))
    bounds = np.arange(0, n_tokens + 1, 20)
    labels = np.empty(n_tokens, np.int64)
    transitions = make_transitions(np.eye(20))
    seen_midway = False
    for _ in range(5):
        labels[:] = -1
        worker = threading.Thread(target=transitions.best_paths, args=(scores, bounds, labels))
        worker.start()
        while worker.is_alive() and not seen_midway:
            seen_midway = labels[0] == 0 and labels[-1] == -1
        worker.join()
    assert seen_midway


def test_one_chain_serves_many_threads():
    chain = Chain(np.random.default_rng(0).normal(size=(5000, 5)), np.eye(5))
    paths = []
    threads = [threading.Thread(target=lambda: paths.append(chain.best())) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [path.score for path in paths] == [chain.best().score] * 4
