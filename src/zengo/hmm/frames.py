"""Users' frames, checked."""

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import as_floats, checked_bounds
from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.jit import kernel

_LARGEST = 1e150  # Squares must not overflow.


def checked_matrix(X: ArrayLike, width: int | None = None) -> Array:
    """A vector is one column, unless the model has more: then it is one frame."""
    try:
        frames = as_floats(
            np.where(X.mask, np.nan, X.data) if isinstance(X, np.ma.MaskedArray) else X
        )
    except (ValueError, TypeError) as error:
        raise InputError(
            f"X must be a matrix of numbers, its sequences stacked ({error})"
        ) from None
    if frames.ndim == 1:
        frames = frames.reshape(-1, width if width and len(frames) in (0, width) else 1)
    if frames.ndim != 2 or not frames.shape[1] or width not in (None, frames.shape[1]):
        raise InputError(f"X must have shape (frames, {width or 'dimensions'}), not {frames.shape}")
    if _count_huge(frames.ravel()):
        row = int(np.argmax((np.abs(frames) > _LARGEST).any(axis=1)))
        raise InputError(f"row {row} has a value that is infinite, or beyond {_LARGEST:g}")
    return frames


def checked_counts(X: ArrayLike, width: int | None = None) -> Array:
    frames = checked_matrix(X, width)
    for row in np.flatnonzero(((frames < 0) | (frames > np.floor(frames))).any(axis=1)):
        raise InputError(f"row {row} has a value that is negative or not a whole number")
    return frames


def sequence_bounds(lengths: ArrayLike | None, frames: int) -> Array:
    """Return the sequences' bounds. As in hmmlearn, the length of the only one may stand alone."""
    return checked_bounds(np.atleast_1d(lengths) if np.isscalar(lengths) else lengths, frames)


@kernel
def _count_huge(values: Array) -> int:
    count = 0
    for i in range(len(values)):
        count += abs(values[i]) > _LARGEST
    return count
