"""Tables of moments and of probabilities: which method makes them, and their gradients.

A table of moments has an axis for the structures and one for each function. Its entry [b, m, n] is
E[F^m G^n] in structure b. The direct method carries the whole table through the generalised forward
pass. The FFT is faster at high orders, and stays accurate where the direct method cancels.
"""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.engine.functions import GraphFunctions
from zengo.engine.moments.algebra import histogram_algebra, moment_algebra
from zengo.engine.moments.fourier import ORDERS_NEEDED, fill_high_orders, moment_scales
from zengo.engine.recursions import Recursions
from zengo.engine.results import BatchGradient, ValueAndGradient

HIGHEST_ORDER = 1024
MOST_MOMENTS = 2**16

# Past these orders the FFT is faster: for functions on arcs only, and on connections too.
_FFT_CROSSOVER = 20
_FFT_CROSSOVER_WITH_CONNECTIONS = 12
_ALWAYS_ACCURATE = 10  # Up to this order, terms of opposite sign cost the direct method little.
_LARGEST_MOMENT_ERROR = 1e-11  # Relative. Past it, the direct method gives way to the FFT.
_LARGEST_GRADIENT_ERROR = 1e-7  # Relative. Gradients have only the direct method, so past it, none.
_PROBE_FACTOR = 0.99  # Scaling by it changes every rounding error, but hardly any magnitude.


def check_orders(orders: list[int]) -> None:
    """Raise `InputError` if a table of these orders would be past the limits."""
    if max(orders) > HIGHEST_ORDER:
        raise InputError(f"order {max(orders)} is past the limit of {HIGHEST_ORDER}")
    size = math.prod(order + 1 for order in orders)
    if size > MOST_MOMENTS:
        raise InputError(f"a table of {size:,} moments is past the limit of {MOST_MOMENTS:,}")


def moment_table(
    recursions: Recursions,
    functions: GraphFunctions,
    orders: list[int],
    central: bool,
    method: str,
    weights: Array | None,
) -> ValueAndGradient:
    """Return the table of moments and, given weights, the gradient of Σ weights · table."""
    # A function of one sign has nothing to cancel, unless its mean is to be taken out.
    to_centre = [i for i in range(len(orders)) if central or functions.has_both_signs(i)]
    functions = recursions.centred(functions, to_centre, keep_mean=not central)
    table = _table_by_method(recursions, functions, orders, method)
    if not np.isfinite(table).all():
        raise InputError("the moments overflow float64; scale the function down")

    central_functions = [i for i, order in enumerate(orders) if central and order > 0]
    for function in central_functions:
        table[_index_of_mean(function, len(orders))] = 0  # It was 0 only to rounding.
    if weights is None:
        return ValueAndGradient(table)

    if _direct_error(recursions, functions, table) > _LARGEST_GRADIENT_ERROR:
        raise InputError("at this order the gradient is lost to rounding; ask for a lower one")
    # The mean moves too: d E[(F - μ)^n] has the further term -n E[(F - μ)^(n-1)] dμ.
    adjusted_weights = weights.copy()
    for function in central_functions:
        lower_moments = np.moveaxis(table, function + 1, -1)[..., :-1]
        upper_weights = np.moveaxis(weights, function + 1, -1)[..., 1:]
        slopes = upper_weights * lower_moments * np.arange(1, orders[function] + 1)
        total_slopes = slopes.reshape(len(table), -1).sum(axis=1)
        adjusted_weights[_index_of_mean(function, len(orders))] -= total_slopes
    return ValueAndGradient(table, moment_gradient(recursions, functions, table, adjusted_weights))


def direct_moments(recursions: Recursions, functions: GraphFunctions, orders: list[int]) -> Array:
    """Return the table of moments by the direct method."""
    shape = [order + 1 for order in orders]
    elements = recursions.expected_elements(functions, moment_algebra(shape))
    # The moment of order 0 is 1, but for rounding that the others share.
    return np.asarray(elements / elements[:, :1]).reshape(-1, *shape)


