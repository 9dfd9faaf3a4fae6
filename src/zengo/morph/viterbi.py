"""MeCab's search as one kernel: look up the words at each position, and keep each one's best way
back. Positions count characters."""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.morph.characters import CLASSES, CODES, GROUP, INVOKE, LENGTH_SHIFT, MAIN_SHIFT
from zengo.morph.lexicon import COST, LEFT, RIGHT
from zengo.morph.trie import BASE, CHECK

#: A word found: it follows the word that ends at ORIGIN, and any spaces before its START.
ORIGIN, START, END, ENTRY, FIRST_BYTE, LAST_BYTE = range(6)
WORD_COLUMNS = 6
#: A node is a word's first four columns, then its ids, the node before it on its best path, and
#: the next node that ends where it does.
_LEFT_ID, _RIGHT_ID, _BACK, _NEXT = range(4, 8)
NODE_COLUMNS = 8
#: A character: its first byte, its kind, the length of the run of like ones that it opens, the
#: last node to end before it, the kanji before it, and its marks.
_OFFSET, _KIND, _RUN, _HEAD, _KANJI, _MARK = range(6)
CHARACTER_COLUMNS = 6
#: Marks: a word must start here; none may; words are looked up here even if none ends here.
BREAK, JOIN, OPEN = 1, 2, 4
#: After the kinds, `rules` holds: the kinds of ideographs and of other characters past U+FFFF,
#: the longest group, whether to split compounds, and each class's range of unknown entries.
IDEOGRAPH, PICTOGRAPH, LONGEST_GROUP, SPLIT_COMPOUNDS, UNKNOWNS = range(CODES, CODES + 5)

_NONE, _FULL = -1, -1
_RANK_BITS = 26
_SPACE = 0x20  # The space, whose class says what to skip.


class _Work(NamedTuple):
    data: Array
    length: int
    rules: Array
    characters: Array
    nodes: Array
    totals: Array  # By node: the cost of its best path; at first, its own.


@helper
def _read(data: Array, start: int, end: int, rules: Array, characters: Array) -> int:
    length = kanji = 0
    while start < end:
        code, size = data[start] + 0, 1
        if code >= 0xC0:
            size = 2 + (code >= 0xE0) + (code >= 0xF0)
            code &= 0x7F >> size
            for at in range(start + 1, start + size):
                code = code << 6 | data[at] & 0x3F
        kind = rules[code if code < CODES else IDEOGRAPH if 2 <= code >> 16 <= 3 else PICTOGRAPH]
        row = characters[length]
        row[_OFFSET], row[_KIND], row[_HEAD], row[_KANJI], row[_MARK] = start, kind, _NONE, kanji, 0
        kanji += 0x3400 <= code <= 0x9FFF or code == 0x3005 or 2 <= code >> 16 <= 3
        start, length = start + size, length + 1
    row = characters[length]
    row[_OFFSET], row[_KIND], row[_HEAD], row[_KANJI], row[_MARK] = end, 0, _NONE, kanji, BREAK
    return length


@helper
def _alike(characters: Array, at: int, other: int) -> bool:
    """Whether a word that has the other character may go on with this one."""
    shared = characters[at, _KIND] & characters[other, _KIND] & CLASSES
    return bool(shared and not characters[at, _MARK] & BREAK)


@helper
def _add(
    work: _Work, count: int, start: int, end: int, entries: Array, span: range, base: int
) -> int:
    """A node for each entry in the span; `base` is the number of the table's first entry."""
    if count == _FULL or count + len(span) > len(work.nodes):
        return _FULL
    if work.characters[end, _MARK] & JOIN:
        return count
    penalty, size = 0, end - start
    if work.rules[SPLIT_COMPOUNDS]:  # Kuromoji's rule for search.
        kanji = work.characters[end, _KANJI] - work.characters[start, _KANJI] == size
        penalty = 3000 * max(size - 2, 0) if kanji else 1700 * max(size - 7, 0)
    for entry in span:
        node = work.nodes[count]
        node[START], node[END], node[ENTRY] = start, end, base + entry
        node[_LEFT_ID], node[_RIGHT_ID] = entries[entry, LEFT], entries[entry, RIGHT]
        work.totals[count] = entries[entry, COST] + penalty
        count += 1
    return count


