"""Paths, counts, the filter and samples, against enumeration and the model itself."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

import zengo
from tests.support.hmms import (
    every_model,
    fitted,
    frames_and_states,
    identity_model,
    ignore_early_stops,
    seeded_model,
    without_priors,
)
from zengo import hmm

pytestmark = ignore_early_stops


@pytest.fixture(scope="module")
def model():
    return fitted("PoissonHMM", n_iter=1)[0]


@pytest.fixture(scope="module")
def frames():
    return frames_and_states("PoissonHMM")[0][8:14]


def enumerate_paths(model, frames):
    """Return every path of states, and the log probability of each together with the frames."""
    paths = np.array(list(itertools.product(range(3), repeat=len(frames))))
    starts = np.log(model.startprob_[paths[:, 0]])
    moves = np.log(model.transmat_[paths[:, :-1], paths[:, 1:]]).sum(axis=1)
    emissions = stats.poisson(model.lambdas_[paths]).logpmf(frames).sum(axis=(1, 2))
    return paths, starts + moves + emissions


def test_the_top_paths_are_the_most_probable(model, frames):
    _, log_joint = enumerate_paths(model, frames)
    assert_allclose([path.score for path in model.top(frames, 5)], np.sort(log_joint)[::-1][:5])


def test_sampled_paths_follow_the_posterior(model, frames):
    paths, log_joint = enumerate_paths(model, frames)
    drawn = np.array([path.steps for path in model.sample_paths(frames, 4000, seed=0)])
    assert_allclose((drawn == 1).mean(axis=0), special.softmax(log_joint) @ (paths == 1), atol=0.03)


def test_map_decoding_takes_each_frames_best_state_and_scores_that_path(model, frames):
    paths, log_joint = enumerate_paths(model, frames)
    posterior = special.softmax(log_joint)
    expected = [np.bincount(column, posterior).argmax() for column in paths.T]
    log_probability, states = model.decode(frames, algorithm="map")
    assert states.tolist() == expected
    assert log_probability == pytest.approx(log_joint[(paths == expected).all(axis=1)].item())


def test_tallies_have_the_exact_distribution(model, frames):
    paths, log_joint = enumerate_paths(model, frames)
    posterior = special.softmax(log_joint)
    moves_from_0_to_1 = (paths[:, :-1] == 0) & (paths[:, 1:] == 1)
    counts_by_tally = {
        model.time_in(frames, [0, 2]): (paths != 1).sum(axis=1),
        model.switches(frames): (np.diff(paths) != 0).sum(axis=1),
        model.transitions(frames, 0, 1): moves_from_0_to_1.sum(axis=1),
    }
    for tally, counts in counts_by_tally.items():
        assert tally.mean == pytest.approx(posterior @ counts)
        assert tally.standard_deviation**2 == pytest.approx(posterior @ (counts - tally.mean) ** 2)
        assert_allclose(tally.probabilities, np.bincount(counts, posterior), atol=1e-12)


def test_a_tally_adds_up_over_sequences(model, frames):
    twice = model.switches(np.vstack([frames, frames]), [6, 6])
    assert twice.mean == pytest.approx(2 * model.switches(frames).mean)


def test_the_filter_uses_only_the_past_and_can_be_resumed(model, frames):
    state = None
    log_likelihood = 0
    for t in range(len(frames)):
        posteriors, log_likelihoods, state = model.filter(frames[t : t + 1], state)
        log_likelihood += log_likelihoods[0]
        paths, log_joint = enumerate_paths(model, frames[: t + 1])
        assert log_likelihood == pytest.approx(special.logsumexp(log_joint))
        assert_allclose(posteriors[0], np.bincount(paths[:, -1], special.softmax(log_joint)))
    assert_allclose(model.filter(frames).state, state)


@every_model
def test_a_model_fitted_to_samples_is_like_the_one_that_drew_them(name, options):
    model, _ = fitted(name, n_iter=10, transmat_prior=1.5, **options)
    drawn, states = model.sample(20_000, random_state=1)
    refitted = seeded_model(name, **without_priors(options)).fit(drawn, states=states)
    assert_allclose(refitted.transmat_, model.transmat_, atol=0.03)
    assert abs(refitted.score(drawn) - model.score(drawn)) < 0.02 * len(drawn)


def test_a_sample_starts_in_the_state_that_is_asked_for():
    assert identity_model().sample(3, currstate=1)[1].tolist() == [1, 1, 1]


def test_the_stationary_distribution_of_a_cycle_and_of_a_chain_that_never_moves():
    model = identity_model()
    assert_allclose(model.get_stationary_distribution(), [1, 0])
    model.transmat_ = [[0, 1], [1, 0]]
    assert_allclose(model.get_stationary_distribution(), [0.5, 0.5])


def test_impossible_observations_have_no_path():
    model = identity_model()
    assert model.score([[0], [1]]) == -np.inf
    for query in (model.decode, model.predict_proba, model.filter, model.fit):
        with pytest.raises(zengo.InputError, match="no path"):
            query([[0], [1]])
    with pytest.raises(zengo.NoPathError, match="sequence 99999"):
        model.predict(np.append(np.zeros(99_999, int), 1), [1] * 100_000)
    assert model.decode([[0], [0], [0]], algorithm="map")[0] == 0


def test_a_symbol_that_no_state_emits_is_impossible():
    model = identity_model()
    model.transmat_ = np.full((2, 2), 0.5)
    model.emissionprob_ = [[1, 0], [1, 0]]
    assert model.score([[0], [1], [0]]) == -np.inf


def test_an_unknown_symbol_is_an_error_or_is_missing():
    with pytest.raises(zengo.InputError, match="row 1: the symbol 2 is not below 2"):
        identity_model().score([[0], [2]])
    assert identity_model(unknown="missing").score([[0], [2], [np.nan]]) == 0


def test_a_state_too_unlikely_for_a_float_can_still_win():
    model = hmm.GaussianHMM(2)
    model.startprob_ = [0.5, 0.5]
    model.transmat_ = np.eye(2)
    model.means_ = [[0], [1]]
    model.covars_ = [[1e-4], [1e-4]]
    X = [[0]] * 3 + [[1]] * 4
    assert model.filter(X).posteriors[[2, 6]].tolist() == [[1, 0], [0, 1]]
    assert model.score(X) == pytest.approx(model.filter(X).log_likelihoods.sum())
