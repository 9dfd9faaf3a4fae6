"""MeCab's search as one kernel: look up the words at each position, and keep each one's best way
back. Positions count characters.

MeCab gives a tie to the word that starts latest, and then to the first of the system's, the
users' and the unknown ones. Nodes are made in the opposite order, so the latest node wins.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import prefetch
from zengo.morph.dictionary.characters import (
    CLASSES,
    CODES,
    GROUP,
    INVOKE,
    LENGTH_SHIFT,
    MAIN_SHIFT,
)
from zengo.morph.dictionary.lexicon import COST, LEFT, RIGHT
from zengo.morph.dictionary.trie import BASE, CHECK, EMPTY_TRIE

#: A word found: it follows the word that ends at ORIGIN, and any spaces before its START.
ORIGIN, START, END, ENTRY, FIRST_BYTE, LAST_BYTE = range(6)
WORD_COLUMNS = 6
#: Marks: a word must start here; none may; words are looked up here even if none ends here.
BREAK, JOIN, OPEN = 1, 2, 4
#: After the kinds, `rules` holds: the kinds of ideographs and of other characters past U+FFFF,
#: the longest group, whether to split compounds, and each class's range of unknown entries.
IDEOGRAPH, PICTOGRAPH, LONGEST_GROUP, SPLIT_COMPOUNDS, UNKNOWNS = range(CODES, CODES + 5)
MOST_NODES = 1 << 28


def _record(names: str, *wide: str) -> np.dtype[np.void]:
    """Unsigned fields spare each use as an index a test for counting from the end."""
    return np.dtype(
        [*((x, np.int64) for x in wide), *((x, np.uint32) for x in names.split())], True
    )


#: `run` is the length of the run of like characters that it opens, and `kanji` counts those
#: before it. `head` lists the nodes that end before it, and `match` the words that start at it.
CHARACTER = _record("offset kind run kanji mark head match spare")
NODE = _record("origin start end entry right back next moved", "total")
#: Room for three lists that are never as long as the nodes: a trie's matches (end, value, next),
#: the walks that find them (start, base), and the nodes that end at one place (cost, right).
SCRATCH = _record("end value next start base right", "cost")

_NONE, _OPENING, _FULL = 0, 1, -1
_WINDOW = 256  # Positions whose words are looked up together.
_AT_ONCE = 4  # Rivals are padded to a multiple of this, so their loop's end is easier to foresee.
_SPACE = 0x20  # Its classes say what to skip.


class _Work(NamedTuple):
    data: Array
    length: int
    rules: Array
    connections: Array
    characters: Array
    nodes: Array
    scratch: Array


class _Place(NamedTuple):
    origin: int
    start: int
    rivals: int  # How many nodes end at the origin.
    level: int  # What their costs are counted from.


@helper
def _read(data: Array, start: int, end: int, rules: Array, characters: Array) -> int:
    length = kanji = 0
    while True:
        character = characters[np.uint64(length)]
        character.offset, character.kanji = start, kanji
        character.kind = character.mark = character.head = 0
        if start >= end:
            character.mark = BREAK
            return length
        code, size = data[np.uint64(start)] + 0, 1
        if code >= 0xC0:
            size = 2 + (code >= 0xE0) + (code >= 0xF0)
            code &= 0x7F >> size
            for at in range(1, size):
                code = code << 6 | data[np.uint64(start + at)] & 0x3F
        ideograph = (code >> 17) == 1
        character.kind = rules[code if code < CODES else IDEOGRAPH if ideograph else PICTOGRAPH]
        kanji += (code >= 0x3400) & (code <= 0x9FFF) | (code == 0x3005) | ideograph
        start, length = start + size, length + 1


@helper
def _alike(characters: Array, at: int, other: int) -> bool:
    """Whether a word that has the other character may go on with this one."""
    this = characters[np.uint64(at)]
    shared = this.kind & characters[np.uint64(other)].kind & CLASSES
    return bool((shared != 0) & (this.mark & BREAK == 0))


@helper
def _match(work: _Work, starts: range, trie: Array, entries: Array, flag: int, count: int) -> int:
    """List the trie's words that have these starts, with the flag in their values.

    The walks take one character each in turn, and no branch depends on what they meet, so their
    cache misses overlap.
    """
    characters, scratch, top = work.characters, work.scratch, np.uint64(len(trie) - 1)
    walks, depth = len(starts) if len(trie) > EMPTY_TRIE else 0, 0
    for walk in range(walks):
        scratch[walk].start, scratch[walk].base = starts.start + walk, trie[0, BASE]
    while walks:
        if count == _FULL or count + walks >= len(scratch):
            return _FULL
        going, depth = 0, depth + 1
        for walk in range(walks):
            start, base, alive = scratch[walk].start, np.uint64(scratch[walk].base), True
            after = characters[np.uint64(start + depth)]
            for at in range(characters[np.uint64(start + depth - 1)].offset, after.offset):
                cell = min(base + np.uint64(work.data[np.uint64(at)]) + np.uint64(1), top)
                alive &= np.uint32(trie[cell, CHECK]) == base
                base = np.uint64(np.uint32(trie[cell, BASE]))
            cell = min(base, top) * np.uint64(alive)
            value = -1 - trie[cell, BASE]
            ends = alive & (np.uint32(trie[cell, CHECK]) == base) & (cell == base) & (value > 0)
            ends &= after.mark & JOIN == 0
            prefetch(entries, (value >> 8) * entries.shape[1] * ends)
            found = scratch[np.uint64(count)]
            found.end = start + depth
            found.value = value | flag
            found.next = characters[start].match
            characters[start].match = count if ends else found.next
            scratch[np.uint64(going)].start, scratch[np.uint64(going)].base = start, base
            count, going = count + ends, going + (alive & (after.mark & BREAK == 0))
        walks = going
    return count


@helper
def _arrive(work: _Work, origin: int, start: int) -> _Place:
    """List the nodes that end here. A node's number lies in the low bits of its cost."""
    rival, count = work.characters[np.uint64(origin)].head, 0
    level = work.nodes[rival].total
    while rival != _NONE:
        node, listed = work.nodes[rival], work.scratch[np.uint64(count)]
        listed.cost, listed.right = (node.total - level + 1) * MOST_NODES - 1 - rival, node.right
        rival, count = node.next, count + 1
    for n in range(_AT_ONCE - 1):
        work.scratch[np.uint64(count + n)].cost = 1 << 62
        work.scratch[np.uint64(count + n)].right = 0
    return _Place(origin, start, count, level)


