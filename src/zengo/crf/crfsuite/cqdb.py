"""CQDB, the table of strings and their ids that CRFsuite's model files hold.

All numbers are little-endian and take 4 bytes. Offsets count from the start of the table::

    header        "CQDB", size, flags, a byte-order mark, number of ids, offset of the id array
    references    for each of 256 hash tables: its offset and its number of slots
    records       for each string: its id, its size with a final NUL, and its bytes with that NUL
    hash tables   for each slot: a string's hash and the offset of its record, or two zeros
    id array      for each id: the offset of its record

Reading needs only the id array. The hash tables are written for CRFsuite, which looks names up in
them.
"""

import struct

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges
from zengo.base.jit import helper, kernel
from zengo.base.modelfile import require
from zengo.base.strings import Strings, word

_HEADER = struct.Struct("<4s5I")
_TAG = b"CQDB"
_BYTE_ORDER_MARK = 0x62445371
_NUMBER = np.dtype("<u4")
#: A reference, the head of a record, and a slot each have two numbers.
_PAIR_BYTES = 2 * _NUMBER.itemsize

#: The low bits of a string's hash choose its hash table, and the others its first slot there.
_TABLE_BITS = 8
_HASH_TABLES = 1 << _TABLE_BITS
_SLOTS_PER_STRING = 2
_FIRST_RECORD = _HEADER.size + _PAIR_BYTES * _HASH_TABLES

# The constants of Bob Jenkins's hash function lookup3.
_LOOKUP3_START = 0xDEADBEEF
_LOOKUP3_BLOCK = 12
_MIX_ROTATIONS = 4, 6, 8, 16, 19, 4
_FINAL_ROTATIONS = 14, 11, 25, 16, 4, 14, 24
_LOW_32_BITS = 0xFFFFFFFF


def read_cqdb(data: Array, count: int) -> Strings:
    """Return the strings of the table that these bytes begin with, which must have `count`."""
    require(len(data) >= _HEADER.size, "names")
    tag, size, _, byte_order, n_ids, id_array = _HEADER.unpack_from(data.data)
    require(tag == _TAG and byte_order == _BYTE_ORDER_MARK, "names")
    require(n_ids == count and size <= len(data), "names")

    records = np.frombuffer(data[:size].data, _NUMBER, count, id_array).astype(np.int64)
    starts = records + _PAIR_BYTES
    require((starts <= size).all(), "names")
    # A string's size is the number just before it, which need not be aligned.
    size_bytes = data[starts[:, None] + np.arange(-_NUMBER.itemsize, 0)]
    ends = starts + size_bytes.view(_NUMBER)[:, 0] - 1
    require(((starts <= ends) & (ends < size)).all(), "names")
    # Records that overlapped could stand for far more text than the file has.
    require((ends - starts).sum() <= size, "names")
    return Strings(data, starts, ends)


def write_cqdb(strings: Strings) -> bytes:
    """Return the table in which each string's id is its index."""
    text, text_bounds = strings.pack(gap=1)
    ids = np.arange(strings.size)
    sizes = np.diff(text_bounds)
    record_starts = text_bounds[:-1] + _PAIR_BYTES * ids
    records = np.empty(len(text) + _PAIR_BYTES * strings.size, np.uint8)
    records[record_starts[:, None] + np.arange(_PAIR_BYTES)] = _pairs(ids, sizes).view(np.uint8)
    records[joined_ranges(record_starts + _PAIR_BYTES, sizes)] = text
    record_offsets = _FIRST_RECORD + record_starts

    hashes = np.empty(strings.size, np.int64)
    _hash_strings(text, text_bounds, hashes)
    table_sizes = _SLOTS_PER_STRING * np.bincount(hashes % _HASH_TABLES, minlength=_HASH_TABLES)
    table_bounds = bounds_of(table_sizes)
    slots = np.zeros((table_bounds[-1], 2), _NUMBER)
    _fill_slots(hashes, record_offsets, table_bounds, slots)
    slots_offset = _FIRST_RECORD + len(records)
    table_offsets = np.where(table_sizes > 0, slots_offset + _PAIR_BYTES * table_bounds[:-1], 0)

    id_array = record_offsets.astype(_NUMBER)
    size = slots_offset + slots.nbytes + id_array.nbytes
    id_array_offset = size - id_array.nbytes if strings.size else 0
    header = _HEADER.pack(_TAG, size, 0, _BYTE_ORDER_MARK, strings.size, id_array_offset)
    parts = _pairs(table_offsets, table_sizes), records, slots, id_array
    return header + b"".join(part.tobytes() for part in parts)


def _pairs(firsts: Array, seconds: Array) -> Array:
    return np.stack([firsts, seconds], axis=1).astype(_NUMBER)


@kernel
def _fill_slots(hashes: Array, record_offsets: Array, table_bounds: Array, slots: Array) -> None:
    """Put each string in its hash table, by linear probing. No record has the offset 0."""
    for i, string_hash in enumerate(hashes):
        table_number = string_hash % _HASH_TABLES
        table = slots[table_bounds[table_number] : table_bounds[table_number + 1]]
        slot = (string_hash >> _TABLE_BITS) % len(table)
        while table[slot, 1]:
            slot = (slot + 1) % len(table)
        table[slot, 0] = string_hash
        table[slot, 1] = record_offsets[i]


@helper
def _rotate_left(value: int, bits: int) -> int:
    return ((value << bits) | (value >> (32 - bits))) & _LOW_32_BITS


@helper
def _add_four_bytes(value: int, text: Array, start: int, end: int) -> int:
    """Return the value plus the number at `start`, whose bytes from `end` on count as 0."""
    return (value + int(np.int64(word(text, start, min(start + 4, end))))) & _LOW_32_BITS


@kernel
def _hash_strings(text: Array, bounds: Array, hashes: Array) -> None:
    """Hash each string by lookup3, with a seed of 0.

    Each line of lookup3's `mix` and `final` is the one before it with a, b and c in the next roles.
    So here there is one line, after which the three change places.
    """
    for i in range(len(hashes)):
        end = bounds[i + 1]
        a = b = c = (_LOOKUP3_START + end - bounds[i]) & _LOW_32_BITS
        for block in range(bounds[i], end, _LOOKUP3_BLOCK):
            a = _add_four_bytes(a, text, block, end)
            b = _add_four_bytes(b, text, block + 4, end)
            c = _add_four_bytes(c, text, block + 8, end)
            if block + _LOOKUP3_BLOCK < end:
                for bits in _MIX_ROTATIONS:
                    a = ((a - c) & _LOW_32_BITS) ^ _rotate_left(c, bits)
                    c = (c + b) & _LOW_32_BITS
                    a, b, c = b, c, a
        for bits in _FINAL_ROTATIONS:
            c = ((c ^ b) - _rotate_left(b, bits)) & _LOW_32_BITS
            a, b, c = b, c, a
        hashes[i] = b  # This is lookup3's c, after the last change of places.
