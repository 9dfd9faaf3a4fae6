"""Python feature dicts and lists, turned into attribute names and values.

A Python loop over millions of features would cost more than training on them. So `marshal`, which
walks built-in objects in C, writes a batch as bytes, and a kernel reads the names out of those.
Anything else (NumPy values, sets, other mappings) is first rewritten as built-in objects.
"""

import marshal
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple, TypeVar

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.jit import helper, kernel
from zengo.base.sequences import bounds_in
from zengo.base.shards import Workers, cut
from zengo.base.strings import Strings, append, as_bytes, word
from zengo.crf.feature_matrix import ALL_ONES, FeatureMatrix

T = TypeVar("T")

LARGEST_VALUE = 1e18
DEEPEST_NESTING = 32
_TOKENS_PER_BATCH = 2048

# Version 4 of the marshal format. An object whose code has the _SHARED bit is numbered, and a
# _REFERENCE later stands for it.
_VERSION, _SHARED = 4, 0x80
_LIST, _TUPLE, _SMALL_TUPLE, _DICT, _DICT_END, _REFERENCE = b"[(){0r"
_INTEGER, _FLOAT, _TRUE, _FALSE = b"igTF"
_SHORT_TEXTS, _LONG_TEXTS = tuple(b"zZ"), tuple(b"aAut")
_COLON, _ZERO = b":0"
_NOT_PLAIN, _NO_ROOM = -1, -2


class NamedFeatures(NamedTuple):
    """Like `FeatureMatrix`, with names in place of numbers."""

    bounds: Array
    items: Array
    names: Strings
    values: Array

    def numbered(self, number: Callable[[Strings], Array]) -> FeatureMatrix:
        return FeatureMatrix(self.bounds, self.items, number(self.names), self.values)


def map_items(
    function: Callable[[NamedFeatures], T], X: list[list[Any]], first: int, workers: Workers
) -> Iterator[T]:
    """Apply a function to small batches of X, whose sequences are numbered from `first`."""

    def work(run: tuple[int, int]) -> T:
        return function(read_features(X[run[0] : run[1]], first + run[0]))

    return workers.stream(work, cut(bounds_in(X), _TOKENS_PER_BATCH))


def read_features(sequences: list[list[Any]], first: int = 0) -> NamedFeatures:
    items = _parse(sequences)
    if items is None:
        plain = [
            [_plain_item(item, (s, t)) for t, item in enumerate(sequence)]
            for s, sequence in enumerate(sequences, first)
        ]
        items = _parse(plain)
    assert items is not None
    return items


