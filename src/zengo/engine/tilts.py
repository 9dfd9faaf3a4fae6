"""First-order passes on a trellis under eight tilts at once, one in each vector lane.

Tilt s multiplies each path's weight by exp(-s·G). The untilted sweep supplies the scaling, and G
is measured from its mean at each token, so the lanes stay near 1 with no scaling of their own.
Row t·K + j of a table is label j at token t.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import (
    Vector,
    accumulate,
    exp_above,
    load,
    maximum,
    padded_rows,
    splat,
    store,
    total,
)
from zengo.engine.runs import Runs
from zengo.engine.scaled import Factors, Tables, mix, sweep
from zengo.engine.trellis.trellis import Trellis

LANES = 8
_TOKENS_PER_PAIR_SUM = 32


class _Lanes(NamedTuple):
    steps: Array  # alpha[t] = (alpha[t-1] · factors) ∘ steps[t]
    alpha: Array
    beta: Array
    arrivals: Array  # steps ∘ beta
    before: Array  # Alpha times the mean of F so far.
    after: Array  # Arrivals times the mean of F from here on.


class Counted(NamedTuple):
    """F is `nodes` plus `runs`, and G is `tilting`."""

    nodes: Array
    runs: Runs
    tilting: Array


def tilted_pass(
    trellis: Trellis,
    scores: Array,
    bounds: Array,
    counted: Counted,
    tilts: Array,
    shares: Array,
    score_gradient: Array,
) -> tuple[Array, Array]:
    """For tilts (sequences, 8): log Z(tilted)/Z, E[F] and E[G], NaN where the sweep's bound is
    broken. Given shares (2, sequences, 8), also adds to `score_gradient` the gradient of
    Σ shares[0] · log Z(tilted) + shares[1] · E[F], and gives that by transition."""
    tables, labels = trellis.tables(bounds), trellis.labels
    cells = len(tables.scales) * labels
    lanes = _Lanes(*padded_rows(6 * cells, LANES, np.float64).reshape(6, cells, LANES))
    means, pairs = np.full((4, len(tilts), LANES), np.nan), np.zeros((labels, labels))
    results = means, score_gradient, pairs
    _tilted(scores, bounds, trellis.factors, tables, counted, tilts, shares, lanes, *results)
    with np.errstate(divide="ignore"):
        means[0] = np.log(means[0]) - tilts * means[3]
    return means[:3], pairs * trellis.factors.forward[:, :labels]


@helper
def _exp(x: Vector) -> Vector:
    return exp_above(0 - maximum(0 - x, -700), -700)


@helper
def _sweep_lanes(g: Array, tilt: Vector, factors: Factors, tables: Tables, lanes: _Lanes) -> float:
    """Fill the steps, alpha, beta and arrivals. Gives the untilted E[G]."""
    (length, labels), mean, per_unit = g.shape, 0.0, _exp(0 - tilt)
    for t in range(length):
        centre = 0.0
        for j in range(labels):
            centre += g[t, j] * (tables.alpha[t, j] * tables.beta[t, j])
        mean, level, row = mean + centre, _exp(centre * tilt), t * labels
        for j in range(labels):
            if g[t, j] == 0:  # Counts are mostly 0 or 1, which need no exponential.
                step = level
            elif g[t, j] == 1:
                step = level * per_unit
            else:
                step = _exp((centre - g[t, j]) * tilt)
            step *= tables.emissions[t, j] * (tables.scales[t - 1] if t > 0 else 1.0)
            store(lanes.steps, row + j, 0, step)
            if t > 0:
                step *= mix(factors.backward[j], lanes.alpha[row - labels : row], 0)
            store(lanes.alpha, row + j, 0, step)
    for t in range(length - 1, -1, -1):
        row, ahead = t * labels, lanes.arrivals[(t + 1) * labels : (t + 2) * labels]
        for i in range(labels):
            cell = splat(g, tables.scales[t])
            if t + 1 < length:
                cell = mix(factors.forward[i], ahead, 0)
            store(lanes.beta, row + i, 0, cell)
            store(lanes.arrivals, row + i, 0, cell * load(lanes.steps, row + i, 0))
    return mean


@helper
def _along(
    runs: Runs, r: int, first: int, factors: Factors, lanes: _Lanes
) -> tuple[int, int, Vector]:
    """A run's first and last rows, and its value times the weight of the steps between them."""
    labels, steps = len(factors.forward), runs.labels[runs.bounds[r] : runs.bounds[r + 1]]
    top, weight = (runs.starts[r] - first) * labels, splat(lanes.steps, runs.values[r])
    for n in range(1, len(steps)):
        factor = factors.forward[steps[n - 1], steps[n]]
        weight *= factor * load(lanes.steps, top + n * labels + steps[n], 0)
    return top + steps[0], top + (len(steps) - 1) * labels + steps[-1], weight


