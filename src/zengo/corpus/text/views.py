"""Views of a token: its word's lower case, shape, affix or dictionary tags, or an extra column.

Model files name their views, so what a name means must never change.
"""

import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.strings import Strings

#: The view "usual" is a word's entry in a tag dictionary: the labels that it usually has.
VIEW_NAME = re.compile(r"(word|lower|shape|pattern|usual)|(prefix|suffix|column)([1-9][0-9]{0,3})")
#: Both of these views give each character's kind. "Anna99" is "Xxd" as a shape, and "Xxxxdd" as a
#: pattern, which keeps more of each run of one kind.
_LONGEST_RUNS = {"shape": 1, "pattern": 4}
#: A character's kind, by its Unicode category or else by the first word of its name.
_CATEGORY_KINDS = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d", "So": "e"}
_SCRIPT_KINDS = {"HIRAGANA": "h", "KATAKANA": "k", "KATAKANA-HIRAGANA": "k", "CJK": "c"}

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
    """Views of a column's distinct words, each worked out once. Token t is word `ids[t]`.

    `look_up_tags` makes the view "usual" from the words in lower case, if that is wanted.
    """

    def __init__(
        self, column: Strings, look_up_tags: Callable[[Strings], View] | None = None
    ) -> None:
        self._words, self.ids = column.distinct()
        #: The number of distinct words.
        self.count = self._words.size
        self._look_up_tags = look_up_tags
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
        if name == "usual":
            assert self._look_up_tags is not None
            return self._look_up_tags(self._lower)
        if name in _LONGEST_RUNS:
            values = self._shapes(_LONGEST_RUNS[name])
        elif name.startswith("prefix"):
            values = self._prefixes(int(name.removeprefix("prefix")))
        else:
            values = self._suffixes(int(name.removeprefix("suffix")))
        return View(*values.distinct())

    def _shapes(self, longest_run: int) -> Strings:
        kinds = self._kinds
        data = kinds.data.copy()
        ends = np.empty(self.count, np.int64)
        _shorten_runs(data, kinds.starts, kinds.ends, longest_run, ends)
        return Strings(data, kinds.starts, ends)

    def _prefixes(self, length: int) -> Strings:
        data, starts, ends = self._lower
        prefix_ends = np.empty(self.count, np.int64)
        _find_affix_edges(data, starts, ends, length, prefix_ends)
        return Strings(data, starts, prefix_ends)

    def _suffixes(self, length: int) -> Strings:
        data, starts, ends = self._lower
        suffix_starts = np.empty(self.count, np.int64)
        _find_affix_edges(data, starts, ends, -length, suffix_starts)
        return Strings(data, suffix_starts, ends)


@kernel
def _find_affix_edges(data: Array, starts: Array, ends: Array, count: int, edges: Array) -> None:
    """Find where each string's first `count` characters end, or if negative its last ones start."""
    step = 1 if count > 0 else -1
    for i in range(len(starts)):
        if count > 0:
            at = starts[i]
            stop = ends[i]
        else:
            at = ends[i]
            stop = starts[i]
        for _ in range(abs(count)):
            at += step * (at != stop)  # Word lengths are unpredictable, so this has no branch.
            while at != stop and data[at] & _TOP_BITS == _CONTINUATION:
                at += step
        edges[i] = at


@kernel
def _shorten_runs(data: Array, starts: Array, ends: Array, longest: int, new_ends: Array) -> None:
    """Cut each run of one ASCII character to at most `longest`, in place."""
    for i in range(len(starts)):
        at = starts[i]
        previous = _FIRST_NON_ASCII
        run_length = 0
        for byte in data[starts[i] : ends[i]]:
            run_length = run_length + 1 if byte == previous and byte < _FIRST_NON_ASCII else 1
            previous = byte
            # Every byte is written, and kept by stepping past it, so that there is no branch.
            data[at] = byte
            at += run_length <= longest
        new_ends[i] = at
