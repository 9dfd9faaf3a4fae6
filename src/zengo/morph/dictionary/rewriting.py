"""MeCab's patterns over fields: rewrite.def, pos-id.def and the lists of context ids.

All of them work on tables of field ids, shaped (entries, fields), from one `FieldVocabulary`.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.morph.dictionary.features import BLANK, split_fields
from zengo.morph.dictionary.field_ids import ABSENT_ID, BLANK_ID, FieldVocabulary, distinct_rows
from zengo.morph.dictionary.text_files import Line, content_lines

MOST_FIELDS = 40
#: The id of an entry that no rule matches, or whose result is not listed.
NO_ID = -1

_NO_RULE = -1
#: The sections of rewrite.def. They give the fields that unigram features read, and those that
#: make an entry's left and right context.
_SECTIONS = "unigram", "left", "right"
_SECTION_HEADING = re.compile(rf"\[({'|'.join(_SECTIONS)}) rewrite\]")
_FIELD_REFERENCE = re.compile(r"\$(\d{1,9})")
_LISTED_ID = re.compile(r"(\d{1,5})\s+(.+)")
_POS_ID = re.compile(r"\d{1,4}")
#: Without a pos-id.def, MeCab gives every word the POS id 1.
_DEFAULT_POS_ID_DEF = "* 1"


class RewriteRule(NamedTuple):
    """A pattern over an entry's fields, and the fields that it rewrites them to."""

    #: For each field "*", a value, or "(one|another)".
    pattern: list[str]
    #: For each new field a text, in which $1 stands for the first old field.
    result: list[str]

    def references(self) -> list[int]:
        """Return the numbers, from 1, of the old fields that the result uses."""
        return [int(number) for number in _FIELD_REFERENCE.findall(",".join(self.result))]


def read_rewrite_def(text: str) -> dict[str, list[RewriteRule]]:
    """Return the rules of each section of a rewrite.def: unigram, left and right."""
    sections: dict[str, list[RewriteRule]] = {name: [] for name in _SECTIONS}
    section = None
    for line in content_lines(text, "rewrite.def"):
        heading = _SECTION_HEADING.fullmatch(line.text)
        if heading:
            section = sections[heading[1]]
        elif section is None:
            raise InputError(f"{line.place}: a heading such as [left rewrite] must come first")
        else:
            section.append(_read_rule(line))
    return sections


def context_rules(definitions: Mapping[str, str], side: str) -> list[RewriteRule]:
    """Return a dictionary's rules for the "left" or the "right" context."""
    return read_rewrite_def(definitions.get("rewrite.def", ""))[side]


def pos_id_rules(definitions: Mapping[str, str]) -> list[RewriteRule]:
    """Return the rules of a dictionary's pos-id.def."""
    text = definitions.get("pos-id.def", _DEFAULT_POS_ID_DEF)
    return [_read_rule(line) for line in content_lines(text, "pos-id.def")]


def fields_needed(rules: Sequence[RewriteRule]) -> int:
    """Return how many of an entry's first fields these rules may look at."""
    return max((max([1, len(rule.pattern), *rule.references()]) for rule in rules), default=1)


def rewrite(rules: Sequence[RewriteRule], table: Array, vocabulary: FieldVocabulary) -> Array:
    """Return each row as the first rule that matches it rewrites it, or absent if none does."""
    width = max((len(rule.result) for rule in rules), default=1)
    results = np.full((len(table), width), ABSENT_ID, np.int32)
    rule_of_group, groups = _first_matches(rules, table, vocabulary)
    for number in np.unique(rule_of_group[rule_of_group != _NO_RULE]).tolist():
        rows = np.flatnonzero((rule_of_group == number)[groups])
        for column, text in enumerate(rules[number].result):
            results[rows, column] = _substituted(text, table[rows], vocabulary)
    return results


