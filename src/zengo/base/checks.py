"""Checks on the single values that users give.

Each check takes the argument's name and its value. It returns the value, or raises an `InputError`
that names the argument, what it may be and what it was.
"""

import math
import sys
from collections.abc import Iterable
from numbers import Integral, Real
from typing import Any

from zengo.base.errors import InputError


def checked_choice(name: str, value: str, *choices: str) -> str:
    """Return a value that is one of the choices."""
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return value


def checked_count(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """Return a whole number from `least` to `most`, capped at what a kernel's integers hold."""
    upper_limit = math.inf if most is None else most
    if not (isinstance(value, Integral) and least <= int(value) <= upper_limit):
        limits = f"at least {least}" if most is None else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number, {limits}, not {value!r}")
    return min(int(value), sys.maxsize)


def checked_positive(name: str, value: Any) -> float:
    """Return a finite number above 0."""
    if not (isinstance(value, Real) and 0 < float(value) < math.inf):
        raise InputError(f"{name} must be a number above 0, not {value!r}")
    return float(value)


def checked_non_negative(name: str, value: Any) -> float:
    """Return a finite number that is 0 or more."""
    if not (isinstance(value, Real) and 0 <= float(value) < math.inf):
        raise InputError(f"{name} must be a finite number, at least 0, not {value!r}")
    return float(value)


def checked_fraction(name: str, value: Any) -> float:
    """Return a number from 0 to below 1."""
    if not (isinstance(value, Real) and 0 <= float(value) < 1):
        raise InputError(f"{name} must be from 0 to below 1, not {value!r}")
    return float(value)


def checked_names(name: str, value: Any) -> tuple[str, ...]:
    """Return names that were given as a list, or as one string with commas between them."""
    if isinstance(value, str):
        entries: Iterable[Any] = value.split(",")
    elif isinstance(value, Iterable):
        entries = value
    else:
        entries = [value]
    names = tuple(str(entry).strip() for entry in entries)
    if not all(names):
        raise InputError(f"the list {value!r} has an empty entry")
    return names


def listed_names(names: str | Iterable[str]) -> list[str]:
    """Return an argument that is one name or several as a list."""
    return [names] if isinstance(names, str) else list(names)
