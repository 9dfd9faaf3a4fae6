"""Matrices of many labels, whose kernels skip most pairs, against the textbook's recursions."""

import pickle
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import xlogy

import zengo
from tests.support.plain_recursions import best_path, count_distribution, solve
from zengo.base.arrays import bounds_of
from zengo.base.simd import pad
from zengo.engine import Counted, LabelNgrams, make_transitions
from zengo.engine.trellis.dense import DenseTransitions
from zengo.engine.trellis.sparse import SparseTransitions
from zengo.spans.label_encoder import LabelEncoder

N_LABELS = 53
#: The first is long enough to run alone, and to have its sums gathered twice.
BOUNDS = bounds_of([150, 0, 1, *np.random.default_rng(0).integers(1, 7, 20), 0])
SEQUENCES = [slice(first, stop) for first, stop in pairwise(BOUNDS)]
WEIGHTS = np.random.default_rng(1).uniform(-1, 2, len(SEQUENCES))
TYPES = [f"{prefix}-{number}" for number in range(13) for prefix in "SBIE"]


def made_up_matrix(kind):
    rng = np.random.default_rng(0)
    shape = N_LABELS, N_LABELS
    seen = np.where(rng.random(shape) < 0.08, rng.normal(size=shape), 0)
    if kind == "spans":
        return seen + LabelEncoder(["O", *TYPES], "iob2").constraints().matrix
    if kind == "left to right":
        steps = np.arange(N_LABELS) - np.arange(N_LABELS)[:, None]
        return np.where((steps >= 0) & (steps <= 2), rng.normal(size=shape), -np.inf)
    if kind == "deep dips":  # Subtracting these from the block would leave only rounding.
        seen[:4, 5:9] = -30, -45, -np.inf, -12
    return seen - 3


@pytest.fixture(params=["plain", "spans", "left to right", "deep dips"])
def matrix(request):
    return made_up_matrix(request.param)


def made_up_scores(spread=2):
    scores = np.random.default_rng(2).normal(size=(BOUNDS[-1], N_LABELS)) * spread
    scores[::3, 7] = -np.inf
    return scores


def solved(scores, matrix):
    return [solve(scores[rows], matrix) for rows in SEQUENCES]


def test_the_kind_follows_the_matrix(matrix):
    assert type(make_transitions(matrix)) is SparseTransitions
    assert type(pickle.loads(pickle.dumps(make_transitions(matrix)))) is SparseTransitions
    full = np.random.default_rng(0).normal(size=matrix.shape)
    assert type(make_transitions(full)) is DenseTransitions


# The wider scores break the bound on underflow in some sequences, or in most.
@pytest.mark.parametrize("spread", [2, 15, 200])
@pytest.mark.parametrize(("dtype", "atol"), [(np.float64, 1e-9), (np.float32, 2e-3)])
def test_marginals_and_the_gradient_of_the_learnt_pairs(matrix, spread, dtype, atol):
    scores = pad(made_up_scores(spread), 99, dtype)
    expected = solved(scores[:, :N_LABELS].astype(float), matrix)
    is_learnt = np.random.default_rng(3).random(matrix.shape) < 0.05
    transitions = make_transitions(matrix, is_learnt=is_learnt)
    assert type(transitions) is SparseTransitions
    result = transitions.forward_backward(scores, BOUNDS, scores, WEIGHTS)

    log_partitions = [each.log_partition for each in expected]
    assert_allclose(result.log_partitions, log_partitions, atol=atol, rtol=atol * 1e-3)
    weighted = list(zip(WEIGHTS, expected, strict=True))
    marginals = np.concatenate([weight * each.marginals for weight, each in weighted])
    assert_allclose(scores[:, :N_LABELS], marginals, atol=atol)
    pairs = sum(weight * each.pair_marginals.sum(axis=0) for weight, each in weighted)
    assert_allclose(result.edge_marginals[is_learnt], pairs[is_learnt], atol=atol)


def test_a_chain_has_the_marginals_of_the_block_too(matrix):
    scores = made_up_scores()
    chain = zengo.Chain(scores, matrix, np.diff(BOUNDS))
    expected = solved(scores, matrix)
    assert_allclose(chain.log_partition(), [each.log_partition for each in expected], atol=1e-10)
    pairs = sum(each.pair_marginals.sum(axis=0) for each in expected)
    assert_allclose(chain.transition_marginals(), pairs, atol=1e-10)


def test_a_sequence_with_no_path_leaves_its_group_alone(matrix):
    scores = made_up_scores()
    transitions = make_transitions(matrix, is_learnt=np.eye(N_LABELS, dtype=bool))
    weights = np.where(np.arange(len(WEIGHTS)) == 5, 0, WEIGHTS)
    before = transitions.forward_backward(scores, BOUNDS, None, weights)
    scores[BOUNDS[5]] = -np.inf
    after = transitions.forward_backward(scores, BOUNDS, None, WEIGHTS)
    assert after.log_partitions[5] == -np.inf
    assert_allclose(after.marginals, before.marginals, atol=1e-12)
    assert_allclose(after.edge_marginals, before.edge_marginals, atol=1e-12)


