"""Raw text, and the short texts that look like rows."""

import json

import pytest

import zengo
from tests.support.case_files import CASES
from tests.support.commands import command, write_files

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


def test_two_words_a_line_are_raw_text(tmp_path):
    command(tmp_path, f"train {CASES}/plain.txt -o model")
    lines = command(tmp_path, f"tag model {CASES}/two_words.txt").splitlines()
    assert [len(json.loads(line)["predicted"]) for line in lines] == [2] * 5


def test_each_line_is_split_into_tokens(reading):
    first, second = reading("Hello, wide (new) world!\n\nIt costs $3.50 now, I think.\n")
    assert first.tokens == ["Hello", ",", "wide", "(", "new", ")", "world", "!"]
    assert first.offsets[:3] == [(0, 5), (5, 6), (7, 11)]
    assert second.tokens[2:4] == ["$", "3.50"]
    assert [len(s) for s in reading("Four words are here\nand four more here\n")] == [4, 4]


@pytest.mark.parametrize(
    ("text", "lengths"),
    [
        ("I LOVE NY\n", [3]),
        ("Buy a U-Boat\nTake the S-Bahn\n", [3, 3]),
        ("Boston MA\nAustin TX\nMiami FL\n", [2, 2, 2]),
        ("1\tAnna lives in Oslo.\n2\tBo likes Lima.\n", [5, 4]),
        ("Hello, Anna\nBye, Bo\n", [3, 3]),
        ("Anna\nlives\n\nOslo\n", [2, 1]),
        ("Yes\nNo\nYes\nOslo\nAnna has lived in Oslo for years\n", [1, 1, 1, 1, 7]),
    ],
)
def test_every_word_of_a_short_text_is_tagged(text, lengths, tagger, tmp_path):
    write_files(tmp_path, {"f": text})
    assert [*map(len, tagger.predict(tmp_path / "f"))] == lengths


@pytest.mark.parametrize("text", ["He said , it is low .\n", "It costs $ 5 or so\n", "a b c X d\n"])
def test_a_word_that_is_also_a_tag_does_not_make_a_text_a_row(text, tmp_path):
    tagger = zengo.Tagger().fit([["word", "other", *",$."]], [[*"XX,$."]])
    write_files(tmp_path, {"f": text})
    assert [*map(len, tagger.predict(tmp_path / "f"))] == [len(text.split())]
