"""Loopy belief propagation, in log space.

Each axis of each factor has a *message* to its variable, and a variable's *belief* is the sum of
its messages. Its *cavity* for a factor is what all the others say of it::

    cavity[axis]         = belief[variable] - message[axis]
    message[axis][value] = log Σ_(entries with that value) exp(score + Σ_(other axes) cavity)

Factors are updated one at a time, each from the newest beliefs, in sweeps that go forward and
backward in turn. That needs fewer sweeps than updating them all at once does.

A message of -inf proves its value impossible, so the belief stays -inf, and so do its cavities.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, segment_ids
from zengo.base.jit import helper, kernel, view_helper
from zengo.engine.factors.neighbours import Neighbours
from zengo.engine.factors.tables import Tables, advance, axes_of

_SMALLEST_SAFE_SUM = 1e-200  # Terms that underflowed are negligible beside a sum this large.


class Settings(NamedTuple):
    """When to stop, and what share of each old message to keep."""

    max_iterations: int
    tolerance: float
    damping: float


class Messages(NamedTuple):
    """The state of belief propagation on a factor graph."""

    factors: Tables
    scores: Array  # By entry, less the largest of each table.
    weights: Array  # exp(scores)
    value_bounds: Array  # By variable: its values among the beliefs.
    beliefs: Array
    message_bounds: Array  # By axis: its values among the messages.
    messages: Array
    # The rest is scratch space for one factor. The matrices have a row for each of its axes.
    assignment: Array
    cavities: Array
    updates: Array
    sums: Array

    @classmethod
    def uniform(cls, factors: Tables, scores: Array) -> Self:
        """Return the messages before any update."""
        scores = scores - factors.by_entry(factors.maxima(scores))
        value_bounds = bounds_of(factors.sizes)
        message_bounds = bounds_of(factors.sizes[factors.variables])
        most_axes = max(np.diff(factors.scope_bounds).max(), 1)
        cavities, updates, sums = np.empty((3, most_axes, factors.sizes.max()))
        return cls(
            factors=factors,
            scores=scores,
            weights=np.exp(scores),
            value_bounds=value_bounds,
            beliefs=np.zeros(value_bounds[-1]),
            message_bounds=message_bounds,
            messages=np.zeros(message_bounds[-1]),
            assignment=np.zeros(len(factors.sizes), np.int64),
            cavities=cavities,
            updates=updates,
            sums=sums,
        )

    def propagate(self, settings: Settings, maximise: bool) -> tuple[int, float]:
        """Sweep until no message changes. Return the number of sweeps and the last change."""
        arities = np.diff(self.factors.scope_bounds)
        # The message of a factor with one variable is its table, whatever the others are.
        _sweep(self, np.flatnonzero(arities == 1), maximise, 0.0)
        forward = np.flatnonzero(arities > 1)
        orders = forward, forward[::-1].copy()
        for iteration in range(settings.max_iterations):
            change = _sweep(self, orders[iteration % 2], maximise, settings.damping)
            if change <= settings.tolerance:
                break
        return iteration + 1, change

    def log_factor_beliefs(self) -> Array:
        """Return each entry's score plus its cavities, which is its belief before normalising."""
        log_beliefs = np.empty(len(self.scores))
        _fill_factor_beliefs(self, log_beliefs)
        return log_beliefs

    def decode(self) -> Array:
        """Return an assignment from max-product messages, which this uses up."""
        factors = self.factors
        by_variable = np.argsort(factors.variables, kind="stable")
        factor_bounds = bounds_of(np.bincount(factors.variables, minlength=len(factors.sizes)))
        their_factors = segment_ids(factors.scope_bounds)[by_variable]
        values = np.zeros(len(factors.sizes), np.int64)
        _decode(self, Neighbours.of(factors).breadth_first(), factor_bounds, their_factors, values)
        return values


@view_helper
def _belief_of(state: Messages, variable: int) -> Array:
    return state.beliefs[state.value_bounds[variable] : state.value_bounds[variable + 1]]


@view_helper
def _message_of(state: Messages, axis: int) -> Array:
    return state.messages[state.message_bounds[axis] : state.message_bounds[axis + 1]]


@helper
def _less_largest(values: Array, count: int) -> None:
    largest = -np.inf
    for i in range(count):
        largest = max(largest, values[i])
    if largest > -np.inf:
        for i in range(count):
            values[i] -= largest


@helper
def _fill_cavities(state: Messages, factor: int) -> None:
    """Fill in the cavity of each of a factor's axes, less its largest value."""
    for i, axis in enumerate(axes_of(state.factors, factor)):
        belief = _belief_of(state, state.factors.variables[axis])
        message = _message_of(state, axis)
        for value in range(len(belief)):
            is_possible = belief[value] > -np.inf
            state.cavities[i, value] = belief[value] - message[value] if is_possible else -np.inf
        _less_largest(state.cavities[i], len(belief))


