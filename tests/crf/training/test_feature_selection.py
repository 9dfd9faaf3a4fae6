"""Which features get a weight."""

import pytest
import sklearn_crfsuite

from tests.support.crfs import (
    TO_CONVERGENCE,
    assert_same_weights,
)
from tests.support.synthetic import noisy_features
from zengo import CRF


def test_min_freq_is_crfsuites_on_binary_features():
    X, y = noisy_features()
    keys = "word", "first", "bias"
    binary = [[{key: token[key] for key in keys} for token in tokens] for tokens in X]
    ours = CRF(min_freq=4, **TO_CONVERGENCE).fit(binary, y)
    theirs = sklearn_crfsuite.CRF(min_freq=4, **TO_CONVERGENCE).fit(binary, y)
    assert ours.state_features_.keys() == theirs.state_features_.keys()
    assert_same_weights(ours, theirs, atol=5e-3)


def test_min_freq_counts_the_occurrences_whose_value_is_not_zero():
    X = [[{"small": 0.01, "negative": -1, "zero": value}] for value in (0, 0, 5)] + [[{}]]
    crf = CRF(min_freq=2).fit(X, [["A"]] * 3 + [["B"]])
    assert crf.training_log_.featgen_num_features == 2
    assert crf.attributes_ == ["small", "negative"]


def test_a_set_counts_for_each_of_its_labels_but_an_unknown_label_for_none():
    X = [[["a"]], [["b"]], [["c"]]]
    crf = CRF().fit(X, [[{"P", "Q"}], [None], ["R"]])
    assert crf.training_log_.featgen_num_features == 3
    assert crf.state_features_.keys() == {("a", "P"), ("a", "Q"), ("c", "R")}


def test_all_possible_transitions_wins_over_min_freq():
    crf = CRF(min_freq=1, all_possible_transitions=True).fit([[["a"], ["b"]]], [["A", "B"]])
    assert len(crf.transition_features_) == 4


def test_too_many_weights_are_refused_before_allocating():
    X = [[[f"{s} {i}" for i in range(140)]] for s in range(4000)]
    with pytest.raises(MemoryError, match="2,240,000,000 weights"):
        CRF(all_possible_states=True).fit(X, [[s] for s in range(4000)])
