"""Word lists that are given in memory."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import zengo
from zengo.base import modelfile

SENTENCES = [["to", "Oslo"], ["to", "New", "York"], ["to", "Acme"], ["to", "bed"]] * 5
LABELS = [["O", "B-LOC"], ["O", "B-LOC", "I-LOC"], ["O", "B-ORG"], ["O", "O"]] * 5
CITIES = ["Lima", "New York", "Oslo"]
PAIRS = [*((city, "city") for city in CITIES), ("Acme", "firm")]


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("both").write_text("".join(f"{phrase}\t{kind}\n" for phrase, kind in PAIRS))
    Path("city.txt").write_text("\n".join(CITIES))
    Path("phrases.txt").write_text("\n".join(CITIES))
    Path("firm.txt").write_text("Acme")


def trained(gazetteer):
    return zengo.Tagger(gazetteer=gazetteer).fit(SENTENCES, LABELS)


def saved_arrays(gazetteer):
    trained(gazetteer).save("model")
    return modelfile.read("model").arrays


@pytest.mark.parametrize(
    ("gazetteer", "files"),
    [
        ({"city": CITIES, "firm": ["Acme"]}, "both"),
        ({"city": set(CITIES), " firm ": pd.Series([" Acme ", ""])}, "both"),
        (PAIRS, "both"),
        ([list(pair) for pair in PAIRS], "both"),
        (dict(PAIRS).items(), "both"),
        (set(CITIES), "phrases.txt"),
        (["city.txt", ("Acme", "firm")], "both"),
        ([{"city": CITIES}, Path("firm.txt")], "both"),
        (("city.txt", "firm.txt"), "both"),
        ({Path("city.txt"), Path("firm.txt")}, "both"),
    ],
)
def test_the_model_is_that_of_the_same_list_in_a_file(gazetteer, files):
    np.testing.assert_equal(saved_arrays(gazetteer), saved_arrays(files))


def test_an_iterator_serves_for_more_than_one_fit():
    tagger = trained(iter(PAIRS))
    tagger.decoding = 0.5
    assert tagger.fit(SENTENCES, LABELS).predict([["to", "Lima"]]) == [["O", "B-LOC"]]


def test_files_and_pickles_hold_the_phrases_once():
    untrained = pickle.dumps(zengo.Tagger(gazetteer=PAIRS))
    tagger = pickle.loads(untrained).fit(SENTENCES, LABELS)
    tagger.save("model")
    zengo.load("model").save("again")
    assert Path("again").read_bytes() == Path("model").read_bytes()
    for data in (untrained, pickle.dumps(tagger), Path("model").read_bytes()):
        assert data.lower().count(b"lima") == 1
    for copy in (zengo.load("model"), pickle.loads(pickle.dumps(tagger))):
        assert copy.predict([["to", "Lima"], ["to", "Pisa"]]) == [["O", "B-LOC"], ["O", "O"]]
        with pytest.raises(zengo.InputError, match="give them to a new Tagger"):
            copy.fit(SENTENCES, LABELS)


def test_a_list_of_strings_names_files():
    with pytest.raises(FileNotFoundError, match=r"pass phrases as \{type: phrases\}.*Lima"):
        trained(CITIES)


@pytest.mark.parametrize(
    ("gazetteer", "message"),
    [
        ({"Oslo": "city"}, "pass its items"),
        ({"city": [["New", "York"]]}, "not a phrase and its type"),
        ({"city": [float("nan")]}, "not a phrase and its type"),
        ({1: ["Oslo"]}, "not a phrase and its type"),
        ([("Oslo", "")], "not a phrase and its type"),
        ([("Oslo", "city", "port")], "not a phrase and its type"),
        (7, "not a phrase and its type"),
        ({"Os\0lo"}, "NUL"),
        ({}, "no phrases"),
        (set(), "no phrases"),
    ],
)
def test_what_is_no_word_list_is_refused(gazetteer, message):
    with pytest.raises(zengo.InputError, match=message):
        trained(gazetteer)
