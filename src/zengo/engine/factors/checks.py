"""Checks on the arguments of a `FactorGraph`. They look at all the factors at once, for speed."""

from collections.abc import Iterable, Set
from itertools import chain
from numbers import Integral
from typing import Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_indices, checked_scores
from zengo.base.arrays import Array, bounds_of, segment_ids
from zengo.base.errors import InputError

#: The most values that all the variables may have together.
MOST_VALUES = 2**27


class CheckedFactors(NamedTuple):
    """A user's factors, laid end to end."""

    scope_bounds: Array
    variables: Array
    shapes: list[tuple[int, ...]]
    scores: Array


def checked_sizes(sizes: ArrayLike) -> Array:
    """Return each variable's number of values."""
    checked = checked_indices("sizes", sizes, MOST_VALUES + 1)
    if not checked.all():
        raise InputError(f"sizes[{checked.argmin()}] is 0, but a variable needs a value")
    if checked.sum() > MOST_VALUES:
        raise InputError(f"sizes add up to {checked.sum():,}, past the limit of {MOST_VALUES:,}")
    return checked


def checked_factors(factors: Iterable[Any], sizes: Array) -> CheckedFactors:
    """Return the factors, or raise an `InputError` that names the first faulty one."""
    factors = list(factors)
    try:
        scopes = [scope for scope, _ in factors]
        tables = [np.asarray(table, np.float64) for _, table in factors]
        scope_bounds = bounds_of(list(map(len, scopes)))
        variables = checked_indices("variables", list(chain.from_iterable(scopes)), len(sizes))
    except (TypeError, ValueError):
        _raise_first_fault(factors, sizes)

    shapes = [table.shape for table in tables]
    scores = np.concatenate([[], *[table.ravel() for table in tables]])
    pairs = np.sort(segment_ids(scope_bounds) * len(sizes) + variables)
    is_sound = (
        np.diff(pairs).all()
        and not any(issubclass(kind, Set) for kind in set(map(type, scopes)))  # It has no order.
        and list(map(len, shapes)) == list(map(len, scopes))
        and list(chain.from_iterable(shapes)) == sizes[variables].tolist()
        and scores.max(initial=0) < np.inf
    )
    if not is_sound:
        _raise_first_fault(factors, sizes)
    return CheckedFactors(scope_bounds, variables, shapes, scores)


def _raise_first_fault(factors: list[Any], sizes: Array) -> NoReturn:
    for number, factor in enumerate(factors):
        try:
            _check_factor(factor, sizes)
        except InputError as error:
            raise InputError(f"factor {number}: {error}") from None
    raise InputError("the factors' variables must be integers of one type")


def _check_factor(factor: Any, sizes: Array) -> None:
    try:
        scope, table = factor
        variables = [scope[i] for i in range(len(scope))]
    except (TypeError, ValueError, LookupError):
        raise InputError(
            "it must be a pair of a tuple of variables and a table, such as ((0,), [0.5, 1.0])"
        ) from None
    for i, variable in enumerate(variables):
        if not (isinstance(variable, Integral) and 0 <= int(variable) < len(sizes)):
            raise InputError(
                f"there is no variable {variable!r}; they are numbered from 0 to {len(sizes) - 1}"
            )
        if variable in variables[:i]:
            raise InputError(f"it names variable {variable} twice")
    try:
        scores = np.asarray(table, np.float64)
    except (TypeError, ValueError):
        raise InputError("its table must be an array of numbers") from None
    checked_scores("its table", scores, tuple(sizes[np.array(variables, int)].tolist()))
