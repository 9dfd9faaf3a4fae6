"""Lines of delimited fields: finding the fields, and writing labels back among them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges, split_list
from zengo.base.jit import kernel
from zengo.base.strings import Strings, append, as_bytes, concatenate
from zengo.corpus.io.quoting import QUOTE, Dialect, quoted_rows, quotes_on_each_line, unclosed_quote
from zengo.corpus.io.source import Chunk

_TAB = ord("\t")
_LINE_FEED = ord("\n")
_SPACE = ord(" ")


class Lines:
    """A chunk's lines. Spaces around a field and empty fields at the end of a line are dropped.

    A kernel splits every line. If the dialect has quoting, the lines with a quotation mark are
    then read again by `csv`. A row that runs over several lines belongs to the first of them.
    Lines are numbered from 0, and methods take arrays of such numbers.
    """

    def __init__(self, chunk: Chunk, dialect: Dialect) -> None:
        #: Names a line for a message.
        self.place = chunk.placer()
        self._data = as_bytes(chunk.data)
        starts, ends = np.empty((2, len(self._data)), np.int64)
        field_bounds, row_ends, line_ends = np.zeros((3, chunk.lines + 1), np.int64)
        separator = ord(dialect.separator)
        _split_fields(self._data, separator, starts, ends, field_bounds, row_ends, line_ends)
        field_count = field_bounds[-1]
        self._fields = Strings(self._data, starts[:field_count], ends[:field_count])
        # For each line: the number of its first field, and three positions in the data.
        self._first_fields = field_bounds[:-1]
        self._line_starts = np.append(0, line_ends[:-2] + 1)
        self._row_ends = row_ends
        self._line_ends = line_ends
        #: The number of fields on each line.
        self.counts = np.diff(field_bounds)
        #: Marks the lines that have no fields and do not continue a row.
        self.blank = self.counts == 0
        #: The first lines of the rows that have a line break in a field.
        self.multiline_rows: list[int] = []
        self._unclosed_quote_line: int | None = None
        self._written_counts = self.counts.copy()
        if dialect.quoted and QUOTE.encode() in chunk.data:
            self._unquote(chunk, dialect)

    def require_closed_quotes(self) -> None:
        """Refuse a chunk in which a quotation opens and never ends."""
        if self._unclosed_quote_line is not None:
            raise unclosed_quote(self.place(self._unclosed_quote_line))

    def text(self, line: int) -> str:
        """Return a line as it was written."""
        return str(self._data[self._line_starts[line] : self._line_ends[line]].data, "utf-8")

    def text_before(self, line: int) -> str:
        """Return all of the chunk that comes before a line."""
        return str(self._data[: self._line_starts[line]].data, "utf-8")

    def starting_with(self, character: str) -> Array:
        """Return the lines whose first field is written with this ASCII character first."""
        first_bytes = self._data[self._line_starts]
        indented = np.flatnonzero((first_bytes == _SPACE) & (self.counts > 0))
        first_fields = self.field(indented, 0)
        first_bytes[indented] = first_fields.data[first_fields.starts]
        return np.flatnonzero((first_bytes == ord(character)) & (self.counts > 0))

    def field(self, lines: Array, column: int) -> Strings:
        """Return one field of each of these lines, which is empty where a line is too short."""
        is_present = self.counts[lines] > column
        if is_present.all():
            return self._fields.take(self._first_fields[lines] + column)
        fields = self._fields.take(np.where(is_present, self._first_fields[lines] + column, 0))
        return fields._replace(ends=np.where(is_present, fields.ends, fields.starts))

    def last_field(self, lines: Array) -> Strings:
        """Return the last field of each of these lines, none of which may be blank."""
        return self._fields.take(self._first_fields[lines] + self.counts[lines] - 1)

    def rows(self, lines: Array) -> list[list[str]]:
        """Return all the fields of each of these lines."""
        counts = self.counts[lines]
        fields = self._fields.take(joined_ranges(self._first_fields[lines], counts))
        return split_list(fields.tolist(), bounds_of(counts))

    def matches(self, lines: Array, column: int, test: Callable[[str], bool]) -> Array:
        """Mark the lines whose field in this column passes a test. Each value is tested once."""
        values, ids = self.field(lines, column).distinct()
        passes = np.array([test(value) for value in values.tolist()], bool)
        return np.asarray(passes[ids])

    def where(self, lines: Array, column: int, test: Callable[[str], bool]) -> Array:
        """Return those of the lines whose field in this column passes a test."""
        if not len(lines):
            return lines
        return np.asarray(lines[self.matches(lines, column, test)])

    def set_fields(self, rows: Mapping[int, Sequence[str]]) -> None:
        """Give some lines other fields than the kernel found there."""
        if rows:
            self._set_rows(np.fromiter(rows, np.int64), list(rows.values()), np.arange(len(rows)))

    def replaced(self, lines: Array, texts_by_column: Mapping[int, Strings]) -> bytes:
        """Return the chunk with some fields of these lines replaced. None of them may be quoted."""
        columns = sorted(texts_by_column)
        old = [self.field(lines, column) for column in columns]
        starts = np.column_stack([fields.starts for fields in old]).ravel()
        ends = np.column_stack([fields.ends for fields in old]).ravel()
        texts = concatenate([texts_by_column[column] for column in columns])
        line_by_line = np.arange(texts.size).reshape(len(columns), -1).T.ravel()
        return self._spliced(starts, ends, texts.take(line_by_line))

    def extended(self, lines: Array, texts: Strings) -> bytes:
        """Return the chunk with a text after the last field of each of these lines."""
        return self._spliced(self._row_ends[lines], self._line_ends[lines], texts)

    def written_counts(self, lines: Array) -> Array:
        """Return how many fields stand before the place where `extended` adds to each line."""
        return np.asarray(self._written_counts[lines])

    def _set_rows(self, lines: Array, rows: Sequence[Sequence[str]], ids: Array) -> None:
        """Give `lines[n]` the fields `rows[ids[n]]`, less any empty ones at the end."""
        old = self._fields
        added = Strings.of(list(chain.from_iterable(rows)))
        written_counts = np.array([len(row) for row in rows], np.int64)
        filled_counts = np.array([_filled_length(row) for row in rows], np.int64)
        self._written_counts[lines] = written_counts[ids]
        self.counts[lines] = filled_counts[ids]
        self.blank[lines] = self.counts[lines] == 0
        self._first_fields[lines] = old.size + bounds_of(written_counts)[ids]
        self._fields = Strings(
            np.concatenate([old.data, added.data]),
            np.concatenate([old.starts, added.starts + len(old.data)]),
            np.concatenate([old.ends, added.ends + len(old.data)]),
        )

    def _unquote(self, chunk: Chunk, dialect: Dialect) -> None:
        """Read again, with `csv`, the rows that have a quotation mark."""
        quote_counts = quotes_on_each_line(self._data)
        are_paired = not (quote_counts % 2).any()
        if are_paired and self._unquote_single_lines(np.flatnonzero(quote_counts), dialect):
            return
        self._unquote_in_order(chunk.text_lines(), dialect)

    def _unquote_single_lines(self, lines: Array, dialect: Dialect) -> bool:
        """Read lines that each hold a whole row, or else return False.

        Most are the same few, such as the row for a comma, so each is read only once.
        """
        written = Strings(self._data, self._line_starts[lines], self._line_ends[lines])
        distinct, ids = written.distinct()
        texts = distinct.tolist()
        rows = []
        for row in quoted_rows(texts, dialect.separator):
            if row.is_multiline or row.fields is None:
                return False
            rows.append(_trimmed(row.fields, texts[row.last], dialect))
        self._set_rows(lines, rows, ids)
        return True

    def _unquote_in_order(self, texts: list[str], dialect: Dialect) -> None:
        """Read the quoted rows one after another, since each may take in the next lines."""
        rows = {}
        for first, last, fields in quoted_rows(texts, dialect.separator):
            if last > first:
                self.multiline_rows.append(first)
                self.counts[first + 1 : last + 1] = 0
                self.blank[first + 1 : last + 1] = False
                self._row_ends[first] = self._row_ends[last]
                self._line_ends[first] = self._line_ends[last]
            if fields is None:
                self._unclosed_quote_line = first
                self.counts[first] = 0
                break
            rows[first] = _trimmed(fields, texts[last], dialect)
        self.set_fields(rows)

    def _spliced(self, starts: Array, ends: Array, texts: Strings) -> bytes:
        added_bytes = texts.ends.sum() - texts.starts.sum()
        output = np.empty(len(self._data) + added_bytes, np.uint8)
        size = _splice(self._data, starts, ends, texts, output)
        return output[:size].tobytes()


def sentence_openings(token_lines: Array, is_gap: Array) -> Array:
    """Mark the tokens that open a sentence: the first, and each after a line that `is_gap`."""
    gaps_before = np.cumsum(is_gap)[token_lines]
    return np.asarray(np.diff(gaps_before, prepend=-1) != 0)


def bounds_from(openings: Array) -> Array:
    """Return the bounds of the sentences that open at the marked tokens."""
    return np.append(np.flatnonzero(openings), len(openings))


def _trimmed(fields: list[str], last_line: str, dialect: Dialect) -> list[str]:
    """Return a quoted row's fields, without those that only trailing separators make."""
    content_end = len(last_line.rstrip(dialect.padding))
    trailing = last_line.count(dialect.separator, content_end)
    # A field of spaces alone is kept, as it may be the token.
    return [field.strip(" \t") or field for field in fields[: len(fields) - trailing]]


