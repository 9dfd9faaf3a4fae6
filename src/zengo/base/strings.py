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

ABSENT = -1
_BATCH = 1 << 16  # Strings added at a time, since room is reserved as if all were new.
_STRIDE = 16  # Most strings take one stride, so the loops over them are predictable.
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_LOW_HALF, _HALF = np.uint64(0xFFFFFFFF), np.uint64(32)


def as_bytes(data: bytes) -> Array:
    """A writable array, since a read-only one would compile every kernel a second time."""
    return np.frombuffer(bytearray(data), np.uint8)


def code_points(text: str) -> Array:
    """Return the number of each character, lone surrogates included."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class Strings(NamedTuple):
    """String i is `data[starts[i]:ends[i]]`."""

    data: Array
    starts: Array
    ends: Array

    @classmethod
    def packed(cls, data: Array, bounds: Array) -> Self:
        return cls(data, bounds[:-1], bounds[1:])

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        strings = cls.split("\0".join(texts) + "\0")
        if strings.size == len(texts):
            return strings
        encoded = [_encode(text) for text in texts]  # There are none, or one holds a NUL.
        return cls.packed(as_bytes(b"".join(encoded)), bounds_of([len(each) for each in encoded]))

    @classmethod
    def split(cls, text: str) -> Self:
        """The strings that each end at a NUL."""
        data = as_bytes(_encode(text))
        ends = np.flatnonzero(data == 0)
        starts = np.zeros_like(ends)
        starts[1:] = ends[:-1] + 1
        return cls(data, starts, ends)

    def joined(self) -> str:
        """One text for `split`, so that str methods work on all at once. NUL becomes SOH."""
        data, bounds = self.pack(gap=1)
        np.maximum(data, 1, out=data)
        data[bounds[1:] - 1] = 0
        return str(data.data, "utf-8", "surrogatepass")

    @property
    def size(self) -> int:
        return len(self.starts)

    def take(self, chosen: Array | slice) -> "Strings":
        # A slice with a step would be a new type of array, for which kernels are compiled again.
        starts = np.ascontiguousarray(self.starts[chosen])
        ends = np.ascontiguousarray(self.ends[chosen])
        return Strings(self.data, starts, ends)

    def pack(self, gap: int = 0) -> tuple[Array, Array]:
        """A buffer of these strings alone, each followed by `gap` NULs, and their bounds."""
        bounds = bounds_of(self.ends - self.starts + gap)
        data = np.zeros(bounds[-1], np.uint8)
        _pack(self, bounds, data)
        return data, bounds

    def text(self, i: int, errors: str = "surrogatepass") -> str:
        return str(self.data[self.starts[i] : self.ends[i]].data, "utf-8", errors)

    def tolist(self, errors: str = "surrogatepass") -> list[str]:
        texts = str(self.pack(gap=1)[0].data, "utf-8", errors).split("\0")[:-1]
        return (
            texts if len(texts) == self.size else [self.text(i, errors) for i in range(self.size)]
        )

    def distinct(self) -> tuple["Strings", Array]:
        """The different strings in order of first appearance, and each string's number."""
        vocabulary = Vocabulary()
        ids = vocabulary.add(self)
        return vocabulary.strings, ids


def concatenate(parts: Sequence[Strings]) -> Strings:
    data = np.concatenate([part.pack()[0] for part in parts])
    return Strings.packed(data, bounds_of(np.concatenate([p.ends - p.starts for p in parts])))


