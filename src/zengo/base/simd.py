"""Explicit vectors for kernels: 64 bytes of float32 or float64, with arithmetic operators.

LLVM splits a vector into whatever registers the processor has. Rows that are loaded whole are
padded to a multiple of `lanes`; the `_first` forms reach the last columns of unpadded ones.

An intrinsic is a function from the types of its arguments to a signature and a `generate`, which
emits LLVM code for the arguments' values. Kernels call it with the values, less the first argument.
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
_INT32 = ir.IntType(32)
_INT64 = ir.IntType(64)
#: For a matrix of no more elements than this, aligning would cost more than it saves.
_LARGEST_UNALIGNED = 4096
#: Vectors may start at any element, so LLVM may count only on the alignment of a float32.
ALIGNMENT = 4
#: This lets LLVM fuse a multiplication with an addition, and changes nothing else.
_FUSE = ("contract",)


def padded_width(columns: int, dtype: DTypeLike) -> int:
    """Return the number of columns, rounded up to whole vectors."""
    lane_count = VECTOR_BYTES // np.dtype(dtype).itemsize
    return columns + -columns % lane_count


def padded_rows(rows: int, columns: int, dtype: DTypeLike) -> Array:
    """Return an uninitialised matrix whose rows are whole vectors, none across a cache line."""
    width = padded_width(columns, dtype)
    if rows * width <= _LARGEST_UNALIGNED:
        return np.empty((rows, width), dtype)
    memory = np.empty(rows * width * np.dtype(dtype).itemsize + VECTOR_BYTES, np.uint8)
    offset = -memory.ctypes.data % VECTOR_BYTES
    return np.ndarray((rows, width), dtype, memory, offset)


def pad(matrix: Array, fill: float, dtype: DTypeLike) -> Array:
    """Return a copy of a matrix whose rows are filled out to whole vectors."""
    rows, columns = matrix.shape
    padded = padded_rows(rows, columns, dtype)
    padded[:, :columns] = matrix
    padded[:, columns:] = fill
    return padded


class VectorType(types.Type):  # type: ignore[misc]
    """Numba's type for a vector. Unless it is given fewer lanes, it has all that fit."""

    def __init__(self, dtype: Any, lanes: int | None = None) -> None:
        self.dtype = dtype
        self.lanes = lanes or VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(name=f"Vector({dtype}, {self.lanes})")


@extending.register_model(VectorType)
class _VectorModel(extending.models.PrimitiveModel):  # type: ignore[misc]
    """How LLVM holds a vector."""

    def __init__(self, manager: Any, vector: VectorType) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def intrinsic(typer: Callable[..., Any]) -> Callable[..., Any]:
    """Do as Numba's `intrinsic`, with a type that mypy can follow."""
    return cast(Callable[..., Any], extending.intrinsic(typer))


def _repeat(builder: Any, scalar: Any, count: int) -> Any:
    """Emit a vector with the scalar in every lane."""
    blank = ir.Constant(ir.VectorType(scalar.type, count), ir.Undefined)
    first = builder.insert_element(blank, scalar, _INT32(0))
    return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(_INT32, count), None))


def as_vector(context: Any, builder: Any, value: Any, value_type: Any, vector: VectorType) -> Any:
    """Emit a value as a vector: itself if it is one, or else in every lane."""
    if value_type == vector:
        return value
    return _repeat(builder, context.cast(builder, value, value_type, vector.dtype), vector.lanes)


def check_bounds(context: Any, builder: Any, start: Any, count: Any, size: Any) -> None:
    """Emit a check that `count` elements from `start` lie within an axis of this size.

    It is emitted only under NUMBA_BOUNDSCHECK, which covers Numba's indexing but no intrinsic's.
    """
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
    index = [
        context.cast(builder, value, index_kind, types.intp)
        for value, index_kind in zip(args[1:3], index_kinds, strict=True)
    ]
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
    """Emit a mask that is true in the first `count` lanes."""
    numbers = ir.Constant(ir.VectorType(_INT32, lanes), list(range(lanes)))
    # A count is at most a row's length. Comparing in 32 bits takes half the registers.
    return builder.icmp_signed("<", numbers, _repeat(builder, builder.trunc(count, _INT32), lanes))


