"""A dictionary's entries: as a plain table, and compiled into a `Lexicon` for look-up.

An entry is a surface, its four parameters and its features. The parameters are the left and right
context ids, by which connection costs are looked up, the id of the part of speech, and the cost.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.base.strings import Strings, concatenate
from zengo.morph.dictionary.trie import (
    COUNT_BITS,
    COUNT_MASK,
    MOST_KEY_BYTES,
    build_trie,
    entries_needed,
    trie_items,
)

#: The columns of the parameters, with which a compiled entry also starts.
N_PARAMS = 4
LEFT_ID, RIGHT_ID, POS_ID, COST = range(N_PARAMS)
#: MeCab's names for the two context ids, with their columns.
SIDES = {"left": LEFT_ID, "right": RIGHT_ID}
#: A compiled entry is so many int16: its parameters, its features' offset as uint32, and a spare.
ENTRY_WIDTH = 8
#: The limits of what a trie's value can hold.
MOST_HOMOGRAPHS = COUNT_MASK
MOST_ENTRIES = 2**23 - 1

_FEATURE_OFFSET = 2  # Its column, when the entries are viewed as uint32.
_UP_TO_NUL = re.compile(b"[^\0]+")


class EntryTable(NamedTuple):
    """Entries in any order: surfaces, parameters shaped (entries, 4), and features as CSV."""

    surfaces: Strings
    params: Array
    features: Strings

    @classmethod
    def empty(cls) -> Self:
        """Return a table of no entries."""
        return cls(Strings.of([]), np.empty((0, N_PARAMS), np.int64), Strings.of([]))

    @classmethod
    def join(cls, tables: Sequence["EntryTable"]) -> Self:
        """Return the entries of several tables, one after another."""
        return cls(
            concatenate([table.surfaces for table in tables]),
            np.concatenate([table.params for table in tables]),
            concatenate([table.features for table in tables]),
        )

    @property
    def size(self) -> int:
        """The number of entries."""
        return len(self.params)

    def take(self, rows: Array | slice) -> "EntryTable":
        """Return some of the entries."""
        return EntryTable(self.surfaces.take(rows), self.params[rows], self.features.take(rows))


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Entries laid out as in MeCab's sys.dic, but always in UTF-8.

    They are sorted by surface, and homographs keep the order in which they were listed.
    """

    #: From each surface to its run of entries.
    trie: Array
    #: int16, shaped (entries, ENTRY_WIDTH).
    entries: Array
    #: The bytes of all the features, with a NUL after each entry's.
    feature_data: Array
    #: What messages call it.
    source: str = "the dictionary"

    @classmethod
    def compile(cls, table: EntryTable) -> Self:
        """Return a lexicon of these entries."""
        lexicon, _ = cls.compile_with_order(table)
        return lexicon

    @classmethod
    def compile_with_order(cls, table: EntryTable) -> tuple[Self, Array]:
        """Return a lexicon, and the row of the table that each of its entries came from."""
        if table.size > MOST_ENTRIES:
            raise InputError(f"there are {table.size:,} entries; the limit is {MOST_ENTRIES:,}")
        keys, key_of_row = _sorted_surfaces(table.surfaces)
        counts = np.bincount(key_of_row, minlength=keys.size)
        _check_trie_limits(keys, counts)
        first_entries = bounds_of(counts)[:-1]
        trie = build_trie(keys, (first_entries << COUNT_BITS) + counts)

        order = np.argsort(key_of_row, kind="stable")
        feature_data, feature_bounds = table.features.take(order).pack(gap=1)
        entries = np.zeros((table.size, ENTRY_WIDTH), np.int16)
        entries[:, :N_PARAMS] = table.params[order]
        _feature_offsets(entries)[:] = feature_bounds[:-1]
        return cls(trie, entries, feature_data), order

    @property
    def size(self) -> int:
        """The number of entries."""
        return len(self.entries)

    @property
    def params(self) -> Array:
        """A view of each entry's parameters, as int16 shaped (entries, 4)."""
        return self.entries[:, :N_PARAMS]

    def with_params(self, params: Array) -> "Lexicon":
        """Return the same words with other ids and costs."""
        entries = self.entries.copy()
        entries[:, :N_PARAMS] = params
        return Lexicon(self.trie, entries, self.feature_data)

    def with_features(self, features: str) -> "Lexicon":
        """Return the same words, all with these features."""
        entries = self.entries.copy()
        _feature_offsets(entries)[:] = 0
        feature_data, _ = Strings.of([features]).pack(gap=1)
        return Lexicon(self.trie, entries, feature_data)

    def features(self, entries: Array | slice = slice(None)) -> Strings:
        """Return the features of some entries, or of all."""
        starts = _feature_offsets(self.entries)[entries].astype(np.int64)
        ends = starts.copy()
        _advance_to_nul(self.feature_data, ends)
        return Strings(self.feature_data, starts, ends)

    def feature_text(self, entry: int) -> str:
        """Return the features of one entry, more quickly than `features` would."""
        start = self.entries.view(np.uint32).item(entry, _FEATURE_OFFSET)
        features = _UP_TO_NUL.match(self.feature_data.data, start)
        return str(features[0], "utf-8", "replace") if features else ""

    def table(self) -> EntryTable:
        """Return the entries, in order, with their surfaces spelt out from the trie."""
        items = trie_items(self.trie)
        if items is None:
            raise self._damaged_index()
        counts = items.values & COUNT_MASK
        listed_entries = joined_ranges(items.values >> COUNT_BITS, counts)
        if not np.array_equal(listed_entries, np.arange(self.size)):
            raise self._damaged_index()
        surfaces = items.keys.take(np.repeat(np.arange(items.keys.size), counts))
        return EntryTable(surfaces, self.params.astype(np.int64), self.features())

    def check(self, id_counts: tuple[int, ...]) -> None:
        """Check all that a kernel will take on trust, given the numbers of left and right ids."""
        if entries_needed(self.trie) > self.size:
            raise self._damaged_index()
        ids = self.entries.view(np.uint16)  # A negative id becomes too large.
        self._check_below("left id", ids[:, LEFT_ID], id_counts[LEFT_ID])
        self._check_below("right id", ids[:, RIGHT_ID], id_counts[RIGHT_ID])
        self._check_below("feature offset", _feature_offsets(self.entries), len(self.feature_data))

    def _check_below(self, name: str, values: Array, limit: int) -> None:
        if len(values) and values.max() >= limit:
            raise InputError(
                f"{self.source}, entry {values.argmax()}: "
                f"the {name} {values.max()} is not below {limit}"
            )

    def _damaged_index(self) -> InputError:
        return InputError(f"{self.source}: the index of words is damaged")


