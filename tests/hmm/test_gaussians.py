"""Gaussian emissions: missing features, awkward scales and the forms of covariances."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.base import clone

import zengo
from tests.support.hmms import (
    LENGTHS,
    every_covariance_type,
    every_gaussian_model,
    fitted,
    frames_and_states,
    ignore_early_stops,
    without_priors,
)
from zengo import hmm

pytestmark = ignore_early_stops


def test_missing_features_are_marginalised_and_their_correlation_is_learnt():
    covariance = np.array([[1, 1.6], [1.6, 4]])
    X = np.random.default_rng(0).multivariate_normal([5, -3], covariance, 20_000)
    X[X[:, 0] > 5.3, 1] = np.nan  # Leaving these frames out would bias the mean.
    model = hmm.GaussianHMM(1, "full", n_iter=200, tol=1e-4).fit(X)
    assert_allclose(model.means_[0], [5, -3], atol=0.05)
    assert_allclose(model.covars_[0], covariance, rtol=0.05)
    marginal = stats.norm(model.means_[0, 1], model.covars_[0, 1, 1] ** 0.5)
    assert model.score([[np.nan, 2]]) == pytest.approx(marginal.logpdf(2))


@every_covariance_type
def test_covariances_can_be_set_to_what_they_read_as(covariance_type):
    model, _ = fitted("GaussianHMM", covariance_type=covariance_type)
    before = model.covars_
    model.covars_ = before
    assert_allclose(model.covars_, before, rtol=0)


@pytest.mark.parametrize(
    ("covariance_type", "covariances"),
    [
        ("spherical", [[1, 2], [1, 1]]),
        ("diag", [[[1, 0.5], [0.5, 1]]] * 2),
        ("diag", [[1, np.nan], [1, 1]]),
        ("full", np.eye(2)),
        ("tied", [np.eye(2), 2 * np.eye(2)]),
    ],
)
def test_covariances_of_another_type_are_refused(covariance_type, covariances):
    with pytest.raises(zengo.InputError, match=f"not the {covariance_type} covariances of 2"):
        hmm.GaussianHMM(2, covariance_type).covars_ = covariances


@every_covariance_type
def test_an_unvisited_state_keeps_its_parameters(covariance_type):
    model, X = fitted("GaussianHMM", covariance_type=covariance_type)
    model.means_ = model.means_ + np.array([[0], [0], [1e6]])
    far_mean = model.means_[2].tolist()
    model.set_params(init_params="").fit(X)
    assert model.means_[2].tolist() == far_mean
    assert np.isfinite(model.score(X))


@every_gaussian_model
@pytest.mark.parametrize(("offset", "scale"), [(0, 1e-3), (1e9, 1), (-1e-90, 1e-100), (0, 1e100)])
def test_offset_and_scale_change_only_the_units(name, options, offset, scale):
    original, X = fitted(name, **without_priors(options))
    rescaled = clone(original).fit(offset + scale * X, LENGTHS)
    assert_allclose((rescaled.means_ - offset) / scale, original.means_, atol=2e-3)
    assert_allclose(rescaled.covars_ / scale**2, original.covars_, atol=2e-3)


def test_a_constant_feature_does_no_harm():
    X, states = frames_and_states("GaussianHMM", 2000)
    X = np.column_stack([X, np.full(2000, 7.0)])
    model = hmm.GaussianHMM(3, "full", random_state=0).fit(X, states=states)
    assert np.mean(model.predict(X) == states) > 0.95


def test_an_outlier_takes_up_at_most_one_state():
    X, _ = frames_and_states("GaussianHMM", 2000)
    X[5] = 1e9
    model = hmm.GaussianHMM(4, random_state=0, n_iter=50, n_init=3).fit(X)
    assert np.sort(model.covars_[:, 0, 0])[2] < 5
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


@pytest.mark.parametrize(
    ("covariance_type", "n_covariance_parameters"),
    [("spherical", 6), ("diag", 6 * 3), ("full", 6 * 6), ("tied", 3 * 6)],
)
def test_a_mixtures_aic_counts_every_free_parameter(covariance_type, n_covariance_parameters):
    model, X = fitted("GMMHMM", n_iter=0, n_mix=2, covariance_type=covariance_type)
    n_others = 2 + 3 * 2 + 3 * 1 + 6 * 3  # Those of the start, transitions, weights and means.
    assert model.aic(X) / 2 + model.score(X) == pytest.approx(n_others + n_covariance_parameters)
