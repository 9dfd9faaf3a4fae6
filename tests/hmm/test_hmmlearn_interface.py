"""Code that was written for hmmlearn, run on both libraries."""

import warnings

import hmmlearn.base
import hmmlearn.hmm
import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.support.hmms import (
    CLEAR_FRAMES,
    every_covariance_type,
    gaussian_by_hand,
    ignore_early_stops,
    set_by_hand,
)
from zengo import hmm

pytestmark = ignore_early_stops


LIBRARIES = hmm, hmmlearn.hmm


@pytest.mark.parametrize(
    "name", ["CategoricalHMM", "MultinomialHMM", "PoissonHMM", "GaussianHMM", "GMMHMM"]
)
def test_a_constructor_takes_hmmlearns_arguments_and_keeps_each_under_its_name(name):
    ours, theirs = (getattr(library, name)().get_params() for library in LIBRARIES)
    assert ours.keys() >= theirs.keys()
    arguments = {key: f"the {key}" for key in ours}
    assert getattr(hmm, name)(**arguments).get_params() == arguments


@every_covariance_type
def test_compact_covariances_are_read_and_changed_as_in_hmmlearn(covariance_type):
    ours, theirs = (gaussian_by_hand(library, covariance_type, n_iter=1) for library in LIBRARIES)
    assert_allclose(ours._covars_, theirs._covars_, strict=True)
    assert_allclose(ours.fit(CLEAR_FRAMES)._covars_, theirs.fit(CLEAR_FRAMES)._covars_, strict=True)
    for model in (ours, theirs):
        model._covars_ = model._covars_ * 2
        model._covars_[...] *= 3
        model.covars_[0] *= 5  # Only full covariances are changed by this.
    assert ours.score(CLEAR_FRAMES) == pytest.approx(theirs.score(CLEAR_FRAMES))
    assert_allclose(
        ours._compute_log_likelihood(CLEAR_FRAMES), theirs._compute_log_likelihood(CLEAR_FRAMES)
    )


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
            gaussian_by_hand(library).score(CLEAR_FRAMES, lengths=len(CLEAR_FRAMES)),
            *only_transitions.get_stationary_distribution(),
            refitted.n_features,
        ]

    assert answers(hmm) == pytest.approx(answers(hmmlearn.hmm))


def test_a_hook_that_would_be_ignored_is_refused():
    with pytest.raises(TypeError, match="_do_mstep"):

        class Constrained(hmm.GaussianHMM):
            def _do_mstep(self, stats):
                pass


def test_an_inherited_hook_is_refused():
    mixin = type("Mixin", (), {"_do_mstep": lambda self, statistics: None})
    with pytest.raises(TypeError, match="_do_mstep"):
        type("Mine", (mixin, hmm.GaussianHMM), {})
