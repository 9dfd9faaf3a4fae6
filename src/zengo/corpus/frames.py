"""Real-valued input: a frame is a row of numbers for one position of a sequence."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings

#: About so many values of a column are enough to tell whether it holds numbers.
_SAMPLE_VALUES = 1000


def is_frames(tokens: Any) -> bool:
    """Tell whether a sequence is of rows of numbers, or of single ones that are not whole."""
    first = next(iter(tokens), "")
    if isinstance(first, str):
        return False
    if hasattr(first, "tolist"):  # It is NumPy's or PyTorch's, and PyTorch may not be installed.
        first = first.tolist()
    if isinstance(first, list | tuple):
        return bool(first) and isinstance(first[0], Real)
    # pandas leaves NaN in place of a word such as "null".
    return isinstance(first, Real) and not isinstance(first, Integral) and not math.isnan(first)


def checked_frames(rows: Any) -> Array:
    """Return finite float64 frames, shaped (positions, width)."""
    is_tensor = hasattr(rows, "detach")
    try:
        frames = np.asarray(rows.tolist() if is_tensor else rows, np.float64)
    except (ValueError, TypeError, OverflowError):
        raise InputError("frames must be rows of numbers, all of one width") from None
    if frames.ndim > 2:
        raise InputError(f"frames must be a matrix, not of shape {frames.shape}")
    frames = frames.reshape(len(frames), -1)
    is_finite = np.isfinite(frames).all(axis=1)
    if not is_finite.all():
        raise InputError(f"frame {np.argmin(is_finite)} has a value that is missing or infinite")
    return frames


def stacked_frames(
    by_number: Mapping[int, Array | None], place: Callable[[int], str]
) -> Array | None:
    """Return several arrays of frames as one, or None if each is None, which stands for words.

    They must all have one width. `place` names one of them by its number, for a message.
    """
    present = [frames for frames in by_number.values() if frames is not None]
    if not present:
        return None
    width = present[0].shape[1]
    for number, frames in by_number.items():
        if frames is None or frames.shape[1] != width:
            misfit = "words" if frames is None else f"frames of width {frames.shape[1]}"
            raise InputError(f"{place(number)}: {misfit}, among frames of width {width}")
    return np.concatenate(present)


def look_like_frames(columns: Sequence[Strings]) -> bool:
    """Tell whether columns of text are mostly numbers.

    One column of whole numbers could as well be words, and is read as such.
    """
    for column in columns:
        step = column.size // _SAMPLE_VALUES + 1
        values = _as_numbers(column.take(slice(None, None, step)))
        numbers = values[np.isfinite(values)]
        if 2 * len(numbers) <= len(values):
            return False
        if len(columns) == 1 and not (numbers % 1).any():
            return False
    return True


def frames_in(columns: Sequence[Strings], place: Callable[[int], str]) -> Array:
    """Return columns of text as frames, shaped (tokens, columns). `place` names a token."""
    frames = np.stack([_as_numbers(column) for column in columns], axis=1)
    faults = np.argwhere(~np.isfinite(frames))
    if len(faults):
        token, column = faults[0]
        raise InputError(f"{place(token)}: {columns[column].text(token)!r} is not a finite number")
    return frames


def _as_numbers(column: Strings) -> Array:
    texts, ids = column.distinct()
    numbers = np.array([_as_number(text) for text in texts.tolist()])
    return np.asarray(numbers[ids])


def _as_number(text: str) -> float:
    """Return the number that a text spells, or else NaN. A comma may be the decimal mark."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        return np.nan
