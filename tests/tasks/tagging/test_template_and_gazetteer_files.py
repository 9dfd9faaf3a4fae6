"""Taggers that read a word list, or CRF++'s templates."""

import itertools

import numpy as np
import pytest

import zengo
from tests.support.commands import command
from tests.support.synthetic import column_text, entity_corpus
from zengo import InputError


def templated(folder, text, *data, **options):
    (folder / "template").write_text(text)
    return zengo.Tagger(template=folder / "template", scheme="none", **options).fit(*data)


def test_a_gazetteer_finds_unseen_names_and_is_kept_in_the_model(tmp_path):
    words = ["".join(x) for x in itertools.product("abcdef", repeat=3)]
    listed = set(np.random.default_rng(0).choice(words, 100, replace=False).tolist())
    (tmp_path / "towns.txt").write_text("".join(f"{x.upper()} ville\r\n" for x in listed))
    tokens = [["to", x, "ville"] for x in words]
    labels = [["O", "B-LOC", "I-LOC"] if x in listed else ["O"] * 3 for x in words]
    (tmp_path / "f").write_text(column_text(tokens[::2], labels[::2]))
    command(tmp_path, "train f -o m --gazetteer towns.txt")
    (tmp_path / "towns.txt").unlink()
    assert zengo.load(tmp_path / "m").predict(tokens[1::2]) == labels[1::2]


def test_unigram_templates_give_the_model_of_the_same_features(tmp_path):
    tokens, labels = entity_corpus()
    text = "# Words\nU00:%x[0,0]\nU01:%x[-1,0]/%x[0,0]\n\nB\n"
    tagger = templated(tmp_path, text, tokens, labels, c2=1.0)
    X = [[[f"0{b}", f"1{a}/{b}"] for a, b in itertools.pairwise(["^", *x])] for x in tokens]
    assert tagger.predict(tokens) == zengo.CRF().fit(X, labels).predict(X).tolist()


def test_a_bigram_template_learns_what_no_unigram_can(tmp_path):
    """Each word says whether the label changes."""
    rng = np.random.default_rng(0)
    tokens = [["start", *rng.choice(["keep", "flip"], 8).tolist()] for _ in range(60)]
    labels = [["AB"[n % 2] for n in np.cumsum(np.equal(x, "flip"))] for x in tokens]
    templated(tmp_path, "U:%x[0,0]\nB:%x[0,0]\n", tokens[:40], labels[:40]).save(tmp_path / "m")
    tagger = zengo.load(tmp_path / "m")
    assert tagger.predict(tokens[40:]) == labels[40:]
    assert sum(p for _, p in tagger.top([tokens[0][:4]], 16)[0]) == pytest.approx(1)
    plain = templated(tmp_path, "U:%x[0,0]\nB\n", tokens[:40], labels[:40])
    assert plain.evaluate(tokens[40:], labels[40:])["accuracy"] < 0.8


@pytest.mark.parametrize(
    ("line", "cause"),
    [("u0:%x[0,0]", "U or B"), ("U:%x[0,1]", "no input column 1"), ("U:%x[0", "only macro")],
)
def test_a_bad_template_is_named(line, cause, tmp_path):
    with pytest.raises(InputError, match=f"line 2.*{cause}"):
        templated(tmp_path, f"B\n{line}\n", *entity_corpus())
