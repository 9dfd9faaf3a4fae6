"""Word vectors in the text format of word2vec, GloVe and fastText."""

import statistics

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.source import Source


def read_vectors(path: FilePath, encoding: Encoding) -> tuple[list[str], Array]:
    """The words and their rows. A word listed twice keeps its first."""
    rows: dict[str, Array] = {}
    with Source(path, encoding) as source:
        lines = source.head().lines(20)
        heading = _fields(lines[0])
        counted = len(heading) == 2 and all(map(str.isdecimal, heading))
        # A word may hold spaces, so without a heading the commonest width tells the size.
        widths = [len(fields) - 1 for fields in map(_fields, lines) if fields]
        size = int(heading[1]) if counted else statistics.mode(widths or [0])
        for number, line in source.lines():
            if line.strip() and not (counted and number == 1):
                rows.setdefault(*_entry(_fields(line), size, source, number))
    if not rows:
        raise InputError(f"{source.name}: the file has no word vectors")
    return list(rows), np.array(list(rows.values()))


def _fields(line: str) -> list[str]:
    return [field for field in line.replace("\t", " ").split(" ") if field]


def _entry(fields: list[str], size: int, source: Source, line: int) -> tuple[str, Array]:
    word = fields[: len(fields) - size]
    try:
        row = np.array(fields[len(word) :], np.float32)
    except ValueError:
        row = np.array([np.nan])
    ends_in_number = len(word) > 1 and word[-1].lstrip("-").replace(".", "", 1).isdecimal()
    if not (0 < size < len(fields) and np.isfinite(row).all()) or ends_in_number:
        wanted = f"{size} numbers" if size else "its numbers"
        raise InputError(f"{source.place(line)}: this is not a word and {wanted}")
    return " ".join(word), row
