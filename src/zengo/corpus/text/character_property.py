"""`CharacterProperty`: a property of characters, as an array that kernels can be given."""

import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import DTypeLike

from zengo.base.arrays import Array
from zengo.base.jit import kernel


class CharacterProperty:
    """A function from a character to a number other than 0, called once for each that is met.

    Calling it for all of Unicode would take a second, and a text has few different characters.
    """

    def __init__(self, function: Callable[[str], int], dtype: DTypeLike) -> None:
        self._function = function
        self._values = np.zeros(sys.maxunicode + 1, dtype)

    def of(self, codes: Array) -> Array:
        """Return the value for each of these code points."""
        values = np.empty(len(codes), self._values.dtype)
        if not _look_up(self._values, codes, values):
            # Threads that meet a character together write the same value, so they need no lock.
            for code in np.unique(codes[values == 0]).tolist():
                self._values[code] = self._function(chr(code))
            _look_up(self._values, codes, values)
        return values


@kernel
def _look_up(table: Array, codes: Array, values: Array) -> bool:
    """Fill in the values, and return whether the table had them all."""
    has_all = True
    for i in range(len(codes)):
        values[i] = table[codes[i]]
        has_all &= values[i] != 0
    return has_all
