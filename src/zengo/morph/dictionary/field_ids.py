"""Features as tables of numbers, so that work on all of a dictionary's entries is on arrays."""

from collections.abc import Iterable

import numpy as np

from zengo.base.arrays import Array, locate_all
from zengo.base.strings import Strings, Vocabulary
from zengo.corpus.io.fields import Lines
from zengo.corpus.io.quoting import Dialect
from zengo.corpus.io.source import Chunk
from zengo.morph.dictionary.features import BLANK, join_fields, split_fields

#: The ids of a field that is not there, and of one that is "*". Every other value has a higher id.
ABSENT_ID = 0
BLANK_ID = 1

_ENTRIES_AT_ONCE = 1 << 15
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ divided by the golden ratio.
_HASH_SHIFT = np.uint64(29)


class FieldVocabulary:
    """Gives each value of a field an id, when it is first met."""

    def __init__(self) -> None:
        self._values = Vocabulary(Strings.of(["", BLANK]))

    @property
    def size(self) -> int:
        """The number of ids that have been given."""
        return self._values.size

    def ids(self, values: Iterable[str]) -> Array:
        """Return each value's id."""
        return self._values.add(Strings.of(list(values)))

    def values(self, ids: Array) -> list[str]:
        """Return each id's value."""
        return self._values.strings.take(ids).tolist("replace")

    def as_csv(self, table: Array) -> list[str]:
        """Return each row of ids as a row of CSV, without the absent fields at its end."""
        return [join_fields(self.values(row)).rstrip(",") for row in table]

    def split(self, features: Strings, width: int) -> Array:
        """Return the ids of each entry's first fields, shaped (entries, width)."""
        table = np.full((features.size, width), ABSENT_ID, np.int32)
        for first in range(0, features.size, _ENTRIES_AT_ONCE):
            lines = _as_lines(features.take(slice(first, first + _ENTRIES_AT_ONCE)), first, width)
            for column in range(width):
                rows = np.flatnonzero(lines.counts > column)
                table[first + rows, column] = self._values.add(lines.field(rows, column))
        return table


def _as_lines(features: Strings, first_entry: int, width: int) -> Lines:
    """Split features as the lines of a corpus are split. The few with quotes go one by one."""
    data, bounds = features.pack(gap=1)
    data[data == ord("\n")] = ord(" ")
    data[bounds[1:] - 1] = ord("\n")
    chunk = Chunk(data.tobytes(), "the features", first_line=first_entry + 1, lines=features.size)
    lines = Lines(chunk, Dialect(","))

    quoted_rows = np.unique(locate_all(bounds, np.flatnonzero(data == ord('"'))))
    quoted = zip(quoted_rows.tolist(), features.take(quoted_rows).tolist("replace"), strict=True)
    lines.set_fields({row: split_fields(text)[:width] for row, text in quoted})
    return lines


def row_hashes(table: Array) -> Array:
    """Return a 64-bit hash of each row. Even among ten million, a collision is very unlikely."""
    hashes = np.ones(len(table), np.uint64)
    for column in table.T:
        hashes *= _HASH_MULTIPLIER
        hashes ^= hashes >> _HASH_SHIFT
        hashes += column.astype(np.uint64)
    return hashes


def distinct_rows(table: Array) -> tuple[Array, Array]:
    """Group equal rows. Return the first row of each group, and each row's group."""
    _, first_rows, groups = np.unique(row_hashes(table), return_index=True, return_inverse=True)
    return first_rows, groups
