"""`partial_fit` goes on from the weights so far, with new features and labels."""

import pickle

import numpy as np
import pytest

from tests.support.crfs import (
    weights_of,
)
from tests.support.synthetic import noisy_features
from zengo import CRF, InputError

X, Y = noisy_features(200)
TEST = noisy_features(200, seed=1)
ALGORITHMS = "l2sgd", "ap", "pa", "arow"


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

    def bias_weights():
        return np.array([crf.state_features_["bias", label] for label in crf.classes_])

    tokens = X[0][:1]
    wrong_label = "A" if Y[0][0] != "A" else "B"
    [marginals] = crf.predict_marginals_single(tokens)
    gradient = np.array([(label == wrong_label) - marginals[label] for label in crf.classes_])
    before = bias_weights()
    crf.partial_fit([tokens], [[wrong_label]])
    step = bias_weights() - before
    rate = step @ gradient / (gradient @ gradient)
    assert rate > 1e-3
    assert step / rate == pytest.approx(gradient, abs=1e-3)


def test_a_batch_with_no_labels_changes_nothing_but_cannot_be_the_first():
    crf = CRF("ap")
    with pytest.raises(InputError, match="nothing to train on"):
        crf.partial_fit([[]], [[]])
    before = weights_of(crf.partial_fit(X, Y))
    assert weights_of(crf.partial_fit([[]], [[]])) == before
