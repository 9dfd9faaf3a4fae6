"""High moments by the FFT: the Taylor coefficients of E[exp(zF)], from its values on a circle.

On the circle of radius r::

    E[exp(r·e^(iθ)·F)] = Σ_n term[n] · e^(inθ),    where term[n] = r^n · E[F^n] / n!

So the discrete Fourier transform of its values at N evenly spaced angles gives the terms, with two
kinds of error:

- Rounding, which is relative to the largest value on the circle. That is about the growth
  M(r) = E[cosh(rF)], so term n is most accurate at the radius that minimises M(r) / r^n.
- Aliasing, since term n + N folds onto term n. By Cauchy's estimate, term m is at most about
  M(R) · (r / R)^m for any radius R.

One circle is thus accurate only for the orders whose terms are large on it. Circles are taken from
the highest order downward, and each keeps the orders that pass a check of both errors.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.functions import GraphFunctions
from zengo.engine.moments.algebra import fourier_algebra
from zengo.engine.recursions import Recursions

#: The moments up to this order must be known beforehand. They give the unit of the radii.
ORDERS_NEEDED = 2

_ROUNDING_ERROR = 1e-15  # Relative to the largest value on a circle.
_WORST_CONDITION = 2500  # How far a circle's values may exceed a term that is read off it.
#: The highest order gives up this much accuracy for a smaller circle, which serves more orders.
_PLANNED_LOG_LOSS = math.log(30)
_ANGLE_MULTIPLE = 16  # Half of the angles are evaluated, and those must fill whole vectors.

# Log radii, in units of 1 / rms(F). The growth is measured at the first, and interpolated to the
# second, from which circles are chosen. Cauchy's estimate tries only every few of those.
_MEASURED_LOG_RADII = np.arange(-6, 18) * (math.log(2) / 2)
_LOG_RADII = np.linspace(
    _MEASURED_LOG_RADII[0], _MEASURED_LOG_RADII[-1], 12 * len(_MEASURED_LOG_RADII)
)
_CAUCHY_STRIDE = 4


class _GeneratingFunction(NamedTuple):
    """E[(powers of the other functions) · exp(zF)], where F is the last function over its rms."""

    recursions: Recursions
    functions: GraphFunctions
    other_shape: list[int]  # Of the other functions' table of moments.
    rms: Array  # By structure.

    def evaluate(self, points: Array, radii: Array) -> Array:
        """Return its values at z = radius · point, shaped (structures, other moments, points)."""
        algebra = fourier_algebra(self.other_shape, points)
        elements = self.recursions.expected_elements(self.functions, algebra, radii / self.rms)
        parts = elements.reshape(len(self.rms), -1, 2, len(points))
        return np.asarray(parts[:, :, 0] + 1j * parts[:, :, 1])


class _Circle(NamedTuple):
    """What is read off one circle for each structure."""

    terms: Array  # Shaped (structures, other moments, orders).
    is_accurate: Array  # Shaped like the terms.
    log_radii: Array  # By structure.


def fill_high_orders(
    recursions: Recursions, functions: GraphFunctions, table: Array, known_order: int
) -> int:
    """Fill the table's last axis, the last function's, from the top down to above `known_order`.

    Return the highest order that was not filled in.
    """
    n_structures, *other_shape, n_orders = table.shape
    second_moments = table.reshape(n_structures, -1, n_orders)[:, 0, 2]
    rms = np.sqrt(np.maximum(second_moments, 0))
    is_zero = rms == 0  # F is 0 there, and so are its moments.
    rms[is_zero] = 1
    generating_function = _GeneratingFunction(recursions, functions, other_shape, rms)

    highest = int(n_orders) - 1
    with np.errstate(all="ignore"):  # Radii that overflow are simply not chosen.
        log_growth = _log_growth(generating_function, is_zero)
        while highest > known_order:
            circle = _read_circle(generating_function, log_growth, highest)
            circle.is_accurate[is_zero] = True
            circle.terms[is_zero] = 0
            failed_orders = np.flatnonzero(~circle.is_accurate.all(axis=(0, 1)))
            lowest = max(int(failed_orders.max(initial=0)), known_order) + 1
            if lowest > highest:
                break

            # E[F^n] = term[n] · n! / r^n
            orders = np.arange(lowest, highest + 1)
            log_factorials = np.array([math.lgamma(n + 1) for n in orders])
            log_factors = log_factorials - np.outer(circle.log_radii - np.log(rms), orders)
            moments = circle.terms[..., lowest : highest + 1] * np.exp(log_factors)[:, None]
            table[..., lowest : highest + 1] = moments.reshape(n_structures, *other_shape, -1)
            highest = lowest - 1
    return highest


def moment_scales(magnitudes: Array) -> Array:
    """Return the scale on which to judge each moment's error. The last axis is the order.

    An odd moment may vanish, so each is raised to the geometric mean of the two beside it.
    """
    roots = np.sqrt(magnitudes)
    scales = magnitudes.copy()
    scales[..., 1:-1] = np.maximum(magnitudes[..., 1:-1], roots[..., :-2] * roots[..., 2:])
    if magnitudes.shape[-1] > 4:
        # The last has only one neighbour, so the trend below it stands in for the other.
        extrapolated = magnitudes[..., -2] * roots[..., -2] / roots[..., -4]
        scales[..., -1] = np.fmax(magnitudes[..., -1], extrapolated)
    return scales


def _log_growth(generating_function: _GeneratingFunction, is_zero: Array) -> Array:
    """Return log E[cosh(rF)] for each structure at each of `_LOG_RADII`; inf if it overflows."""
    last_alone = generating_function._replace(
        functions=generating_function.functions.take([-1]), other_shape=[]
    )
    points = np.exp(_MEASURED_LOG_RADII - _MEASURED_LOG_RADII[-1])
    values = last_alone.evaluate(np.append(points, -points), np.exp(_MEASURED_LOG_RADII[-1]))
    # Where F is 0, the growth of F = ±1 stands in, so that some circle is chosen.
    values[is_zero] = np.tile(np.cosh(np.exp(_MEASURED_LOG_RADII)), 2)
    measured = np.log(values.real.reshape(len(is_zero), 2, -1).mean(axis=1))

    # The logarithm of the log growth is nearly straight in the log radius, so it interpolates well.
    log_measured = np.log(np.where(measured > 0, measured, np.inf))
    interpolated = np.exp([np.interp(_LOG_RADII, _MEASURED_LOG_RADII, row) for row in log_measured])
    return np.where(np.isnan(interpolated), np.inf, interpolated)


def _read_circle(
    generating_function: _GeneratingFunction, log_growth: Array, order: int
) -> _Circle:
    """Return the terms up to an order, from the smallest circle that suits that order."""
    log_conditions = log_growth - order * _LOG_RADII
    is_suitable = log_conditions <= log_conditions.min(axis=1, keepdims=True) + _PLANNED_LOG_LOSS
    chosen = is_suitable.argmax(axis=1)
    log_radii = _LOG_RADII[chosen]

    # The terms fall off like a Poisson distribution's, so those six deviations on hardly alias.
    angles_needed = order + 6 * math.sqrt(order) + 8
    n_angles = _ANGLE_MULTIPLE * math.ceil(angles_needed / _ANGLE_MULTIPLE)
    # The angles start half a step from the real axis. The lower half's values are conjugates.
    upper_points = np.exp(1j * np.pi * np.arange(1, n_angles, 2) / n_angles)
    upper_values = generating_function.evaluate(upper_points, np.exp(log_radii))
    spectrum = np.fft.fft(np.concatenate([upper_values, upper_values[..., ::-1].conj()], axis=-1))
    orders = np.arange(order + 2)  # One more is read, as a neighbour for `moment_scales`.
    half_step_back = np.exp(-1j * np.pi * orders / n_angles)
    terms = (spectrum[..., : order + 2] * half_step_back).real / n_angles

    aliasing = _relative_aliasing(log_growth, chosen, orders + n_angles)[:, None]
    largest_values = np.abs(upper_values).max(axis=-1, keepdims=True)
    errors = largest_values * (1 + aliasing / _ROUNDING_ERROR)  # In units of the rounding error.
    is_accurate = (errors <= _WORST_CONDITION * moment_scales(np.abs(terms))) & np.isfinite(errors)
    return _Circle(terms[..., :-1], is_accurate[..., :-1], log_radii)


def _relative_aliasing(log_growth: Array, chosen: Array, folded_orders: Array) -> Array:
    """Return Cauchy's bound on the terms of these orders, over the growth on the chosen circles."""
    log_powers = folded_orders[:, None] * _LOG_RADII[::_CAUCHY_STRIDE]
    log_bounds = np.array(
        [(row - log_powers).min(axis=1) for row in log_growth[:, ::_CAUCHY_STRIDE]]
    )
    log_terms = log_bounds + np.outer(_LOG_RADII[chosen], folded_orders)
    chosen_log_growth = log_growth[np.arange(len(log_growth)), chosen]
    return np.asarray(np.exp(log_terms - chosen_log_growth[:, None]))
