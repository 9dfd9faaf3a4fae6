import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from zengo import Chain, InputError, NoPathError
from zengo.engine.trellis.trellis import Trellis

INF = np.inf


@pytest.mark.parametrize("labels", [3, 8, 21])
@pytest.mark.parametrize("scale", [1, 400])
def test_a_threaded_batch_equals_its_sequences(labels, scale):
    rng = np.random.default_rng(0)
    lengths = [0, 1, 300, 0, *rng.integers(0, 400, 300)]
    scores = rng.normal(size=(sum(lengths), labels)) * scale
    transitions, (start, end) = rng.normal(size=(labels, labels)), rng.normal(size=(2, labels))
    transitions *= scale
    batch = Chain(scores, transitions, lengths, start, end, n_jobs=3)
    each = [Chain(s, transitions, None, start, end) for s in np.split(scores, np.cumsum(lengths))]
    each.pop()
    assert_array_equal(batch.log_partition(), [c.log_partition() for c in each])
    assert_array_equal(batch.marginals(), np.concatenate([c.marginals() for c in each]))
    assert_allclose(batch.transition_marginals(), sum(c.transition_marginals() for c in each))
    for best, top, chain in zip(batch.best(), batch.top(2), each, strict=True):
        assert_array_equal(best.steps, chain.best().steps)
        assert_array_equal(top[-1].steps, chain.top(2)[-1].steps)
    expected = [c.log_prob(c.best()) for c in each]
    assert_allclose(batch.log_prob(batch.best()), expected, atol=1e-9)
    stacked = np.concatenate([path.steps for path in batch.best()])
    assert_allclose(batch.log_prob(stacked), expected, atol=1e-9)
    serial = Chain(scores, transitions, lengths, start, end, n_jobs=1)
    assert_array_equal(batch.transition_marginals(), serial.transition_marginals())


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
    plain, shifted = Chain(scores, transitions), Chain(scores + offset, transitions - offset)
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
    n, stationary = 1_000_000, np.array([0.75, 0.25, 0])
    with np.errstate(divide="ignore"):
        transitions, start = np.log([[0.9, 0.1, 0], [0.3, 0.7, 0], [0, 0, 1]]), np.log(stationary)
    chain = Chain(np.tile([-2, -2, unreachable], (n, 1)), transitions, start=start)
    assert_allclose(chain.log_partition(), -2 * n, rtol=1e-10)
    assert np.abs(chain.marginals() - stationary).max() < 1e-10
    assert not chain.best().steps.any()
    expected = np.log(0.75) + (n - 1) * np.log(0.9)
    assert_allclose(chain.log_prob(chain.best()), expected, rtol=1e-9)


def test_the_sequence_without_a_path_is_named():
    chain = Chain([[0, 0], [-INF, -INF], [0, 0]], np.zeros((2, 2)), lengths=[1, 1, 1])
    assert_allclose(chain.log_partition(), [np.log(2), -INF, np.log(2)])
    with pytest.raises(NoPathError, match="sequence 1 has no path"):
        chain.best()


def test_a_forbidden_path_has_no_probability():
    chain = Chain([[0, -INF], [0, 0]], [[0, -INF], [0, 0]])
    assert chain.log_prob([1, 0]) == chain.log_prob([0, 1]) == -INF
    assert chain.log_prob([0, 0]) == 0


def test_a_batch_of_no_sequences():
    chain = Chain(np.zeros((0, 2)), np.zeros((2, 2)), lengths=[])
    assert chain.log_partition().shape == (0,)
    assert chain.best() == chain.top(3) == []


def test_any_layout_is_accepted_and_left_unchanged():
    scores = np.asfortranarray(np.arange(12, dtype=np.float32).reshape(4, 3) % 5)
    scores.flags.writeable = False
    expected = Chain(scores.tolist(), np.eye(3), start=[1, 2, 3]).marginals()
    assert_array_equal(Chain(scores, np.eye(3), start=[1, 2, 3]).marginals(), expected)


def test_c28_other_threads_run_while_a_kernel_does():
    scores, bounds = np.zeros((400_000, 20)), np.arange(0, 400_001, 20)
    steps, seen_midway = np.empty(400_000, np.int64), False
    for _ in range(5):
        steps[:] = -1
        worker = threading.Thread(target=Trellis(np.eye(20)).viterbi, args=(scores, bounds, steps))
        worker.start()
        while worker.is_alive() and not seen_midway:
            seen_midway = steps[0] == 0 and steps[-1] == -1
        worker.join()
    assert seen_midway


def test_one_chain_serves_many_threads():
    chain = Chain(np.random.default_rng(0).normal(size=(5000, 5)), np.eye(5))
    results = []
    threads = [threading.Thread(target=lambda: results.append(chain.best())) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert [path.score for path in results] == [chain.best().score] * 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"scores": [[0, np.nan]]}, r"scores\[0, 1\] is nan"),
        ({"transitions": [[0, 0], [INF, 0]]}, r"transitions\[1, 0\] is inf"),
        ({"scores": [0, 0]}, r"shape \(tokens, labels\)"),
        ({"transitions": np.zeros((3, 3))}, r"shape \(2, 2\)"),
        ({"start": [0]}, r"start must have shape \(2,\)"),
        ({"lengths": [0]}, "add up to 0"),
        ({"lengths": [-1, 2]}, r"lengths\[0\] is -1"),
        ({"lengths": [1.0]}, "integers"),
    ],
)
def test_bad_arrays_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        Chain(**{"scores": [[0, 0]], "transitions": np.zeros((2, 2))} | changes)


@pytest.mark.parametrize("path", [[0], [0, 2], [0, -1], [0.5, 0]])
def test_bad_paths_are_refused(path):
    with pytest.raises(InputError, match="path"):
        Chain(np.zeros((2, 2)), np.zeros((2, 2))).log_prob(path)
