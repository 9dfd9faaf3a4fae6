"""E[F / D] by quadrature.

A Gauss rule gives 1/D ≈ Σ_n w[n] · exp(-s[n]·G). Multiplying each path's weight by exp(-s·G) is a
tilt of the scores, whose partition function is Z(s). So each node is an ordinary pass::

    E[F / D] ≈ Σ_n share[n] · E_n[F],    where share[n] = w[n] · Z(s[n]) / Z

and E_n is the mean under tilt n. Structures are independent, so for a pool of them the ratios
Z(s)/Z multiply and the means add.

The error
---------
With D in place of F, the true answer is 1. The rules never overestimate 1/D on any path, so the
amount by which they fall short of 1 is exactly the mean of the paths' relative errors. The error of
E[F / D] is at most that times the largest |F / D|. A rule is doubled until it is within tolerance.

The gradient
------------
The rule is held fixed, and each share is proportional to Z(s[n]) / Z. So::

    d ratio = Σ_n share[n] · (E_n[F] · d log Z(s[n]) + d E_n[F]) - ratio · d log Z
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, segment_sums, take_segments
from zengo.base.errors import InputError
from zengo.base.parallel import Workers, shard_ranges
from zengo.engine.batches.structure_batch import CELLS_PER_SHARD, StructureBatch
from zengo.engine.functions import AdditiveFunction
from zengo.engine.ratios.gauss_rules import Denominators, gauss_rules
from zengo.engine.results import BatchGradient, ValueAndGradient

MOST_NODES = 256
_FEWEST_NODES = 4
_CELLS_PER_TASK = 2 * CELLS_PER_SHARD

# The rounding error that the check of a rule allows for: for each row and each unit of the log
# partitions that were subtracted, and for each node.
_ROUNDING_PER_ROW = 16e-16
_ROUNDING_PER_NODE = 32e-16


class _Pools(NamedTuple):
    """Some pools of structures, cut out of a larger batch."""

    batch: StructureBatch
    f: AdditiveFunction
    g: AdditiveFunction
    bounds: Array  # Pool p is the structures bounds[p]:bounds[p + 1].
    denominators: Denominators
    weights: Array | None
    # Where they came from: their numbers among the larger batch's pools, and their rows there.
    source_pools: Array | slice = slice(None)
    source_rows: Array | slice = slice(None)
    source_edge_rows: Array | slice = slice(None)

    @property
    def size(self) -> int:
        """The number of pools."""
        return len(self.bounds) - 1

    def take(self, chosen: Array) -> "_Pools":
        """Return some of the pools, which must be in rising order."""
        if len(chosen) == self.size:
            return _Pools(self.batch, self.f, self.g, self.bounds, self.denominators, self.weights)
        bounds, structures = take_segments(self.bounds, chosen)
        batch, rows, edge_rows = self.batch.take(structures, n_jobs=1)
        return _Pools(
            batch=batch,
            f=self.f.take(rows, edge_rows),
            g=self.g.take(rows, edge_rows),
            bounds=bounds,
            denominators=self.denominators.take(chosen),
            weights=None if self.weights is None else self.weights[chosen],
            source_pools=chosen,
            source_rows=rows,
            source_edge_rows=edge_rows,
        )

    def by_structure(self, values: Array) -> Array:
        """Return each pool's row of values once for each of its structures."""
        return np.repeat(values, np.diff(self.bounds), axis=0)


class _Estimates(NamedTuple):
    """What one rule gives for each pool. The matrices have a column for each node."""

    ratios: Array
    is_accurate: Array
    tilts: Array
    shares: Array
    f_means: Array

    def take(self, chosen: Array) -> "_Estimates":
        """Return the estimates of some of the pools."""
        return _Estimates(*(field[chosen] for field in self))