def _feature_offsets(entries: Array) -> Array:
    """Return a view of where each entry's features start."""
    return entries.view(np.uint32)[:, _FEATURE_OFFSET]


def _sorted_surfaces(surfaces: Strings) -> tuple[Strings, Array]:
    """Return the distinct surfaces in the order of their bytes, and each row's place among them."""
    distinct, ids = surfaces.distinct()
    data, _ = distinct.pack(gap=1)
    encoded = data.tobytes().split(b"\0")[:-1]
    if len(encoded) != distinct.size or b"" in encoded:
        raise InputError("a word is empty or holds a NUL")
    order = np.array(sorted(range(distinct.size), key=encoded.__getitem__), np.int64)
    return distinct.take(order), np.argsort(order)[ids]


def _check_trie_limits(keys: Strings, counts: Array) -> None:
    crowded = np.flatnonzero(counts > MOST_HOMOGRAPHS)
    if len(crowded):
        key = int(crowded[0])
        surface = keys.text(key, "replace")
        raise InputError(f"{surface!r} has {counts[key]} entries; the limit is {MOST_HOMOGRAPHS}")
    if (keys.ends - keys.starts).max(initial=0) > MOST_KEY_BYTES:
        raise InputError(f"a word is longer than the limit of {MOST_KEY_BYTES:,} bytes")


@kernel
def _advance_to_nul(data: Array, positions: Array) -> None:
    """Move each position on to the next NUL, or to the end of the data."""
    for i in range(len(positions)):
        position = positions[i]
        while position < len(data) and data[position]:
            position += 1
        positions[i] = position
