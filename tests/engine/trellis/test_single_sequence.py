"""The recursions that other packages call inside their own kernels, against enumeration."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tests.support.enumeration import chain_case
from zengo.base.simd import pad
from zengo.engine import decode_sequence, negated_marginals, sequence_scratch


@numba.njit(error_model="numpy")
def decode(matrix, scores, scratch, labels):
    decode_sequence(matrix, scores, scratch, labels)


@numba.njit(error_model="numpy")
def differentiate(matrix, scale, scores, edge_marginals, scratch):
    return negated_marginals(matrix, scale, scores, edge_marginals, scratch)


def padded(array):
    return pad(np.array(array), 0, np.float32)


@pytest.mark.parametrize(("length", "n_labels"), [(1, 2), (5, 3), (2, 19)])
def test_one_scratch_space_serves_decoding_and_marginals_in_turn(length, n_labels):
    rng = np.random.default_rng(0)
    scratch = sequence_scratch(n_labels, longest=6)
    for scale in (1.0, 0.3):
        scores = rng.normal(size=(length, n_labels))
        matrix = rng.normal(size=(n_labels, n_labels))
        case = chain_case({"scores": scores, "transitions": scale * matrix})

        labels = np.zeros(length, np.int32)
        decode(padded(scale * matrix), padded(scores), scratch, labels)
        assert tuple(labels) == case.steps[case.scores.argmax()]

        on_nodes = padded(scores)
        on_edges = padded(np.zeros(matrix.shape))
        log_partition = differentiate(padded(matrix), scale, on_nodes, on_edges, scratch)
        expected = case.weighted_uses(-case.p)
        assert_allclose(log_partition, case.log_partition, atol=1e-5)
        assert_allclose(on_nodes[:, :n_labels], expected["scores"], atol=1e-5)
        assert_allclose(on_edges[:, :n_labels], expected["transitions"], atol=1e-5)


def test_a_path_that_underflows_and_then_wins_is_reported_and_nothing_is_changed():
    scores = padded([[0, -100], [-50, 0], [-50, 0], [-50, 0]])
    original = scores.copy()
    on_edges = padded(np.zeros((2, 2)))
    matrix = padded([[0, -500], [-500, 0]])
    assert np.isnan(differentiate(matrix, 1.0, scores, on_edges, sequence_scratch(2, longest=4)))
    assert_array_equal(scores, original)
    assert not on_edges.any()
