"""The covariance of two functions on nodes, in one forward pass.

The recursion
-------------
For each label j, four sums are kept over the paths that end in it, each path with its weight w::

    W[j] = Σ w      WF[j] = Σ w·F      WG[j] = Σ w·G      WFG[j] = Σ w·F·G

A step first carries each sum through the transitions, as the forward algorithm does with W. The new
label then adds x to F and y to G, and multiplies w by its emission e. Expanding (F + x)(G + y)::

    W   ← e · W
    WF  ← e · (WF + x·W)
    WG  ← e · (WG + y·W)
    WFG ← e · (WFG + y·WF + x·(WG + y·W))

At the end, with each summed over the labels, Cov(F, G) = WFG/W - (WF/W) · (WG/W).

Rounding
--------
The means grow with the length, and that difference would then cancel. But a constant added to F or
G changes no covariance. So x is f[t, j] less the mean that F had after the token before, and
likewise y, which keeps both within about one token's values of 0. If those values are themselves
large beside the result, it is given up as NaN, and the caller takes the Hessian pass.

Underflow
---------
There is no backward pass to bound the mass that is lost, so this needs transition scores that lie
within 100 of each other. By the argument in `forward_backward`, dropping the emissions below
exp(-460) then loses at most exp(2·100 - 460) of the total at each cell.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.simd import exp_above, lanes, load, load_first, padded_rows, splat, store, total
from zengo.engine.trellis.kernels.trellis import PreparedMatrix
from zengo.engine.trellis.kernels.vectors import row_maximum

_WIDEST_TRANSITIONS = 100  # From the lowest score to the highest.
_LOG_FLOOR = -460.0
_SMALLEST_RESULT = 1e-4  # As a share of the products of means that were subtracted.

# The rows of the four sums. There are two such sets, which the tokens use in turn.
_N_SUMS = 4
_W, _WF, _WG, _WFG = range(_N_SUMS)


def allows_one_pass(matrix: Array) -> bool:
    """Return whether the transition scores are close enough together for `find_covariances`."""
    return bool(matrix.min() > matrix.max() - _WIDEST_TRANSITIONS)


def find_covariances(
    prepared: PreparedMatrix, scores: Array, bounds: Array, f: Array, g: Array
) -> Array:
    """Return each sequence's covariance; NaN if it has no path, or if rounding hides the result."""
    covariances = np.zeros(len(bounds) - 1)
    sums = padded_rows(2 * _N_SUMS, prepared.n_labels, np.float64)
    _covariances(scores, bounds, prepared.factors.forward, f, g, sums, covariances)
    return covariances


@kernel
def _covariances(
    scores: Array,
    bounds: Array,
    factors: Array,
    f: Array,
    g: Array,
    sums: Array,
    covariances: Array,
) -> None:
    n_labels = len(factors)
    for sequence in range(len(covariances)):
        first = bounds[sequence]
        mass = 1.0
        mean_f = 0.0
        mean_g = 0.0
        subtracted = 0.0
        for t in range(first, bounds[sequence + 1]):
            new = _N_SUMS * (t & 1)
            old = _N_SUMS * (~t & 1)
            shift = row_maximum(scores, t, n_labels)
            scale = 1 / mass
            all_w = all_wf = all_wg = all_wfg = splat(sums, 0)
            for j in range(0, n_labels, lanes(sums)):
                # The first token starts from the empty path, whose weight is 1.
                w = splat(sums, t == first)
                wf = wg = wfg = splat(sums, 0)
                if t > first:
                    for i in range(n_labels):
                        factor = load(factors, i, j)
                        w += sums[old + _W, i] * factor
                        wf += sums[old + _WF, i] * factor
                        wg += sums[old + _WG, i] * factor
                        wfg += sums[old + _WFG, i] * factor

                shifted = load_first(scores, t, j, n_labels - j, -np.inf) - shift
                emission = scale * exp_above(shifted, _LOG_FLOOR)
                x = load_first(f, t, j, n_labels - j, 0) - mean_f
                y = load_first(g, t, j, n_labels - j, 0) - mean_g
                # In this order, each sum is changed only once its old value has been used.
                wg += y * w
                wfg = emission * (wfg + y * wf + x * wg)
                wg = emission * wg
                wf = emission * (wf + x * w)
                w = emission * w

                store(sums, new + _W, j, w)
                store(sums, new + _WF, j, wf)
                store(sums, new + _WG, j, wg)
                store(sums, new + _WFG, j, wfg)
                all_w += w
                all_wf += wf
                all_wg += wg
                all_wfg += wfg
            mass = total(all_w)
            mean_f = total(all_wf) / mass
            mean_g = total(all_wg) / mass
            covariances[sequence] = total(all_wfg) / mass - mean_f * mean_g
            subtracted += abs(mean_f * mean_g)
        if not abs(covariances[sequence]) >= _SMALLEST_RESULT * subtracted:
            covariances[sequence] = np.nan
