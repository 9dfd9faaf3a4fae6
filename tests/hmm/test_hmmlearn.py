"""Code that was written for hmmlearn, run on both libraries."""

import copy
import pickle
import warnings

import hmmlearn.base
import hmmlearn.hmm
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.utils.validation import check_is_fitted

import zengo
from tests.support.paths import DATA
from zengo import hmm

pytestmark = pytest.mark.filterwarnings("ignore:EM reached n_iter")

LIBRARIES = hmm, hmmlearn.hmm
STATES = np.repeat([0, 1, 2, 0, 2, 1], 30)
X = np.random.default_rng(0).normal(size=(len(STATES), 2)) + 6 * STATES[:, None]
COVARIANCES = {
    "spherical": [1.0, 2.0, 3.0],
    "diag": [[1.0, 2.0], [3.0, 1.0], [2.0, 2.5]],
    "full": [[[scale, 0.5], [0.5, 2.0]] for scale in (1.0, 2.0, 3.0)],
    "tied": [[1.0, 0.5], [0.5, 2.0]],
}
every_type = pytest.mark.parametrize("kind", COVARIANCES)


def set_by_hand(model, **emissions):
    model.startprob_ = [0.5, 0.3, 0.2]
    model.transmat_ = 0.7 * np.eye(3) + 0.1
    for name, value in emissions.items():
        setattr(model, name, value)
    return model


def gaussian(library, kind="diag", **options):
    model = library.GaussianHMM(3, kind, covars_prior=0.01, init_params="", **options)
    return set_by_hand(model, means_=[[1, 0], [4, 5], [9, 9]], covars_=COVARIANCES[kind])


@every_type
@pytest.mark.parametrize("reopened", [False, True])
def test_a_model_whose_states_were_reordered_refits_afresh(kind, reopened, tmp_path):
    model = hmm.GaussianHMM(3, kind, random_state=0).fit(X)
    if reopened:
        model.save(tmp_path / "model")
        model = zengo.load(tmp_path / "model")
    order = [2, 0, 1]
    model.startprob_ = model.startprob_[order]
    transitions = model.transmat_[np.ix_(order, order)]
    model.transmat_ = transitions / transitions.sum(axis=1, keepdims=True)
    model.means_ = model.means_[order]
    model.covars_ = model.covars_[order]
    moved = X + 100
    assert model.fit(moved).score(moved) == clone(model).fit(moved).score(moved)
    assert np.bincount(model.predict(moved)).tolist() == [60, 60, 60]


@pytest.mark.parametrize("change", [{"covariance_type": "diag"}, {"n_components": 2}])
def test_a_refit_with_other_settings_starts_afresh(change):
    model = hmm.GaussianHMM(3, "tied", random_state=0).fit(X).set_params(**change)
    assert model.fit(X).score(X) == clone(model).fit(X).score(X)


def test_new_values_set_after_a_fit_are_the_next_start():
    model = hmm.GaussianHMM(3, random_state=0).fit(X)
    model.transmat_ = np.triu(np.ones((3, 3))) / [[3], [2], [1]]
    assert not np.tril(model.fit(X).transmat_, -1).any()


def test_other_arrangements_of_the_same_numbers_are_the_users():
    model = hmm.GaussianHMM(3, random_state=0, params="mc")
    for moves, start in ((0.1, [1.0, 0, 0]), (0.9, [0, 1.0, 0]), (0.9, [0, 1.0, 0])):
        transitions = [[1 - moves, moves, 0], [0, 1 - moves, moves], [0, 0, 1]]
        model.transmat_, model.startprob_ = np.array(transitions), np.array(start)
        assert model.fit(X).transmat_.tolist() == transitions
        assert model.startprob_.tolist() == start


def test_a_copy_has_its_own_monitor_and_an_inherited_hook_is_refused():
    model = hmm.GaussianHMM(3, n_iter=5, tol=-np.inf)
    copy.copy(model).n_iter = 1
    assert model.fit(X).monitor_.iter == 5
    mixin = type("Mixin", (), {"_do_mstep": lambda self, statistics: None})
    with pytest.raises(TypeError, match="_do_mstep"):
        type("Mine", (mixin, hmm.GaussianHMM), {})


def test_a_users_monitor_stops_the_fit_and_sees_the_model_change():
    def watched_means(library, base):
        model = gaussian(library, n_iter=50)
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
        assert model.fit(X).fit(X).monitor_ is monitor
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
    assert model.set_params(n_iter=6).fit(X).monitor_.iter == 6
    model.monitor_.n_iter = 4
    assert model.fit(X).monitor_.iter == 4
    assert model.set_params(tol=1e9).fit(X).monitor_.iter == 2


def test_after_restarts_the_monitor_has_the_history_of_the_run_that_was_kept():
    symbols = (STATES + np.random.default_rng(0).integers(2, size=len(STATES)))[:, None]
    shared = np.random.RandomState(0)
    runs = [hmm.CategoricalHMM(3, random_state=shared).fit(symbols) for _ in range(5)]
    best = max(runs, key=lambda run: run.score(symbols))
    assert best is not runs[-1]
    model = hmm.CategoricalHMM(3, random_state=0, n_init=5).fit(symbols)
    assert model.monitor_.history == best.monitor_.history
    assert model.score(symbols) == best.score(symbols)


