"""Ragged data: one flat array, cut into segments by an array of bounds.

Segment i is `flat[bounds[i]:bounds[i + 1]]`. A corpus, for instance, has an element for each token
and a segment for each sentence. Segments may be empty.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
T = TypeVar("T")


def bounds_of(lengths: ArrayLike) -> Array:
    """Return the bounds of segments that have these lengths."""
    lengths = np.asarray(lengths, np.int64)
    bounds = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=bounds[1:])
    return bounds


def join_bounds(batches: Iterable[Array]) -> Array:
    """Return the bounds of several batches of segments that are laid end to end."""
    return bounds_of(np.concatenate([np.diff(bounds) for bounds in batches]))


def segment_ids(bounds: Array) -> Array:
    """Return the segment that each element belongs to."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def locate_all(bounds: Array, elements: Array) -> Array:
    """Return the segment that each of some elements belongs to."""
    return np.searchsorted(bounds, elements, "right") - 1


def locate(bounds: Array, element: int) -> tuple[int, int]:
    """Return an element's segment, and its position there."""
    segment = int(locate_all(bounds, np.asarray(element)))
    return segment, int(element - bounds[segment])


def segment_ends(bounds: Array) -> tuple[Array, Array]:
    """Return the first elements and the last elements of the segments that are not empty."""
    is_filled = bounds[1:] > bounds[:-1]
    return bounds[:-1][is_filled], bounds[1:][is_filled] - 1


def non_initial_elements(bounds: Array) -> Array:
    """Return the elements that come after another in their segment."""
    first_elements, _ = segment_ends(bounds)
    is_non_initial = np.ones(bounds[-1], bool)
    is_non_initial[first_elements] = False
    return np.flatnonzero(is_non_initial)


def joined_ranges(starts: Array, lengths: Array) -> Array:
    """Return `arange(start, start + length)` for each start and length, laid end to end."""
    bounds = bounds_of(lengths)
    shifts = np.repeat(starts - bounds[:-1], lengths)
    return np.asarray(shifts + np.arange(bounds[-1]))


def take_segments(bounds: Array, chosen: Array) -> tuple[Array, Array]:
    """Return the chosen segments' bounds once they are laid end to end, and their elements."""
    lengths = bounds[chosen + 1] - bounds[chosen]
    return bounds_of(lengths), joined_ranges(bounds[chosen], lengths)


def segment_sums(flat: Array, bounds: Array) -> Array:
    """Return the sum of each segment, along the first axis."""
    totals = np.zeros((len(bounds) - 1, *flat.shape[1:]))
    # `reduceat` would give an empty segment the next one's first element.
    is_filled = bounds[1:] > bounds[:-1]
    totals[is_filled] = np.add.reduceat(flat, bounds[:-1][is_filled])
    return totals


def split_list(flat: list[T], bounds: Array) -> list[list[T]]:
    """Return each segment of a flat list as a list of its own."""
    return [flat[start:end] for start, end in pairwise(bounds.tolist())]


def grown(array: Array, size: int) -> Array:
    """Return the array with room for `size` elements. Doubling keeps repeated growth linear."""
    if size <= len(array):
        return array
    larger = np.empty(max(size, 2 * len(array)), array.dtype)
    larger[: len(array)] = array
    return larger
