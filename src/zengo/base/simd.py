"""Explicit vectors for kernels: 64 bytes of float32 or float64, with arithmetic operators.

LLVM splits a vector into whatever registers the processor has. Rows that are loaded whole are
padded to a multiple of `lanes`; the `_first` forms reach the last columns of unpadded ones.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numpy.typing import DTypeLike

from zengo.base.arrays import Array

VECTOR_BYTES = 64
Vector = Any
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


def padded_width(columns: int, dtype: DTypeLike) -> int:
    return columns + -columns % (VECTOR_BYTES // np.dtype(dtype).itemsize)


def padded_rows(rows: int, columns: int, dtype: DTypeLike) -> Array:
    """An uninitialised matrix whose rows are whole vectors, none across a cache line."""
    width = padded_width(columns, dtype)
    if rows * width <= 1024:  # Aligning would cost more than it saves.
        return np.empty((rows, width), dtype)
    memory = np.empty(rows * width * np.dtype(dtype).itemsize + VECTOR_BYTES, np.uint8)
    return np.ndarray((rows, width), dtype, memory, -memory.ctypes.data % VECTOR_BYTES)


def pad(matrix: Array, fill: float, dtype: DTypeLike) -> Array:
    rows, columns = matrix.shape
    padded = padded_rows(rows, columns, dtype)
    padded[:, :columns] = matrix
    padded[:, columns:] = fill
    return padded


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.lanes = VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(name=f"Vector({dtype})")


@extending.register_model(_VectorType)
class _VectorModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, vector: _VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`: the function maps argument types to a signature and its code."""
    return cast(Callable[..., Any], extending.intrinsic(typer))


def _repeat(builder: Any, scalar: Any, count: int) -> Any:
    blank = ir.Constant(ir.VectorType(scalar.type, count), ir.Undefined)
    first = builder.insert_element(blank, scalar, _INT32(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INT32, count), None))


def _as_vector(context: Any, builder: Any, value: Any, given: Any, vector: _VectorType) -> Any:
    if given == vector:
        return value
    return _repeat(builder, context.cast(builder, value, given, vector.dtype), vector.lanes)


def check_bounds(context: Any, builder: Any, start: Any, count: Any, size: Any) -> None:
    """Under NUMBA_BOUNDSCHECK, raise IndexError unless `count` elements from `start` lie within
    an axis of this size. Numba checks only its own indexing, and not that of an intrinsic."""
    if not context.enable_boundscheck:
        return
    with builder.if_then(builder.icmp_signed(">", count, _INT64(0))):
        last = builder.add(start, builder.sub(count, _INT64(1)))
        cgutils.do_boundscheck(context, builder, start, size)
        cgutils.do_boundscheck(context, builder, last, size)


def _address(
    context: Any, builder: Any, signature: Any, args: Any, vector: Any, count: Any = None
) -> Any:
    """Return a pointer to the vector at `matrix[row, column]`, which are the first three arguments.

    If a `count` is given, only that many of its lanes will be touched.
    """
    kind, *index_kinds = signature.args[:3]
    index = [context.cast(builder, args[n + 1], k, types.intp) for n, k in enumerate(index_kinds)]
    matrix = context.make_array(kind)(context, builder, args[0])

    touched = _INT64(vector.count)
    if count is not None:
        touched = builder.select(builder.icmp_signed("<", count, touched), count, touched)
    rows, columns = cgutils.unpack_tuple(builder, matrix.shape)
    check_bounds(context, builder, index[0], _INT64(1), rows)
    check_bounds(context, builder, index[1], touched, columns)

    element = cgutils.get_item_pointer(context, builder, kind, matrix, index, wraparound=False)
    return builder.bitcast(element, vector.as_pointer())


def _first_lanes(builder: Any, count: Any, lanes: int) -> Any:
    numbers = ir.Constant(ir.VectorType(_INT64, lanes), list(range(lanes)))
    return builder.icmp_signed("<", numbers, _repeat(builder, count, lanes))


def _call(builder: Any, name: str, vector: Any, result: Any, args: list[Any]) -> Any:
    name = name.format(f"v{vector.count}{vector.element.intrinsic_name}")
    kind = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, args)


@intrinsic
def lanes(_: Any, matrix: Any) -> Any:
    """How many of this array's elements make a vector."""
    count = _VectorType(matrix.dtype).lanes
    return types.intp(matrix), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def splat(_: Any, matrix: Any, value: Any) -> Any:
    """A vector of this array's element type, with the value in every lane."""
    vector = _VectorType(matrix.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_vector(context, builder, args[1], value, vector)

    return vector(matrix, value), generate


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    vector = _VectorType(matrix.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(vector)
        return builder.load(_address(context, builder, signature, args, kind), align=4, typ=kind)

    return vector(matrix, row, column), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args, args[3].type), align=4)

    return types.void(matrix, row, column, _VectorType(matrix.dtype)), generate


