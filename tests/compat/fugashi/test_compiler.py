"""The adapter's `build_dictionary`, against MeCab's compiler."""

import ipadic
import pytest

from tests.support.mecab import build_with_mecab, ipadic_taggers, mecab_tagger
from tests.support.miniature import write_dictionary_for_mecab
from zengo.compat import fugashi as adapter


@pytest.fixture
def user_command(tmp_path):
    """The arguments that compile a user dictionary, less the name of its file."""
    source = tmp_path / "words.csv"
    source.write_text("猫に犬,1285,1285,10,名詞,新語\n", encoding="shift_jis")
    return f"x -d {ipadic.DICDIR} -f shift-jis -t utf8 {source} -u {tmp_path}/"


def test_a_user_dictionary_is_built_as_mecab_builds_it(user_command, tmp_path):
    adapter.build_dictionary(user_command + "ours.bin")
    build_with_mecab(user_command + "theirs.bin")
    ours, theirs = ipadic_taggers(f"-u '{tmp_path}/ours.bin, {tmp_path}/theirs.bin'")
    assert ours.dictionary_info == theirs.dictionary_info
    for name in ("ours.bin", "theirs.bin"):
        for tagger in ipadic_taggers(f"-u {tmp_path / name}"):
            assert tagger.parse("猫に犬") == "猫に犬\t名詞,新語\nEOS"


def test_a_user_dictionary_replaces_only_another(user_command, tmp_path):
    for _ in range(2):
        adapter.build_dictionary(user_command + "user.dic")
    with pytest.raises(RuntimeError, match="overwrite an input"):
        adapter.build_dictionary(user_command + "words.csv")
    (tmp_path / "notes.txt").write_text("Not a dictionary.")
    with pytest.raises(RuntimeError, match="will not be replaced"):
        adapter.build_dictionary(user_command + "notes.txt")


def test_a_system_dictionary_is_built_as_mecab_builds_it(tmp_path):
    ours = write_dictionary_for_mecab(tmp_path / "ours")
    theirs = write_dictionary_for_mecab(tmp_path / "theirs")
    adapter.build_dictionary(f"x -d {ours} -o {ours} -f euc-jp -t utf8")
    build_with_mecab(f"x -d {theirs} -o {theirs} -f euc-jp -t utf8")
    text = "にわとりと犬ab鶏"
    assert mecab_tagger(ours, "-Odump").parse(text) == mecab_tagger(theirs, "-Odump").parse(text)
