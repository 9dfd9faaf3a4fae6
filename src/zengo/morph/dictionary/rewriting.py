"""MeCab's patterns over fields: rewrite.def, pos-id.def and the lists of context ids."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.morph.dictionary.features import (
    BLANK,
    FieldTable,
    distinct_rows,
    join_fields,
    split_fields,
)
from zengo.morph.dictionary.sources import placed_lines

MOST_FIELDS = 40
SECTIONS = "unigram", "left", "right"
_FIELD = re.compile(r"\$(\d{1,9})")


class Rule(NamedTuple):
    pattern: list[str]  # For each field "*", a value, or "(one|another)".
    result: list[str]  # Text in which $1 is the first field.


def read_rule(place: str, line: str) -> Rule:
    pattern, *result = re.split(r"[ \t]+", line, maxsplit=1)
    rule = Rule(split_fields(pattern), split_fields("".join(result)))
    named = [int(number) for number in _FIELD.findall("".join(result))]
    if (
        not result
        or max(map(len, rule)) > MOST_FIELDS
        or not all(0 < n <= MOST_FIELDS for n in named)
    ):
        raise InputError(
            f"{place}: this is not a pattern and its result, of fields 1 to {MOST_FIELDS}"
        )
    return rule


def read_rewriting(text: str) -> dict[str, list[Rule]]:
    sections: dict[str, list[Rule]] = {name: [] for name in SECTIONS}
    rules = None
    for place, line in placed_lines(text, "rewrite.def"):
        if heading := re.fullmatch(rf"\[({'|'.join(SECTIONS)}) rewrite\]", line):
            rules = sections[heading[1]]
        elif rules is None:
            raise InputError(f"{place}: a heading such as [left rewrite] must come first")
        else:
            rules.append(read_rule(place, line))
    return sections


def fields_read(rules: Sequence[Rule]) -> int:
    named = (int(n) for rule in rules for n in _FIELD.findall(",".join(rule.result)))
    return max([1, *named, *(len(rule.pattern) for rule in rules)])


def rewrite(rules: Sequence[Rule], table: Array, fields: FieldTable) -> Array:
    """Each row's result by the first rule that matches it, or zeros if none does."""
    results = np.zeros((len(table), max((len(rule.result) for rule in rules), default=1)), np.int32)
    for rule, rows in _matches(rules, table, fields):
        for column, text in enumerate(rule.result):
            results[rows, column] = _result(text, table[rows], fields)
    return results


def _matches(
    rules: Sequence[Rule], table: Array, fields: FieldTable
) -> Iterator[tuple[Rule, Array]]:
    wanted = [
        {
            column: fields.numbers(text[1:-1].split("|") if text[0] + text[-1] == "()" else [text])
            for column, text in enumerate(rule.pattern)
            if text not in (BLANK, "")
        }
        for rule in rules
    ]
    # Only the values that some pattern names can tell rows apart, which leaves few kinds of row.
    named = np.minimum(np.arange(fields.values.size, dtype=np.int32), 1)
    for values in (values for each in wanted for values in each.values()):
        named[values] = values
    firsts, kinds = distinct_rows(named[table])
    examples, chosen = table[firsts], np.full(len(firsts), -1)
    sizes = ((examples != 0) * np.arange(1, table.shape[1] + 1)).max(axis=1)
    for number, (rule, each) in enumerate(zip(rules, wanted, strict=True)):
        fits = (chosen < 0) & (sizes >= len(rule.pattern))
        for column, values in each.items():
            fits &= np.isin(examples[:, column], values)
        chosen[fits] = number
    for number in np.unique(chosen[chosen >= 0]).tolist():
        yield rules[number], np.flatnonzero((chosen == number)[kinds])


def _result(text: str, rows: Array, fields: FieldTable) -> Array:
    if whole := _FIELD.fullmatch(text):
        return rows[:, int(whole[1]) - 1]
    pieces = _FIELD.split(text)  # Text and the numbers of fields, by turns.
    if len(pieces) == 1:
        return fields.numbers([text])
    columns = [
        fields.texts(rows[:, int(x) - 1]) if n % 2 else [x] * len(rows)
        for n, x in enumerate(pieces)
    ]
    return fields.numbers(map("".join, zip(*columns, strict=True)))


def spelt(table: Array, fields: FieldTable) -> list[str]:
    """Rows of fields as CSV."""
    return [join_fields(fields.texts(row)).rstrip(",") for row in table]


def listed_ids(
    definitions: Mapping[str, str], side: str, table: Array, fields: FieldTable
) -> Array:
    """Each row's left or right id by rewrite.def and that side's list, or -1."""
    name, ids = f"{side}-id.def", dict[str, int]()
    for place, line in placed_lines(definitions.get(name, ""), name):
        if not (found := re.fullmatch(r"(\d{1,5})\s+(.+)", line)):
            raise InputError(f"{place}: this is not an id and its features")
        ids.setdefault(found[2], int(found[1]))
    contexts = rewrite(read_rewriting(definitions.get("rewrite.def", ""))[side], table, fields)
    firsts, kinds = distinct_rows(contexts)
    return np.array([ids.get(text, -1) for text in spelt(contexts[firsts], fields)], np.int64)[
        kinds
    ]


def pos_rules(definitions: Mapping[str, str]) -> list[Rule]:
    lines = placed_lines(definitions.get("pos-id.def", "* 1"), "pos-id.def")
    return [read_rule(*line) for line in lines]


def pos_ids(rules: Sequence[Rule], table: Array, fields: FieldTable) -> Array:
    distinct, kinds = np.unique(rewrite(rules, table, fields)[:, 0], return_inverse=True)
    ids = [int(text) if re.fullmatch(r"\d{1,4}", text) else -1 for text in fields.texts(distinct)]
    return np.array(ids, np.int64)[kinds]
