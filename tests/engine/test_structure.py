"""What the queries refuse, and what they make of a batch of nothing."""

import numpy as np
import pytest

from zengo import Chain, InputError, Lattice


@pytest.mark.parametrize(
    "nothing", [Chain(np.zeros((0, 2)), np.eye(2), []), Lattice([], [], [], lengths=[])]
)
def test_a_batch_of_nothing(nothing):
    assert nothing.entropy().shape == nothing.expected_ratio(1, 1, 1).shape == (0,)
    assert nothing.moments(1, 3).shape == (0, 4)
    assert nothing.sample(2) == nothing.best() == []


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (lambda lattice: lattice.moments(1, 1025), "order 1025 is past the limit of 1024"),
        (lambda lattice: lattice.moments([1, 1], (300, 300)), "past the limit of 65,536"),
        (lambda lattice: lattice.moments(1, -1), "order must be a whole number"),
        (lambda lattice: lattice.moments([1], (1, 1)), "1 functions for 2 orders"),
        (lambda lattice: lattice.moments(1, 2, method="nonsense"), "method must be one of"),
        (lambda lattice: lattice.moments(1e9, 100), "overflow"),
        (lambda lattice: lattice.expectation([0, np.nan]), r"f\[1\] is nan"),
        (lambda lattice: lattice.expectation([0, 0, 0]), r"f must have shape \(2,\)"),
        (
            lambda lattice: lattice.expectation(([0, 0], np.eye(3))),
            "function on connections needs shape",
        ),
        (lambda lattice: lattice.distribution(0.5), "whole numbers"),
        (lambda lattice: lattice.distribution(1e9), "past the limit"),
        (lambda lattice: lattice.expected_ratio(1, 1, -2), "must be positive"),
        (lambda lattice: lattice.log_prob([1]), "do not run end to end"),
        (lambda lattice: lattice.kl(Lattice([0], [1], [0])), "same arcs"),
        (lambda lattice: lattice.top(0), "k must be"),
    ],
)
def test_bad_queries_are_refused(query, message):
    lattice = Lattice([0, 1], [1, 2], [0, 0], left=[0, 1], right=[0, 0], connections=[[0, 0]])
    with pytest.raises(InputError, match=message):
        query(lattice)
