"""Character classes, which say how unknown words are made: MeCab's char.def and char.bin."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError

#: A character's kind holds, from the low end: its classes, its main class, and that class's rules.
CLASSES, MAIN_SHIFT, LENGTH_SHIFT, GROUP, INVOKE = (1 << 18) - 1, 18, 26, 1 << 30, 1 << 31
CODES = 0xFFFF
MOST_CLASSES = 18
_NAME_BYTES = 32
_RANGE = re.compile(r"0x([0-9a-f]{1,4})(?:\.\.0x([0-9a-f]{1,4}))?", re.IGNORECASE)


class Characters(NamedTuple):
    names: list[str]
    kinds: Array  # uint32, by code point.

    def main_classes(self, codes: Array) -> Array:
        return np.asarray(self.kinds[np.where(codes < CODES, codes, 0)] >> MAIN_SHIFT & 255)

    @classmethod
    def parse(cls, data: Array, source: str) -> Self:
        count = int.from_bytes(data[:4].tobytes(), "little")
        if not 0 < count <= MOST_CLASSES or len(data) != 4 + _NAME_BYTES * count + 4 * CODES:
            raise InputError(f"{source}: not MeCab's table of characters, or one that is cut short")
        names = data[4 : -4 * CODES].view(f"S{_NAME_BYTES}").tolist()
        table = cls([name.decode("latin-1") for name in names], data[-4 * CODES :].view(np.uint32))
        for code in np.flatnonzero(table.main_classes(np.arange(CODES)) >= count):
            raise InputError(f"{source}: U+{code:04X} has a class that does not exist")
        return table

    def to_bytes(self) -> list[bytes]:
        names = np.array([name.encode("latin-1") for name in self.names], f"S{_NAME_BYTES}")
        return [len(names).to_bytes(4, "little"), names.tobytes(), self.kinds.tobytes()]

    @classmethod
    def compile(cls, lines: Iterable[tuple[str, str]], source: str) -> Self:
        """From char.def's lines, each with its place."""
        rules: dict[str, int] = {}
        spans = []
        for place, line in lines:
            name, *rest = line.partition("#")[0].split() or [""]
            if found := _RANGE.fullmatch(name):
                spans.append((place, int(found[1], 16), int(found[2] or found[1], 16), rest))
            elif name:
                rules[name] = _rule(name, rest, rules, place)
        for name in sorted({"DEFAULT", "SPACE"} - rules.keys()):
            raise InputError(f"{source}: the class {name} is missing")

        def kind(names: list[str], place: str) -> int:
            if not names or not rules.keys() >= {*names}:
                raise InputError(f"{place}: these are not classes of this file: {' '.join(names)}")
            return rules[names[0]] | sum(1 << [*rules].index(name) for name in {*names})

        kinds = np.full(CODES, kind(["DEFAULT"], source), np.uint32)
        for place, first, last, names in spans:
            kinds[first : last + 1] = kind(names, place)
        return cls([*rules], kinds)


def _rule(name: str, fields: list[str], earlier: dict[str, int], place: str) -> int:
    named = re.fullmatch(r"[A-Za-z_][!-~]{0,30}", name) and name not in earlier
    if not (named and re.fullmatch(r"[01] [01] (\d|1[0-5])", " ".join(fields[:3]))):
        raise InputError(
            f"{place}: not a range of codes, nor a new class's NAME invoke group length"
        )
    if len(earlier) == MOST_CLASSES:
        raise InputError(f"{place}: there are more classes than the limit of {MOST_CLASSES}")
    invoke, group, length = map(int, fields[:3])
    return len(earlier) << MAIN_SHIFT | length << LENGTH_SHIFT | group * GROUP | invoke * INVOKE
