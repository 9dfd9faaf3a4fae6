"""Entries of a dictionary: as rows, and compiled as in MeCab's sys.dic and unk.dic."""

import codecs
import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, ranges
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.base.strings import Strings, concatenate
from zengo.morph.dictionary.trie import MOST_KEY_BYTES, build_trie, highest_entry, trie_keys

#: Columns of the int16 table of entries. The rest hold the features' offset, and spare bytes.
LEFT, RIGHT, POS_ID, COST = range(4)
SYSTEM, USER, UNKNOWN = range(3)
MOST_IDS, MOST_HOMOGRAPHS, MOST_ENTRIES = 32_767, 255, 2**23 - 1
_HEADER = struct.Struct("<10I32s")
_UP_TO_NUL = re.compile(b"[^\0]+")
_MAGIC, VERSION = 0xEF718F77, 102


class Header(NamedTuple):
    """What a compiled file says of itself."""

    charset: str
    size: int
    version: int


def read_header(path: Path) -> Header | None:
    """Return a compiled dictionary's header, or None if the file is of another kind."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        data = file.read(_HEADER.size)
    if len(data) < _HEADER.size:
        return None
    _, version, _, count, *_, charset = _HEADER.unpack(data)
    header = Header(charset.rstrip(b"\0").decode("latin-1"), count, version)
    return header if version == VERSION else None


class Rows(NamedTuple):
    surfaces: Strings
    numbers: Array  # (rows, 4): LEFT, RIGHT, POS_ID and COST.
    features: Strings  # As CSV.

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> Self:
        surfaces, numbers, features = zip(*parts, strict=True)
        return cls(concatenate(surfaces), np.concatenate(numbers), concatenate(features))

    def take(self, chosen: Array | slice) -> "Rows":
        return Rows(self.surfaces.take(chosen), self.numbers[chosen], self.features.take(chosen))


@dataclass(frozen=True, eq=False)
class Lexicon:
    """Always in UTF-8. Entries are sorted by surface, and homographs keep their order."""

    trie: Array
    entries: Array  # (entries, 8) of int16.
    feature_data: Array
    source: str = "the dictionary"

    @classmethod
    def compile(cls, rows: Rows) -> Self:
        return cls.compile_in_order(rows)[0]

    @classmethod
    def compile_in_order(cls, rows: Rows) -> tuple[Self, Array]:
        """Also gives each entry's row."""
        if len(rows.numbers) > MOST_ENTRIES:
            raise InputError(
                f"there are {len(rows.numbers):,} entries; the limit is {MOST_ENTRIES:,}"
            )
        keys, ids = rows.surfaces.distinct()
        spelt = keys.pack(gap=1)[0].tobytes().split(b"\0")
        if len(spelt) != keys.size + 1 or b"" in spelt[:-1]:
            raise InputError("a word is empty or holds a NUL")
        by_key = np.array(sorted(range(keys.size), key=spelt.__getitem__), np.int64)
        keys, counts = keys.take(by_key), np.bincount(ids, minlength=keys.size)[by_key]
        for key in np.flatnonzero(counts > MOST_HOMOGRAPHS).tolist():
            raise InputError(
                f"{keys.text(key, 'replace')!r} has {counts[key]} entries; the limit is 255"
            )
        if (keys.ends - keys.starts).max(initial=0) > MOST_KEY_BYTES:
            raise InputError(f"a word is longer than the limit of {MOST_KEY_BYTES:,} bytes")
        order = np.argsort(np.argsort(by_key)[ids], kind="stable")
        data, offsets = rows.features.take(order).pack(gap=1)
        entries = np.zeros((len(order), 8), np.int16)
        entries[:, :4], entries.view(np.uint32)[:, 2] = rows.numbers[order], offsets[:-1]
        return cls(build_trie(keys, 256 * bounds_of(counts)[:-1] + counts), entries, data), order

    def renumbered(self, numbers: Array) -> "Lexicon":
        """The same words with other ids and costs."""
        entries = self.entries.copy()
        entries[:, :4] = numbers
        return Lexicon(self.trie, entries, self.feature_data)

    def with_features(self, text: str) -> "Lexicon":
        """Return the same words, all with these features."""
        entries = self.entries.copy()
        entries.view(np.uint32)[:, 2] = 0
        return Lexicon(self.trie, entries, Strings.of([text]).pack(gap=1)[0])

    def features(self, chosen: Array | slice = slice(None)) -> Strings:
        starts = self.entries.view(np.uint32)[chosen, 2].astype(np.int64)
        ends = starts.copy()
        _find_ends(self.feature_data, ends)
        return Strings(self.feature_data, starts, ends)

    def feature_text(self, entry: int) -> str:
        """As `features`, but quick for one."""
        start = self.entries.view(np.uint32).item(entry, 2)
        found = _UP_TO_NUL.match(self.feature_data.data, start)
        return str(found[0], "utf-8", "replace") if found else ""

    def rows(self) -> Rows:
        """One for each entry, in order."""
        keys, values = trie_keys(self.trie) or (None, np.zeros(0, int))
        listed = ranges(values >> 8, values & 255)
        if keys is None or not np.array_equal(listed, np.arange(len(self.entries))):
            raise InputError(f"{self.source}: the index of words is damaged")
        surfaces = keys.take(np.repeat(np.arange(keys.size), values & 255))
        return Rows(surfaces, self.entries[:, :4].astype(np.int64), self.features())

    @classmethod
    def parse(cls, data: Array, source: str, kind: int, shape: tuple[int, ...]) -> Self:
        """A file's bytes, used in place. `shape` is that of the connection costs."""
        if len(data) < _HEADER.size:
            raise InputError(f"{source}: not a MeCab dictionary, or one that is cut short")
        magic, version, found, count, rights, lefts, *sizes, _, charset = _HEADER.unpack_from(
            data.data
        )
        if version != VERSION:
            raise InputError(f"{source}: not a MeCab dictionary of version {VERSION}")
        if magic ^ _MAGIC != len(data):
            whole = f"{len(data):,} bytes where its header says {magic ^ _MAGIC:,}"
            raise InputError(f"{source}: the file is cut short or damaged: it has {whole}")
        if (
            _HEADER.size + sum(sizes) != len(data)
            or sizes[0] % 8
            or not sizes[0]
            or sizes[1] != 16 * count
        ):
            raise InputError(f"{source}: the header is damaged")
        if found != kind:
            raise InputError(
                f"{source}: not a {('system', 'user', 'unknown-word')[kind]} dictionary"
            )
        if kind != UNKNOWN and (lefts, rights) != shape:
            raise InputError(f"{source}: it was compiled for another dictionary's connection costs")
        trie, entries, features = np.split(data[_HEADER.size :], np.cumsum(sizes[:2]))
        lexicon = cls(
            trie.view(np.int32).reshape(-1, 2),
            entries.view(np.int16).reshape(-1, 8),
            features,
            source,
        )
        lexicon._check(shape)
        encoding = python_encoding(charset.rstrip(b"\0").decode("latin-1"), source)
        return lexicon if encoding == "utf-8" else cls.compile(lexicon._recoded(encoding))

    def to_bytes(self, kind: int, shape: tuple[int, ...]) -> list[bytes]:
        trie = (
            self.trie
            if len(self.entries)
            else np.pad(np.array([[1, 0]], np.int32), ((0, 300), (0, 0)))
        )
        blocks = [block.tobytes() for block in (trie, self.entries, self.feature_data)]
        sizes = [len(block) for block in blocks]
        facts = _MAGIC ^ (_HEADER.size + sum(sizes)), VERSION, kind, len(self.entries)
        return [_HEADER.pack(*facts, *reversed(shape), *sizes, 0, b"utf8"), *blocks]

    def _check(self, shape: tuple[int, ...]) -> None:
        """Everything that a kernel will take on trust."""
        if highest_entry(self.trie) > len(self.entries):
            raise InputError(f"{self.source}: the index of words is damaged")
        limits = {
            "left id": shape[0],
            "right id": shape[1],
            "feature offset": len(self.feature_data),
        }
        columns = *self.entries.view(np.uint16).T[:2], self.entries.view(np.uint32)[:, 2]
        for (name, limit), values in zip(limits.items(), columns, strict=True):
            if len(values) and values.max() >= limit:
                found = f"the {name} {values.max()} is not below {limit}"
                raise InputError(f"{self.source}, entry {values.argmax()}: {found}")

    def _recoded(self, encoding: str) -> Rows:
        surfaces, numbers, features = self.rows()
        texts = (
            x.pack(gap=1)[0].tobytes().decode(encoding, "replace") for x in (surfaces, features)
        )
        surfaces, features = map(Strings.split, texts)
        if not surfaces.size == features.size == len(numbers):
            raise InputError(f"{self.source}: the words are not in {encoding}, as it declares")
        return Rows(surfaces, numbers, features)


def python_encoding(charset: str, source: str) -> str:
    """MeCab's Shift-JIS is Microsoft's."""
    name = {"euc": "euc_jp"}.get(charset.lower(), charset)
    try:
        name = codecs.lookup(name).name
    except (LookupError, ValueError):
        name = ""
    if name not in ("utf-8", "ascii", "euc_jp", "shift_jis", "cp932"):
        raise InputError(f"{source}: the charset {charset!r} is not UTF-8, EUC-JP or Shift-JIS")
    return {"shift_jis": "cp932", "ascii": "utf-8"}.get(name, name)


@kernel
def _find_ends(data: Array, places: Array) -> None:
    for i in range(len(places)):
        at = places[i]
        while at < len(data) and data[at]:
            at += 1
        places[i] = at
