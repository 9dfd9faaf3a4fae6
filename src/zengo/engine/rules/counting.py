"""The distribution of a count under rules, from one more automaton that does the counting."""

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.automata.automaton import Automaton
from zengo.engine.functions import Counted
from zengo.engine.histograms import NEGLIGIBLE
from zengo.engine.rules.forward_backward import final_weights
from zengo.engine.rules.sequence import Conditioned, FreeSequence


def count_distribution(sequence: FreeSequence, conditioned: Conditioned, counted: Counted) -> Array:
    """Return P(count = 0), P(count = 1), ... under the distribution that was found."""
    rules = conditioned.automaton
    if conditioned.trellis is None:
        return sequence.constrained(rules).distribution(counted.as_function(len(sequence.scores)))
    cap = 2
    while True:
        counter = _counter(counted, cap).times(rules)
        weights, _ = final_weights(conditioned.trellis, counter.next_states, np.zeros(1, np.int64))
        by_count = (weights * counter.accepting).reshape(cap + 1, -1).sum(axis=1)
        if by_count[cap] <= NEGLIGIBLE * by_count.sum():
            return np.asarray(by_count / by_count.sum())
        cap *= 4


def _counter(counted: Counted, cap: int) -> Automaton:
    """Return an automaton that accepts everything, and counts up to a cap.

    Its state is `count · n_kinds + kind`. Labels are of one kind if the same labels count after
    them, and the start is of kind 0, after which no pair counts.
    """
    n_labels = len(counted.labels)
    pairs = np.zeros((n_labels, n_labels), bool) if counted.pairs is None else counted.pairs
    rows = np.concatenate([np.zeros((1, n_labels), bool), pairs])
    counts_after, kinds = np.unique(rows, axis=0, return_inverse=True)
    n_kinds = len(counts_after)
    gains = (counts_after | counted.labels).T  # By label and by the kind before it.
    next_counts = np.minimum(np.arange(cap + 1)[:, None] + gains[:, None, :], cap)
    next_states = next_counts * n_kinds + kinds.ravel()[1:, None, None]
    return Automaton.of(next_states.reshape(n_labels, -1), np.ones((cap + 1) * n_kinds))
