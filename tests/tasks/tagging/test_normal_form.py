"""A tagger's answers do not depend on the Unicode form of its training data or of its input."""

import unicodedata
from functools import partial

import numpy as np
import pytest

import zengo

# Only the accent tells the name from the other word.
SENTENCES = [["vio", "a", "josé"], ["vio", "a", "jose"], ["한국", "josé"]] * 6
LABELS = [["O", "O", "B-PER"], ["O", "O", "O"], ["B-LOC", "B-PER"]] * 6


def in_form(form, sentences):
    return [[unicodedata.normalize(form, word) for word in words] for words in sentences]


@pytest.mark.parametrize("model", ["crf", "hmm"])
@pytest.mark.parametrize("training_form", ["NFC", "NFD"])
def test_either_form_gets_the_same_answers(model, training_form, tmp_path):
    reference = zengo.Tagger(model).fit(SENTENCES, LABELS)
    zengo.Tagger(model).fit(in_form(training_form, SENTENCES), LABELS).save(tmp_path / "model")
    tagger = zengo.load(tmp_path / "model")
    for form in ("NFC", "NFD"):
        sentences = in_form(form, SENTENCES)
        assert tagger.predict(sentences) == LABELS
        assert tagger.confidences(sentences) == reference.confidences(SENTENCES)
        assert tagger.confidences(sentences[:1]) == reference.confidences(SENTENCES[:1])


def test_a_document_keeps_its_own_spelling_and_offsets():
    [document] = zengo.Tagger().fit(SENTENCES, LABELS).annotate(["vio a jose\u0301"])
    assert [(span.start, span.end, span.text) for span in document.spans] == [(6, 11, "jose\u0301")]


def test_a_decomposed_phrase_of_a_word_list_is_found():
    names = ["ana", "eva", "luz", "sol"]
    sentences = [[word] for word in [*names, "pan", "mar", "red", "fin", "sal"]]
    labels = [["B-PER" if word in names else "O"] for [word] in sentences]
    tagger = zengo.Tagger(gazetteer={*names, "zoe\u0308"}).fit(sentences * 4, labels * 4)
    assert tagger.predict([["zoë"], ["zoé"]]) == [["B-PER"], ["O"]]


def test_a_stream_is_composed_too():
    pytest.importorskip("torch")
    tagger = zengo.Tagger("lstm", epochs=40, dropout=0).fit(SENTENCES, LABELS)
    [words] = in_form("NFD", SENTENCES[2:3])
    assert list(tagger.stream(words)) == LABELS[2]


def marked(text, spans):
    """A document whose spans are given by their texts, each of which occurs once."""
    return zengo.Document(
        text, [(text.index(span), text.index(span) + len(span), kind) for span, kind in spans]
    )


# Each has the options, the words and labels of the corpus, a raw text and the texts of its spans.
RAW_TEXTS = {
    "a segmenter": (
        {},
        ("ゴジラ が ベルギー で 遊ぶ 。", "B-PER O B-LOC O O O"),
        "ゴジラがベルギーで遊ぶ。",
        ["ゴジラ", "ベルギー"],
    ),
    "characters": (
        {},
        ("철 수 가 서 울 에", "B-PER I-PER O B-LOC I-LOC O"),
        "철수가서울에",
        ["철수", "서울"],
    ),
    "a pattern": ({"tokens": r"\w+|\S"}, ("vio a José", "O O B-PER"), "vio a José", ["José"]),
    "an abbreviation": ({}, ("Voir éd. Zoë .", "O O B-PER O"), "Voir éd. Zoë.", ["Zoë"]),
    "an initial": ({}, ("Voir É. Zoë .", "O B-PER I-PER O"), "Voir É. Zoë.", ["É. Zoë"]),
}


@pytest.mark.parametrize("case", RAW_TEXTS)
@pytest.mark.parametrize("training_form", ["NFC", "NFD"])
def test_raw_text_in_either_form_is_split_alike(case, training_form, tmp_path):
    options, (words, labels), text, spans = RAW_TEXTS[case]
    corpus = in_form(training_form, [words.split()] * 20)
    zengo.Tagger(**options).fit(corpus, [labels.split()] * 20).save(tmp_path / "model")
    tagger = zengo.load(tmp_path / "model")
    for form in ("NFC", "NFD"):
        spelt = partial(unicodedata.normalize, form)
        assert tagger.tokenise(spelt(text)).tokens == spelt(words).split()
        assert tagger.predict([spelt(text)]) == [labels.split()]
        assert tagger.predict([text, spelt(text)] * 30) == [labels.split()] * 60
        for document in tagger.annotate([text, spelt(text)])[1:]:
            assert len(document.sentences) == 1
            assert [token.text for token in document.tokens] == spelt(words).split()
            assert [spelt(text)[a:b] for a, b, *_ in document.spans] == [*map(spelt, spans)]


@pytest.mark.parametrize("training_form", ["NFC", "NFD"])
def test_a_cut_inside_a_word_is_learnt_from_either_form(training_form):
    spelt = partial(unicodedata.normalize, training_form)
    corpus = [marked(spelt("we saw Renées dog"), [(spelt("Renée"), "PER")])] * 9
    tagger = zengo.Tagger().fit(corpus)
    for name in ("Renée", "Rene\u0301e"):
        [document] = tagger.annotate([f"we saw {name}s dog"])
        assert [span.text for span in document.spans] == [name]


@pytest.mark.parametrize("training_form", ["NFC", "NFD"])
def test_a_segmenters_probabilities_stand_at_the_first_part_of_a_letter(training_form):
    words = ["ゴジラ", "が", "ベルギー", "で", "遊ぶ"]
    corpus = [zengo.Sentence(each) for each in in_form(training_form, [words] * 20)]
    segmenter = zengo.Segmenter().fit(corpus)
    text = "".join(words)
    decomposed = unicodedata.normalize("NFD", text)
    assert segmenter.split([text, decomposed]) == [words, *in_form("NFD", [words])]
    expected, found = segmenter.boundaries([text, decomposed])
    is_mark = np.array([character == "\u3099" for character in decomposed])
    assert found.words[~is_mark] == pytest.approx(expected.words)
    assert not found.words[is_mark].any()


def test_a_corpus_of_jamo_keeps_them_apart_and_finds_listed_phrases():
    [names, others] = in_form("NFD", [["철", "민", "준", "솔"], ["밥", "물", "산", "길", "집"]])
    sentences = [list(word) for word in names[:3] + others]
    labels = [["B-PER", "I-PER", "I-PER"]] * 3 + [["O"] * 3] * 5
    tagger = zengo.Tagger(gazetteer=set(names)).fit(sentences * 4, labels * 4)
    assert tagger.predict(names[3:]) == labels[:1]


def test_predictions_may_be_in_the_other_form(tmp_path):
    (tmp_path / "gold").write_text("vio O\njosé B-PER\n", "utf-8")
    (tmp_path / "predicted").write_text("vio O\njose\u0301 B-PER\n", "utf-8")
    assert zengo.evaluate_predictions(tmp_path / "predicted", gold=tmp_path / "gold")["f1"] == 1
