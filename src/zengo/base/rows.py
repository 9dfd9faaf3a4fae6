"""Arithmetic inside kernels on the rows of matrices that `simd.padded_rows` made."""

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import accumulate, lanes, load, splat, store, total


@helper
def copy_row(target: Array, target_row: int, source: Array, source_row: int) -> None:
    """Copy a row."""
    for k in range(0, target.shape[1], lanes(target)):
        store(target, target_row, k, load(source, source_row, k))


@helper
def add_row(target: Array, target_row: int, factor: float, source: Array, source_row: int) -> None:
    """Add a multiple of one row to another."""
    for k in range(0, target.shape[1], lanes(target)):
        accumulate(target, target_row, k, factor * load(source, source_row, k))


@helper
def dot_rows(first: Array, first_row: int, second: Array, second_row: int) -> float:
    """Return the dot product of two rows, whose padding must be 0."""
    products = splat(first, 0)
    for k in range(0, first.shape[1], lanes(first)):
        products += load(first, first_row, k) * load(second, second_row, k)
    return float(total(products))