@helper
def _add_known(work: _Work, count: int, start: int, trie: Array, entries: Array, first: int) -> int:
    """Every word of a trie that starts here. Its entries are numbered from `first`."""
    characters, base, size = work.characters, np.uint32(trie[0, BASE]), np.uint64(len(trie))
    for end in range(start + 1, work.length + 1):
        for at in range(characters[end - 1, _OFFSET], characters[end, _OFFSET]):
            cell = np.uint64(base) + np.uint64(work.data[np.uint64(at)]) + np.uint64(1)
            if cell >= size or np.uint32(trie[cell, CHECK]) != base:
                return count
            base = np.uint32(trie[cell, BASE])
        if base < size and np.uint32(trie[base, CHECK]) == base and trie[base, BASE] < 0:
            value = -1 - trie[base, BASE]
            span = range(value >> 8, (value >> 8) + (value & 255))
            count = _add(work, count, start, end, entries, span, first)
        if characters[end, _MARK] & BREAK:
            break
    return count


@helper
def _add_unknown(
    work: _Work, count: int, opening: int, start: int, entries: Array, first: int
) -> int:
    """The run of like characters, if it is not too long; its first few beginnings; and if there
    is still no node since `opening`, the shortest word allowed."""
    characters, kind = work.characters, work.characters[start, _KIND]
    rule = UNKNOWNS + 2 * (kind >> MAIN_SHIFT & 255)
    span, group = range(work.rules[rule], work.rules[rule + 1]), 0
    if kind & GROUP:
        group = characters[start, _RUN]
        if group <= work.rules[LONGEST_GROUP]:
            count = _add(work, count, start, start + group, entries, span, first)
    for size in range(1, (kind >> LENGTH_SHIFT & 15) + 1):
        if size == group:
            break
        count = _add(work, count, start, start + size, entries, span, first)
        if not _alike(characters, start + size, start):
            break
    end = start
    while count == opening:
        end += 1
        count = _add(work, count, start, end, entries, span, first)
    return count


@helper
def _connect(
    work: _Work, origin: int, first: int, last: int, connections: Array, rivals: Array
) -> None:
    """total[node] += min over the nodes that end at its origin of their total + the connection.

    MeCab gives a tie to the node that starts latest, and then to the one made first. The lists
    are kept in that order, and a rival's rank lies in the low bits of its cost.
    """
    nodes, totals, rival = work.nodes, work.totals, work.characters[origin, _HEAD]
    level, count = totals[max(rival, 0)], 0
    while rival != _NONE:
        rivals[0, count] = (totals[rival] - level << _RANK_BITS) + count
        rivals[1, count], rivals[2, count] = nodes[rival, _RIGHT_ID], rival
        rival, count = nodes[rival, _NEXT], count + 1
    for node in range(last - 1, first - 1, -1):
        costs, best = connections[np.uint32(nodes[node, _LEFT_ID])], 1 << 62
        for rank in range(count):
            best = min(
                best, rivals[0, rank] + (np.int64(costs[np.uint64(rivals[1, rank])]) << _RANK_BITS)
            )
        totals[node] += level + (best >> _RANK_BITS)
        nodes[node, _BACK] = rivals[2, best & (1 << _RANK_BITS) - 1]
        end = nodes[node, END]
        nodes[node, ORIGIN], nodes[node, _NEXT] = origin, work.characters[end, _HEAD]
        work.characters[end, _HEAD] = node


