"""Building a `Chain`, and what it does with sequences and paths that are impossible."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from zengo import Chain, InputError, NoPathError

INF = np.inf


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
