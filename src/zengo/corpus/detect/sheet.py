"""The head of a delimited file as rows and columns, with its title, header and comments apart."""

import functools
from collections import Counter

import numpy as np

from zengo.base.arrays import Array
from zengo.base.joint_labels import split_names
from zengo.base.lazy import lazy
from zengo.corpus.detect import headers
from zengo.corpus.detect.comments import DOCUMENT_MARKER
from zengo.corpus.detect.dialects import (
    DECLARATION,
    SEPARATORS,
    dialect_with,
    table_separator,
    token_separator,
)
from zengo.corpus.detect.profiles import Column
from zengo.corpus.detect.samples import share
from zengo.corpus.io.fields import Lines, sentence_openings
from zengo.corpus.io.quoting import Dialect, after_last_row
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.read_options import ReadOptions

_SAMPLE_LINES = 500
_SAMPLE_CHARACTERS = 1 << 16
#: The sample of rows has about this many cells, so that a wide file takes no longer.
_SAMPLE_CELLS = 6000
_LEAST_SAMPLE_ROWS = 100


class Sheet:
    """The rows that most lines of a file's head agree on.

    A first row that has one of the `wanted_names` in it is a header. With `expects_table`, less
    evidence is needed that commas or semicolons separate cells of text.
    """

    def __init__(self, head: Head, wanted_names: frozenset[str], expects_table: bool) -> None:
        #: What messages call the file.
        self.source = head.name
        #: The first line that comes after any declaration, title and header.
        self.first_line = 0
        #: The line of the header and the names in it, if there is one.
        self.header_line: int | None = None
        self.header: list[str] = []
        self.title_count = 0
        #: The number of fields in the header, or else in most rows.
        self.width = 1
        self._text = head.text

        self.dialect = self._find_dialect(head, wanted_names, expects_table)
        self._lines = Lines(Chunk.of(self._sample_text(), head.name), self.dialect)
        self._find_rows()
        if self.header_line is not None:
            title_lines = self._lines.counts[self.first_line : self.header_line]
            self.title_count = int(np.count_nonzero(title_lines))
            self._take_header(self.header_line)
            return
        self._skip_titles()
        has_full_first_row = self.width > 1 and self.rows and len(self.rows[0]) == self.width
        if has_full_first_row and headers.first_row_is_header(self.columns):
            self._take_header(int(self._row_lines[0]))

    @lazy
    def rows(self) -> list[list[str]]:
        """A sample of the rows, of any width."""
        count = max(_SAMPLE_CELLS // self.width, _LEAST_SAMPLE_ROWS)
        return self._lines.rows(self._row_lines[:count])

    @lazy
    def columns(self) -> list[Column]:
        """A profile of each column, from the rows that are wide enough to line up."""
        usable = self._row_lines
        # Under a header, a row may leave out its last columns wherever those would be empty.
        if not self.header:
            usable = usable[self._lines.counts[usable] >= self.width]
        sample = usable[: len(self.rows)]
        opens_sentence = sentence_openings(sample, self._lines.blank).tolist()
        columns = []
        for number in range(self.width):
            values = self._lines.field(sample, number).tolist() if len(sample) else []
            has_one_value = len(set(values)) == 1 and self._has_one_value_throughout(number)
            name = self.header[number] if self.header else ""
            columns.append(Column(number, name, values, opens_sentence, has_one_value))
        return columns

    @property
    def regularity(self) -> float:
        """The fraction of the rows that have just `width` fields."""
        return share(len(row) == self.width for row in self.rows)

    @property
    def has_even_columns(self) -> bool:
        """Whether at least half of the rows have the same several fields."""
        return self.width > 1 and self.regularity >= 0.5

    @property
    def has_sentences_of_rows(self) -> bool:
        """Whether blank lines part the rows into sentences, of over 1.5 rows on average."""
        opens_sentence = self.columns[0].opens_sentence
        has_blank_lines = bool(self._lines.blank[self.first_line :].any())
        return has_blank_lines and len(opens_sentence) > 1.5 * sum(opens_sentence)

    def opening_hash_rows(self) -> list[list[str]]:
        """Return the fields of the sample's lines that open a sentence and start with "#"."""
        last_sampled = self._row_lines[: len(self.rows)].max(initial=0)
        lines = self._lines.starting_with("#")
        lines = lines[lines <= last_sampled]
        opens_sentence = (lines == self.first_line) | self._lines.blank[lines - 1]
        return self._lines.rows(lines[opens_sentence])

    def _find_dialect(
        self, head: Head, wanted_names: frozenset[str], expects_table: bool
    ) -> Dialect:
        """Return the dialect. A declaration or a header shows it best, so those are noted too."""
        declaration = DECLARATION.match(head.text)
        if declaration:
            self.first_line = 1
        lines = head.lines(_SAMPLE_LINES)
        filled = [line for line in lines[self.first_line :] if line.strip(" \t")]
        rows = [line for line in filled if not line.lstrip().startswith(("#", DOCUMENT_MARKER))]
        sample = rows or filled

        candidates = declaration["separator"] if declaration else SEPARATORS + " "
        header = headers.named_header(lines, self.first_line, candidates, wanted_names)
        header = header or headers.one_column_header(head)
        if header is not None:
            self.header_line = header.line
            separator = header.separator
        elif declaration:
            separator = declaration["separator"]
        else:
            separator = table_separator(sample, expects_table) or token_separator(sample)
        return dialect_with(separator, head.text, sample)

    def _sample_text(self) -> str:
        """Return the start of the head if that has enough lines, and else all of it."""
        end = after_last_row(self._text[:_SAMPLE_CHARACTERS], self.dialect)
        has_enough_lines = self._text.count("\n", 0, end) >= _SAMPLE_LINES
        return self._text[:end] if has_enough_lines else self._text

    def _find_rows(self) -> None:
        """Find the rows from `first_line` on, and forget all that was known of earlier ones."""
        self._row_lines = self._row_lines_among(self._lines)
        widths = Counter(self._lines.counts[self._row_lines[:_SAMPLE_LINES]].tolist())
        commonest_width = max(widths, key=lambda width: (widths[width], width), default=1)
        self.width = len(self.header) or commonest_width
        for cached in ("rows", "columns", "_whole_head"):
            vars(self).pop(cached, None)

    def _row_lines_among(self, lines: Lines) -> Array:
        """Return the lines that are neither comments nor document markers, as far as they show."""
        is_filled = lines.counts > 0
        is_filled[: self.first_line] = False
        is_row = is_filled.copy()
        is_row[lines.starting_with("#")] = False
        for line in lines.starting_with(DOCUMENT_MARKER[0]):
            if lines.text(line).startswith(DOCUMENT_MARKER):
                is_row[line] = False
        return np.flatnonzero(is_row if is_row.any() else is_filled)

    def _take_header(self, line: int) -> None:
        self.header_line = line
        [self.header] = self._lines.rows(np.array([line]))
        self.first_line = line + 1
        self._find_rows()

    def _skip_titles(self) -> None:
        if not self.has_even_columns:
            return
        candidates = self.rows[:-1][: headers.MOST_TITLE_LINES]  # One row must be left.
        for line, row in zip(self._row_lines.tolist(), candidates, strict=False):
            is_apart = bool(self._lines.blank[line + 1])
            if not headers.is_title(row, is_apart, self.dialect.separator, self.columns):
                break
            self.title_count += 1
            self.first_line = line + 1
        if self.title_count:
            self._find_rows()

    def _has_one_value_throughout(self, column: int) -> bool:
        lines, row_lines = self._whole_head
        full_rows = row_lines[lines.counts[row_lines] >= self.width]
        values, _ = lines.field(full_rows, column).distinct()
        return values.size <= 1

    @lazy
    def _whole_head(self) -> tuple[Lines, Array]:
        """All the lines of the head, and which of them are rows."""
        lines = Lines(Chunk.of(self._text, self.source), self.dialect)
        return lines, self._row_lines_among(lines)


def sheet_of(head: Head, options: ReadOptions) -> Sheet:
    """Return the head as a sheet. Several formats look at it in turn, so the last one is kept."""
    label_names = [*split_names(options.column), *split_names(options.layout.column)]
    named = [*label_names, options.word_column, options.layout.word_column]
    wanted_names = frozenset(name.lower() for name in named if name and not name.isdecimal())
    is_called_csv = options.format == "csv" or head.has_suffix(".csv")
    expects_table = is_called_csv or options.whole_sequence or options.word_column is not None
    return _cached_sheet(head, wanted_names, expects_table)


_cached_sheet = functools.lru_cache(maxsize=1)(Sheet)
