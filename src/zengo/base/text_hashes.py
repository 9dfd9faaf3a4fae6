"""Hashes of strings that can be joined: that of a + b follows from those of a and of b.

A string's hash is the polynomial Σ byte[i] · B^(n-1-i) modulo 2^64, and its *power* is B^n. So::

    hash(a + b) = hash(a) · power(b) + hash(b)

A name that is made of known parts can then be looked up without being spelt out.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.key_table import extended
from zengo.base.strings import Strings

#: The columns of an array of hashes.
HASH, POWER = range(2)
_BASE = np.uint64(0xD6E8FEB86659FD93)


def hashes_of(strings: Strings) -> Array:
    """Return a row with each string's hash and its power."""
    hashes = np.empty((strings.size, 2), np.uint64)
    _hash_each(*strings, hashes)
    return hashes


def keys_of(strings: Strings) -> Array:
    """Return each string's key for a `KeyTable`."""
    keys = np.empty(strings.size, np.uint64)
    _key_each(*strings, keys)
    return keys


@helper
def with_byte(hash_so_far: np.uint64, byte: int) -> np.uint64:
    """Return the hash of a string with one more byte. A NUL counts too."""
    return hash_so_far * _BASE + np.uint64(byte) + np.uint64(1)


@helper
def joined(hash_so_far: np.uint64, hashes: Array, row: int | np.uint64) -> np.uint64:
    """Return the hash of a string that goes on with the one in a row of hashes."""
    return np.uint64(hash_so_far * hashes[row, POWER] + hashes[row, HASH])


@helper
def as_key(whole_hash: np.uint64) -> np.uint64:
    """Return a hash with its bits mixed, as its lowest depend only on the bytes' lowest."""
    return extended(0, whole_hash)


@helper
def write_hash(data: Array, start: int, end: int, hashes: Array, row: int) -> None:
    """Fill in a row for `data[start:end]`."""
    value = np.uint64(0)
    power = np.uint64(1)
    for byte in data[start:end]:
        value = with_byte(value, byte)
        power *= _BASE
    hashes[row, HASH] = value
    hashes[row, POWER] = power


@kernel
def _hash_each(data: Array, starts: Array, ends: Array, hashes: Array) -> None:
    for i in range(len(starts)):
        write_hash(data, starts[i], ends[i], hashes, i)


@kernel
def _key_each(data: Array, starts: Array, ends: Array, keys: Array) -> None:
    for i in range(len(starts)):
        value = np.uint64(0)
        for byte in data[starts[i] : ends[i]]:
            value = with_byte(value, byte)
        keys[i] = as_key(value)
