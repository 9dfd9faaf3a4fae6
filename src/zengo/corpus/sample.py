"""What a file's first lines say about its layout."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable

from zengo.base.errors import InputError

_LINES = 500
_SPAN_LABEL = re.compile(r"O|[BIESLU]-.+")
_HEADER = re.compile(
    r"(word|token|form|text)s?\W.*\b(\w*tag|label|predicted|[ux]?pos|ner?|chunk|entity|iob|bio)s?",
    re.IGNORECASE,
)


class Sample:
    """The separator, quoting and width that most of the lines have."""

    def __init__(self, head: str, separator: str | None = None) -> None:
        #: Whether the first line is a spreadsheet's "sep=;".
        self.declared = bool(found := re.match(r"sep=([;,\t])\n", head))
        if found:
            head, separator = head[found.end() :], found[1]
        lines = [line for line in head.split("\n", _LINES)[:_LINES] if line.strip(" \t")]
        self.separator = separator or _separator([line.strip(" \t") for line in lines])
        self.quoted = self.separator in ",;" or _is_quoted(lines, self.separator)
        self.rows = [row for row in map(self.fields, lines) if row]
        widths = Counter(map(len, self.rows))
        self.width = max(widths, key=lambda width: (widths[width], width), default=1)
        self._regularity = widths[self.width] / max(len(self.rows), 1)

    def fields(self, line: str) -> list[str]:
        line = line.rstrip(" \t\n" + self.separator)
        if self.quoted and len(line) < csv.field_size_limit():
            return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
        parts = line.replace("\t", self.separator) if self.separator == " " else line
        fields = [field.strip(" ") for field in parts.split(self.separator)] if line else []
        return list(filter(None, fields)) if self.separator == " " else fields

    def spelled(self, label: str) -> str:
        """As a field of this file."""
        special = {self.separator, '"'} if self.quoted else {self.separator}
        if special.isdisjoint(label) and {"\t", "\n", "\r"}.isdisjoint(label) and label:
            return label
        if self.quoted and label.isprintable():
            return '"' + label.replace('"', '""') + '"'
        raise InputError(
            f"the label {label!r} cannot be written in this file's columns; use --jsonl"
        )

    def has_header(self) -> bool:
        if len(self.rows) < 2 or len(first := " ".join(self.rows[0])) > 200:
            return False
        unique = all(row[-1] != self.rows[0][-1] for row in self.rows[1:])
        return unique and bool(_HEADER.fullmatch(first))

    def span_columns(self) -> list[int]:
        """The columns that hold labels such as B-PER."""
        columns = zip(*(row for row in self.rows if len(row) == self.width), strict=True)
        return [
            number
            for number, values in enumerate(columns)
            if _share(map(_SPAN_LABEL.fullmatch, values)) > 0.5
        ]

    def ends_in(self, labels: Collection[str]) -> bool:
        """Whether most lines end in a label. "." does not count, as it also ends sentences."""
        return (
            _share(len(row) > 1 and row[-1] in labels and row[-1] != "." for row in self.rows) > 0.5
        )

    def is_raw_text(self, inputs: int | None, labels: Collection[str]) -> bool:
        """Given, if there is a model, how many columns it reads and what labels it has."""
        rows = self.rows
        if not rows or (self.separator == "\t" and self.width > 1):
            return False
        if self.width > 1 and self.span_columns() and self._regularity >= 0.5:
            return False
        if inputs is None:
            long_lines = sum(len(" ".join(row).split()) for row in rows) >= 4 * len(rows)
            return long_lines and (self._regularity <= 0.5 or len(rows) < 5)
        if self.ends_in(labels):
            return False
        spaced = self.width == 1 and _share(" " in row[0] for row in rows) > 0.25
        return spaced or self._regularity <= 0.5 or self.width > inputs + (len(rows) > 4)


def _separator(lines: list[str]) -> str:
    if _share("\t" in line for line in lines) >= 0.5:
        return "\t"
    for mark in ";,":
        rows = [line.replace(f"{mark} ", mark) for line in lines if line.strip(mark + " ")]
        parted = _share(mark in row.rstrip(mark) for row in rows)
        if parted > 0.75 and _share(" " in row for row in rows) <= 0.5:
            return mark
    return " " if _share(" " in line for line in lines) >= 0.5 else "\t"


def _is_quoted(lines: list[str], separator: str) -> bool:
    """A quotation mark is usually a token, unless it wraps every line or is itself quoted."""
    words = {line.split(separator)[0] for line in lines}
    wrapped = _share(line[0] == '"' == line.rstrip()[-1:] for line in lines)
    return '"' not in words and (wrapped > 0.9 or '""""' in words)


def _share(tests: Iterable[object]) -> float:
    results = [bool(test) for test in tests]
    return sum(results) / max(len(results), 1)
