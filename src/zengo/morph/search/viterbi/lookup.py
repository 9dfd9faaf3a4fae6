"""The parts of the kernel that read a text: its characters, and the known surfaces in it.

Booleans are combined with `&` and `|`, and added to counts, to keep these loops free of branches.
"""

from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import prefetch
from zengo.morph.dictionary.characters import CLASS_BITS, CODE_LIMIT
from zengo.morph.dictionary.trie import BASE, CHECK, COUNT_BITS, EMPTY_TRIE_CELLS
from zengo.morph.search.marks import BREAK, JOIN, UNMARKED
from zengo.morph.search.viterbi.workspace import (
    FULL,
    IDEOGRAPH_INFO,
    NONE,
    PICTOGRAPH_INFO,
    Workspace,
)

#: In UTF-8, the least first byte of a character of two, three and four bytes.
_LEAD_OF_TWO = 0xC0
_LEAD_OF_THREE = 0xE0
_LEAD_OF_FOUR = 0xF0
#: Kanji are these code points, the iteration mark 々, and all of U+20000 to U+3FFFF.
_FIRST_KANJI = 0x3400
_LAST_KANJI = 0x9FFF
_ITERATION_MARK = 0x3005


@helper
def decode_text(data: Array, start: int, end: int, rules: Array, characters: Array) -> int:
    """Fill a record for each character of `data[start:end]`, and return their number.

    One more record stands for the end of the text.
    """
    length = 0
    kanji_count = 0
    while True:
        character = characters[np.uint64(length)]
        character.offset = start
        character.kanji_before = kanji_count
        character.info = 0
        character.mark = UNMARKED
        character.boundary_cost = 0
        character.ending_node = NONE
        if start >= end:
            character.mark = BREAK
            return length

        code: Any = np.int64(data[np.uint64(start)])
        n_bytes = 1
        if code >= _LEAD_OF_TWO:
            n_bytes = 2 + (code >= _LEAD_OF_THREE) + (code >= _LEAD_OF_FOUR)
            code &= 0x7F >> n_bytes  # The first byte's share. Each later byte brings six bits.
            for byte in range(1, n_bytes):
                code = (code << 6) | (data[np.uint64(start + byte)] & 0x3F)

        is_astral_kanji = (code >> 17) == 1  # That is, from U+20000 to U+3FFFF.
        if code < CODE_LIMIT:
            info_index = code
        else:
            info_index = IDEOGRAPH_INFO if is_astral_kanji else PICTOGRAPH_INFO
        character.info = rules[info_index]
        is_basic_kanji = (code >= _FIRST_KANJI) & (code <= _LAST_KANJI)
        kanji_count += is_basic_kanji | (code == _ITERATION_MARK) | is_astral_kanji
        start += n_bytes
        length += 1


@helper
def continues_run(characters: Array, position: int, earlier: int) -> bool:
    """Return whether an unknown word that has the earlier character may go on with this one."""
    character = characters[np.uint64(position)]
    shared_classes = character.info & characters[np.uint64(earlier)].info & CLASS_BITS
    return bool((shared_classes != 0) & (character.mark & BREAK == 0))


@helper
def match_surfaces(
    work: Workspace, starts: range, trie: Array, entries: Array, flag: int, n_matches: int
) -> int:
    """List a trie's surfaces that start at these positions, with the flag set in their values.

    Return the new number of matches, or FULL. One walk down the trie begins at each position. The
    walks take a character each in turn, and no branch depends on what they meet, so their cache
    misses overlap. A walk that has failed still reads a cell, which is clamped to the trie.
    """
    characters = work.characters
    scratch = work.scratch
    last_cell = np.uint64(len(trie) - 1)
    n_walks = len(starts) if len(trie) > EMPTY_TRIE_CELLS else 0
    for walk in range(n_walks):
        scratch[walk].walk_start = starts.start + walk
        scratch[walk].walk_base = trie[0, BASE]

    depth = 0
    while n_walks:
        if n_matches == FULL or n_matches + n_walks >= len(scratch):
            return FULL
        n_continuing = 0
        depth += 1
        for walk in range(n_walks):
            # Follow the bytes of the next character.
            start = scratch[walk].walk_start
            base = np.uint64(scratch[walk].walk_base)
            is_alive = True
            following = characters[np.uint64(start + depth)]
            for byte in range(characters[np.uint64(start + depth - 1)].offset, following.offset):
                cell = min(base + np.uint64(work.data[np.uint64(byte)]) + np.uint64(1), last_cell)
                is_alive &= np.uint32(trie[cell, CHECK]) == base
                base = np.uint64(np.uint32(trie[cell, BASE]))

            # See whether a surface ends here.
            leaf = min(base, last_cell) * np.uint64(is_alive)
            value = -1 - trie[leaf, BASE]
            is_match = (
                is_alive & (np.uint32(trie[leaf, CHECK]) == base) & (leaf == base) & (value > 0)
            )
            is_match &= following.mark & JOIN == 0
            prefetch(entries, (value >> COUNT_BITS) * entries.shape[1] * is_match)

            # The match and the walk are always written, but are kept only if the counts grow.
            match = scratch[np.uint64(n_matches)]
            match.match_end = start + depth
            match.match_value = value | flag
            match.next_match = characters[start].first_match
            characters[start].first_match = n_matches if is_match else match.next_match
            scratch[np.uint64(n_continuing)].walk_start = start
            scratch[np.uint64(n_continuing)].walk_base = base
            n_matches += is_match
            n_continuing += is_alive & (following.mark & BREAK == 0)
        n_walks = n_continuing
    return n_matches
