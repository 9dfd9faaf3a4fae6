"""The vector and matrix operations that the recursions share."""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import (
    Vector,
    accumulate,
    exp_above,
    lanes,
    largest,
    load,
    load_first,
    maximum,
    splat,
    store,
)

TOKENS_PER_BLOCK = 128  # Few enough to stay in cache and to add accurately in float32.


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
def exponentiate_matrix(matrix: Array, scale: float, floor: float, factors: Array) -> float:
    """Fill in the factors of `scale · matrix` as `PreparedMatrix` does, and return their shift."""
    n_labels = len(matrix)
    maxima = splat(matrix, -np.inf)
    for i in range(n_labels):
        for j in range(0, n_labels, lanes(matrix)):
            maxima = maximum(load_first(matrix, i, j, n_labels - j, -np.inf), maxima)
    shift = largest(maxima)
    log_floor = math.log(floor)
    for i in range(n_labels):
        for j in range(0, n_labels, lanes(matrix)):
            shifted = (load_first(matrix, i, j, n_labels - j, -np.inf) - shift) * scale
            store(factors, i, j, exp_above(shifted, log_floor))
    return shift * scale


@helper
def copy_padded(matrix: Array, padded: Array) -> None:
    """Copy a square matrix of scores into rows of whole vectors, filled out with -inf."""
    n_labels = len(matrix)
    for i in range(n_labels):
        for j in range(0, n_labels, lanes(matrix)):
            store(padded, i, j, load_first(matrix, i, j, n_labels - j, -np.inf))


@helper
def copy_transposed(matrix: Array, addend: float, transposed: Array) -> None:
    """Copy a square matrix's transpose, with a number added to each cell."""
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            transposed[j, i] = matrix[i, j] + addend


@helper
def add_outer_products(sums: Array, leaving: Array, arriving: Array, length: int) -> None:
    """Add Σ_t leaving[t-1, i] · arriving[t, j] to `sums[i, j]`, for t from 1 to `length - 1`."""
    for t in range(1, length, TOKENS_PER_BLOCK):
        block = arriving[t : min(t + TOKENS_PER_BLOCK, length)]
        for i in range(len(sums)):
            for j in range(0, len(sums), lanes(leaving)):
                accumulate(sums, i, j, vector_matrix(leaving[t - 1 :, i], block, j))
