"""A dictionary's settings against MeCab, and words in other Unicode forms."""

import pickle
import unicodedata

import ipadic
import pytest

import zengo
from tests.morph.test_analyzer import assert_as_mecab, build_with_mecab, mecab, surfaces
from tests.support.commands import command
from tests.support.miniature import FILES, write_dictionary
from zengo.morph.output.writers import Batch, Writer
from zengo.tasks.tagging.dictionaries import saved_tokeniser

TEXTS = ["にわとりと 犬", "abcdefghijkl鶏", ""]


def compiled(tmp_path, settings):
    """Return a compiled dictionary whose dicrc then had these lines added, in UTF-8."""
    folder = tmp_path / "compiled"
    zengo.Analyzer(write_dictionary(tmp_path / "source")).save(folder)
    (folder / "dicrc").write_bytes((FILES["dicrc"].format(charset="euc-jp") + settings).encode())
    return folder


def written(analyzer, text):
    """Return what `zengo analyze` writes."""
    writer = Writer(analyzer.searcher, analyzer.fields, None)
    if writer.needs_probabilities:
        return writer.write(analyzer.lattice(text).batch(None)).tobytes().decode()
    return writer.write(Batch(analyzer.prepared([text])())).tobytes().decode()


@pytest.mark.parametrize(
    "settings",
    [
        "max-grouping-size = 3\n",
        "max-grouping-size = many\n",
        "node-format = N\nunk-format = U\nbos-format = B\neos-format = E\neon-format = S\n",
        "nbest = 3\nlattice-level = 2\ntheta = 9\noutput-format-type = dump\n",
        "unk-feature = 未知,語 \nunk-feature = later\n",
        "  unk-feature = indented\n",
        "output-format-type = x\nnode-format-x = %m、 \nunk-format-x = %m\t\neos-format-x = %pc\n",
        "output-format-type = x\nnode-format-x = \u3000%m \nunk-format-x = ?\nbos-format-x = %s\n",
    ],
)
def test_a_dicrc_acts_as_in_mecab(settings, tmp_path):
    folder = compiled(tmp_path, settings)
    zengo.Analyzer(folder).save(tmp_path / "saved")
    tagger = mecab(folder)
    for analyzer in (zengo.Analyzer(folder), zengo.Analyzer(tmp_path / "saved")):
        assert_as_mecab(pickle.loads(pickle.dumps(analyzer)), tagger, TEXTS)
        for text in TEXTS:
            assert written(analyzer, text).rstrip() == tagger.parse(text)


def test_the_command_lists_every_word_and_ends_the_n_best(tmp_path):
    formats = "node-format-x = %m\\s\nunk-format-x = %m?\neos-format-x = |\neon-format-x = %L\n"
    for name, settings in {"all": "all-morphs = 1\n", "best": ""}.items():
        (tmp_path / name).mkdir()
        folder = compiled(tmp_path / name, settings + formats)
        output = command(tmp_path, f"analyze -d {folder} -O x -N 2", "にわとり")
        assert output == mecab(folder, "-O x").nbest("にわとり", 2)


def test_sources_may_declare_one_charset_for_words_and_another_for_definitions(tmp_path):
    folder = write_dictionary(tmp_path / "mixed", "euc-jp")
    with (folder / "dicrc").open("a") as file:
        file.write("dictionary-charset = utf-8\n")
    for name in ("words.csv", "unk.def"):
        (folder / name).write_text(FILES[name], encoding="utf-8")
    analyzer = zengo.Analyzer(folder)
    assert analyzer("犬")[0].reading == "イヌ"
    assert analyzer.dictionary.definitions["left-id.def"] == FILES["left-id.def"]


def nfd(text):
    return unicodedata.normalize("NFD", text)


ROW = "{},1285,1285,-3000,名詞,固有名詞,*,*,*,*,{}\n"


