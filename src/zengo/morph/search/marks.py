"""Marks, which constrain a search. There is one for each character, about the gap before it."""

from collections.abc import Iterable, Sequence

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError

UNMARKED = 0
#: No word may run across the gap.
BREAK = 1
#: No word may end at the gap.
JOIN = 2
#: Words are looked up here even if none ends here. Training needs that, to reach each gold word.
LOOK_UP = 4
#: This stands for texts in which every character is unmarked.
NO_MARKS = np.empty(0, np.uint8)


def marks_for(length: int, boundaries: Iterable[int], spans: Sequence[tuple[int, int]]) -> Array:
    """Return marks that make words end at the boundaries, and each (start, end) one word."""
    marks = np.full(length + 1, UNMARKED, np.uint8)
    span_edges = [offset for span in spans for offset in span]
    for offset in (*boundaries, *span_edges):
        if not (isinstance(offset, int | np.integer) and 0 <= offset <= length):
            raise InputError(f"a boundary must be an offset from 0 to {length}, not {offset!r}")
        marks[offset] = BREAK
    for start, end in spans:
        if start >= end or (marks[start + 1 : end] & BREAK).any():
            raise InputError(f"the fixed word ({start}, {end}) is empty or has a boundary inside")
        marks[start + 1 : end] = JOIN
    return marks[:-1]
