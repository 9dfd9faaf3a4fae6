"""The HMM tagger: unknown words, EM on unlabelled text, and partial labels."""

import pytest

import zengo
from tests.support.commands import command
from tests.support.synthetic import column_text, entity_corpus


def test_unknown_words_are_guessed_by_their_form_and_pairs_are_counted(tmp_path):
    noun_first = [[f"{stem}ness", f"{stem}ed"] for stem in ("a", "bo", "cu", "di", "fe")]
    verb_first = [sentence[::-1] for sentence in noun_first]
    labels = [["N", "V"]] * 5 + [["V", "N"]] * 5
    tagger = zengo.Tagger("hmm").fit(noun_first + verb_first, labels)
    tagger.save(tmp_path / "model")

    new = [["zoned", "zaniness"], [], ["Q", "zaniness", "zoned"]]
    assert zengo.load(tmp_path / "model").confidences(new) == tagger.confidences(new)
    assert tagger.predict(new)[:2] == [["V", "N"], []]
    [every_labelling] = tagger.top(new[2:], 8)
    expected = sum(p * "".join(labelling).count("NV") for labelling, p in every_labelling)
    assert tagger.count(new[2:], "V", after="N").mean == pytest.approx(expected)


def test_em_on_unlabelled_text_teaches_new_words(tmp_path):
    tokens = [["the", "cat"], ["we", "run"], ["cat"], ["run"]] * 5
    labels = [["D", "N"], ["P", "V"], ["N"], ["V"]] * 5
    (tmp_path / "train").write_text(column_text(tokens, labels))
    (tmp_path / "text").write_text("the wug the wug\nwe blick we blick\nthe wug\n" * 9)
    command(tmp_path, "train train --model hmm --unlabelled-text text -o model")
    assert zengo.load(tmp_path / "model").predict([["wug"], ["blick"]]) == [["N"], ["V"]]
    assert "hmm tagger" in command(tmp_path, "inspect model")


def test_spans_are_learnt_from_extra_columns_and_partial_labels():
    def with_parity_column(sentences):
        return [[(word, str(len(word) % 2)) for word in sentence] for sentence in sentences]

    tokens, labels = entity_corpus(200)
    partial_labels = [
        [None if (s + t) % 4 == 0 else label for t, label in enumerate(sentence)]
        for s, sentence in enumerate(labels)
    ]
    dev_tokens, dev_labels = entity_corpus(20, seed=1)
    dev = with_parity_column(dev_tokens), dev_labels
    tagger = zengo.Tagger("hmm").fit(with_parity_column(tokens), partial_labels, dev=dev)
    assert tagger.evaluate(*dev)["f1"] == 1
