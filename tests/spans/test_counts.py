"""The distribution of a sum of independent counts."""

import json

import numpy as np
from numpy.testing import assert_allclose

from zengo.spans.counts import Counts


def test_many_counts_add_up_to_a_shifted_binomial():
    one_or_two = Counts(np.array([0, 0.5, 0.5]))
    total = Counts.total([one_or_two] * 2000)
    assert_allclose(total.probabilities.sum(), 1)
    assert_allclose(total.mean, 3000)
    assert_allclose(total.standard_deviation, 500**0.5)
    assert total.interval() == (2956, 3044)


def test_a_certain_count_is_its_own_interval():
    assert Counts(np.array([0, 0, 1.0])).interval() == (2, 2)


def test_the_sum_of_no_counts_is_zero():
    assert Counts.total([]).probabilities.tolist() == [1]


def test_the_dict_can_be_written_as_json():
    assert json.loads(json.dumps(Counts(np.array([0.5, 0.5])).to_dict())) == {
        "mean": 0.5,
        "standard_deviation": 0.5,
        "interval": [0, 1],
        "probabilities": [0.5, 0.5],
    }
