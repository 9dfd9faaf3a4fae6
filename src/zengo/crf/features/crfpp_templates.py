"""CRF++'s template files, as zengo's templates."""

import re
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.base.modelfile import FilePath
from zengo.corpus.files import Encoding
from zengo.corpus.source import Source

_MACRO = re.compile(r"%x\[\s*([-+]?\d{1,9})\s*,\s*(\d{1,9})\s*\]")
_FARTHEST = 8


class TemplateSet(NamedTuple):
    state_templates: list[str]
    edge_templates: list[str]  # Those of B lines with macros.
    has_transitions: bool  # Whether there is a B line with none.

    @property
    def states(self) -> list[str]:  # SHIM
        return self.state_templates

    @property
    def pairs(self) -> list[str]:  # SHIM
        return self.edge_templates

    @property
    def transitions(self) -> bool:  # SHIM
        return self.has_transitions


def read_crfpp_templates(path: FilePath, columns: int, encoding: Encoding) -> TemplateSet:
    """A line's text without its macros is its title, so lines alike in that share features."""
    found, transitions = {"U": list[str](), "B": list[str]()}, False
    with Source(path, encoding) as source:
        for number, line in source.lines():
            if not (line := line.strip()) or line.startswith("#"):
                continue
            macros = [(int(a), int(b)) for a, b in _MACRO.findall(line)]
            title = _MACRO.sub("*", line)
            if fault := _fault(title, macros, columns):
                raise InputError(f"{source.place(number)}: {fault}")
            atoms = "|".join(f"{f'column{c + 1}' if c else 'word'}[{row}]" for row, c in macros)
            if line[0] == "B" and not macros:
                transitions = True
            else:
                found[line[0]].append(f"{title}@{atoms}")
    if not found["U"] and not found["B"]:
        raise InputError(f"{source.name}: the file has no template with features")
    return TemplateSet(found["U"] or ["bias"], found["B"], transitions)


def _fault(title: str, macros: list[tuple[int, int]], columns: int) -> str | None:
    if title[0] not in "UB":
        return "a template starts with U or B"
    if "%" in title:
        return "the only macro is %x[row,column]"
    for row, column in macros:
        if abs(row) > _FARTHEST:
            return f"the row {row} is not from -{_FARTHEST} to {_FARTHEST}"
        if column >= columns:
            return f"there is no input column {column}; the data has {columns}, counted from 0"
    return None
