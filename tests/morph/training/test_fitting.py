"""Learning a dictionary's costs."""

import json
import warnings

import pytest
from sklearn.exceptions import ConvergenceWarning

import zengo
from tests.support.analysed_corpora import (
    KNP,
    NOUN,
    PARTICLE,
    SENTENCES,
    VERB,
    as_conllu,
    as_mecab,
    write_corpus,
)
from tests.support.commands import command
from tests.support.mecab import assert_as_mecab, mecab_tagger, random_texts, surfaces
from tests.support.miniature import FILES, write_dictionary


@pytest.mark.parametrize("objective", ["likelihood", "f1"])
@pytest.mark.parametrize("from_scratch", [False, True])
@pytest.mark.parametrize("as_text", [as_mecab, as_conllu])
def test_training_learns_the_corpus_and_its_new_words(
    as_text, from_scratch, objective, tiny, tmp_path
):
    gold = write_corpus(tmp_path / "gold", SENTENCES * 5, as_text)
    untrained = zengo.Analyzer(tiny)
    trained = untrained.train(gold, from_scratch=from_scratch, objective=objective)
    assert untrained.evaluate(gold)["levels"]["segmentation"]["f1"] < 0.7
    assert trained.evaluate(gold)["levels"]["tag"]["f1"] == 1
    assert trained.summary["new_words"] == 2

    trained.save(tmp_path / "trained")
    texts = random_texts(100, ["にわ", "とり", "ほえる", "鶏"])
    assert_as_mecab(trained, mecab_tagger(tmp_path / "trained"), texts)
    assert zengo.load(tmp_path / "trained").train(gold).summary["new_words"] == 0


def test_training_says_when_it_stops_before_converging(tiny, tmp_path):
    gold = write_corpus(tmp_path / "gold", SENTENCES * 5)
    untrained = zengo.Analyzer(tiny)
    with pytest.warns(ConvergenceWarning, match="after 1 iteration") as caught:
        assert not untrained.train(gold, max_iterations=1).summary["converged"]
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        assert untrained.train(gold, objective="f1").summary["converged"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"c2": -1}, "c2 must be"),
        ({"objective": "hinge"}, "objective must be one of"),
        ({"epochs": 3}, "has no option epochs"),
    ],
)
def test_options_are_checked_before_the_corpus_is_read(options, message, analyzer, tmp_path):
    with pytest.raises(zengo.InputError, match=message):
        analyzer.train(tmp_path / "missing", **options)


def test_an_analyser_that_normalises_learns_from_the_normal_form(tiny, tmp_path):
    half_width = [("ｶﾞｲﾄﾞ", NOUN), ("と", PARTICLE), ("ﾎｴﾙ", VERB), ("ｲﾇ", NOUN)]
    spaced = [("犬", NOUN), ("\u3000", "記号,空白"), ("猫", NOUN)]
    gold = write_corpus(tmp_path / "gold", [half_width, spaced] * 5)
    trained = zengo.Analyzer(tiny, normalize=True).train(gold)
    assert surfaces(trained("ｶﾞｲﾄﾞとﾎｴﾙｲﾇ")) == ["ガイド", "と", "ホエル", "イヌ"]
    assert trained.summary["new_words"] == 3


def test_training_sees_the_unknown_words_that_the_analyser_will_make(tmp_path):
    """With no limit on grouping, a long run is a candidate, and must be learnt to be wrong."""
    halves = ["a" * 15, "b" * 15]
    gold = write_corpus(tmp_path / "gold", [[(half, NOUN) for half in halves]] * 16)
    rows = [f"{half},1,1,300,{NOUN},*,*,*,*,{half}\n" for half in halves]
    changes = {"words.csv": FILES["words.csv"] + "".join(rows)}
    untrained = zengo.Analyzer(write_dictionary(tmp_path / "long", **changes), max_grouping=100)
    text = "".join(halves)
    assert surfaces(untrained(text)) == [text]
    assert surfaces(untrained.train(gold)(text)) == halves


def test_a_dictionary_with_no_feature_def_adapts_and_keeps_what_it_knew(analyzer, tmp_path):
    suffix = "名詞,接尾,一般"
    sentence = [("外国", NOUN), ("人", suffix), ("参政", "名詞,サ変接続"), ("権", suffix)]
    words = [word for word, _ in sentence]
    adapted = analyzer.train(write_corpus(tmp_path / "gold", [sentence] * 9))
    assert surfaces(analyzer("外国人参政権")) != words
    assert surfaces(adapted("外国人参政権")) == words
    assert adapted("今日は良い天気ですね。") == analyzer("今日は良い天気ですね。")


def test_a_corpus_with_another_tag_set_is_refused(analyzer, tmp_path):
    (tmp_path / "gold").write_text(KNP, encoding="utf-8")
    with pytest.raises(zengo.InputError, match="the corpus's tag set"):
        analyzer.train(tmp_path / "gold")


def test_the_commands_train_and_score(tmp_path):
    write_dictionary(tmp_path / "tiny")
    write_corpus(tmp_path / "gold", SENTENCES * 5)
    command(tmp_path, "train gold --model morph -d tiny --dev gold -o trained")
    assert json.loads(command(tmp_path, "eval trained gold --json"))["levels"]["tag"]["f1"] == 1
    error = command(tmp_path, "train gold --model morph -d tiny -o tiny", status=1)
    assert "choose another" in error