def moment_gradient(
    recursions: Recursions, functions: GraphFunctions, table: Array, weights: Array
) -> BatchGradient:
    """Return the gradient of Σ weights · table.

    That is E[(h - E[h]) · uses], for the polynomial h whose coefficients are the weights.
    """
    coefficients = weights.reshape(len(table), -1).copy()
    means = (coefficients * table.reshape(coefficients.shape)).sum(axis=1)
    coefficients[:, 0] -= means
    return recursions.expected_uses(functions, moment_algebra(list(table.shape[1:])), coefficients)


def probability_table(
    recursions: Recursions, functions: GraphFunctions, largest: int, weights: Array | None
) -> ValueAndGradient:
    """Return P(F = 0) to P(F = largest) and, given weights, the gradient of Σ weights · table.

    Only sums of positive terms occur, so the tails are accurate.
    """
    algebra = histogram_algebra(largest)
    table = recursions.expected_elements(functions, algebra)
    if weights is None:
        return ValueAndGradient(table)
    coefficients = weights - (weights * table).sum(axis=1, keepdims=True)
    return ValueAndGradient(table, recursions.expected_uses(functions, algebra, coefficients))


def _index_of_mean(function: int, n_functions: int) -> tuple[slice | int, ...]:
    """Return where a table has one function's first moment, in every structure."""
    orders = [0] * n_functions
    orders[function] = 1
    return (slice(None), *orders)


def _table_by_method(
    recursions: Recursions, functions: GraphFunctions, orders: list[int], method: str
) -> Array:
    has_connections = len(functions.on_connections) > 0
    crossover = _FFT_CROSSOVER_WITH_CONNECTIONS if has_connections else _FFT_CROSSOVER
    if method == "fft" and max(orders) > ORDERS_NEEDED:
        return _fft_moments(recursions, functions, orders, direct_order=ORDERS_NEEDED)
    if method == "auto" and max(orders) > crossover:
        return _fft_moments(recursions, functions, orders, direct_order=_ALWAYS_ACCURATE)
    table = direct_moments(recursions, functions, orders)
    if _direct_error(recursions, functions, table) > _LARGEST_MOMENT_ERROR:
        return _fft_moments(recursions, functions, orders, direct_order=ORDERS_NEEDED)
    return table


def _direct_error(recursions: Recursions, functions: GraphFunctions, table: Array) -> float:
    """Return the direct method's relative error in a table, judged by a run on scaled functions.

    The binomial theorem cancels where a sum and its next term differ in sign, which at high orders
    can cost every digit if their distributions are skewed. Scaling changes only the rounding.
    """
    orders = [size - 1 for size in table.shape[1:]]
    if max(orders) <= _ALWAYS_ACCURATE:
        return 0.0
    if not any(functions.has_both_signs(i) for i in range(len(orders))):
        return 0.0
    scaled_table = direct_moments(recursions, functions.scaled(_PROBE_FACTOR), orders)
    degrees = np.indices(table.shape[1:]).sum(axis=0)
    with np.errstate(all="ignore"):
        errors = np.abs(scaled_table / _PROBE_FACTOR**degrees - table)
        scales = np.abs(table)
        for axis in range(1, table.ndim):
            scales = np.moveaxis(moment_scales(np.moveaxis(scales, axis, -1)), -1, axis)
        return float(np.where(errors > 0, errors / scales, 0).max(initial=0))


def _fft_moments(
    recursions: Recursions, functions: GraphFunctions, orders: list[int], direct_order: int
) -> Array:
    """Return the table, by the FFT for the function of highest order above `direct_order`.

    The direct method fills in any orders for which the FFT is not accurate enough.
    """
    transformed = int(np.argmax(orders))
    others = [i for i in range(len(orders)) if i != transformed]
    other_orders = [orders[i] for i in others]
    functions = functions.take([*others, transformed])

    low_moments = direct_moments(recursions, functions, [*other_orders, direct_order])
    table = np.zeros((*low_moments.shape[:-1], orders[transformed] + 1))
    table[..., : direct_order + 1] = low_moments
    unfilled = fill_high_orders(recursions, functions, table, direct_order)
    if unfilled > direct_order:
        table[..., : unfilled + 1] = direct_moments(
            recursions, functions, [*other_orders, unfilled]
        )
    return np.ascontiguousarray(np.moveaxis(table, -1, transformed + 1))
