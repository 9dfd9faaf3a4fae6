"""Read features out of the bytes that `marshal` writes for them.

Why marshal
-----------
A Python loop over millions of features would cost more than training on them, and a Numba kernel
cannot look inside Python's dicts. But `marshal.dumps` walks built-in objects in C and writes them
in a simple layout, which a kernel can walk in turn without holding the GIL. The bytes are always
those that this process has just written, so the kernel trusts their structure.

The layout
----------
In version 4 of the format, each object is a byte for its type and then a payload. Numbers are
little-endian::

    [ (      list, tuple     a count of 4 bytes, then the elements
    )        small tuple     a count of 1 byte, then the elements
    {        dict            key, value, key, value, ..., and then the byte "0"
    z Z      short string    a length of 1 byte, then ASCII
    a A u t  other string    a length of 4 bytes, then UTF-8
    i        int             4 bytes
    g        float           8 bytes
    T F      bool            nothing
    r        reference       4 bytes: the number of an earlier object

An object that may occur again has the top bit of its type set. Such objects are numbered from 0 as
they are written, and a later occurrence is only a reference. So the reader notes where each of them
lies. At a reference it reads the original once more, and then resumes after the reference.

Leaving out those bits, the batch `[[{"w": "a", "n": 2}]]` is::

    [ 1  [ 1  {  z 1 w  z 1 a  z 1 n  i 2  0

The names
---------
As in python-crfsuite, an attribute's name is its nested keys joined by colons. A string value is
joined on too, and has the value 1. A number in a list has its index as its key. The batch above
gives "w:a" with the value 1, and "n" with the value 2.

At any other type or shape, or at a number that is out of range, the reader gives up and leaves the
batch to `python_features`.
"""

import marshal
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.strings import Strings, append, as_bytes, word
from zengo.crf.feature_matrix import ALL_ONES, NamedFeatures

#: Training squares the values in float32, whose largest number is about 3e38.
LARGEST_VALUE = 1e18
#: This bounds the reader's stack, and stops a dict that holds itself.
DEEPEST_NESTING = 32

_MARSHAL_VERSION = 4
_NUMBERED_BIT = 0x80
_LIST = ord("[")
_TUPLE = ord("(")
_SMALL_TUPLE = ord(")")
_DICT = ord("{")
_DICT_END = ord("0")
_SHORT_STRINGS = tuple(b"zZ")
_LONG_STRINGS = tuple(b"aAut")
_STRING = _SHORT_STRINGS[0]
_INT = ord("i")
_FLOAT = ord("g")
_TRUE = ord("T")
_FALSE = ord("F")
_REFERENCE = ord("r")

_COLON = ord(":")
_DIGIT_ZERO = ord("0")

# What the kernel returns in place of a count of entries, when it fails.
_UNREADABLE = -1
_BUFFERS_FULL = -2

# The buffers' first sizes suit usual features. A batch that fills them is read again.
_STREAM_BYTES_PER_ENTRY = 8
_NAME_BYTES_PER_ENTRY = 16
_SPARE_ENTRIES = 8
_BUFFER_GROWTH = 4
#: Besides its prefix, key and value, a name may need this much for an index and a colon.
_SPARE_NAME_BYTES = 32

# The table of numbered objects begins with the index of its last element, and then a -1 that stands
# for the last offset while there is none. The offsets of the objects follow.
_LAST_INDEX = 0
_FIRST_OFFSET = 2

# The columns of the stack, which has a row for each container that surrounds the current one: how
# many of its elements have been read, its size, the length of its names' prefix, and the
# `following` of the container that is open inside it.
_STACK_COLUMNS = 4
_INDEX, _SIZE, _PREFIX_LENGTH, _RESUME_AT = range(_STACK_COLUMNS)
#: This is the size of a dict, which does not say how many entries it has.
_UNTIL_DICT_END = -1
#: This is the `following` of a container that ends where its last element does.
_AFTER_ELEMENTS = 0


