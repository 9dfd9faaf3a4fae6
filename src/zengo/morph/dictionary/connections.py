"""Connection costs: MeCab's matrix.def and matrix.bin.

They are kept as int16, indexed by [left id of the second word, right id of the first]. The search
compares every predecessor of one word, so it reads along a row. Id 0 is the edge of a sentence.
"""

import re
import warnings
from pathlib import Path
from typing import TextIO

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError

#: Ids and costs are int16.
MOST_IDS = 32_767
LOWEST_COST = -32_768
HIGHEST_COST = 32_767
#: The left and the right id of the beginning and the end of a sentence, BOS and EOS.
EDGE_ID = 0

_MOST_CONNECTIONS = 2**30
_HEADER_BYTES = 4  # The number of right ids and then of left ids, as uint16.
_SIZES_LINE = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s*")
_COST_LINE = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s+([-+]?\d{1,9})\s*", re.ASCII)


def parse_matrix_bin(data: Array, source: str) -> Array:
    """Return the costs in the bytes of a matrix.bin, which are used in place."""
    n_right_ids = int.from_bytes(data[0:2].tobytes(), "little")
    n_left_ids = int.from_bytes(data[2:4].tobytes(), "little")
    expected_size = _HEADER_BYTES + 2 * n_left_ids * n_right_ids
    if not _are_id_counts(n_left_ids, n_right_ids) or len(data) != expected_size:
        raise InputError(f"{source}: not MeCab's connection costs, or they are cut short")
    return data[_HEADER_BYTES:].view(np.int16).reshape(n_left_ids, n_right_ids)


def matrix_bin_blocks(connections: Array) -> list[bytes]:
    """Return the blocks of a matrix.bin."""
    n_left_ids, n_right_ids = connections.shape
    return [np.array([n_right_ids, n_left_ids], "<u2").tobytes(), connections.tobytes()]


def read_matrix_def(path: Path) -> Array:
    """Return the costs in a matrix.def: a line of sizes, then lines of right id, left id, cost."""
    with _open(path) as file:
        n_right_ids, n_left_ids = _sizes(file.readline(), path)
        rows = _number_rows(file)

    costs = np.zeros((n_left_ids, n_right_ids), np.int16)
    if rows is not None and not len(rows):
        return costs
    lowest = [0, 0, LOWEST_COST]
    highest = [n_right_ids - 1, n_left_ids - 1, HIGHEST_COST]
    if rows is None or rows.shape[1] != len(lowest) or ((rows < lowest) | (rows > highest)).any():
        line = _first_faulty_line(path, lowest, highest)
        raise InputError(f"{path}, line {line}: not two ids in range and a cost")
    right_ids, left_ids, values = rows.T
    costs[left_ids, right_ids] = values
    return costs


def _open(path: Path) -> TextIO:
    return path.open(encoding="utf-8-sig", errors="replace")


def _are_id_counts(n_left_ids: int, n_right_ids: int) -> bool:
    return 0 < n_left_ids <= MOST_IDS and 0 < n_right_ids <= MOST_IDS


def _sizes(line: str, path: Path) -> tuple[int, int]:
    """Return the numbers of right ids and of left ids that the first line gives."""
    sizes = _SIZES_LINE.fullmatch(line)
    if sizes:
        n_right_ids, n_left_ids = map(int, sizes.groups())
        if (
            _are_id_counts(n_left_ids, n_right_ids)
            and n_left_ids * n_right_ids <= _MOST_CONNECTIONS
        ):
            return n_right_ids, n_left_ids
    raise InputError(f"{path}, line 1: this is not two sizes, each from 1 to {MOST_IDS:,}")


def _number_rows(file: TextIO) -> Array | None:
    """Return the rest of a file as a table of whole numbers, or None if it is not one."""
    try:
        with warnings.catch_warnings(action="ignore"):  # NumPy warns of a file with no rows.
            return np.loadtxt(file, np.int32, comments=None, ndmin=2)
    except ValueError:
        return None


def _first_faulty_line(path: Path, lowest: list[int], highest: list[int]) -> int:
    """Read the file again, slowly, to find the line that a message should name."""

    def is_sound(line: str) -> bool:
        numbers = _COST_LINE.fullmatch(line)
        if not numbers:
            return False
        limits = zip(lowest, map(int, numbers.groups()), highest, strict=True)
        return all(low <= value <= high for low, value, high in limits)

    with _open(path) as file:
        for number, line in enumerate(file, 1):
            if number > 1 and line.strip() and not is_sound(line):
                break
    return number