@helper
def _differentiate(
    f: Array,
    level: Vector,
    slope: Vector,
    factors: Factors,
    lanes: _Lanes,
    score_gradient: Array,
    pairs: Array,
) -> None:
    """Add Σ_lanes Σ_paths weight · (level + slope · F), for each node and each transition.

    `before` and `after` come in holding what the runs add at their ends.
    """
    length, labels = f.shape
    for t in range(length):
        row = t * labels
        for j in range(labels):
            cell = slope * f[t, j] * load(lanes.alpha, row + j, 0)
            if t > 0:
                carried = mix(factors.backward[j], lanes.before[row - labels : row], 0)
                cell += carried * load(lanes.steps, row + j, 0)
            accumulate(lanes.before, row + j, 0, cell)
    for t in range(length - 1, -1, -1):
        row, ahead = t * labels, lanes.after[(t + 1) * labels : (t + 2) * labels]
        for i in range(labels):
            beta = load(lanes.beta, row + i, 0)
            onward = mix(factors.forward[i], ahead, 0) if t + 1 < length else level * beta
            so_far = load(lanes.before, row + i, 0) * beta
            score_gradient[t, i] += total(so_far + load(lanes.alpha, row + i, 0) * onward)
            onward += slope * f[t, i] * beta
            accumulate(lanes.after, row + i, 0, onward * load(lanes.steps, row + i, 0))
    for start in range(labels, length * labels, _TOKENS_PER_PAIR_SUM * labels):
        rows = range(start, min(start + _TOKENS_PER_PAIR_SUM * labels, length * labels), labels)
        for i in range(labels):
            for j in range(labels):
                if factors.forward[i, j] > 0:
                    a = b = splat(f, 0)
                    for row in rows:
                        a += load(lanes.before, row - labels + i, 0) * load(
                            lanes.arrivals, row + j, 0
                        )
                        b += load(lanes.alpha, row - labels + i, 0) * load(lanes.after, row + j, 0)
                    pairs[i, j] += total(a + b)


@helper
def _add_runs(
    runs: Runs,
    chosen: range,
    first: int,
    slope: Vector,
    factors: Factors,
    lanes: _Lanes,
    score_gradient: Array,
    pairs: Array,
) -> None:
    """A run counts for the paths on from its end and back from its start, and for its own cells."""
    for r in chosen:
        opening, closing, weight = _along(runs, r, first, factors, lanes)
        so_far = slope * weight * load(lanes.alpha, opening, 0)
        onward = load(lanes.beta, closing, 0)
        accumulate(lanes.before, closing, 0, so_far)
        accumulate(lanes.after, opening, 0, slope * weight * onward * load(lanes.steps, opening, 0))
        mass = total(so_far * onward)
        for n in range(runs.bounds[r], runs.bounds[r + 1] - 1 if mass != 0 else 0):
            i, j = runs.labels[n], runs.labels[n + 1]
            score_gradient[runs.starts[r] + n - runs.bounds[r], i] += mass
            pairs[i, j] += mass / factors.forward[i, j]


@kernel
def _tilted(
    scores: Array,
    bounds: Array,
    factors: Factors,
    tables: Tables,
    counted: Counted,
    tilts: Array,
    shares: Array,
    lanes: _Lanes,
    means: Array,
    score_gradient: Array,
    pairs: Array,
) -> None:
    """means[:, s] is E[exp(-s·(G - E[G]))], the tilted E[F] and E[G], and the untilted E[G]."""
    labels, runs, last_run = len(factors.forward), counted.runs, 0
    for s in range(len(bounds) - 1):
        first, last, first_run = bounds[s], bounds[s + 1], last_run
        while last_run < len(runs.starts) and runs.starts[last_run] < last:
            last_run += 1
        if math.isnan(sweep(scores[first:last], factors, tables)):
            continue
        f, g = counted.nodes[first:last], counted.tilting[first:last]
        means[3, s] = _sweep_lanes(g, load(tilts, s, 0), factors, tables, lanes)
        top = bottom = splat(f, 0)
        whole = splat(f, first == last)
        for t in range(last - first):
            for j in range(labels):
                mass = load(lanes.alpha, t * labels + j, 0) * load(lanes.beta, t * labels + j, 0)
                top = top + f[t, j] * mass
                bottom = bottom + g[t, j] * mass
                whole = whole + (t == 0) * 1.0 * mass
        for r in range(first_run, last_run):
            opening, closing, weight = _along(runs, r, first, factors, lanes)
            top += load(lanes.alpha, opening, 0) * weight * load(lanes.beta, closing, 0)
        store(means[0], s, 0, whole)
        store(means[1], s, 0, top / whole)
        store(means[2], s, 0, bottom / whole)
        if len(shares):
            slope = load(shares[1], s, 0) / whole
            level = (load(shares[0], s, 0) - slope * top) / whole
            lanes.before[: f.size] = lanes.after[: f.size] = 0
            _add_runs(
                runs,
                range(first_run, last_run),
                first,
                slope,
                factors,
                lanes,
                score_gradient,
                pairs,
            )
            _differentiate(f, level, slope, factors, lanes, score_gradient[first:last], pairs)
