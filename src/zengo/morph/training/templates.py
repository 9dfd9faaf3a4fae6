"""MeCab's feature.def: the features of an entry, and of a pair of contexts."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.morph.dictionary.features import Names, row_codes, tag_size
from zengo.morph.dictionary.rewriting import MOST_FIELDS
from zengo.morph.dictionary.sources import placed_lines

_MACRO = re.compile(r"%(?:([FLR])(\??)\[(\d{1,2})\]|(.?))")
#: What each macro reads: the rewritten fields, the character class, the surface; the fields of
#: the word on the left, or of that on the right.
_SOURCES = {
    "UNIGRAM": {"F": "fields", "u": "fields", "t": "class", "w": "surface"},
    "BIGRAM": {"L": "before", "l": "before", "R": "after", "r": "after"},
}


class Atom(NamedTuple):
    source: str
    column: int | None  # None for all.
    optional: bool  # Whether a blank here means that there is no feature.


class Template(NamedTuple):
    atoms: list[Atom]

    def codes(self, tables: Mapping[str, Array]) -> Array:
        """For each row, a hash of what the template reads of these tables; 0 for no feature."""
        rows = len(next(iter(tables.values())))
        columns, present = [np.zeros((rows, 1), np.int32)], np.ones(rows, bool)
        for source, column, optional in self.atoms:
            if source in tables:
                values = tables[source][
                    :, slice(None) if column is None else slice(column, column + 1)
                ]
                columns.append(values)
                if optional:
                    present &= (values > 1).any(axis=1)
        return np.asarray(row_codes(np.hstack(columns)) * present)


def read_templates(text: str) -> tuple[list[Template], list[Template]]:
    """Those of entries, and those of pairs."""
    templates: dict[str, list[Template]] = {kind: [] for kind in _SOURCES}
    for place, line in placed_lines(text, "feature.def"):
        kind, *body = line.split(maxsplit=1)
        if kind not in _SOURCES or not body:
            raise InputError(f"{place}: this is not UNIGRAM or BIGRAM and a template")
        atoms = []
        for found in _MACRO.finditer(body[0]):
            letter, column = found[1] or found[4], found[3] and int(found[3])
            if (
                letter not in _SOURCES[kind]
                or found[4] in ("F", "L", "R")
                or int(found[3] or 0) >= MOST_FIELDS
            ):
                raise InputError(f"{place}: {found[0]} is not a macro of a {kind} template")
            atoms.append(
                Atom(
                    _SOURCES[kind][letter],
                    None if found[3] is None else int(column),
                    bool(found[2]),
                )
            )
        templates[kind].append(Template(atoms))
    return templates["UNIGRAM"], templates["BIGRAM"]


def default_templates(names: Names) -> str:
    """For a dictionary with no feature.def: its tags at each depth, lemmas and surfaces."""
    size = tag_size(names)

    def tag(letter: str, depth: int) -> str:
        return "".join(f"%{letter}[{n}]" for n in range(depth))

    depths = sorted({min(depth, size) for depth in (1, 2, size)})
    words = ["", "%t", "%w", *(f"%F?[{names.index('lemma')}]" for name in names if name == "lemma")]
    lines = [f"UNIGRAM U{tag('F', depth)}{word}" for depth in depths for word in words]
    lefts, rights = ([*(tag(side, depth) for depth in depths), f"%{side.lower()}"] for side in "LR")
    return "\n".join([*lines, *(f"BIGRAM B{left}/{right}" for left in lefts for right in rights)])
