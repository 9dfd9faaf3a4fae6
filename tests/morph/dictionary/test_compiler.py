"""Compiling sources: the result against MeCab, and the faults that sources may have."""

import pickle

import pytest

import zengo
from tests.support.mecab import assert_as_mecab, mecab_tagger, random_texts
from tests.support.miniature import FILES, write_dictionary


@pytest.mark.parametrize("charset", ["utf-8", "euc-jp", "shift-jis"])
def test_sources_compile_to_what_mecab_loads(charset, tmp_path):
    analyzer = zengo.Analyzer(write_dictionary(tmp_path / "source", charset))
    assert analyzer("犬,")[1].lemma == ","
    analyzer.save(tmp_path / "compiled")
    texts = random_texts(300, ["にわ", "とり", "に", "犬", "鶏", "ab", " ", ",", "わ", "？"])
    assert_as_mecab(analyzer, mecab_tagger(tmp_path / "compiled"), texts)
    for copy in (zengo.load(tmp_path / "compiled"), pickle.loads(pickle.dumps(analyzer))):
        assert copy.analyze(texts) == analyzer.analyze(texts)
    assert (tmp_path / "compiled" / "COPYING").exists()
    with pytest.raises(OSError, match="did not write"):
        analyzer.save(tmp_path / "source")


def test_compile_merges_users_words_and_never_replaces_its_input(tiny, tmp_path):
    (tmp_path / "user.csv").write_text("猫に犬\n", encoding="shift_jis")
    compiled = tmp_path / "compiled"
    zengo.Analyzer.compile(tiny, compiled, tmp_path / "user.csv", encoding="shift_jis")
    assert [node.surface for node in mecab_tagger(compiled)("猫に犬と")] == ["猫に犬", "と"]
    with pytest.raises(zengo.InputError, match="overwrite an input"):
        zengo.Analyzer.compile(compiled, compiled)


def test_an_encoding_given_to_compile_overrides_the_one_declared(tmp_path):
    dicrc = FILES["dicrc"].format(charset="utf-8")
    source = write_dictionary(tmp_path / "source", "euc-jp", dicrc=dicrc)
    with pytest.raises(zengo.InputError, match="not utf-8"):
        zengo.Analyzer.compile(source, tmp_path / "compiled")
    zengo.Analyzer.compile(source, tmp_path / "compiled", encoding="euc-jp")
    assert zengo.Analyzer(tmp_path / "compiled")("犬")[0].reading == "イヌ"


def test_sources_may_declare_one_charset_for_words_and_another_for_definitions(tmp_path):
    folder = write_dictionary(tmp_path / "mixed", "euc-jp")
    with (folder / "dicrc").open("a") as file:
        file.write("dictionary-charset = utf-8\n")
    for name in ("words.csv", "unk.def"):
        (folder / name).write_text(FILES[name], encoding="utf-8")
    analyzer = zengo.Analyzer(folder)
    assert analyzer("犬")[0].reading == "イヌ"
    assert analyzer.dictionary.definitions["left-id.def"] == FILES["left-id.def"]


@pytest.mark.parametrize(
    ("name", "added_lines", "message"),
    [
        ("words.csv", "鳥,1,2,0,名詞\n", "words.csv, line 10: the right id must be .* from 0 to 1"),
        ("words.csv", "鳥,1,1,40000,名詞\n", "line 10: the cost"),
        ("words.csv", "鳥,1,1\n", "line 10: 3 field"),
        ("words.csv", '"鳥,1,1,0,名詞\n', "line 10"),
        ("words.csv", "鳥,1,1,,名詞\n", "'鳥' has no cost"),
        ("words.csv", "鳥,,1,0,動詞\n", "'鳥' has a blank id"),
        pytest.param("words.csv", "鳥,1,1,0,名詞\n" * 256, "the limit is 255", id="homographs"),
        ("matrix.def", "2 0 0\n", "matrix.def, line 8"),
        ("matrix.def", "0 0\n", "matrix.def, line 8"),
        ("char.def", "0x30A1 KATAKANA\n", "char.def, line 10"),
        ("char.def", "GREEK 1 1 0\n", "no unknown word has the class GREEK"),
        ("dicrc", "nonsense\n", "dicrc, line 7"),
    ],
)
def test_faults_in_sources_name_their_place(name, added_lines, message, tmp_path):
    folder = write_dictionary(tmp_path / "bad", **{name: FILES[name] + added_lines})
    with pytest.raises(zengo.InputError, match=message):
        zengo.Analyzer(folder)


def test_a_row_that_ends_inside_a_character_is_named_or_skipped(tmp_path):
    folder = write_dictionary(tmp_path / "cut")
    (folder / "more.csv").write_bytes("鳥,1,1,0,名詞\n".encode() + b"\xe3\x81,1,1,0,x\n")
    with pytest.raises(zengo.InputError, match=r"more.csv, line 2: .*--skip-bad-rows"):
        zengo.Analyzer(folder)
    assert not zengo.Analyzer(folder, skip_bad_rows=True)("鳥")[0].unknown
