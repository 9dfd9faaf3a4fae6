"""What the generalised forward pass carries, and how adding a value to F changes it.

An element is a row of numbers that describes the distribution of additive functions:

- their table of moments, which the binomial theorem updates;
- for one of them, in place of its axis of that table, E[exp(zF)] at complex points z. This is
  the table's Fourier transform, so the update is a pointwise product;
- or the probabilities P(F = 0), P(F = 1), ..., which are moved along.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import Vector, exp_above, lanes, load, maximum, splat, store

NO_POINTS = np.empty((2, 0))
_INVERSE_FACTORIALS = np.array([1 / math.factorial(n) for n in range(16)])


class Algebra(NamedTuple):
    sizes: Array  # The table's shape.
    points: Array  # Real and imaginary parts. If there are any, each cell is a block like this.
    width: int
    counting: bool


def algebra_of(sizes: list[int], points: Array = NO_POINTS, counting: bool = False) -> Algebra:
    width = int(np.prod(sizes)) * max(points.size, 1)
    return Algebra(np.array(sizes, np.int64), points, width, counting)


@helper
def set_to_one(algebra: Algebra, rows: Array, r: int) -> None:
    """The element for F = 0."""
    rows[r] = 0
    rows[r, : max(algebra.points.shape[1], 1)] = 1


@helper
def add_values(algebra: Algebra, rows: Array, r: int, values: Array, radius: float) -> None:
    """Update row r for adding values[i] to function i. Points are multiplied by the radius."""
    if algebra.counting:
        by = min(int(values[0]), algebra.width)
        for k in range(algebra.width - 1, -1, -1):
            rows[r, k] = rows[r, k - by] if k >= by else 0.0
        return
    block = algebra.width
    for axis, size in enumerate(algebra.sizes):
        stride = block // size
        for start in range(0, algebra.width if values[axis] != 0 else 0, block):
            _binomial(rows, r, start, start + block, stride, values[axis])
        block = stride
    if algebra.points.size and values[-1] != 0:
        _rotate(algebra, rows, r, values[-1] * radius)


@helper
def add_values_transposed(algebra: Algebra, rows: Array, r: int, values: Array) -> None:
    """The transpose of `add_values`, for the backward pass, which uses no points."""
    if algebra.counting:
        by = min(int(values[0]), algebra.width)
        for k in range(algebra.width):
            rows[r, k] = rows[r, k + by] if k + by < algebra.width else 0.0
        return
    block = algebra.width
    for axis, size in enumerate(algebra.sizes):
        stride = block // size
        for start in range(0, algebra.width if values[axis] != 0 else 0, block):
            for low in range(start + block - stride, start, -stride):
                for k in range(low, start + block):
                    rows[r, k - stride] += values[axis] * rows[r, k]
        block = stride


@helper
def _binomial(rows: Array, r: int, start: int, end: int, stride: int, value: float) -> None:
    """m[n] becomes Σ_k C(n, k) value^(n-k) m[k], by Pascal's rule.

    Round i turns E[X^(n-i) (X + value)^i] into the same with i + 1, so no factorial can overflow.
    """
    for low in range(start + stride, end, stride):
        k = end
        while k - lanes(rows) >= low:
            k -= lanes(rows)
            store(rows, r, k, load(rows, r, k) + value * load(rows, r, k - stride))
        for i in range(k - 1, low - 1, -1):
            rows[r, i] += value * rows[r, i - stride]


@helper
def _rotate(algebra: Algebra, rows: Array, r: int, value: float) -> None:
    """Multiply each cell by exp(value · z), for points z within the unit circle."""
    halvings, angle, count = 0, value, algebra.points.shape[1]
    turns = algebra.points[1, 0] != 0  # The points are all real, or none is.
    while turns and abs(angle) > 0.5 and halvings < 64:
        halvings, angle = halvings + 1, angle / 2
    for k in range(0, count, lanes(rows)):
        # The square of a clamped half overflows to infinity exactly when it should.
        root = exp_above(0 - maximum(-0.5 * value * load(algebra.points, 0, k), -700), -700)
        cos, sin = splat(rows, 1), splat(rows, 0)
        if turns:
            cos, sin = _cos_sin(angle * load(algebra.points, 1, k), sin)
        for _ in range(halvings):
            cos, sin = (cos - sin) * (cos + sin), 2 * cos * sin
        cos, sin = cos * (root * root), sin * (root * root)
        for at in range(k, algebra.width, 2 * count):
            real, imaginary = load(rows, r, at), load(rows, r, at + count)
            store(rows, r, at, real * cos - imaginary * sin)
            store(rows, r, at + count, real * sin + imaginary * cos)


@helper
def _cos_sin(x: Vector, zero: Vector) -> tuple[Vector, Vector]:
    """Taylor series, to rounding for |x| <= 1/2."""
    cos, sin, square = zero, zero, x * x
    for n in range(14, -1, -2):
        cos, sin = _INVERSE_FACTORIALS[n] - cos * square, _INVERSE_FACTORIALS[n + 1] - sin * square
    return cos, sin * x
