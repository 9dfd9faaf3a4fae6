"""E[F / D] by quadrature, where D = G + offset.

1/D = ∫ exp(-sD) ds, and each node s is an ordinary pass with the scores tilted by -s·g. The Gauss
rules used here never overestimate 1/D on any path. So 1 - E[D · estimate] is exactly the mean
relative error, and the rule grows until that is within the tolerance.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, sums, take_pieces
from zengo.base.errors import InputError
from zengo.base.shards import Workers, cut
from zengo.engine.batch import CELLS_PER_SHARD, Batch, Function
from zengo.engine.moments import Gradients

MOST_NODES = 256


class Pools(NamedTuple):
    """Runs of structures that share one ratio: their F and G are added up first."""

    bounds: Array
    offsets: Array
    lowest: Array  # Of D.
    highest: Array
    mean: Array
    whole: bool  # Whether G is a whole number on every path.

    def take(self, chosen: Array) -> "Pools":
        ends = self.lowest[chosen], self.highest[chosen]
        bounds = bounds_of(np.diff(self.bounds)[chosen])
        return Pools(bounds, self.offsets[chosen], *ends, self.mean[chosen], self.whole)


class _Part(NamedTuple):
    """Some of the pools, cut out with their rows of the batch that they came from."""

    batch: Batch
    f: Function
    g: Function
    pools: Pools
    rows: Array | slice = slice(None)
    link_rows: Array | slice = slice(None)

    def take(self, chosen: Array) -> "_Part":
        if len(chosen) == len(self.pools.offsets):
            return _Part(*self[:4])
        _, structures = take_pieces(self.pools.bounds, chosen)
        batch, rows, link_rows = self.batch.take(structures, n_jobs=1)
        f, g = self.f.take(rows, link_rows), self.g.take(rows, link_rows)
        return _Part(batch, f, g, self.pools.take(chosen), rows, link_rows)

    def by_structure(self, values: Array) -> Array:
        return np.repeat(values, np.diff(self.pools.bounds), axis=0)


def integrate(
    batch: Batch,
    f: Function,
    g: Function,
    pools: Pools,
    tolerance: float,
    order: int | None,
    weights: Array | None,
) -> tuple[Array, Gradients]:
    """Each pool's ratio, and the gradient of Σ weights · ratios. An order fixes the rule."""
    whole, count = _Part(batch, f, g, pools), len(pools.offsets)
    # Shared links can take only one tilt at a time, and each pool has its own.
    runs = cut(batch.bounds[pools.bounds], 2 * CELLS_PER_SHARD // batch.scores.shape[1] + 1)
    runs = [(p, p + 1) for p in range(count)] if g.edges is not None or not count else runs
    first_size = order or max(batch.tilts_at_once(f, g), 4)

    def work(run: tuple[int, int]) -> tuple[_Part, Array, Gradients]:
        part = whole.take(np.arange(*run))
        own = None if weights is None else weights[slice(*run)]
        return part, *_refine(part, first_size, np.inf if order else tolerance, own)

    with Workers(batch.n_jobs) as workers:
        results = zip((slice(*run) for run in runs), workers.stream(work, runs), strict=True)
        return _assemble(whole, ((where, *result) for where, result in results), weights)


def _refine(
    part: _Part, size: int, tolerance: float, weights: Array | None
) -> tuple[Array, Gradients]:
    """Apply a rule of this size, and one twice as long to the pools that it fails."""
    batch, f, g, pools = part[:4]
    tilts, log_weights = _rule(size, pools)
    means, magnitudes = batch.tilted_means(f, g, part.by_structure(tilts))
    log_ratios, tops, bottoms = (sums(each, pools.bounds) for each in means)
    shares = np.exp(log_weights + log_ratios)
    ratios = (shares * tops).sum(axis=1)
    unity = (shares * (bottoms + pools.offsets[:, None])).sum(axis=1)
    rounding = 4e-16 * (sums(4 * (magnitudes + np.diff(batch.bounds)), pools.bounds) + 8 * size)
    passed = np.abs(1 - unity) <= tolerance + rounding
    if size == MOST_NODES and not passed.all():
        raise InputError(
            f"quadrature with {size} nodes misses the tolerance of {tolerance:g}: "
            "G + offset comes too near 0 for its range"
        )

    def finish(piece: _Part, chosen: Array) -> tuple[Array, Gradients]:
        """Each node gives share · E[F], and its share is proportional to Z(tilted) / Z."""
        if weights is None:
            return ratios[chosen], None
        slopes = weights[chosen, None] * shares[chosen]
        both = np.stack([piece.by_structure(slopes * tops[chosen]), piece.by_structure(slopes)])
        rise = piece.batch.tilted_gradient(
            piece.f, piece.g, piece.by_structure(tilts[chosen]), both
        )
        fall = piece.batch.marginals(piece.by_structure(weights[chosen] * ratios[chosen]))
        return ratios[chosen], (rise[0] - fall[1], rise[1] - fall[2])

    results = []
    if len(chosen := np.flatnonzero(passed)):
        piece = part.take(chosen)
        results.append((chosen, piece, *finish(piece, chosen)))
    if len(chosen := np.flatnonzero(~passed)):
        piece, own = part.take(chosen), None if weights is None else weights[chosen]
        results.append((chosen, piece, *_refine(piece, min(2 * size, MOST_NODES), tolerance, own)))
    return results[0][2:] if len(results) == 1 else _assemble(part, results, weights)


def _assemble(
    whole: _Part,
    results: Iterable[tuple[Array | slice, _Part, Array, Gradients]],
    weights: Array | None,
) -> tuple[Array, Gradients]:
    ratios, batch = np.empty(len(whole.pools.offsets)), whole.batch
    score_gradient, by_link = np.empty(batch.scores.shape), np.zeros(batch.links.shape)
    for where, part, values, gradients in results:
        ratios[where] = values
        if gradients is not None:
            score_gradient[part.rows] = gradients[0]
            by_link[part.link_rows] += gradients[1]
    return ratios, None if weights is None else (score_gradient, by_link)


def _rule(size: int, pools: Pools) -> tuple[Array, Array]:
    """Tilts s and log weights, a row for each pool, with 1/D ≈ Σ weight · exp(-s·G).

    For whole G it is Gauss-Jacobi in t = exp(-s), exact for D = a to a + 2·size - 1. Otherwise it
    is that rule's limit for small steps, Gauss-Laguerre, which is most accurate at D = a.
    """
    if pools.whole:
        spare = np.maximum(pools.highest - pools.lowest - 2 * size + 1, 0)
        anchors = pools.lowest + np.clip(np.round(pools.mean - pools.lowest - size + 0.5), 0, spare)
        steps = np.ones(len(anchors))
    else:
        # A long rule is here to cover the whole range, which it does best from its middle.
        middle = np.sqrt(pools.lowest * np.minimum(pools.highest, 4 * pools.mean))
        anchors = pools.mean if size <= 16 else middle
        steps = anchors * 2.0**-40
    powers, which = np.unique(anchors / steps, return_inverse=True)
    rules = np.array([_jacobi(size, power) for power in powers.tolist()])
    nodes, log_weights = rules[which].transpose(1, 2, 0)
    tilts = -np.log1p(-nodes) / steps
    return tilts.T, (log_weights - np.log(anchors) + tilts * (anchors - pools.offsets)).T


@functools.lru_cache(4096)
def _jacobi(size: int, power: float) -> tuple[Array, Array]:
    """Gauss nodes and log weights for the density power · (1 - u)^(power - 1) on [0, 1]."""
    # The three-term recurrence comes from the Beta distribution's canonical moments.
    m = np.arange(1, 2 * size + 1)
    canonical = ((m + 1) // 2) / (m + power)
    zeta = np.append(0, canonical * np.append(1, ((m // 2 + power) / (m + power))[:-1]))
    centres, links = zeta[0:-1:2] + zeta[1::2], np.sqrt(zeta[1:-2:2] * zeta[2:-1:2])
    nodes = np.linalg.eigvalsh(np.diag(centres) + np.diag(links, -1))
    # A weight is 1 / Σ p_k(node)², over the orthonormal polynomials; rescaling stops overflow.
    before, now, log_total = np.zeros(size), np.ones(size), np.zeros(size)
    for k in range(size - 1):
        following = (nodes - centres[k]) * now - (links[k - 1] if k else 0) * before
        before, now = now, following / links[k]
        norm = np.sqrt(1 + now**2)
        before, now, log_total = before / norm, now / norm, log_total + 2 * np.log(norm)
    return nodes, -log_total
