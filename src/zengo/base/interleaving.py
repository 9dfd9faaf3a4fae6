"""Tables whose vector lanes are tokens, and their products with sparse matrices.

Scores come with a row for each token and the labels along the lanes. That suits a dense matrix, but
each entry of a sparse one would then be a scalar operation. Once some tokens are *interleaved*, so
that each has a lane of its own, one operation applies an entry to them all.

A *step* holds such tokens, and has a *cell* for each label. It is shaped (padded labels, lanes). A
step of just one token is shaped (padded labels,), and its cells are vectors of one lane. So one
kernel serves both, and gives a token the same result in either.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import DTypeLike

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import helper
from zengo.base.simd import (
    ALIGNMENT,
    Vector,
    VectorType,
    as_vector,
    check_bounds,
    intrinsic,
    lanes,
    padded_rows,
    padded_width,
)

#: A sparse row has this many partial sums, which the processor overlaps.
_PARTIAL_SUMS = 4


def lane_count(dtype: DTypeLike) -> int:
    """Return how many tokens a full step has."""
    return padded_width(1, dtype)


def empty_steps(n_steps: int, n_labels: int, dtype: DTypeLike, is_single: bool) -> Array:
    """Return uninitialised steps, each for a single token or else for a vector's worth."""
    if is_single:
        return padded_rows(n_steps, n_labels, dtype)
    n_cells = padded_width(n_labels, dtype)
    return padded_rows(n_steps * n_cells, 1, dtype).reshape(n_steps, n_cells, lane_count(dtype))


class SparseRows(NamedTuple):
    """A sparse matrix. Row r has `values[k]` at `columns[k]`, for k in `bounds[r]:bounds[r + 1]`.

    Zeros at column 0 pad each row to a multiple of four entries.
    """

    bounds: Array
    columns: Array
    values: Array

    @staticmethod
    def places_of(rows: Array, n_rows: int) -> tuple[Array, Array]:
        """Return the bounds, and each entry's place, for entries that are sorted by these rows."""
        lengths = np.bincount(rows, minlength=n_rows)
        bounds = bounds_of(lengths + -lengths % _PARTIAL_SUMS)
        return bounds, np.arange(len(rows)) + (bounds - bounds_of(lengths))[rows]

    @classmethod
    def of(cls, rows: Array, columns: Array, values: Array, n_rows: int) -> Self:
        """Return the matrix that has these entries, which must be sorted by row."""
        bounds, places = cls.places_of(rows, n_rows)
        matrix = cls(
            bounds.astype(np.uint32),
            np.zeros(bounds[-1], np.uint16),
            np.zeros(bounds[-1], values.dtype),
        )
        matrix.columns[places] = columns
        matrix.values[places] = values
        return matrix


def _cell_type(step: Any) -> VectorType:
    return VectorType(step.dtype, 1 if step.ndim == 1 else None)


def _cell_address(context: Any, builder: Any, kind: Any, step: Any, label: Any) -> Any:
    """Emit a pointer to a cell. A cell's size is a constant, which spares a multiplication."""
    fields = context.make_array(kind)(context, builder, step)
    check_bounds(context, builder, label, label.type(1), builder.extract_value(fields.shape, 0))
    cell = context.get_value_type(_cell_type(kind))
    first_element = builder.gep(fields.data, [builder.mul(label, label.type(cell.count))])
    return builder.bitcast(first_element, cell.as_pointer())


@intrinsic
def tokens_in(_: Any, step: Any) -> Any:
    """Return how many tokens a step has room for."""
    count = _cell_type(step).lanes
    return types.intp(step), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def filled_cell(_: Any, step: Any, value: Any) -> Any:
    """Return a cell of this step's kind, with the value in every lane."""
    cell = _cell_type(step)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return as_vector(context, builder, args[1], value, cell)

    return cell(step, value), generate