def _call(builder: Any, name: str, vector: Any, result: Any, args: list[Any]) -> Any:
    """Emit a call of one of LLVM's own functions. `{}` in its name stands for the vector type."""
    name = name.format(f"v{vector.count}{vector.element.intrinsic_name}")
    kind = ir.FunctionType(result, [arg.type for arg in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}")
    return builder.call(function, args)


@intrinsic
def lanes(_: Any, matrix: Any) -> Any:
    """Return how many of this array's elements make a vector."""
    count = VectorType(matrix.dtype).lanes
    return types.intp(matrix), lambda context, *_: context.get_constant(types.intp, count)


@intrinsic
def splat(_: Any, matrix: Any, value: Any) -> Any:
    """Return a vector of this array's element type, with the value in every lane."""
    vector = VectorType(matrix.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return as_vector(context, builder, args[1], value, vector)

    return vector(matrix, value), generate


@intrinsic
def load(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return the vector that starts at `matrix[row, column]`."""
    vector = VectorType(matrix.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = context.get_value_type(vector)
        address = _address(context, builder, signature, args, kind)
        return builder.load(address, align=ALIGNMENT, typ=kind)

    return vector(matrix, row, column), generate


@intrinsic
def store(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Write a vector from `matrix[row, column]` on."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        value = args[3]
        builder.store(
            value, _address(context, builder, signature, args, value.type), align=ALIGNMENT
        )

    return types.void(matrix, row, column, VectorType(matrix.dtype)), generate


@intrinsic
def accumulate(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Add a vector into a matrix, whose elements may be wider than the vector's."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kind = ir.VectorType(context.get_value_type(matrix.dtype), vector.lanes)
        addend = args[3] if vector.dtype == matrix.dtype else builder.fpext(args[3], kind)
        address = _address(context, builder, signature, args, kind)
        old = builder.load(address, align=ALIGNMENT, typ=kind)
        builder.store(builder.fadd(old, addend, flags=_FUSE), address, align=ALIGNMENT)

    return types.void(matrix, row, column, vector), generate


@intrinsic
def load_first(_: Any, matrix: Any, row: Any, column: Any, count: Any, fill: Any) -> Any:
    """Load `count` elements, or a vector's worth if that is fewer. Other lanes get `fill`."""
    vector = VectorType(matrix.dtype)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wanted, fill_value = args[3:]
        rest = as_vector(context, builder, fill_value, fill, vector)
        address = _address(context, builder, signature, args, rest.type, wanted)
        operands = [address, _INT32(ALIGNMENT), _first_lanes(builder, wanted, vector.lanes), rest]
        return _call(builder, "masked.load.{}.p0", rest.type, rest.type, operands)

    return vector(matrix, row, column, types.int64, fill), generate


@intrinsic
def store_first(_: Any, matrix: Any, row: Any, column: Any, count: Any, vector: Any) -> Any:
    """Write a vector's first `count` lanes, or all of them if it has fewer."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        wanted, value = args[3:]
        address = _address(context, builder, signature, args, value.type, wanted)
        operands = [value, address, _INT32(ALIGNMENT), _first_lanes(builder, wanted, vector.lanes)]
        _call(builder, "masked.store.{}.p0", value.type, ir.VoidType(), operands)

    return types.void(matrix, row, column, types.int64, VectorType(matrix.dtype)), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        data = context.make_array(array)(context, builder, args[0]).data
        address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # These ask for a read, of data that is to stay in every level of the cache.
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])

    return types.void(array, types.int64), generate


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _lanewise(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Give a function of two arguments a meaning on vectors; a scalar fills every lane."""

    @extending.type_callable(function)  # type: ignore[untyped-decorator]
    def result_type(_: Any) -> Any:
        return lambda a, b: next((kind for kind in (a, b) if isinstance(kind, VectorType)), None)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = [
            as_vector(context, builder, value, value_type, signature.return_type)
            for value, value_type in zip(args, signature.args, strict=True)
        ]
        return emit(builder, *operands)

    vector = VectorType
    number = types.Number
    for kinds in ((vector, vector), (vector, number), (number, vector)):
        extending.lower_builtin(function, *kinds)(generate)


def maximum(a: Vector, b: Vector) -> Vector:
    """Return the larger in each lane, or b where either is NaN."""
    raise TypeError("vectors exist only inside kernels")


def _arithmetic(instruction: Callable[..., Any], *operators: Callable[..., Any]) -> None:
    """Make Python's operators emit an LLVM instruction on vectors."""
    for each in operators:
        _lanewise(each, lambda builder, a, b: instruction(builder, a, b, flags=_FUSE))


_lanewise(maximum, _larger)
_arithmetic(ir.IRBuilder.fadd, operator.add, operator.iadd)
_arithmetic(ir.IRBuilder.fsub, operator.sub, operator.isub)
_arithmetic(ir.IRBuilder.fmul, operator.mul, operator.imul)
_arithmetic(ir.IRBuilder.fdiv, operator.truediv, operator.itruediv)


def _slice_lanes(builder: Any, value: Any, start: int, count: int) -> Any:
    indices = ir.Constant(ir.VectorType(_INT32, count), list(range(start, start + count)))
    return builder.shuffle_vector(value, value, indices)


def _reduction(combine: Callable[..., Any]) -> Callable[..., Any]:
    """Return an intrinsic that combines a vector's two halves, until one lane is left."""

    def typer(_: Any, vector: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            value = args[0]
            while value.type.count > 1:
                half = value.type.count // 2
                low = _slice_lanes(builder, value, 0, half)
                high = _slice_lanes(builder, value, half, half)
                value = combine(builder, low, high)
            return builder.extract_element(value, _INT32(0))

        return vector.dtype(vector), generate

    return intrinsic(typer)


#: The sum of a vector's lanes, and the largest of them.
total: Callable[[Vector], float] = _reduction(lambda builder, a, b: builder.fadd(a, b))
largest: Callable[[Vector], float] = _reduction(_larger)


@intrinsic
def first_equal(_: Any, vector: Any, value: Any) -> Any:
    """Return the lowest lane that holds the value, or the number of lanes if none does."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        equal = builder.fcmp_ordered("==", args[0], _repeat(builder, args[1], vector.lanes))
        bits = builder.bitcast(equal, ir.IntType(vector.lanes))
        return builder.zext(builder.cttz(bits, ir.IntType(1)(0)), _INT64)

    return types.int64(vector, vector.dtype), generate


@intrinsic
def exp_above(_: Any, vector: Any, cutoff: Any) -> Any:
    """Return exp(x) where x > cutoff, and 0 elsewhere. The results must be normal numbers.

    With n the whole number nearest to x / ln 2 and r = x - n ln 2, exp(x) = 2^n exp(r). A Taylor
    series gives exp(r), since r is small, and 2^n is built from its bits.
    """
    bits = vector.dtype.bitwidth
    limits = np.finfo(f"float{bits}")
    mantissa = limits.nmant
    bias = limits.maxexp - 1
    degree = 7 if bits == 32 else 13  # The next term is below the rounding error.
    # ln 2 in two parts, the first so short that its multiples are exact.
    ln2_high = 0.693359375
    ln2_low = -2.121944400546905827678785418234e-4

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x = args[0]
        integers = ir.VectorType(ir.IntType(bits), vector.lanes)

        def constant(value: float, kind: Any = x.type) -> Any:
            return ir.Constant(kind, [value] * vector.lanes)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return _call(builder, "fmuladd.{}", x.type, x.type, [a, b, c])

        # Adding `rounder` rounds to a whole number, and leaves n + bias in the lowest bits.
        rounder = constant(1.5 * 2.0**mantissa + bias)
        rounded = multiply_add(x, constant(1 / math.log(2)), rounder)
        n = builder.fsub(rounded, rounder)
        r = multiply_add(n, constant(-ln2_low), multiply_add(n, constant(-ln2_high), x))
        series = constant(1 / math.factorial(degree))
        for power in reversed(range(degree)):
            series = multiply_add(series, r, constant(1 / math.factorial(power)))
        power_of_two = builder.shl(builder.bitcast(rounded, integers), constant(mantissa, integers))
        result = builder.fmul(series, builder.bitcast(power_of_two, x.type))
        above = builder.fcmp_ordered(">", x, as_vector(context, builder, args[1], cutoff, vector))
        return builder.select(above, result, constant(0.0))

    return vector(vector, cutoff), generate
