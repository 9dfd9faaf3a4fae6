"""CSV files of entries: a source dictionary's words and unk.def, and user dictionaries.

A row is a surface, a left id, a right id, a cost and then the fields of the features.
"""

import csv
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.detect.dialects import user_dictionary_separator
from zengo.morph.dictionary.connections import HIGHEST_COST, LOWEST_COST
from zengo.morph.dictionary.features import join_fields
from zengo.morph.dictionary.lexicon import N_PARAMS, EntryTable
from zengo.morph.dictionary.text_files import read_source_lines

#: A parameter that was left for zengo to fill in.
UNSET = 1 << 40

#: The columns before the features: the surface, the two ids and the cost.
_LEADING_COLUMNS = 4
#: The texts that leave a cost unset, and those that leave an id unset.
_NO_COST = "", "*"
_NO_ID = "", "*", "-1"
_WHOLE_NUMBER = re.compile(r"[-+]?\d{1,9}")
_HEADING = re.compile(r"(?i).*(left|左).*,.*(right|右).*,.*(cost|コスト).*")

#: A function that returns a line's leading columns and then its features as CSV, or [] if it has no
#: entry.
_RowSplitter = Callable[[str], list[str]]


def read_source_csv(
    path: Path, encoding: str, id_counts: tuple[int, ...], skip_bad_rows: bool
) -> EntryTable:
    """Return the entries in a file of a source dictionary. All that is blank is UNSET."""
    lines = read_source_lines(path, encoding, skip_bad_rows)
    return _entries(path, lines, _split_source_row, id_counts, skip_bad_rows)


def read_user_csv(
    path: Path, encoding: str, id_counts: tuple[int, ...], skip_bad_rows: bool
) -> EntryTable:
    """Return the entries in a user's file. All that is blank is UNSET.

    The file may be as a spreadsheet saves it, with a heading and another separator, or be a bare
    list of words.
    """
    lines = read_source_lines(path, encoding, skip_bad_rows)
    separator = user_dictionary_separator(lines)
    if _is_heading(lines[0], separator):
        lines[0] = ""
    return _entries(
        path, lines, lambda line: _split_user_row(line, separator), id_counts, skip_bad_rows
    )


def _entries(
    path: Path,
    lines: list[str],
    split_row: _RowSplitter,
    id_counts: tuple[int, ...],
    skip_bad_rows: bool,
) -> EntryTable:
    all_surfaces = []
    all_params = []
    all_features = []
    for number, line in enumerate(lines, 1):
        try:
            columns = split_row(line)
            if not columns:
                continue
            surface, left_id, right_id, cost, features = columns
            params = _params(left_id, right_id, cost, id_counts)
            if not surface:
                raise InputError("the word is empty")
        except (InputError, csv.Error) as error:
            if skip_bad_rows:
                continue
            raise InputError(f"{path}, line {number}: {error}") from None
        all_surfaces.append(surface)
        all_params += params
        all_features.append(features)
    param_table = np.array(all_params, np.int64).reshape(-1, N_PARAMS)
    return EntryTable(Strings.of(all_surfaces), param_table, Strings.of(all_features))


def _split_source_row(line: str) -> list[str]:
    # Nearly every row has no quote before its features, which can then stay as they are.
    columns = line.split(",", _LEADING_COLUMNS)
    if len(columns) > _LEADING_COLUMNS and '"' not in line[: len(line) - len(columns[-1])]:
        return columns

    cells = _csv_cells(line, ",")
    if _is_blank(cells):
        return []
    if len(cells) <= _LEADING_COLUMNS:
        raise InputError(f"{len(cells)} field(s); a row has a word, two ids, a cost and features")
    return _columns(cells)


def _split_user_row(line: str, separator: str) -> list[str]:
    cells = [cell.strip(" ") for cell in _csv_cells(line, separator)]
    while cells and not cells[-1].strip("\t"):  # A spreadsheet pads every row to the longest.
        cells.pop()
    return [] if _is_blank(cells) else _columns(cells)


def _csv_cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True), [])


def _is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip(" \t")


def _columns(cells: list[str]) -> list[str]:
    """Return the leading columns, blank where they are missing, and the rest joined as CSV."""
    leading = cells[:_LEADING_COLUMNS]
    padding = [""] * (_LEADING_COLUMNS - len(leading))
    return [*leading, *padding, join_fields(cells[_LEADING_COLUMNS:])]


def _is_heading(line: str, separator: str) -> bool:
    try:
        columns = _split_user_row(line, separator)
    except csv.Error:  # It is reported when the line is read as an entry.
        return False
    return bool(_HEADING.fullmatch(",".join(columns[1:_LEADING_COLUMNS])))


def _params(left_id: str, right_id: str, cost: str, id_counts: tuple[int, ...]) -> list[int]:
    """Return a row's parameters. Its POS id is not in the file, and is left at 0."""
    n_left_ids, n_right_ids = id_counts
    try:  # Nearly every row has three sound numbers.
        left = int(left_id)
        right = int(right_id)
        value = int(cost)
        if 0 <= left < n_left_ids and 0 <= right < n_right_ids and abs(value) <= HIGHEST_COST:
            return [left, right, 0, value]
    except ValueError:
        pass
    return [
        _number("left id", left_id, range(n_left_ids), _NO_ID),
        _number("right id", right_id, range(n_right_ids), _NO_ID),
        0,
        _number("cost", cost, range(LOWEST_COST, HIGHEST_COST + 1), _NO_COST),
    ]


def _number(name: str, text: str, allowed: range, blanks: tuple[str, ...]) -> int:
    text = text.strip()
    if text in blanks:
        return UNSET
    if not _WHOLE_NUMBER.fullmatch(text) or int(text) not in allowed:
        raise InputError(
            f"the {name} must be blank or a whole number from {allowed[0]} to {allowed[-1]}, "
            f"not {text!r}"
        )
    return int(text)
