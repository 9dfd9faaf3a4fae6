"""The covariance of two functions on nodes, in one forward pass on a trellis.

With no backward pass to bound the mass lost to underflow, this needs transitions that are all
within reach of each other: no path can then gain much on another after they part.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.simd import exp_above, lanes, load, load_first, padded_rows, splat, store, total
from zengo.engine.scaled import row_maximum
from zengo.engine.trellis.trellis import Trellis

WIDEST_TRANSITIONS = 100  # From the lowest score to the highest.
_CUTOFF = -460.0


def covariances(trellis: Trellis, scores: Array, bounds: Array, f: Array, g: Array) -> Array:
    """One for each sequence; NaN if it has no path, or if the result is lost beside the means."""
    results = np.zeros(len(bounds) - 1)
    _forward(
        scores,
        bounds,
        trellis.factors.forward,
        f,
        g,
        padded_rows(8, trellis.labels, float),
        results,
    )
    return results


@kernel
def _forward(
    scores: Array, bounds: Array, factors: Array, f: Array, g: Array, rows: Array, results: Array
) -> None:
    """Four rows hold, for each label, Σ weight · (1, F, G, FG) over the paths that end in it.

    Each token takes out the means so far, so F and G stay within one token's values of 0.
    """
    labels = len(factors)
    for s in range(len(results)):
        mass, mean_f, mean_g, removed = 1.0, 0.0, 0.0, 0.0
        for t in range(bounds[s], bounds[s + 1]):
            new, old, top = 4 * (t & 1), 4 * (~t & 1), row_maximum(scores, t, labels)
            scale, from_f, from_g = 1 / mass, mean_f, mean_g
            ones = fs = gs = both = splat(rows, 0)
            for j in range(0, labels, lanes(rows)):
                a = splat(rows, t == bounds[s])
                b = splat(rows, 0)
                c = splat(rows, 0)
                d = splat(rows, 0)
                for i in range(labels if t > bounds[s] else 0):
                    factor = load(factors, i, j)
                    a, b = a + rows[old, i] * factor, b + rows[old + 1, i] * factor
                    c, d = c + rows[old + 2, i] * factor, d + rows[old + 3, i] * factor
                weight = scale * exp_above(
                    load_first(scores, t, j, labels - j, -np.inf) - top, _CUTOFF
                )
                x = load_first(f, t, j, labels - j, 0) - from_f
                y = load_first(g, t, j, labels - j, 0) - from_g
                c += y * a
                a, b, c, d = (
                    weight * a,
                    weight * (b + x * a),
                    weight * c,
                    weight * (d + y * b + x * c),
                )
                store(rows, new, j, a)
                store(rows, new + 1, j, b)
                store(rows, new + 2, j, c)
                store(rows, new + 3, j, d)
                ones, fs, gs, both = ones + a, fs + b, gs + c, both + d
            mass = total(ones)
            mean_f, mean_g = total(fs) / mass, total(gs) / mass
            results[s] = total(both) / mass - mean_f * mean_g
            removed += abs(mean_f * mean_g)
        if not abs(results[s]) >= 1e-4 * removed:
            results[s] = np.nan
