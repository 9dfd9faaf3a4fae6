"""Scaled forward-backward over one sequence, with labels along vector lanes.

Weights below a floor are dropped going forward and raised to it going backward. Beta is then an
upper bound, and while beta <= floor^-1/2 the dropped paths hold at most floor^1/2 of the mass at
each cell. A sequence that breaks this bound is left to the log-space recursions.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper
from zengo.base.simd import (
    Vector,
    accumulate,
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

_TOKENS_PER_PAIR_SUM = 128  # Few enough to stay in cache and to add accurately in float32.


class Factors(NamedTuple):
    forward: Array  # exp(transitions - shift)
    backward: Array  # Its transpose, plus the floor.
    shift: float
    floor: float


class Tables(NamedTuple):
    """Room for the longest sequence. After a sweep, with arrivals = emissions[t] · scales[t-1]:

    P(y[t] = j) = alpha[t, j] · beta[t, j]
    P(y[t-1] = i, y[t] = j) = alpha[t-1, i] · forward[i, j] · arrivals[j] · beta[t, j]
    """

    emissions: Array
    alpha: Array
    beta: Array
    ahead: Array
    scales: Array


class Edges(NamedTuple):
    """Single edges, sorted by token: label `previous[i]` followed by `labels[i]` at `tokens[i]`."""

    tokens: Array
    previous: Array
    labels: Array
    values: Array


NO_EDGES = Edges(*(np.empty(0, kind) for kind in (np.int64, np.int64, np.int64, np.float64)))


@helper
def sweep(scores: Array, factors: Factors, tables: Tables) -> float:
    """Fill the tables. Gives the log partition, or NaN if the bound is broken."""
    emissions, floor = tables.emissions[: len(scores)], factors.floor
    shifts = _exponentiate(scores, len(factors.forward), floor, emissions)
    log_mass = _forward(emissions, factors.forward, tables.alpha, tables.scales)
    if not math.isfinite(log_mass):
        return np.nan
    if not _backward(emissions, factors.backward, floor, tables.scales, tables.ahead, tables.beta):
        return np.nan
    return log_mass + (shifts + max(len(scores) - 1, 0) * factors.shift)


@helper
def sweep_forward(scores: Array, factors: Factors, scales: Array) -> float:
    """The log partition alone, overwriting scores whose rows are whole vectors. With no backward
    pass to check the bound, the factors must be within floor^0.4 of one another to ensure it."""
    shifts = _exponentiate(scores, len(factors.forward), factors.floor, scores)
    log_mass = _forward(scores, factors.forward, scores, scales)
    return (
        log_mass + (shifts + max(len(scores) - 1, 0) * factors.shift)
        if shifts > -np.inf
        else -np.inf
    )


@helper
def add_pairs(pairs: Array, leaving: Array, arriving: Array, length: int) -> None:
    """pairs[i, j] += Σ_t leaving[t-1, i] · arriving[t, j]"""
    for t in range(1, length, _TOKENS_PER_PAIR_SUM):
        run = arriving[t : min(t + _TOKENS_PER_PAIR_SUM, length)]
        for i in range(len(pairs)):
            for j in range(0, len(pairs), lanes(leaving)):
                accumulate(pairs, i, j, mix(leaving[t - 1 :, i], run, j))


@helper
def edge_weight(edges: Edges, e: int, t: int, factors: Factors, tables: Tables) -> float:
    """The factor by which edge e, into position t, takes alpha[t-1] to alpha[t]."""
    i, j = edges.previous[e], edges.labels[e]
    return float(factors.forward[i, j] * tables.emissions[t, j] * tables.scales[t - 1])


@helper
def mix(weights: Array, matrix: Array, j: int) -> Vector:
    """Σ_i weights[i] · matrix[i, j:], as four sums that overlap in time."""
    a = b = c = d = splat(matrix, 0)
    for four in range(len(matrix) >> 2):
        i = 4 * four
        a += weights[i] * load(matrix, i, j)
        b += weights[i + 1] * load(matrix, i + 1, j)
        c += weights[i + 2] * load(matrix, i + 2, j)
        d += weights[i + 3] * load(matrix, i + 3, j)
    for i in range(len(matrix) & ~3, len(matrix)):
        d += weights[i] * load(matrix, i, j)
    return (a + b) + (c + d)


@helper
def row_maximum(scores: Array, t: int, labels: int) -> float:
    top = splat(scores, -np.inf)
    for j in range(0, labels, lanes(scores)):
        top = maximum(load_first(scores, t, j, labels - j, -np.inf), top)
    return largest(top)


@helper
def _exponentiate(scores: Array, labels: int, floor: float, emissions: Array) -> float:
    """Each row is shifted so that its largest factor is 1. Gives the sum of the shifts."""
    shifts, cutoff = 0.0, math.log(floor)
    for t in range(len(scores)):
        top = row_maximum(scores, t, labels)
        shifts += top
        for j in range(0, labels, lanes(scores)):
            centred = load_first(scores, t, j, labels - j, -np.inf) - top
            store(emissions, t, j, exp_above(centred, cutoff))
    return shifts


@helper
def _forward(emissions: Array, factors: Array, alpha: Array, scales: Array) -> float:
    """alpha[t] = (alpha[t-1] · factors) ∘ emissions[t] · scales[t-1]; scales[t] = 1 / Σ alpha[t].

    Scaling one step late keeps the sum and the division out of the chain of dependent steps.
    """
    log_mass, mass = 0.0, 1.0
    for t in range(len(emissions)):
        row_sum = splat(alpha, 0)
        for j in range(0, len(factors), lanes(alpha)):
            cell = load(emissions, t, j)
            if t > 0:
                cell = mix(alpha[t - 1], factors, j) * (cell * scales[t - 1])
            store(alpha, t, j, cell)
            row_sum += cell
        scales[t] = np.reciprocal(total(row_sum))
        mass *= total(row_sum)
        if not 1e-100 < mass < 1e100:
            log_mass, mass = log_mass + math.log(mass), 1.0
    return log_mass + math.log(mass)


@helper
def _backward(
    emissions: Array, factors: Array, floor: float, scales: Array, ahead: Array, beta: Array
) -> bool:
    """beta[t] = factors · (emissions[t+1] ∘ beta[t+1]) · scales[t]. Is it within the bound?"""
    peak = splat(beta, 0)
    for t in range(len(emissions) - 1, -1, -1):
        for j in range(0, len(factors), lanes(beta)):
            cell = splat(beta, scales[t])
            if t + 1 < len(emissions):
                cell *= mix(ahead[~t & 1], factors, j)
            store(beta, t, j, cell)
            store(ahead, t & 1, j, cell * (load(emissions, t, j) + floor))
            peak = maximum(cell, peak)
    return largest(peak) <= 1 / math.sqrt(floor)
