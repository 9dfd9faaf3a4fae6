"""Sums of a table's rows, which are how attributes with many weights give a token its scores.

Up to four vectors of a row are taken together, so that the list of rows is read less often. The
rows come as unsigned numbers, so that indexing need not look for a sign.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import accumulate, lanes, load, splat, store

_VECTORS_AT_ONCE = 4


@helper
def value_of(values: Array, entry: int) -> float:
    """Return an entry's value, which is 1 if no values are stored."""
    return values[np.uint64(entry)] if len(values) else np.float32(1)  # type: ignore[return-value]


@helper
def sum_rows(table: Array, rows: Array, values: Array, sums: Array, t: int) -> None:
    """Set sums[t] = Σ_i values[i] · table[rows[i]]."""
    step = lanes(table)
    for column in range(0, table.shape[1], _VECTORS_AT_ONCE * step):
        n_vectors = (table.shape[1] - column) // step
        sum_0 = sum_1 = sum_2 = sum_3 = splat(table, 0)
        for i, row in enumerate(rows):
            value = value_of(values, i)
            sum_0 += value * load(table, row, column)
            if n_vectors > 1:
                sum_1 += value * load(table, row, column + step)
            if n_vectors > 2:
                sum_2 += value * load(table, row, column + 2 * step)
            if n_vectors > 3:
                sum_3 += value * load(table, row, column + 3 * step)
        for number, vector in enumerate((sum_0, sum_1, sum_2, sum_3)):
            if number < n_vectors:
                store(sums, t, column + number * step, vector)


@helper
def add_to_rows(table: Array, rows: Array, values: Array, addends: Array, t: int) -> None:
    """Add values[i] · addends[t] to each table[rows[i]], which is the transpose of `sum_rows`."""
    step = lanes(table)
    for column in range(0, table.shape[1], _VECTORS_AT_ONCE * step):
        n_vectors = (table.shape[1] - column) // step
        addend_0 = load(addends, t, column)
        addend_1 = load(addends, t, column + step * (n_vectors > 1))
        addend_2 = load(addends, t, column + 2 * step * (n_vectors > 2))
        addend_3 = load(addends, t, column + 3 * step * (n_vectors > 3))
        for i, row in enumerate(rows):
            value = value_of(values, i)
            accumulate(table, row, column, value * addend_0)
            if n_vectors > 1:
                accumulate(table, row, column + step, value * addend_1)
            if n_vectors > 2:
                accumulate(table, row, column + 2 * step, value * addend_2)
            if n_vectors > 3:
                accumulate(table, row, column + 3 * step, value * addend_3)
