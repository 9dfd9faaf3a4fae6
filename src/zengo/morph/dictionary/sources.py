"""The text files of a source dictionary, and of a user dictionary."""

import csv
import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.detect.dialects import user_dictionary_separator
from zengo.corpus.files import wrong_encoding
from zengo.morph.dictionary.features import join_fields
from zengo.morph.dictionary.lexicon import COST, LEFT, MOST_IDS, RIGHT, Rows

#: An id or cost left for zengo to fill in.
UNSET = 1 << 40
_MOST_CONNECTIONS = 2**30
_BAD_BYTES = re.compile("[\0\udc80-\udcff]")


def read_lines(path: Path, encoding: str, skip_bad: bool = False) -> list[str]:
    """Lines that are not in the encoding are an error, or if skipped are left empty."""
    try:
        text = path.read_text(encoding, "surrogateescape").removeprefix("\ufeff")
    except UnicodeError:
        raise wrong_encoding(path, "1 or after", encoding) from None
    lines = text.split("\n")
    if not _BAD_BYTES.search(text):
        return lines
    bad = [number for number, line in enumerate(lines) if _BAD_BYTES.search(line)]
    error = wrong_encoding(path, bad[0] + 1, encoding)
    # If most rows are bad, the encoding is wrong, and leaving them out would be no cure.
    if (not skip_bad and path.suffix != ".csv") or 2 * len(bad) > sum(map(bool, lines)):
        raise error
    if not skip_bad:
        raise InputError(f"{error}. Or --skip-bad-rows leaves such rows out")
    for number in bad:
        lines[number] = ""
    return lines


def placed_lines(text: str, source: object) -> Iterator[tuple[str, str]]:
    """The lines that are neither empty nor comments, each with its place."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and line.lstrip()[0] not in "#;":
            yield f"{source}, line {number}", line.strip()


def read_rows(
    path: Path, encoding: str, shape: tuple[int, ...], skip_bad: bool = False, user: bool = False
) -> Rows:
    """Rows of surface, left id, right id, cost and features. A number that is blank, or an id
    of -1, is UNSET. A user's file may be as a spreadsheet saves it, or a bare list of words."""
    lines = read_lines(path, encoding, skip_bad)
    separator = user_dictionary_separator(lines) if user else ","
    surfaces, numbers, features = [], [], []
    for number, line in enumerate(lines, 1):
        try:
            fields = line.split(",", 4)
            if user or len(fields) < 5 or '"' in line[: len(line) - len(fields[4])]:
                fields = _awkward_row(line, separator, user)
                if not fields or (user and number == 1 and _is_heading(fields)):
                    continue
            row = _numbers(fields, shape)
            if not fields[0]:
                raise InputError("the word is empty")
        except (InputError, csv.Error) as error:
            if skip_bad:
                continue
            raise InputError(f"{path}, line {number}: {error}") from None
        surfaces.append(fields[0])
        numbers += row
        features.append(fields[4])
    return Rows(
        Strings.of(surfaces), np.array(numbers, np.int64).reshape(-1, 4), Strings.of(features)
    )


def _awkward_row(line: str, separator: str, user: bool) -> list[str]:
    fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True), [])
    if user:
        fields = [field.strip(" ") for field in fields]
        while fields and not fields[-1].strip("\t"):
            fields.pop()
    if not "".join(fields).strip(" \t"):
        return []
    if len(fields) < 5 and not user:
        raise InputError(f"{len(fields)} field(s); a row has a word, two ids, a cost and features")
    return [*[*fields, "", "", ""][:4], join_fields(fields[4:])]


def _is_heading(fields: list[str]) -> bool:
    return bool(
        re.fullmatch(r"(?i).*(left|左).*,.*(right|右).*,.*(cost|コスト).*", ",".join(fields[1:4]))
    )


def _numbers(fields: list[str], shape: tuple[int, ...]) -> list[int]:
    try:
        left, right, cost = int(fields[1]), int(fields[2]), int(fields[3])
        if 0 <= left < shape[0] and 0 <= right < shape[1] and abs(cost) < 32_768:
            return [left, right, 0, cost]
    except ValueError:
        pass
    row = [UNSET, UNSET, 0, UNSET]
    ranges = range(shape[0]), range(shape[1]), range(-32_768, 32_768)
    names = {LEFT: "left id", RIGHT: "right id", COST: "cost"}
    for (column, name), text, allowed in zip(names.items(), fields[1:4], ranges, strict=True):
        text = text.strip()
        if text in ("", "*") or (text == "-1" and column != COST):
            continue
        if not (re.fullmatch(r"[-+]?\d{1,9}", text) and int(text) in allowed):
            span = f"from {allowed[0]} to {allowed[-1]}"
            raise InputError(f"the {name} must be blank or a whole number {span}, not {text!r}")
        row[column] = int(text)
    return row


def read_matrix(path: Path) -> Array:
    """matrix.def as costs[left id of the second word, right id of the first]."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        sizes = re.fullmatch(r"\s*(\d{1,9})\s+(\d{1,9})\s*", file.readline())
        rights, lefts = (int(sizes[1]), int(sizes[2])) if sizes else (0, 0)
        if (
            not 0 < min(rights, lefts) <= max(rights, lefts) <= MOST_IDS
            or rights * lefts > _MOST_CONNECTIONS
        ):
            raise InputError(f"{path}, line 1: this is not two sizes, each from 1 to {MOST_IDS:,}")
        limits = np.array([[0, 0, -32_768], [rights - 1, lefts - 1, 32_767]])
        try:
            with warnings.catch_warnings(action="ignore"):  # It warns of a file with no rows.
                rows = np.loadtxt(file, np.int32, comments=None, ndmin=2)
        except ValueError:
            rows = np.zeros((1, 1), np.int32)
    costs = np.zeros((lefts, rights), np.int16)
    if len(rows):
        if rows.shape[1] != 3 or ((rows < limits[0]) | (rows > limits[1])).any():
            raise InputError(
                f"{path}, line {_faulty_line(path, limits)}: not two ids in range and a cost"
            )
        costs[rows[:, 1], rows[:, 0]] = rows[:, 2]
    return costs


def _faulty_line(path: Path, limits: Array) -> int:
    ranges = [range(low, high + 1) for low, high in limits.T.tolist()]
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            found = re.fullmatch(r"\s*(\d{1,9})\s+(\d{1,9})\s+([-+]?\d{1,9})\s*", line, re.ASCII)
            fine = found and all(int(x) in y for x, y in zip(found.groups(), ranges, strict=True))
            if number > 1 and line.strip() and not fine:
                break
    return number
