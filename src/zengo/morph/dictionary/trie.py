"""MeCab's double-array trie: building one, checking one and listing its keys.

A cell is (base, check). From base b, byte c leads to cell b + c + 1 if that cell's check is b.
A key ends at b if cell b has check b and a negative base, which holds -1 - value.
"""

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import helper, kernel
from zengo.base.strings import Strings

BASE, CHECK = 0, 1
MOST_KEY_BYTES = 65_535
_ALPHABET = 257  # The end of a key, and the bytes.
EMPTY_TRIE = 1  # Cells.
_PATIENCE = 32  # Free cells that a node may try before later nodes stop looking there.


def build_trie(keys: Strings, values: Array) -> Array:
    """The keys are sorted, distinct and not empty."""
    if not keys.size:
        return np.zeros((EMPTY_TRIE, 2), np.int32)
    size = int((keys.ends - keys.starts).sum()) + keys.size + 4 * _ALPHABET
    stack = np.empty((keys.size + 1, 4), np.int64)
    while True:
        cells, taken = np.zeros((size, 2), np.int32), np.zeros(size, bool)
        used = _build(keys, values, cells, taken, stack, np.empty((_ALPHABET + 1, 2), np.int64))
        if used:
            return cells[:used].copy()
        size *= 2


def trie_keys(cells: Array) -> tuple[Strings, Array] | None:
    """Every key and its value, in the order of the values; None if the cells are no tree."""
    base, check, places = cells[:, BASE], cells[:, CHECK], np.arange(len(cells), dtype=np.int32)
    ends = np.flatnonzero((base < 0) & (check == places))
    ends = ends[np.argsort(-base[ends])]
    inner = np.flatnonzero((base > 0) & (base < len(cells)))
    owner = np.full(len(cells), -1, np.int32)
    owner[base[inner]] = inner
    lengths = np.zeros(len(ends), np.int64)
    if not _spell(cells, owner, ends, lengths, np.empty(0, np.uint8)):
        return None
    bounds = bounds_of(-lengths)
    data = np.empty(bounds[-1], np.uint8)
    _spell(cells, owner, ends, bounds[1:].copy(), data)
    return Strings.packed(data, bounds), -1 - base[ends]


@kernel
def highest_entry(cells: Array) -> int:
    """One more than the last entry that any key names. A value is 256 · first + count."""
    highest = 0
    for cell in range(len(cells)):
        value = -1 - cells[cell, BASE] if cells[cell, CHECK] == cell else 0
        highest = max(highest, (value >> 8) + (value & 255) if value > 0 else 0)
    return highest


@kernel
def _spell(cells: Array, owner: Array, ends: Array, cursors: Array, data: Array) -> bool:
    """Climb from each key's end to the root, writing backward from its cursor if there is room."""
    for key in range(len(ends)):
        cell, depth = owner[ends[key]], 0
        while cell != 0:
            base = cells[cell, CHECK]
            if cell < 0 or not 0 < base < cell <= base + 256 or depth == MOST_KEY_BYTES:
                return False
            cursors[key] -= 1
            if len(data):
                data[cursors[key]] = cell - base - 1
            cell, depth = owner[base], depth + 1
    return True


@helper
def _children(keys: Strings, first: int, last: int, depth: int, children: Array) -> int:
    """Each different symbol at this depth, with the first key that has it. Gives their number."""
    count = 0
    for key in range(first, last):
        at = keys.starts[key] + depth
        symbol = keys.data[at] + 1 if at < keys.ends[key] else 0
        if count == 0 or children[count - 1, 0] != symbol:
            children[count, 0], children[count, 1] = symbol, key
            count += 1
    children[count, 1] = last
    return count


@helper
def _fits(cells: Array, taken: Array, children: Array, count: int, base: int) -> bool:
    for child in range(count):
        if cells[base + children[child, 0], CHECK]:
            return False
    return not taken[base]


@kernel
def _build(
    keys: Strings, values: Array, cells: Array, taken: Array, stack: Array, children: Array
) -> int:
    """Depth first, giving each node the first base where its children fit. The stack holds a
    cell, its depth and its run of keys. Gives the number of cells needed, or 0 if too few."""
    stack[0, 0], stack[0, 1], stack[0, 2], stack[0, 3] = 0, 0, 0, len(values)
    height, search_from, highest = 1, _ALPHABET, 1
    while height:
        height -= 1
        cell, depth = stack[height, 0], stack[height, 1]
        count = _children(keys, stack[height, 2], stack[height, 3], depth, children)
        while cells[search_from, CHECK]:
            search_from += 1
        place, tries = search_from, 0
        while not _fits(cells, taken, children, count, place - children[0, 0]):
            tries += cells[place, CHECK] == 0
            place += 1
            if place + 2 * _ALPHABET >= len(cells):
                return 0
        if tries > _PATIENCE:
            search_from += (place - search_from) // 8
        base = cells[cell, BASE] = place - children[0, 0]
        taken[base], highest = True, max(highest, base)
        if place + 2 * _ALPHABET >= len(cells):
            return 0
        for child in range(count - 1, -1, -1):
            symbol, first = children[child, 0], children[child, 1]
            cells[base + symbol, CHECK] = base
            if symbol == 0:
                cells[base, BASE] = -1 - values[first]
            else:
                stack[height, 0], stack[height, 1] = base + symbol, depth + 1
                stack[height, 2], stack[height, 3] = first, children[child + 1, 1]
                height += 1
    return highest + _ALPHABET  # MeCab reads past a base without looking at the size.
