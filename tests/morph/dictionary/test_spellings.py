"""Words that a dictionary has in another Unicode form than the text's."""

import unicodedata

import ipadic
import pytest

import zengo
from tests.support.mecab import assert_as_mecab, build_with_mecab, mecab_tagger, surfaces
from tests.support.miniature import FILES, write_dictionary


def nfd(text):
    return unicodedata.normalize("NFD", text)


def ipadic_row(word, lemma, cost=-3000):
    return f"{word},1285,1285,{cost},名詞,固有名詞,*,*,*,*,{lemma}\n"


@pytest.mark.parametrize("name", ["listed.csv", "full.csv", "full.dic"])
def test_a_user_word_in_nfd_is_found_in_either_form(name, tmp_path):
    word = "がぎと犬ぱ"
    (tmp_path / "listed.csv").write_text(nfd(word), encoding="utf-8")
    (tmp_path / "full.csv").write_text(nfd(ipadic_row(word, word)), encoding="utf-8")
    if name == "full.dic":
        build_with_mecab(f"x -d {ipadic.DICDIR} -u {tmp_path}/full.dic {tmp_path}/full.csv")
    analyzer = zengo.Analyzer(None, tmp_path / name)
    for text in (word, nfd(word)):
        assert [(token.surface, token.lemma) for token in analyzer(text)] == [(text, text)]


def test_a_source_word_in_nfd_is_found_and_compiled(tmp_path):
    words = FILES["words.csv"] + nfd("がと犬,1,1,0,名詞\n")
    analyzer = zengo.Analyzer(write_dictionary(tmp_path / "source", **{"words.csv": words}))
    assert surfaces(analyzer("がと犬")) == ["がと犬"]
    analyzer.save(tmp_path / "compiled")
    assert_as_mecab(analyzer, mecab_tagger(tmp_path / "compiled"), ["がと犬", nfd("がと犬")])


def test_variant_kanji_and_words_listed_in_both_forms_stay_as_in_mecab(tmp_path):
    rows = [
        ipadic_row("\ufa19と犬", "variant", cost=-9000),
        ipadic_row(nfd("がと犬"), "apart", cost=-9000),
        ipadic_row("がと犬", "joined"),
        ipadic_row("ぎと猫", "nfc"),
    ]
    (tmp_path / "user.csv").write_text("".join(rows), encoding="utf-8")
    build_with_mecab(f"x -d {ipadic.DICDIR} -u {tmp_path}/user.dic {tmp_path}/user.csv")
    tagger = mecab_tagger(ipadic.DICDIR, f"-u {tmp_path}/user.dic")
    texts = ["\ufa19と犬", "\u795eと犬", nfd("がと犬"), "がと犬", "ぎと猫", nfd("ぎと猫")]
    assert_as_mecab(zengo.Analyzer(None, tmp_path / "user.csv"), tagger, texts)


def test_normalising_finds_user_words_whatever_their_form(tmp_path):
    words = ["ＡＢと犬", "ｶﾞと猫", nfd("ぎと鳥"), "ぐと馬"]
    (tmp_path / "user.csv").write_text("\n".join([*words, "\u3000"]), encoding="utf-8")
    analyzer = zengo.Analyzer(None, tmp_path / "user.csv", normalize=True)
    for word in words:
        normal = unicodedata.normalize("NFKC", word)
        assert analyzer.split([word, nfd(word), normal]) == [[normal]] * 3