@pytest.mark.parametrize("name", ["listed.csv", "full.csv", "full.dic"])
def test_a_user_word_in_nfd_is_found_in_either_form(name, tmp_path):
    word = "がぎと犬ぱ"
    (tmp_path / "listed.csv").write_text(nfd(word), encoding="utf-8")
    (tmp_path / "full.csv").write_text(nfd(ROW.format(word, word)), encoding="utf-8")
    if name == "full.dic":
        build_with_mecab(f"x -d {ipadic.DICDIR} -u {tmp_path}/full.dic {tmp_path}/full.csv")
    analyzer = zengo.Analyzer(None, tmp_path / name)
    for text in (word, nfd(word)):
        assert [(x.surface, x.lemma) for x in analyzer(text)] == [(text, text)]


def test_a_source_word_in_nfd_is_found_and_compiled(tmp_path):
    words = FILES["words.csv"] + nfd("がと犬,1,1,0,名詞\n")
    analyzer = zengo.Analyzer(write_dictionary(tmp_path / "source", **{"words.csv": words}))
    assert surfaces(analyzer("がと犬")) == ["がと犬"]
    analyzer.save(tmp_path / "compiled")
    assert_as_mecab(analyzer, mecab(tmp_path / "compiled"), ["がと犬", nfd("がと犬")])


def test_variant_kanji_and_words_listed_in_both_forms_stay_as_in_mecab(tmp_path):
    words = {"\ufa19と犬": "variant", nfd("がと犬"): "apart", "がと犬": "joined", "ぎと猫": "nfc"}
    rows = "".join(ROW.format(*pair) for pair in words.items())
    (tmp_path / "user.csv").write_text(rows.replace("-3000", "-9000", 2), encoding="utf-8")
    build_with_mecab(f"x -d {ipadic.DICDIR} -u {tmp_path}/user.dic {tmp_path}/user.csv")
    tagger = mecab(ipadic.DICDIR, f"-u {tmp_path}/user.dic")
    texts = [*words, "\u795eと犬", nfd("ぎと猫")]
    assert_as_mecab(zengo.Analyzer(None, tmp_path / "user.csv"), tagger, texts)


def test_normalising_finds_user_words_whatever_their_form(tmp_path):
    words = ["ＡＢと犬", "ｶﾞと猫", nfd("ぎと鳥"), "ぐと馬"]
    (tmp_path / "user.csv").write_text("\n".join([*words, "\u3000"]), encoding="utf-8")
    analyzer = zengo.Analyzer(None, tmp_path / "user.csv", normalize=True)
    for word in words:
        normal = unicodedata.normalize("NFKC", word)
        assert analyzer.split([word, nfd(word), normal]) == [[normal]] * 3


def test_what_zengo_0_2_saved_is_analysed_as_it_was(tmp_path):
    """The record and the words are those that 0.2.0 gave for these files."""
    changes = {
        "dicrc": FILES["dicrc"] + "max-grouping-size = 3\nunk-feature = 未知\n",
        "unk.def": FILES["unk.def"].replace("500", "50"),
    }
    folder = write_dictionary(tmp_path / "source", **changes)
    (tmp_path / "user.csv").write_text(nfd("abcdefgh\nがと犬"), encoding="utf-8")
    today = zengo.Analyzer(folder, tmp_path / "user.csv")
    arguments = today.origin | today.searcher.rules._asdict() | {"normalize": False, "fields": None}
    record = {"arguments": arguments, "fingerprint": 930098538}
    text = "ijklmnop がと犬abcdefgh"
    words = ["i", "j", "k", "l", "mnop", "がと", "犬", "abcdefgh"]
    assert surfaces(today(text)) == ["ijklmnop", "がと犬", "abcdefgh"]

    loaded = saved_tokeniser({"dictionary": record, "columns": 4, "added_columns": 3})
    moved = loaded.with_analyzer(today)
    for tokeniser in (loaded, moved, saved_tokeniser(moved._own_settings())):
        [sentence] = tokeniser.split([text])
        assert (sentence.tokens, set(sentence.columns[0])) == (words, {"名詞"})

    unpickled = zengo.Analyzer.__new__(zengo.Analyzer)
    unpickled.__setstate__({k: v for k, v in today.__getstate__().items() if k != "revision"})
    assert [(x.surface, x.pos) for x in unpickled("ijklm")] == [("i", "名詞"), ("jklm", "名詞")]
