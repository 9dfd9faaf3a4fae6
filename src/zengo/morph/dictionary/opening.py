"""Opening a dictionary by name. A compiled one is mapped into memory, and sources are compiled."""

import weakref
from collections.abc import Hashable
from pathlib import Path
from typing import TYPE_CHECKING

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding
from zengo.morph.dictionary.characters import CharacterTable
from zengo.morph.dictionary.compiler import compile_sources
from zengo.morph.dictionary.connections import parse_matrix_bin
from zengo.morph.dictionary.dictionary import SEGMENTER_FILE, Dictionary
from zengo.morph.dictionary.folder_texts import read_definitions, read_dicrc, read_notices
from zengo.morph.dictionary.lexicon_file import (
    LexiconType,
    map_file,
    read_compiled_lexicon,
    read_header,
)
from zengo.morph.dictionary.locating import dictionary_folder
from zengo.morph.dictionary.text_files import (
    DEFINITIONS_CHARSET,
    declared_encoding,
    python_encoding,
)

if TYPE_CHECKING:
    from zengo.morph.dictionary.segmenter import DictionarySegmenter

_COMPILED_FILES = "matrix.bin", "char.bin", "sys.dic", "unk.dic", "dicrc"
#: The compiled dictionaries that are in use, by their folder and the state of its files.
_IN_USE: "weakref.WeakValueDictionary[Hashable, Dictionary]" = weakref.WeakValueDictionary()


def open_dictionary(
    name: FilePath | None, skip_bad_rows: bool = False, encoding: Encoding = "utf-8"
) -> Dictionary:
    """Return the dictionary of a folder or a package, or with None the default one.

    All who open one compiled dictionary share it. The other arguments apply to sources.
    """
    folder = dictionary_folder(name)
    if (folder / "sys.dic").exists():
        return _shared_dictionary(folder)
    if (folder / "matrix.def").exists():
        return compile_sources(folder, skip_bad_rows, encoding)
    raise InputError(f"{folder}: not a MeCab dictionary: it has no sys.dic or matrix.def")


def _shared_dictionary(folder: Path) -> Dictionary:
    statuses = [(folder / name).stat() for name in _COMPILED_FILES]
    statuses += [path.stat() for path in [folder / SEGMENTER_FILE] if path.exists()]
    key = folder, *((status.st_ino, status.st_size, status.st_mtime_ns) for status in statuses)
    dictionary = _IN_USE.get(key)
    if dictionary is None:
        dictionary = _mapped_dictionary(folder)
        _IN_USE[key] = dictionary
    return dictionary


def _mapped_dictionary(folder: Path) -> Dictionary:
    matrix_path = folder / "matrix.bin"
    connections = parse_matrix_bin(map_file(matrix_path), str(matrix_path))
    system = read_compiled_lexicon(folder / "sys.dic", LexiconType.SYSTEM, connections.shape)
    unknown = read_compiled_lexicon(folder / "unk.dic", LexiconType.UNKNOWN, connections.shape)

    definitions_encoding = declared_encoding(folder, DEFINITIONS_CHARSET, "utf-8")
    # MeCab copies a dicrc's values to its output, so they are in the charset of the compiled
    # words, whatever that of their sources was.
    header = read_header(folder / "sys.dic")
    assert header is not None
    words_encoding = python_encoding(header.charset, system.source)
    settings = read_dicrc(folder, words_encoding, definitions_encoding)

    characters_path = folder / "char.bin"
    return Dictionary(
        system=system,
        unknown=unknown,
        connections=connections,
        characters=CharacterTable.parse(map_file(characters_path), str(characters_path)),
        settings=settings,
        definitions=read_definitions(folder, definitions_encoding),
        notices=read_notices(folder),
        folder=folder,
        segmenter=_read_segmenter(folder / SEGMENTER_FILE),
    )


def _read_segmenter(path: Path) -> "DictionarySegmenter | None":
    if not path.exists():
        return None
    # Other dictionaries open sooner without its kernels.
    from zengo.morph.dictionary.segmenter import DictionarySegmenter

    return DictionarySegmenter.from_bytes(path.read_bytes(), path)
