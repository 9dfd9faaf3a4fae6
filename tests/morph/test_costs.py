"""Learning a dictionary's costs, scoring analyses, and tagging from KNP files."""

import json
import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import zengo
from tests.morph.test_analyzer import assert_as_mecab, mecab, random_texts, surfaces
from tests.support.commands import command
from tests.support.miniature import FILES, write_dictionary
from zengo.base.shards import Workers
from zengo.morph.evaluation.gold import Gold
from zengo.morph.training.fitting import _Problem

NOUN, PARTICLE = "名詞,一般", "助詞,格助詞"
SENTENCES = [
    [("にわ", NOUN), ("とり", NOUN), ("と", PARTICLE), ("犬", NOUN)],
    [("猫", NOUN), ("に", PARTICLE), ("にわ", NOUN), ("とり", NOUN)],
    [("大図書館", NOUN), ("に", PARTICLE), ("猫", NOUN)],
    [("犬", NOUN), ("ほえる", "動詞,自立")],
]
KNP = """# S-ID:1
* 1D
+ 1D <NE:LOCATION:京都>
京都 きょうと 京都 名詞 6 地名 4 * 0 * 0 NIL
に に に 助詞 9 格助詞 1 * 0 * 0 NIL
* -1D
+ -1D
行く いく 行く 動詞 2 * 0 子音動詞カ行促音便形 3 基本形 2 NIL
* * * 特殊 1 記号 5 * 0 * 0 NIL
EOS
* -1D
+ -1D
山田 やまだ 山田 名詞 6 人名 5 * 0 * 0 NIL <NE:PERSON:head>
太郎 たろう 太郎 名詞 6 人名 5 * 0 * 0 NIL <NE:PERSON:tail>
\u3000 \u3000 \u3000 特殊 1 空白 6 * 0 * 0 NIL
EOS
"""


def as_mecab(sentences):
    return "".join(
        "".join(f"{x}\t{tag},*,*,*,*,{x}\n" for x, tag in each) + "EOS\n" for each in sentences
    )


def as_conllu(sentences):
    row = "{}\t{}\t_\tX\t{}\t_\t0\tdep\t_\tSpaceAfter=No\n".format
    return "".join(
        "".join(row(n, x, tag.replace(",", "-")) for n, (x, tag) in enumerate(each, 1)) + "\n"
        for each in sentences
    )


@pytest.fixture
def folder(tmp_path):
    write_dictionary(tmp_path / "tiny")
    (tmp_path / "gold").write_text(as_mecab(SENTENCES * 5), encoding="utf-8")
    return tmp_path


@pytest.mark.parametrize("objective", ["likelihood", "f1"])
@pytest.mark.parametrize("from_scratch", [False, True])
@pytest.mark.parametrize("write", [as_mecab, as_conllu])
def test_training_learns_the_corpus_and_its_new_words(write, from_scratch, objective, folder):
    (folder / "gold").write_text(write(SENTENCES * 5), encoding="utf-8")
    stock = zengo.Analyzer(folder / "tiny")
    trained = stock.train(folder / "gold", from_scratch=from_scratch, objective=objective)
    assert stock.evaluate(folder / "gold")["levels"]["segmentation"]["f1"] < 0.7
    assert trained.evaluate(folder / "gold")["levels"]["tag"]["f1"] == 1
    assert trained.summary["new_words"] == 2
    trained.save(folder / "trained")
    assert_as_mecab(
        trained, mecab(folder / "trained"), random_texts(100, ["にわ", "とり", "ほえる", "鶏"])
    )
    assert zengo.load(folder / "trained").train(folder / "gold").summary["new_words"] == 0


def test_training_says_when_it_stops_before_converging(folder):
    stock = zengo.Analyzer(folder / "tiny")
    with pytest.warns(ConvergenceWarning, match="after 1 iteration"):
        assert not stock.train(folder / "gold", max_iterations=1).summary["converged"]
    with warnings.catch_warnings(action="error"):
        assert stock.train(folder / "gold", objective="f1").summary["converged"]


def test_an_analyser_that_normalises_learns_from_the_normal_form(folder):
    sentence = [("ｶﾞｲﾄﾞ", NOUN), ("と", PARTICLE), ("ﾎｴﾙ", "動詞,自立"), ("ｲﾇ", NOUN)]
    spaced = [("犬", NOUN), ("\u3000", "記号,空白"), ("猫", NOUN)]
    (folder / "gold").write_text(as_mecab([sentence, spaced] * 5), encoding="utf-8")
    trained = zengo.Analyzer(folder / "tiny", normalize=True).train(folder / "gold")
    assert surfaces(trained("ｶﾞｲﾄﾞとﾎｴﾙｲﾇ")) == ["ガイド", "と", "ホエル", "イヌ"]
    assert trained.summary["new_words"] == 3


def test_training_sees_the_unknown_words_that_the_analyser_will_make(folder):
    """With no limit on grouping, a long run is a candidate, and must be learnt to be wrong."""
    halves = [("a" * 15, NOUN), ("b" * 15, NOUN)]
    (folder / "gold").write_text(as_mecab([halves] * 16), encoding="utf-8")
    changes = {
        "words.csv": FILES["words.csv"]
        + "".join(f"{x},1,1,300,{NOUN},*,*,*,*,{x}\n" for x, _ in halves)
    }
    stock = zengo.Analyzer(write_dictionary(folder / "long", **changes), max_grouping=100)
    text = "a" * 15 + "b" * 15
    assert surfaces(stock(text)) == [text]
    assert surfaces(stock.train(folder / "gold")(text)) == ["a" * 15, "b" * 15]


