"""CSV or TSV with a sentence in each row."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.base.joint_labels import split_names
from zengo.corpus.detect.profiles import Column
from zengo.corpus.detect.roles.pool import find_column
from zengo.corpus.detect.sentence_rows import holds_sentences, text_and_labels
from zengo.corpus.detect.sheet import Sheet, sheet_of
from zengo.corpus.formats.shared.cells import CellParser
from zengo.corpus.formats.shared.records import SAMPLE_RECORDS, RecordFormat
from zengo.corpus.io.quoting import after_last_row, exact_rows, unclosed_quote
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.read_options import ReadOptions


class CsvRows(RecordFormat):
    """Each row is read as a JSON record would be, with the header's names for its keys."""

    name = "csv"

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether a file is a table in which each row is a whole sentence."""
        return holds_sentences(sheet_of(head, options), options)

    def __init__(self, head: Head, options: ReadOptions) -> None:
        sheet = sheet_of(head, options)
        if sheet.dialect.separator == " " and not sheet.header:
            raise InputError(
                f"{head.name}: no comma, semicolon or tab cuts the rows into columns; for a text "
                "on each line, use --format text"
            )
        self._dialect = sheet.dialect
        self._first_line = sheet.first_line
        self._header = sheet.header
        self._is_padded = _is_padded(sheet, head)
        self._keys = [column.name or f"column {column.number + 1}" for column in sheet.columns]

        words, labels = text_and_labels(sheet, options)
        if options.word_column is not None:
            words = find_column(sheet, options.word_column, "--word-column")
        named = split_names(options.column, self._keys) if options.wants_labels else []
        label_columns = [find_column(sheet, name, "--column") for name in named]
        if label_columns:
            labels = label_columns[0]
        word_key = self._give_key(words, "tokens" if words and words.has_lists else "text")
        label_key = self._give_key(labels, "label" if options.whole_sequence else "labels")
        if len(label_columns) > 1:
            label_key = ",".join(self._keys[column.number] for column in label_columns)
        options = replace(options, word_column=word_key, column=label_key)
        list_keys = {self._keys[column.number] for column in sheet.columns if column.has_lists}
        self._cells = CellParser(list_keys, options)

        sample = []
        for row in sheet.rows[:SAMPLE_RECORDS]:
            with suppress(InputError):  # It is raised again, with its place, by `parse`.
                sample.append(self._record_of(row))
        title = f"a sentence in each row, with fields separated by {sheet.dialect.name}"
        super().__init__(title, sample, head.name, options)

    def boundary(self, text: str, opens_file: bool) -> int:
        """Return the end of a row. The first chunk has at least one after any header."""
        end = after_last_row(text, self._dialect)
        return 0 if opens_file and text.count("\n", 0, end) <= self._first_line else end

    def raw_records(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each row but the titles and headers, after the line that it starts on."""
        for line, _, row in exact_rows(chunk.text_lines(), self._dialect, self._is_padded):
            if row is None:
                raise unclosed_quote(chunk.place(line))
            while row and not row[-1].strip():
                row.pop()
            is_preamble = chunk.opens_file and line < self._first_line
            if is_preamble or not row or [cell.strip() for cell in row] == self._header:
                continue
            try:
                yield line, self._record_of(row)
            except InputError as error:
                raise InputError(f"{chunk.place(line)}: {error}") from None

    def _give_key(self, column: Column | None, default_key: str) -> str | None:
        """Return a column's key. One that has no name is given the default."""
        if column is None:
            return None
        if not column.name:
            self._keys[column.number] = default_key
        return self._keys[column.number]

    def _record_of(self, row: list[str]) -> dict[str, Any]:
        missing = len(self._keys) - len(row)
        if missing < 0:
            raise InputError(f"{len(row)} fields where other rows have {len(self._keys)}")
        return self._cells.parse(dict(zip(self._keys, row + [""] * missing, strict=True)))


def _is_padded(sheet: Sheet, head: Head) -> bool:
    """Tell whether spaces after a separator are padding. They are, unless a header has none."""
    if not sheet.header:
        return True
    header_text = head.lines(sheet.first_line)[-1]
    return f"{sheet.dialect.separator} " in header_text
