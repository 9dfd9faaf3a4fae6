"""Keeping infinities and NaN out of JSON, which has no way to write them."""

import math
from typing import Any


def with_finite_numbers(value: Any) -> Any:
    """Return a copy of nested lists and dicts in which a number that is not finite is None."""
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: with_finite_numbers(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [with_finite_numbers(item) for item in value]
    return value