def test_the_objectives_are_those_of_the_dictionary_that_the_weights_make(folder):
    (folder / "gold").write_text(as_mecab(SENTENCES[:2]), encoding="utf-8")
    stock, gold = zengo.Analyzer(folder / "tiny"), Gold.of(folder / "gold")
    problem = _Problem(stock.searcher, stock.fields, gold, True, Workers(1))
    rng = np.random.default_rng(0)
    weights = rng.integers(-100, 100, problem.features.size) / 100  # Costs are whole hundredths.
    analyzer, losses = zengo.Analyzer(problem.features.dictionary(weights)), np.zeros(2)
    for text, words in zip(gold.texts, SENTENCES, strict=False):
        ends = np.cumsum([len(word) for word, _ in words])
        truth = {(word, end) for (word, _), end in zip(words, ends, strict=True)}
        paths = analyzer.lattice(text).top(10_000)
        right = np.array(
            [sum((x.surface, x.end) in truth and not x.unknown for x in p) for p, _ in paths]
        )
        chances, f = np.array([p for _, p in paths]), 2 * right / [len(p) + 4 for p, _ in paths]
        losses += -np.log(chances[f == 1].sum()), 8 * (1 - chances @ f)
    for terms, expected in zip((problem.likelihood(), problem.errors()), losses, strict=True):
        loss, gradient = problem._evaluate(terms, weights)
        assert loss == pytest.approx(expected, abs=1e-3)
        step = 1e-4 * rng.normal(size=len(weights))
        rise = (
            problem._evaluate(terms, weights + step)[0]
            - problem._evaluate(terms, weights - step)[0]
        )
        assert rise / 2 == pytest.approx(gradient @ step, rel=1e-2)


def test_a_compiled_dictionary_with_no_feature_def_adapts_and_keeps_what_it_knew(tmp_path):
    words = [
        ("外国", NOUN),
        ("人", "名詞,接尾,一般"),
        ("参政", "名詞,サ変接続"),
        ("権", "名詞,接尾,一般"),
    ]
    lines = (
        f"{x}\t{(tag + ',*' * 5)[: len(tag) + 2 * (5 - tag.count(','))]},{x}\n" for x, tag in words
    )
    (tmp_path / "gold").write_text(("".join(lines) + "EOS\n") * 9, encoding="utf-8")
    stock = zengo.Analyzer()
    adapted = stock.train(tmp_path / "gold")
    assert (
        surfaces(stock("外国人参政権"))
        != surfaces(adapted("外国人参政権"))
        == [x for x, _ in words]
    )
    assert adapted("今日は良い天気ですね。") == stock("今日は良い天気ですね。")
    (tmp_path / "gold").write_text(KNP, encoding="utf-8")
    with pytest.raises(zengo.InputError, match="the corpus's tag set"):
        stock.train(tmp_path / "gold")


def test_the_commands_train_and_score_by_span(folder):
    command(folder, "train gold --model morph -d tiny --dev gold -o trained")
    assert json.loads(command(folder, "eval trained gold --json"))["levels"]["tag"]["f1"] == 1
    assert "choose another" in command(folder, "train gold --model morph -d tiny -o tiny", status=1)
    (folder / "one").write_text(as_mecab(SENTENCES[:1]), encoding="utf-8")
    guess = [("にわとり", NOUN), ("と", "助詞,並立助詞"), ("犬", NOUN)]
    (folder / "guess").write_text(as_mecab([guess]), encoding="utf-8")
    levels = json.loads(command(folder, "eval one --predictions guess --json"))["levels"]
    assert [x["f1"] for x in levels.values()] == pytest.approx([4 / 7, 4 / 7, 2 / 7, 2 / 7])


def test_knp_files_give_bunsetsu_and_entities(tmp_path):
    (tmp_path / "corpus").mkdir()
    (tmp_path / "corpus" / "a.knp").write_text("\ufeff" + KNP, encoding="utf-8", newline="\r\n")
    first, second = zengo.read(tmp_path / "corpus")
    assert [x[0] for x in first.labels] == [*"BIBI"]
    assert (first.tokens[3], first.columns[2][2], second.tokens[2]) == ("*", "基本形", "\u3000")
    entities = [x.labels for x in zengo.read(tmp_path / "corpus", column="ne")]
    assert entities == [["B-LOCATION", "O", "O", "O"], ["B-PERSON", "I-PERSON", "O"]]
    (tmp_path / "bad.knp").write_text(KNP.replace("に に に", "に"), encoding="utf-8")
    with pytest.raises(zengo.InputError, match="line 5"):
        zengo.read(tmp_path / "bad.knp")


def test_raw_text_goes_through_analyser_and_tagger_in_one_call(tmp_path):
    (tmp_path / "train.knp").write_text(KNP * 9, encoding="utf-8")
    command(tmp_path, "train train.knp --column ne -o model")
    assert json.loads(command(tmp_path, "eval model train.knp --json"))["f1"] == 1
    line = json.loads(command(tmp_path, "tag model -d jumandic", "京都に行く\n"))
    assert [(x["text"], x["label"], x["offsets"]) for x in line["spans"]] == [
        ("京都", "LOCATION", [0, 2])
    ]
    tagger = zengo.load(tmp_path / "model")
    texts = ["山田太郎", "京都"]
    assert tagger.with_analyzer(zengo.Analyzer("jumandic")).predict(texts)[0] == [
        "B-PERSON",
        "I-PERSON",
    ]
    with pytest.raises(zengo.InputError, match="use a JUMAN dictionary"):
        tagger.with_analyzer(zengo.Analyzer())
