"""Columns of values as JSON, spelt as the standard library spells them, without Python objects."""

import json
from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array, segment_ends
from zengo.base.jit import kernel
from zengo.base.joining import join_columns, repeated
from zengo.base.strings import Strings, append

_SEPARATOR = ", "
#: What stands in a JSON string for each ASCII character.
_ESCAPES = [json.dumps(chr(code), ensure_ascii=False)[1:-1] for code in range(128)]
_LONGEST_ESCAPE = max(map(len, _ESCAPES))
_QUOTE = ord('"')
_BACKSLASH = ord("\\")
_FIRST_PRINTABLE = ord(" ")


def json_strings(strings: Strings, prefix: str = "") -> Strings:
    """Return each string quoted, after a prefix."""
    opening = Strings.of([f'{prefix}"']).data[:-1]
    size = _LONGEST_ESCAPE * (strings.ends.sum() - strings.starts.sum())
    data = np.empty(size + (len(opening) + 1) * strings.size, np.uint8)
    bounds = np.zeros(strings.size + 1, np.int64)
    _quote_each(strings, Strings.of(_ESCAPES), opening, data, bounds)
    return Strings.packed(data, bounds)


def json_floats(values: Array, prefix: str = "") -> Strings:
    """Return each of some finite numbers in its shortest form, after a prefix."""
    if not len(values):
        return Strings.of([])
    return Strings.split(prefix + f"\0{prefix}".join(map(repr, values.tolist())) + "\0")


def json_integers(values: Array, prefix: str = "", suffix: str = "") -> Strings:
    """Return each of some offsets or counts, between a prefix and a suffix."""
    numbers: Sequence[int] = range(values.max(initial=0) + 1)
    if len(numbers) > len(values):
        distinct, values = np.unique(values, return_inverse=True)
        numbers = distinct.tolist()
    return Strings.of([f"{prefix}{number}{suffix}" for number in numbers]).take(values)


def json_member(key: str, columns: Sequence[Strings], bounds: Array) -> Strings:
    """Return for each object a comma, a key and a list, whose items each take a row of columns.

    Every string of the first column must start with the separator, a comma and a space.
    """
    first_column, *others = columns
    starts = first_column.starts.copy()
    first_items, _ = segment_ends(bounds)
    starts[first_items] += len(_SEPARATOR)
    count = len(bounds) - 1
    opening = repeated(f'{_SEPARATOR}"{key}": [', count)
    items = [first_column._replace(starts=starts), *others]
    return join_columns(opening, items, repeated("]", count), bounds)


@kernel
def _quote_each(
    strings: Strings, escapes: Strings, opening: Array, data: Array, bounds: Array
) -> None:
    size = 0
    for i in range(len(strings.starts)):
        for byte in opening:
            data[size] = byte
            size += 1
        for byte in strings.data[strings.starts[i] : strings.ends[i]]:
            if (byte < _FIRST_PRINTABLE) | (byte == _QUOTE) | (byte == _BACKSLASH):
                size = append(data, size, escapes.data, escapes.starts[byte], escapes.ends[byte])
            else:
                data[size] = byte
                size += 1
        data[size] = _QUOTE
        size += 1
        bounds[i + 1] = size
