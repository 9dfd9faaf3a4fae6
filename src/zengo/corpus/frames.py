"""Real-valued input: a row of numbers for each position."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings


def is_frames(tokens: Any) -> bool:
    """Whether a sequence is of rows of numbers, or of single ones that are not whole."""
    first = next(iter(tokens), "")
    if isinstance(first, str):
        return False
    if hasattr(first, "tolist"):
        first = first.tolist()
    if isinstance(first, list | tuple):
        return bool(first) and isinstance(first[0], Real)
    # pandas leaves NaN in place of a word such as "null".
    return isinstance(first, Real) and not isinstance(first, Integral) and first == first


def checked_frames(rows: Any) -> Array:
    try:
        frames = np.asarray(rows.tolist() if hasattr(rows, "detach") else rows, np.float64)
    except (ValueError, TypeError, OverflowError):
        raise InputError("frames must be rows of numbers, all of one width") from None
    if frames.ndim > 2:
        raise InputError(f"frames must be a matrix, not of shape {frames.shape}")
    frames = frames.reshape(len(frames), -1)
    for position in np.flatnonzero(~np.isfinite(frames).all(axis=1)):
        raise InputError(f"frame {position} has a value that is missing or infinite")
    return frames


def stacked_frames(parts: Mapping[int, Array | None], name: Callable[[int], str]) -> Array | None:
    """Numbered parts, which must all be frames of one width, or none of them."""
    present = [frames for frames in parts.values() if frames is not None]
    if not present:
        return None
    width = present[0].shape[1]
    for number, frames in parts.items():
        if frames is None or frames.shape[1] != width:
            found = "words" if frames is None else f"frames of width {frames.shape[1]}"
            raise InputError(f"{name(number)}: {found}, among frames of width {width}")
    return np.concatenate(present)


def _numbers(column: Strings) -> Array:
    """NaN for text that is no number. A comma may be the decimal mark."""

    def number(text: str) -> float:
        try:
            return float(text.replace(",", "."))
        except ValueError:
            return np.nan

    texts, ids = column.distinct()
    return np.asarray(np.array([*map(number, texts.tolist())])[ids])


def look_like_frames(columns: Sequence[Strings]) -> bool:
    """One column of whole numbers could as well be words, and is read as such."""
    for column in columns:
        values = _numbers(column.take(slice(None, None, column.size // 1000 + 1)))
        known = values[np.isfinite(values)]
        if 2 * len(known) <= len(values) or (len(columns) == 1 and not (known % 1).any()):
            return False
    return True


def frames_in(columns: Sequence[Strings], place: Callable[[int], str]) -> Array:
    frames = np.stack([_numbers(column) for column in columns], axis=1)
    for token, column in np.argwhere(~np.isfinite(frames)):
        raise InputError(f"{place(token)}: {columns[column].text(token)!r} is not a finite number")
    return frames
