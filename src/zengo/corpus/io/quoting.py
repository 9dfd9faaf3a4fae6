"""Records with quoted fields, which `csv` reads and which may run over several lines."""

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
        return _SEPARATOR_NAMES[self.separator]

    @property
    def padding(self) -> str:
        """The characters that an empty row may consist of."""
        return " \t" + self.separator

    def spelt(self, field: str) -> str | None:
        """Return a field as this dialect writes it, or None if it cannot."""
        special = {self.separator, "\t", "\n", "\r", *QUOTE * self.quoted}
        if field and special.isdisjoint(field):
            return field
        if not (self.quoted and field.isprintable()):
            return None
        output = io.StringIO()
        csv.writer(output, quoting=csv.QUOTE_ALL, lineterminator="").writerow([field])
        return output.getvalue()


class QuotedRecord(NamedTuple):
    """The fields on the lines `first` to `last`, or None for them if a quotation never ends."""

    first: int
    last: int
    fields: list[str] | None


def quoted_records(
    lines: Sequence[str], separator: str, strict: bool = False
) -> Iterator[QuotedRecord]:
    """Yield the records that have a quotation mark. No other line needs `csv`.

    With `strict`, a record with text after a closing mark also has None for its fields.
    """
    last = -1
    for first in [number for number, line in enumerate(lines) if QUOTE in line]:
        if first > last:
            record = quoted_record(lines, first, separator, strict)
            last = record.last
            yield record


def exact_records(lines: Sequence[str], dialect: Dialect, padded: bool) -> Iterator[QuotedRecord]:
    """Yield every record that is not blank, with the spaces in its fields as they were written.

    If the file is `padded`, those after a separator are not part of the field.
    """
    last = -1
    for first, line in enumerate(lines):
        if first <= last or not line.strip(dialect.padding):
            continue
        if dialect.quoted and QUOTE in line:
            record = quoted_record(lines, first, dialect.separator, padded=padded)
        else:
            fields = line.split(dialect.separator)
            record = QuotedRecord(
                first, first, [x.lstrip(" ") for x in fields] if padded else fields
            )
        last = record.last
        yield record


def unclosed_quote(place: str) -> InputError:
    return InputError(f"{place}: a quotation mark opens a field and never ends it")


def quoted_record(
    lines: Sequence[str], first: int, separator: str, strict: bool = False, padded: bool = True
) -> QuotedRecord:
    """Return the record that starts on this line."""
    # The reader asks for the one line past the end only while it is within quotation marks.
    remaining = (lines[n] + "\n" if n < len(lines) else "" for n in range(first, len(lines) + 1))
    reader = csv.reader(remaining, delimiter=separator, skipinitialspace=padded, strict=strict)
    try:
        fields = next(reader)
    except csv.Error:
        return QuotedRecord(first, min(first + reader.line_num, len(lines)) - 1, None)
    last = first + reader.line_num - 1
    if last == len(lines):
        return QuotedRecord(first, last - 1, None)
    return QuotedRecord(first, last, fields)


def quotes_on_each_line(data: Array) -> Array:
    """Return how many quotation marks each line of some UTF-8 bytes has.

    Only a line with an odd number can open a field that goes on to the next.
    """
    ends = np.flatnonzero(data == ord("\n"))
    lines = np.searchsorted(ends, np.flatnonzero(data == ord(QUOTE)))
    return np.bincount(lines, minlength=len(ends))


def has_long_records(text: str, dialect: Dialect) -> bool:
    """Tell whether a field among these whole lines may have a line break in it."""
    if not dialect.quoted or QUOTE not in text:
        return False
    data = np.frombuffer(text.encode(errors="replace"), np.uint8)
    return bool((quotes_on_each_line(data) % 2).any())


def after_last_record(text: str, dialect: Dialect) -> int:
    """Return the end of the last whole line that is not inside a quoted field."""
    end = after_last_line(text)
    if not has_long_records(text[:end], dialect):
        return end
    lines = text[:end].split("\n")[:-1]
    for record in quoted_records(lines, dialect.separator):
        if record.fields is None:
            return sum(len(line) + 1 for line in lines[: record.first])
    return end
