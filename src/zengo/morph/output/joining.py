"""Joining columns of strings into one text, word by word."""

from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.strings import Strings, append


def weave(opening: Strings, columns: Sequence[Strings], closing: Strings, bounds: Array) -> Array:
    """Return the bytes of each text's opening, its words' strings in each column, and its closing.

    The kernels take one column at a time. One that took them all would have to be compiled again
    for each number of columns, and so for users' own formats.
    """
    word_places = np.zeros(bounds[-1], np.int64)
    for column in columns:
        _add_sizes(column, word_places)
    opening_places = np.empty(opening.size, np.int64)
    closing_places = np.empty(closing.size, np.int64)
    bounds = np.ascontiguousarray(bounds)
    size = _lay_out(opening, closing, bounds, opening_places, word_places, closing_places)

    output = np.empty(size, np.uint8)
    _put(opening, opening_places, output)
    for column in columns:
        _put(column, word_places, output)
    _put(closing, closing_places, output)
    return output


@kernel
def _add_sizes(strings: Strings, sizes: Array) -> None:
    for i in range(len(sizes)):
        sizes[i] += strings.ends[i] - strings.starts[i]


@kernel
def _lay_out(
    opening: Strings,
    closing: Strings,
    bounds: Array,
    opening_places: Array,
    word_places: Array,
    closing_places: Array,
) -> int:
    """Find where each part starts, and return the total size. Words come with their sizes."""
    at = 0
    for text in range(len(bounds) - 1):
        opening_places[text] = at
        at += opening.ends[text] - opening.starts[text]
        for word in range(bounds[text], bounds[text + 1]):
            size = word_places[word]
            word_places[word] = at
            at += size
        closing_places[text] = at
        at += closing.ends[text] - closing.starts[text]
    return at


@kernel
def _put(strings: Strings, places: Array, output: Array) -> None:
    """Copy each string to its place, and move that place past it."""
    for i in range(len(places)):
        places[i] = append(output, places[i], strings.data, strings.starts[i], strings.ends[i])
