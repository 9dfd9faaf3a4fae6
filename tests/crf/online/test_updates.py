"""The online algorithms, against CRFsuite's and against their definitions."""

import itertools
from collections import defaultdict

import numpy as np
import pytest
import sklearn_crfsuite
from numpy.testing import assert_allclose
from scipy.special import logsumexp

from tests.support.crfs import (
    assert_same_weights,
    feature_counts,
    path_scores,
    weights_of,
)
from tests.support.synthetic import noisy_features
from zengo import CRF, InputError

X, Y = noisy_features(200)
TEST = noisy_features(200, seed=1)


@pytest.mark.parametrize(
    "settings",
    [
        {"algorithm": "ap"},
        {"algorithm": "pa"},
        {"algorithm": "pa", "pa_type": 0, "averaging": False},
        {"algorithm": "pa", "pa_type": 2, "c": 0.1, "error_sensitive": False},
        {"algorithm": "arow", "variance": 0.5, "gamma": 2.0},
    ],
)
def test_updates_equal_crfsuites_on_one_sequence(settings):
    """With one sequence there is no shuffling to differ in."""
    features = [list(itertools.chain.from_iterable(X[:6]))]
    labels = [list(itertools.chain.from_iterable(Y[:6]))]
    ours = CRF(max_iterations=3, **settings).fit(features, labels)
    theirs = sklearn_crfsuite.CRF(max_iterations=3, **settings).fit(features, labels)
    assert_same_weights(ours, theirs, atol=1e-3)


def plain_sgd(X, y, labels, c2, initial_rate):
    """Return the weights after one pass that decays every weight at every step."""
    weights = defaultdict(float)
    decay = 2 * c2 / len(X)
    for step, (tokens, gold) in enumerate(zip(X, y, strict=True), 1):
        rate = initial_rate / (1 + decay * initial_rate * step)
        scores = path_scores(weights, tokens, labels)
        log_partition = logsumexp(list(scores.values()))
        for feature in weights:
            weights[feature] *= 1 - rate * decay
        for path, score in scores.items():
            residual = (list(path) == gold) - np.exp(score - log_partition)
            for feature, count in feature_counts(tokens, path).items():
                weights[feature] += rate * residual * count
    return weights


@pytest.mark.parametrize(
    ("c2", "calibration_eta"),
    [
        pytest.param(0.5, 0.5, id="usual"),
        pytest.param(1e7, 0.5, id="the scale is multiplied into the weights"),
        pytest.param(1e-3, 100, id="scores are too far apart for float32"),
    ],
)
def test_lazily_scaled_sgd_takes_the_steps_of_plain_sgd(c2, calibration_eta):
    X = [[["a"], ["b"], ["a", "c"]], [["c"], ["b"]], [["b"], ["b"], ["a"]], [["a"], ["c"]]]
    y = [["P", "Q", "R"], ["R", "Q"], ["Q", "P", "P"], ["R", "P"]]
    every_feature = {"all_possible_states": True, "all_possible_transitions": True}
    crf = CRF("l2sgd", c2=c2, calibration_eta=calibration_eta, **every_feature).partial_fit(X, y)
    # The rate of `partial_fit` falls with the number of sequences that it has seen.
    expected = plain_sgd(X, y, "PQR", c2, calibration_eta / np.sqrt(1 + len(X) / 1000))
    weights = weights_of(crf)
    tolerance = 1e-4 * max(map(abs, expected.values()))
    assert_allclose(
        [weights.get(key, 0) for key in expected], list(expected.values()), atol=tolerance
    )


def test_l2sgd_nears_the_optimum_that_lbfgs_finds():
    by_sgd = CRF("l2sgd", delta=1e-7, period=50).fit(X, Y)
    assert_same_weights(by_sgd, CRF().fit(X, Y), atol=0.03)


@pytest.mark.parametrize("algorithm", ["l2sgd", "ap", "pa", "arow"])
def test_accuracy_is_crfsuites(algorithm):
    ours = CRF(algorithm, max_iterations=20).fit(X, Y)
    theirs = sklearn_crfsuite.CRF(algorithm, max_iterations=20).fit(X, Y)
    assert ours.score(*TEST) > theirs.score(*TEST) - 0.03


def test_l2sgd_takes_values_far_from_one():
    crf = CRF("l2sgd", max_iterations=20).fit([[{"a": 1e4}, {"b": 1e4}]] * 9, [["A", "B"]] * 9)
    assert crf.predict([[{"b": 1e4}, {"a": 1e4}]]).tolist() == [["B", "A"]]


def test_settings_of_another_algorithm_are_refused():
    with pytest.raises(InputError, match="c1 does not apply"):
        CRF("ap", c1=0.1).fit(X, Y)


@pytest.mark.parametrize(
    ("algorithm", "name", "value"),
    [("l2sgd", "c2", -1), ("l2sgd", "period", 0), ("pa", "pa_type", 3), ("arow", "gamma", 0)],
)
def test_settings_out_of_range_are_refused(algorithm, name, value):
    with pytest.raises(InputError, match=f"{name} must be"):
        CRF(algorithm, **{name: value}).fit(X, Y)


def test_partial_labels_are_refused():
    with pytest.raises(InputError, match="complete labels"):
        CRF("ap").fit([[["a"], ["b"], ["c"]]], [["A", None, "B"]])