def ratios_by_quadrature(
    batch: StructureBatch,
    f: AdditiveFunction,
    g: AdditiveFunction,
    pool_bounds: Array,
    denominators: Denominators,
    tolerance: float,
    order: int | None,
    weights: Array | None,
) -> ValueAndGradient:
    """Return each pool's ratio. An order fixes the number of nodes, whatever the error."""
    pools = _Pools(batch, f, g, pool_bounds, denominators, weights)
    if g.edges is not None or not pools.size:
        # Shared edge scores can take only one tilt at a time, and each pool has its own.
        tasks = [(pool, pool + 1) for pool in range(pools.size)]
    else:
        tasks = shard_ranges(
            batch.bounds[pool_bounds], _CELLS_PER_TASK // batch.scores.shape[1] + 1
        )
    n_nodes = order or max(batch.tilts_per_pass(f, g), _FEWEST_NODES)

    def solve_task(task: tuple[int, int]) -> tuple[_Pools, ValueAndGradient]:
        part = pools.take(np.arange(*task))
        return part, _solve(part, n_nodes, np.inf if order else tolerance)

    with Workers(batch.n_jobs) as workers:
        return _assemble(pools, workers.stream(solve_task, tasks))


def _solve(pools: _Pools, n_nodes: int, tolerance: float) -> ValueAndGradient:
    """Apply a rule of this many nodes, and then longer ones to the pools that it fails."""
    estimates = _estimate(pools, n_nodes, tolerance)
    passed = np.flatnonzero(estimates.is_accurate)
    failed = np.flatnonzero(~estimates.is_accurate)
    if not len(failed):
        return _with_gradient(pools, estimates)
    if n_nodes == MOST_NODES:
        raise InputError(
            f"quadrature with {n_nodes} nodes misses the tolerance of {tolerance:g}: "
            "G + offset comes too near 0 for its range"
        )

    more_nodes = min(2 * n_nodes, MOST_NODES)
    if not len(passed):
        return _solve(pools, more_nodes, tolerance)
    finished = pools.take(passed)
    unfinished = pools.take(failed)
    parts = [
        (finished, _with_gradient(finished, estimates.take(passed))),
        (unfinished, _solve(unfinished, more_nodes, tolerance)),
    ]
    return _assemble(pools, parts)


def _estimate(pools: _Pools, n_nodes: int, tolerance: float) -> _Estimates:
    rules = gauss_rules(n_nodes, pools.denominators)
    means = pools.batch.tilted_means(pools.f, pools.g, pools.by_structure(rules.tilts))
    shares = np.exp(rules.log_weights + segment_sums(means.log_partition_ratios, pools.bounds))
    f_means = segment_sums(means.f_means, pools.bounds)
    d_means = segment_sums(means.g_means, pools.bounds) + pools.denominators.offsets[:, None]

    errors = np.abs(1 - (shares * d_means).sum(axis=1))
    magnitudes = segment_sums(means.log_magnitudes + np.diff(pools.batch.bounds), pools.bounds)
    rounding = _ROUNDING_PER_ROW * magnitudes + _ROUNDING_PER_NODE * n_nodes
    return _Estimates(
        ratios=(shares * f_means).sum(axis=1),
        is_accurate=errors <= tolerance + rounding,
        tilts=rules.tilts,
        shares=shares,
        f_means=f_means,
    )


def _with_gradient(pools: _Pools, estimates: _Estimates) -> ValueAndGradient:
    """Return the estimated ratios, with their gradient if the pools have weights."""
    if pools.weights is None:
        return ValueAndGradient(estimates.ratios)
    of_means = pools.weights[:, None] * estimates.shares
    of_log_partitions = of_means * estimates.f_means
    coefficients = np.stack([pools.by_structure(of_log_partitions), pools.by_structure(of_means)])
    tilts = pools.by_structure(estimates.tilts)
    tilted = pools.batch.tilted_gradient(pools.f, pools.g, tilts, coefficients)
    untilted = pools.batch.forward_backward(pools.by_structure(pools.weights * estimates.ratios))
    gradient = BatchGradient(
        tilted.nodes - untilted.marginals, tilted.edges - untilted.edge_marginals
    )
    return ValueAndGradient(estimates.ratios, gradient)


def _assemble(pools: _Pools, parts: Iterable[tuple[_Pools, ValueAndGradient]]) -> ValueAndGradient:
    """Return the result for some pools, from those for the parts that they were cut into."""
    ratios = np.empty(pools.size)
    nodes = np.empty(pools.batch.scores.shape)
    edges = np.zeros(pools.batch.edge_scores.shape)
    for part, result in parts:
        ratios[part.source_pools] = result.values
        if result.gradient is not None:
            nodes[part.source_rows] = result.gradient.nodes
            edges[part.source_edge_rows] += result.gradient.edges
    return ValueAndGradient(ratios, None if pools.weights is None else BatchGradient(nodes, edges))
