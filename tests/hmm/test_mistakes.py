"""The errors that name a user's mistake."""

import numpy as np
import pytest

import zengo
from tests.support.hmms import (
    CLEAR_STATES,
    fitted,
    identity_model,
    ignore_early_stops,
    set_by_hand,
)
from zengo import hmm

pytestmark = ignore_early_stops


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hmm.GaussianHMM(2).fit([[1.0], [np.inf]]), "row 1"),
        (lambda: hmm.GaussianHMM(2).fit([[1.0, np.nan]] * 3), "dimension 1 is missing"),
        (lambda: hmm.GaussianHMM(2).fit(np.ones((4, 1)), [3]), "lengths"),
        (lambda: hmm.GaussianHMM(2, "round").fit(np.eye(4)), "covariance_type"),
        (lambda: hmm.GaussianHMM(2).fit(np.eye(3), states=[0, 1, 2]), r"states\[2\]"),
        (lambda: hmm.GaussianHMM(2).score(np.eye(3)), "has no startprob_"),
        (lambda: hmm.PoissonHMM(2).fit([[0.5]]), "not a whole number"),
        (lambda: hmm.CategoricalHMM(2).fit([[-1]]), "negative"),
        (lambda: hmm.CategoricalHMM(2).fit([[10**12]]), "the limit"),
        (lambda: fitted("GaussianHMM")[0].score(np.eye(2)), r"\(frames, 3\)"),
        (lambda: setattr(hmm.GaussianHMM(1, "full"), "covars_", [[[1, 2], [2, 1]]]), "definite"),
        (lambda: hmm.MultinomialHMM(2, n_trials=3).fit([[1, 2], [2, 2]]), "row 1 sums to 4"),
        (lambda: hmm.MultinomialHMM(2).fit([[1, 2], [2, 2]]).sample(), "needs n_trials"),
        (lambda: hmm.PoissonHMM(2, transmat_prior=[1, 2, 3]).fit([[1]]), "transmat_prior must"),
        (lambda: hmm.PoissonHMM(2, n_init=0).fit([[1]]), "n_init must"),
        (lambda: identity_model().filter([[0]], state=[0, 0]), "earlier result"),
        (lambda: set_by_hand(hmm.CategoricalHMM(3)).filter([[0]]), "has no emissionprob_"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_column_of_symbols_is_sent_to_the_categorical_model():
    with pytest.raises(zengo.InputError, match="use CategoricalHMM"):
        hmm.MultinomialHMM(3).fit(CLEAR_STATES[:, None])
    with pytest.raises(zengo.InputError, match="use CategoricalHMM"):
        set_by_hand(hmm.MultinomialHMM(3), emissionprob_=np.eye(3)).predict(CLEAR_STATES[:, None])


def test_lengths_beside_functions_that_load_parts_are_refused():
    with pytest.raises(zengo.InputError, match="each returns its own lengths"):
        hmm.GaussianHMM(2).fit([lambda: ([[0.0], [1.0]], [2])], [2])
