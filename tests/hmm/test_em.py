"""Fitting by EM, against hmmlearn and against the states that made the data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.hmms import (
    CLEAR_FRAMES,
    LENGTHS,
    as_hmmlearn,
    every_model,
    fitted,
    frames_and_states,
    gaussian_by_hand,
    ignore_early_stops,
    parameter_names,
    seeded_model,
    without_priors,
)
from zengo import hmm

pytestmark = ignore_early_stops


TRANSITION_PRIORS = {"startprob_prior": 1.3, "transmat_prior": 1.2}


def assert_same_parameters(ours, theirs):
    for name in parameter_names(ours):
        expected = getattr(theirs, name)
        if name == "covars_" and len(expected) == 9:  # hmmlearn repeats spheres by feature.
            expected = expected[::3]
        assert_allclose(getattr(ours, name), expected, rtol=1e-8, atol=1e-12)


@every_model
def test_each_iteration_and_each_query_matches_hmmlearn(name, options):
    ours, X = fitted(name, n_iter=0, **options, **TRANSITION_PRIORS)
    theirs = as_hmmlearn(ours, **options, **TRANSITION_PRIORS)
    ours.set_params(n_iter=1, init_params="")
    for _ in range(4):
        ours.fit(X, LENGTHS)
        theirs.fit(X, LENGTHS)
        assert ours.monitor_.history == pytest.approx(list(theirs.monitor_.history), rel=1e-10)
        assert_same_parameters(ours, theirs)

    assert ours.score(X, LENGTHS) == pytest.approx(theirs.score(X, LENGTHS), rel=1e-10)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-9)
    assert ours.decode(X, LENGTHS)[0] == pytest.approx(theirs.decode(X, LENGTHS)[0], rel=1e-10)
    chain = ours.chain(X)  # The two best paths may differ where paths tie.
    assert chain.log_prob(ours.predict(X)) == pytest.approx(chain.log_prob(theirs.predict(X)))
    assert_allclose(ours.get_stationary_distribution(), theirs.get_stationary_distribution())
    if name != "GMMHMM":  # hmmlearn counts the mixture weights of only one state.
        assert ours.aic(X) == pytest.approx(theirs.aic(X))
        assert ours.bic(X) == pytest.approx(theirs.bic(X))


@every_model
def test_em_never_falls_even_with_missing_values(name, options):
    X, _ = frames_and_states(name, 600)
    X = np.where(np.random.default_rng(1).random(X.shape) < 0.15, np.nan, X)
    model = seeded_model(name, **without_priors(options), n_iter=15, tol=-1)
    history = model.fit(X, [200, 0, 400]).monitor_.history
    assert np.diff(history).min() > -1e-3
    assert history[-1] > history[0] + 20
    assert model.score(np.full((4, X.shape[1]), np.nan)) == pytest.approx(0, abs=1e-12)


@every_model
def test_labelled_frames_name_the_states(name, options):
    X, states = frames_and_states(name, 600)
    every_tenth = np.where(np.arange(600) % 10 == 0, states, None)
    model = seeded_model(name, **without_priors(options)).fit(X, states=every_tenth)
    assert np.mean(model.predict(X) == states) > 0.9

    counts = np.zeros((3, 3))
    np.add.at(counts, (states[:-1], states[1:]), 1)
    assert_allclose(model.fit(X, states=states).transmat_, counts / counts.sum(1, keepdims=True))


@pytest.mark.parametrize("name", ["CategoricalHMM", "GaussianHMM"])
@pytest.mark.parametrize("lengths", [None, [100] * 1500], ids=["one-sequence", "many"])
def test_threads_and_blocks_change_nothing(name, lengths):
    X, _ = frames_and_states(name, 150_000)
    one_thread = seeded_model(name, n_iter=2, n_jobs=1).fit(X, lengths)
    two_threads = seeded_model(name, n_iter=2, n_jobs=2).fit(X, lengths)
    assert one_thread.monitor_.history == two_threads.monitor_.history
    theirs = as_hmmlearn(two_threads, implementation="scaling")
    assert two_threads.score(X, lengths) == pytest.approx(theirs.score(X, lengths), rel=1e-11)


def test_data_from_loaders_gives_the_same_fit_as_data_at_hand():
    X = CLEAR_FRAMES
    at_hand = gaussian_by_hand(hmm).fit(X, [100, 30, 50])
    loaded = gaussian_by_hand(hmm).fit([lambda: X[:100], lambda: (X[100:], [30, 50])])
    assert loaded.monitor_.history == pytest.approx(at_hand.monitor_.history, rel=1e-12)
    assert_allclose(loaded.means_, at_hand.means_)


def test_a_prior_opens_no_transition_that_was_ruled_out():
    model = gaussian_by_hand(hmm, transmat_prior=5)
    model.transmat_ = [[0.5, 0.5, 0], [0, 0.5, 0.5], [0, 0, 1]]
    assert np.flatnonzero(model.fit(CLEAR_FRAMES).transmat_ == 0).tolist() == [2, 3, 6, 7]


def test_restarts_keep_the_best_run():
    X, _ = frames_and_states("CategoricalHMM", 300)
    of_1, of_3, of_12 = (
        hmm.CategoricalHMM(3, random_state=3, n_init=n).fit(X).score(X) for n in (1, 3, 12)
    )
    assert of_1 <= of_3 <= of_12
    assert of_1 < of_12
