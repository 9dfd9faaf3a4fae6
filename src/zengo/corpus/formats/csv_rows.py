"""CSV or TSV with a sentence in each row."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.profiles import Column, is_list
from zengo.corpus.detect.roles import find_column
from zengo.corpus.detect.sentence_rows import text_and_labels
from zengo.corpus.detect.sheet import grid_of
from zengo.corpus.formats.shared.cells import parsed_list
from zengo.corpus.formats.shared.records import SAMPLE_RECORDS, RecordFormat
from zengo.corpus.io.quoting import after_last_record, exact_records, unclosed_quote
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.read_options import ReadOptions


class CsvRows(RecordFormat):
    """Each row is read as a JSON record would be, with the header's names for its keys."""

    name = "csv"

    def __init__(self, head: Head, options: ReadOptions) -> None:
        grid = grid_of(head, options)
        self._dialect = grid.dialect
        self._first_line = grid.first_line
        self._header = grid.names
        self._names = [column.name or f"column {column.number + 1}" for column in grid.columns]
        first_row = head.lines(grid.first_line + 1)[grid.header_line or 0]
        self._padded = not grid.names or f"{grid.dialect.separator} " in first_row
        self.title = f"a sentence in each row, with fields separated by {grid.dialect.name}"

        words, labels = text_and_labels(grid, options)
        if options.word_column is not None:
            words = find_column(grid.columns, options.word_column, "--word-column", head.name)
        if options.column is not None and options.wants_labels:
            labels = find_column(grid.columns, options.column, "--column", head.name)
        word_key = self._key_of(words, "tokens" if words and words.has_lists else "text")
        label_key = self._key_of(labels, "label" if options.whole_sequence else "labels")
        self.options = options = replace(options, word_column=word_key, column=label_key)
        lists = {self._names[column.number] for column in grid.columns if column.has_lists}
        self.cells = Cells(lists, options)
        sample = []
        for row in grid.rows[:SAMPLE_RECORDS]:
            with suppress(InputError):
                sample.append(self._fields(row))
        self.examine(sample, head.name, options)

    def _key_of(self, column: Column | None, usual: str) -> str | None:
        """Return a column's name. One that has none gets the usual key for what it holds."""
        if column is None:
            return None
        if not column.name:
            self._names[column.number] = usual
        return self._names[column.number]

    def boundary(self, text: str, opens_file: bool) -> int:
        end = after_last_record(text, self._dialect)
        return 0 if opens_file and text.count("\n", 0, end) <= self._first_line else end

    def objects(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, _, row in exact_records(chunk.text_lines(), self._dialect, self._padded):
            if row is None:
                raise unclosed_quote(chunk.place(line))
            while row and not row[-1].strip():
                row.pop()
            is_preamble = chunk.opens_file and line < self._first_line
            if is_preamble or not row or [cell.strip() for cell in row] == self._header:
                continue
            try:
                yield line, self._fields(row)
            except InputError as error:
                raise InputError(f"{chunk.place(line)}: {error}") from None

    def _fields(self, row: list[str]) -> dict[str, Any]:
        if len(row) > len(self._names):
            raise InputError(f"{len(row)} fields where other rows have {len(self._names)}")
        cells = [*row, *[""] * (len(self._names) - len(row))]
        return self.cells.parsed(dict(zip(self._names, cells, strict=True)))


class Cells:
    """Turns the strings of a row into lists, in the columns that have those."""

    def __init__(self, list_columns: set[str], options: ReadOptions) -> None:
        self._list_columns = list_columns
        self._options = options

    def parsed(self, row: dict[str, Any]) -> dict[str, Any]:
        return {name: self._value(name, x) if isinstance(x, str) else x for name, x in row.items()}

    def _value(self, name: str, cell: str) -> Any:
        options = self._options
        is_class = options.whole_sequence and names.CLASS.fullmatch(name)
        is_named = name in (options.column, options.layout.column)
        holds_labels = is_named or is_class or names.LABELS.fullmatch(name)
        if name in self._list_columns or (holds_labels and is_list(cell.strip())):
            return parsed_list(cell.strip()) if cell.strip() else None
        if names.WORDS.fullmatch(name):
            return cell.split()
        if not holds_labels:
            return cell
        if options.whole_sequence or not options.wants_labels:
            return cell.strip()
        # A comma is a tag of its own in some tag sets, but then spaces are around it.
        labels = cell.split()
        if all(label.endswith(",") and label != "," for label in labels[:-1]) and cell != ",":
            labels = [label.strip() for label in cell.split(",")]
        return labels if cell.strip() else None