@pytest.mark.parametrize("spread", [2, 200])
def test_ngrams_have_their_probabilities_whatever_the_batch(matrix, spread):
    scores = made_up_scores(spread)
    transitions = make_transitions(matrix)
    path = transitions.best_paths(scores, BOUNDS).labels
    long_enough = [rows for rows in SEQUENCES if rows.stop - rows.start > 1]
    starts = np.array([rows.start for rows in long_enough])
    labels = np.stack([path[starts], path[starts + 1]], axis=1)
    bigrams = LabelNgrams(
        starts, labels.ravel(), 2 * np.arange(len(starts) + 1), np.ones(len(starts))
    )
    found = transitions.ngram_probabilities(scores, BOUNDS, bigrams)
    for rows, pair, probability in zip(long_enough, labels, found, strict=True):
        expected = solve(scores[rows], matrix).pair_marginals[0][tuple(pair)]
        assert_allclose(probability, expected, atol=1e-9)
        bigram = LabelNgrams(np.array([0]), pair, np.array([0, 2]), np.ones(1))
        bounds = np.array([0, rows.stop - rows.start])
        [alone] = transitions.ngram_probabilities(scores[rows], bounds, bigram)
        assert alone == probability or spread > 2


@pytest.mark.parametrize("spread", [2, 200])
@pytest.mark.parametrize("kind", [make_transitions, DenseTransitions])
def test_entropies_follow_the_chain_rule(matrix, kind, spread):
    scores = made_up_scores(spread)
    expected = []
    for each in solved(scores, matrix):
        of_tokens = -xlogy(each.marginals, each.marginals).sum(axis=1)
        of_pairs = -xlogy(each.pair_marginals, each.pair_marginals).sum()
        expected.append(of_tokens[:1].sum() + of_pairs - of_tokens[:-1].sum())
    assert_allclose(kind(matrix).entropies(scores, BOUNDS), expected, atol=1e-7)


@pytest.mark.parametrize("counted", [[7], [0, 5, 52], range(N_LABELS)])
def test_counts_have_the_distributions_of_the_plain_recursion(matrix, counted):
    scores = made_up_scores()
    is_counted = np.isin(np.arange(N_LABELS), counted)
    no_pairs = np.zeros(matrix.shape, bool)
    found = make_transitions(matrix).count_distributions(scores, BOUNDS, Counted(is_counted))
    for rows, row in zip(SEQUENCES, found.rows(), strict=True):
        expected = [1]
        if rows.stop > rows.start:
            expected = count_distribution(scores[rows], matrix, is_counted, no_pairs)
        assert_allclose(np.pad(row, (0, len(expected) - len(row))), expected, rtol=1e-9, atol=1e-17)


def test_counts_beyond_the_bound_on_underflow_have_the_mean_of_the_marginals(matrix):
    scores = made_up_scores(spread=200)
    is_counted = np.arange(N_LABELS) % 2 == 0
    found = make_transitions(matrix).count_distributions(scores, BOUNDS, Counted(is_counted))
    means = [row @ np.arange(len(row)) for row in found.rows()]
    expected = [each.marginals[:, is_counted].sum() for each in solved(scores, matrix)]
    assert_allclose(means, expected, atol=1e-7)


@pytest.mark.parametrize("spread", [0, 0.5, 3, 30])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_pruning_keeps_the_best_path_and_its_ties(matrix, spread, dtype):
    # Whole numbers make many ties, and add up exactly.
    scores = np.round(made_up_scores(spread))
    matrix = np.round(matrix)
    found = make_transitions(matrix).best_paths(pad(scores, 99, dtype), BOUNDS)
    paths, totals = zip(*(best_path(scores[rows], matrix) for rows in SEQUENCES), strict=True)
    assert_array_equal(found.labels, np.concatenate(paths))
    assert_array_equal(found.scores, totals)


def test_expected_f_has_its_gradient_for_the_learnt_pairs():
    matrix = made_up_matrix("spans")
    encoder = LabelEncoder(["O", *TYPES], "iob2")
    is_learnt = np.isfinite(matrix) & (matrix != 0)
    transitions = encoder.constraints().with_matrix(matrix, is_learnt)
    bounds = bounds_of([6, 5])
    scores = transitions.add_ends(made_up_scores()[:11], bounds)
    gold = transitions.best_paths(scores, bounds).labels

    def expected_f(chain, **keywords):
        return zengo.expected_span_f(chain, gold, encoder.labels, groups=[2], **keywords)

    _, gradient = expected_f(transitions.chain(scores, bounds), gradient=True)
    step = 1e-5 * is_learnt * np.random.default_rng(0).normal(size=matrix.shape)
    above, below = (expected_f(zengo.Chain(scores, matrix + x, [6, 5])) for x in (step, -step))
    assert_allclose((gradient.transitions * step).sum(), (above - below) / 2, rtol=1e-5)
