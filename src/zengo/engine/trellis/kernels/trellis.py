"""A transition matrix laid out for the kernels, and the tables that they fill in."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.lazy import lazy
from zengo.base.simd import pad, padded_rows

# Weights below the floor are dropped; `forward_backward` explains the bound on what that loses.
# Each is far enough above the smallest normal number to leave room for further products.
FLOAT32_FLOOR = 1e-25
FLOAT64_FLOOR = 1e-200
_FLOORS = {np.dtype(np.float32): FLOAT32_FLOOR, np.dtype(np.float64): FLOAT64_FLOOR}


def floor_for(dtype: np.dtype[Any]) -> float:
    """Return the least weight that is kept in this type of float."""
    return _FLOORS[dtype]


class TransitionFactors(NamedTuple):
    """The exponentiated transitions, with rows padded to whole vectors."""

    forward: Array  # exp(matrix - shift), and 0 where that is below the floor.
    backward: Array  # Its transpose, plus the floor.
    shift: float
    floor: float


class ViterbiScores(NamedTuple):
    """The transition scores less their largest, with rows padded by -inf."""

    outgoing: Array  # Indexed [previous, next].
    incoming: Array  # Its transpose, and then a row of zeros: the way into the sequence's end.


class TrellisTables(NamedTuple):
    """Space for forward-backward on one sequence at a time.

    After it has run, and with arrivals[t] = scales[t-1] · emissions[t] ∘ beta[t]::

        P(y[t] = j)             = alpha[t, j] · beta[t, j]
        P(y[t-1] = i, y[t] = j) = alpha[t-1, i] · factors.forward[i, j] · arrivals[t, j]
    """

    emissions: Array  # exp(scores), scaled so that each token's largest is 1.
    alpha: Array
    beta: Array
    weighted_beta: Array  # (emissions + floor) ∘ beta, in two rows that are used in turn.
    scales: Array  # 1 / Σ alpha[t]


class PreparedMatrix:
    """A matrix, indexed [previous, next], in the layouts that kernels need for one type of float.

    Each layout is made on first use.
    """

    def __init__(self, matrix: Array, dtype: DTypeLike = np.float64) -> None:
        self.matrix = matrix
        self.dtype = np.dtype(dtype)
        self.n_labels = len(matrix)
        largest_score = float(matrix.max())
        #: What the layouts subtract from every transition score.
        self.shift = largest_score if largest_score > -math.inf else 0.0

    @lazy
    def factors(self) -> TransitionFactors:
        """The layout for sums over paths."""
        floor = floor_for(self.dtype)
        factors = np.exp(self.matrix - self.shift)
        factors[factors < floor] = 0
        forward = pad(factors, 0, self.dtype)
        backward = pad(factors.T + floor, 0, self.dtype)
        return TransitionFactors(forward, backward, self.shift, floor)

    @lazy
    def viterbi_scores(self) -> ViterbiScores:
        """The layout for maxima over paths."""
        outgoing = self.matrix - self.shift
        incoming = np.zeros((self.n_labels + 1, self.n_labels), self.dtype)
        incoming[:-1] = outgoing.T
        return ViterbiScores(
            pad(outgoing, -math.inf, self.dtype), pad(incoming, -math.inf, self.dtype)
        )

    @lazy
    def rounded_matrix(self) -> Array:
        """The scores that the factors stand for, once they are rounded to this type of float."""
        factors = self.factors.forward[:, : self.n_labels].astype(np.float64)
        rounded = np.log(factors, out=self.matrix - self.shift, where=factors > 0)
        return np.asarray(rounded + self.shift)

    def make_tables(self, bounds: Array) -> TrellisTables:
        """Return tables for the longest of these sequences."""
        return make_tables(longest_length(bounds), self.n_labels, self.dtype)


def make_tables(length: int, n_labels: int, dtype: DTypeLike) -> TrellisTables:
    """Return uninitialised tables for sequences of up to this length."""
    rows = padded_rows(3 * length + 2, n_labels, dtype)
    emissions = rows[:length]
    alpha = rows[length : 2 * length]
    beta = rows[2 * length : -2]
    weighted_beta = rows[-2:]
    scales = np.empty(length, dtype)
    return TrellisTables(emissions, alpha, beta, weighted_beta, scales)


@kernel
def longest_length(bounds: Array) -> int:
    """Return the length of the longest sequence. For a few sequences this is quicker than NumPy."""
    longest = 0
    for sequence in range(len(bounds) - 1):
        longest = max(longest, bounds[sequence + 1] - bounds[sequence])
    return longest
