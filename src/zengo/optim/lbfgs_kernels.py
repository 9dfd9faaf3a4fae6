"""The three passes that an iteration of L-BFGS makes over the elements `start:end` of its vectors.

Vectors are float32 rows padded to whole SIMD vectors. `state` has the rows named below. `history`
has two rows for each correction pair: the step s, and the change of gradient y.

Weights and gradients are in the caller's variables. The pseudo-gradient, the direction and the
history are in the preconditioned variables, x = weights / scale.

Conditions are joined by `&`, not `and`, so that the loops have no branches and are vectorised.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import accumulate, lanes, load, maximum, splat, total

#: This many elements stay in the first level of the cache, and add up accurately in float32.
BLOCK = 2048

# The rows of `state`.
WEIGHTS = 0
GRADIENT = 1  # Of the loss and the L2 penalty, at the weights.
TRIAL = 2  # The weights that the line search is trying.
TRIAL_GRADIENT = 3  # Of the loss alone, at the trial.
PSEUDO_GRADIENT = 4  # The whole objective's subgradient of least norm; without L1, its gradient.
DIRECTION = 5
SCALE = 6
STATE_ROWS = 7

# The columns of the inner products that `accept_trial` adds up.
WITH_CHANGE = 0
WITH_PSEUDO_GRADIENT = 1


@helper
def _dot(state: Array, row: int, other_row: int, start: int, end: int) -> float:
    products = splat(state, 0)
    for k in range(start, end, lanes(state)):
        products += load(state, row, k) * load(state, other_row, k)
    return total(products)


@kernel
def set_direction(
    state: Array, history: Array, coefficients: Array, has_l1: bool, start: int, end: int
) -> float:
    """Set the search direction, and return the objective's derivative along it.

        direction = coefficients[-1] · pseudo-gradient + Σ coefficients[i] · history[i]

    With L1, a weight at zero may only leave it downhill.
    """
    derivative = 0.0
    for first in range(start, end, BLOCK):
        last = min(first + BLOCK, end)
        weights = state[WEIGHTS, first:last]
        pseudo_gradient = state[PSEUDO_GRADIENT, first:last]
        direction = state[DIRECTION, first:last]
        for k in range(len(pseudo_gradient)):
            direction[k] = coefficients[-1] * pseudo_gradient[k]
        for row in range(len(history)):
            for k in range(first, last, lanes(state)):
                accumulate(state, DIRECTION, k, coefficients[row] * load(history, row, k))
        if has_l1:
            for k in range(len(pseudo_gradient)):
                is_blocked = (weights[k] == 0) & (direction[k] * pseudo_gradient[k] >= 0)
                direction[k] = np.float32(0) if is_blocked else direction[k]
        derivative += _dot(state, PSEUDO_GRADIENT, DIRECTION, first, last)
    return derivative


@kernel
def set_trial(
    state: Array, step_size: np.float32, has_l1: bool, start: int, end: int
) -> tuple[float, float]:
    """Set the trial weights, and return Σ |trial| and Σ trial².

        trial = weights + step_size · scale · direction

    With L1, a weight that would change its sign stops at zero.
    """
    sum_absolute = 0.0
    sum_squares = 0.0
    for first in range(start, end, BLOCK):
        last = min(first + BLOCK, end)
        weights = state[WEIGHTS, first:last]
        trial = state[TRIAL, first:last]
        scale = state[SCALE, first:last]
        direction = state[DIRECTION, first:last]
        for k in range(len(trial)):
            moved = weights[k] + step_size * scale[k] * direction[k]
            changes_sign = ((moved < 0) != (weights[k] < 0)) & (weights[k] != 0)
            trial[k] = np.float32(0) if has_l1 & changes_sign else moved
        magnitudes = splat(state, 0)
        for k in range(first, last, lanes(state)):
            magnitudes += maximum(load(state, TRIAL, k), 0 - load(state, TRIAL, k))
        sum_absolute += total(magnitudes)
        sum_squares += _dot(state, TRIAL, TRIAL, first, last)
    return sum_absolute, sum_squares


@kernel
def accept_trial(
    state: Array,
    history: Array,
    newest: int,
    c1: np.float32,
    c2: np.float32,
    dots: Array,
    start: int,
    end: int,
) -> int:
    """Make the trial the current weights, and return how many of them are not zero.

    The step and its change of gradient go into the history's rows `newest` and `newest + 1`.
    Row i of `dots` gains the products of history row i with that change and with the new
    pseudo-gradient. Its extra last row gains the pseudo-gradient's product with itself.
    """
    active = 0
    zero = np.float32(0)
    for first in range(start, end, BLOCK):
        last = min(first + BLOCK, end)
        weights = state[WEIGHTS, first:last]
        trial = state[TRIAL, first:last]
        gradient = state[GRADIENT, first:last]
        trial_gradient = state[TRIAL_GRADIENT, first:last]
        scale = state[SCALE, first:last]
        pseudo_gradient = state[PSEUDO_GRADIENT, first:last]
        step = history[newest, first:last]
        change = history[newest + 1, first:last]
        for k in range(len(trial)):
            step[k] = (trial[k] - weights[k]) / scale[k]
            weights[k] = trial[k]
            active += trial[k] != 0
        for k in range(len(trial)):
            smooth_gradient = trial_gradient[k] + (c2 + c2) * trial[k]
            # Weights that L1 holds at zero are no part of the problem, nor is their curvature.
            is_held = (c1 > 0) & (step[k] == 0)
            change[k] = zero if is_held else (smooth_gradient - gradient[k]) * scale[k]
            gradient[k] = smooth_gradient
        for k in range(len(trial)):
            # The derivative of c1·|w| is ±c1. At zero it is whatever between them cancels most.
            at_zero = min(max(-gradient[k], -c1), c1)
            unless_positive = -c1 if trial[k] < 0 else at_zero
            l1_gradient = c1 if trial[k] > 0 else unless_positive
            pseudo_gradient[k] = (gradient[k] + l1_gradient) * scale[k]
        for row in range(len(history)):
            with_change = splat(state, 0)
            with_gradient = splat(state, 0)
            for k in range(first, last, lanes(state)):
                with_change += load(history, row, k) * load(history, newest + 1, k)
                with_gradient += load(history, row, k) * load(state, PSEUDO_GRADIENT, k)
            dots[row, WITH_CHANGE] += total(with_change)
            dots[row, WITH_PSEUDO_GRADIENT] += total(with_gradient)
        dots[-1, WITH_PSEUDO_GRADIENT] += _dot(state, PSEUDO_GRADIENT, PSEUDO_GRADIENT, first, last)
    return active
