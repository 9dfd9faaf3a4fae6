"""Moments and exact distributions of additive functions on one `Graph`, with their gradients."""

import math
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.engine.algebra import algebra_of
from zengo.engine.fourier import fill_high_orders, with_neighbours
from zengo.engine.generalised import Terms, centred, differentiate, expect
from zengo.engine.posterior import Posterior

HIGHEST_ORDER = 1024
MOST_MOMENTS = 2**16
#: Past these orders the FFT is faster: for f on nodes only, and on edges too.
_CROSSOVER = 20, 12
_ALWAYS_ACCURATE = 10  # Up to this order, terms of opposite sign cost the direct method little.

Gradients = tuple[Array, Array] | None


def check_orders(orders: list[int]) -> None:
    if max(orders) > HIGHEST_ORDER:
        raise InputError(f"order {max(orders)} is past the limit of {HIGHEST_ORDER}")
    if (size := math.prod(order + 1 for order in orders)) > MOST_MOMENTS:
        raise InputError(f"a table of {size:,} moments is past the limit of {MOST_MOMENTS:,}")


def moments(
    posterior: Posterior,
    terms: Terms,
    orders: list[int],
    central: bool,
    method: str,
    weights: Array | None,
) -> tuple[Array, Gradients]:
    """A table for each structure, and the gradient of Σ weights · tables."""
    # A function of one sign has nothing to cancel, unless its mean is to be taken out.
    chosen = [f for f in range(len(orders)) if central or _has_both_signs(terms, f)]
    terms = centred(posterior, terms, chosen, keep_mean=not central)
    top = max(orders)
    if (method == "fft" and top > 2) or (
        method == "auto" and top > _CROSSOVER[len(terms.links) > 0]
    ):
        table = _transformed(posterior, terms, orders, 2 if method == "fft" else _ALWAYS_ACCURATE)
    else:
        table = direct(posterior, terms, orders)
        if _direct_error(posterior, terms, table) > 1e-11:
            table = _transformed(posterior, terms, orders, 2)
    if not np.isfinite(table).all():
        raise InputError("the moments overflow float64; scale the function down")
    axes = [axis for axis, order in enumerate(orders) if central and order]
    firsts: list[Any] = [
        (slice(None), *(int(axis == a) for a in range(len(orders)))) for axis in axes
    ]
    for first in firsts:
        table[first] = 0
    if weights is None:
        return table, None

    if _direct_error(posterior, terms, table) > 1e-7:
        raise InputError("at this order the gradient is lost to rounding; ask for a lower one")
    # The mean moves too: d E[(F - μ)^n] has the further term -n E[(F - μ)^(n-1)] dμ.
    adjusted = weights.copy()
    for axis, first in zip(axes, firsts, strict=True):
        lower, upper = (np.moveaxis(each, axis + 1, -1) for each in (table, weights))
        slopes = upper[..., 1:] * lower[..., :-1] * np.arange(1, orders[axis] + 1)
        adjusted[first] -= slopes.reshape(len(table), -1).sum(axis=1)
    return table, moment_gradients(posterior, terms, table, adjusted)


def direct(posterior: Posterior, terms: Terms, orders: list[int]) -> Array:
    sizes = [order + 1 for order in orders]
    table = expect(posterior, terms, algebra_of(sizes))
    return np.asarray(table / table[:, :1]).reshape(-1, *sizes)


def moment_gradients(
    posterior: Posterior, terms: Terms, table: Array, weights: Array
) -> tuple[Array, Array]:
    """d E[h] = E[(h - E[h]) · uses], for the polynomial h whose coefficients are the weights."""
    coefficients = weights.reshape(len(table), -1).copy()
    coefficients[:, 0] -= (coefficients * table.reshape(coefficients.shape)).sum(axis=1)
    return differentiate(posterior, terms, algebra_of(list(table.shape[1:])), coefficients)


def distribution(
    posterior: Posterior, terms: Terms, largest: int, weights: Array | None
) -> tuple[Array, Gradients]:
    """P(F = 0) to P(F = largest). Only sums of positive terms occur, so tails are accurate."""
    algebra = algebra_of([largest + 1], counting=True)
    table = expect(posterior, terms, algebra)
    if weights is None:
        return table, None
    surprises = weights - (weights * table).sum(axis=1, keepdims=True)
    return table, differentiate(posterior, terms, algebra, surprises)


def _direct_error(posterior: Posterior, terms: Terms, table: Array) -> float:
    """The direct method's relative error in this table, judged by running it on scaled functions.

    The binomial theorem cancels where a sum and its next term differ in sign, which at high orders
    can cost every digit if their distributions are skewed. Scaling changes only the rounding.
    """
    orders = [size - 1 for size in table.shape[1:]]
    if max(orders) <= _ALWAYS_ACCURATE or not any(
        _has_both_signs(terms, f) for f in range(len(orders))
    ):
        return 0.0
    again = direct(posterior, Terms(*(0.99 * part for part in terms)), orders)
    with np.errstate(all="ignore"):
        gaps = np.abs(again / 0.99 ** np.indices(table.shape[1:]).sum(axis=0) - table)
        scale = np.abs(table)
        for axis in range(1, table.ndim):
            scale = np.moveaxis(with_neighbours(np.moveaxis(scale, axis, -1)), -1, axis)
        return float(np.where(gaps > 0, gaps / scale, 0).max(initial=0))


def _has_both_signs(terms: Terms, f: int) -> bool:
    parts = [part[..., f] for part in terms]
    return any((part > 0).any() for part in parts) and any((part < 0).any() for part in parts)


def _transformed(posterior: Posterior, terms: Terms, orders: list[int], lowest: int) -> Array:
    """The function of highest order by FFT, and directly whatever orders that leaves."""
    axis = int(np.argmax(orders))
    others = [f for f in range(len(orders)) if f != axis]
    terms, lower = terms.take([*others, axis]), [orders[f] for f in others]
    known = direct(posterior, terms, [*lower, lowest])
    table = np.zeros((*known.shape[:-1], orders[axis] + 1))
    table[..., : lowest + 1] = known
    if (rest := fill_high_orders(posterior, terms, table, lowest)) > lowest:
        table[..., : rest + 1] = direct(posterior, terms, [*lower, rest])
    return np.ascontiguousarray(np.moveaxis(table, -1, axis + 1))