@helper
def _try_pair(state: Messages, factor: int) -> bool:
    """Fill in the updates of a factor of two variables, with no exponential for each entry.

    Return whether they are safe from underflow.
    """
    first_axis = state.factors.scope_bounds[factor]
    n_rows = state.factors.sizes[state.factors.variables[first_axis]]
    n_columns = state.factors.sizes[state.factors.variables[first_axis + 1]]
    odds, sums = state.updates, state.sums
    for i, n_values in enumerate((n_rows, n_columns)):
        for value in range(n_values):
            cavity = state.cavities[i, value]
            odds[i, value] = math.exp(cavity) if cavity else 1.0
            sums[i, value] = 0

    weights = state.weights[state.factors.entry_bounds[factor] :]
    for row in range(n_rows):
        row_sum = 0.0
        for column in range(n_columns):
            weight = weights[row * n_columns + column]
            row_sum += weight * odds[1, column]
            sums[1, column] += weight * odds[0, row]
        sums[0, row] = row_sum

    for i, n_values in enumerate((n_rows, n_columns)):
        largest = 0.0
        for value in range(n_values):
            if sums[i, value] < _SMALLEST_SAFE_SUM:
                return False
            largest = max(largest, sums[i, value])
        for value in range(n_values):
            is_largest = sums[i, value] == largest
            state.updates[i, value] = 0.0 if is_largest else math.log(sums[i, value] / largest)
    return True


@helper
def _log_belief(state: Messages, factor: int, entry: int) -> float:
    """Return an entry's score plus its cavities. The assignment must be the one that picks it."""
    log_belief = float(state.scores[entry])
    for i, axis in enumerate(axes_of(state.factors, factor)):
        log_belief += state.cavities[i, state.assignment[state.factors.variables[axis]]]
    return log_belief


@helper
def _fill_updates(state: Messages, factor: int, maximise: bool) -> None:
    """Fill in the updates of any factor: the marginals of its belief, each less its cavity."""
    factors, updates, sums = state.factors, state.updates, state.sums
    axes = axes_of(factors, factor)
    entries = range(factors.entry_bounds[factor], factors.entry_bounds[factor + 1])
    for i, axis in enumerate(axes):
        n_values = factors.sizes[factors.variables[axis]]
        updates[i, :n_values] = -np.inf
        sums[i, :n_values] = 1.0 if maximise else 0.0

    for entry in entries:
        log_belief = _log_belief(state, factor, entry)
        for i, axis in enumerate(axes):
            value = state.assignment[factors.variables[axis]]
            updates[i, value] = max(updates[i, value], log_belief)
        advance(factors, factor, state.assignment)
    if not maximise:
        for entry in entries:
            log_belief = _log_belief(state, factor, entry)
            for i, axis in enumerate(axes):
                value = state.assignment[factors.variables[axis]]
                sums[i, value] += math.exp(log_belief - updates[i, value])
            advance(factors, factor, state.assignment)

    for i, axis in enumerate(axes):
        n_values = factors.sizes[factors.variables[axis]]
        for value in range(n_values):
            if updates[i, value] > -np.inf:
                updates[i, value] += math.log(sums[i, value]) - state.cavities[i, value]
        _less_largest(updates[i], n_values)


@helper
def _update(state: Messages, factor: int, maximise: bool, damping: float) -> float:
    """Send a factor's messages, and return the largest change in any."""
    axes = axes_of(state.factors, factor)
    _fill_cavities(state, factor)
    if maximise or len(axes) != 2 or not _try_pair(state, factor):
        _fill_updates(state, factor, maximise)

    largest_change = 0.0
    for i, axis in enumerate(axes):
        belief = _belief_of(state, state.factors.variables[axis])
        message = _message_of(state, axis)
        for value in range(len(belief)):
            if belief[value] > -np.inf:
                change = state.updates[i, value] - message[value]
                largest_change = max(largest_change, abs(change))
                message[value] += (1 - damping) * change
                belief[value] += (1 - damping) * change
    return largest_change


@kernel
def _sweep(state: Messages, order: Array, maximise: bool, damping: float) -> float:
    """Update some factors in turn, and return the largest change in any message."""
    largest_change = 0.0
    for factor in order:
        largest_change = max(largest_change, _update(state, factor, maximise, damping))
    return largest_change


@kernel
def _fill_factor_beliefs(state: Messages, log_beliefs: Array) -> None:
    factors = state.factors
    for factor in range(len(factors.entry_bounds) - 1):
        _fill_cavities(state, factor)
        for entry in range(factors.entry_bounds[factor], factors.entry_bounds[factor + 1]):
            log_beliefs[entry] = _log_belief(state, factor, entry)
            advance(factors, factor, state.assignment)


@kernel
def _decode(
    state: Messages, order: Array, factor_bounds: Array, their_factors: Array, values: Array
) -> None:
    """Fix each variable in turn at its best value, given those that are fixed already.

    Choosing each by itself would mix up assignments that tie.
    """
    for variable in order:
        for factor in their_factors[factor_bounds[variable] : factor_bounds[variable + 1]]:
            _update(state, factor, maximise=True, damping=0.0)
        belief = _belief_of(state, variable)
        for value in range(len(belief)):
            if belief[value] > belief[values[variable]]:
                values[variable] = value
        for value in range(len(belief)):
            if value != values[variable]:
                belief[value] = -np.inf