class Vocabulary:
    """Numbers strings from 0, in order of first appearance. Threads may `find` side by side."""

    def __init__(self, strings: Strings | None = None) -> None:
        self.size = 0
        self._slots = np.zeros(2, np.uint64)  # Half a hash above id + 1; 0 is a free slot.
        self._data, self._bounds = np.empty(0, np.uint8), np.zeros(1, np.int64)
        if strings is not None:
            self._reserve(strings)
            self.add(strings)

    @property
    def strings(self) -> Strings:
        return Strings.packed(self._data, self._bounds[: self.size + 1])

    def find(self, strings: Strings) -> Array:
        """Each string's number, or ABSENT."""
        ids = np.empty(strings.size, np.int32)
        _number(*strings, self._slots, self._data, self._bounds, self.size, False, ids)
        return ids

    def add(self, strings: Strings) -> Array:
        """Each string's number, new ones getting the next."""
        ids = np.empty(strings.size, np.int32)
        for first in range(0, strings.size, _BATCH):
            batch = strings.take(slice(first, first + _BATCH))
            self._reserve(batch)
            table = self._slots, self._data, self._bounds
            self.size = _number(*batch, *table, self.size, True, ids[first:])
        return ids

    def _reserve(self, strings: Strings) -> None:
        most = self.size + strings.size
        if most >= np.iinfo(np.int32).max:
            raise MemoryError("a vocabulary holds fewer than 2**31 strings")
        self._bounds = grown(self._bounds, most + 1)
        added = int(strings.ends.sum() - strings.starts.sum())
        self._data = grown(self._data, self._bounds[self.size] + added + 8)
        if 3 * most > 2 * len(self._slots):
            old, self._slots = self._slots, np.zeros(1 << (3 * most // 2).bit_length(), np.uint64)
            _move_slots(old, self._slots)


def _byte_address(
    context: Any, builder: Any, kind: Any, array: Any, offset: Any, count: Any
) -> Any:
    """Return a pointer to `array[offset]`, from which `count` bytes will be touched."""
    fields = context.make_array(kind)(context, builder, array)
    check_bounds(context, builder, offset, count, fields.nitems)
    return builder.gep(fields.data, [offset])


@intrinsic
def _eight_bytes(_: Any, data: Any, offset: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array, start = args
        address = _byte_address(context, builder, data, array, start, start.type(8))
        return builder.load(builder.bitcast(address, ir.IntType(64).as_pointer()), align=1)

    return types.uint64(data, types.int64), generate


@intrinsic
def _move_bytes(_: Any, target: Any, at: Any, source: Any, start: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        to = _byte_address(context, builder, target, args[0], args[1], args[4])
        origin = _byte_address(context, builder, source, args[2], args[3], args[4])
        cgutils.raw_memmove(builder, to, origin, args[4], 1)

    return types.void(target, types.int64, source, types.int64, types.int64), generate


@helper
def append(target: Array, at: int, source: Array, start: int, end: int) -> int:
    """Copy `source[start:end]` to `target[at:]`, and give the position after it."""
    _move_bytes(target, at, source, start, end - start)
    return at + end - start


@helper
def word(data: Array, start: int, end: int) -> np.uint64:
    """The first eight bytes of `data[start:end]`, or all of them, as a little-endian number."""
    if start + 8 <= len(data):
        half = np.uint64(4 * min(max(end - start, 0), 8))  # One shift of 64 is undefined.
        return np.uint64(
            _eight_bytes(data, start) & ((np.uint64(1) << half << half) - np.uint64(1))
        )
    value = np.uint64(0)
    for i in range(start, end):
        value |= np.uint64(data[i]) << np.uint64(8 * (i - start))
    return value


@helper
def _hash(data: Array, start: int, end: int) -> np.uint64:
    mixed = np.uint64(end - start) * _MIXER
    for i in range(start, end, _STRIDE):
        for k in range(0, _STRIDE, 8):
            mixed = (mixed ^ word(data, i + k, end)) * _MIXER
            mixed ^= mixed >> _HALF
    return (mixed * _MIXER) >> _HALF


@helper
def _same(a: Array, a_start: int, a_end: int, b: Array, b_start: int, b_end: int) -> bool:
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
    """Open addressing with linear probing. Gives the vocabulary's new size."""
    hashes, mask = ids.view(np.uint32), len(slots) - 1
    for i in range(len(starts)):
        hashes[i] = _hash(data, starts[i], ends[i])
    for i in range(len(starts)):
        # A slot, its bounds and its bytes are three cache misses in a row; each is sent for early.
        if i + 24 < len(starts):
            prefetch(slots, hashes[i + 24] & mask)
            prefetch(bounds, np.int64(slots[hashes[i + 16] & mask] & _LOW_HALF))
            number = np.int64(slots[hashes[i + 8] & mask] & _LOW_HALF)
            prefetch(known, bounds[number - (number > 0)])
        code, found = np.uint64(hashes[i]), ABSENT
        slot = np.int64(code) & mask
        while slots[slot] != 0:
            if slots[slot] >> _HALF == code:
                other = np.int64(slots[slot] & _LOW_HALF) - 1
                if _same(data, starts[i], ends[i], known, bounds[other], bounds[other + 1]):
                    found = int(other)
                    break
            slot = (slot + 1) & mask
        if found == ABSENT and add:
            found, size = size, size + 1
            bounds[size] = append(known, bounds[found], data, starts[i], ends[i])
            slots[slot] = code << _HALF | np.uint64(size)
        ids[i] = found
    return size


@kernel
def _move_slots(old: Array, new: Array) -> None:
    for entry in old:
        if entry != 0:
            slot = np.int64(entry >> _HALF) & (len(new) - 1)
            while new[slot] != 0:
                slot = (slot + 1) & (len(new) - 1)
            new[slot] = entry


@kernel
def _pack(strings: Strings, bounds: Array, packed: Array) -> None:
    for i in range(len(strings.starts)):
        append(packed, bounds[i], strings.data, strings.starts[i], strings.ends[i])
