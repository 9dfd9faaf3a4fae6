"""NFKC, with the way back from the normal form's offsets to the original's."""

import functools
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.morph.search.words import END, START, WordTable

nfkc = functools.partial(unicodedata.normalize, "NFKC")


class _CharacterForms(dict[int, str]):
    """A table for `str.translate`, of each character's normal form when it stands alone."""

    def __missing__(self, code: int) -> str:
        self[code] = nfkc(chr(code))
        return self[code]


_CHARACTER_FORMS = _CharacterForms()


class OriginalSpans(NamedTuple):
    """For each character of a normal form, the span of the original that it came from."""

    starts: Array
    ends: Array


def original_spans(text: str, normal: str) -> OriginalSpans | None:
    """Align a text with its normal form. Return None if every character keeps its place."""
    if len(text) == len(normal) and (text == normal or text.translate(_CHARACTER_FORMS) == normal):
        return None

    # Cut the text into the shortest segments that normalise independently of each other.
    starts = [0]
    for position in range(1, len(text)):
        character = text[position]
        form = _CHARACTER_FORMS[ord(character)]
        if unicodedata.combining(form[0]):
            continue
        segment = text[starts[-1] : position]
        if nfkc(segment + character) == nfkc(segment) + form:
            starts.append(position)

    ends = [*starts[1:], len(text)]
    lengths = [len(nfkc(text[start:end])) for start, end in zip(starts, ends, strict=True)]
    return OriginalSpans(np.repeat(starts, lengths), np.repeat(ends, lengths))


def with_original_offsets(
    words: WordTable, texts: list[str], normal_texts: Sequence[str]
) -> WordTable:
    """Return words that were found in normal forms, with START and END moved to the texts'."""
    rows = words.rows.copy()
    for number, (text, normal) in enumerate(zip(texts, normal_texts, strict=True)):
        spans = original_spans(text, normal)
        if spans is not None:
            text_rows = rows[words.bounds[number] : words.bounds[number + 1]]
            text_rows[:, START] = spans.starts[text_rows[:, START]]
            text_rows[:, END] = spans.ends[text_rows[:, END] - 1]
    return words._replace(rows=rows, original_texts=texts)
