"""E[F / D] by the Taylor series of 1/D.

About a centre c, with X = (c - D) / c::

    1/D = Σ_m X^m / c,    and so    E[F / D] = Σ_m E[F · X^m] / c

These are mixed moments of additive functions. With c at the top of D's range, X is in [0, 1), and
can be written as a sum of terms that are at least 0. The series then converges on every path, and
nothing cancels. Stopping after term m leaves a relative error of X^(m+1) on each path, so one more
moment gives the mean error exactly.
"""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.engine.batches.layouts import Shard
from zengo.engine.batches.structure_batch import StructureBatch
from zengo.engine.functions import AdditiveFunction
from zengo.engine.moments.tables import HIGHEST_ORDER, direct_moments, moment_gradient
from zengo.engine.results import ValueAndGradient

_F, _G = 0, 1  # The functions' places along the last axis.
_JUST_BELOW_ONE = 1 - 1e-9  # It stands in for an X that rounds to 1, whose logarithm would be 0.


def ratios_by_series(
    batch: StructureBatch,
    f: AdditiveFunction,
    g: AdditiveFunction,
    offsets: Array,
    lowest: Array,
    tolerance: float,
    order: int | None,
    weights: Array | None,
) -> ValueAndGradient:
    """Return each structure's ratio, given the lowest that its D can be.

    An order fixes the series' last term, and the tolerance is then not checked.
    """

    def solve(shard: Shard) -> ValueAndGradient:
        structure = shard.structures.start
        both = batch.graph_functions(shard, [f, g])
        shortfall, top = shard.recursions.shortfall(both.take([_G]))
        centre = top + offsets[structure]
        functions = both.take([_F]).joined(shortfall)
        functions = functions.scaled([1, 1 / centre])  # They are now F and X.
        largest_x = 1 - lowest[structure] / centre
        last_term = _last_term_needed(largest_x, tolerance) if order is None else order

        table = direct_moments(shard.recursions, functions, [1, last_term + 1])
        mean_error = table[0, 0, -1]
        if order is None and not mean_error <= tolerance:
            raise InputError(
                f"the Taylor series misses the tolerance of {tolerance:g} at order {last_term}, "
                "the limit; use quadrature"
            )
        coefficients = np.zeros(table.shape)
        coefficients[0, 1, :-1] = 1 / centre
        ratio = (coefficients * table).sum(axis=(1, 2))
        if weights is None:
            return ValueAndGradient(ratio)
        coefficients *= weights[structure]
        return ValueAndGradient(
            ratio, moment_gradient(shard.recursions, functions, table, coefficients)
        )

    # Each structure has its own centre and number of terms, so each is a shard.
    return batch.collect(solve, ranges=[(b, b + 1) for b in range(batch.size)])


def _last_term_needed(largest_x: float, tolerance: float) -> int:
    """Return the term by which the tolerance is met on every path, or else the limit."""
    if not largest_x > 0:
        return 0
    enough = math.log(tolerance) / math.log(min(largest_x, _JUST_BELOW_ONE))
    return min(math.ceil(enough), HIGHEST_ORDER)
