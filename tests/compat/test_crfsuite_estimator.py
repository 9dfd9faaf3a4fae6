"""Code that was written for sklearn-crfsuite, run on both libraries."""

import gc
import os
import pickle

import numpy as np
import pycrfsuite
import pytest
import sklearn_crfsuite
from numpy.testing import assert_array_equal
from sklearn.model_selection import cross_val_predict

import zengo
from tests.support.crfs import (
    TO_CONVERGENCE,
    opened_tagger,
)
from tests.support.synthetic import noisy_features
from zengo import CRF
from zengo.compat import pycrfsuite as adapter

X, Y = noisy_features()
DEV = noisy_features(30, seed=1)


@pytest.fixture(scope="module")
def fitted():
    """Return zengo's estimator and sklearn-crfsuite's, trained alike."""
    return [
        estimator(**TO_CONVERGENCE).fit(X, Y, *DEV) for estimator in (CRF, sklearn_crfsuite.CRF)
    ]


@pytest.mark.parametrize("inputs", [X, [x[:2] for x in X if len(x) > 1], X[:1], [[]], []])
def test_predictions_are_the_same_arrays(fitted, inputs):
    ours, theirs = fitted
    assert type(ours.predict(inputs)) is np.ndarray
    assert_array_equal(ours.predict(inputs), theirs.predict(inputs), strict=True)
    assert ours.predict_marginals(inputs).shape == theirs.predict_marginals(inputs).shape
    free = [[None] * len(items) for items in inputs]
    assert_array_equal(ours.predict(inputs, free), theirs.predict(inputs), strict=True)


def test_cross_validated_predictions_are_the_same():
    ours = cross_val_predict(CRF(**TO_CONVERGENCE), X, Y, cv=3)
    theirs = cross_val_predict(sklearn_crfsuite.CRF(**TO_CONVERGENCE), X, Y, cv=3)
    assert (ours == theirs).all()


def test_a_caller_may_change_the_lists_of_labels_and_attributes(fitted):
    for crf in fitted:
        crf.classes_.remove("A")
        crf.attributes_.clear()
    ours, theirs = fitted
    assert (ours.classes_, ours.attributes_) == (theirs.classes_, theirs.attributes_)


def test_parameters_may_be_text_and_algorithms_capitals():
    settings = {"algorithm": "LBFGS", "c2": "0.5", "max_iterations": 1e3, "min_freq": "0"}
    ours = CRF(**settings, all_possible_states="0").fit(X, Y)
    theirs = sklearn_crfsuite.CRF(**settings, all_possible_states="0").fit(X, Y)
    assert ours.state_features_ == pytest.approx(theirs.state_features_, abs=0.02)


def test_the_taggers_info_and_dump_are_crfsuites(tmp_path, capsys):
    theirs = sklearn_crfsuite.CRF(c1=0.1).fit(X, Y)
    ours = CRF(model_filename=theirs.modelfile.name)
    for name, value in vars(theirs.tagger_.info()).items():
        assert getattr(ours.tagger_.info(), name) == pytest.approx(value, abs=1e-6)
    assert ours.size_ == theirs.size_
    ours.tagger_.dump(tmp_path / "ours")
    theirs.tagger_.dump(str(tmp_path / "theirs"))
    ours.tagger_.dump()
    assert (tmp_path / "ours").read_text() == capsys.readouterr().out
    assert (tmp_path / "ours").read_text() == (tmp_path / "theirs").read_text()


def test_the_model_file_opens_in_crfsuite_and_goes_with_its_model():
    crf = CRF()
    assert crf.modelfile.name is None
    first = crf.fit(X, Y).modelfile.name
    gc.collect()
    assert opened_tagger(pycrfsuite, first).tag(X[0]) == crf.predict_single(X[0])
    assert os.path.getsize(first) == crf.size_
    assert pickle.loads(pickle.dumps(crf)).modelfile.name != first
    second = crf.fit(*DEV).modelfile.name
    assert opened_tagger(pycrfsuite, second).labels() == crf.classes_
    kept = crf.set_params(keep_tempfiles=True).fit(X, Y).modelfile.name
    del crf
    gc.collect()
    assert [os.path.exists(name) for name in (first, second, kept)] == [False, False, True]
    os.unlink(kept)


def test_model_filename_opens_in_crfsuite(tmp_path):
    crf = CRF(model_filename=str(tmp_path / "m")).fit(X, Y)
    assert crf.modelfile.name == str(tmp_path / "m")
    theirs = sklearn_crfsuite.CRF(model_filename=crf.model_filename)
    assert (theirs.predict(X) == crf.predict(X)).all()


@pytest.mark.parametrize(("name", "label"), [("a", 7), ("a\0b", "A"), (b"\xff", "A")])
def test_model_filename_keeps_what_crfsuites_format_cannot(name, label, tmp_path):
    crf = CRF(model_filename=tmp_path / "m").fit([[[name], ["z"]]], [[label, "Z"]])
    assert CRF(model_filename=tmp_path / "m").state_features_ == crf.state_features_
    assert crf.tagger_.info().state_features == crf.state_features_


def test_the_log_has_crfsuites_holdout_scores_and_events(fitted):
    ours, theirs = (crf.training_log_ for crf in fitted)
    assert all(each.keys() == theirs.last_iteration.keys() for each in ours.iterations)
    for name, value in theirs.last_iteration.items():
        if name.startswith(("avg_", "item_", "instance_")):
            assert ours.last_iteration[name] == pytest.approx(value, abs=1e-6)
    for label, score in theirs.last_iteration["scores"].items():
        assert ours.last_iteration["scores"][label] == pytest.approx(score, abs=1e-4)

    def stages(log):
        return list(dict.fromkeys(event for event, *_ in log.events))

    assert stages(ours) == stages(theirs)
    assert ours.last_log.splitlines()[:2] == theirs.last_log.splitlines()[:2]


@pytest.mark.parametrize("settings", [{}, {"objective": "f1"}, {"algorithm": "ap"}])
def test_each_iterations_holdout_score_is_that_of_its_own_weights(settings):
    longer = CRF(max_iterations=4, **settings).fit(X, Y, *DEV)
    shorter = CRF(max_iterations=2, **settings).fit(X, Y, *DEV)
    last = shorter.training_log_.last_iteration
    assert last["item_accuracy_float"] == shorter.score(*DEV) != longer.score(*DEV)
    early = longer.training_log_.iterations[0]
    assert early["scores"] == shorter.training_log_.iterations[0]["scores"] != last["scores"]


@pytest.mark.parametrize("library", [adapter, pycrfsuite])
def test_trainer_cls_trains_the_model(library, fitted):
    losses = []

    class Recorder(library.Trainer):
        def on_iteration(self, log, info):
            losses.append(info["loss"])

    crf = CRF(**TO_CONVERGENCE, trainer_cls=Recorder, verbose=True).fit(X, Y, *DEV)
    assert losses == [each["loss"] for each in crf.training_log_.iterations]
    assert crf.training_log_.last_iteration["scores"]
    _, theirs = fitted
    assert crf.state_features_ == pytest.approx(theirs.state_features_, abs=0.01)
    with pytest.raises(zengo.InputError, match="sample_weight"):
        crf.fit(X, Y, sample_weight=[2] * len(X))
