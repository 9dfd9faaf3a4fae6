"""Character classes, which say how unknown words are made: MeCab's char.def and char.bin.

Each character has a 32-bit `info`, laid out as MeCab's CharInfo is::

    bits  0-17  a bit for each class that the character belongs to
    bits 18-25  its main class, which is the first that char.def lists for it
    bits 26-29  LENGTH: runs of 1 to so many characters are candidates for unknown words
    bit  30     GROUP: the whole run of characters that share a class is a candidate
    bit  31     INVOKE: the candidates are made even where a known word starts

The last three are the rules of the main class.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.morph.dictionary.text_files import Line

MOST_CLASSES = 18
CLASS_BITS = (1 << MOST_CLASSES) - 1
MAIN_CLASS_SHIFT = 18
MAIN_CLASS_MASK = 0xFF
LENGTH_SHIFT = 26
LENGTH_MASK = 0xF
GROUP = 1 << 30
INVOKE = 1 << 31
#: The table covers the code points below this. MeCab reads any other as U+0000.
CODE_LIMIT = 0xFFFF

#: char.bin holds the number of classes, their names, and each character's info.
_COUNT_BYTES = 4
_NAME_BYTES = 32
_INFO_BYTES = 4 * CODE_LIMIT

_REQUIRED_CLASSES = "DEFAULT", "SPACE"
_CODE_RANGE = re.compile(r"0x([0-9a-f]{1,4})(?:\.\.0x([0-9a-f]{1,4}))?", re.IGNORECASE)
_CLASS_NAME = re.compile(r"[A-Za-z_][!-~]{0,30}")
_CLASS_RULES = re.compile(r"([01]) ([01]) (\d|1[0-5])")


class _CodeRange(NamedTuple):
    """A line of char.def that gives some code points their classes."""

    place: str
    codes: slice
    class_names: list[str]


class CharacterTable(NamedTuple):
    """The names of the character classes, and each code point's info as uint32."""

    class_names: list[str]
    infos: Array

    def main_classes(self, codes: Array) -> Array:
        """Return the main class of each code point."""
        infos = self.infos[np.where(codes < CODE_LIMIT, codes, 0)]
        return np.asarray((infos >> MAIN_CLASS_SHIFT) & MAIN_CLASS_MASK)

    def main_class(self, character: str) -> int:
        """Return the main class of one character."""
        return int(self.main_classes(np.array(ord(character))))

    @classmethod
    def parse(cls, data: Array, source: str) -> Self:
        """Read the bytes of a char.bin, which are used in place."""
        count = int.from_bytes(data[:_COUNT_BYTES].tobytes(), "little")
        expected_size = _COUNT_BYTES + _NAME_BYTES * count + _INFO_BYTES
        if not 0 < count <= MOST_CLASSES or len(data) != expected_size:
            raise InputError(f"{source}: not MeCab's table of characters, or one that is cut short")

        names = data[_COUNT_BYTES:-_INFO_BYTES].view(f"S{_NAME_BYTES}").tolist()
        table = cls([name.decode("latin-1") for name in names], data[-_INFO_BYTES:].view(np.uint32))
        faulty_codes = np.flatnonzero(table.main_classes(np.arange(CODE_LIMIT)) >= count)
        if len(faulty_codes):
            raise InputError(f"{source}: U+{faulty_codes[0]:04X} has a class that does not exist")
        return table

    def to_bytes(self) -> list[bytes]:
        """Return the blocks of a char.bin."""
        names = np.array([name.encode("latin-1") for name in self.class_names], f"S{_NAME_BYTES}")
        return [len(names).to_bytes(_COUNT_BYTES, "little"), names.tobytes(), self.infos.tobytes()]

    @classmethod
    def compile(cls, lines: Iterable[Line], source: str) -> Self:
        """Compile the lines of a char.def. A later range of codes overrides an earlier one."""
        class_rules: dict[str, int] = {}
        code_ranges = []
        for line in lines:
            words = line.text.partition("#")[0].split()
            if not words:
                continue
            first_word, *other_words = words
            codes = _CODE_RANGE.fullmatch(first_word)
            if codes:
                first = int(codes[1], 16)
                last = int(codes[2] or codes[1], 16)
                code_ranges.append(_CodeRange(line.place, slice(first, last + 1), other_words))
            else:
                rules = _new_class_rules(first_word, other_words, class_rules, line.place)
                class_rules[first_word] = rules

        missing = [name for name in _REQUIRED_CLASSES if name not in class_rules]
        if missing:
            raise InputError(f"{source}: the class {missing[0]} is missing")

        infos = np.full(CODE_LIMIT, _info(["DEFAULT"], class_rules, source), np.uint32)
        for code_range in code_ranges:
            infos[code_range.codes] = _info(code_range.class_names, class_rules, code_range.place)
        return cls(list(class_rules), infos)


def _new_class_rules(name: str, words: list[str], earlier: dict[str, int], place: str) -> int:
    """Return the bits that a class gives to the characters whose main class it is."""
    rules = _CLASS_RULES.fullmatch(" ".join(words[:3]))
    if not rules or not _CLASS_NAME.fullmatch(name) or name in earlier:
        raise InputError(
            f"{place}: not a range of codes, nor a new class's NAME invoke group length"
        )
    if len(earlier) == MOST_CLASSES:
        raise InputError(f"{place}: there are more classes than the limit of {MOST_CLASSES}")

    invoke, group, length = map(int, rules.groups())
    bits = (len(earlier) << MAIN_CLASS_SHIFT) | (length << LENGTH_SHIFT)
    if group:
        bits |= GROUP
    if invoke:
        bits |= INVOKE
    return bits


def _info(names: list[str], class_rules: dict[str, int], place: str) -> int:
    """Return the info of a character that has these classes, its main one first."""
    if not names or any(name not in class_rules for name in names):
        raise InputError(f"{place}: these are not classes of this file: {' '.join(names)}")
    class_bits = sum(1 << number for number, name in enumerate(class_rules) if name in names)
    return class_rules[names[0]] | class_bits
