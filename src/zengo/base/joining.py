"""Joining columns of strings into one text, word by word."""

from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.strings import Strings, append


def join_columns(
    openings: Strings, columns: Sequence[Strings], closings: Strings, bounds: Array
) -> Strings:
    """Return for each text its opening, its words' strings in each column, and its closing.

    Text t has the words `bounds[t]:bounds[t + 1]`. The kernels take one column at a time. One that
    took them all would have to be compiled again for each number of columns, and so for users' own
    formats.
    """
    word_offsets = np.zeros(bounds[-1], np.int64)  # At first it holds each word's size.
    for column in columns:
        _add_sizes(column, word_offsets)
    opening_offsets = np.empty(openings.size, np.int64)
    closing_offsets = np.empty(closings.size, np.int64)
    bounds = np.ascontiguousarray(bounds)
    size = _lay_out(openings, closings, bounds, opening_offsets, word_offsets, closing_offsets)

    output = np.empty(size, np.uint8)
    starts = opening_offsets.copy()
    _copy_strings(openings, opening_offsets, output)
    for column in columns:
        _copy_strings(column, word_offsets, output)
    _copy_strings(closings, closing_offsets, output)
    return Strings(output, starts, closing_offsets)


def repeated(text: str, count: int) -> Strings:
    """Return a column that has the same text in every row."""
    return Strings.of([text]).take(np.zeros(count, np.int64))


def side_by_side(count: int, *columns: Strings | str) -> Strings:
    """Return for each of so many rows its strings in all the columns. A text is a constant one."""
    opening, *middle, closing = (repeated(x, count) if isinstance(x, str) else x for x in columns)
    return join_columns(opening, middle, closing, np.arange(count + 1))


@kernel
def _add_sizes(strings: Strings, sizes: Array) -> None:
    """Add each string's size. With NumPy's temporary array, writing was 4 to 7% slower."""
    for i in range(len(sizes)):
        sizes[i] += strings.ends[i] - strings.starts[i]


@kernel
def _lay_out(
    openings: Strings,
    closings: Strings,
    bounds: Array,
    opening_offsets: Array,
    word_offsets: Array,
    closing_offsets: Array,
) -> int:
    """Find where each part starts, and return the total size. Words come with their sizes."""
    offset = 0
    for text in range(len(bounds) - 1):
        opening_offsets[text] = offset
        offset += openings.ends[text] - openings.starts[text]
        for word in range(bounds[text], bounds[text + 1]):
            size = word_offsets[word]
            word_offsets[word] = offset
            offset += size
        closing_offsets[text] = offset
        offset += closings.ends[text] - closings.starts[text]
    return offset


@kernel
def _copy_strings(strings: Strings, offsets: Array, output: Array) -> None:
    """Copy each string to its offset, and move that offset past it."""
    for i in range(len(offsets)):
        offsets[i] = append(output, offsets[i], strings.data, strings.starts[i], strings.ends[i])
