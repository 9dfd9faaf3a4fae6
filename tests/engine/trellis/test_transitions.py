"""The laws of `Transitions`, for every way of storing them, against enumeration."""

import pickle
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp

from tests.support.enumeration import chain_case
from zengo.base.arrays import bounds_of
from zengo.base.simd import pad
from zengo.engine import Transitions, make_transitions, zero_transitions

N_LABELS = 3
BOUNDS = bounds_of([4, 0, 1, 3])
N_TOKENS = BOUNDS[-1]
SEQUENCES = [slice(first, stop) for first, stop in pairwise(BOUNDS)]
WEIGHTS = np.array([0.5, 1.0, 2.0, -1.0])
LABELS = np.array([0, 2, 2, 1, 1, 2, 0, 0])


class Example(NamedTuple):
    """Transitions, and scores for them without their ends."""

    transitions: Transitions
    raw_scores: np.ndarray
    dtype: type
    atol: float

    def scores(self):
        """Return the scores as a model gives them: with their ends, and with spare columns."""
        return self.transitions.add_ends(pad(self.raw_scores, 99, self.dtype), BOUNDS)

    def cases(self, bonus=0):
        """Return each sequence with its paths listed, and with a bonus added to the scores."""
        matrix = self.transitions.matrix
        ends = {"start": self.transitions.start, "end": self.transitions.end}
        scores = self.raw_scores + bonus
        return [
            chain_case(
                {
                    "scores": scores[rows],
                    "transitions": matrix[rows] if matrix.ndim == 3 else matrix,
                }
                | ends
            )
            for rows in SEQUENCES
        ]

    def assert_counts(self, by_score, by_transition, cases, path_weights):
        """Assert that these are the uses of the scores by paths with these weights."""
        uses = [
            case.weighted_uses(weight * by_path)
            for case, weight, by_path in zip(cases, WEIGHTS, path_weights, strict=True)
        ]
        expected = np.concatenate([each["scores"] for each in uses])
        assert_allclose(by_score[:, :N_LABELS], expected, atol=self.atol)
        parts = [each["transitions"] for each in uses]
        expected = np.concatenate(parts) if parts[0].ndim == 3 else sum(parts)
        assert_allclose(by_transition, expected, atol=self.atol)


@pytest.fixture(params=["dense", "dense float32", "dense beyond the floor", "per position"])
def example(request):
    rng = np.random.default_rng(0)
    scale = 600 if request.param == "dense beyond the floor" else 1
    positions = [N_TOKENS] if request.param == "per position" else []
    matrix = rng.normal(size=(*positions, N_LABELS, N_LABELS)) * scale
    matrix[..., 0, 1] = -np.inf
    transitions = make_transitions(matrix, *rng.normal(size=(2, N_LABELS)))
    scores = rng.normal(size=(N_TOKENS, N_LABELS)) * scale
    if request.param == "dense float32":
        return Example(transitions, scores, np.float32, atol=1e-5)
    return Example(transitions, scores, np.float64, atol=1e-9)


def test_best_paths(example):
    best = example.transitions.best_paths(example.scores(), BOUNDS)
    for rows, score, case in zip(SEQUENCES, best.scores, example.cases(), strict=True):
        assert tuple(best.labels[rows]) == case.steps[case.scores.argmax()]
        assert_allclose(score, case.scores.max(), atol=example.atol)


def test_forward_backward_and_log_partitions(example):
    cases = example.cases()
    expected = [case.log_partition for case in cases]
    result = example.transitions.forward_backward(example.scores(), BOUNDS, weights=WEIGHTS)
    assert_allclose(result.log_partitions, expected, atol=example.atol)
    example.assert_counts(result.marginals, result.edge_marginals, cases, [x.p for x in cases])
    log_partitions = example.transitions.log_partitions(example.scores(), BOUNDS)
    assert_allclose(log_partitions, expected, atol=example.atol)


def test_a_sequence_with_no_path_spoils_no_other(example):
    scores = example.scores()
    expected = example.transitions.best_paths(scores, BOUNDS)
    scores[1] = -np.inf
    best = example.transitions.best_paths(scores, BOUNDS)
    assert_array_equal(best.scores, [-np.inf, *expected.scores[1:]])
    assert_array_equal(best.labels[BOUNDS[1] :], expected.labels[BOUNDS[1] :])
    result = example.transitions.forward_backward(scores, BOUNDS)
    assert result.log_partitions[0] == -np.inf
    assert_allclose(result.marginals.sum(axis=1), np.arange(N_TOKENS) >= BOUNDS[1], atol=1e-5)


