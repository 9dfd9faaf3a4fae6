"""What the generalised forward pass carries, and how adding a value to F changes it.

An element is a row of numbers that describes the distribution of additive functions. It is one of:

- their table of moments, which the binomial theorem updates;
- that table with, in place of one function's axis, E[exp(zF)] at complex points z. This is the
  table's Fourier transform, so the update is a pointwise product;
- the probabilities P(F = 0), P(F = 1), ..., which the update moves along.

Each kind is an expectation, so the element of a mixture is the mixture of the elements, and each
update is linear.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import Vector, exp_above, lanes, load, maximum, splat, store

_NO_POINTS = np.empty((2, 0))
_REAL, _IMAGINARY = 0, 1
_LARGEST_EXPONENT = 700  # Its exponential, and the reciprocal, are normal float64 numbers.

# The Taylor series of sine and cosine are exact to rounding with these terms and angles.
_SERIES_TERMS = 16
_LARGEST_ANGLE = 0.5
_INVERSE_FACTORIALS = np.array([1 / math.factorial(n) for n in range(_SERIES_TERMS)])
_MOST_HALVINGS = 64  # This ends the halving of an infinite angle.


class Algebra(NamedTuple):
    """The layout of an element."""

    shape: Array  # Of the table.
    #: The points' real and imaginary parts, in two rows. If there are any points, each cell of the
    #: table is a block laid out in the same way.
    points: Array
    width: int  # How many numbers an element has.
    is_histogram: bool


def moment_algebra(shape: list[int]) -> Algebra:
    """Return the algebra of tables of moments. A function's axis is one longer than its order."""
    return Algebra(np.array(shape, np.int64), _NO_POINTS, math.prod(shape), is_histogram=False)


def fourier_algebra(shape: list[int], points: Array) -> Algebra:
    """Return the algebra of such tables times exp(zF), for one more function and complex points."""
    parts = np.stack([points.real, points.imag])
    width = math.prod(shape) * parts.size
    return Algebra(np.array(shape, np.int64), parts, width, is_histogram=False)


def histogram_algebra(largest: int) -> Algebra:
    """Return the algebra of the probabilities that one function is 0, 1, ..., `largest`."""
    return Algebra(np.array([largest + 1], np.int64), _NO_POINTS, largest + 1, is_histogram=True)


@helper
def set_to_identity(algebra: Algebra, elements: Array, row: int) -> None:
    """Set a row to the element of the empty path, on which every function is 0."""
    n_points = algebra.points.shape[1]
    elements[row] = 0
    elements[row, : max(n_points, 1)] = 1


@helper
def add_values(algebra: Algebra, elements: Array, row: int, values: Array, radius: float) -> None:
    """Update a row for adding `values[i]` to function i. Points are multiplied by the radius."""
    if algebra.is_histogram:
        distance = min(int(values[0]), algebra.width)
        for k in range(algebra.width - 1, -1, -1):
            elements[row, k] = elements[row, k - distance] if k >= distance else 0.0
        return

    # The table is in row-major order, so each axis divides the blocks of the axis before it.
    block = algebra.width
    for axis, size in enumerate(algebra.shape):
        stride = block // size
        if values[axis] != 0:
            for start in range(0, algebra.width, block):
                _shift_moments(elements, row, start, start + block, stride, values[axis])
        block = stride
    if algebra.points.size and values[-1] != 0:
        _multiply_by_exponential(algebra, elements, row, values[-1] * radius)


@helper
def add_values_transposed(algebra: Algebra, elements: Array, row: int, values: Array) -> None:
    """Apply the transpose of `add_values`, for the backward pass, which uses no points."""
    if algebra.is_histogram:
        distance = min(int(values[0]), algebra.width)
        for k in range(algebra.width):
            elements[row, k] = elements[row, k + distance] if k + distance < algebra.width else 0.0
        return

    block = algebra.width
    for axis, size in enumerate(algebra.shape):
        stride = block // size
        if values[axis] != 0:
            for start in range(0, algebra.width, block):
                # These are the rounds of `_shift_moments`, each transposed, in reverse order.
                for lowest in range(start + block - stride, start, -stride):
                    for k in range(lowest, start + block):
                        elements[row, k - stride] += values[axis] * elements[row, k]
        block = stride


@helper
def _shift_moments(
    elements: Array, row: int, start: int, stop: int, stride: int, value: float
) -> None:
    """Turn the moments of X into those of X + value, by Pascal's rule.

    Moment n becomes Σ_k C(n, k) · value^(n-k) · moment k. Round i turns E[X^(n-i) (X + value)^i]
    into the same with i + 1, so there is no factorial to overflow.
    """
    for lowest in range(start + stride, stop, stride):
        # Going downward, each moment reads the one below it before that is changed.
        k = stop
        while k - lanes(elements) >= lowest:
            k -= lanes(elements)
            store(
                elements, row, k, load(elements, row, k) + value * load(elements, row, k - stride)
            )
        for i in range(k - 1, lowest - 1, -1):
            elements[row, i] += value * elements[row, i - stride]


@helper
def _multiply_by_exponential(algebra: Algebra, elements: Array, row: int, value: float) -> None:
    """Multiply each cell by exp(value · z), for points z within the unit circle."""
    n_points = algebra.points.shape[1]
    is_complex = algebra.points[_IMAGINARY, 0] != 0  # The points are all real, or none is.

    # The series needs small angles, so they are halved here and doubled again below.
    angle = value
    halvings = 0
    while is_complex and abs(angle) > _LARGEST_ANGLE and halvings < _MOST_HALVINGS:
        angle /= 2
        halvings += 1

    for k in range(0, n_points, lanes(elements)):
        # The square of a clamped square root overflows to infinity exactly when it should.
        root = clamped_exp_of_minus(-0.5 * value * load(algebra.points, _REAL, k))
        cos = splat(elements, 1)
        sin = splat(elements, 0)
        if is_complex:
            cos, sin = _cos_and_sin(angle * load(algebra.points, _IMAGINARY, k), sin)
        for _ in range(halvings):
            cos, sin = (cos - sin) * (cos + sin), 2 * cos * sin
        real_factor = cos * (root * root)
        imaginary_factor = sin * (root * root)
        for column in range(k, algebra.width, 2 * n_points):
            real = load(elements, row, column)
            imaginary = load(elements, row, column + n_points)
            store(elements, row, column, real * real_factor - imaginary * imaginary_factor)
            store(
                elements, row, column + n_points, real * imaginary_factor + imaginary * real_factor
            )


@helper
def clamped_exp_of_minus(x: Vector) -> Vector:
    """Return exp(-x) in float64, capped where it would overflow and 0 where it would underflow."""
    return exp_above(0 - maximum(x, -_LARGEST_EXPONENT), -_LARGEST_EXPONENT)


@helper
def _cos_and_sin(x: Vector, zero: Vector) -> tuple[Vector, Vector]:
    """Return the cosine and the sine of small angles, by Horner's rule on their Taylor series."""
    square = x * x
    cos = zero
    sin_over_x = zero
    for n in range(_SERIES_TERMS - 2, -1, -2):
        cos = _INVERSE_FACTORIALS[n] - cos * square
        sin_over_x = _INVERSE_FACTORIALS[n + 1] - sin_over_x * square
    return cos, sin_over_x * x
