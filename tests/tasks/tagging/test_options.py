"""A tagger's options, and what its file and its pickle keep."""

import pickle

import pytest

import zengo
from tests.support.synthetic import entity_corpus
from zengo import InputError, Tagger

TOKENS, LABELS = entity_corpus()


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit(TOKENS, LABELS)


def test_a_saved_or_pickled_tagger_has_the_same_answers_and_options(tagger, tmp_path):
    tagger.save(tmp_path / "m")
    for copy in (zengo.load(tmp_path / "m"), pickle.loads(pickle.dumps(tagger))):
        assert copy.confidences(TOKENS) == tagger.confidences(TOKENS)
        assert (copy.labels, copy.summary) == (tagger.labels, tagger.summary)
    assert pickle.loads(pickle.dumps(Tagger(c1=2))).options.c1 == 2


def test_setting_the_decoding_takes_effect_and_is_saved(tmp_path):
    # Half of the "Paris" are places, a third people, and the rest no entity at all.
    tokens = [["Paris"]] * 120
    labels = [["B-LOC"], ["B-PER"], ["B-LOC"], ["O"], ["B-LOC"], ["B-PER"]] * 20
    tagger = Tagger().fit(tokens, labels)
    assert (tagger.decoding, tagger.predict([["Paris"]])) == ("viterbi", [["B-LOC"]])
    tagger.decoding = 0.9
    tagger.save(tmp_path / "m")
    for each in (tagger, zengo.load(tmp_path / "m")):
        assert (each.decoding, each.predict([["Paris"]])) == (0.9, [["O"]])
    tagger.decoding = "auto"
    assert tagger.predict([["Paris"]]) == [["B-LOC"]]
    with pytest.raises(InputError, match="decoding must be"):
        tagger.decoding = 7
    with pytest.raises(InputError, match="needs span labels"):
        Tagger().fit([["a", "b"]], [["X", "Y"]]).decoding = 0.5


@pytest.mark.parametrize("name", ["c2", "scheme", "whole_sequence", "model", "threshold"])
def test_an_option_that_cannot_take_effect_cannot_be_set(tagger, name):
    with pytest.raises(AttributeError, match=name):
        setattr(tagger, name, None)


def test_a_limit_on_iterations_may_be_written_as_a_float(tmp_path):
    Tagger(max_iterations=2e0).fit(TOKENS, LABELS).save(tmp_path / "m")
    whole = Tagger(max_iterations=2).fit(TOKENS, LABELS)
    assert zengo.load(tmp_path / "m").entropy(TOKENS) == whole.entropy(TOKENS)
    with pytest.raises(InputError, match="max_iterations must be"):
        Tagger(max_iterations=-1)


def test_a_scheme_is_checked_at_once_and_cannot_be_changed():
    with pytest.raises(InputError, match="scheme must be one of"):
        Tagger(scheme="bogus")
    with pytest.raises(AttributeError, match="make a new Tagger"):
        Tagger().scheme = "none"
