"""The passes of L-BFGS over one run of the weight vector.

Vectors are float32 rows padded to whole SIMD vectors. Steps, gradient changes and slopes are kept
in the preconditioned variables x = weights / scale.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import accumulate, lanes, load, maximum, splat, total

BLOCK = 2048  # Elements that stay in the first cache level, and add up well in float32.

# Rows of the state. The slope is the gradient, or with L1 the subgradient of least norm.
WEIGHTS, GRADIENT, TRIAL, TRIAL_GRADIENT, SLOPE, DIRECTION, SCALE, ROWS = range(8)


@helper
def _dot(a: Array, i: int, b: Array, j: int, start: int, end: int) -> float:
    products = splat(a, 0)
    for k in range(start, end, lanes(a)):
        products += load(a, i, k) * load(b, j, k)
    return total(products)


@kernel
def combine(
    state: Array, history: Array, shares: Array, sparse: bool, start: int, end: int
) -> float:
    """direction = shares[-1] · slope + Σ shares[i] · history[i]. Gives slope · direction.

    With L1, a weight at zero may only leave it downhill.
    """
    descent = 0.0
    for first in range(start, end, BLOCK):
        last = min(first + BLOCK, end)
        weights, slope = state[WEIGHTS, first:last], state[SLOPE, first:last]
        direction = state[DIRECTION, first:last]
        for k in range(len(slope)):
            direction[k] = shares[-1] * slope[k]
        for row in range(len(history)):
            for k in range(first, last, lanes(state)):
                accumulate(state, DIRECTION, k, shares[row] * load(history, row, k))
        if sparse:
            for k in range(len(slope)):
                blocked = (weights[k] == 0) & (direction[k] * slope[k] >= 0)
                direction[k] = np.float32(0) if blocked else direction[k]
        descent += _dot(state, SLOPE, state, DIRECTION, first, last)
    return descent


@kernel
def move(state: Array, step: np.float32, sparse: bool, start: int, end: int) -> tuple[float, float]:
    """trial = weights + step · scale · direction; with L1 a weight stops where it meets zero.

    Gives Σ |trial| and Σ trial².
    """
    absolute = squared = 0.0
    for first in range(start, end, BLOCK):
        last = min(first + BLOCK, end)
        weights, trial = state[WEIGHTS, first:last], state[TRIAL, first:last]
        scale, direction = state[SCALE, first:last], state[DIRECTION, first:last]
        for k in range(len(trial)):
            moved = weights[k] + step * scale[k] * direction[k]
            crossed = ((moved < 0) != (weights[k] < 0)) & (weights[k] != 0)
            trial[k] = np.float32(0) if sparse & crossed else moved
        sizes = splat(state, 0)
        for k in range(first, last, lanes(state)):
            sizes += maximum(load(state, TRIAL, k), 0 - load(state, TRIAL, k))
        absolute += total(sizes)
        squared += _dot(state, TRIAL, state, TRIAL, first, last)
    return absolute, squared


@kernel
def accept(
    state: Array,
    history: Array,
    newest: int,
    l1: np.float32,
    l2: np.float32,
    dots: Array,
    start: int,
    end: int,
) -> int:
    """Make the trial current, and record the step and gradient change at `newest`, `newest + 1`.

    Adds each history row's products with that change and with the slope to `dots`, whose last
    row takes the slope's own. Counts the weights that are not zero.
    """
    active, zero = 0, np.float32(0)
    for first in range(start, end, BLOCK):
        last = min(first + BLOCK, end)
        weights, trial = state[WEIGHTS, first:last], state[TRIAL, first:last]
        gradient, fresh = state[GRADIENT, first:last], state[TRIAL_GRADIENT, first:last]
        scale, slope = state[SCALE, first:last], state[SLOPE, first:last]
        step, change = history[newest, first:last], history[newest + 1, first:last]
        for k in range(len(trial)):
            step[k] = (trial[k] - weights[k]) / scale[k]
            weights[k] = trial[k]
            active += trial[k] != 0
        for k in range(len(trial)):
            smooth = fresh[k] + (l2 + l2) * trial[k]
            # Weights that L1 holds at zero are no part of the problem, nor is their curvature.
            held = (l1 > 0) & (step[k] == 0)
            change[k] = zero if held else (smooth - gradient[k]) * scale[k]
            gradient[k] = smooth
        for k in range(len(trial)):
            pull = min(max(-gradient[k], -l1), l1)
            pull = l1 if trial[k] > 0 else -l1 if trial[k] < 0 else pull
            slope[k] = (gradient[k] + pull) * scale[k]
        for row in range(len(history)):
            with_change = with_slope = splat(state, 0)
            for k in range(first, last, lanes(state)):
                with_change += load(history, row, k) * load(history, newest + 1, k)
                with_slope += load(history, row, k) * load(state, SLOPE, k)
            dots[row, 0] += total(with_change)
            dots[row, 1] += total(with_slope)
        dots[-1, 1] += _dot(state, SLOPE, state, SLOPE, first, last)
    return active
