"""The binary file of a lexicon: MeCab's sys.dic, unk.dic and compiled user dictionaries.

It is a header and then the three arrays of a `Lexicon`: its trie, its entries and its features.
"""

import mmap
import os
import struct
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.base.writing import FileKind, FilePath, first_bytes
from zengo.morph.dictionary.lexicon import ENTRY_WIDTH, EntryTable, Lexicon
from zengo.morph.dictionary.text_files import python_encoding
from zengo.morph.dictionary.trie import BASE

FORMAT_VERSION = 102
#: MeCab's name for the charset that zengo writes.
UTF8_CHARSET = "utf8"

_HEADER = struct.Struct("<10I32s")
_MAGIC = 0xEF718F77
_CELL_BYTES = 8
_ENTRY_BYTES = 2 * ENTRY_WIDTH
#: MeCab reads the cell of any byte from the root without looking at the trie's size.
_CELLS_WITH_NO_KEYS = 301


class LexiconType(IntEnum):
    """What a lexicon is for, numbered as in its header."""

    SYSTEM = 0
    USER = 1
    UNKNOWN = 2


_TYPE_NAMES = {
    LexiconType.SYSTEM: "a system",
    LexiconType.USER: "a user",
    LexiconType.UNKNOWN: "an unknown-word",
}


class LexiconHeader(NamedTuple):
    """The fields of a file's header, in their order there."""

    masked_file_size: int  # The size, exclusive-or _MAGIC.
    version: int
    lexicon_type: int
    n_entries: int
    n_right_ids: int
    n_left_ids: int
    trie_bytes: int
    entry_bytes: int
    feature_bytes: int
    unused: int
    padded_charset: bytes

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        """Read the header at the start of these bytes."""
        return cls(*_HEADER.unpack_from(data))

    @property
    def charset(self) -> str:
        """MeCab's name for the charset of the surfaces and the features."""
        return self.padded_charset.rstrip(b"\0").decode("latin-1")


def read_header(path: FilePath) -> LexiconHeader | None:
    """Return a compiled lexicon's header, or None if the file is of another kind."""
    if not os.path.isfile(path):
        return None
    data = first_bytes(path, _HEADER.size)
    if len(data) < _HEADER.size:
        return None
    header = LexiconHeader.unpack(data)
    return header if header.version == FORMAT_VERSION else None


LEXICON_FILE = FileKind(
    "dictionary", "compiled dictionary", lambda path: read_header(path) is not None
)


def map_file(path: Path) -> Array:
    """Return a file's bytes, mapped into memory.

    The mapping is private. That counts as writable, so it shares kernels with ordinary arrays.
    """
    with path.open("rb") as file:
        if not os.fstat(file.fileno()).st_size:
            return np.empty(0, np.uint8)
        return np.frombuffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY), np.uint8)


def read_compiled_lexicon(
    path: Path, lexicon_type: LexiconType, id_counts: tuple[int, ...]
) -> Lexicon:
    """Return a file's lexicon, which is used in place if it is in UTF-8.

    `id_counts` are the numbers of left and right ids, which is the shape of the connection costs.
    """
    data = map_file(path)
    header = _checked_header(data, path)
    if header.lexicon_type != lexicon_type:
        raise InputError(f"{path}: not {_TYPE_NAMES[lexicon_type]} dictionary")
    has_same_ids = (header.n_left_ids, header.n_right_ids) == id_counts
    if lexicon_type != LexiconType.UNKNOWN and not has_same_ids:
        raise InputError(f"{path}: it was compiled for another dictionary's connection costs")

    entries_start = _HEADER.size + header.trie_bytes
    features_start = entries_start + header.entry_bytes
    lexicon = Lexicon(
        trie=data[_HEADER.size : entries_start].view(np.int32).reshape(-1, 2),
        entries=data[entries_start:features_start].view(np.int16).reshape(-1, ENTRY_WIDTH),
        feature_data=data[features_start:],
        source=str(path),
    )
    lexicon.check(id_counts)
    encoding = python_encoding(header.charset, str(path))
    return lexicon if encoding == "utf-8" else _in_utf8(lexicon, encoding)


def lexicon_blocks(
    lexicon: Lexicon, lexicon_type: LexiconType, id_counts: tuple[int, ...]
) -> list[bytes]:
    """Return the blocks of a lexicon's file."""
    trie = lexicon.trie
    if not lexicon.size:
        trie = np.zeros((_CELLS_WITH_NO_KEYS, 2), np.int32)
        trie[0, BASE] = 1
    arrays = [trie, lexicon.entries, lexicon.feature_data]
    n_left_ids, n_right_ids = id_counts
    header = LexiconHeader(
        masked_file_size=_MAGIC ^ (_HEADER.size + sum(array.nbytes for array in arrays)),
        version=FORMAT_VERSION,
        lexicon_type=lexicon_type,
        n_entries=lexicon.size,
        n_right_ids=n_right_ids,
        n_left_ids=n_left_ids,
        trie_bytes=trie.nbytes,
        entry_bytes=lexicon.entries.nbytes,
        feature_bytes=lexicon.feature_data.nbytes,
        unused=0,
        padded_charset=UTF8_CHARSET.encode(),
    )
    return [_HEADER.pack(*header), *(array.tobytes() for array in arrays)]


def _checked_header(data: Array, path: Path) -> LexiconHeader:
    """Return a file's header, if its sizes agree with each other and with the file's."""
    if len(data) < _HEADER.size:
        raise InputError(f"{path}: not a MeCab dictionary, or one that is cut short")
    header = LexiconHeader.unpack(data[: _HEADER.size].tobytes())
    if header.version != FORMAT_VERSION:
        raise InputError(f"{path}: not a MeCab dictionary of version {FORMAT_VERSION}")
    declared_size = header.masked_file_size ^ _MAGIC
    if declared_size != len(data):
        raise InputError(
            f"{path}: the file is cut short or damaged: "
            f"it has {len(data):,} bytes where its header says {declared_size:,}"
        )
    array_bytes = header.trie_bytes + header.entry_bytes + header.feature_bytes
    has_whole_cells = header.trie_bytes > 0 and header.trie_bytes % _CELL_BYTES == 0
    has_whole_entries = header.entry_bytes == _ENTRY_BYTES * header.n_entries
    if _HEADER.size + array_bytes != len(data) or not has_whole_cells or not has_whole_entries:
        raise InputError(f"{path}: the header is damaged")
    return header


def _in_utf8(lexicon: Lexicon, encoding: str) -> Lexicon:
    """Compile again a lexicon whose bytes are in another encoding."""

    def recoded(strings: Strings) -> Strings:
        data, _ = strings.pack(gap=1)
        texts = Strings.split(data.tobytes().decode(encoding, "replace"))
        if texts.size != strings.size:  # A faulty character has swallowed a NUL.
            raise InputError(f"{lexicon.source}: the words are not in {encoding}, as it declares")
        return texts

    table = lexicon.table()
    surfaces = recoded(table.surfaces)
    return Lexicon.compile(EntryTable(surfaces, table.params, recoded(table.features)))
