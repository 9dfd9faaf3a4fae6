"""E[F / D] by quadrature, where D = G + offset.

1/D = ∫ exp(-sD) ds, and each node s is an ordinary pass with the scores tilted by -s·g. The Gauss
rules used here never overestimate 1/D on any path. So 1 - E[D · estimate] is exactly the mean
relative error, and the rule grows until that is within the tolerance.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, ranges, sums
from zengo.base.errors import InputError
from zengo.base.shards import Workers, cut
from zengo.engine.batch import CELLS_PER_SHARD, Batch, Function
from zengo.engine.moments import Gradients

MOST_NODES = 256

#: Given a tilted batch and its rows in the whole one: each E[F], and an additive function with
#: the same Hessian-vector product as F. For an additive F that is F itself.
Numerator = Callable[[Batch, Array, Array | slice], tuple[Array, Function]]


class Pools(NamedTuple):
    """Runs of structures that share one ratio: their F and G are added up first."""

    bounds: Array
    offsets: Array
    lowest: Array  # Of D.
    highest: Array
    mean: Array
    step: float  # 1 if G is a whole number on every path, else 0.

    def take(self, chosen: Array) -> "Pools":
        ends = self.lowest[chosen], self.highest[chosen]
        bounds = bounds_of(np.diff(self.bounds)[chosen])
        return Pools(bounds, self.offsets[chosen], *ends, self.mean[chosen], self.step)


def additive(f: Function) -> Numerator:
    def numerator(tilted: Batch, rows: Array, link_rows: Array | slice) -> tuple[Array, Function]:
        own = f if len(rows) == len(f.nodes) else f.take(rows, link_rows)
        return tilted.expectations(own), own

    return numerator


def integrate(
    batch: Batch,
    numerator: Numerator,
    g: Function,
    pools: Pools,
    tolerance: float,
    order: int | None,
    weights: Array | None,
) -> tuple[Array, Gradients]:
    """Each pool's ratio, and the gradient of Σ weights · ratios. An order fixes the rule."""
    count = len(pools.offsets)
    nodes = np.full(count, order) if order else _likely_nodes(batch, g, pools, tolerance)
    tasks = _tasks(batch, g, pools, nodes)

    def work(chosen: Array) -> tuple[Array, Array | slice, Array, Gradients]:
        structures = ranges(pools.bounds[chosen], np.diff(pools.bounds)[chosen])
        part, rows, link_rows = batch.take(structures, batch.n_jobs if len(tasks) == 1 else 1)
        own = pools.take(chosen)
        passes = _Passes(
            part, lambda t: numerator(t, rows, link_rows), g.take(rows, link_rows), own
        )
        size = int(nodes[chosen[0]])
        while not passes.evaluate(size, tolerance) and not order:
            if size == MOST_NODES:
                raise InputError(
                    f"quadrature with {size} nodes misses the tolerance of {tolerance:g}: "
                    "G + offset comes too near 0 for its range"
                )
            size = min(size + size // 2 + 1, MOST_NODES)
        gradients = None if weights is None else passes.gradients(weights[chosen])
        return rows, link_rows, passes.ratios, gradients

    ratios, by_score, by_link = (
        np.empty(count),
        np.empty(batch.scores.shape),
        np.zeros(batch.links.shape),
    )
    with Workers(batch.n_jobs) as workers:
        for chosen, result in zip(tasks, workers.stream(work, tasks), strict=True):
            rows, link_rows, ratios[chosen], gradients = result
            if gradients is not None:
                by_score[rows] = gradients[0]
                by_link[link_rows] += gradients[1]
    return ratios, None if weights is None else (by_score, by_link)


def _tasks(batch: Batch, g: Function, pools: Pools, nodes: Array) -> list[Array]:
    """Pools that can be tilted together: they need as many nodes, and leave shared links alone."""
    if g.links is not None:
        return list(np.arange(len(nodes))[:, None])
    cells, tasks = np.diff(batch.bounds[pools.bounds]) * batch.scores.shape[1], []
    for size in np.unique(nodes):
        alike = np.flatnonzero(nodes == size)
        tasks += [alike[a:b] for a, b in cut(bounds_of(cells[alike]), 2 * CELLS_PER_SHARD)]
    return tasks


class _Passes:
    def __init__(
        self,
        batch: Batch,
        numerator: Callable[[Batch], tuple[Array, Function]],
        g: Function,
        pools: Pools,
    ) -> None:
        self._batch, self._numerator, self._g, self._pools = batch.levelled(), numerator, g, pools
        self._sizes = np.diff(pools.bounds)

    def evaluate(self, size: int, tolerance: float) -> bool:
        """Set `ratios` by a rule of this size. Is every pool's error within the tolerance?"""
        batch, g, pools = self._batch, self._g, self._pools
        self._nodes: list[tuple[Batch, Function, Array, Array]] = []
        self.ratios, unity = np.zeros((2, len(pools.offsets)))
        base = sums(batch.unweighted[0], pools.bounds)
        for tilt, log_weight in zip(*_rule(size, pools), strict=True):
            scores = g.nodes * batch.by_row(np.repeat(-tilt, self._sizes))
            scores += batch.scores
            tilted = batch.rescored(
                scores, batch.links - (0 if g.links is None else tilt * g.links)
            )
            tops, f = self._numerator(tilted)
            top, bottom = (sums(each, pools.bounds) for each in (tops, tilted.expectations(g)))
            share = np.exp(log_weight + (sums(tilted.unweighted[0], pools.bounds) - base))
            self.ratios += share * top
            unity += share * (bottom + pools.offsets)
            del tilted.unweighted
            self._nodes.append((tilted, f, share, top))
        rounding = 4e-16 * (np.abs(base) + np.diff(batch.bounds[pools.bounds]) + 8 * size)
        return bool((np.abs(1 - unity) <= tolerance + rounding).all())

    def gradients(self, weights: Array) -> tuple[Array, Array]:
        """Each node gives share · E[F], and its share is proportional to Z(tilted) / Z."""
        _, by_score, by_link = self._batch.marginals(np.repeat(-weights * self.ratios, self._sizes))
        for tilted, f, share, top in self._nodes:
            shares = np.stack([weights * share * top, weights * share], axis=1)
            gradients = tilted.first_order(f, np.repeat(shares, self._sizes, axis=0))[1]
            assert gradients is not None
            by_score += gradients[0]
            by_link += gradients[1]
        return by_score, by_link


def _likely_nodes(batch: Batch, g: Function, pools: Pools, tolerance: float) -> Array:
    """A first guess. A rule of n nodes errs by about (x / (2·mean + x))^(2n) at D = mean + x, and
    Bennett's inequality, with G's own variance, says roughly how likely each x is."""
    gradients = batch.first_order(g, np.tile([0.0, 1.0], (batch.size, 1)))[1]
    assert gradients is not None
    variances = sums(np.einsum("ij,ij->i", gradients[0], g.nodes), batch.bounds[pools.bounds])
    jump = pools.step or float(np.abs(g.nodes).max(initial=0)) or 1.0
    variances = np.maximum(variances, 1e-30 if g.links is None else jump * pools.mean)[:, None]
    distances = np.maximum(np.sqrt(variances), jump / 2) * np.r_[-12:0, 1:13]
    mean = pools.mean[:, None]
    x = np.clip(mean + distances, pools.lowest[:, None], pools.highest[:, None]) - mean
    u = np.abs(x) * jump / variances
    log_tail = -variances / jump**2 * ((1 + u) * np.log1p(u) - u)
    log_error = np.log(np.clip(np.abs(x) / (2 * mean + x), 1e-30, 0.999))
    needed = (np.log(tolerance / 8) - log_tail) / (2 * log_error)
    if pools.step:  # The rule is exact on 2n whole numbers around the mean.
        covered = np.maximum(np.abs(x), 1) + 0.5
        needed = np.minimum(
            needed, np.minimum(covered, (mean + np.abs(x) - pools.lowest[:, None] + 1) / 2)
        )
    return np.asarray(np.clip(np.ceil(needed.max(axis=1)), 1, MOST_NODES), np.int64)


def _rule(size: int, pools: Pools) -> tuple[Array, Array]:
    """Tilts s and log weights, a column for each pool, with 1/D ≈ Σ weight · exp(-s·G).

    For whole G it is Gauss-Jacobi in t = exp(-s), exact for D = a to a + 2·size - 1. Otherwise it
    is that rule's limit for small steps, Gauss-Laguerre, which is most accurate at D = a.
    """
    if pools.step:
        spare = np.maximum(pools.highest - pools.lowest - 2 * size + 1, 0)
        anchors = pools.lowest + np.clip(np.round(pools.mean - pools.lowest - size + 0.5), 0, spare)
        steps = np.ones(len(anchors))
    else:
        # A long rule is here to cover the whole range, which it does best from its middle.
        anchors = (
            pools.mean
            if size <= 16
            else np.sqrt(pools.lowest * np.minimum(pools.highest, 4 * pools.mean))
        )
        steps = anchors * 2.0**-40
    powers, which = np.unique(anchors / steps, return_inverse=True)
    nodes, log_weights = np.array([_jacobi(size, power) for power in powers.tolist()])[
        which
    ].transpose(1, 2, 0)
    tilts = -np.log1p(-nodes) / steps
    return tilts, log_weights - np.log(anchors) + tilts * (anchors - pools.offsets)


@functools.lru_cache(4096)
def _jacobi(size: int, power: float) -> tuple[Array, Array]:
    """Gauss nodes and log weights for the density power · (1 - u)^(power - 1) on [0, 1]."""
    m = np.arange(1, 2 * size + 1)
    canonical = ((m + 1) // 2) / (m + power)
    zeta = np.append(0, canonical * np.append(1, ((m // 2 + power) / (m + power))[:-1]))
    centres, links = zeta[0:-1:2] + zeta[1::2], np.sqrt(zeta[1:-2:2] * zeta[2:-1:2])
    nodes = np.linalg.eigvalsh(np.diag(centres) + np.diag(links, -1))
    # A weight is 1 / Σ p_k(node)², over the orthonormal polynomials; rescaling stops overflow.
    before, now, log_total = np.zeros(size), np.ones(size), np.zeros(size)
    for k in range(size - 1):
        before, now = (
            now,
            ((nodes - centres[k]) * now - (links[k - 1] if k else 0) * before) / links[k],
        )
        norm = np.sqrt(1 + now**2)
        before, now, log_total = before / norm, now / norm, log_total + 2 * np.log(norm)
    return nodes, -log_total
