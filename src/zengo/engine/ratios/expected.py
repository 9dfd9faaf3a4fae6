"""`expected_ratios`: the checks on a ratio's arguments, and the choice of method."""

import numpy as np

from zengo.base.arrays import Array, segment_sums
from zengo.base.checks import checked_choice, checked_count
from zengo.base.errors import InputError
from zengo.engine.batches.structure_batch import StructureBatch
from zengo.engine.functions import AdditiveFunction
from zengo.engine.moments.tables import HIGHEST_ORDER
from zengo.engine.ratios.gauss_rules import Denominators
from zengo.engine.ratios.quadrature import MOST_NODES, ratios_by_quadrature
from zengo.engine.ratios.taylor import ratios_by_series
from zengo.engine.results import ValueAndGradient

#: The default bound on an expected ratio's error, relative to the largest ratio on any path.
RATIO_TOLERANCE: float = 1e-13


def expected_ratios(
    batch: StructureBatch,
    f: AdditiveFunction,
    g: AdditiveFunction,
    offsets: Array,
    weights: Array | None,
    method: str = "auto",
    tolerance: float = RATIO_TOLERANCE,
    order: int | None = None,
    pool_bounds: Array | None = None,
) -> ValueAndGradient:
    """Return E[F / (G + offset)] for each pool and, given weights, their weighted sum's gradient.

    Pool p is the structures `pool_bounds[p]:pool_bounds[p + 1]`, whose F and G are added up before
    they are divided. By default each structure is a pool. There is an offset and a weight for each
    pool. The method, tolerance and order are those of `Chain.expected_ratio`.
    """
    _check_options(method, tolerance, order)
    bounds = np.arange(batch.size + 1) if pool_bounds is None else pool_bounds
    lowest = segment_sums(batch.smallest_values(g), bounds) + offsets
    if (lowest <= 0).any():
        pool = int(np.argmax(lowest <= 0))
        raise InputError(
            f"G + offset must be positive, but is {lowest[pool]:g} on a path of sequence {pool}"
        )

    if method == "taylor" and batch.size:
        if pool_bounds is not None:
            raise InputError("the Taylor series does not pool sequences; use quadrature")
        return ratios_by_series(batch, f, g, offsets, lowest, tolerance, order, weights)

    highest = segment_sums(batch.largest_values(g), bounds) + offsets
    mean = np.clip(segment_sums(batch.expectations(g), bounds) + offsets, lowest, highest)
    denominators = Denominators(offsets, lowest, highest, mean, is_whole=g.is_whole())
    return ratios_by_quadrature(batch, f, g, bounds, denominators, tolerance, order, weights)


def _check_options(method: str, tolerance: float, order: int | None) -> None:
    checked_choice("method", method, "auto", "taylor", "quadrature")
    if not 0 < tolerance < 1:
        raise InputError(f"tolerance must be between 0 and 1, not {tolerance!r}")
    if order is None:
        return
    least, most = (0, HIGHEST_ORDER) if method == "taylor" else (1, MOST_NODES)
    if checked_count("order", order, least) > most or method == "auto":
        raise InputError(f"order needs a named method, and is at most {most} for {method}")
