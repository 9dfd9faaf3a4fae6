"""A tagger's answers do not depend on the Unicode form of its training data or of its input."""

import unicodedata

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
