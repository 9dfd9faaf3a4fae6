"""High moments by the FFT: the Taylor coefficients of E[exp(zF)], from its values on a circle.

One circle is accurate only for the orders whose terms are large on it. So circles are taken from
the highest order downward, each keeping the orders that pass a check of its error.
"""

import math
from collections.abc import Callable

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.algebra import algebra_of
from zengo.engine.generalised import Terms, expect
from zengo.engine.posterior import Posterior

_WORST_CONDITION = 2500  # How far a circle's values may exceed a coefficient that is read off it.
_PLANNED_LOSS = math.log(30)  # How far below its best radius the highest order is placed.
_LADDER = np.arange(-6, 18) * (math.log(2) / 2)  # Trial log radii, in units of 1 / rms(F).
_RADII = np.linspace(_LADDER[0], _LADDER[-1], 12 * len(_LADDER))


def fill_high_orders(posterior: Posterior, terms: Terms, table: Array, lowest: int) -> int:
    """Fill the table's last axis, which is the last function's, from the top down to `lowest`.

    Orders 0 to 2 must be there already. Gives the highest order that is still to be filled.
    """
    batch, *sizes, count = table.shape
    rms = np.sqrt(np.maximum(table.reshape(batch, -1, count)[:, 0, 2], 0))
    constant = rms == 0  # F is 0, and so are its moments.
    rms[constant], top = 1, int(count) - 1

    def evaluate(terms: Terms, sizes: list[int], points: Array, radii: Array) -> Array:
        algebra = algebra_of(sizes, np.stack([points.real, points.imag]))
        parts = expect(posterior, terms, algebra, radii).reshape(batch, -1, 2, len(points))
        return np.asarray(parts[:, :, 0] + 1j * parts[:, :, 1])

    with np.errstate(all="ignore"):  # Radii that overflow are simply not chosen.
        rungs = np.exp(_LADDER - _LADDER[-1])
        ends = evaluate(terms.take([-1]), [], np.append(rungs, -rungs), np.exp(_LADDER[-1]) / rms)
        ends[constant] = np.tile(np.cosh(np.exp(_LADDER)), 2)
        growth = _interpolated(np.log(ends.real.reshape(batch, 2, -1).mean(axis=1)))
        while top > lowest:
            circle = _read_circle(lambda z, r: evaluate(terms, sizes, z, r / rms), growth, top)
            coefficients, accurate, log_radii = circle
            accurate[constant], coefficients[constant] = True, 0
            failed = np.flatnonzero(~accurate.all(axis=(0, 1)))
            low = max(int(failed.max(initial=0)), lowest) + 1
            if low > top:
                break
            orders = np.arange(low, top + 1)
            logs = [math.lgamma(n + 1) for n in orders] - np.outer(log_radii - np.log(rms), orders)
            moments = coefficients[..., low : top + 1] * np.exp(logs)[:, None]
            table[..., low : top + 1] = moments.reshape(batch, *sizes, -1)
            top = low - 1
    return top


def with_neighbours(sizes: Array) -> Array:
    """An odd moment may vanish, so it is judged on the scale of the two beside it."""
    roots, scale = np.sqrt(sizes), sizes.copy()
    scale[..., 1:-1] = np.maximum(sizes[..., 1:-1], roots[..., :-2] * roots[..., 2:])
    if sizes.shape[-1] > 4:  # The last has only one neighbour, so the trend below it stands in.
        scale[..., -1] = np.fmax(sizes[..., -1], sizes[..., -2] * roots[..., -2] / roots[..., -4])
    return scale


def _interpolated(growth: Array) -> Array:
    """log E[cosh(rF)] from the ladder to the finer radii; its own log is nearly straight."""
    logs = np.log(np.where(growth > 0, growth, np.inf))
    fine = np.exp([np.interp(_RADII, _LADDER, row) for row in logs])
    return np.where(np.isnan(fine), np.inf, fine)


def _read_circle(
    evaluate: Callable[[Array, Array], Array], growth: Array, top: int
) -> tuple[Array, Array, Array]:
    """Terms E[(rF)^n] / n! up to `top`, which of them are accurate, and each log r."""
    conditions = growth - top * _RADII
    chosen = (conditions <= conditions.min(axis=1, keepdims=True) + _PLANNED_LOSS).argmax(axis=1)
    log_radii, size = _RADII[chosen], 16 * math.ceil((top + 6 * math.sqrt(top) + 8) / 16)
    # The points are symmetric about the real axis, so only the upper half is evaluated.
    upper = evaluate(np.exp(1j * np.pi * np.arange(1, size, 2) / size), np.exp(log_radii))
    spectrum = np.fft.fft(np.concatenate([upper, upper[..., ::-1].conj()], axis=-1))
    orders = np.arange(top + 2)
    terms = (spectrum[..., : top + 2] * np.exp(-1j * np.pi * orders / size)).real / size

    # Term n + size folds onto term n, and Cauchy's estimate bounds it.
    folded = (orders + size)[:, None]
    bounds = np.array([(row - folded * _RADII[::4]).min(axis=1) for row in growth[:, ::4]])
    own = growth[np.arange(len(growth)), chosen]
    aliasing = np.exp(bounds + np.outer(log_radii, folded) - own[:, None])[:, None]
    noise = np.abs(upper).max(axis=-1, keepdims=True) * (1 + aliasing / 1e-15)
    scale = with_neighbours(np.abs(terms))
    accurate = (noise <= _WORST_CONDITION * scale) & np.isfinite(noise)
    return terms[..., :-1], accurate[..., :-1], log_radii
