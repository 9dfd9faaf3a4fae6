"""Scoring analyses by span, against counts made from the definition."""

import json

import pytest

import zengo
from tests.support.analysed_corpora import NOUN, SENTENCES, as_conllu, write_corpus
from tests.support.commands import command
from zengo.morph.evaluation.scores import score_predictions


def test_each_level_asks_for_more_of_the_tag(tmp_path):
    write_corpus(tmp_path / "gold", SENTENCES[:1])
    # Of three words, against four in the gold, two have the right span and one the right tag.
    write_corpus(tmp_path / "guess", [[("にわとり", NOUN), ("と", "助詞,並立助詞"), ("犬", NOUN)]])
    levels = json.loads(command(tmp_path, "eval gold --predictions guess --json"))["levels"]
    f1 = {level: scores["f1"] for level, scores in levels.items()}
    assert f1 == pytest.approx({"segmentation": 4 / 7, "pos": 4 / 7, "pos2": 2 / 7, "tag": 2 / 7})


def test_only_a_tag_in_conllu_may_stop_short(tmp_path):
    gold = [[("犬", NOUN)]]
    guess = write_corpus(tmp_path / "guess", [[("犬", f"{NOUN},動物")]])
    in_mecab = score_predictions(write_corpus(tmp_path / "a", gold), guess)["levels"]
    in_conllu = score_predictions(write_corpus(tmp_path / "b", gold, as_conllu), guess)["levels"]
    assert (in_mecab["pos2"]["f1"], in_mecab["tag"]["f1"]) == (1, 0)
    assert in_conllu["tag"]["f1"] == 1


@pytest.mark.parametrize(
    ("guess", "message"),
    [
        (SENTENCES[:2], "1 gold sentences but 2 predicted"),
        (SENTENCES[1:2], "sentence 1: the predicted words do not spell"),
        ([SENTENCES[0][:-1]], "sentence 1: the predicted words do not spell"),
        ([], "there are no analysed sentences"),
    ],
)
def test_predictions_of_other_sentences_are_refused(guess, message, tmp_path):
    gold = write_corpus(tmp_path / "gold", SENTENCES[:1])
    with pytest.raises(zengo.InputError, match=message):
        score_predictions(gold, write_corpus(tmp_path / "guess", guess))


def test_a_corpus_in_two_formats_is_refused(analyzer, tmp_path):
    write_corpus(tmp_path / "a", SENTENCES)
    write_corpus(tmp_path / "b", SENTENCES, as_conllu)
    with pytest.raises(zengo.InputError, match="different formats"):
        analyzer.evaluate(tmp_path)
