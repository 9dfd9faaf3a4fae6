"""Views of a token: its word's lower case, shape, affix or usual label, or an extra column.

Model files name their views, so what a name means must never change.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.strings import Strings

VIEW_NAME = re.compile(r"(word|lower|shape|pattern|usual)|(prefix|suffix|column)([1-9][0-9]{0,3})")
_SCRIPTS = {"HIRAGANA": "h", "KATAKANA": "k", "KATAKANA-HIRAGANA": "k", "CJK": "c"}
_CATEGORIES = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d", "So": "e"}


class View(NamedTuple):
    """Token t has the value `values[ids[t]]`."""

    values: Strings
    ids: Array


class _Kinds(dict[int, str]):
    """A table for `str.translate`, from a character to its kind."""

    def __missing__(self, code: int) -> str:
        kind = character = chr(code)
        category = unicodedata.category(character)
        if category in _CATEGORIES:
            kind = _CATEGORIES[category]
        elif category[0] == "L":
            kind = _SCRIPTS.get(unicodedata.name(character, "").split(" ")[0], "a")
        elif category[0] == "M":
            kind = ""
        self[code] = kind
        return kind


_KINDS = _Kinds()


def lower_case(words: Strings) -> Strings:
    return Strings.split(words.joined().lower())


def make_views(
    names: Sequence[str], columns: Sequence[Strings], usual: Callable[[View], View]
) -> list[View]:
    """`usual` looks lower-case words up in a lexicon. Views are worked out once for each word."""
    words, word_ids = columns[0].distinct()
    lower, kinds = lower_case(words), Strings.split(words.joined().translate(_KINDS))

    def runs(longest: int) -> View:
        ends = np.empty_like(kinds.ends)
        data = kinds.data.copy()
        _shorten_runs(data, kinds.starts, kinds.ends, longest, ends)
        values, ids = Strings(data, kinds.starts, ends).distinct()
        return View(values, ids[word_ids])

    def affix(characters: int) -> View:
        cuts = np.empty_like(lower.starts)
        _cut_characters(*lower, characters, cuts)
        cut = lower._replace(ends=cuts) if characters > 0 else lower._replace(starts=cuts)
        return View(cut, word_ids)

    makers: dict[str, Callable[[int], View]] = {
        "word": lambda _: View(words, word_ids),
        "lower": lambda _: View(lower, word_ids),
        "shape": lambda _: runs(1),
        "pattern": lambda _: runs(4),
        "usual": lambda _: usual(View(lower, word_ids)),
        "prefix": affix,
        "suffix": lambda size: affix(-size),
        "column": lambda number: View(*columns[number - 1].distinct()),
    }
    stems = [name.rstrip("0123456789") for name in names]
    return [makers[stem](int(n[len(stem) :] or 0)) for n, stem in zip(names, stems, strict=True)]


@kernel
def _cut_characters(data: Array, starts: Array, ends: Array, count: int, cuts: Array) -> None:
    """Where each string's first `count` characters end, or if negative its last ones start."""
    step = 1 if count > 0 else -1
    for i in range(len(starts)):
        at, stop = (starts[i], ends[i]) if count > 0 else (ends[i], starts[i])
        for _ in range(abs(count)):
            at += step * (at != stop)
            while at != stop and data[at] & 0xC0 == 0x80:  # Inside a UTF-8 character.
                at += step
        cuts[i] = at


@kernel
def _shorten_runs(data: Array, starts: Array, ends: Array, longest: int, new_ends: Array) -> None:
    """Cut each run of one ASCII character to at most `longest`, in place."""
    for i in range(len(starts)):
        at, previous, run = starts[i], 0x80, 0
        for byte in data[starts[i] : ends[i]]:
            run = run + 1 if byte == previous and byte < 0x80 else 1
            data[at], previous = byte, byte
            at += run <= longest
        new_ends[i] = at
