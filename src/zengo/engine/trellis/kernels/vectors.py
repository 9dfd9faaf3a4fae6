"""The vector and matrix operations that the recursions share."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import Vector, accumulate, lanes, largest, load, load_first, maximum, splat

_TOKENS_PER_BLOCK = 128  # Few enough to stay in cache and to add accurately in float32.


@helper
def vector_matrix(vector: Array, matrix: Array, j: int) -> Vector:
    """Return one vector's worth of `vector @ matrix`, from column j on.

    It is taken as four sums, which the processor overlaps.
    """
    sum_0 = sum_1 = sum_2 = sum_3 = splat(matrix, 0)
    # Bit operations divide by four and round down to a multiple of it, with no test of the sign.
    for group in range(len(matrix) >> 2):
        i = 4 * group
        sum_0 += vector[i] * load(matrix, i, j)
        sum_1 += vector[i + 1] * load(matrix, i + 1, j)
        sum_2 += vector[i + 2] * load(matrix, i + 2, j)
        sum_3 += vector[i + 3] * load(matrix, i + 3, j)
    for i in range(len(matrix) & ~3, len(matrix)):
        sum_3 += vector[i] * load(matrix, i, j)
    return (sum_0 + sum_1) + (sum_2 + sum_3)


@helper
def row_maximum(scores: Array, row: int, n_labels: int) -> float:
    """Return the largest of a row's scores, ignoring any spare columns."""
    maxima = splat(scores, -np.inf)
    for j in range(0, n_labels, lanes(scores)):
        maxima = maximum(load_first(scores, row, j, n_labels - j, -np.inf), maxima)
    return largest(maxima)


@helper
def add_outer_products(sums: Array, leaving: Array, arriving: Array, length: int) -> None:
    """Add Σ_t leaving[t-1, i] · arriving[t, j] to `sums[i, j]`, for t from 1 to `length - 1`."""
    for t in range(1, length, _TOKENS_PER_BLOCK):
        block = arriving[t : min(t + _TOKENS_PER_BLOCK, length)]
        for i in range(len(sums)):
            for j in range(0, len(sums), lanes(leaving)):
                accumulate(sums, i, j, vector_matrix(leaving[t - 1 :, i], block, j))
