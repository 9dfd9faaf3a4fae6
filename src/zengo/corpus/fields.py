"""Lines of delimited fields: finding the fields, and writing labels back among them."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.jit import helper, kernel
from zengo.base.strings import Strings, append, as_bytes
from zengo.corpus.source import Chunk

_TAB, _LINE_FEED, _SPACE, _QUOTE = b'\t\n "'
_OPEN_QUOTE = -1


class Lines:
    """A chunk's lines. Spaces around a field and empty fields at the end of a line are dropped.

    A space as the separator means any run of spaces and tabs. With `quoted`, fields may be in
    double quotes as in CSV.
    """

    def __init__(self, chunk: Chunk, separator: str, quoted: bool = False) -> None:
        self._data = as_bytes(chunk.data)
        text = self._data.copy() if quoted else self._data
        self._fields = Strings(text, *np.empty((2, len(text)), np.int64))
        self._firsts, self._tails, self._ends = np.zeros((3, chunk.lines + 1), np.int64)
        lines = self._firsts, self._tails, self._ends
        done = _split(*self._fields, ord(separator), quoted, *lines)
        if done < len(self._firsts) - 1:
            raise InputError(
                f"{chunk.place(done)}: a quotation mark opens a field and never ends it"
            )
        #: The number of fields on each line.
        self.counts = np.diff(self._firsts)

    def field(self, lines: Array, number: int) -> Strings:
        return self._fields.take(self._firsts[lines] + number)

    def field_or_empty(self, lines: Array, number: int) -> Strings:
        present = self.counts[lines] > number
        found = self._fields.take(self._firsts[lines] + number * present)
        return found._replace(ends=np.where(present, found.ends, found.starts))

    def replaced(self, lines: Array, number: int, texts: Strings) -> bytes:
        """The chunk, with a field of these lines replaced."""
        old = self.field(lines, number)
        return self._spliced(old.starts, old.ends, texts)

    def extended(self, lines: Array, texts: Strings) -> bytes:
        """The chunk, with a text after the last field of each of these lines."""
        return self._spliced(self._tails[lines], self._ends[lines], texts)

    def _spliced(self, starts: Array, ends: Array, texts: Strings) -> bytes:
        output = np.empty(len(self._data) + texts.ends.sum() - texts.starts.sum(), np.uint8)
        return output[: _splice(self._data, starts, ends, texts, output)].tobytes()


def sentence_bounds(lines: Array, gaps: Array) -> Array:
    """Bounds for the tokens on these lines, where a line marked in `gaps` parts sentences."""
    sentence = np.cumsum(gaps)[lines]
    return np.append(np.flatnonzero(np.diff(sentence, prepend=-1)), len(lines))


@helper
def _unquote(data: Array, start: int) -> tuple[int, int]:
    """Move the text of the quoted field at `start` there. Gives its end, and the field's."""
    end, at = start, start + 1
    while data[at] != _LINE_FEED:
        if data[at] == _QUOTE:
            if data[at + 1] != _QUOTE:
                return end, at + 1
            at += 1
        data[end] = data[at]
        end, at = end + 1, at + 1
    return _OPEN_QUOTE, at


@kernel
def _split(
    data: Array,
    starts: Array,
    ends: Array,
    separator: int,
    quoted: bool,
    firsts: Array,
    tails: Array,
    line_ends: Array,
) -> int:
    """Line i has fields `firsts[i]:firsts[i + 1]`, the last ending at `tails[i]`. Gives the
    number of lines read, which falls short if one has an open quote."""
    at, other = 0, _TAB if separator == _SPACE else separator
    for line in range(len(firsts) - 1):
        count = firsts[line + 1] = firsts[line]
        while data[at] != _LINE_FEED:
            opening = at
            while data[at] == _SPACE or (data[at] == _TAB and separator != _TAB):
                at += 1
            start = end = at
            if quoted and data[at] == _QUOTE:
                end, at = _unquote(data, at)
                if end == _OPEN_QUOTE:
                    return line
            tail = at
            while data[at] != separator and data[at] != other and data[at] != _LINE_FEED:
                at += 1
                if data[at - 1] != _SPACE and data[at - 1] != _TAB:
                    end = tail = at
            if start < end:
                firsts[line + 1], tails[line] = count + 1, tail
            # A field of spaces alone is kept, as it may be the token.
            starts[count], ends[count] = start if start < end else opening, end
            count += 1
            at += data[at] != _LINE_FEED
        line_ends[line] = at
        at += 1
    return len(firsts) - 1


@kernel
def _splice(data: Array, starts: Array, ends: Array, texts: Strings, output: Array) -> int:
    size = done = 0
    for i in range(len(starts)):
        size = append(output, size, data, done, starts[i])
        size = append(output, size, texts.data, texts.starts[i], texts.ends[i])
        done = ends[i]
    return append(output, size, data, done, len(data))
