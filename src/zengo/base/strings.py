"""Many strings as slices of one UTF-8 buffer, and a hash table that numbers them.

Features and corpus fields come by the million. Kept like this they never become Python objects,
and kernels can handle them without the GIL.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from zengo.base.arrays import Array, bounds_of, grown
from zengo.base.jit import helper, kernel
from zengo.base.simd import check_bounds, intrinsic, prefetch

#: The number of a string that a vocabulary does not have.
ABSENT = -1
#: Strings added at a time, since room is reserved as if all were new.
_BATCH = 1 << 16
#: Bytes read in one round of a loop. Most strings take one round, so the loops are predictable.
_STRIDE = 16
#: 2^64 divided by the golden ratio, the multiplier of Fibonacci hashing.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
#: A slot of the hash table has a string's hash in its high half, and its number + 1 in the low.
_HALF = np.uint64(32)
_LOW_HALF = np.uint64(0xFFFFFFFF)
#: How many strings ahead each step of a lookup is prefetched.
_LOOKAHEAD = 8


def as_bytes(data: bytes) -> Array:
    """Return a writable array, since a read-only one would compile every kernel a second time."""
    return np.frombuffer(bytearray(data), np.uint8)


def code_points(text: str) -> Array:
    """Return the number of each character, lone surrogates included."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class Strings(NamedTuple):
    """A list of strings in one buffer. String i is `data[starts[i]:ends[i]]`."""

    data: Array
    starts: Array
    ends: Array

    @classmethod
    def packed(cls, data: Array, bounds: Array) -> Self:
        """Return the strings that lie end to end in a buffer."""
        return cls(data, bounds[:-1], bounds[1:])

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        """Return Python's strings in this form."""
        strings = cls.split("\0".join(texts) + "\0")
        if strings.size == len(texts):
            return strings
        encoded = [_encode(text) for text in texts]  # There are none, or one holds a NUL.
        return cls.packed(as_bytes(b"".join(encoded)), bounds_of([len(each) for each in encoded]))

    @classmethod
    def split(cls, text: str) -> Self:
        """Return the strings of a text in which each ends at a NUL."""
        data = np.frombuffer(bytearray(text, "utf-8", "surrogatepass"), np.uint8)
        edges = np.empty((2, text.count("\0") + 1), np.int64)
        find_nuls(data, edges)
        return cls(data, edges[0, :-1], edges[1, :-1])

    @classmethod
    def slices_of(cls, text: str, starts: Array, ends: Array) -> Self:
        """Return `text[start:end]` for each start and its end."""
        data = as_bytes(_encode(text))
        if len(data) == len(text):
            return cls(data, starts, ends)
        is_first_byte = data >> 6 != 0b10
        byte_offsets = np.append(np.flatnonzero(is_first_byte), len(data))
        return cls(data, byte_offsets[starts], byte_offsets[ends])

    def joined(self) -> str:
        """Return one text for `split`, so that a method of `str` can work on all at once.

        A NUL within a string becomes the character after it, SOH.
        """
        data = np.empty(_total_size(self.starts, self.ends) + len(self.starts), np.uint8)
        _join(*self, data)
        return str(data.data, "utf-8", "surrogatepass")

    @property
    def size(self) -> int:
        """The number of strings."""
        return len(self.starts)

    def take(self, chosen: Array | slice) -> "Strings":
        """Return some of the strings, which stay in the same buffer."""
        # A slice with a step would be a new type of array, for which kernels are compiled again.
        starts = np.ascontiguousarray(self.starts[chosen])
        ends = np.ascontiguousarray(self.ends[chosen])
        return Strings(self.data, starts, ends)

    def pack(self, gap: int = 0) -> tuple[Array, Array]:
        """Return a buffer of these strings alone, each followed by `gap` NULs, and their bounds."""
        bounds = bounds_of(self.ends - self.starts + gap)
        data = np.zeros(bounds[-1], np.uint8)
        _pack(self, bounds, data)
        return data, bounds

    def text(self, i: int, errors: str = "surrogatepass") -> str:
        """Return string i."""
        return str(self.data[self.starts[i] : self.ends[i]].data, "utf-8", errors)

    def tolist(self, errors: str = "surrogatepass") -> list[str]:
        """Return all the strings as Python's."""
        data, _ = self.pack(gap=1)
        texts = str(data.data, "utf-8", errors).split("\0")[:-1]
        if len(texts) == self.size:
            return texts
        return [self.text(i, errors) for i in range(self.size)]  # One of them holds a NUL.

    def distinct(self) -> tuple["Strings", Array]:
        """Return the different strings in order of first appearance, and each string's number."""
        vocabulary = Vocabulary()
        ids = vocabulary.add(self)
        return vocabulary.strings, ids