@helper
def _collect(work: _Work, origin: int, count: int) -> int:
    """Drop the nodes that no path going on from here can use. Gives the number left."""
    nodes, moved = work.nodes, _LEFT_ID  # A connected node no longer needs this column.
    for node in range(count):
        nodes[node, moved] = nodes[node, END] >= origin
    for node in range(count - 1, 0, -1):
        nodes[nodes[node, _BACK], moved] |= nodes[node, moved]
    kept = 0
    for node in range(count):
        alive = nodes[node, moved]
        nodes[node, moved] = kept if alive else _NONE
        kept += alive
    for node in range(count):
        nodes[node, _BACK] = nodes[nodes[node, _BACK], moved]
        if nodes[node, END] >= origin and nodes[node, _NEXT] != _NONE:
            nodes[node, _NEXT] = nodes[nodes[node, _NEXT], moved]
    for end in range(origin, work.length + 1):
        if work.characters[end, _HEAD] != _NONE:
            work.characters[end, _HEAD] = nodes[work.characters[end, _HEAD], moved]
    for node in range(count):
        place = nodes[node, moved]
        if place != _NONE:
            work.totals[place] = work.totals[node]
            for column in range(NODE_COLUMNS):
                nodes[place, column] = nodes[node, column]
    return kept


@helper
def _write(work: _Work, node: int, word: Array) -> None:
    for column in range(ENTRY + 1):
        word[column] = work.nodes[node, column]
    word[FIRST_BYTE] = work.characters[word[START], _OFFSET]
    word[LAST_BYTE] = work.characters[word[END], _OFFSET]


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
    costs: Array,
    words: Array,
) -> int:
    """Text t is the valid UTF-8 `data[spans[t, 0]:spans[t, 1]]`, and `marks`, unless empty, has
    one for each character of all the texts. Fills `words` with each best path, or with every
    candidate, and `spans[t, 2]` with where text t's words end. Gives the number of words, or -1
    if the tables are too small. `other_entries` are the users' words, then the unknown ones."""
    written = marked = 0
    totals, rivals = costs[0], costs[1:]
    for text in range(len(spans)):
        length = _read(data, spans[text, 0], spans[text, 1], rules, characters)
        for at in range(length - 1, -1, -1):
            if len(marks):
                characters[at, _MARK] = marks[marked + at]
            characters[at, _RUN] = 1 + (
                characters[at + 1, _RUN] if _alike(characters, at + 1, at) else 0
            )
        marked += length
        work = _Work(data, length, rules, characters, nodes, totals)

        nodes[0, END] = nodes[0, _RIGHT_ID] = nodes[0, _BACK] = totals[0] = 0
        nodes[0, _NEXT], characters[0, _HEAD] = _NONE, 0
        count, origin = 1, 0
        while origin < length:
            start = origin
            if characters[origin, _KIND] & rules[_SPACE] & CLASSES:
                start += characters[origin, _RUN]
            while (
                start < length
                and characters[start, _KIND] & rules[_SPACE] & CLASSES
                and start > origin
            ):
                start += characters[start, _RUN]  # A fixed boundary has cut the run of spaces.
            if start == length or (
                characters[origin, _HEAD] == _NONE and not characters[origin, _MARK] & OPEN
            ):
                origin += 1
                continue
            last = _add_known(work, count, start, trie, entries, 0)
            last = _add_known(work, last, start, user_trie, other_entries, len(entries))
            if last == count or characters[start, _KIND] & INVOKE:
                last = _add_unknown(work, last, count, start, other_entries, len(entries))
            if last == _FULL:
                kept = count if keep_all else _collect(work, origin, count)
                if 2 * kept > count:
                    return _FULL
                count = kept
                continue
            _connect(work, origin, count, last, connections, rivals)
            count, origin = last, origin + 1

        while characters[length, _HEAD] == _NONE:  # Spaces at the end give no word.
            length -= 1
        if count == len(nodes):
            return _FULL
        nodes[count, _LEFT_ID] = nodes[count, END] = totals[count] = 0
        _connect(work, length, count, count + 1, connections, rivals)
        found, node = count - 1 if keep_all else 0, nodes[count, _BACK]
        while node and not keep_all:
            found, node = found + 1, nodes[node, _BACK]
        if written + found > len(words):
            return _FULL
        node = count
        for place in range(written + found - 1, written - 1, -1):
            node = node - 1 if keep_all else nodes[node, _BACK]
            _write(work, node, words[place])
        written = spans[text, 2] = written + found
    return written