def _parse(sequences: list[list[Any]]) -> NamedFeatures | None:
    try:
        stream = marshal.dumps(sequences, _VERSION)
    except ValueError:
        return None
    data, stack = as_bytes(stream), np.empty((DEEPEST_NESTING + 1, 4), np.int64)
    bounds = np.empty(len(sequences) + 1, np.int64)
    items = np.empty(sum(map(len, sequences)) + 1, np.int64)
    # No object that can be shared is shorter than two bytes.
    shared, room, count = np.empty(len(stream) // 2 + 3, np.int64), len(stream) // 8 + 8, _NO_ROOM
    while count == _NO_ROOM:
        ends, values = np.empty(room + 1, np.int64), np.empty(room)
        names, prefix = np.empty(16 * room, np.uint8), np.empty(16 * room, np.uint8)
        count, all_ones = _read(data, shared, stack, prefix, names, ends, values, items, bounds)
        room *= 4
    if count == _NOT_PLAIN:
        return None
    strings = Strings(names, ends[:count], ends[1 : count + 1])
    return NamedFeatures(bounds, items, strings, ALL_ONES if all_ones else values[:count])


def _plain_item(item: Any, place: tuple[int, int]) -> Any:
    if isinstance(item, str | bytes) or not isinstance(item, Iterable):
        raise _refusal(place, (), f"a token's features must be a dict or a list, not {item!r}")
    plain = _plain(item if isinstance(item, Mapping | Set | np.ndarray) else list(item), place, ())
    if isinstance(plain, list) and any(isinstance(each, list | dict) for each in plain):
        raise _refusal(place, (), "a list of features cannot hold lists or dicts; use a dict")
    return plain


def _plain(value: Any, place: tuple[int, int], keys: tuple[Any, ...]) -> Any:
    """The value as a str, a float, or a dict or list of such."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if len(keys) >= DEEPEST_NESTING:
        raise _refusal(place, keys[:1], f"features nest more than {DEEPEST_NESTING} deep")
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str | bytes):
                raise _refusal(place, (*keys, key), "keys must be strings")
        return {_plain(k, place, ()): _plain(v, place, (*keys, k)) for k, v in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
        if isinstance(value, list) and _are_usable_numbers(value):
            return value
    if isinstance(value, Set):
        value = sorted(value, key=repr)  # A set's own order differs from run to run.
    if isinstance(value, list | tuple):
        return [_plain(each, place, (*keys, i)) for i, each in enumerate(value)]
    if not hasattr(value, "__float__"):
        raise _refusal(place, keys, f"{value!r} is not a string, number, dict, list or set")
    if not abs(value) <= LARGEST_VALUE:
        raise _refusal(place, keys, f"{value} is not a finite number within ±{LARGEST_VALUE:g}")
    return float(value)


def _are_usable_numbers(values: list[Any]) -> bool:
    return {*map(type, values)} == {float} and math.hypot(*values) <= LARGEST_VALUE


def _refusal(place: tuple[int, int], keys: tuple[Any, ...], cause: str) -> InputError:
    key = f", key {':'.join(map(str, keys))!r}" if keys else ""
    return InputError(f"sequence {place[0]}, position {place[1]}{key}: {cause}")


@helper
def _int32(data: Array, at: int) -> int:
    return int(np.int32(word(data, at, at + 4)))


@helper
def _next(data: Array, at: int, shared: Array) -> tuple[int, int, int, int]:
    """The object at `at`: its code, where its payload starts, its size, and what follows it.

    All strings get one code, and so do lists and tuples. Numbered objects lie at `shared[2:]`,
    up to the index `shared[0]`.
    A container's elements begin at its payload; unless it is a reference, they are what follows.
    """
    home, referred = at, data[at] == _REFERENCE
    if referred:
        home = shared[2 + _int32(data, at + 1)]
    elif data[at] & _SHARED and at > shared[shared[0]]:  # Unless it is being read again.
        shared[0] += 1
        shared[shared[0]] = at
    code, start, size = data[home] & ~_SHARED, home + 1, 0
    if code in _SHORT_TEXTS or code == _SMALL_TUPLE:
        start, size = home + 2, int(data[home + 1])
    elif code in _LONG_TEXTS or code in (_LIST, _TUPLE):
        start, size = home + 5, _int32(data, home + 1)
    elif code in (_INTEGER, _FLOAT):
        size = 4 if code == _INTEGER else 8
    if code in (_LIST, _TUPLE, _SMALL_TUPLE, _DICT):
        return _DICT if code == _DICT else _LIST, start, size, at + 5 if referred else start
    if code in _SHORT_TEXTS or code in _LONG_TEXTS:
        code = _SHORT_TEXTS[0]
    return code, start, size, at + 5 if referred else start + size


@helper
def _append_number(names: Array, at: int, number: int) -> int:
    digits = 1
    while number >= 10**digits:
        digits += 1
    for i in range(digits):
        names[at + digits - 1 - i] = _ZERO + number // 10**i % 10
    return at + digits


@kernel
def _read(
    data: Array,
    shared: Array,
    stack: Array,
    prefix: Array,
    names: Array,
    ends: Array,
    values: Array,
    items: Array,
    bounds: Array,
) -> tuple[int, bool]:
    """Names follow CRFsuite: keys joined by colons, and a string value joined on as well. A
    number in a list takes its index as its key. Counts the entries, and says if all are 1.

    Open containers are on the stack as (elements read, size or -1 for a dict, prefix length,
    where to go on after the inner one if that is a reference).
    """
    text, all_ones = _SHORT_TEXTS[0], True
    ends[0] = items[0] = bounds[0] = count = token = 0
    shared[0], shared[1] = 1, -1
    _, _, sequences, at = _next(data, 0, shared)
    for s in range(sequences):
        code, start, length, at = _next(data, at, shared)
        after, at = at * (at != start), start
        if code != _LIST:
            return _NOT_PLAIN, False
        bounds[s + 1] = token + length
        depth, index, size, known = 0, 0, length, 0
        while depth > 0 or index < size:
            if index == size or (size < 0 and data[at] == _DICT_END):
                at, depth = at + (size < 0), depth - 1
                index, size, known = stack[depth, 0], stack[depth, 1], stack[depth, 2]
                at = stack[depth, 3] or at
                if depth == 0:
                    token += 1
                    items[token] = count
                continue
            key, key_size = 0, -1
            if size < 0:
                code, key, key_size, at = _next(data, at, shared)
                if code != text:
                    return _NOT_PLAIN, False
            code, start, extent, at = _next(data, at, shared)
            index += 1
            if count == len(values) or ends[count] + known + key_size + extent + 32 > len(names):
                return _NO_ROOM, False

            end = append(names, ends[count], prefix, 0, known) if known else ends[count]
            if key_size >= 0:
                end = append(names, end, data, key, key + key_size)
            elif code != text and depth > 0:
                end = _append_number(names, end, index - 1)
            if code in (_LIST, _DICT):
                if depth == DEEPEST_NESTING or (depth == 1 and size >= 0):
                    return _NOT_PLAIN, False
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = index, size, known
                stack[depth, 3], at = at * (at != start), start
                names[end] = _COLON
                known = append(prefix, 0, names, ends[count], end + 1) if depth > 0 else 0
                depth, index, size = depth + 1, 0, extent if code == _LIST else -1
                continue

            value = np.nan
            if code == text:
                names[end] = _COLON
                value, end = 1.0, append(names, end + (key_size >= 0), data, start, start + extent)
            elif code in (_TRUE, _FALSE):
                value = 1.0 if code == _TRUE else 0.0
            elif code == _INTEGER:
                value = float(_int32(data, start))
            elif code == _FLOAT:
                value = float(np.uint64(word(data, start, start + 8)).view(np.float64))
            if depth == 0 or not abs(value) <= LARGEST_VALUE:
                return _NOT_PLAIN, False
            values[count], ends[count + 1] = value, end
            count, all_ones = count + 1, all_ones and value == 1
        at = after or at
    return count, all_ones
