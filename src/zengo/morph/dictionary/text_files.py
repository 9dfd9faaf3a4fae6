"""Reading a dictionary's text files, and the charsets that they may be in."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.io.files import Encoding, encoding_of, named_encoding, wrong_encoding

BYTE_ORDER_MARK = "\ufeff"
#: The settings of a dicrc that name the charset of its definitions, and that of its words.
DEFINITIONS_CHARSET = "config-charset"
WORDS_CHARSET = "dictionary-charset"

#: Python's codec for each charset that MeCab has. MeCab's Shift-JIS is Microsoft's.
_CODECS = {
    "utf-8": "utf-8",
    "ascii": "utf-8",
    "euc_jp": "euc_jp",
    "shift_jis": "cp932",
    "cp932": "cp932",
}
#: A NUL, or a byte that could not be decoded and was escaped as a surrogate.
_BAD_BYTE = re.compile("[\0\udc80-\udcff]")
#: It is matched against bytes, since the dicrc's own charset is not yet known.
_CHARSET_SETTING = re.compile(rb"(?m)^\W*?(?<![;#])(\w+-charset)\s*=\s*(\S+)")


class Line(NamedTuple):
    """A line's text, and the file and line number by which a message names it."""

    place: str
    text: str


def content_lines(text: str, source: object) -> Iterator[Line]:
    """Yield the lines that are neither empty nor comments, without the spaces at their ends."""
    for number, line in enumerate(text.split("\n"), 1):
        content = line.strip()
        if content and not content.startswith(("#", ";")):
            yield Line(f"{source}, line {number}", content)


def read_source_lines(path: Path, encoding: str, skip_bad_rows: bool = False) -> list[str]:
    """Return a file's lines. One that is not in the encoding is an error, or is left empty."""
    try:
        text = path.read_text(encoding, "surrogateescape").removeprefix(BYTE_ORDER_MARK)
    except UnicodeError:
        raise wrong_encoding(path, "1 or after", encoding) from None
    lines = text.split("\n")
    if not _BAD_BYTE.search(text):
        return lines

    bad_rows = [row for row, line in enumerate(lines) if _BAD_BYTE.search(line)]
    error = wrong_encoding(path, bad_rows[0] + 1, encoding)
    filled_rows = len(lines) - lines.count("")
    if 2 * len(bad_rows) > filled_rows:  # The encoding is wrong, so skipping would be no cure.
        raise error
    if not skip_bad_rows:
        if path.suffix == ".csv":
            raise InputError(f"{error}. Or --skip-bad-rows leaves such rows out")
        raise error
    for row in bad_rows:
        lines[row] = ""
    return lines


def python_encoding(charset: str, source: str) -> str:
    """Return Python's name for a charset that MeCab names."""
    name = "euc_jp" if charset.lower() == "euc" else charset
    try:
        return _CODECS[codecs.lookup(name).name]
    except (LookupError, ValueError):
        raise InputError(
            f"{source}: the charset {charset!r} is not UTF-8, EUC-JP or Shift-JIS"
        ) from None


def declared_encoding(folder: Path, setting: str, encoding: Encoding) -> str:
    """Return the encoding that a folder's dicrc declares, or else the caller's.

    `setting` is DEFINITIONS_CHARSET or WORDS_CHARSET, and either stands in for the other. What is
    declared gives way only to an encoding that the caller names for this very folder.
    """
    path = folder / "dicrc"
    charsets: dict[str, str] = {}
    for name, value in _CHARSET_SETTING.findall(path.read_bytes()):
        charsets.setdefault(name.decode(), value.decode("latin-1"))
    declared = (
        charsets.get(setting) or charsets.get(DEFINITIONS_CHARSET) or charsets.get(WORDS_CHARSET)
    )
    if declared and named_encoding(folder, encoding) is None:
        return python_encoding(declared, str(path))
    return encoding_of(folder, encoding)
