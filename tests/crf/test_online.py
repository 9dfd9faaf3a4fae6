"""The online algorithms against CRFsuite's, and `partial_fit`."""

import pickle

import numpy as np
import pytest
import sklearn_crfsuite

from tests.crf.test_crf import assert_same_weights
from tests.support.synthetic import noisy_features
from zengo import CRF, InputError

X, Y = noisy_features(200)
TEST = noisy_features(200, seed=1)
ALGORITHMS = "l2sgd", "ap", "pa", "arow"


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
    one = [[x for each in X[:6] for x in each]], [[y for each in Y[:6] for y in each]]
    ours, theirs = (kind(max_iterations=3, **settings) for kind in (CRF, sklearn_crfsuite.CRF))
    assert_same_weights(ours.fit(*one), theirs.fit(*one), 1e-3)


def test_l2sgd_nears_the_optimum_that_lbfgs_finds():
    assert_same_weights(CRF("l2sgd", delta=1e-7, period=50).fit(X, Y), CRF().fit(X, Y), 0.03)


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_accuracy_is_crfsuites(algorithm):
    ours, theirs = (kind(algorithm, max_iterations=20) for kind in (CRF, sklearn_crfsuite.CRF))
    assert ours.fit(X, Y).score(*TEST) > theirs.fit(X, Y).score(*TEST) - 0.03


@pytest.mark.parametrize("algorithm", [None, *ALGORITHMS])
def test_partial_fit_takes_new_features_and_labels_and_keeps_the_old(algorithm):
    crf = CRF(algorithm)
    for _ in range(3):
        crf.partial_fit(X, Y)
    before = crf.score(*TEST)
    crf = pickle.loads(pickle.dumps(crf))
    for _ in range(3):
        crf.partial_fit([[["novel"]], [["other"]]] * 20 + X, [["Z"], ["Y"]] * 20 + Y)
    assert crf.predict([[["novel"]], [["other"]]]).tolist() == [["Z"], ["Y"]]
    assert before > 0.6  # Chance is 0.25.
    assert crf.score(*TEST) > before - 0.05


@pytest.mark.parametrize("algorithm", [None, "l2sgd", "pa"])
def test_partial_fit_goes_on_from_a_batch_fit(algorithm):
    crf = CRF().fit(X, Y).set_params(algorithm=algorithm)
    before = crf.state_features_
    label = crf.classes_[-1]  # A tie would go to the first.
    crf.partial_fit([[["novel"]]], [[label]])
    after = dict(crf.state_features_)
    assert after.pop(("novel", label)) > 0
    assert after == pytest.approx(before, rel=1e-3)


def test_partial_fit_after_a_batch_fit_steps_along_the_gradient():
    crf = CRF(c2=0.1).fit(X, Y)
    items, wrong = X[0][:1], "A" if Y[0][0] != "A" else "B"
    [marginals] = crf.predict_marginals_single(items)
    before = np.array([crf.state_features_["bias", label] for label in crf.classes_])
    gradient = np.array([(label == wrong) - marginals[label] for label in crf.classes_])
    crf.partial_fit([items], [[wrong]])
    step = np.array([crf.state_features_["bias", label] for label in crf.classes_]) - before
    rate = step @ gradient / (gradient @ gradient)
    assert rate > 1e-3
    assert step / rate == pytest.approx(gradient, abs=1e-3)


def test_l2sgd_takes_values_far_from_one():
    crf = CRF("l2sgd", max_iterations=20).fit([[{"a": 1e4}, {"b": 1e4}]] * 9, [["A", "B"]] * 9)
    assert crf.predict([[{"b": 1e4}, {"a": 1e4}]]).tolist() == [["B", "A"]]


def test_settings_of_another_algorithm_are_refused():
    with pytest.raises(InputError, match="c1 does not apply"):
        CRF("ap", c1=0.1).fit(X, Y)
    with pytest.raises(InputError, match="complete labels"):
        CRF("ap").fit([[["a"], ["b"], ["c"]]], [["A", None, "B"]])
