"""The head of a delimited file as rows and columns, with its title, header and comments apart."""

import functools
import re
from collections import Counter

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.corpus.detect import names
from zengo.corpus.detect.dialects import (
    DECLARATION,
    SEPARATORS,
    dialect_with,
    fields_in,
    share,
    token_separator,
)
from zengo.corpus.detect.profiles import SPAN_LABEL, Column
from zengo.corpus.fields import Lines, sentence_openings
from zengo.corpus.options import ReadOptions
from zengo.corpus.quoting import Dialect, after_last_record
from zengo.corpus.scripts import unspaced_length
from zengo.corpus.source import Chunk, Head

DOCUMENT_MARKER = "-DOCSTART-"
_SAMPLE_LINES = 500
_SAMPLE_CHARACTERS = 1 << 16
#: The sample of rows has about this many cells, so that a wide file takes no longer.
_SAMPLE_CELLS = 6000
_MOST_TITLE_LINES = 5
#: Shapes that a comment has and a token does not, such as "# id = 1" and "#Text=Anna sleeps".
_COMMENT = re.compile(r"#+ ?[\w.-]+( [\w.-]+)? ?=|# ?(id|newdoc|newpar|begin|end)\b.* ")
_LANGUAGE_PREFIX = re.compile(r"[a-z]{2,6}(-[a-z]+)*:.+", re.DOTALL)


class Grid:
    """The rows that most lines of a file's head agree on.

    A first row that has one of the `wanted` names in it is a header.
    """

    def __init__(self, head: Head, wanted: frozenset[str]) -> None:
        self.source = head.name
        declared = DECLARATION.match(head.text)
        texts = head.lines(_SAMPLE_LINES)
        self._first = 1 if declared else 0
        filled = [text for text in texts[self._first :] if text.strip(" \t")]
        plain = [x for x in filled if not x.lstrip().startswith(("#", DOCUMENT_MARKER))] or filled
        separators = declared[1] if declared else SEPARATORS + " "
        header = _named_header(texts, self._first, separators, wanted)
        separator = header[1] if header else declared[1] if declared else token_separator(plain)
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
        if self.header_line is None and self._starts_with_unknown_header():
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
        """Pass over the first lines if they are plainly no rows, and rows follow."""
        if self.width < 2 or self.regularity < 0.5:
            return
        labels = {value for column in self.columns if column.has_labels for value in column.counts}
        for count, (line, row) in enumerate(zip(self._rows, self.rows[:-1], strict=False), 1):
            words = " ".join(row).split()
            has_label = bool(labels.intersection(words)) or any(map(SPAN_LABEL.fullmatch, words))
            apart = bool(self._lines.blank[line + 1])
            if self.dialect.separator == " ":
                is_title = apart and not has_label and (bool(labels) or len(row) != self.width)
            else:
                is_title = len(row) == 1 and not has_label and (apart or len(words) > 1)
            if not is_title or count > _MOST_TITLE_LINES or self._is_tagged(words):
                break
            self.titles, self._first = count, int(line) + 1
        if self.titles:
            self._find_rows()

    def _is_tagged(self, words: list[str]) -> bool:
        """Tell whether these could be a row of the file that has spaces where it should have
        tabs, or lacks a field."""
        return len(words) > 1 and self.columns[-1].counts[words[-1]] > (
            self.dialect.separator == " "
        )

    def _starts_with_unknown_header(self) -> bool:
        """A first row is a header, in any language, if it alone has no label among span labels."""
        if len(self.rows) < 4 or len(self.rows[0]) != self.width:
            return False
        for column in self.columns:
            first = column.values[0]
            if column.has_span_labels and all(map(SPAN_LABEL.fullmatch, column.values[1:])):
                is_slip = SPAN_LABEL.fullmatch(first.upper()) or len(first) < 2 or first.isupper()
                return not is_slip and first.replace("_", "").replace(" ", "").isalpha()
        return False


