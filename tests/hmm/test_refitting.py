"""Which parameters a fit starts from, and which it guesses afresh."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import zengo
from tests.support.hmms import (
    CLEAR_FRAMES,
    every_covariance_type,
    gaussian_by_hand,
    identity_model,
    ignore_early_stops,
)
from zengo import hmm

pytestmark = ignore_early_stops


def test_what_the_user_set_is_the_start_and_unseen_rows_stay():
    model = identity_model(n_iter=1)
    model.transmat_ = [[0.5, 0.5], [0.3, 0.7]]
    model.fit([[0], [0], [1]])
    assert_allclose(model.transmat_, [[0.5, 0.5], [0.3, 0.7]])
    assert model.score([[0], [1], [1]]) == pytest.approx(np.log(0.35))
    assert not model.monitor_.converged
    assert model.set_params(n_iter=5).fit([[0], [1], [2], [2]]).emissionprob_.shape == (2, 3)


@every_covariance_type
@pytest.mark.parametrize("reopened", [False, True])
def test_a_model_whose_states_were_reordered_refits_afresh(covariance_type, reopened, tmp_path):
    model = hmm.GaussianHMM(3, covariance_type, random_state=0).fit(CLEAR_FRAMES)
    if reopened:
        model.save(tmp_path / "model")
        model = zengo.load(tmp_path / "model")
    order = [2, 0, 1]
    model.startprob_ = model.startprob_[order]
    transitions = model.transmat_[np.ix_(order, order)]
    model.transmat_ = transitions / transitions.sum(axis=1, keepdims=True)
    model.means_ = model.means_[order]
    model.covars_ = model.covars_[order]
    moved = CLEAR_FRAMES + 100
    assert model.fit(moved).score(moved) == clone(model).fit(moved).score(moved)
    assert np.bincount(model.predict(moved)).tolist() == [60, 60, 60]


@pytest.mark.parametrize("change", [{"covariance_type": "diag"}, {"n_components": 2}])
def test_a_refit_with_other_settings_starts_afresh(change):
    X = CLEAR_FRAMES
    model = hmm.GaussianHMM(3, "tied", random_state=0).fit(X).set_params(**change)
    assert model.fit(X).score(X) == clone(model).fit(X).score(X)


def test_new_values_set_after_a_fit_are_the_next_start():
    model = hmm.GaussianHMM(3, random_state=0).fit(CLEAR_FRAMES)
    model.transmat_ = np.triu(np.ones((3, 3))) / [[3], [2], [1]]
    assert not np.tril(model.fit(CLEAR_FRAMES).transmat_, -1).any()


def test_other_arrangements_of_the_same_numbers_are_the_users():
    model = hmm.GaussianHMM(3, random_state=0, params="mc")
    for moves, start in ((0.1, [1.0, 0, 0]), (0.9, [0, 1.0, 0]), (0.9, [0, 1.0, 0])):
        transitions = [[1 - moves, moves, 0], [0, 1 - moves, moves], [0, 0, 1]]
        model.transmat_ = np.array(transitions)
        model.startprob_ = np.array(start)
        assert model.fit(CLEAR_FRAMES).transmat_.tolist() == transitions
        assert model.startprob_.tolist() == start


def test_an_interrupted_fit_leaves_the_parameters_as_they_were():
    class Interrupter(hmm.ConvergenceMonitor):
        def report(self, log_prob):
            raise KeyboardInterrupt

    model = gaussian_by_hand(hmm)
    before = model.score(CLEAR_FRAMES)
    model.monitor_ = Interrupter(0, 10)
    with pytest.raises(KeyboardInterrupt):
        model.fit(CLEAR_FRAMES)
    assert model.score(CLEAR_FRAMES) == before
