"""CRFsuite's models and data files, and the adapter, against python-crfsuite."""

import json
import pickle
from pathlib import Path

import pycrfsuite
import pytest
import usaddress
from numpy.testing import assert_allclose

import zengo
from tests.support.commands import command
from tests.support.synthetic import noisy_features
from zengo import CRF, InputError
from zengo.compat import pycrfsuite as adapter

X, Y = noisy_features()
ADDRESSES = ["123 Main St. Suite 100 Chicago, IL 60601", "PO Box 7", "9 W 57th St New York NY", "x"]


def opened(library, path):
    tagger = library.Tagger()
    tagger.open(str(path))
    return tagger


def assert_same_answers(crf, theirs, sequences):
    answers = zip(sequences, crf.predict(sequences), crf.predict_marginals(sequences), strict=True)
    for items, labels, marginals in answers:
        assert theirs.tag(items) == labels
        expected = [[theirs.marginal(y, t) for y in crf.classes_] for t in range(len(items))]
        assert_allclose([[*each.values()] for each in marginals], expected, atol=1e-9)


def test_usaddress_model_gives_the_same_labels_and_marginals(tmp_path):
    sequences = [usaddress.tokens2features(usaddress.tokenize(x)) for x in ADDRESSES]
    crf = zengo.load(usaddress.MODEL_PATH)
    assert_same_answers(crf, usaddress.TAGGER, sequences)
    crf.save(tmp_path / "m")
    assert_same_answers(zengo.load(tmp_path / "m"), usaddress.TAGGER, sequences)


def test_crfsuite_loads_what_zengo_writes(tmp_path):
    # Names of every length reach each branch of the hash.
    longer = [[item | {"é" * n + "k" * t: 1} for t, item in enumerate(x)] for n, x in enumerate(X)]
    crf = CRF(c1=0.001, c2=0.01).fit(longer, Y)
    crf.save(tmp_path / "m", format="crfsuite")
    assert_same_answers(crf, opened(pycrfsuite, tmp_path / "m"), longer)
    assert zengo.load(tmp_path / "m").state_features_ == crf.state_features_


def test_what_the_format_cannot_hold_is_refused(tmp_path):
    with pytest.raises(InputError, match="NUL"):
        CRF().fit([[["a\0b"], ["c"]]], [["A", "B"]]).save(tmp_path / "m", format="crfsuite")
    with pytest.raises(InputError, match="would be the same"):
        CRF().fit([[["a"], ["c"]]], [[1, "1"]]).save(tmp_path / "m", format="crfsuite")


def test_a_model_whose_names_are_not_utf_8_is_refused(tmp_path):
    trainer = pycrfsuite.Trainer(verbose=False)
    trainer.append([["é".encode("latin-1")], [b"b"]], ["A", "B"])
    trainer.train(str(tmp_path / "m"))
    with pytest.raises(InputError, match="utf-8"):
        zengo.load(tmp_path / "m")


def test_the_adapter_trains_and_tags_like_python_crfsuite(tmp_path):
    taggers = []
    for library in (pycrfsuite, adapter):
        trainer = library.Trainer(verbose=False)
        for items, labels in zip(X, Y, strict=True):
            trainer.append(library.ItemSequence(items), labels)
        trainer.set_params({"c2": 0.5, "epsilon": 1e-8, "feature.possible_transitions": True})
        trainer.train(str(tmp_path / library.__name__))
        assert trainer.logparser.last_iteration["loss"] > 0
        taggers.append(opened(library, tmp_path / library.__name__))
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
    theirs, ours = (x.Trainer(algorithm).get_params() for x in (pycrfsuite, adapter))
    assert ours.keys() == theirs.keys()
    if algorithm == "lbfgs":  # Neither has a limit.
        del theirs["max_iterations"], ours["max_iterations"]
    assert ours == pytest.approx(theirs)


def test_a_tagger_owns_its_bytes_and_pickles():
    tagger = adapter.Tagger().open_inmemory(Path(usaddress.MODEL_PATH).read_bytes())
    items = usaddress.tokens2features(usaddress.tokenize(ADDRESSES[0]))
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


DATA = "@weight:2\nA\tw=a\tt=12\\:30\tsize:0.5\nB\tw=b\\\\\t__EOS__\n\nB\tw=b\\\\\tp=x\n"


@pytest.mark.parametrize(
    "text", [DATA, DATA.rstrip(), "\ufeff" + DATA.replace("\n", "\r\n"), DATA.replace("\n", "\t\n")]
)
def test_data_files_as_people_save_them(text, tmp_path):
    (tmp_path / "f").write_bytes(text.encode())
    items, labels, weights = zengo.read_crfsuite(tmp_path / "f")
    first = [{"w=a": 1, "t=12:30": 1, "size": 0.5}, {"w=b\\": 1, "__EOS__": 1}]
    assert items == [first, [{"w=b\\": 1, "p=x": 1}]]
    assert (labels, weights) == ([["A", "B"], ["B"]], [2, 1])


@pytest.mark.parametrize(
    ("line", "cause"), [("A\tu=http://a", "not a number"), ("@user\tw=a", "only directive")]
)
def test_a_bad_data_line_is_named(line, cause, tmp_path):
    (tmp_path / "f").write_text(f"A\tw=a\n{line}\n")
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        zengo.read_crfsuite(tmp_path / "f")


def test_another_separator_is_named(tmp_path):
    (tmp_path / "f").write_text("A;w=a;p=x\nB;w=b\n")
    with pytest.raises(InputError, match="tabs apart"):
        zengo.read_crfsuite(tmp_path / "f")


def test_the_commands_take_data_files_and_crfsuite_models(tmp_path):
    (tmp_path / "f").write_text((DATA + "\n") * 5)
    command(tmp_path, "train f -o m --crfsuite")
    assert opened(pycrfsuite, tmp_path / "m").tag([["w=a"], ["w=b\\"]]) == ["A", "B"]
    assert command(tmp_path, "tag m f") == "A\nB\n\nB\n\n" * 5
    assert json.loads(command(tmp_path, "eval m f --json"))["accuracy"] == 1
    (tmp_path / "words").write_text("cat A\n")
    assert "reads features" in command(tmp_path, "tag m words", status=1)
