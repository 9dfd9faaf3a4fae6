"""Each operation on vectors, against NumPy, in both precisions."""

import numba
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from zengo.base import simd

pytestmark = pytest.mark.parametrize("dtype", [np.float32, np.float64])


def random_rows(count, dtype):
    """Return a matrix whose rows are one vector each."""
    shape = count, simd.padded_width(1, dtype)
    return np.random.default_rng(0).normal(size=shape).astype(dtype)


@numba.njit
def arithmetic(rows, results):
    a = simd.load(rows, 0, 0)
    b = simd.load(rows, 1, 0)
    simd.store(results, 0, 0, a + b)
    simd.store(results, 1, 0, 2 - a)
    simd.store(results, 2, 0, a * b)
    simd.store(results, 3, 0, a / b)
    simd.store(results, 4, 0, simd.maximum(a, b))
    simd.accumulate(results, 5, 0, simd.splat(rows, 3))
    return simd.total(a), simd.largest(a), simd.first_equal(a, simd.largest(a))


def test_arithmetic_and_reductions(dtype):
    rows = random_rows(2, dtype)
    a, b = rows
    results = np.ones((6, len(a)), dtype)
    total, largest, lane = arithmetic(rows, results)
    assert_array_equal(results, [a + b, 2 - a, a * b, a / b, np.maximum(a, b), np.full_like(a, 4)])
    assert total == pytest.approx(a.sum(), rel=1e-5)
    assert (largest, lane) == (a.max(), a.argmax())


@numba.njit
def copy_first(rows, count):
    simd.store(rows, 1, 0, simd.load_first(rows, 0, 0, count, -7))
    simd.store_first(rows, 2, 0, count, simd.load(rows, 0, 0))


@pytest.mark.parametrize("count", [0, 3, 100])
def test_partial_loads_and_stores_touch_only_the_first_lanes(dtype, count):
    rows = random_rows(3, dtype)
    is_first = np.arange(rows.shape[1]) < count
    expected = [rows[0], np.where(is_first, rows[0], -7), np.where(is_first, rows[0], rows[2])]
    copy_first(rows, count)
    assert_array_equal(rows, expected)


@numba.njit
def exponentiate(rows, cutoff):
    for row in range(len(rows)):
        simd.store(rows, row, 0, simd.exp_above(simd.load(rows, row, 0), cutoff))


def test_the_exponential_is_right_to_rounding_and_zero_below_its_cutoff(dtype):
    rows = np.clip(30 * random_rows(500, dtype), -np.inf, 80)
    rows[0, 0] = -np.inf
    expected = np.where(rows > -60, np.exp(rows.astype(np.float64)), 0)
    exponentiate(rows, -60)
    assert_allclose(rows, expected, rtol=3 * np.finfo(dtype).eps)


def test_large_padded_rows_start_on_a_cache_line(dtype):
    padded = simd.pad(np.ones((3000, 5)), -1, dtype)
    assert padded.ctypes.data % simd.VECTOR_BYTES == 0
    assert padded.strides[0] == simd.VECTOR_BYTES
    assert padded[7].tolist() == [1] * 5 + [-1] * (padded.shape[1] - 5)
