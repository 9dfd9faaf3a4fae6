"""`FreeSequence`: one sequence of a chain, with what is known of it before any rule is added."""

import math
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from zengo import engine
from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.engine.automata.automaton import MOST_STATES, Automaton
from zengo.engine.rules.forward_backward import Posteriors
from zengo.engine.rules.trellis import PrunedTrellis

if TYPE_CHECKING:
    from zengo.engine.constrained_chain import ConstrainedChain

#: The most cells of a trellis times states of an automaton. Each takes 16 bytes.
MOST_PRODUCT_CELLS = 2**25
#: The fast recursions may round a smaller marginal than this to 0, so it proves nothing.
_SMALLEST_MARGINAL = 1e-60


class FreeSequence(NamedTuple):
    """One sequence that has some tokens."""

    scores: Array  # By token and label.
    matrices: Array  # One matrix of transitions, or one into each token.
    marginals: Array  # By token and label.
    log_partition: float

    def cells_from(self, least_marginal: float) -> Array:
        """Mark the cells that have at least this marginal, or all allowed ones if it is tiny."""
        if least_marginal < _SMALLEST_MARGINAL:
            return self.scores > -math.inf
        return self.marginals >= least_marginal

    def trellis(self, is_kept: Array) -> PrunedTrellis:
        """Return the trellis of some cells."""
        return PrunedTrellis.of(self.scores, self.matrices, is_kept)

    def constrained(self, automaton: Automaton) -> "ConstrainedChain":
        """Return this sequence under an automaton, on the general recursions."""
        from zengo.engine.constrained_chain import ConstrainedChain  # Few queries need it.

        matrix = self.matrices[0] if len(self.matrices) == 1 else self.matrices
        chain = engine.make_transitions(matrix).chain(self.scores, n_jobs=1)
        return ConstrainedChain(engine.adapter_of(chain), automaton)


class Conditioned(NamedTuple):
    """One sequence's posteriors, and what they were computed on."""

    posteriors: Posteriors
    #: A bound on the error of any probability.
    error: float
    automaton: Automaton
    #: It is None if the weights were beyond float64, and the general recursions were used.
    trellis: PrunedTrellis | None


def most_states_for(trellis: PrunedTrellis) -> int:
    """Return the most states that an automaton may have, to be multiplied with a trellis."""
    return min(MOST_STATES, MOST_PRODUCT_CELLS // max(len(trellis.labels), 1))


class TooManyStatesError(InputError):
    """The rules that a sequence needs have too large a product."""

    def __init__(self, sequence: int = 0) -> None:
        super().__init__(sequence)
        self.sequence = sequence

    def __str__(self) -> str:
        return (
            f"the rules that this sequence would break need more than {MOST_STATES:,} states "
            f"together, or more than {MOST_PRODUCT_CELLS:,} states times tokens times labels"
        )


def one_sequence(length: int) -> Array:
    """Return the bounds of a batch that has one sequence."""
    return np.array([0, length])
