"""Views of a token: its word's lower case, shape, affix or dictionary tags, or an extra column.

Model files name their views, so what a name means must never change.
"""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.strings import Strings
from zengo.base.text_hashes import write_hash

#: The view "usual" is a word's entry in a tag dictionary: the labels that it usually has.
VIEW_NAME = re.compile(r"(word|lower|shape|pattern|usual)|(prefix|suffix|column)([1-9][0-9]{0,3})")
#: Both of these views give each character's kind. "Anna99" is "Xxd" as a shape, and "Xxxxdd" as a
#: pattern, which keeps more of each run of one kind.
_LONGEST_RUNS = {"shape": 1, "pattern": 4}
#: A character's kind, by its Unicode category or else by the first word of its name.
_CATEGORY_KINDS = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d", "So": "e"}
_SCRIPT_KINDS = {"HIRAGANA": "h", "KATAKANA": "k", "KATAKANA-HIRAGANA": "k", "CJK": "c"}

#: The ways in which a view is made of a word.
_WORD, _LOWER, _PREFIX, _SUFFIX, _SHORT_RUNS = range(5)

_FIRST_NON_ASCII = 0x80
#: In UTF-8, each byte of a character but its first has the top bits 10.
_TOP_BITS = 0xC0
_CONTINUATION = 0x80


class View(NamedTuple):
    """Token or word t has the value `values[ids[t]]`."""

    values: Strings
    ids: Array


class _ShapeTable(dict[int, str]):
    """A table for `str.translate`, from a character to its kind. Punctuation stands for itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if category in _CATEGORY_KINDS:
            kind = _CATEGORY_KINDS[category]
        elif category.startswith("L"):
            script = unicodedata.name(character, "").split(" ")[0]
            kind = _SCRIPT_KINDS.get(script, "a")
        elif category.startswith("M"):
            kind = ""
        else:
            kind = character
        self[code] = kind
        return kind


_SHAPE_TABLE = _ShapeTable()


def lower_case(words: Strings) -> Strings:
    """Return the words in lower case."""
    return Strings.split(words.joined().lower())


class WordViews:
    """Views of a column's distinct words, each worked out once. Token t is word `ids[t]`."""

    def __init__(self, column: Strings) -> None:
        self._words, self.ids = column.distinct()
        #: The number of distinct words.
        self.count = self._words.size
        self._lower = lower_case(self._words)
        self._kinds = Strings.split(self._words.joined().translate(_SHAPE_TABLE))
        self._views: dict[str, View] = {}

    def view(self, name: str) -> View:
        """Return the view that has this name, with an id for each distinct word."""
        if name not in self._views:
            self._views[name] = self._make(name)
        return self._views[name]

    def _make(self, name: str) -> View:
        if name in ("word", "lower"):
            words = self._words if name == "word" else self._lower
            return View(words, np.arange(self.count, dtype=np.int32))
        cut, amount = _cut_of(name)
        source = self._kinds if cut == _SHORT_RUNS else self._lower
        data = source.data.copy() if cut == _SHORT_RUNS else source.data
        values = Strings(data, np.empty(self.count, np.int64), np.empty(self.count, np.int64))
        _cut_each(source, cut, amount, values)
        return View(*values.distinct())


def hashing_plan(names: Iterable[str]) -> tuple[list[str], Array]:
    """Return some views in an order that `hash_views` can make them in, and their cuts."""
    ordered = sorted(names, key=_cut_of, reverse=True)
    return ordered, np.array([_cut_of(name) for name in ordered], np.int64).reshape(-1, 2)


def spellings_of(words: Strings) -> Strings:
    """Return what views are cut from: the words in lower case, and then their characters' kinds."""
    return Strings.split(spellings_of_joined(words.joined()))


def spellings_of_joined(words: str) -> str:
    """Do as `spellings_of`, with texts in which each string ends at a NUL."""
    return words.lower() + words.translate(_SHAPE_TABLE)


def _cut_of(name: str) -> tuple[int, int]:
    """Return how a view is made of a word, and the length of its affix or of its longest run."""
    if name in _LONGEST_RUNS:
        return _SHORT_RUNS, _LONGEST_RUNS[name]
    if name.startswith("prefix"):
        return _PREFIX, int(name.removeprefix("prefix"))
    if name.startswith("suffix"):
        return _SUFFIX, int(name.removeprefix("suffix"))
    return {"word": _WORD, "lower": _LOWER}[name], 0


@kernel
def _cut_each(source: Strings, cut: int, amount: int, values: Strings) -> None:
    for i in range(len(source.starts)):
        start, end = _cut(source.data, source.starts[i], source.ends[i], cut, amount, values.data)
        values.starts[i] = start
        values.ends[i] = end


@helper
def hash_views(
    words: Strings, spellings: Strings, cuts: Array, hashes: Array, spacing: int
) -> None:
    """Write the hash of each view of each word to the row view · spacing + word.

    The values themselves are never made. Runs are shortened in place, which spoils the spellings.
    """
    data, starts, ends = spellings
    n_words = len(words.starts)
    for view in range(len(cuts)):
        cut, amount = cuts[view, 0], cuts[view, 1]
        for word in range(n_words):
            row = view * spacing + word
            if cut == _WORD:
                write_hash(words.data, words.starts[word], words.ends[word], hashes, row)
                continue
            source = n_words + word if cut == _SHORT_RUNS else word
            start, end = _cut(data, starts[source], ends[source], cut, amount, data)
            if cut == _SHORT_RUNS:
                ends[source] = end
            write_hash(data, start, end, hashes, row)


@helper
def _cut(data: Array, start: int, end: int, cut: int, amount: int, out: Array) -> tuple[int, int]:
    """Return where a view of a string lies: in its own data, or for short runs in `out`."""
    if cut == _PREFIX:
        return start, _step_characters(data, start, end, amount, 1)
    if cut == _SUFFIX:
        return _step_characters(data, end, start, amount, -1), end
    if cut == _SHORT_RUNS:
        return start, _shorten_runs(data, start, end, amount, out)
    return start, end


@helper
def _step_characters(data: Array, at: int, stop: int, count: int, step: int) -> int:
    """Go so many characters forward or back, but not past the stop."""
    for _ in range(count):
        at += step * (at != stop)  # Word lengths are unpredictable, so this has no branch.
        while at != stop and data[at] & _TOP_BITS == _CONTINUATION:
            at += step
    return at


@helper
def _shorten_runs(data: Array, start: int, end: int, longest: int, out: Array) -> int:
    """Copy a string with each run of one ASCII character cut short, and return its new end."""
    at = start
    previous = _FIRST_NON_ASCII
    run_length = 0
    for byte in data[start:end]:
        run_length = run_length + 1 if byte == previous and byte < _FIRST_NON_ASCII else 1
        previous = byte
        # Every byte is written, and kept by stepping past it, so that there is no branch.
        out[at] = byte
        at += run_length <= longest
    return at
