"""Model files, pickles and clones."""

import pickle
import zipfile

import numpy as np
import pytest
from sklearn.base import clone

import zengo
from tests.support.hmms import (
    CLEAR_FRAMES,
    LENGTHS,
    every_model,
    fitted,
    ignore_early_stops,
)
from tests.support.paths import DATA
from zengo.hmm.loading import parameters_of

pytestmark = ignore_early_stops


@every_model
def test_a_file_a_pickle_and_a_refitted_clone_score_alike(name, options, tmp_path):
    model, X = fitted(name, n_iter=10, transmat_prior=np.full((3, 3), 1.5), **options)
    model.save(tmp_path / "model")
    assert zengo.load(tmp_path / "model").score(X) == model.score(X)
    assert pickle.loads(pickle.dumps(model)).score(X) == model.score(X)
    assert clone(model).fit(X, LENGTHS).score(X) == model.score(X)


def test_released_pickles_give_their_answers_and_can_be_fitted_again():
    saved = pickle.loads((DATA / "pickles" / "0.2.0-hmms.pickle").read_bytes())
    assert saved["unfitted"].fit(CLEAR_FRAMES).monitor_.iter > 0
    for model, frames, score in saved["fitted"]:
        assert model.score(frames) == pytest.approx(score, rel=1e-12)
        assert len(model.monitor_.history) == model.monitor_.iter == 2
        fresh = clone(model).set_params(tol=-np.inf).fit(frames[::-1])
        model.set_params(tol=-np.inf).fit(frames[::-1])
        assert model.monitor_.history == fresh.monitor_.history


def test_a_released_multinomial_pickle_samples_with_the_total_of_its_training_rows():
    with zipfile.ZipFile(DATA / "released" / "0.3.0.zip") as archive:
        model = pickle.loads(archive.read("multinomial-hmm.pickle"))
    counts, _ = model.sample(3)
    assert counts.sum(axis=1).tolist() == [4, 4, 4]


def test_the_parameters_are_listed_as_users_read_them():
    model, _ = fitted("GaussianHMM")
    parameters = parameters_of(model)
    assert list(parameters) == ["startprob_", "transmat_", "means_", "covars_"]
    assert parameters["covars_"].shape == (3, 3, 3)


def test_a_saved_multinomial_model_samples_with_the_total_that_it_was_fitted_on(tmp_path):
    zengo.hmm.MultinomialHMM(2, tol=-1).fit([[5, 1], [4, 2], [0, 6]]).save(tmp_path / "m")
    counts, _ = zengo.load(tmp_path / "m").sample(5)
    assert counts.sum(axis=1).tolist() == [6] * 5


def test_a_multinomial_model_forgets_the_total_of_an_earlier_fit():
    model = zengo.hmm.MultinomialHMM(2, tol=-1).fit([[5, 1], [4, 2], [0, 6]])
    with pytest.raises(zengo.InputError, match="sampling needs n_trials"):
        model.fit([[5, 1], [1, 1], [0, 3]]).sample(1)
