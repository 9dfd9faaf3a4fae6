"""The head of a delimited file as rows and columns, with its title, header and comments apart."""

import functools
from collections import Counter

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.corpus.detect import headers
from zengo.corpus.detect.dialects import (
    DECLARATION,
    SEPARATORS,
    dialect_with,
    share,
    table_separator,
    token_separator,
)
from zengo.corpus.detect.profiles import Column
from zengo.corpus.io.fields import Lines, sentence_openings
from zengo.corpus.io.quoting import Dialect, after_last_record
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.read_options import ReadOptions

DOCUMENT_MARKER = "-DOCSTART-"
_SAMPLE_LINES = 500
_SAMPLE_CHARACTERS = 1 << 16
#: The sample of rows has about this many cells, so that a wide file takes no longer.
_SAMPLE_CELLS = 6000


class Grid:
    """The rows that most lines of a file's head agree on.

    A first row that has one of the `wanted` names in it is a header.
    """

    def __init__(self, head: Head, wanted: frozenset[str], expects_table: bool) -> None:
        self.source = head.name
        declared = DECLARATION.match(head.text)
        texts = head.lines(_SAMPLE_LINES)
        self._first = 1 if declared else 0
        filled = [text for text in texts[self._first :] if text.strip(" \t")]
        plain = [x for x in filled if not x.lstrip().startswith(("#", DOCUMENT_MARKER))] or filled
        separators = declared[1] if declared else SEPARATORS + " "
        header = headers.named_header(texts, self._first, separators, wanted)
        header = header or headers.lone_header(head)
        if header or declared:
            separator = header[1] if header else separators
        else:
            separator = table_separator(plain, expects_table) or token_separator(plain)
        self.dialect: Dialect = dialect_with(separator, head.text, plain)

        self._text = head.text
        end = after_last_record(head.text[:_SAMPLE_CHARACTERS], self.dialect)
        is_enough = head.text.count("\n", 0, end) >= _SAMPLE_LINES
        self._lines = Lines(
            Chunk.of(head.text[:end] if is_enough else head.text, head.name), self.dialect
        )
        #: The line of the header if there is one, its names, and how many title lines there are.
        self.header_line = header[0] if header else None
        self.names: list[str] = []
        self.titles = 0
        self._find_rows()
        if self.header_line is None:
            self._skip_titles()
        else:
            self.titles = int(np.count_nonzero(self._lines.counts[self._first : self.header_line]))
            self._take_header(self.header_line)
        has_rows = self.width > 1 and self.rows and len(self.rows[0]) == self.width
        if self.header_line is None and has_rows and headers.first_row_is_header(self.columns):
            self._take_header(int(self._rows[0]))

    @property
    def first_line(self) -> int:
        """The first line that comes after any title and header."""
        return self._first

    @lazy
    def rows(self) -> list[list[str]]:
        """A sample of the rows, of any width."""
        return self._lines.rows(self._rows[: max(_SAMPLE_CELLS // self.width, 100)])

    @property
    def regularity(self) -> float:
        return share(len(row) == self.width for row in self.rows)

    @lazy
    def columns(self) -> list[Column]:
        """A profile of each column, from the rows that are wide enough to line up."""
        counts = self._lines.counts[self._rows]
        # Some corpora leave out their last columns wherever those would be empty.
        usable = self._rows if self.names else self._rows[counts >= self.width]
        sample = usable[: len(self.rows)]
        opens = sentence_openings(sample, self._lines.blank).tolist()
        columns = []
        for number in range(self.width):
            values = self._lines.field(sample, number).tolist() if len(sample) else []
            constant = len(set(values)) == 1 and self._has_one_value(number)
            name = self.names[number] if self.names else ""
            columns.append(Column(number, name, values, opens, constant))
        return columns

    @property
    def has_sentences_of_rows(self) -> bool:
        """Whether blank lines part the rows into sentences, most of more than one row."""
        opens = self.columns[0].opens
        return bool(self._lines.blank[self._first :].any()) and 3 * sum(opens) < 2 * len(opens)

    def opening_hashes(self) -> list[list[str]]:
        """Return the fields of the sample's lines that open a sentence and start with "#"."""
        lines = self._lines.starting_with("#")
        lines = lines[lines <= self._rows[: len(self.rows)].max(initial=0)]
        return self._lines.rows(lines[(lines == self._first) | self._lines.blank[lines - 1]])

    def _has_one_value(self, column: int) -> bool:
        lines, rows = self._whole_head
        return lines.field(rows[lines.counts[rows] >= self.width], column).distinct()[0].size <= 1

    @lazy
    def _whole_head(self) -> tuple[Lines, Array]:
        lines = Lines(Chunk.of(self._text, self.source), self.dialect)
        return lines, self._plain_rows(lines)

    def _plain_rows(self, lines: Lines) -> Array:
        """Return the lines that are neither comments nor document markers, as far as they show."""
        is_row = lines.counts > 0
        is_row[: self._first] = False
        markers = [n for n in lines.starting_with("-") if lines.text(n).startswith(DOCUMENT_MARKER)]
        is_plain = is_row.copy()
        is_plain[[*lines.starting_with("#"), *markers]] = False
        return np.flatnonzero(is_plain if is_plain.any() else is_row)

    def _find_rows(self) -> None:
        lines = self._lines
        self._rows = self._plain_rows(lines)
        widths = Counter(lines.counts[self._rows[:_SAMPLE_LINES]].tolist())
        usual = max(widths, key=lambda width: (widths[width], width), default=1)
        self.width: int = len(self.names) or usual
        for name in ("rows", "columns", "_whole_head"):
            vars(self).pop(name, None)

    def _take_header(self, line: int) -> None:
        self.header_line = line
        [self.names] = self._lines.rows(np.array([line]))
        self._first = line + 1
        self._find_rows()

    def _skip_titles(self) -> None:
        if self.width < 2 or self.regularity < 0.5:
            return
        first_rows = self.rows[:-1][: headers.MOST_TITLE_LINES]
        for line, row in zip(self._rows.tolist(), first_rows, strict=False):
            is_apart = bool(self._lines.blank[line + 1])
            if not headers.is_title(row, is_apart, self.dialect.separator, self.columns):
                break
            self.titles += 1
            self._first = line + 1
        if self.titles:
            self._find_rows()


def grid_of(head: Head, options: ReadOptions) -> Grid:
    """Return the head's grid, which several formats look at in turn."""
    given = options.column, options.word_column, options.layout.column, options.layout.word_column
    wanted = frozenset(name.lower() for name in given if name and not name.isdecimal())
    return _grid(head, wanted, options.whole_sequence or options.word_column is not None)


_grid = functools.lru_cache(maxsize=1)(Grid)
