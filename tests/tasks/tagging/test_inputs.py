"""The forms in which a tagger takes sentences."""

import pytest

import zengo
from tests.support.synthetic import column_text, entity_corpus
from zengo import InputError, Tagger

TOKENS, LABELS = entity_corpus()


@pytest.fixture(scope="module")
def tagger():
    return Tagger().fit(TOKENS, LABELS)


def test_raw_text_is_split_and_tagged(tagger):
    assert tagger.predict(["Anna lives in New York.", ""]) == [
        ["B-PER", "O", "O", "B-LOC", "I-LOC", "O"],
        [],
    ]
    assert tagger.tokenise("New York.").offsets == [(0, 3), (4, 8), (8, 9)]


def test_a_large_batch_equals_its_sentences(tagger):
    tokens, _ = entity_corpus(12_000, seed=2)
    predicted = tagger.predict(tokens)
    assert [tagger.predict([sentence])[0] for sentence in tokens[::97]] == predicted[::97]
    alone = [tagger.entropy([sentence])[0] for sentence in tokens[::97]]
    assert tagger.entropy(tokens)[::97] == pytest.approx(alone, rel=1e-9)


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ("Anna lives", r"pass \[sentence\]"),
        (["Anna", "lives"], r"pass \[tokens\]"),
        ([["a"], ["b", None]], "sequence 1, position 1: None is not a string"),
        ([[("a", "N"), ("b",)]], "2 tokens but 1 values in column 2"),
        ([3], "not a text or a list"),
    ],
)
def test_bad_sentences_are_refused(tagger, sentences, message):
    with pytest.raises(InputError, match=message):
        tagger.predict(sentences)


def test_a_path_is_read_or_refused_wherever_it_is_passed(tagger, tmp_path):
    path = tmp_path / "corpus.txt"
    path.write_text(column_text(TOKENS, LABELS), encoding="utf-8")
    assert tagger.evaluate(path) == tagger.evaluate(TOKENS, LABELS)
    calls = [
        lambda: Tagger().fit(path, LABELS),
        lambda: Tagger().fit(TOKENS, path),
        lambda: tagger.evaluate(path, LABELS),
        lambda: tagger.predict(path, fixed=LABELS),
        lambda: zengo.evaluate(path, LABELS),
        lambda: zengo.CRF().fit(path, LABELS),
    ]
    for call in calls:
        with pytest.raises(InputError, match=r"own labels|not a path"):
            call()


def test_data_may_be_anything_that_can_be_indexed(tagger):
    class Dataset:
        def __init__(self, items):
            self.items = items

        def __getitem__(self, index):
            return self.items[index]

    fitted = Tagger().fit(Dataset(TOKENS), Dataset(LABELS))
    assert fitted.predict(Dataset(TOKENS)) == tagger.predict(TOKENS)
    with pytest.raises(InputError, match="must be a list, not a int"):
        tagger.predict(7)
