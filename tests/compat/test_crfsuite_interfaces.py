"""Code that was written for sklearn-crfsuite or python-crfsuite, run on both libraries."""

import gc
import os
import pickle

import numpy as np
import pycrfsuite
import pytest
import sklearn_crfsuite
import usaddress
from numpy.testing import assert_array_equal
from pycrfsuite._logparser import TrainLogParser
from sklearn.model_selection import cross_val_predict

import zengo
from tests.support.paths import DATA
from tests.support.synthetic import noisy_features
from zengo import CRF
from zengo.compat import pycrfsuite as adapter

X, Y = noisy_features()
DEV = noisy_features(30, seed=1)
ESTIMATORS = CRF, sklearn_crfsuite.CRF
LIBRARIES = adapter, pycrfsuite
TIGHT = {"epsilon": 1e-9, "delta": 1e-12}


def filled(trainer):
    for items, labels in zip(X, Y, strict=True):
        trainer.append(items, labels)
    return trainer


def opened(library, path):
    tagger = library.Tagger()
    tagger.open(str(path))
    return tagger


@pytest.fixture(scope="module")
def fitted():
    return [kind(**TIGHT).fit(X, Y, *DEV) for kind in ESTIMATORS]


@pytest.mark.parametrize("inputs", [X, [x[:2] for x in X if len(x) > 1], X[:1], [[]], []])
def test_predictions_are_the_same_arrays(fitted, inputs):
    ours, theirs = fitted
    assert type(ours.predict(inputs)) is np.ndarray
    assert_array_equal(ours.predict(inputs), theirs.predict(inputs), strict=True)
    assert ours.predict_marginals(inputs).shape == theirs.predict_marginals(inputs).shape
    free = [[None] * len(items) for items in inputs]
    assert_array_equal(ours.predict(inputs, free), theirs.predict(inputs), strict=True)


def test_cross_validated_predictions_are_the_same():
    ours, theirs = (cross_val_predict(kind(**TIGHT), X, Y, cv=3) for kind in ESTIMATORS)
    assert (ours == theirs).all()


def test_a_caller_may_change_the_lists_of_labels_and_attributes(fitted):
    for crf in fitted:
        crf.classes_.remove("A")
        crf.attributes_.clear()
    ours, theirs = fitted
    assert (ours.classes_, ours.attributes_) == (theirs.classes_, theirs.attributes_)


def test_parameters_may_be_text_and_algorithms_capitals():
    settings = {"algorithm": "LBFGS", "c2": "0.5", "max_iterations": 1e3, "min_freq": "0"}
    ours, theirs = (kind(**settings, all_possible_states="0").fit(X, Y) for kind in ESTIMATORS)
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
    assert opened(pycrfsuite, first).tag(X[0]) == crf.predict_single(X[0])
    assert os.path.getsize(first) == crf.size_
    assert pickle.loads(pickle.dumps(crf)).modelfile.name != first
    second = crf.fit(*DEV).modelfile.name
    assert opened(pycrfsuite, second).labels() == crf.classes_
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
    stages = [list(dict.fromkeys(event for event, *_ in log.events)) for log in (ours, theirs)]
    assert stages[0] == stages[1]
    assert ours.last_log.splitlines()[:2] == theirs.last_log.splitlines()[:2]


@pytest.mark.parametrize("settings", [{}, {"objective": "f1"}, {"algorithm": "ap"}])
def test_each_iterations_holdout_score_is_that_of_its_own_weights(settings):
    longer, shorter = (CRF(max_iterations=n, **settings).fit(X, Y, *DEV) for n in (4, 2))
    last = shorter.training_log_.last_iteration
    assert last["item_accuracy_float"] == shorter.score(*DEV) != longer.score(*DEV)
    early = longer.training_log_.iterations[0]
    assert early["scores"] == shorter.training_log_.iterations[0]["scores"] != last["scores"]


@pytest.mark.parametrize("library", LIBRARIES)
def test_trainer_cls_trains_the_model(library, fitted):
    losses = []

    class Recorder(library.Trainer):
        def on_iteration(self, log, info):
            losses.append(info["loss"])

    crf = CRF(**TIGHT, trainer_cls=Recorder, verbose=True).fit(X, Y, *DEV)
    assert losses == [each["loss"] for each in crf.training_log_.iterations]
    assert crf.training_log_.last_iteration["scores"]
    assert crf.state_features_ == pytest.approx(fitted[1].state_features_, abs=0.01)
    with pytest.raises(zengo.InputError, match="sample_weight"):
        crf.fit(X, Y, sample_weight=[2] * len(X))


def test_subclasses_need_not_call_the_constructor(tmp_path):
    def trained(library):
        class Trainer(library.Trainer):
            def __init__(self, c2):
                self.set("c2", c2)

        class Tagger(library.Tagger):
            def __init__(self, model):
                self.open(model)
                self.model = model

        filled(Trainer(0.3)).train(str(tmp_path / "m"))
        return Tagger(str(tmp_path / "m")).info().transitions

    assert trained(adapter) == pytest.approx(trained(pycrfsuite), abs=0.01)


