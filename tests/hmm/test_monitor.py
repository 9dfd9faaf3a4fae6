"""The convergence monitor, and the warning about a fit that is cut short."""

import copy
import warnings

import hmmlearn.base
import hmmlearn.hmm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import check_is_fitted

from tests.support.hmms import (
    CLEAR_FRAMES,
    CLEAR_STATES,
    gaussian_by_hand,
    ignore_early_stops,
)
from zengo import hmm

pytestmark = ignore_early_stops


def test_a_copy_has_its_own_monitor():
    model = hmm.GaussianHMM(3, n_iter=5, tol=-np.inf)
    copy.copy(model).n_iter = 1
    assert model.fit(CLEAR_FRAMES).monitor_.iter == 5


def test_a_users_monitor_stops_the_fit_and_sees_the_model_change():
    def watched_means(library, base):
        model = gaussian_by_hand(library, n_iter=50)
        means = []

        class Watcher(base):
            def report(self, log_prob):
                super().report(log_prob)
                means.append(model.means_.copy())

            @property
            def converged(self):
                return self.iter == 2

        monitor = Watcher(model.monitor_.tol, model.monitor_.n_iter, model.monitor_.verbose)
        model.monitor_ = monitor
        assert model.fit(CLEAR_FRAMES).fit(CLEAR_FRAMES).monitor_ is monitor
        assert len(monitor.history) == 2
        return means

    theirs = watched_means(hmmlearn.hmm, hmmlearn.base.ConvergenceMonitor)
    assert_allclose(watched_means(hmm, hmm.ConvergenceMonitor), theirs, atol=1e-9)
    assert_allclose(watched_means(hmm, hmmlearn.base.ConvergenceMonitor), theirs, atol=1e-9)


def test_the_monitor_exists_before_a_fit_and_the_last_setting_applies():
    model = hmm.GaussianHMM(3, n_iter=2, tol=1e9)
    assert (model.monitor_.iter, model.monitor_.converged) == (0, False)
    with pytest.raises(NotFittedError):
        check_is_fitted(model)
    model.monitor_.tol = -np.inf
    assert model.set_params(n_iter=6).fit(CLEAR_FRAMES).monitor_.iter == 6
    model.monitor_.n_iter = 4
    assert model.fit(CLEAR_FRAMES).monitor_.iter == 4
    assert model.set_params(tol=1e9).fit(CLEAR_FRAMES).monitor_.iter == 2


def test_after_restarts_the_monitor_has_the_history_of_the_run_that_was_kept():
    symbols = (CLEAR_STATES + np.random.default_rng(0).integers(2, size=len(CLEAR_STATES)))[:, None]
    shared = np.random.RandomState(0)
    runs = [hmm.CategoricalHMM(3, random_state=shared).fit(symbols) for _ in range(5)]
    best = max(runs, key=lambda run: run.score(symbols))
    assert best is not runs[-1]
    model = hmm.CategoricalHMM(3, random_state=0, n_init=5).fit(symbols)
    assert model.monitor_.history == best.monitor_.history
    assert model.score(symbols) == best.score(symbols)


def test_only_a_fit_that_is_cut_short_warns():
    with pytest.warns(ConvergenceWarning, match="n_iter=2") as caught:
        gaussian_by_hand(hmm, n_iter=2).fit(CLEAR_FRAMES)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        gaussian_by_hand(hmm, n_iter=100).fit(CLEAR_FRAMES)
        gaussian_by_hand(hmm, n_iter=2, tol=-np.inf).fit(CLEAR_FRAMES)
