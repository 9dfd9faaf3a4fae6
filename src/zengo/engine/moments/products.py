"""The element of a sum of two independent parts, from the element of each.

A lattice only ever adds one value to a sum, which `add_values` does. Where the branches of a tree
meet, it is two random sums that are added. They are independent given the cell, so::

    E[(A + B)^n]      = Σ_k C(n, k) · E[A^k] · E[B^(n-k)]
    E[exp(z (A + B))] = E[exp(zA)] · E[exp(zB)]
    P(A + B = n)      = Σ_k P(A = k) · P(B = n - k)

Each is a sum of terms `coefficient(i, j) · a[i] · b[j]`, which go to cell i + j of the table.
"""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.engine.moments.algebra import Algebra


class Products(NamedTuple):
    """An algebra, with the tables that multiplying its elements needs."""

    algebra: Algebra
    powers: Array  # By cell of the table, and by function.
    binomials: Array  # Entry [m, n] is C(m + n, m).

    @classmethod
    def of(cls, algebra: Algebra) -> Self:
        """Prepare to multiply in an algebra."""
        shape = algebra.shape.tolist()
        powers = np.array(list(np.ndindex(*shape)), np.int64)
        size = 1 if algebra.is_histogram else max(shape, default=1)
        binomials = np.zeros((size, size))
        binomials[0] = 1
        for m in range(1, size):
            binomials[m, : size - m] = binomials[m - 1, : size - m].cumsum()
        return cls(algebra, powers, binomials)


@helper
def _coefficient(products: Products, i: int, j: int) -> float:
    """Return the coefficient of a[i] · b[j], which is 0 if their powers add up to too much."""
    if products.algebra.is_histogram:
        return 1.0
    coefficient = 1.0
    for function, size in enumerate(products.algebra.shape):
        m, n = products.powers[i, function], products.powers[j, function]
        if m + n >= size:
            return 0.0
        coefficient *= products.binomials[m, n]
    return coefficient


@helper
def _used_length(element: Array, length: int) -> int:
    """Return where an element's zeros start. A branch's count is often far below the largest."""
    while length > 0 and element[length - 1] == 0:
        length -= 1
    return length


@helper
def multiply(products: Products, a: Array, b: Array, product: Array) -> None:
    """Write the product of two elements."""
    product[:] = 0
    if products.algebra.points.size:
        _multiply_at_points(products, a, b, product)
        return
    width = products.algebra.width
    b_length = _used_length(b, width)
    for i in range(_used_length(a, width)):
        for j in range(min(b_length, width - i)):
            coefficient = _coefficient(products, i, j)
            if coefficient:
                product[i + j] += coefficient * (a[i] * b[j])


@helper
def _multiply_at_points(products: Products, a: Array, b: Array, product: Array) -> None:
    """Multiply elements whose cells are blocks of real parts and then imaginary parts."""
    n_points = products.algebra.points.shape[1]
    block = 2 * n_points
    n_cells = len(products.powers)
    for i in range(n_cells):
        for j in range(n_cells - i):
            coefficient = _coefficient(products, i, j)
            for point in range(n_points if coefficient else 0):
                of_a, of_b = i * block + point, j * block + point
                first = complex(a[of_a], a[of_a + n_points])
                second = complex(b[of_b], b[of_b + n_points])
                term = coefficient * first * second
                product[(i + j) * block + point] += term.real
                product[(i + j) * block + point + n_points] += term.imag


@helper
def add_product_transposed(products: Products, adjoint: Array, b: Array, a_adjoint: Array) -> None:
    """Add to the adjoint of a, given that of a · b. The backward pass uses no points."""
    width = products.algebra.width
    for j in range(_used_length(b, width)):
        for i in range(width - j):
            coefficient = _coefficient(products, i, j)
            if coefficient:
                a_adjoint[i] += coefficient * (adjoint[i + j] * b[j])