def _filled_length(row: Sequence[str]) -> int:
    """Return the length of a row without the empty fields at its end."""
    length = len(row)
    while length and not row[length - 1]:
        length -= 1
    return length


@kernel
def _split_fields(
    data: Array,
    separator: int,
    starts: Array,
    ends: Array,
    field_bounds: Array,
    row_ends: Array,
    line_ends: Array,
) -> None:
    """Find every field's start and end in the data.

    Line i gets the fields `field_bounds[i]:field_bounds[i + 1]`. The last of them ends at
    `row_ends[i]`, and its line feed is at `line_ends[i]`.
    """
    other_separator = _TAB if separator == _SPACE else separator
    at = 0
    for line in range(len(field_bounds) - 1):
        field = field_bounds[line]
        field_bounds[line + 1] = field
        while data[at] != _LINE_FEED:
            padded_start = at
            while data[at] == _SPACE or (data[at] == _TAB and separator != _TAB):
                at += 1
            start = at
            end = at
            while data[at] != separator and data[at] != other_separator and data[at] != _LINE_FEED:
                at += 1
                if data[at - 1] != _SPACE and data[at - 1] != _TAB:
                    end = at
            if start < end:  # An empty field counts only once a filled one follows it.
                field_bounds[line + 1] = field + 1
                row_ends[line] = end
            # A field of spaces alone is kept, as it may be the token.
            starts[field] = start if start < end else padded_start
            ends[field] = end
            field += 1
            if data[at] != _LINE_FEED:
                at += 1
        line_ends[line] = at
        at += 1


@kernel
def _splice(data: Array, starts: Array, ends: Array, texts: Strings, output: Array) -> int:
    """Copy the data, with text i in place of `data[starts[i]:ends[i]]`. Return the new size."""
    size = 0
    copied_to = 0
    for i in range(len(starts)):
        size = append(output, size, data, copied_to, starts[i])
        size = append(output, size, texts.data, texts.starts[i], texts.ends[i])
        copied_to = ends[i]
    return append(output, size, data, copied_to, len(data))
