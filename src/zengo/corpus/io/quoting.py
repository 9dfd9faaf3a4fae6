"""Rows with quoted fields, which `csv` reads and which may run over several lines."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.corpus.io.source import LONGEST_RECORD, after_last_line

QUOTE = '"'
_SEPARATOR_NAMES = {"\t": "tabs", " ": "spaces", ";": "semicolons", ",": "commas"}

# A cell may hold a whole document, and csv has only this one limit for all its readers.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))


class Dialect(NamedTuple):
    """How a line is cut into fields. A space as the separator means any run of spaces and tabs."""

    separator: str
    quoted: bool = False

    @property
    def name(self) -> str:
        """What messages call the separator, such as "tabs"."""
        return _SEPARATOR_NAMES[self.separator]

    @property
    def padding(self) -> str:
        """The characters that an empty row may consist of."""
        return " \t" + self.separator

    def escaped(self, field: str) -> str | None:
        """Return a field as this dialect writes it, or None if it cannot."""
        special = {self.separator, "\t", "\n", "\r"}
        if self.quoted:
            special.add(QUOTE)
        if field and special.isdisjoint(field):
            return field
        if not (self.quoted and field.isprintable()):
            return None
        output = io.StringIO()
        csv.writer(output, quoting=csv.QUOTE_ALL, lineterminator="").writerow([field])
        return output.getvalue()


class Row(NamedTuple):
    """The fields on the lines `first` to `last`, or None for them if a quotation never ends."""

    first: int
    last: int
    fields: list[str] | None

    @property
    def is_multiline(self) -> bool:
        """Whether one of its fields has a line break in it."""
        return self.last > self.first


def quoted_row(
    lines: Sequence[str], first: int, separator: str, strict: bool = False, padded: bool = True
) -> Row:
    """Return the row that starts on the line `first`.

    With `strict`, a row with text after a closing mark also has None for its fields. If the file
    is `padded`, the spaces after a separator are not part of the field.
    """

    def remaining_lines() -> Iterator[str]:
        for number in range(first, len(lines)):
            yield lines[number] + "\n"
        yield ""  # The reader asks for this only while it is within quotation marks.

    reader = csv.reader(
        remaining_lines(), delimiter=separator, skipinitialspace=padded, strict=strict
    )
    try:
        fields = next(reader)
    except csv.Error:
        return Row(first, min(first + reader.line_num, len(lines)) - 1, None)
    last = first + reader.line_num - 1
    if last == len(lines):
        return Row(first, last - 1, None)
    return Row(first, last, fields)


def quoted_rows(lines: Sequence[str], separator: str, strict: bool = False) -> Iterator[Row]:
    """Yield the rows that have a quotation mark. No other line needs `csv`."""
    lines_with_quotes = [number for number, line in enumerate(lines) if QUOTE in line]
    last = -1
    for first in lines_with_quotes:
        if first > last:
            row = quoted_row(lines, first, separator, strict)
            last = row.last
            yield row


def exact_rows(lines: Sequence[str], dialect: Dialect, padded: bool) -> Iterator[Row]:
    """Yield every row that is not blank, with the spaces in its fields as they were written."""
    last = -1
    for first, line in enumerate(lines):
        if first <= last or not line.strip(dialect.padding):
            continue
        if dialect.quoted and QUOTE in line:
            row = quoted_row(lines, first, dialect.separator, padded=padded)
        else:
            fields = line.split(dialect.separator)
            if padded:
                fields = [field.lstrip(" ") for field in fields]
            row = Row(first, first, fields)
        last = row.last
        yield row


def unclosed_quote(place: str) -> InputError:
    """Return the error for a quotation that opens at this place and never ends."""
    return InputError(f"{place}: a quotation mark opens a field and never ends it")


def quotes_on_each_line(data: Array) -> Array:
    """Return how many quotation marks each line of some UTF-8 bytes has.

    Only a line with an odd number can open a field that goes on to the next.
    """
    line_ends = np.flatnonzero(data == ord("\n"))
    line_of_each_quote = np.searchsorted(line_ends, np.flatnonzero(data == ord(QUOTE)))
    return np.bincount(line_of_each_quote, minlength=len(line_ends))


def has_multiline_rows(text: str, dialect: Dialect) -> bool:
    """Tell whether a field among these whole lines may have a line break in it."""
    if not dialect.quoted or QUOTE not in text:
        return False
    data = np.frombuffer(text.encode(errors="replace"), np.uint8)
    return bool((quotes_on_each_line(data) % 2).any())


def after_last_row(text: str, dialect: Dialect) -> int:
    """Return the end of the last whole line that is not inside a quoted field."""
    end = after_last_line(text)
    if not has_multiline_rows(text[:end], dialect):
        return end
    lines = text[:end].split("\n")[:-1]
    for row in quoted_rows(lines, dialect.separator):
        if row.fields is None:
            return sum(len(line) + 1 for line in lines[: row.first])
    return end