@helper
def _best_way(work: _Work, place: _Place, left: int) -> tuple[int, int]:
    """min over the nodes that end here of their total + the connection; and that node."""
    costs, best = work.connections[np.uint16(left)], 1 << 62
    for four in range(0, place.rivals, _AT_ONCE):
        for n in range(_AT_ONCE):
            rival = work.scratch[np.uint64(four + n)]
            best = min(best, rival.cost + np.int64(costs[rival.right]) * MOST_NODES)
    return place.level + best // MOST_NODES, ~best & MOST_NODES - 1


@helper
def _add(
    work: _Work,
    count: int,
    place: _Place,
    end: int,
    entries: Array,
    span: range,
    base: int,
    again: bool,
) -> int:
    """A node for each entry in the span; `base` is the number of the table's first entry.
    If the last nodes were these entries' too, they are reached the same ways `again`."""
    after, size, penalty = work.characters[np.uint64(end)], end - place.start, 0
    if count == _FULL or count + len(span) > len(work.nodes):
        return _FULL
    if work.rules[SPLIT_COMPOUNDS]:  # Kuromoji's rule for search.
        kanji = np.int64(after.kanji) - work.characters[place.start].kanji == size
        penalty = 3000 * max(size - 2, 0) if kanji else 1700 * max(size - 7, 0)
    head = after.head + 0
    for number in range(span.stop - 1, span.start - 1, -1):
        entry, node = entries[np.uint64(number)], work.nodes[np.uint64(count)]
        if again:
            twin = work.nodes[np.uint64(count - len(span))]
            node.total, node.back = twin.total, twin.back
        else:
            total, node.back = _best_way(work, place, entry[LEFT])
            node.total = total + entry[COST] + penalty
        node.origin = place.origin
        node.start = place.start
        node.end = end
        node.entry = base + number
        node.right, node.next = entry[RIGHT], head
        head, count = count, count + 1
    after.head = head
    return count


@helper
def _add_unknown(work: _Work, count: int, place: _Place, entries: Array, base: int) -> int:
    """The run of like characters, if it is not too long; its first few beginnings; and if there
    is still no word, the shortest one allowed."""
    characters, start = work.characters, place.start
    first = characters[np.uint64(start)]
    rule, group = UNKNOWNS + 2 * (first.kind >> MAIN_SHIFT & 255), 0
    span, opening = range(work.rules[rule], work.rules[rule + 1]), count
    if first.kind & GROUP:
        group = first.run
        if group <= work.rules[LONGEST_GROUP] and not characters[start + group].mark & JOIN:
            count = _add(work, count, place, start + group, entries, span, base, False)
    size, open_ended = 1, True
    while start + size <= work.length:
        usual = open_ended and size <= (first.kind >> LENGTH_SHIFT & 15) and size != group
        if not usual and (count != opening or first.match != _NONE):
            break
        if not characters[np.uint64(start + size)].mark & JOIN:
            again = count != opening and not work.rules[SPLIT_COMPOUNDS]
            count = _add(work, count, place, start + size, entries, span, base, again)
        size, open_ended = size + 1, usual and _alike(characters, start + size, start)
    return count