@pytest.mark.parametrize("verbose", [False, True])
def test_the_same_hooks_are_called(verbose, tmp_path, capsys):
    def called(library):
        names = []
        hooks = {
            name: lambda self, log, *more, name=name: names.append((name, len(more)))
            for name in dir(pycrfsuite.Trainer)
            if name.startswith("on_")
        }
        filled(type("Hooked", (library.Trainer,), hooks)(verbose=verbose)).train(
            str(tmp_path / "m")
        )
        return list(dict.fromkeys(names))

    assert called(adapter) == called(pycrfsuite)
    assert not capsys.readouterr().out


def test_an_overridden_message_gets_lines_that_crfsuites_parser_reads():
    parser = TrainLogParser()

    class Parsing(adapter.BaseTrainer):
        def message(self, message):
            parser.feed(message)

    trainer = filled(Parsing(params={"max_iterations": 3}, verbose=False))
    for items, labels in zip(*DEV, strict=True):
        trainer.append(items, labels, group=1)
    trainer.train("", holdout=1)
    assert parser.events[-1][0] == "end"
    assert parser.featgen_num_features == trainer.logparser.featgen_num_features
    for parsed, exact in zip(parser.iterations, trainer.logparser.iterations, strict=True):
        assert parsed.pop("scores").keys() == exact.pop("scores").keys()
        assert parsed == pytest.approx(exact, abs=1e-3)


@pytest.mark.parametrize(
    "mistake",
    [
        lambda library, tagger: tagger.marginal("no such label", 0),
        lambda library, tagger: tagger.probability(["no such label"]),
        lambda library, tagger: tagger.probability(tagger.labels()),
        lambda library, tagger: tagger.marginal(tagger.labels()[0], 1),
        lambda library, tagger: library.Tagger().tag([{}]),
        lambda library, tagger: library.Tagger().info(),
        lambda library, tagger: library.Tagger().dump(),
        lambda library, tagger: library.Tagger().open(__file__),
        lambda library, tagger: library.Tagger().open(__file__ + ".missing"),
        lambda library, tagger: library.Trainer("no such algorithm"),
        lambda library, tagger: library.Trainer().help("no such parameter"),
        lambda library, tagger: library.Trainer("ap").set("c1", 1),
        lambda library, tagger: library.Trainer().append([{}], []),
        lambda library, tagger: library.Trainer().append([{"a": None}], ["A"]),
    ],
)
def test_a_mistake_raises_what_python_crfsuite_raises(mistake):
    ours, theirs = (opened(library, usaddress.MODEL_PATH) for library in LIBRARIES)
    ours.set([{}])
    theirs.set([{}])
    with pytest.raises((ValueError, TypeError, RuntimeError, OSError)) as caught:
        mistake(pycrfsuite, theirs)
    with pytest.raises(caught.type):
        mistake(adapter, ours)


def test_failed_training_is_a_crfsuite_error():
    with pytest.raises(adapter.CRFSuiteError, match="nothing to train on"):
        adapter.Trainer(verbose=False).train("")


def test_help_says_what_each_parameter_does():
    for algorithm in ("lbfgs", "l2sgd", "ap", "pa", "arow"):
        trainer = adapter.Trainer(algorithm)
        assert len({trainer.help(name) for name in trainer.params()}) == len(trainer.params())
    for library in LIBRARIES:
        assert "L1 regularization" in library.Trainer().help("c1")


def test_the_trainer_copies_features_that_do_not_pickle(tmp_path):
    def attributes(library):
        trainer = library.Trainer(verbose=False)
        features = {"a": 1}
        trainer.append([features.keys(), ["b"]], ["A", "B"])
        features["late"] = 1
        trainer.train(str(tmp_path / "m"))
        return opened(library, tmp_path / "m").info().attributes

    assert attributes(adapter) == attributes(pycrfsuite)


@pytest.mark.parametrize("release", ["0.1.0", "0.2.0"])
def test_released_pickles_give_their_answers(release):
    path = DATA / "pickles" / f"{release}-crfs.pickle"
    saved = pickle.loads(path.read_bytes())
    [crf] = saved["crfs"]
    first = saved["marginals"][0][0]
    assert crf.predict_marginals(saved["X"])[0][0] == pytest.approx(first)
    assert (crf.training_log_.last_iteration["num"], crf.training_log_.last_log) == (2, "")
    assert crf.fit(X, Y).score(X, Y) == CRF(max_iterations=2).fit(X, Y).score(X, Y)
    if release != "0.1.0":
        for tagger in saved["taggers"]:
            assert tagger.marginal("A", 0) == pytest.approx(first["A"])
        assert (
            saved["online"].partial_fit(saved["X"], saved["y"]).score(saved["X"], saved["y"]) == 1
        )
