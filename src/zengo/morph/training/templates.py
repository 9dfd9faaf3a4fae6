"""MeCab's feature.def: templates for the features of an entry, and of a pair of contexts."""

import re
from collections.abc import Mapping
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.morph.dictionary.features import FieldNames, tag_length
from zengo.morph.dictionary.field_ids import BLANK_ID, row_hashes
from zengo.morph.dictionary.rewriting import MOST_FIELDS
from zengo.morph.dictionary.text_files import content_lines

#: The hash of a row for which a template gives no feature.
NO_FEATURE_HASH = 0


class MacroInput(Enum):
    """A table of ids that macros read, with a row for each entry or for each context."""

    FIELDS = auto()  # An entry's fields, rewritten for unigrams.
    CHARACTER_CLASS = auto()  # That of its first character.
    SURFACE = auto()
    FIRST_WORD = auto()  # The right context of the first word of a pair.
    SECOND_WORD = auto()  # The left context of the second.


#: A capital letter reads one column, as in %F[0], and a small one reads them all.
_INPUTS = {
    "UNIGRAM": {
        "F": MacroInput.FIELDS,
        "u": MacroInput.FIELDS,
        "t": MacroInput.CHARACTER_CLASS,
        "w": MacroInput.SURFACE,
    },
    "BIGRAM": {
        "L": MacroInput.FIRST_WORD,
        "l": MacroInput.FIRST_WORD,
        "R": MacroInput.SECOND_WORD,
        "r": MacroInput.SECOND_WORD,
    },
}
_MACRO = re.compile(r"%(?:(?P<letter>[FLR])(?P<optional>\??)\[(?P<column>\d{1,2})\]|(?P<bare>.?))")


class TemplateMacro(NamedTuple):
    """The columns of a table that one macro reads."""

    reads: MacroInput
    columns: slice
    #: Whether a blank there means that there is no feature, as in %F?[6].
    is_optional: bool


class CostTemplate(NamedTuple):
    """A line of feature.def. Its plain text only tells it from the others, so is not kept."""

    macros: list[TemplateMacro]

    def hashes(self, tables: Mapping[MacroInput, Array]) -> Array:
        """Return a hash of what the template reads of each row of these tables, if it applies."""
        n_rows = len(next(iter(tables.values())))
        values = [np.zeros((n_rows, 1), np.int32)]
        applies = np.ones(n_rows, bool)
        for macro in self.macros:
            if macro.reads not in tables:  # It reads the other word of a pair.
                continue
            ids = tables[macro.reads][:, macro.columns]
            values.append(ids)
            if macro.is_optional:
                applies &= (ids > BLANK_ID).any(axis=1)
        hashes = row_hashes(np.hstack(values))
        hashes[~applies] = NO_FEATURE_HASH
        return hashes


class CostTemplates(NamedTuple):
    """The templates for entries' costs, and those for connection costs."""

    unigram: list[CostTemplate]
    bigram: list[CostTemplate]


def read_feature_def(text: str) -> CostTemplates:
    """Return the templates in the text of a feature.def."""
    templates: dict[str, list[CostTemplate]] = {kind: [] for kind in _INPUTS}
    for line in content_lines(text, "feature.def"):
        kind, *body = line.text.split(maxsplit=1)
        if kind not in _INPUTS or not body:
            raise InputError(f"{line.place}: this is not UNIGRAM or BIGRAM and a template")
        macros = [_read_macro(match, kind, line.place) for match in _MACRO.finditer(body[0])]
        templates[kind].append(CostTemplate(macros))
    return CostTemplates(templates["UNIGRAM"], templates["BIGRAM"])


def default_feature_def(names: FieldNames) -> str:
    """Return templates for a dictionary that has none: tags at each depth, lemmas and surfaces."""
    full_depth = tag_length(names)
    depths = sorted({min(depth, full_depth) for depth in (1, 2, full_depth)})

    def tags(letter: str) -> list[str]:
        return ["".join(f"%{letter}[{column}]" for column in range(depth)) for depth in depths]

    details = ["", "%t", "%w"]
    if "lemma" in names:
        details.append(f"%F?[{names.index('lemma')}]")
    unigrams = [f"UNIGRAM U{tag}{detail}" for tag in tags("F") for detail in details]
    first_words = [*tags("L"), "%l"]
    second_words = [*tags("R"), "%r"]
    bigrams = [f"BIGRAM B{first}/{second}" for first in first_words for second in second_words]
    return "\n".join([*unigrams, *bigrams])


def _read_macro(match: re.Match[str], kind: str, place: str) -> TemplateMacro:
    inputs = _INPUTS[kind]
    if match["letter"] in inputs and int(match["column"]) < MOST_FIELDS:
        column = int(match["column"])
        columns = slice(column, column + 1)
        return TemplateMacro(inputs[match["letter"]], columns, bool(match["optional"]))
    if match["bare"] in inputs and match["bare"].islower():
        return TemplateMacro(inputs[match["bare"]], slice(None), is_optional=False)
    raise InputError(f"{place}: {match[0]} is not a macro of a {kind} template")
