"""MeCab's double-array trie: building one, checking one and listing its keys.

A cell is (base, check). From base b, byte c leads to cell b + c + 1 if that cell's check is b.
A key ends at b if cell b has check b and a negative base, which holds -1 - value. So a node's
children are its symbols: 0 for the end of a key, and c + 1 for byte c.

A key is a surface. Its value is 256 · first + count, for its run of entries in the lexicon.
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import helper, kernel
from zengo.base.strings import Strings

#: The columns of the cells.
BASE, CHECK = range(2)
#: A value's low bits count the entries, and the rest give the first.
COUNT_BITS = 8
COUNT_MASK = (1 << COUNT_BITS) - 1
MOST_KEY_BYTES = 65_535
#: The number of cells in a trie with no keys.
EMPTY_TRIE_CELLS = 1

_ROOT = 0
_END_OF_KEY = 0
_N_SYMBOLS = 257
#: Once a node has tried more free cells than this, later nodes start their search further on.
_MOST_TRIES = 32
#: The columns of the stack of nodes to place: a node's cell, its depth, and its run of keys.
_CELL, _DEPTH, _FIRST_KEY, _END_KEY = range(4)
#: The columns of a node's children: a symbol, and the first key that has it.
_SYMBOL, _KEY = range(2)


class TrieItems(NamedTuple):
    """Every key of a trie and its value, in the order of the values."""

    keys: Strings
    values: Array


def build_trie(keys: Strings, values: Array) -> Array:
    """Return the cells of a trie, shaped (cells, 2). Keys are sorted, distinct, not empty."""
    if not keys.size:
        return np.zeros((EMPTY_TRIE_CELLS, 2), np.int32)
    key_bytes = int((keys.ends - keys.starts).sum())
    capacity = key_bytes + keys.size + 4 * _N_SYMBOLS
    stack = np.empty((keys.size + 1, 4), np.int64)
    children = np.empty((_N_SYMBOLS + 1, 2), np.int64)
    while True:
        cells = np.zeros((capacity, 2), np.int32)
        is_base_taken = np.zeros(capacity, bool)
        used = _place_nodes(keys, values, cells, is_base_taken, stack, children)
        if used:
            return cells[:used].copy()
        capacity *= 2


def trie_items(cells: Array) -> TrieItems | None:
    """Return a trie's keys and values, or None if its cells are not a tree."""
    bases = cells[:, BASE]
    checks = cells[:, CHECK]
    leaves = np.flatnonzero((bases < 0) & (checks == np.arange(len(cells), dtype=np.int32)))
    leaves = leaves[np.argsort(-bases[leaves])]
    inner_cells = np.flatnonzero((bases > 0) & (bases < len(cells)))
    cell_with_base = np.full(len(cells), -1, np.int32)
    cell_with_base[bases[inner_cells]] = inner_cells

    # A first pass writes nothing, and only counts each key's bytes, downward from 0.
    cursors = np.zeros(len(leaves), np.int64)
    if not _spell_keys(cells, cell_with_base, leaves, cursors, np.empty(0, np.uint8)):
        return None
    bounds = bounds_of(-cursors)
    data = np.empty(bounds[-1], np.uint8)
    _spell_keys(cells, cell_with_base, leaves, bounds[1:].copy(), data)
    return TrieItems(Strings.packed(data, bounds), -1 - bases[leaves])


@kernel
def entries_needed(cells: Array) -> int:
    """Return how many entries a lexicon must have for every value of its trie to be in range."""
    needed = 0
    for cell in range(len(cells)):
        value = -1 - cells[cell, BASE] if cells[cell, CHECK] == cell else 0
        end = (value >> COUNT_BITS) + (value & COUNT_MASK) if value > 0 else 0
        needed = max(needed, end)
    return needed


