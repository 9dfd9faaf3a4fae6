"""Checks on the arrays that users give. Kernels trust whatever has passed them.

Each check takes the argument's name and its value. It returns the value in the form that kernels
are compiled for, or raises an `InputError` that names the argument.
"""

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError


def as_floats(values: ArrayLike) -> Array:
    """Return a contiguous, aligned and writeable float64 array, copying only if need be."""
    array = np.asarray(values, np.float64, order="C")
    return array if array.flags.behaved else array.copy()


def checked_scores(name: str, values: ArrayLike, *shapes: tuple[int, ...]) -> Array:
    """Return float64 log weights, which must have one of the shapes if any are given."""
    array = as_floats(values)
    if shapes and array.shape not in shapes:
        wanted = " or ".join(map(str, shapes))
        raise InputError(f"{name} must have shape {wanted}, not {array.shape}")
    # The comparison is false for NaN as well as for infinity.
    if not array.max(initial=0) < np.inf:
        place = np.argwhere(~(array < np.inf))[0].tolist()
        raise InputError(f"{name}{place} is {array[tuple(place)]}; scores must be finite or -inf")
    return array


def checked_indices(name: str, values: ArrayLike, limit: int) -> Array:
    """Return a flat int64 array of whole numbers from 0 to `limit - 1`."""
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a flat sequence of integers")
    if array.size and not 0 <= array.min() <= array.max() < limit:
        place = np.flatnonzero((array < 0) | (array >= limit))[0]
        raise InputError(f"{name}[{place}] is {array[place]}, outside 0 to {limit - 1}")
    return array.astype(np.int64)


def checked_bounds(lengths: ArrayLike | None, total: int, name: str = "lengths") -> Array:
    """Return the bounds of sequences with these lengths. None stands for a single sequence."""
    if lengths is None:
        return np.array([0, total])
    bounds = bounds_of(checked_indices(name, lengths, total + 1))
    if bounds[-1] != total:
        raise InputError(f"{name} add up to {bounds[-1]}, not {total}")
    return bounds


def checked_numbers(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    """Return finite float64 numbers of this shape. A single number stands for all of them."""
    array = np.asarray(values, np.float64)
    if array.ndim and array.shape != shape:
        raise InputError(f"{name} must have shape {shape}, not {array.shape}")
    finite = np.isfinite(array)
    if not finite.all():
        place = np.argwhere(~finite)[0].tolist()
        raise InputError(f"{name}{place or ''} is {array[tuple(place)]}; it must be finite")
    return as_floats(array) if array.ndim else np.full(shape, array)