def grid_of(head: Head, options: ReadOptions) -> Grid:
    """Return the head's grid, which several formats look at in turn."""
    given = options.column, options.word_column, options.layout.column, options.layout.word_column
    return _grid(head, frozenset(x.lower() for x in given if x and not x.isdecimal()))


_grid = functools.lru_cache(maxsize=1)(Grid)


def _named_header(
    texts: list[str], first: int, separators: str, wanted: frozenset[str]
) -> tuple[int, str] | None:
    """Return the line and the separator of a header that has the usual names, if there is one."""
    filled = [n for n in range(first, len(texts)) if texts[n].strip(" " + SEPARATORS)]
    filled = [n for n in filled if not texts[n].startswith("# ")]
    for separator in separators:
        for line in filled[: 1 if separator == " " else _MOST_TITLE_LINES + 1]:
            row = fields_in(texts[line][:5000], separator)
            later = [
                fields_in(texts[n], separator) for n in filled[:50] if n > line and len(row) > 1
            ]
            is_wanted = len(row) > 1 and wanted.intersection(name.lower() for name in row)
            if _is_header(row, later, separator) or (is_wanted and _are_unique(row, later)):
                return line, separator
            if len(row) > 1 and (not later or len(row) >= len(later[0]) or separator == "\t"):
                break  # It is a row, and no title.
    return None


def _are_unique(row: list[str], later: list[list[str]]) -> bool:
    """Tell whether no later row has one of these fields in the same column."""
    return all(a != b for other in later for a, b in zip(row, other, strict=False) if a)


def _is_header(row: list[str], later: list[list[str]], separator: str) -> bool:
    words = names.first_named(row, names.WORDS, names.TEXT)
    if words is None or len(row) < 2 or any(map(SPAN_LABEL.fullmatch, row)):
        return False
    # A name that comes again in its column is a tag, as POS is in the Penn Treebank.
    others = [
        name
        for number, name in enumerate(row)
        if number != words and all(other[number : number + 1] != [name] for other in later)
    ]
    if separator == " ":
        return len(others) == len(row) - 1 and all(map(names.is_known, others))
    texts = ["".join(other[words : words + 1]) for other in later]
    return any(map(names.is_known, others)) or (bool(others) and are_sentences(texts))


def are_sentences(cells: list[str]) -> bool:
    return share(" " in x or is_list(x) or unspaced_length(x) > 7 for x in cells) > 0.5


def is_list(cell: str) -> bool:
    """Tell whether a cell is written as a list."""
    return len(cell) > 1 and cell.startswith(("[", "array([")) and cell.endswith(("]", ")"))


def list_columns(grid: Grid) -> list[int]:
    """Return the columns whose cells are lists."""
    samples = (filter(None, column.values[:_SAMPLE_LINES]) for column in grid.columns)
    return [number for number, cells in enumerate(samples) if share(map(is_list, cells)) > 0.5]


def is_comment(text: str, is_row: bool, opens_sentence: bool) -> bool:
    """Tell whether a line that starts with "#" is a comment, given whether it could be a row."""
    if is_row:
        return opens_sentence and bool(_COMMENT.match(text)) and " " in text.split("\t")[0]
    return (
        bool(_COMMENT.match(text))
        or text.startswith("# ")
        or (opens_sentence and not re.fullmatch(r"#\w+", text.strip()))
    )


def has_language_prefixes(column: Column) -> bool:
    """Tell whether every token starts with a language's code, as in WikiANN's "en:Paris"."""
    return column.distinct > 1 and column.share_matching(_LANGUAGE_PREFIX) == 1


def empty_tokens_are_slips(column: Column) -> bool:
    """Tell whether so few of the words are empty that this is surely the column of words."""
    return column.share_of({""}) < 0.02


def is_row_with_spaces(text: str, width: int, label: int | None, labels: set[str]) -> bool:
    """Tell whether a line of a tab-separated file is a row that was typed with spaces."""
    fields = text.split()
    if len(fields) != width:
        return False
    is_labelled = label is not None and (
        fields[label] in labels or SPAN_LABEL.fullmatch(fields[label])
    )
    return bool(is_labelled) or "  " in text.strip()