@intrinsic
def load_cell(_: Any, step: Any, label: Any) -> Any:
    """Return a label's cell."""
    cell = _cell_type(step)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _cell_address(context, builder, step, *args)
        return builder.load(address, align=ALIGNMENT, typ=context.get_value_type(cell))

    return cell(step, types.int64), generate


@intrinsic
def store_cell(_: Any, step: Any, label: Any, cell: Any) -> Any:
    """Write a label's cell."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _cell_address(context, builder, step, *args[:2]), align=ALIGNMENT)

    return types.void(step, types.int64, _cell_type(step)), generate


@intrinsic
def _transpose_square(_: Any, step: Any, first: Any) -> Any:
    """Transpose as many cells as a cell has lanes, from `first` on.

    Each round zips the first half of the cells with the second. That moves one bit of an element's
    cell number into its lane number, and one bit the other way.
    """
    cell = _cell_type(step)
    half = cell.lanes // 2

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def zipped(a: Any, b: Any, start: int) -> Any:
            picks = [start + lane // 2 + lane % 2 * cell.lanes for lane in range(cell.lanes)]
            mask = ir.Constant(ir.VectorType(ir.IntType(32), cell.lanes), picks)
            return builder.shuffle_vector(a, b, mask)

        labels = [builder.add(args[1], args[1].type(number)) for number in range(cell.lanes)]
        addresses = [_cell_address(context, builder, step, args[0], label) for label in labels]
        kind = context.get_value_type(cell)
        cells = [builder.load(address, align=ALIGNMENT, typ=kind) for address in addresses]
        for _ in range(half.bit_length()):
            pairs = zip(cells[:half], cells[half:], strict=True)
            cells = [zipped(a, b, start) for a, b in pairs for start in (0, half)]
        for value, address in zip(cells, addresses, strict=True):
            builder.store(value, address, align=ALIGNMENT)

    return types.void(step, types.int64), generate


@helper
def place_of_labels(step: Array, lane: int, first_label: int) -> int:
    """Return where one vector of a token's labels lies in a flattened step that is transposed."""
    return int(first_label * tokens_in(step) + lane * lanes(step))


@helper
def transpose(step: Array) -> None:
    """Turn vectors of labels, each at its `place_of_labels`, into cells; or turn those back."""
    if tokens_in(step) > 1:
        for first in range(0, len(step), lanes(step)):
            _transpose_square(step, first)


@helper
def row_product(matrix: SparseRows, row: int, step: Array) -> Vector:
    """Return Σ matrix[row, label] · the label's cell."""
    bounds, columns, values = matrix
    sum_0 = sum_1 = sum_2 = sum_3 = filled_cell(step, 0)
    # The entries are counted in unsigned numbers, so indexing need not look for a sign.
    k = np.uint64(bounds[np.uint64(row)])
    while k < bounds[np.uint64(row + 1)]:
        sum_0 += values[k] * load_cell(step, columns[k])
        sum_1 += values[k + np.uint64(1)] * load_cell(step, columns[k + np.uint64(1)])
        sum_2 += values[k + np.uint64(2)] * load_cell(step, columns[k + np.uint64(2)])
        sum_3 += values[k + np.uint64(3)] * load_cell(step, columns[k + np.uint64(3)])
        k += np.uint64(_PARTIAL_SUMS)
    return (sum_0 + sum_1) + (sum_2 + sum_3)


@helper
def add_to_entries(matrix: SparseRows, row: int, step: Array, factor: Vector, sums: Array) -> None:
    """For each entry of a row, add the factor times its label's cell to its own cell of `sums`."""
    k = np.uint64(matrix.bounds[np.uint64(row)])
    while k < matrix.bounds[np.uint64(row + 1)]:
        for term in range(_PARTIAL_SUMS):
            entry = k + np.uint64(term)
            product = factor * load_cell(step, matrix.columns[entry])
            store_cell(sums, entry, load_cell(sums, entry) + product)
        k += np.uint64(_PARTIAL_SUMS)