@pytest.mark.parametrize("margin", [0.0, 0.75])
def test_path_losses(example, margin):
    scores = example.scores()
    losses = example.transitions.path_losses(scores, BOUNDS, LABELS, WEIGHTS, margin)
    cases = example.cases(bonus=margin * (1 - np.eye(N_LABELS)[LABELS]))
    path_weights = []
    for rows, loss, case in zip(SEQUENCES, losses.losses, cases, strict=True):
        gold = case.steps.index(tuple(LABELS[rows]))
        assert_allclose(loss, case.log_partition - case.scores[gold], atol=example.atol)
        path_weights.append(case.p - np.eye(len(case.p))[gold])
    example.assert_counts(scores, losses.transition_gradient, cases, path_weights)


def test_partial_losses(example):
    scores = example.scores()
    allowed = scores.copy()
    allowed[:, 2] = -np.inf
    losses = example.transitions.partial_losses(scores, allowed, BOUNDS, WEIGHTS)
    cases = example.cases()
    path_weights = []
    for loss, case in zip(losses.losses, cases, strict=True):
        allowed_scores = np.where([2 in steps for steps in case.steps], -np.inf, case.scores)
        log_allowed = logsumexp(allowed_scores)
        assert_allclose(loss, case.log_partition - log_allowed, atol=example.atol)
        path_weights.append(case.p - np.exp(allowed_scores - log_allowed))
    example.assert_counts(scores, losses.transition_gradient, cases, path_weights)


def test_a_chain_at_a_temperature_after_pickling(example):
    warmer = pickle.loads(pickle.dumps(example.transitions.with_temperature(4)))
    chain = warmer.chain(warmer.add_ends(pad(example.raw_scores / 4, 99, float), BOUNDS), BOUNDS)
    expected = [logsumexp(case.scores / 4) for case in example.cases()]
    assert_allclose(chain.log_partition(), expected, atol=1e-9)


def test_a_new_matrix_keeps_the_ends_and_may_have_either_shape():
    transitions = make_transitions(np.zeros((2, 2)), end=np.array([0, 5.0]))
    tables = np.tile([[0, 0], [0, -np.inf]], (3, 1, 1))
    per_position = transitions.with_matrix(tables)
    bounds = np.array([0, 3])
    scores = per_position.add_ends(np.tile([0, 1.0], (3, 1)), bounds)
    assert per_position.best_paths(scores, bounds).labels.tolist() == [1, 0, 1]
    assert per_position.sum_positions(np.ones((3, 2, 2))).tolist() == [[3, 3], [3, 3]]


def test_every_length_needs_a_label_that_can_start_repeat_and_end():
    assert zero_transitions(2).allows_every_length()
    matrix = np.array([[0, 0], [0, -np.inf]])
    assert make_transitions(matrix).allows_every_length()
    assert not make_transitions(matrix, start=np.array([-np.inf, 0])).allows_every_length()


def test_filtering_in_pieces_gives_the_last_marginals_of_each_prefix():
    rng = np.random.default_rng(1)
    scores = rng.normal(size=(5, N_LABELS))
    matrix = rng.normal(size=(N_LABELS, N_LABELS))
    transitions = make_transitions(matrix, start=rng.normal(size=N_LABELS))
    first = transitions.filter(scores[:2], transitions.start)
    second = transitions.filter(scores[2:], first.log_prior)
    posteriors = np.concatenate([first.posteriors, second.posteriors])
    log_partitions = np.append(first.log_likelihoods, second.log_likelihoods).cumsum()
    for t in range(len(scores)):
        arrays = {"scores": scores[: t + 1], "transitions": matrix, "start": transitions.start}
        case = chain_case(arrays)
        assert_allclose(posteriors[t], case.weighted_uses(case.p)["scores"][t])
        assert_allclose(log_partitions[t], case.log_partition)


@pytest.mark.parametrize("strength", [0, 1, 20])
def test_streaming_gives_the_best_path_before_the_stream_ends(strength):
    rng = np.random.default_rng(2)
    scores = rng.normal(size=(3000, N_LABELS))
    transitions = make_transitions(strength * np.eye(N_LABELS), *strength * rng.random((2, 3)))
    rows = iter(scores)
    stream = transitions.stream_best_path(rows)
    labels = [next(stream)]
    assert rows.__length_hint__() > 0
    labels.extend(stream)
    bounds = np.array([0, len(scores)])
    best = transitions.best_paths(transitions.add_ends(scores.copy(), bounds), bounds)
    assert labels == best.labels.tolist()
