"""Lines of delimited fields: finding the fields, and writing labels back among them."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain

import numpy as np

from zengo.base.arrays import Array, bounds_of, pieces, ranges
from zengo.base.jit import kernel
from zengo.base.strings import Strings, append, as_bytes
from zengo.corpus.io.quoting import (
    QUOTE,
    Dialect,
    quoted_records,
    quotes_on_each_line,
    unclosed_quote,
)
from zengo.corpus.io.source import Chunk

_TAB, _LINE_FEED, _SPACE = b"\t\n "


class Lines:
    """A chunk's lines. Spaces around a field and empty fields at the end of a line are dropped.

    A kernel splits every line. If the dialect has quoting, the lines with a quotation mark are
    then read again by `csv`. A record that runs over several lines belongs to the first of them.
    """

    def __init__(self, chunk: Chunk, dialect: Dialect) -> None:
        self.place = chunk.placer()
        self._data = as_bytes(chunk.data)
        starts, ends = np.empty((2, len(self._data)), np.int64)
        firsts, self._tails, self._ends = np.zeros((3, chunk.lines + 1), np.int64)
        _split(self._data, starts, ends, ord(dialect.separator), firsts, self._tails, self._ends)
        self._fields = Strings(self._data, starts[: firsts[-1]], ends[: firsts[-1]])
        self._firsts = firsts[:-1]
        self._starts = np.append(0, self._ends[:-2] + 1)
        #: The number of fields on each line.
        self.counts = np.diff(firsts)
        #: Marks the lines that have no fields and do not continue a record.
        self.blank = self.counts == 0
        #: The line on which a quotation opens that the chunk does not close, if there is one.
        self.open_quote: int | None = None
        #: The first lines of the records that have a line break in a field.
        self.long_records: list[int] = []
        self._written_counts = self.counts.copy()
        if dialect.quoted and QUOTE.encode() in chunk.data:
            quotes = quotes_on_each_line(self._data)
            if (quotes % 2).any() or not self._unquote_lines(np.flatnonzero(quotes), dialect):
                self._unquote_records(chunk.text_lines(), dialect)

    def require_closed_quotes(self) -> None:
        if self.open_quote is not None:
            raise unclosed_quote(self.place(self.open_quote))

    def text(self, line: int) -> str:
        """Return a line as it was written."""
        return str(self._data[self._starts[line] : self._ends[line]].data, "utf-8")

    def text_before(self, line: int) -> str:
        return str(self._data[: self._starts[line]].data, "utf-8")

    def starting_with(self, character: str) -> Array:
        """Return the lines whose first field is written with this ASCII character first."""
        openings = self._data[self._starts]
        indented = np.flatnonzero((openings == _SPACE) & (self.counts > 0))
        first = self.field(indented, 0)
        openings[indented] = first.data[first.starts]
        return np.flatnonzero((openings == ord(character)) & (self.counts > 0))

    def field(self, lines: Array, number: int) -> Strings:
        """Return one field of each of these lines, which is empty where a line is too short."""
        present = self.counts[lines] > number
        if present.all():
            return self._fields.take(self._firsts[lines] + number)
        found = self._fields.take(np.where(present, self._firsts[lines] + number, 0))
        return found._replace(ends=np.where(present, found.ends, found.starts))

    def last_field(self, lines: Array) -> Strings:
        return self._fields.take(self._firsts[lines] + self.counts[lines] - 1)

    def rows(self, lines: Array) -> list[list[str]]:
        """Return all the fields of each of these lines."""
        counts = self.counts[lines]
        fields = self._fields.take(ranges(self._firsts[lines], counts))
        return pieces(fields.tolist(), bounds_of(counts))

    def set_fields(self, rows: Mapping[int, Sequence[str]]) -> None:
        """Give some lines other fields than the kernel found there."""
        if rows:
            self._set_rows(np.fromiter(rows, np.int64), [*rows.values()], np.arange(len(rows)))

    def _set_rows(self, lines: Array, rows: Sequence[Sequence[str]], ids: Array) -> None:
        """Give `lines[n]` the fields `rows[ids[n]]`, less any empty ones at the end."""
        added, old = Strings.of([*chain.from_iterable(rows)]), self._fields
        written = np.array([len(row) for row in rows], np.int64)
        self._written_counts[lines] = written[ids]
        self.counts[lines] = np.array([*map(_filled_length, rows)], np.int64)[ids]
        self.blank[lines] = self.counts[lines] == 0
        self._firsts[lines] = old.size + bounds_of(written)[ids]
        self._fields = Strings(
            np.concatenate([old.data, added.data]),
            np.concatenate([old.starts, added.starts + len(old.data)]),
            np.concatenate([old.ends, added.ends + len(old.data)]),
        )

    def replaced(self, lines: Array, number: int, texts: Strings) -> bytes:
        """Return the chunk with a field of these lines replaced. None of them may be quoted."""
        old = self.field(lines, number)
        return self._spliced(old.starts, old.ends, texts)

    def extended(self, lines: Array, texts: Strings) -> bytes:
        """Return the chunk with a text after the last field of each of these lines."""
        return self._spliced(self._tails[lines], self._ends[lines], texts)

    def written_counts(self, lines: Array) -> Array:
        """Return how many fields stand before the place where `extended` adds to each line."""
        return np.asarray(self._written_counts[lines])

    def _unquote_lines(self, lines: Array, dialect: Dialect) -> bool:
        """Read lines that each hold a whole record, or else return False.

        Most are the same few, such as the row for a comma, so each is read only once.
        """
        starts = self._starts[lines]
        distinct, ids = Strings(self._data, starts, self._ends[lines]).distinct()
        texts = distinct.tolist()
        records = list(quoted_records(texts, dialect.separator))
        if any(record.last > record.first or record.fields is None for record in records):
            return False
        rows = [_row(x.fields or [], text, dialect) for x, text in zip(records, texts, strict=True)]
        self._set_rows(lines, rows, ids)
        return True

    def _unquote_records(self, texts: list[str], dialect: Dialect) -> None:
        rows = {}
        for first, last, fields in quoted_records(texts, dialect.separator):
            if last > first:
                self.long_records.append(first)
                self.counts[first + 1 : last + 1] = 0
                self.blank[first + 1 : last + 1] = False
                self._tails[first] = self._tails[last]
                self._ends[first] = self._ends[last]
            if fields is None:
                self.open_quote = first
                self.counts[first] = 0
                break
            rows[first] = _row(fields, texts[last], dialect)
        self.set_fields(rows)

    def _spliced(self, starts: Array, ends: Array, texts: Strings) -> bytes:
        output = np.empty(len(self._data) + texts.ends.sum() - texts.starts.sum(), np.uint8)
        return output[: _splice(self._data, starts, ends, texts, output)].tobytes()


def _row(fields: list[str], last_line: str, dialect: Dialect) -> list[str]:
    """Return a quoted record's fields, without those that only trailing separators make."""
    trailing = last_line.count(dialect.separator, len(last_line.rstrip(dialect.padding)))
    # A field of spaces alone is kept, as it may be the token.
    return [field.strip(" \t") or field for field in fields[: len(fields) - trailing]]


