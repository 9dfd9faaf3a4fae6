"""The chain of hidden states by itself, without its emissions."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel

#: This many squarings take 2**80 steps, which is enough for any chain that floats can tell from
#: a chain that never moves.
_SQUARINGS = 80


def stationary_distribution(start: Array, transitions: Array) -> Array:
    """Return the share of its time that a chain spends in each state, in the long run."""
    # A chain that stays put half of the time has the same shares, and cannot go round in a cycle.
    power = (transitions + np.eye(len(start))) / 2
    for _ in range(_SQUARINGS):
        power = power @ power
        power /= power.sum(axis=1, keepdims=True)
    return np.asarray(start @ power)


def sample_states(
    start: Array, transitions: Array, length: int, rng: np.random.RandomState
) -> Array:
    """Return a sequence of states, drawn with these start and transition probabilities."""
    cumulative = np.vstack([transitions, start]).cumsum(axis=1)
    states = np.empty(length, np.int64)
    _walk(cumulative / cumulative[:, -1:], rng.random_sample(length), states)
    return states


@kernel
def _walk(cumulative: Array, draws: Array, states: Array) -> None:
    """Turn uniform draws into states. `cumulative` has a row for each state, and the start's."""
    state = len(cumulative) - 1
    for t in range(len(states)):
        row = cumulative[state]
        state = 0
        while row[state] <= draws[t]:
            state += 1
        states[t] = state
