"""Ragged data is one flat array and its bounds: piece i is `flat[bounds[i]:bounds[i + 1]]`."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
T = TypeVar("T")


def bounds_of(lengths: ArrayLike) -> Array:
    lengths = np.asarray(lengths, np.int64)
    bounds = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=bounds[1:])
    return bounds


def join_bounds(parts: Iterable[Array]) -> Array:
    """The bounds of several batches of pieces, laid end to end."""
    return bounds_of(np.concatenate([np.diff(part) for part in parts]))


def owners(bounds: Array) -> Array:
    """The piece that each element belongs to."""
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def locate_all(bounds: Array, elements: Array) -> Array:
    """The piece that each of these elements belongs to."""
    return np.searchsorted(bounds, elements, "right") - 1


def locate(bounds: Array, element: int) -> tuple[int, int]:
    """An element's piece, and its position there."""
    piece = int(locate_all(bounds, np.asarray(element)))
    return piece, int(element - bounds[piece])


def edges(bounds: Array) -> tuple[Array, Array]:
    """The first and the last element of each piece that is not empty."""
    filled = bounds[1:] > bounds[:-1]
    return bounds[:-1][filled], bounds[1:][filled] - 1


def followers(bounds: Array) -> Array:
    """The elements that come after another in their piece."""
    follows = np.ones(bounds[-1], bool)
    follows[edges(bounds)[0]] = False
    return np.flatnonzero(follows)


def ranges(starts: Array, lengths: Array) -> Array:
    """`arange(start, start + length)` for each pair, joined."""
    bounds = bounds_of(lengths)
    return np.asarray(np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1]))


def take_pieces(bounds: Array, chosen: Array) -> tuple[Array, Array]:
    """The chosen pieces' bounds once they are laid end to end, and their elements."""
    lengths = bounds[chosen + 1] - bounds[chosen]
    return bounds_of(lengths), ranges(bounds[chosen], lengths)


def sums(flat: Array, bounds: Array) -> Array:
    """The sum of each piece."""
    totals = np.zeros((len(bounds) - 1, *flat.shape[1:]))
    filled = bounds[1:] > bounds[:-1]
    totals[filled] = np.add.reduceat(flat, bounds[:-1][filled])
    return totals


def pieces(flat: list[T], bounds: Array) -> list[list[T]]:
    return [flat[start:end] for start, end in pairwise(bounds.tolist())]


def grown(array: Array, size: int) -> Array:
    """The array with room for `size` elements, doubled so that repeated growth stays linear."""
    if size <= len(array):
        return array
    larger = np.empty(max(size, 2 * len(array)), array.dtype)
    larger[: len(array)] = array
    return larger