def concatenate(lists: Sequence[Strings]) -> Strings:
    """Return several lists of strings as one, in a new buffer."""
    data = np.concatenate([strings.pack()[0] for strings in lists])
    lengths = np.concatenate([strings.ends - strings.starts for strings in lists])
    return Strings.packed(data, bounds_of(lengths))


class Vocabulary:
    """Numbers strings from 0, in order of first appearance. Threads may `find` side by side."""

    def __init__(self, strings: Strings | None = None) -> None:
        self.size = 0
        self._slots = np.zeros(2, np.uint64)  # A free slot is 0.
        self._data = np.empty(0, np.uint8)
        self._bounds = np.zeros(1, np.int64)
        if strings is not None:
            self._reserve(strings)
            self.add(strings)

    @property
    def strings(self) -> Strings:
        """The strings, in the order of their numbers."""
        return Strings.packed(self._data, self._bounds[: self.size + 1])

    def find(self, strings: Strings) -> Array:
        """Return each string's number, or ABSENT."""
        ids = np.empty(strings.size, np.int32)
        _number(*strings, self._slots, self._data, self._bounds, self.size, False, ids)
        return ids

    def add(self, strings: Strings) -> Array:
        """Return each string's number. A new string gets the next one."""
        ids = np.empty(strings.size, np.int32)
        for first in range(0, strings.size, _BATCH):
            batch = strings.take(slice(first, first + _BATCH))
            self._reserve(batch)
            table = self._slots, self._data, self._bounds
            self.size = _number(*batch, *table, self.size, True, ids[first:])
        return ids

    def _reserve(self, strings: Strings) -> None:
        """Make room for these strings, as if all of them were new."""
        most = self.size + strings.size
        if most >= np.iinfo(np.int32).max:
            raise MemoryError("a vocabulary holds fewer than 2**31 strings")
        self._bounds = grown(self._bounds, most + 1)
        added_bytes = int(strings.ends.sum() - strings.starts.sum())
        # Eight spare bytes let the last string be read as whole words too.
        self._data = grown(self._data, self._bounds[self.size] + added_bytes + 8)
        if 3 * most > 2 * len(self._slots):  # Probing slows down once two thirds are taken.
            old_slots = self._slots
            self._slots = np.zeros(1 << (3 * most // 2).bit_length(), np.uint64)
            _rehash(old_slots, self._slots)


def _byte_address(
    context: Any, builder: Any, kind: Any, array: Any, offset: Any, count: Any
) -> Any:
    """Return a pointer to `array[offset]`, from which `count` bytes will be touched."""
    fields = context.make_array(kind)(context, builder, array)
    check_bounds(context, builder, offset, count, fields.nitems)
    return builder.gep(fields.data, [offset])


@intrinsic
def _eight_bytes(_: Any, data: Any, offset: Any) -> Any:
    """Return `data[offset:offset + 8]` as one little-endian number."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, start = args
        address = _byte_address(context, builder, data, array, start, start.type(8))
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.int64), generate


@intrinsic
def _move_bytes(_: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    """Copy `count` bytes from `source[start:]` to `target[at:]`. The two may overlap."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target_array, target_offset, source_array, source_offset, size = args
        destination = _byte_address(context, builder, target, target_array, target_offset, size)
        origin = _byte_address(context, builder, source, source_array, source_offset, size)
        cgutils.raw_memmove(builder, destination, origin, size, 1)

    return types.void(target, types.int64, source, types.int64, types.int64), generate


@helper
def append(target: Array, at: int, source: Array, start: int, end: int) -> int:
    """Copy `source[start:end]` to `target[at:]`, and return the position after it."""
    _move_bytes(target, at, source, start, end - start)
    return at + end - start


@helper
def word(data: Array, start: int, end: int) -> np.uint64:
    """Return up to eight of the first bytes of `data[start:end]`, as a little-endian number."""
    if start + 8 <= len(data):
        byte_count = min(max(end - start, 0), 8)
        half_the_bits = np.uint64(4 * byte_count)  # One shift of 64 bits would be undefined.
        mask = (np.uint64(1) << half_the_bits << half_the_bits) - np.uint64(1)
        return np.uint64(_eight_bytes(data, start) & mask)
    value = np.uint64(0)
    for i in range(start, end):
        value |= np.uint64(data[i]) << np.uint64(8 * (i - start))
    return value


@helper
def _hash(data: Array, start: int, end: int) -> np.uint64:
    """Return a 32-bit hash of `data[start:end]`."""
    mixed = np.uint64(end - start) * _MULTIPLIER
    for i in range(start, end, _STRIDE):
        for k in range(0, _STRIDE, 8):
            mixed = (mixed ^ word(data, i + k, end)) * _MULTIPLIER
            mixed ^= mixed >> _HALF
    return (mixed * _MULTIPLIER) >> _HALF


@helper
def _same(a: Array, a_start: int, a_end: int, b: Array, b_start: int, b_end: int) -> bool:
    """Return whether two slices hold the same bytes."""
    if a_end - a_start != b_end - b_start:
        return False
    difference = np.uint64(0)
    for i in range(0, a_end - a_start, _STRIDE):
        for k in range(0, _STRIDE, 8):
            difference |= word(a, a_start + i + k, a_end) ^ word(b, b_start + i + k, b_end)
    return bool(difference == 0)


@kernel
def _number(
    data: Array,
    starts: Array,
    ends: Array,
    slots: Array,
    known: Array,
    bounds: Array,
    size: int,
    add: bool,
    ids: Array,
) -> int:
    """Fill `ids` with the strings' numbers, and return the vocabulary's new size.

    The table uses open addressing with linear probing. `known` and `bounds` hold its strings.
    """
    hashes = ids.view(np.uint32)  # Each hash is overwritten by its string's number.
    mask = len(slots) - 1
    for i in range(len(starts)):
        hashes[i] = _hash(data, starts[i], ends[i])
    for i in range(len(starts)):
        # A slot, its bounds and its bytes are three cache misses in a row; each is sent for early.
        if i + 3 * _LOOKAHEAD < len(starts):
            prefetch(slots, hashes[i + 3 * _LOOKAHEAD] & mask)
            prefetch(bounds, np.int64(slots[hashes[i + 2 * _LOOKAHEAD] & mask] & _LOW_HALF))
            upcoming = np.int64(slots[hashes[i + _LOOKAHEAD] & mask] & _LOW_HALF)
            prefetch(known, bounds[max(int(upcoming) - 1, 0)])
        code = np.uint64(hashes[i])
        number = ABSENT
        slot = np.int64(code) & mask
        while slots[slot] != 0:
            if slots[slot] >> _HALF == code:
                other = np.int64(slots[slot] & _LOW_HALF) - 1
                if _same(data, starts[i], ends[i], known, bounds[other], bounds[other + 1]):
                    number = int(other)
                    break
            slot = (slot + 1) & mask
        if number == ABSENT and add:
            number = size
            size += 1
            bounds[size] = append(known, bounds[number], data, starts[i], ends[i])
            slots[slot] = code << _HALF | np.uint64(size)
        ids[i] = number
    return size


@kernel
def _rehash(old: Array, new: Array) -> None:
    """Put the entries of a table into a larger, empty one."""
    for entry in old:
        if entry != 0:
            slot = np.int64(entry >> _HALF) & (len(new) - 1)
            while new[slot] != 0:
                slot = (slot + 1) & (len(new) - 1)
            new[slot] = entry


@kernel
def find_nuls(data: Array, edges: Array) -> None:
    """Write the start of each string that ends at a NUL to row 0, and its end to row 1."""
    count = 0
    edges[0, 0] = 0
    for at, byte in enumerate(data):
        edges[1, count] = at  # It is kept only if the count grows, which takes no branch.
        count += byte == 0
    for i in range(count):
        edges[0, i + 1] = edges[1, i] + 1


@kernel
def _total_size(starts: Array, ends: Array) -> int:
    size = 0
    for i in range(len(starts)):
        size += ends[i] - starts[i]
    return size


@kernel
def _join(data: Array, starts: Array, ends: Array, joined: Array) -> None:
    size = 0
    for i in range(len(starts)):
        for byte in data[starts[i] : ends[i]]:
            joined[size] = max(byte, 1)
            size += 1
        joined[size] = 0
        size += 1


@kernel
def _pack(strings: Strings, bounds: Array, packed: Array) -> None:
    """Copy each string to its place in one buffer."""
    for i in range(len(strings.starts)):
        append(packed, bounds[i], strings.data, strings.starts[i], strings.ends[i])
