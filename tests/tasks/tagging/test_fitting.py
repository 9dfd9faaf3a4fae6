"""What a tagger learns from its training data, and what data it refuses."""

import random

import pytest

import zengo
from tests.support.synthetic import entity_corpus
from zengo import InputError, Sentence, Tagger

TOKENS, LABELS = entity_corpus()


@pytest.mark.parametrize("scheme", ["iob1", "iob2", "bioes", "bilou"])
def test_a_scheme_comes_back_as_it_came_and_always_well_formed(scheme):
    tagger = Tagger().fit(*entity_corpus(200, scheme))
    tokens, labels = entity_corpus(30, scheme, seed=1)
    assert tagger.predict(tokens) == labels
    rng = random.Random(0)
    words = [word for sentence in tokens for word in sentence]
    predicted = tagger.predict([rng.choices(words, k=rng.randint(1, 9)) for _ in range(500)])
    report = zengo.evaluate(predicted, predicted, scheme=scheme)
    assert report["ill_formed"] == 0
    assert report["support"] > 500


def test_ill_formed_training_spans_are_counted_and_learnt_as_spans():
    tagger = Tagger().fit([*TOKENS, ["Zed"]] * 3, [*LABELS, ["I-PER"]] * 3)
    assert tagger.summary["ill_formed_spans"] == 3
    assert tagger.predict([["Zed"]]) == [["B-PER"]]


def test_every_length_has_a_path_when_there_is_no_outside_label():
    tagger = Tagger().fit([["a", "b"]], [["B-X", "I-X"]])
    assert tagger.predict([["a"], ["a", "b", "a"]]) == [["B-X"], ["B-X", "I-X", "B-X"]]


def test_extra_columns_are_features():
    rng = random.Random(0)
    rows = [[("w", "x", rng.choice("abc")) for _ in range(5)] for _ in range(50)]
    labels = [[row[2] * 2 for row in sentence] for sentence in rows]
    tagger = Tagger().fit(rows, labels)
    assert tagger.predict([Sentence(["v"], columns=[["x"], ["b"]]), []]) == [["bb"], []]
    assert tagger.predict([[]]) == [[]]
    with pytest.raises(InputError, match=r"1 input column.*the model reads 3"):
        tagger.predict(["raw text"])


def test_a_few_sentences_are_learnt_by_heart():
    for count in (1, 3, 8):
        tagger = Tagger().fit(TOKENS[:count], LABELS[:count])
        assert tagger.predict(TOKENS[:count]) == LABELS[:count]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sentences": []}, "nothing to train on"),
        ({"sentences": TOKENS}, "sequence 0 has no labels"),
        ({"sentences": [["a"]], "labels": [["X", "Y"]]}, "1 tokens but 2 labels"),
        ({"sentences": TOKENS, "labels": LABELS, "dev": ([["a"]], [["NN"]])}, "right column"),
    ],
)
def test_bad_training_data_is_refused_before_training(arguments, message):
    with pytest.raises(InputError, match=message):
        Tagger().fit(**arguments, progress=pytest.fail)


def test_default_training_on_a_real_corpus(corpora):
    folder = corpora / "ud_english_partut"
    train, dev = (
        zengo.read(folder / f"en_partut-ud-{part}.conllu.gz") for part in ("train", "dev")
    )
    assert Tagger().fit(train).evaluate(dev)["accuracy"] > 0.94