def _filled_length(row: Sequence[str]) -> int:
    return next((length for length in range(len(row), 0, -1) if row[length - 1]), 0)


def rows_where(lines: Lines, rows: Array, column: int, test: Callable[[str], bool]) -> Array:
    """Return the rows whose field in this column passes a test."""
    if not len(rows):
        return rows
    distinct, ids = lines.field(rows, column).distinct()
    return np.asarray(rows[np.array([*map(test, distinct.tolist())], bool)[ids]])


def sentence_openings(tokens: Array, gaps: Array) -> Array:
    """Mark the tokens that open a sentence: the first, and each after a line marked in `gaps`."""
    return np.asarray(np.diff(np.cumsum(gaps)[tokens], prepend=-1) != 0)


def bounds_from(openings: Array) -> Array:
    """Return the bounds of the sentences that open at the marked tokens."""
    return np.append(np.flatnonzero(openings), len(openings))


@kernel
def _split(
    data: Array,
    starts: Array,
    ends: Array,
    separator: int,
    firsts: Array,
    tails: Array,
    line_ends: Array,
) -> None:
    """Line i gets the fields `firsts[i]:firsts[i + 1]`, and the last one ends at `tails[i]`."""
    other_separator = _TAB if separator == _SPACE else separator
    at = 0
    for line in range(len(firsts) - 1):
        count = firsts[line]
        firsts[line + 1] = count
        while data[at] != _LINE_FEED:
            opening = at
            while data[at] == _SPACE or (data[at] == _TAB and separator != _TAB):
                at += 1
            start = at
            end = at
            while data[at] != separator and data[at] != other_separator and data[at] != _LINE_FEED:
                at += 1
                if data[at - 1] != _SPACE and data[at - 1] != _TAB:
                    end = at
            if start < end:
                firsts[line + 1] = count + 1
                tails[line] = end
            # A field of spaces alone is kept, as it may be the token.
            starts[count] = start if start < end else opening
            ends[count] = end
            count += 1
            if data[at] != _LINE_FEED:
                at += 1
        line_ends[line] = at
        at += 1


@kernel
def _splice(data: Array, starts: Array, ends: Array, texts: Strings, output: Array) -> int:
    size = done = 0
    for i in range(len(starts)):
        size = append(output, size, data, done, starts[i])
        size = append(output, size, texts.data, texts.starts[i], texts.ends[i])
        done = ends[i]
    return append(output, size, data, done, len(data))