@helper
def _collect(work: _Work, origin: int, count: int) -> int:
    """Drop the nodes that no path going on from here can use. Gives the number left."""
    nodes, kept = work.nodes, 0
    for n in range(count):
        nodes[n].moved = n <= _OPENING or nodes[n].end >= origin
    for n in range(count - 1, _OPENING, -1):
        nodes[nodes[n].back].moved |= nodes[n].moved
    for n in range(count):
        nodes[n].moved, kept = kept if nodes[n].moved else _NONE, kept + nodes[n].moved
    for n in range(_OPENING, count):
        nodes[n].back, nodes[n].next = nodes[nodes[n].back].moved, nodes[nodes[n].next].moved
    for end in range(origin, work.length + 1):
        work.characters[end].head = nodes[work.characters[end].head].moved
    for n in range(count):
        if nodes[n].moved != _NONE:
            nodes[nodes[n].moved] = nodes[n]
    return kept


@helper
def _extend(
    work: _Work, keep_all: bool, trie: Array, entries: Array, user_trie: Array, others: Array
) -> int:
    """Make the nodes of one text. Gives their number."""
    characters, spaces = work.characters, work.rules[_SPACE] & CLASSES
    count, origin, matched = _OPENING + 1, 0, range(0)
    while origin < work.length:
        start, here = origin, characters[np.uint64(origin)]
        if here.head == _NONE and not here.mark & OPEN:
            origin += 1
            continue
        while characters[np.uint64(start)].kind & spaces:
            start += characters[np.uint64(start)].run
        if start == work.length:
            break
        if not matched.start <= start < matched.stop:
            matched = range(start, min(start + _WINDOW, work.length))
            for at in matched:
                characters[at].match = _NONE
            found = _match(work, matched, trie, entries, 0, 1)
            if _match(work, matched, user_trie, others, 1 << 31, found) == _FULL:
                return _FULL
        if len(work.nodes) - count < len(work.nodes) // 8 and not keep_all:
            count = _collect(work, origin, count)
            if 2 * count > len(work.nodes):
                return _FULL

        place, first = _arrive(work, origin, start), characters[np.uint64(start)]
        if first.match == _NONE or first.kind & INVOKE:
            count = _add_unknown(work, count, place, others, len(entries))
        match = first.match
        while match != _NONE:
            word = work.scratch[match]
            table, base = (others, len(entries)) if word.value >> 31 else (entries, 0)
            opening = word.value >> 8 & 0x7FFFFF
            span = range(opening, opening + (word.value & 255))
            count = _add(work, count, place, word.end, table, span, base, False)
            match = word.next
        if count == _FULL:
            return _FULL
        origin += 1
    return count


@kernel
def search(
    data: Array,
    spans: Array,
    marks: Array,
    keep_all: bool,
    trie: Array,
    entries: Array,
    user_trie: Array,
    other_entries: Array,
    connections: Array,
    rules: Array,
    characters: Array,
    nodes: Array,
    scratch: Array,
    words: Array,
) -> int:
    """Text t is the valid UTF-8 `data[spans[t, 0]:spans[t, 1]]`, and `marks`, unless empty, has
    one for each character of all the texts. Fills `words` with each best path, or with every
    candidate, and `spans[t, 2]` with where text t's words end. Gives the number of words, or -1
    if the tables are too small. `other_entries` are the users' words, then the unknown ones."""
    written = marked = 0
    for text in range(len(spans)):
        length = _read(data, spans[text, 0], spans[text, 1], rules, characters)
        for at in range(length - 1, -1, -1):
            if len(marks):
                characters[at].mark = marks[marked + at]
            characters[at].run = 1 + characters[at + 1].run * _alike(characters, at + 1, at)
        for n in (_NONE, _OPENING):
            nodes[n].total = nodes[n].end = nodes[n].right = nodes[n].back = nodes[n].next = 0
        characters[0].head, marked = _OPENING, marked + length
        work = _Work(data, length, rules, connections, characters, nodes, scratch)
        count = _extend(work, keep_all, trie, entries, user_trie, other_entries)
        if count == _FULL:
            return _FULL

        while characters[length].head == _NONE:  # Spaces at the end give no word.
            length -= 1
        last = count - 1 if keep_all else _best_way(work, _arrive(work, length, length), 0)[1]
        found, n = 0, last
        while n > _OPENING:
            found, n = found + 1, n - 1 if keep_all else nodes[n].back
        if written + found > len(words):
            return _FULL
        for row in range(written + found - 1, written - 1, -1):
            node, word = nodes[np.uint64(last)], words[np.uint64(row)]
            word[ORIGIN] = node.origin
            word[START] = node.start
            word[END] = node.end
            word[ENTRY] = node.entry
            word[FIRST_BYTE] = characters[node.start].offset
            word[LAST_BYTE] = characters[node.end].offset
            last = last - 1 if keep_all else node.back
        written = spans[text, 2] = written + found
    return written