def context_ids(
    definitions: Mapping[str, str], side: str, table: Array, vocabulary: FieldVocabulary
) -> Array:
    """Return each row's id by rewrite.def and by left-id.def or right-id.def, or NO_ID."""
    file_name = f"{side}-id.def"
    id_of_context: dict[str, int] = {}
    for line in content_lines(definitions.get(file_name, ""), file_name):
        listed = _LISTED_ID.fullmatch(line.text)
        if not listed:
            raise InputError(f"{line.place}: this is not an id and its features")
        id_of_context.setdefault(listed[2], int(listed[1]))

    contexts = rewrite(context_rules(definitions, side), table, vocabulary)
    first_rows, groups = distinct_rows(contexts)
    ids = [id_of_context.get(text, NO_ID) for text in vocabulary.as_csv(contexts[first_rows])]
    return np.array(ids, np.int64)[groups]


def pos_ids(rules: Sequence[RewriteRule], table: Array, vocabulary: FieldVocabulary) -> Array:
    """Return each row's POS id by the rules of a pos-id.def, or NO_ID."""
    results, groups = np.unique(rewrite(rules, table, vocabulary)[:, 0], return_inverse=True)
    ids = [int(text) if _POS_ID.fullmatch(text) else NO_ID for text in vocabulary.values(results)]
    return np.array(ids, np.int64)[groups]


def _read_rule(line: Line) -> RewriteRule:
    parts = re.split(r"[ \t]+", line.text, maxsplit=1)
    if len(parts) == 2:
        pattern, result = map(split_fields, parts)
        rule = RewriteRule(pattern, result)
        is_short_enough = len(pattern) <= MOST_FIELDS and len(result) <= MOST_FIELDS
        if is_short_enough and all(0 < number <= MOST_FIELDS for number in rule.references()):
            return rule
    raise InputError(
        f"{line.place}: this is not a pattern and its result, of fields 1 to {MOST_FIELDS}"
    )


def _allowed_values(rule: RewriteRule, vocabulary: FieldVocabulary) -> dict[int, Array]:
    """Return the ids that a rule allows in each column that it tests."""
    allowed = {}
    for column, text in enumerate(rule.pattern):
        if text.startswith("(") and text.endswith(")"):
            allowed[column] = vocabulary.ids(text[1:-1].split("|"))
        elif text not in (BLANK, ""):
            allowed[column] = vocabulary.ids([text])
    return allowed


def _first_matches(
    rules: Sequence[RewriteRule], table: Array, vocabulary: FieldVocabulary
) -> tuple[Array, Array]:
    """Group the rows that no rule tells apart. Return each group's rule, and each row's group."""
    allowed_by_rule = [_allowed_values(rule, vocabulary) for rule in rules]

    # To the rules, all the values that no pattern names are alike. That leaves few groups.
    as_seen = np.full(vocabulary.size, BLANK_ID, np.int32)
    as_seen[ABSENT_ID] = ABSENT_ID
    for allowed in allowed_by_rule:
        for ids in allowed.values():
            as_seen[ids] = ids
    first_rows, groups = distinct_rows(as_seen[table])

    examples = table[first_rows]
    field_numbers = np.arange(1, table.shape[1] + 1)
    n_fields = np.where(examples != ABSENT_ID, field_numbers, 0).max(axis=1)
    rule_of_group = np.full(len(examples), _NO_RULE)
    for number, (rule, allowed) in enumerate(zip(rules, allowed_by_rule, strict=True)):
        matches = (rule_of_group == _NO_RULE) & (n_fields >= len(rule.pattern))
        for column, ids in allowed.items():
            matches &= np.isin(examples[:, column], ids)
        rule_of_group[matches] = number
    return rule_of_group, groups


def _substituted(text: str, rows: Array, vocabulary: FieldVocabulary) -> Array:
    """Return, for each row, the id of a text once its references are replaced by their fields."""
    only_reference = _FIELD_REFERENCE.fullmatch(text)
    if only_reference:
        return rows[:, int(only_reference[1]) - 1]
    pieces = _FIELD_REFERENCE.split(text)  # Plain text and the numbers of fields, by turns.
    if len(pieces) == 1:
        return vocabulary.ids([text])

    columns = []
    for position, piece in enumerate(pieces):
        if position % 2 == 0:
            columns.append([piece] * len(rows))
        else:
            columns.append(vocabulary.values(rows[:, int(piece) - 1]))
    return vocabulary.ids(map("".join, zip(*columns, strict=True)))
