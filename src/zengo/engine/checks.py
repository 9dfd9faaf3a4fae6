"""Checks at the engine's door. Kernels trust whatever has passed them."""

from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError


def checked_scores(name: str, values: ArrayLike, *shapes: tuple[int, ...]) -> Array:
    """Float64 log weights, of one of the shapes if any are given."""
    array = np.require(values, np.float64, ["C", "A", "W", "E"])
    if shapes and array.shape not in shapes:
        wanted = " or ".join(map(str, shapes))
        raise InputError(f"{name} must have shape {wanted}, not {array.shape}")
    if not array.max(initial=0) < np.inf:
        place = np.argwhere(~(array < np.inf))[0].tolist()
        raise InputError(f"{name}{place} is {array[tuple(place)]}; scores must be finite or -inf")
    return array


def checked_indices(name: str, values: ArrayLike, limit: int) -> Array:
    """A flat array of whole numbers from 0 to limit - 1."""
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a flat sequence of integers")
    if array.size and not 0 <= array.min() <= array.max() < limit:
        place = np.flatnonzero((array < 0) | (array >= limit))[0]
        raise InputError(f"{name}[{place}] is {array[place]}, outside 0 to {limit - 1}")
    return array.astype(np.int64)


def checked_bounds(lengths: ArrayLike | None, total: int) -> Array:
    if lengths is None:
        return np.array([0, total])
    bounds = bounds_of(checked_indices("lengths", lengths, total + 1))
    if bounds[-1] != total:
        raise InputError(f"lengths add up to {bounds[-1]}, but scores has {total} rows")
    return bounds


def checked_count(name: str, value: int, least: int) -> int:
    if not isinstance(value, Integral) or value < least:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}")
    return min(int(value), np.iinfo(np.int64).max)
