"""E[F / (G + offset)]: checking the denominator, and the Taylor series."""

import math

import numpy as np

from zengo.base.arrays import Array, sums
from zengo.base.checks import checked_choice, checked_count
from zengo.base.errors import InputError
from zengo.engine.batch import Batch, Function
from zengo.engine.forward import forward_pass
from zengo.engine.generalised import Terms
from zengo.engine.layout import Piece
from zengo.engine.moments import HIGHEST_ORDER, Gradients, direct, moment_gradients
from zengo.engine.posterior import Posterior
from zengo.engine.quadrature import MOST_NODES, Pools, integrate
from zengo.engine.results import BatchGradient, ValueAndGradient

TOLERANCE = RATIO_TOLERANCE = 1e-13


def expected_ratios(
    batch: Batch,
    f: Function,
    g: Function,
    offsets: Array,
    weights: Array | None,
    method: str = "auto",
    tolerance: float = TOLERANCE,
    order: int | None = None,
    pool_bounds: Array | None = None,
) -> ValueAndGradient:
    values, gradient = _expected_ratios(
        batch, f, g, offsets, weights, method, tolerance, order, pool_bounds
    )
    return ValueAndGradient(values, None if gradient is None else BatchGradient(*gradient))


def _expected_ratios(
    batch: Batch,
    f: Function,
    g: Function,
    offsets: Array,
    weights: Array | None,
    method: str = "auto",
    tolerance: float = TOLERANCE,
    order: int | None = None,
    pooled: Array | None = None,
) -> tuple[Array, Gradients]:
    """A ratio for each structure, or for each run of them between the bounds `pooled`."""
    checked_choice("method", method, "auto", "taylor", "quadrature")
    if not 0 < tolerance < 1:
        raise InputError(f"tolerance must be between 0 and 1, not {tolerance!r}")
    if order is not None:
        limit = HIGHEST_ORDER if method == "taylor" else MOST_NODES
        if checked_count("order", order, int(method != "taylor")) > limit or method == "auto":
            raise InputError(f"order needs a named method, and is at most {limit} for {method}")
    bounds = np.arange(batch.size + 1) if pooled is None else pooled
    lowest, highest = (sums(each, bounds) + offsets for each in batch.extremes(g))
    for pool in np.flatnonzero(lowest <= 0):
        raise InputError(
            f"G + offset must be positive, but is {lowest[pool]:g} on a path of sequence {pool}"
        )
    if method == "taylor" and batch.size:
        if pooled is not None:
            raise InputError("the Taylor series does not pool sequences; use quadrature")
        return _taylor(batch, f, g, offsets, lowest, tolerance, order, weights)
    mean = np.clip(sums(batch.expectations(g), bounds) + offsets, lowest, highest)
    pools = Pools(bounds, offsets, lowest, highest, mean, g.is_whole())
    return integrate(batch, f, g, pools, tolerance, order, weights)


def _taylor(
    batch: Batch,
    f: Function,
    g: Function,
    offsets: Array,
    lowest: Array,
    tolerance: float,
    order: int | None,
    weights: Array | None,
) -> tuple[Array, Gradients]:
    """1/D = Σ_m X^m / c, with X = (c - D) / c, so the ratio is a sum of mixed moments.

    With c at the top of D's range, X is in [0, 1) and is a sum of terms that are at least 0. The
    series then converges on every path, nothing cancels, and E[X^(m+1)] is the mean relative error.
    """

    def work(piece: Piece, posterior: Posterior) -> tuple[Array, Gradients]:
        shortfall, top = _shortfall(posterior, batch.terms(piece, [f, g]))
        centre = top + offsets[piece.structures.start]
        terms = Terms(*(part * [1, 1 / centre] for part in shortfall))
        slowest = 1 - lowest[piece.structures.start] / centre
        enough = math.log(tolerance) / math.log(min(slowest, 1 - 1e-9)) if slowest > 0 else 0
        last = min(math.ceil(enough), HIGHEST_ORDER) if order is None else order
        table = direct(posterior, terms, [1, last + 1])
        if order is None and not table[0, 0, -1] <= tolerance:
            raise InputError(
                f"the Taylor series misses the tolerance of {tolerance:g} at order {last}, the "
                "limit; use quadrature"
            )
        series = np.zeros(table.shape)
        series[0, 1, :-1] = 1 / centre
        ratio = (series * table).sum(axis=(1, 2))
        if weights is None:
            return ratio, None
        return ratio, moment_gradients(posterior, terms, table, series * weights[piece.structures])

    return batch.collect(work, shards=[(b, b + 1) for b in range(batch.size)])


def _shortfall(posterior: Posterior, terms: Terms) -> tuple[Terms, float]:
    """Replace G, the second function, by top - G in terms that are at least 0; and give top."""
    graph, links = posterior.graph, terms.links.copy()
    bonus = links[..., 1].max() if len(links) else 0.0
    links[..., 1] = bonus - links[..., 1]
    gains = np.where(posterior.forward.alpha > -np.inf, terms.nodes[:, 1], -np.inf)
    relaxed = graph._replace(scores=gains, connections=np.full(graph.connections.shape, bonus))
    forward, tops = forward_pass(relaxed, maximise=True)
    behind = np.where(forward.alpha > -np.inf, -forward.alpha, 0)
    return Terms(np.stack([terms.nodes[:, 0], behind], axis=1), links), float(tops[0])
