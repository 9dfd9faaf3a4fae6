"""Code that was written for python-crfsuite, run on both libraries."""

import pickle
from pathlib import Path

import pycrfsuite
import pytest
import usaddress
from pycrfsuite._logparser import TrainLogParser

from tests.support.crfs import (
    opened_tagger,
)
from tests.support.synthetic import noisy_features
from zengo import InputError
from zengo.compat import pycrfsuite as adapter

X, Y = noisy_features()
DEV = noisy_features(30, seed=1)
LIBRARIES = adapter, pycrfsuite


def filled(trainer):
    for items, labels in zip(X, Y, strict=True):
        trainer.append(items, labels)
    return trainer


def test_the_adapter_trains_and_tags_like_python_crfsuite(tmp_path):
    taggers = []
    for library in (pycrfsuite, adapter):
        trainer = library.Trainer(verbose=False)
        for items, labels in zip(X, Y, strict=True):
            trainer.append(library.ItemSequence(items), labels)
        trainer.set_params({"c2": 0.5, "epsilon": 1e-8, "feature.possible_transitions": True})
        trainer.train(str(tmp_path / library.__name__))
        assert trainer.logparser.last_iteration["loss"] > 0
        taggers.append(opened_tagger(library, tmp_path / library.__name__))
    theirs, ours = taggers
    assert sorted(ours.labels()) == sorted(theirs.labels())
    for items, labels in zip(X[:10], Y, strict=False):
        assert ours.tag(items) == theirs.tag(items)
        assert ours.probability(labels) == pytest.approx(theirs.probability(labels), abs=2e-3)
        assert ours.marginal("A", 0) == pytest.approx(theirs.marginal("A", 0), abs=2e-3)
    assert ours.info().transitions == pytest.approx(theirs.info().transitions, abs=1e-2)
    assert adapter.ItemSequence(X[0]).items() == pycrfsuite.ItemSequence(X[0]).items()


@pytest.mark.parametrize("algorithm", ["lbfgs", "l2sgd", "ap", "pa", "arow"])
def test_the_adapter_has_the_same_parameters(algorithm):
    ours = adapter.Trainer(algorithm).get_params()
    theirs = pycrfsuite.Trainer(algorithm).get_params()
    assert ours.keys() == theirs.keys()
    if algorithm == "lbfgs":  # Neither has a limit.
        del theirs["max_iterations"], ours["max_iterations"]
    assert ours == pytest.approx(theirs)


def test_a_tagger_owns_its_bytes_and_pickles():
    tagger = adapter.Tagger().open_inmemory(Path(usaddress.MODEL_PATH).read_bytes())
    items = usaddress.tokens2features(
        usaddress.tokenize("123 Main St. Suite 100 Chicago, IL 60601")
    )
    assert pickle.loads(pickle.dumps(tagger)).tag(items) == usaddress.TAGGER.tag(items)


def test_the_adapter_refuses_what_crfsuite_crashes_on(tmp_path):
    trainer = adapter.Trainer(verbose=False)
    with pytest.raises(InputError, match="nothing to train on"):
        trainer.train(tmp_path / "m")
    trainer.append(X[0], Y[0])
    with pytest.raises(OSError, match="missing"):
        trainer.train(tmp_path / "missing" / "m")
    with pytest.raises(InputError, match="cut short"):
        adapter.Tagger().open_inmemory(Path(usaddress.MODEL_PATH).read_bytes()[:100])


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
        trainer_class = type("Hooked", (library.Trainer,), hooks)
        filled(trainer_class(verbose=verbose)).train(str(tmp_path / "m"))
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
    ours, theirs = (opened_tagger(library, usaddress.MODEL_PATH) for library in LIBRARIES)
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
        return opened_tagger(library, tmp_path / "m").info().attributes

    assert attributes(adapter) == attributes(pycrfsuite)
