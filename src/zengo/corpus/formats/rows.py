"""CSV or TSV with a sentence in each row."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect import grid as guess
from zengo.corpus.detect import names
from zengo.corpus.detect.roles import find_column
from zengo.corpus.formats.cells import parsed_list
from zengo.corpus.formats.records import SAMPLE_RECORDS, RecordFormat
from zengo.corpus.options import ReadOptions
from zengo.corpus.quoting import after_last_record, exact_records, unclosed_quote
from zengo.corpus.source import Chunk, Head


class Rows(RecordFormat):
    """Each row is read as a JSON record would be, with the header's names for its keys."""

    name = "csv"

    def __init__(self, head: Head, options: ReadOptions) -> None:
        grid = guess.grid_of(head, options)
        if not grid.names and grid.width != 2:
            raise InputError(f"{head.name}: a table with a sentence in each row needs a header")
        self._dialect = grid.dialect
        self._first_line = grid.first_line
        self._names = grid.names or ["tokens", "labels"]
        self._header = grid.names
        first_row = head.lines(grid.first_line + 1)[grid.header_line or 0]
        self._padded = not grid.names or f"{grid.dialect.separator} " in first_row
        self.title = f"a sentence in each row, with fields separated by {grid.dialect.name}"

        named: dict[str, Any] = {}
        for option in ("column", "word_column"):
            wanted = getattr(options, option)
            if wanted is not None and (option != "column" or options.wants_labels):
                flag = "--" + option.replace("_", "-")
                named[option] = self._names[
                    find_column(grid.columns, wanted, flag, head.name).number
                ]
        self.options = options = replace(options, **named)
        self.cells = Cells({self._names[n] for n in guess.list_columns(grid)}, options)
        sample = []
        for row in grid.rows[:SAMPLE_RECORDS]:
            with suppress(InputError):
                sample.append(self._fields(row))
        self.examine(sample, head.name, options)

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
        return self.cells.parsed(
            {name: cell for name, cell in zip(self._names, cells, strict=True) if name}
        )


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
        if name in self._list_columns or (holds_labels and guess.is_list(cell.strip())):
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
