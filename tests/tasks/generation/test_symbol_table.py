"""A generator's vocabulary, and its guess between words and characters."""

import pytest

from zengo.nn.decoding.decoder import END, UNKNOWN
from zengo.tasks.generation.symbol_table import SymbolTable


@pytest.mark.parametrize(
    ("text", "level"), [("the cat sat on the mat", "words"), ("猫がマットに座った。", "characters")]
)
def test_text_without_spaces_is_read_by_character_and_spelt_back(text, level):
    table = SymbolTable.learn([text], "auto", min_count=None)
    assert table.level == level
    two_lines = f"{text}\n{text}"
    assert table.decode(table.encode(two_lines)) == two_lines


def test_common_words_come_first_and_rare_ones_are_unknown():
    table = SymbolTable.learn(["a b b", "b a c"], "words", min_count=2)
    assert table.tokens == ["\n", "<unk>", "b", "a"]
    assert table.encode("a c\r\n") == [3, UNKNOWN, END]


@pytest.mark.parametrize(("repeats", "is_kept"), [(100, True), (60_000, False)])
def test_by_default_only_a_large_corpus_drops_words_seen_once(repeats, is_kept):
    table = SymbolTable.learn(["a " * repeats + "rare"], "words", min_count=None)
    assert ("rare" in table.tokens) == is_kept
