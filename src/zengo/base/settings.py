"""Checks on the settings that users give."""

import math
import os
from collections.abc import Mapping
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, TypeVar

from zengo.base.errors import InputError

T = TypeVar("T")


def settings_of(kind: type[T], given: Mapping[str, Any], owner: str) -> T:
    """A dataclass of settings, from keywords that must all be among its fields."""
    known = {field.name for field in fields(kind)}  # type: ignore[arg-type]
    for name in sorted(given.keys() - known):
        raise InputError(f"{owner} has no option {name}; it has {', '.join(sorted(known))}")
    return kind(**given)


def keep_as_text(settings: object, *names: str) -> None:
    """Paths become strings, as a model file holds them."""
    for name in names:
        if (path := getattr(settings, name)) is not None:
            object.__setattr__(settings, name, os.fspath(path))


def require_counts(settings: object, **limits: tuple[int, float]) -> None:
    """Each named setting is None or a whole number from its least to its most."""
    for name, (least, most) in limits.items():
        value = getattr(settings, name)
        if value is not None and not (isinstance(value, Integral) and least <= int(value) <= most):
            span = f"at least {least}" if most == math.inf else f"from {least} to {most:,}"
            raise InputError(f"{name} must be a whole number, {span}, not {value!r}")


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        if value is not None and not (isinstance(value, Real) and 0 < float(value) < math.inf):
            raise InputError(f"{name} must be a number above 0, not {value!r}")


def require_fractions(settings: object, *names: str) -> None:
    for name in names:
        value = getattr(settings, name)
        if value is not None and not (isinstance(value, Real) and 0 <= float(value) < 1):
            raise InputError(f"{name} must be from 0 to below 1, not {value!r}")
