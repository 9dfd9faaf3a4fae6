"""Read CRF++'s template files as zengo's templates."""

import re
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.source import Source
from zengo.crf.features.templates import LARGEST_OFFSET

_MACRO = re.compile(r"%x\[\s*([-+]?\d{1,9})\s*,\s*(\d{1,9})\s*\]")


class TemplateSet(NamedTuple):
    """All the templates of a model, in the notation of `FeatureTemplates`."""

    #: Their attributes are paired with the token's label. They are CRF++'s U lines.
    state_templates: list[str]
    #: Theirs are paired with the previous label too. They are the B lines that have macros.
    edge_templates: list[str]
    #: Whether pairs of labels have weights of their own, which a B line with no macro asks for.
    has_transitions: bool


class _Macro(NamedTuple):
    """CRF++'s `%x[row,column]`. The row is relative to the token, and columns count from 0."""

    row: int
    column: int

    def term(self) -> str:
        """Return the same reference in zengo's notation, whose columns count from 1."""
        view = f"column{self.column + 1}" if self.column else "word"
        return f"{view}[{self.row}]"


def read_crfpp_templates(path: FilePath, columns: int, encoding: Encoding) -> TemplateSet:
    """Return a file's templates, for data that has this many input columns.

    A line's text without its macros is the title of its attributes. So lines that differ only in
    their macros share features, as they do in CRF++.
    """
    state_templates = []
    edge_templates = []
    has_transitions = False
    with Source(path, encoding) as source:
        for number, text in source.lines():
            line = text.strip()
            if not line or line.startswith("#"):
                continue
            macros = [_Macro(int(row), int(column)) for row, column in _MACRO.findall(line)]
            title = _MACRO.sub("*", line)
            fault = _find_fault(title, macros, columns)
            if fault is not None:
                raise InputError(f"{source.place(number)}: {fault}")

            template = title + "@" + "|".join(macro.term() for macro in macros)
            if line.startswith("U"):
                state_templates.append(template)
            elif macros:
                edge_templates.append(template)
            else:
                has_transitions = True
    if not state_templates and not edge_templates:
        raise InputError(f"{source.name}: the file has no template with features")
    return TemplateSet(state_templates or ["bias"], edge_templates, has_transitions)


def _find_fault(title: str, macros: list[_Macro], columns: int) -> str | None:
    """Return what is wrong with a line, or None if nothing is."""
    if not title.startswith(("U", "B")):
        return "a template starts with U or B"
    if "%" in title:
        return "the only macro is %x[row,column]"
    for macro in macros:
        if abs(macro.row) > LARGEST_OFFSET:
            return f"the row {macro.row} is not from -{LARGEST_OFFSET} to {LARGEST_OFFSET}"
        if macro.column >= columns:
            return (
                f"there is no input column {macro.column}; the data has {columns}, counted from 0"
            )
    return None
