"""Column files in the style of CoNLL-2000 to 2003: a token a line, sentences a blank line apart."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.block import Block, Request
from zengo.corpus.fields import Lines, sentence_bounds
from zengo.corpus.source import Chunk
from zengo.corpus.table import Table

_SEPARATOR_NAMES = {"\t": "tabs", " ": "spaces", ";": "semicolons", ",": "commas"}
_DOCUMENT_MARKER = "-DOCSTART-"
_HEADER = re.compile(
    r"(word|token|form|text)s?\W.*\b(\w*tag|label|predicted|[ux]?pos|ner?|chunk|entity|iob|bio)s?",
    re.I,
)


class Sample:
    """The layout that most of a file's first lines have."""

    def __init__(self, head: str) -> None:
        self._lines = [line for line in head.split("\n", 500)[:500] if line.strip(" \t")]
        self.separator = self._separator()
        wrapped = re.compile(rf'"(.*"{self.separator} ?")+.*"\W*')
        self.quoted = (
            self.separator in ",;" or self._share(map(wrapped.fullmatch, self._lines)) > 0.9
        )
        self.rows = [row for row in map(self.fields, self._lines) if row]
        widths = Counter(map(len, self.rows))
        self.width = max(widths, key=lambda width: (widths[width], width), default=1)
        self.regularity = widths[self.width] / max(len(self.rows), 1)

    def fields(self, line: str) -> list[str]:
        line = line.rstrip(" \t\n" + self.separator)
        if self.quoted and len(line) < csv.field_size_limit():
            return next(csv.reader([line], delimiter=self.separator, skipinitialspace=True), [])
        pattern = "[ \t]+" if self.separator == " " else f" *{self.separator} *"
        return re.split(pattern, line.lstrip(" ")) if line else []

    def _separator(self) -> str:
        lines = [line.strip(" \t") for line in self._lines]
        if self._share("\t" in line for line in lines) >= 0.5:
            return "\t"
        for mark in ";,":
            rows = [line.replace(f"{mark} ", mark) for line in lines if line.strip(mark + " ")]
            parted = self._share(mark in row.rstrip(mark) for row in rows)
            if parted > 0.75 and self._share(" " in row for row in rows) <= 0.5:
                return mark
        return " " if self._share(" " in line for line in lines) >= 0.5 else "\t"

    @staticmethod
    def _share(tests: Iterable[object]) -> float:
        results = [bool(test) for test in tests]
        return sum(results) / max(len(results), 1)


class Columns:
    """The word is first. The label is last unless a column is named; those between are inputs."""

    def __init__(self, sample: Sample, request: Request, source: str) -> None:
        self._sample, width = sample, sample.width
        first = " ".join(sample.rows[0]) if len(sample.rows) > 1 else ""
        self._has_header = bool(_HEADER.fullmatch(first)) and all(
            row[-1] != sample.rows[0][-1] for row in sample.rows[1:]
        )
        self._predicted = width - 1 if request.predicted else None
        last, inputs = width - request.predicted, request.inputs or 1
        self._label: int | None = None
        if request.column is not None and request.labelled is not False:
            if not (request.column.isdecimal() and 2 <= int(request.column) <= width):
                wanted = f"the label column must be a number from 2 to {width}"
                raise InputError(f"{source}: {wanted}, not {request.column!r}")
            self._label = int(request.column) - 1
        elif request.labelled is not False and last > inputs:
            self._label = last - 1
        self.inputs = max(last, 1) if self._label is None else self._label
        if sample.rows and request.labelled and width <= inputs:
            found = f"lines have {width} field(s), and {inputs + 1} are needed"
            raise InputError(f"{source}: there is no label column: {found}")

    def ends_sentence(self, line: str) -> bool:
        return not self._sample.fields(line)

    def parse(self, chunk: Chunk) -> Block:
        separator, width = self._sample.separator, self._sample.width
        lines = Lines(chunk, separator, self._sample.quoted)
        rows = np.flatnonzero(lines.counts)
        skipped = np.zeros(len(rows), bool)
        skipped[:1] = self._has_header and chunk.first_line == 1
        if _DOCUMENT_MARKER.encode() in chunk.data:
            words, ids = lines.field(rows, 0).distinct()
            skipped |= np.array([word.startswith(_DOCUMENT_MARKER) for word in words.tolist()])[ids]
        tokens = rows[~skipped]
        for line in tokens[lines.counts[tokens] != width]:
            raise InputError(
                f"{chunk.place(line)}: {lines.counts[line]} field(s) where other lines have "
                f"{width}, separated by {_SEPARATOR_NAMES[separator]}"
            )
        columns = [lines.field(tokens, number) for number in range(self.inputs)]
        labels = None if self._label is None else lines.field(tokens, self._label)
        for name, column in (("token", columns[0]), ("label", labels or columns[0])):
            for line in tokens[column.starts == column.ends]:
                raise InputError(f"{chunk.place(line)}: the {name} is empty")
        gaps = np.ones(len(lines.counts), bool)
        gaps[tokens] = False

        def relabel(names: Sequence[str], ids: Array) -> bytes:
            # Markers and a header get a field too, so that the columns stay even.
            every = np.full(len(rows), len(names))
            every[:1] += self._has_header and chunk.first_line == 1
            every[~skipped] = ids
            texts = [separator + self._spelled(name) for name in (*names, "O", "predicted")]
            return lines.extended(rows, Strings.of(texts).take(every))

        start = chunk._replace(data=b"")
        bounds = sentence_bounds(tokens, gaps)
        predicted = None if self._predicted is None else lines.field(tokens, self._predicted)
        table = Table(columns, labels, bounds, lambda t: start.place(tokens[t]), predicted)
        return Block(table, relabel)

    def _spelled(self, label: str) -> str:
        special = {self._sample.separator, '"'} if self._sample.quoted else {self._sample.separator}
        if special.isdisjoint(label) and {"\t", "\n", "\r"}.isdisjoint(label) and label:
            return label
        if self._sample.quoted and label.isprintable():
            return '"' + label.replace('"', '""') + '"'
        raise InputError(
            f"the label {label!r} cannot be written in this file's columns; use --jsonl"
        )
