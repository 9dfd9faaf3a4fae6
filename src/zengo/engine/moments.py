"""Moments and exact distributions of additive functions on one `Graph`, with their gradients."""

import math
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.engine.algebra import algebra_of
from zengo.engine.fourier import fill_high_orders
from zengo.engine.generalised import Terms, centred, differentiate, expect
from zengo.engine.posterior import Posterior

HIGHEST_ORDER = 1024
MOST_MOMENTS = 2**16
#: Up to these orders the direct recursion is faster: for f on nodes only, and on edges too.
_DIRECT_UP_TO = 48, 32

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
    lowest = 2 if method == "fft" else _DIRECT_UP_TO[len(terms.links) > 0]
    if method == "direct" or max(orders) <= lowest:
        table = direct(posterior, terms, orders)
    else:
        table = _transformed(posterior, terms, orders, lowest if method == "fft" else lowest // 2)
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
