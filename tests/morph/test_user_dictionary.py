"""User dictionaries: their formats, their blanks, and their effect against MeCab's."""

import pickle

import ipadic
import pytest

import zengo
from tests.support.mecab import (
    assert_as_mecab,
    build_with_mecab,
    mecab_tagger,
    random_texts,
    surfaces,
    written,
)

FILES_WITH_BLANKS = {
    "plain": "猫に犬,,,,名詞,固有名詞,*,*,*,*,X\nice cream,,,,名詞,一般,*,*,*,*,X\n",
    "spreadsheet": "\ufeffword;left id;right id;cost\r\n"
    "猫に犬;;;;名詞;固有名詞;*;*;*;*;X;;\r\n;;;\r\n"
    "ice cream;;;;名詞;*;*;*;*;*;X",
    "tabs": '"猫に犬"\t-1\t-1\t\t名詞\t*\t*\t*\t*\t*\tX\n\n'
    "ice cream\t1\t1\t-900\t名詞\t*\t*\t*\t*\t*\tX \n",
    "word list": "猫に犬\nice cream\n",
}


def context_ids(analyzer, word, folder):
    """Return the left and the right id of a word, which the analyser must keep whole."""
    (folder / "word.txt").write_text(word, encoding="utf-8")
    _bos, line, _eos = written(analyzer, folder / "word.txt", output_format="dump").splitlines()
    right_id, left_id = line.split()[5:7]
    return int(left_id), int(right_id)


@pytest.mark.parametrize("rows", FILES_WITH_BLANKS.values(), ids=FILES_WITH_BLANKS)
def test_words_with_blank_costs_win(rows, tiny, tmp_path):
    (tmp_path / "user.csv").write_text(rows, encoding="utf-8", newline="")
    for dictionary in (tiny, None):
        analyzer = zengo.Analyzer(dictionary, [tmp_path / "user.csv"])
        tokens = analyzer("猫に犬とice cream")
        assert surfaces(tokens) == ["猫に犬", "と", "ice cream"]
        assert {token.lemma for token in tokens[::2]} in ({"X"}, {"猫に犬", "ice cream"})
        assert pickle.loads(pickle.dumps(analyzer))("猫に犬") == tokens[:1]


def test_blank_ids_follow_the_dictionarys_rules(tiny, tmp_path):
    (tmp_path / "user.csv").write_text("ね,,,5,助詞,新種\n", encoding="utf-8")
    assert context_ids(zengo.Analyzer(tiny, tmp_path / "user.csv"), "ね", tmp_path) == (2, 0)


def test_without_rules_blank_ids_are_those_of_words_with_the_same_tag(tmp_path):
    row = "ググる,,,5,動詞,自立,*,*,五段・ラ行,基本形\n"
    (tmp_path / "user.csv").write_text(row, encoding="utf-8")
    analyzer = zengo.Analyzer(None, tmp_path / "user.csv")
    assert context_ids(analyzer, "ググる", tmp_path) == context_ids(analyzer, "走る", tmp_path)


def test_given_costs_and_their_ties_act_as_in_mecab(tmp_path):
    words = [("日本", 3000), ("あい", 4000), ("あい", 4000), ("たの", 2000)]
    rows = [f"{word},1285,1285,{cost},名詞,{number}" for number, (word, cost) in enumerate(words)]
    source = tmp_path / "user.csv"
    compiled = tmp_path / "user.dic"
    source.write_text("\n".join(rows), encoding="utf-8")
    build_with_mecab(f"mecab-dict-index -d {ipadic.DICDIR} -u {compiled} -f utf8 -t utf8 {source}")
    tagger = mecab_tagger(ipadic.DICDIR, f"-u {compiled}")
    for path in (source, compiled):
        assert_as_mecab(zengo.Analyzer(None, path), tagger, random_texts(500))
