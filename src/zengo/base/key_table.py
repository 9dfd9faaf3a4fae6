"""`KeyTable`: a hash table that numbers 64-bit keys, which are themselves hashes of features."""

import numpy as np

from zengo.base.arrays import Array, grown
from zengo.base.jit import helper, kernel
from zengo.base.simd import prefetch

#: The number of a key that a table does not have. Real numbers start from 1.
UNKNOWN = 0
#: 2^64 divided by the golden ratio, the multiplier of Fibonacci hashing.
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
#: A slot is two neighbouring cells: a key and then its number, which is `UNKNOWN` if it is free.
_SLOT = 2
#: A table has at least so many slots for each key, since a miss is slow in a fuller one.
_SLOTS_PER_KEY = 1.5
#: How many keys ahead a slot is fetched into the cache.
_LOOKAHEAD = 16


@helper
def extended(key: np.uint64 | int, value: np.uint64 | int) -> np.uint64:
    """Return the key of a sequence of values, given the key of all but its last.

    Model files hold keys, so this must never change.
    """
    mixed = (np.uint64(key) * _MULTIPLIER + np.uint64(value) + np.uint64(1)) * _MULTIPLIER
    return mixed ^ (mixed >> _HALF)


class KeyTable:
    """Numbers keys from 1, starting with any that are given. Threads may `find` side by side."""

    def __init__(self, keys: Array | None = None) -> None:
        self._keys = np.empty(0, np.uint64) if keys is None else keys
        self.size = len(self._keys)
        self._make_slots(self.size)

    @property
    def keys(self) -> Array:
        """The keys, in the order of their numbers."""
        return self._keys[: self.size]

    @property
    def has_repeats(self) -> bool:
        """Whether it was given a key twice."""
        return bool(np.count_nonzero(self.slots[1::_SLOT]) < self.size)

    def find(self, keys: Array) -> Array:
        """Return each key's number, or `UNKNOWN`."""
        numbers = np.empty(len(keys), np.int32)
        _find(self.slots, keys, numbers)
        return numbers

    def add(self, keys: Array) -> Array:
        """Return each key's number. A new key gets the next one."""
        most = self.size + len(keys)
        self._keys = grown(self._keys, most)
        if _SLOTS_PER_KEY * most >= len(self.slots) // _SLOT:
            self._make_slots(most)
        numbers = np.empty(len(keys), np.int32)
        self.size = _add(self.slots, self._keys, self.size, keys, numbers)
        return numbers

    def _make_slots(self, room: int) -> None:
        #: What `number_of` searches, by open addressing with linear probing.
        self.slots = np.zeros(_SLOT << int(_SLOTS_PER_KEY * room).bit_length(), np.uint64)
        _place(self.slots, self.keys)


@helper
def _first_slot(slots: Array, key: np.uint64) -> np.uint64:
    return key & np.uint64(len(slots) - _SLOT)


@helper
def _slot_for(slots: Array, key: np.uint64) -> np.uint64:
    """Return the slot that has the key, or else the free one where it belongs."""
    slot = _first_slot(slots, key)
    while (slots[slot] != key) & (slots[slot + np.uint64(1)] != UNKNOWN):
        slot = _first_slot(slots, slot + np.uint64(_SLOT))
    return slot


@helper
def number_of(slots: Array, key: np.uint64) -> int:
    """Return a key's number among a table's `slots`, or `UNKNOWN`."""
    return int(np.int64(slots[_slot_for(slots, key) + np.uint64(1)]))


@helper
def _prefetch_slot(slots: Array, keys: Array, i: int) -> None:
    if i < len(keys):
        prefetch(slots, np.int64(_first_slot(slots, keys[i])))


@kernel
def _find(slots: Array, keys: Array, numbers: Array) -> None:
    find_numbers(slots, keys, numbers)


@helper
def find_numbers(slots: Array, keys: Array, numbers: Array) -> None:
    """Write each key's `number_of`."""
    for i in range(_LOOKAHEAD):
        _prefetch_slot(slots, keys, i)
    for i in range(len(keys)):
        _prefetch_slot(slots, keys, i + _LOOKAHEAD)
        numbers[i] = number_of(slots, keys[i])


@kernel
def _place(slots: Array, keys: Array) -> None:
    """Give key i the number i + 1. One that is repeated keeps its last."""
    for i in range(len(keys)):
        _prefetch_slot(slots, keys, i + _LOOKAHEAD)
        slot = np.int64(_slot_for(slots, keys[i]))
        slots[slot] = keys[i]
        slots[slot + 1] = i + 1


@kernel
def _add(slots: Array, known: Array, size: int, keys: Array, numbers: Array) -> int:
    """Number the keys, append the new ones to those that are `known`, and return their count."""
    for i in range(len(keys)):
        _prefetch_slot(slots, keys, i + _LOOKAHEAD)
        slot = np.int64(_slot_for(slots, keys[i]))
        if slots[slot + 1] == UNKNOWN:
            known[size] = keys[i]
            size += 1
            slots[slot] = keys[i]
            slots[slot + 1] = size
        numbers[i] = slots[slot + 1]
    return size