def read_builtins(sequences: list[list[Any]]) -> NamedFeatures | None:
    """Return a batch's features, or None unless they are all valid, built-in objects."""
    try:
        stream = as_bytes(marshal.dumps(sequences, _MARSHAL_VERSION))
    except ValueError:
        return None
    stack = np.empty((DEEPEST_NESTING + 1, _STACK_COLUMNS), np.int64)
    bounds = np.empty(len(sequences) + 1, np.int64)
    entry_bounds = np.empty(sum(map(len, sequences)) + 1, np.int64)
    # No object that can be numbered is shorter than two bytes.
    numbered = np.empty(_FIRST_OFFSET + len(stream) // 2 + 1, np.int64)

    capacity = len(stream) // _STREAM_BYTES_PER_ENTRY + _SPARE_ENTRIES
    n_entries = _BUFFERS_FULL
    while n_entries == _BUFFERS_FULL:
        name_bounds = np.empty(capacity + 1, np.int64)
        values = np.empty(capacity)
        names = np.empty(_NAME_BYTES_PER_ENTRY * capacity, np.uint8)
        prefix = np.empty(_NAME_BYTES_PER_ENTRY * capacity, np.uint8)
        n_entries, all_ones = _read_stream(
            stream, numbered, stack, prefix, names, name_bounds, values, entry_bounds, bounds
        )
        capacity *= _BUFFER_GROWTH
    if n_entries == _UNREADABLE:
        return None

    strings = Strings(names, name_bounds[:n_entries], name_bounds[1 : n_entries + 1])
    values = ALL_ONES if all_ones else values[:n_entries]
    return NamedFeatures(bounds, entry_bounds, strings, values)


class _Object(NamedTuple):
    """An object of the stream. If that is a reference, it describes the original."""

    #: Every string is a `_STRING`, and every tuple a `_LIST`.
    kind: int
    #: The offset of its text, its number or its first element.
    payload: int
    #: The bytes in a string or a number, or the elements in a list.
    size: int
    #: The offset of the next object, or `_AFTER_ELEMENTS`.
    following: int


@helper
def _int32_at(stream: Array, at: int) -> int:
    return int(np.int32(word(stream, at, at + 4)))


@helper
def _object_at(stream: Array, at: int, numbered: Array) -> _Object:
    """Return the object at an offset, and note where it lies if it is numbered."""
    is_reference = stream[at] == _REFERENCE
    original = at
    if is_reference:
        original = numbered[_FIRST_OFFSET + _int32_at(stream, at + 1)]
    elif stream[at] & _NUMBERED_BIT and at > numbered[numbered[_LAST_INDEX]]:
        # An offset no later than the last one noted is being read again, for a reference.
        numbered[_LAST_INDEX] += 1
        numbered[numbered[_LAST_INDEX]] = at

    kind = stream[original] & ~_NUMBERED_BIT
    payload = original + 1
    size = 0
    if kind in _SHORT_STRINGS or kind == _SMALL_TUPLE:
        size = int(stream[payload])
        payload += 1
    elif kind in _LONG_STRINGS or kind in (_LIST, _TUPLE):
        size = _int32_at(stream, payload)
        payload += 4
    elif kind == _INT:
        size = 4
    elif kind == _FLOAT:
        size = 8

    following = payload + size
    if kind in (_LIST, _TUPLE, _SMALL_TUPLE):
        kind = _LIST
        following = _AFTER_ELEMENTS
    elif kind == _DICT:
        following = _AFTER_ELEMENTS
    elif kind in _SHORT_STRINGS or kind in _LONG_STRINGS:
        kind = _STRING
    if is_reference:
        following = at + 5  # The type's byte, and the number's four.
    return _Object(kind, payload, size, following)


@helper
def _number_of(stream: Array, element: _Object) -> float:
    """Return the value of a bool, an int or a float, or NaN for any other object."""
    if element.kind in (_TRUE, _FALSE):
        return 1.0 if element.kind == _TRUE else 0.0
    if element.kind == _INT:
        return float(_int32_at(stream, element.payload))
    if element.kind == _FLOAT:
        bits = np.uint64(word(stream, element.payload, element.payload + 8))
        return float(bits.view(np.float64))
    return np.nan


@helper
def _append_decimal(names: Array, at: int, number: int) -> int:
    """Write a number's digits at an offset, and return the offset after them."""
    digits = 1
    while number >= 10**digits:
        digits += 1
    for place in range(digits):
        names[at + digits - 1 - place] = _DIGIT_ZERO + number // 10**place % 10
    return at + digits


@kernel
def _read_stream(
    stream: Array,
    numbered: Array,
    stack: Array,
    prefix: Array,
    names: Array,
    name_bounds: Array,
    values: Array,
    entry_bounds: Array,
    bounds: Array,
) -> tuple[int, bool]:
    """Fill the last five arrays. Return the number of entries, and whether every value is 1.

    The walk is depth first. At depth 0 the current container is a sequence, at depth 1 a token's
    features, and below that a nested value. `prefix` holds the keys that lead to it, as "a:b:".
    """
    numbered[_LAST_INDEX] = _FIRST_OFFSET - 1
    numbered[_FIRST_OFFSET - 1] = -1
    name_bounds[0] = entry_bounds[0] = bounds[0] = 0
    n_entries = 0
    n_tokens = 0
    all_ones = True
    batch = _object_at(stream, 0, numbered)
    at = batch.payload
    for s in range(batch.size):
        sequence = _object_at(stream, at, numbered)
        if sequence.kind != _LIST:
            return _UNREADABLE, False
        bounds[s + 1] = n_tokens + sequence.size
        at = sequence.payload
        depth = 0
        index = 0
        size = sequence.size
        prefix_length = 0
        while depth > 0 or index < size:
            in_dict = size == _UNTIL_DICT_END

            # At a container's end, go back to the one that surrounds it.
            if index == size or (in_dict and stream[at] == _DICT_END):
                if in_dict:
                    at += 1
                depth -= 1
                index = stack[depth, _INDEX]
                size = stack[depth, _SIZE]
                prefix_length = stack[depth, _PREFIX_LENGTH]
                if stack[depth, _RESUME_AT] != _AFTER_ELEMENTS:
                    at = stack[depth, _RESUME_AT]
                if depth == 0:
                    n_tokens += 1
                    entry_bounds[n_tokens] = n_entries
                continue

            # Read the next element, and before it its key if it is in a dict.
            key_start = 0
            key_size = 0
            if in_dict:
                key = _object_at(stream, at, numbered)
                if key.kind != _STRING:
                    return _UNREADABLE, False
                key_start = key.payload
                key_size = key.size
                at = key.following
            element = _object_at(stream, at, numbered)
            index += 1

            # Begin the name with the prefix, and with the element's key or its index.
            name_start = name_bounds[n_entries]
            longest_name = prefix_length + key_size + element.size + _SPARE_NAME_BYTES
            if n_entries == len(values) or name_start + longest_name > len(names):
                return _BUFFERS_FULL, False
            name_end = name_start
            if prefix_length:
                name_end = append(names, name_end, prefix, 0, prefix_length)
            if in_dict:
                name_end = append(names, name_end, stream, key_start, key_start + key_size)
            elif element.kind != _STRING and depth > 0:
                name_end = _append_decimal(names, name_end, index - 1)

            # Go down into a container. The name so far is the prefix of all the names in it.
            if element.kind in (_LIST, _DICT):
                in_list_of_features = depth == 1 and not in_dict
                if depth == DEEPEST_NESTING or in_list_of_features:
                    return _UNREADABLE, False
                stack[depth, _INDEX] = index
                stack[depth, _SIZE] = size
                stack[depth, _PREFIX_LENGTH] = prefix_length
                stack[depth, _RESUME_AT] = element.following
                if depth > 0:
                    names[name_end] = _COLON
                    prefix_length = append(prefix, 0, names, name_start, name_end + 1)
                at = element.payload
                depth += 1
                index = 0
                size = element.size if element.kind == _LIST else _UNTIL_DICT_END
                continue

            # Anything else completes an entry.
            at = element.following
            if element.kind == _STRING:
                if in_dict:
                    names[name_end] = _COLON
                    name_end += 1
                text_end = element.payload + element.size
                name_end = append(names, name_end, stream, element.payload, text_end)
                value = 1.0
            else:
                value = _number_of(stream, element)
            if depth == 0 or not abs(value) <= LARGEST_VALUE:
                return _UNREADABLE, False
            values[n_entries] = value
            name_bounds[n_entries + 1] = name_end
            n_entries += 1
            all_ones = all_ones and value == 1

        if sequence.following != _AFTER_ELEMENTS:
            at = sequence.following
    return n_entries, all_ones
