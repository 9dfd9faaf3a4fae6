"""Scaled forward-backward over one sequence, with a proven bound on what underflow loses.

The recursions
--------------
Scores are exponentiated once. Each token's are shifted so that its largest emission is 1, and the
matrix so that its largest factor is 1. Then::

    alpha[t]  = (scales[t-1] · alpha[t-1] @ factors) ∘ emissions[t]
    scales[t] = 1 / Σ alpha[t]
    beta[t]   = scales[t] · factors @ (emissions[t+1] ∘ beta[t+1])

The log partition is the sum of the shifts less Σ log scales. In these units all paths together
weigh 1, so alpha[t] ∘ beta[t] is the marginals.

The bound on underflow
----------------------
Going forward, emissions and factors below a floor ε are dropped. A path that is lost in this way
might have gone on to outweigh all the others, so that has to be ruled out.

Group the lost paths by the cell (t, j) at which they first use a dropped weight. What they leave,
scales[t-1] · alpha[t-1], sums to 1, and no weight is above 1, so they reach the cell with at most
ε. Going backward, ε is added to every emission and factor, so beta[t, j] is an upper bound on all
that can follow the cell, dropped weights included. The group therefore weighs at most
ε · beta[t, j].

So if no beta is above ε^-0.6, each cell loses at most ε^0.4 of the total: 1e-80 in float64, and
1e-10 in float32. A sequence that breaks this bound gets NaN, and is done again in a wider range.

The forward pass alone has no beta to check. But if no factor is below r, then the betas of one
token are within 1/r of each other, and Σ alpha[t] is at least r. Since alpha[t] · beta[t] = 1, no
beta is above 1/r², and each cell loses at most ε/r².
"""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import (
    Vector,
    exp_above,
    lanes,
    largest,
    load,
    load_first,
    maximum,
    splat,
    store,
    total,
)
from zengo.engine.functions import SingleEdges
from zengo.engine.trellis.kernels.trellis import TransitionFactors, TrellisTables
from zengo.engine.trellis.kernels.vectors import row_maximum, vector_matrix

#: `forward_only` needs every factor to be above the floor to this power. Each cell then loses at
#: most the floor to the power of 0.2.
FORWARD_ONLY_POWER = 0.4

#: No beta may be above the floor to this power.
_BETA_POWER = -0.6

# The rows' sums are multiplied together, and a logarithm is taken only outside this range.
_SMALLEST_PRODUCT = 1e-100
_LARGEST_PRODUCT = 1e100


@helper
def forward_backward(scores: Array, factors: TransitionFactors, tables: TrellisTables) -> float:
    """Fill the tables. Return the log partition, or NaN for no path or a broken bound."""
    emissions = tables.emissions[: len(scores)]
    emission_shifts = exponentiate(scores, len(factors.forward), factors.floor, emissions, 1, 0)
    log_mass = _forward(emissions, factors.forward, tables.alpha, tables.scales)
    if not math.isfinite(log_mass):
        return np.nan
    maxima = splat(scores, 0)
    for t in range(len(scores) - 1, -1, -1):
        row_maxima = backward_step(t, len(scores), factors.backward, factors.floor, tables)
        maxima = maximum(row_maxima, maxima)
    if not is_within_bound(largest(maxima), factors.floor):
        return np.nan
    n_transitions = max(len(scores) - 1, 0)
    return log_mass + (emission_shifts + n_transitions * factors.shift)


@helper
def forward_only(scores: Array, factors: TransitionFactors, scales: Array) -> float:
    """Return the log partition. The scores' rows must be whole vectors, and are overwritten."""
    emission_shifts = exponentiate(scores, len(factors.forward), factors.floor, scores, 1, 0)
    log_mass = _forward(scores, factors.forward, scores, scales)
    if not emission_shifts > -np.inf:  # Some token has no possible label.
        return -np.inf
    n_transitions = max(len(scores) - 1, 0)
    return log_mass + (emission_shifts + n_transitions * factors.shift)


@helper
def edge_weight(
    edges: SingleEdges, edge: int, t: int, factors: TransitionFactors, tables: TrellisTables
) -> float:
    """Return the `step_weight` of a single edge, which leads into position t."""
    return step_weight(edges.previous[edge], edges.labels[edge], t, factors, tables)


@helper
def step_weight(i: int, j: int, t: int, factors: TransitionFactors, tables: TrellisTables) -> float:
    """Return the factor by which label j after label i takes alpha[t-1, i] to alpha[t, j]."""
    return float(factors.forward[i, j] * tables.emissions[t, j] * tables.scales[t - 1])


@helper
def exponentiate(
    scores: Array, n_labels: int, floor: float, emissions: Array, spacing: int, offset: int
) -> float:
    """Fill in the emissions, and return the sum of what was subtracted from the tokens' scores.

    The vector that starts with label j goes to column j · spacing + offset.
    """
    log_floor = math.log(floor)
    shifts = 0.0
    for t in range(len(scores)):
        shift = row_maximum(scores, t, n_labels)
        shifts += shift
        for j in range(0, n_labels, lanes(scores)):
            shifted = load_first(scores, t, j, n_labels - j, -np.inf) - shift
            store(emissions, t, j * spacing + offset, exp_above(shifted, log_floor))
    return shifts


@helper
def _forward(emissions: Array, factors: Array, alpha: Array, scales: Array) -> float:
    """Fill in alpha and the scales, and return -Σ log scales."""
    log_mass = 0.0
    mass = 1.0
    for t in range(len(emissions)):
        row_sum = forward_step(t, emissions, factors, alpha, scales)
        log_mass, mass = with_factor(log_mass, mass, row_sum)
    return log_mass + math.log(mass)


@helper
def forward_step(t: int, emissions: Array, factors: Array, alpha: Array, scales: Array) -> float:
    """Fill in alpha[t] and scales[t], and return Σ alpha[t].

    Scaling one step late keeps the sum and the division out of the chain of dependent steps.
    """
    sums = splat(alpha, 0)
    for j in range(0, len(factors), lanes(alpha)):
        cell = load(emissions, t, j)
        if t > 0:
            cell = vector_matrix(alpha[t - 1], factors, j) * (cell * scales[t - 1])
        store(alpha, t, j, cell)
        sums += cell
    row_sum = total(sums)
    scales[t] = np.reciprocal(row_sum)
    return row_sum


@helper
def with_factor(log_mass: float, mass: float, factor: float) -> tuple[float, float]:
    """Multiply a product that is kept as exp(log_mass) · mass, which seldom takes a logarithm."""
    mass *= factor
    if _SMALLEST_PRODUCT < mass < _LARGEST_PRODUCT:
        return log_mass, mass
    return log_mass + math.log(mass), 1.0


@helper
def backward_step(
    t: int, length: int, factors: Array, floor: float, tables: TrellisTables
) -> Vector:
    """Fill in beta[t], and return a vector whose largest lane is its largest cell."""
    this_row = t & 1
    next_row = ~t & 1
    maxima = splat(factors, 0)
    for j in range(0, len(factors), lanes(factors)):
        cell = splat(factors, tables.scales[t])
        if t + 1 < length:
            cell *= vector_matrix(tables.weighted_beta[next_row], factors, j)
        store(tables.beta, t, j, cell)
        store(tables.weighted_beta, this_row, j, cell * (load(tables.emissions, t, j) + floor))
        maxima = maximum(cell, maxima)
    return maxima


@helper
def is_within_bound(largest_beta: float, floor: float) -> bool:
    """Tell whether a sequence's largest beta shows that underflow has lost next to nothing."""
    return largest_beta <= math.pow(floor, _BETA_POWER)
