"""Word vectors in the text format of word2vec, GloVe and fastText."""

import statistics

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.source import Source
from zengo.corpus.text.normal_form import composed_word

_SAMPLE_LINES = 20


def read_vectors(path: FilePath, encoding: Encoding) -> tuple[list[str], Array]:
    """Return the words in NFC, and their vectors shaped (words, size).

    A word that is repeated, in either form, keeps its first vector.
    """
    vectors: dict[str, Array] = {}
    with Source(path, encoding) as source:
        rows = [_fields(line) for line in source.head().lines(_SAMPLE_LINES)]
        # word2vec and fastText open with the number of words and the size of a vector.
        has_header = len(rows[0]) == 2 and all(map(str.isdecimal, rows[0]))
        if has_header:
            size = int(rows[0][1])
        else:  # A word may hold spaces, so the commonest width tells the size.
            size = statistics.mode([len(row) - 1 for row in rows if row] or [0])
        for number, line in source.lines():
            if not line.strip() or (has_header and number == 1):
                continue
            entry = _word_and_vector(_fields(line), size)
            if entry is None:
                expected = f"{size} numbers" if size else "its numbers"
                raise InputError(f"{source.place(number)}: this is not a word and {expected}")
            word, vector = entry
            vectors.setdefault(composed_word(word), vector)
    if not vectors:
        raise InputError(f"{source.name}: the file has no word vectors")
    return list(vectors), np.array(list(vectors.values()))


def _fields(line: str) -> list[str]:
    """Split a line at spaces and tabs alone, since other white space may be a word."""
    return [field for field in line.replace("\t", " ").split(" ") if field]


def _word_and_vector(fields: list[str], size: int) -> tuple[str, Array] | None:
    """Return a row's word and its finite vector of this size, or None if it has no such thing."""
    if not 0 < size < len(fields):
        return None
    word_fields = fields[:-size]
    has_spare_number = len(word_fields) > 1 and _is_decimal(word_fields[-1])
    if has_spare_number:
        return None
    try:
        vector = np.array(fields[-size:], np.float32)
    except ValueError:
        return None
    return (" ".join(word_fields), vector) if np.isfinite(vector).all() else None


def _is_decimal(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdecimal()