@kernel
def _spell_keys(
    cells: Array, cell_with_base: Array, leaves: Array, cursors: Array, data: Array
) -> bool:
    """Climb from each leaf to the root, writing its key backward from its cursor.

    Nothing is written if `data` is empty. Return whether every climb reached the root.
    """
    for key in range(len(leaves)):
        cell = cell_with_base[leaves[key]]
        depth = 0
        while cell != _ROOT:
            base = cells[cell, CHECK]
            if cell < 0 or not 0 < base < cell < base + _N_SYMBOLS or depth == MOST_KEY_BYTES:
                return False
            cursors[key] -= 1
            if len(data):
                data[cursors[key]] = cell - base - 1
            cell = cell_with_base[base]
            depth += 1
    return True


@helper
def _list_children(keys: Strings, first_key: int, end_key: int, depth: int, children: Array) -> int:
    """List the symbols that a run of keys has at this depth, and return their number.

    One more row follows them, so that each child's keys end where the next row's start.
    """
    count = 0
    for key in range(first_key, end_key):
        position = keys.starts[key] + depth
        symbol = keys.data[position] + 1 if position < keys.ends[key] else _END_OF_KEY
        if count == 0 or children[count - 1, _SYMBOL] != symbol:
            children[count, _SYMBOL] = symbol
            children[count, _KEY] = key
            count += 1
    children[count, _KEY] = end_key
    return count


@helper
def _children_fit(
    cells: Array, is_base_taken: Array, children: Array, n_children: int, base: int
) -> bool:
    """Return whether a base is free, and so is each child's cell from there."""
    for child in range(n_children):
        if cells[base + children[child, _SYMBOL], CHECK]:
            return False
    return not is_base_taken[base]


@kernel
def _place_nodes(
    keys: Strings, values: Array, cells: Array, is_base_taken: Array, stack: Array, children: Array
) -> int:
    """Go through the nodes depth first, and give each the first base where its children fit.

    Return the number of cells needed, or 0 if there are too few.
    """
    stack[0, _CELL] = _ROOT
    stack[0, _DEPTH] = 0
    stack[0, _FIRST_KEY] = 0
    stack[0, _END_KEY] = len(values)
    height = 1
    search_start = _N_SYMBOLS
    highest_base = 1
    while height:
        height -= 1
        cell = stack[height, _CELL]
        depth = stack[height, _DEPTH]
        first_key = stack[height, _FIRST_KEY]
        end_key = stack[height, _END_KEY]
        n_children = _list_children(keys, first_key, end_key, depth, children)
        first_symbol = children[0, _SYMBOL]

        # Find the cell for the first child, which decides the base.
        while cells[search_start, CHECK]:
            search_start += 1
        first_cell = search_start
        tries = 0
        while not _children_fit(
            cells, is_base_taken, children, n_children, first_cell - first_symbol
        ):
            tries += cells[first_cell, CHECK] == 0  # Free cells are counted without a branch.
            first_cell += 1
            if first_cell + 2 * _N_SYMBOLS >= len(cells):
                return 0
        if tries > _MOST_TRIES:  # Give up on the first eighth of this crowded stretch.
            search_start += (first_cell - search_start) // 8
        base = first_cell - first_symbol
        cells[cell, BASE] = base
        is_base_taken[base] = True
        highest_base = max(highest_base, base)
        if first_cell + 2 * _N_SYMBOLS >= len(cells):
            return 0

        # The last child is pushed first, so that the keys are placed in order.
        for child in range(n_children - 1, -1, -1):
            symbol = children[child, _SYMBOL]
            key = children[child, _KEY]
            cells[base + symbol, CHECK] = base
            if symbol == _END_OF_KEY:
                cells[base, BASE] = -1 - values[key]
            else:
                stack[height, _CELL] = base + symbol
                stack[height, _DEPTH] = depth + 1
                stack[height, _FIRST_KEY] = key
                stack[height, _END_KEY] = children[child + 1, _KEY]
                height += 1
    return highest_base + _N_SYMBOLS  # MeCab reads past a base without looking at the size.
