"""A backend that is added by one file and one line works wherever the built-in ones do."""

import json
import pickle
import subprocess
import sys

import pytest

import zengo
from tests.support.most_frequent_tag import FrequencyBackend, FrequencyScorer
from tests.support.synthetic import column_text, entity_corpus
from zengo.base.modelfile import Contents
from zengo.tasks.tagging import registry

ENTRY = "tests.support.most_frequent_tag:FrequencyBackend"
REGISTER = f"from zengo.tasks.tagging import registry; registry.BACKENDS.append({ENTRY!r})"
#: "bank" is a noun three times and a verb once.
WORDS = [["bank"], ["bank"], ["bank", "on"], ["bank"]]
TAGS = [["N"], ["N"], ["V", "P"], ["N"]]


@pytest.fixture
def registered(monkeypatch):
    monkeypatch.setattr(registry, "BACKENDS", [*registry.BACKENDS, ENTRY])


def python_output(code, *arguments):
    done = subprocess.run(
        [sys.executable, "-c", code, *map(str, arguments)], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def command_output(*arguments):
    """Run a command in a process that has the new backend."""
    code = f"{REGISTER}; import runpy; runpy.run_module('zengo', run_name='__main__')"
    return python_output(code, *arguments)


def test_its_option_takes_effect_and_its_probabilities_are_those_of_its_counts(registered):
    tagger = zengo.Tagger("frequent", pseudocount=2).fit(WORDS, TAGS)
    assert tagger.predict([["on", "bank"]]) == [["P", "N"]]
    [labellings] = tagger.top([["bank"]], 3)
    expected = {"N": (3 + 2) / 10, "V": (1 + 2) / 10, "P": (0 + 2) / 10}
    assert {label: p for [label], p in labellings} == pytest.approx(expected)
    assert tagger.confidences([["unseen"]]) == [[pytest.approx(1 / 3)]]


def test_it_gives_well_formed_spans_and_is_saved_with_its_option(registered, tmp_path):
    sentences, labels = entity_corpus()
    tagger = zengo.Tagger("frequent", pseudocount=0.5).fit(sentences, labels)
    assert tagger.evaluate(sentences, labels)["f1"] == 1
    assert tagger.predict([["York"]]) != [["I-LOC"]]
    tagger.save(tmp_path / "model")
    for copy in (zengo.load(tmp_path / "model"), pickle.loads(pickle.dumps(tagger))):
        assert copy.options.pseudocount == 0.5
        assert copy.spans(sentences) == tagger.spans(sentences)
        assert copy.describe().lines[0] == "A frequent tagger"


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda tagger: zengo.Tagger("frequent", c2=1), "a frequent tagger has no option c2"),
        (lambda tagger: zengo.Tagger("frequent", pseudocount=0), "pseudocount must be"),
        (lambda tagger: zengo.Tagger("often"), "must be one of crf, hmm, .*frequent, not 'often'"),
        (lambda tagger: tagger.fit(WORDS, TAGS, checkpoint="unused"), "with a checkpoint"),
        (lambda tagger: tagger.fit(WORDS, TAGS, unlabelled_text=WORDS), "unlabelled text"),
        (lambda tagger: tagger.stream(["bank"]), "cannot stream"),
        (lambda tagger: tagger.hidden_states(WORDS), "no hidden states"),
        (lambda tagger: tagger.to("cuda"), "only on the CPU"),
    ],
)
def test_what_it_does_not_declare_is_refused(registered, use, message):
    tagger = zengo.Tagger("frequent").fit(WORDS, TAGS)
    with pytest.raises(zengo.InputError, match=message):
        use(tagger)


def test_a_tagger_keeps_the_last_model_that_a_failing_fit_yielded(registered, monkeypatch):
    fit = FrequencyBackend.fit

    def interrupted(backend, job):
        yield from fit(backend, job)
        raise KeyboardInterrupt

    monkeypatch.setattr(FrequencyBackend, "fit", interrupted)
    tagger = zengo.Tagger("frequent")
    with pytest.raises(KeyboardInterrupt):
        tagger.fit(WORDS, TAGS)
    assert tagger.predict([["on"]]) == [["P"]]


def test_the_docstring_of_tagger_has_its_name_and_its_option():
    docstring = python_output(f"{REGISTER}; import zengo; print(zengo.Tagger.__doc__)")
    assert '"frequent": Each word gets its most frequent label.' in docstring
    assert "pseudocount : float, default=0.1" in docstring


def test_the_commands_have_its_name_and_its_option(tmp_path):
    help_text = " ".join(command_output("train", "--help").split())
    for expected in ("its most frequent label", "--pseudocount", "added to every count"):
        assert expected in help_text

    corpus = tmp_path / "corpus"
    corpus.write_text(column_text(*entity_corpus()), encoding="utf-8")
    model = tmp_path / "model"
    command_output("train", corpus, "-o", model, "--model", "frequent", "--pseudocount", "0.25")
    assert json.loads(command_output("eval", model, corpus, "--json"))["f1"] == 1
    assert "pseudocount=0.25" in command_output("inspect", model)


def test_the_registry_and_the_options_import_neither_numba_nor_pytorch():
    code = (
        "import sys; from zengo.tasks.tagging.registry import all_backends; "
        "all_backends(); print('numba' in sys.modules, 'torch' in sys.modules)"
    )
    assert python_output(code).split() == ["False", "False"]


def test_it_takes_a_word_list_and_is_tuned_on_dev_data(registered, tmp_path):
    sentences, labels = entity_corpus()
    (tmp_path / "places").write_text("Oslo\n")
    tagger = zengo.Tagger("frequent", gazetteer=tmp_path / "places")
    tagger.fit(sentences, labels, dev=(sentences, labels)).save(tmp_path / "model")
    assert tagger.summary["dev_score"] == 1
    assert zengo.load(tmp_path / "model").spans(sentences) == tagger.spans(sentences)


def test_a_backend_cannot_use_a_key_that_the_taggers_own_config_has(registered, monkeypatch):
    tagger = zengo.Tagger("frequent").fit(WORDS, TAGS)
    clashing = Contents("tagger", {"threshold": 3}, {})
    monkeypatch.setattr(FrequencyScorer, "contents", lambda self: clashing)
    with pytest.raises(ValueError, match="threshold"):
        pickle.dumps(tagger)
