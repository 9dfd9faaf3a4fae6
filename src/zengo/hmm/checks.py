"""Checks on what users give an HMM: frames, lengths, known states and priors."""

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import as_floats, checked_bounds
from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.hmm.inference import UNKNOWN_STATE

#: The square of anything much larger would overflow.
_MAX_MAGNITUDE = 1e150


def checked_frames(X: ArrayLike, n_features: int | None = None) -> Array:
    """Return float64 frames, shaped (frames, features), with NaN for what is masked.

    A vector is one column, unless it has just `n_features` elements: then it is one frame.
    """
    try:
        if isinstance(X, np.ma.MaskedArray):
            X = np.where(X.mask, np.nan, X.data)
        frames = as_floats(X)
    except (ValueError, TypeError) as error:
        raise InputError(
            f"X must be a matrix of numbers, its sequences stacked ({error})"
        ) from None

    if frames.ndim == 1:
        if n_features and len(frames) in (0, n_features):
            frames = frames.reshape(-1, n_features)
        else:
            frames = frames.reshape(-1, 1)
    is_matrix = frames.ndim == 2 and frames.shape[1] > 0
    if not is_matrix or n_features not in (None, frames.shape[1]):
        columns = n_features or "dimensions"
        raise InputError(f"X must have shape (frames, {columns}), not {frames.shape}")

    if _count_huge(frames.ravel()):
        row = int(np.argmax((np.abs(frames) > _MAX_MAGNITUDE).any(axis=1)))
        raise InputError(f"row {row} has a value that is infinite, or beyond {_MAX_MAGNITUDE:g}")
    return frames


def checked_count_frames(X: ArrayLike, n_features: int | None = None) -> Array:
    """Return frames as `checked_frames` does. Each value must be a whole number from 0, or NaN."""
    frames = checked_frames(X, n_features)
    is_wrong = (frames < 0) | (frames > np.floor(frames))
    if is_wrong.any():
        row = int(np.argmax(is_wrong.any(axis=1)))
        raise InputError(f"row {row} has a value that is negative or not a whole number")
    return frames


def sequence_bounds(lengths: ArrayLike | None, n_frames: int) -> Array:
    """Return the sequences' bounds. As in hmmlearn, the length of the only one may stand alone."""
    return checked_bounds(np.atleast_1d(lengths) if np.isscalar(lengths) else lengths, n_frames)


def checked_states(states: ArrayLike, n_frames: int, n_states: int) -> Array:
    """Return each frame's state, with `UNKNOWN_STATE` where the user gave that, None or NaN."""
    values = np.nan_to_num(np.array(states, float).ravel(), nan=UNKNOWN_STATE)
    if len(values) != n_frames:
        raise InputError(f"there are {len(values)} states for {n_frames} frames")
    is_wrong = (values % 1 != 0) | (values < UNKNOWN_STATE) | (values >= n_states)
    if is_wrong.any():
        row = int(np.argmax(is_wrong))
        raise InputError(f"states[{row}] is {values[row]:g}, not -1 or a state below {n_states}")
    return np.asarray(values, np.int64)


def checked_broadcast(
    name: str, value: ArrayLike | None, shape: tuple[int, ...], default: ArrayLike = 1.0
) -> Array:
    """Return finite numbers, such as a prior's, broadcast to a shape. None gives the default."""
    try:
        values = np.broadcast_to(np.asarray(default if value is None else value, float), shape)
    except ValueError:
        raise InputError(f"{name} must be a number, or fit the shape {shape}") from None
    if value is not None and not np.isfinite(value).all():
        raise InputError(f"{name} must be finite")
    return values


@kernel
def _count_huge(values: Array) -> int:
    count = 0
    for i in range(len(values)):
        count += abs(values[i]) > _MAX_MAGNITUDE  # With no branch, the loop is vectorised.
    return count