def test_an_interrupted_fit_leaves_the_parameters_as_they_were():
    class Interrupter(hmm.ConvergenceMonitor):
        def report(self, log_prob):
            raise KeyboardInterrupt

    model = gaussian(hmm)
    before = model.score(X)
    model.monitor_ = Interrupter(0, 10)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert model.score(X) == before


def test_only_a_fit_that_is_cut_short_warns():
    with pytest.warns(ConvergenceWarning, match="n_iter=2") as caught:
        gaussian(hmm, n_iter=2).fit(X)
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        gaussian(hmm, n_iter=100).fit(X)
        gaussian(hmm, n_iter=2, tol=-np.inf).fit(X)


def test_a_column_of_symbols_is_sent_to_the_categorical_model():
    with pytest.raises(zengo.InputError, match="use CategoricalHMM"):
        hmm.MultinomialHMM(3).fit(STATES[:, None])
    with pytest.raises(zengo.InputError, match="use CategoricalHMM"):
        set_by_hand(hmm.MultinomialHMM(3), emissionprob_=np.eye(3)).predict(STATES[:, None])


@every_type
def test_compact_covariances_are_read_and_changed_as_in_hmmlearn(kind):
    ours, theirs = (gaussian(library, kind, n_iter=1) for library in LIBRARIES)
    assert_allclose(ours._covars_, theirs._covars_, strict=True)
    assert_allclose(ours.fit(X)._covars_, theirs.fit(X)._covars_, strict=True)
    for model in (ours, theirs):
        model._covars_ = model._covars_ * 2
        model._covars_[...] *= 3
        model.covars_[0] *= 5  # Only full covariances are changed by this.
    assert ours.score(X) == pytest.approx(theirs.score(X))
    assert_allclose(ours._compute_log_likelihood(X), theirs._compute_log_likelihood(X))


@pytest.mark.parametrize(
    ("name", "options", "emissions"),
    [
        ("CategoricalHMM", {}, {"emissionprob_": [[0.25] * 4] * 3}),
        ("MultinomialHMM", {"n_trials": 5}, {"emissionprob_": [[0.25] * 4] * 3}),
        ("PoissonHMM", {}, {"lambdas_": [[1, 2]] * 3}),
        ("GaussianHMM", {}, {"means_": [[0] * 5] * 3, "covars_": np.ones((3, 5))}),
        (
            "GMMHMM",
            {},
            {"means_": np.zeros((3, 1, 2)), "covars_": np.ones((3, 1, 2)), "weights_": [[1]] * 3},
        ),
    ],
)
def test_a_model_set_by_hand_has_its_width_and_its_arrays(name, options, emissions):
    ours, theirs = (set_by_hand(getattr(x, name)(3, **options), **emissions) for x in LIBRARIES)
    assert ours.sample(7)[0].shape == theirs.sample(7)[0].shape
    assert ours.n_features == theirs.n_features
    for parameter in ("startprob_", *emissions):
        assert getattr(ours, parameter).shape == getattr(theirs, parameter).shape


def test_looser_forms_of_input_give_hmmlearns_answers():
    def answers(library):
        symbols = set_by_hand(library.CategoricalHMM(3), emissionprob_=0.4 * np.eye(3) + 0.2)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            as_a_row = symbols.score([[0, 2, 1, 1]])
        only_transitions = library.GaussianHMM(2)
        only_transitions.transmat_ = np.array([[0.9, 0.1], [0.3, 0.7]])
        refitted = library.CategoricalHMM(2).fit([[0], [4], [1]] * 3).fit([[0], [1]] * 3)
        return [
            as_a_row,
            gaussian(library).score(X, lengths=len(X)),
            *only_transitions.get_stationary_distribution(),
            refitted.n_features,
        ]

    assert answers(hmm) == pytest.approx(answers(hmmlearn.hmm))


def test_a_hook_that_would_be_ignored_is_refused():
    with pytest.raises(TypeError, match="_do_mstep"):

        class Constrained(hmm.GaussianHMM):
            def _do_mstep(self, stats):
                pass


def test_released_pickles_give_their_answers_and_can_be_fitted_again():
    saved = pickle.loads((DATA / "pickles" / "0.2.0-hmms.pickle").read_bytes())
    assert saved["unfitted"].fit(X).monitor_.iter > 0
    for model, frames, score in saved["fitted"]:
        assert model.score(frames) == pytest.approx(score, rel=1e-12)
        assert len(model.monitor_.history) == model.monitor_.iter == 2
        fresh = clone(model).set_params(tol=-np.inf).fit(frames[::-1])
        model.set_params(tol=-np.inf).fit(frames[::-1])
        assert model.monitor_.history == fresh.monitor_.history
