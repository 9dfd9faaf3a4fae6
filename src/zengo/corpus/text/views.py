"""Views of a token: its word's lower case, shape, affix or usual label, or an extra column.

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

VIEW_NAME = re.compile(r"(word|lower|shape|pattern|usual)|(prefix|suffix|column)([1-9][0-9]{0,3})")
_LONGEST_RUNS = {"shape": 1, "pattern": 4}
_SCRIPTS = {"HIRAGANA": "h", "KATAKANA": "k", "KATAKANA-HIRAGANA": "k", "CJK": "c"}
_CATEGORIES = {"Lu": "X", "Lt": "X", "Ll": "x", "Nd": "d", "So": "e"}


class View(NamedTuple):
    """Token or word t has the value `values[ids[t]]`."""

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


class WordViews:
    """Views of a column's distinct words, each worked out once. Token t is word `ids[t]`."""

    def __init__(self, column: Strings, usual: Callable[[Strings], View] | None = None) -> None:
        self._words, self.ids = column.distinct()
        self.count, self._usual = self._words.size, usual
        self._lower = lower_case(self._words)
        self._kinds = Strings.split(self._words.joined().translate(_KINDS))
        self._made: dict[str, View] = {}

    def view(self, name: str) -> View:
        if name not in self._made:
            self._made[name] = self._make(name)
        return self._made[name]

    def _make(self, name: str) -> View:
        lower, own = self._lower, np.arange(self.count, dtype=np.int32)
        if name in ("word", "lower"):
            return View(self._words if name == "word" else lower, own)
        if name == "usual":
            assert self._usual is not None
            return self._usual(lower)
        cuts = np.empty(self.count, np.int64)
        if name in _LONGEST_RUNS:
            data, starts = self._kinds.data.copy(), self._kinds.starts
            _shorten_runs(data, starts, self._kinds.ends, _LONGEST_RUNS[name], cuts)
            return View(*Strings(data, starts, cuts).distinct())
        prefix = name.startswith("prefix")
        _cut_characters(*lower, int(name[6:]) * (1 if prefix else -1), cuts)
        return View(*lower._replace(**{"ends" if prefix else "starts": cuts}).distinct())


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