@intrinsic
def accumulate(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Add a vector into a matrix, whose elements may be wider than the vector's."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.VectorType(context.get_value_type(matrix.dtype), vector.lanes)
        addend = args[3] if vector.dtype == matrix.dtype else builder.fpext(args[3], kind)
        address = _address(context, builder, signature, args, kind)
        old = builder.load(address, align=4, typ=kind)
        builder.store(builder.fadd(old, addend, flags=("contract",)), address, align=4)

    return types.void(matrix, row, column, vector), generate


@intrinsic
def load_first(_: Any, matrix: Any, row: Any, column: Any, count: Any, fill: Any) -> Any:
    """`count` elements, or a vector's worth if that is fewer; other lanes get `fill`."""
    vector = _VectorType(matrix.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rest = _as_vector(context, builder, args[4], fill, vector)
        address = _address(context, builder, signature, args, rest.type, args[3])
        operands = [address, _INT32(4), _first_lanes(builder, args[3], vector.lanes), rest]
        return _call(builder, "masked.load.{}.p0", rest.type, rest.type, operands)

    return vector(matrix, row, column, types.int64, fill), generate


@intrinsic
def store_first(_: Any, matrix: Any, row: Any, column: Any, count: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address = _address(context, builder, signature, args, args[4].type, args[3])
        operands = [args[4], address, _INT32(4), _first_lanes(builder, args[3], vector.lanes)]
        _call(builder, "masked.store.{}.p0", args[4].type, ir.VoidType(), operands)

    return types.void(matrix, row, column, types.int64, _VectorType(matrix.dtype)), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.int64), generate


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _lanewise(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Give a function of two arguments a meaning on vectors; a scalar fills every lane."""

    @extending.type_callable(function)  # type: ignore[untyped-decorator]
    def result_type(_: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, _VectorType)), None)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = zip(args, signature.args, strict=True)
        vector = signature.return_type
        return emit(builder, *(_as_vector(context, builder, *each, vector) for each in operands))

    vector, number = _VectorType, types.Number
    for kinds in ((vector, vector), (vector, number), (number, vector)):
        extending.lower_builtin(function, *kinds)(generate)


def maximum(a: Vector, b: Vector) -> Vector:
    """The larger in each lane, or b where either is NaN."""
    raise TypeError("vectors exist only inside kernels")


_lanewise(maximum, _larger)
for _name in ("add", "sub", "mul", "truediv"):
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _lanewise(
            _operator,
            lambda builder, a, b, name=_name[-3:]: getattr(builder, f"f{name}")(
                a, b, flags=("contract",)
            ),
        )


def _reduction(combine: Callable[..., Any]) -> Callable[..., Any]:
    def typer(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = args[0]
            while (half := value.type.count // 2) > 0:
                picks = [list(range(start, start + half)) for start in (0, half)]
                masks = (ir.Constant(ir.VectorType(_INT32, half), pick) for pick in picks)
                value = combine(builder, *(builder.shuffle_vector(value, value, m) for m in masks))
            return builder.extract_element(value, _INT32(0))

        return vector.dtype(vector), generate

    return intrinsic(typer)


total: Callable[[Vector], float] = _reduction(lambda builder, a, b: builder.fadd(a, b))
largest: Callable[[Vector], float] = _reduction(_larger)


@intrinsic
def first_equal(_: Any, vector: Any, value: Any) -> Any:
    """The lowest lane that holds the value, or the number of lanes if none does."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        equal = builder.fcmp_ordered("==", args[0], _repeat(builder, args[1], vector.lanes))
        bits = builder.bitcast(equal, ir.IntType(vector.lanes))
        return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), _INT64)

    return types.int64(vector, vector.dtype), generate


@intrinsic
def exp_above(_: Any, vector: Any, cutoff: Any) -> Any:
    """exp(x) where x > cutoff, else 0. Both must be such that results are normal numbers."""
    bits = vector.dtype.bitwidth
    mantissa, bias, degree = (23, 127, 7) if bits == 32 else (52, 1023, 13)
    # ln 2 in two parts, the first so short that its multiples are exact.
    ln2_high, ln2_low = 0.693359375, -2.121944400546905827678785418234e-4

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x = args[0]
        integers = ir.VectorType(ir.IntType(bits), vector.lanes)

        def constant(value: float, kind: Any = x.type) -> Any:
            return ir.Constant(kind, [value] * vector.lanes)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return _call(builder, "fmuladd.{}", x.type, x.type, [a, b, c])

        # exp(x) = 2^n exp(r). Adding `rounder` leaves n + bias in the lowest bits.
        rounder = constant(1.5 * 2.0**mantissa + bias)
        rounded = multiply_add(x, constant(1 / math.log(2)), rounder)
        n = builder.fsub(rounded, rounder)
        r = multiply_add(n, constant(-ln2_low), multiply_add(n, constant(-ln2_high), x))
        series = constant(1 / math.factorial(degree))
        for power in reversed(range(degree)):
            series = multiply_add(series, r, constant(1 / math.factorial(power)))
        power_of_two = builder.shl(builder.bitcast(rounded, integers), constant(mantissa, integers))
        result = builder.fmul(series, builder.bitcast(power_of_two, x.type))
        above = builder.fcmp_ordered(">", x, _as_vector(context, builder, args[1], cutoff, vector))
        return builder.select(above, result, constant(0.0))

    return vector(vector, cutoff), generate
