"""The double-array trie, against a dict and a plain reading of its cells."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from zengo.base.strings import Strings
from zengo.morph.dictionary.trie import build_trie, trie_items

WORDS = st.text("ab犬猫😀", min_size=1, max_size=5)


def look_up(cells, word):
    """Return a word's value, or None, by the rules of MeCab's double array."""
    base, _ = cells[0]
    for byte in word.encode():
        next_base, check = cells[base + byte + 1]
        if check != base:
            return None
        base = next_base
    stored, check = cells[base]
    return -1 - stored if check == base and stored < 0 else None


@given(st.sets(WORDS, min_size=1, max_size=60), st.lists(WORDS, max_size=10))
def test_a_trie_holds_just_its_keys(words, other_words):
    keys = sorted(words, key=str.encode)
    values = {key: 256 * number + 1 for number, key in enumerate(keys)}
    cells = build_trie(Strings.of(keys), np.array(list(values.values())))
    rows = cells.tolist()
    for word in (*keys, *other_words):
        assert look_up(rows, word) == values.get(word)

    items = trie_items(cells)
    assert dict(zip(items.keys.tolist(), items.values.tolist(), strict=True)) == values
