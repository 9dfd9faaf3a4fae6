"""An entry's features, and what their fields are called."""

import csv
import functools
import re
from collections.abc import Iterable
from typing import Any, ClassVar

import numpy as np

from zengo.base.arrays import Array, locate_all
from zengo.base.strings import Strings, Vocabulary
from zengo.corpus.fields import Lines
from zengo.corpus.quoting import Dialect
from zengo.corpus.source import Chunk

Names = tuple[str, ...]
BLANK = "*"
_PARTS = "pos pos2 pos3 pos4 conjugation_type conjugation_form "
IPADIC = tuple((_PARTS + "lemma reading pronunciation").split())
JUMAN = ("pos", "pos2", "conjugation_type", "conjugation_form", "lemma", "reading", "notes")
_UNIDIC = _PARTS + "lemma_reading lemma written pronunciation written_base pronunciation_base "
_UNIDIC += "origin initial_type initial_form final_type final_form "
_KANA = "reading reading_base form form_base "
_ACCENT = "accent_type accent_connection accent_change "
#: Dictionaries do not name their fields, but their number tells the family.
_FAMILIES = {
    7: JUMAN,
    9: IPADIC,
    17: tuple(_UNIDIC.replace("pronunciation ", "reading ").split()),
    26: tuple(f"{_UNIDIC}{_KANA}initial_connection final_connection {_ACCENT}".split()),
    29: tuple(
        f"{_UNIDIC}initial_connection final_connection type {_KANA}{_ACCENT}lid lemma_id".split()
    ),
}


def names_for(count: int) -> Names:
    return _FAMILIES.get(count, ("pos",))


def tag_size(names: Names) -> int:
    """How many leading fields describe a word's kind, and not the word."""
    return next((n for n, name in enumerate(names) if name.startswith("lemma")), len(names))


def split_fields(text: str) -> list[str]:
    if '"' not in text:
        return text.split(",")
    try:
        return next(csv.reader([text]))
    except csv.Error:
        return text.split(",")


def join_fields(fields: Iterable[str]) -> str:
    return ",".join('"' + x.replace('"', '""') + '"' if re.search('[,"]', x) else x for x in fields)


class Features(tuple[str, ...]):
    """An entry's fields. By name, one that is missing or "*" is None."""

    __slots__ = ()
    names: ClassVar[Names] = ()
    unknown: ClassVar[bool] = False

    def get(self, name: str) -> str | None:
        place = self.names.index(name) if name in self.names else len(self)
        return self[place] if place < len(self) and self[place] not in (BLANK, "") else None

    def named(self) -> dict[str, str | None]:
        return {name: self.get(name) for name in (*self.names, "lemma", "reading")}

    def __reduce__(self) -> tuple[Any, ...]:
        return _features, (self.names, self.unknown, tuple(self))


@functools.cache
def features_class(names: Names, unknown: bool) -> type[Features]:
    """The names live on a class, so that each entry costs no more than a tuple."""
    return type("Features", (Features,), {"__slots__": (), "names": names, "unknown": unknown})


def _features(names: Names, unknown: bool, fields: tuple[str, ...]) -> Features:
    return features_class(names, unknown)(fields)


class FieldTable:
    """Numbers the values of fields, so that work on all of a dictionary's entries is on arrays.
    0 is a field that is not there, and 1 is "*"."""

    def __init__(self) -> None:
        self.values = Vocabulary(Strings.of(["", BLANK]))

    def numbers(self, texts: Iterable[str]) -> Array:
        return self.values.add(Strings.of([*texts]))

    def texts(self, numbers: Array) -> list[str]:
        return self.values.strings.take(numbers).tolist("replace")

    def split(self, features: Strings, most: int) -> Array:
        """(entries, most): the first fields of each."""
        table = np.zeros((features.size, most), np.int32)
        for first in range(0, features.size, 1 << 15):
            part = features.take(slice(first, first + (1 << 15)))
            data, bounds = part.pack(gap=1)
            data[data == ord("\n")] = ord(" ")
            data[bounds[1:] - 1] = ord("\n")
            lines = Lines(Chunk(data.tobytes(), "the features", first + 1, part.size), Dialect(","))
            quoted = np.unique(locate_all(bounds, np.flatnonzero(data == ord('"'))))
            texts = part.take(quoted).tolist("replace")
            lines.set_fields(
                {n: split_fields(x)[:most] for n, x in zip(quoted.tolist(), texts, strict=True)}
            )
            for column in range(most):
                rows = np.flatnonzero(lines.counts > column)
                table[first + rows, column] = self.values.add(lines.field(rows, column))
        return table


def row_codes(table: Array, seed: int = 0) -> Array:
    """A 64-bit hash of each row of numbers. Among ten million, none collide but by rare chance."""
    codes = np.full(len(table), seed + 1, np.uint64)
    for column in table.T:
        codes *= np.uint64(0x9E3779B97F4A7C15)
        codes ^= codes >> np.uint64(29)
        codes += column.astype(np.uint64)
    return codes


def distinct_rows(table: Array) -> tuple[Array, Array]:
    """The first row of each kind, and each row's kind."""
    _, firsts, kinds = np.unique(row_codes(table), return_index=True, return_inverse=True)
    return firsts, kinds
