"""`Automaton`: a rule about sequences of labels, as a deterministic finite automaton."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel

#: Where a label leads if no sequence that goes on with it is accepted.
DEAD = -1
#: The most states that a pattern may have, or that the rules of one sequence are multiplied into.
MOST_STATES = 4096


class Automaton(NamedTuple):
    """An automaton that starts in state 0."""

    next_states: Array  # By label and by state, in int32.
    accepting: Array  # By state.

    @classmethod
    def of(cls, next_states: Array, accepting: Iterable[bool] | Array) -> Self:
        """Return an automaton whose arrays have the types that kernels are compiled for."""
        return cls(np.ascontiguousarray(next_states, np.int32), np.array(accepting, bool))

    @classmethod
    def accepting_all(cls, n_labels: int) -> Self:
        """Return the automaton of no rule at all."""
        return cls.of(np.zeros((n_labels, 1)), [True])

    @property
    def n_states(self) -> int:
        """The number of states."""
        return len(self.accepting)

    def over(self, symbols: Array) -> "Automaton":
        """Return the automaton that reads each label as this one reads that label's symbol.

        A label whose symbol is negative is passed over.
        """
        unmoved = np.arange(self.n_states)
        next_states = np.where(symbols[:, None] < 0, unmoved, self.next_states[symbols])
        return Automaton.of(next_states, self.accepting)

    def times(self, other: "Automaton") -> "Automaton":
        """Return the automaton that runs both, and accepts what both do.

        Its state `a · other.n_states + b` stands for state a of this one and b of the other.
        """
        own = self.next_states[:, :, None]
        theirs = other.next_states[:, None, :]
        pairs = np.where((own == DEAD) | (theirs == DEAD), DEAD, own * other.n_states + theirs)
        accepting = np.outer(self.accepting, other.accepting)
        return Automaton(pairs.reshape(len(pairs), -1), accepting.ravel())

    def trimmed(self) -> "Automaton":
        """Return it without the states that lie on no accepted path. The start always stays."""
        is_reached = np.arange(self.n_states) == 0
        can_accept = self.accepting.copy()
        _spread(self.next_states, is_reached, can_accept)
        is_kept = is_reached & can_accept
        is_kept[0] = True
        # The entry at the end is where `DEAD`, which is -1, finds its own number.
        numbers = np.append(np.where(is_kept, is_kept.cumsum() - 1, DEAD), DEAD)
        return Automaton.of(numbers[self.next_states[:, is_kept]], self.accepting[is_kept])

    def complement(self) -> "Automaton":
        """Return the automaton that accepts just what this one does not."""
        dead = self.n_states
        next_states = np.pad(self.next_states, ((0, 0), (0, 1)), constant_values=DEAD)
        next_states[next_states == DEAD] = dead
        return Automaton.of(next_states, np.append(~self.accepting, True))

    def shortest(self) -> Array | None:
        """Return a shortest sequence of labels that is accepted, or None if none is."""
        paths: dict[int, tuple[int, ...]] = {0: ()}
        states = [0]
        for state in states:  # It grows as the breadth-first search finds more.
            if self.accepting[state]:
                return np.array(paths[state], np.int64)
            next_states, labels = np.unique(self.next_states[:, state], return_index=True)
            for next_state, label in zip(next_states.tolist(), labels.tolist(), strict=True):
                if next_state != DEAD and next_state not in paths:
                    paths[next_state] = (*paths[state], label)
                    states.append(next_state)
        return None

    def states_after(self, labels: Array, bounds: Array) -> Array:
        """Return the state after each label of some sequences."""
        states = np.empty(len(labels), np.int64)
        _run(self.next_states, labels, bounds, states)
        return states

    def accepts(self, labels: Array, bounds: Array) -> Array:
        """Tell, for each of some sequences, whether it is accepted."""
        states = np.append(0, self.states_after(labels, bounds))
        last_states = np.where(bounds[1:] > bounds[:-1], states[bounds[1:]], 0)
        return np.asarray(self.accepting[last_states] & (last_states != DEAD))


@kernel
def _spread(next_states: Array, is_reached: Array, can_accept: Array) -> None:
    """Spread the first marks forward along the moves and the second backward, until both settle.

    Most moves lead to a later state, so a few sweeps in those two directions are enough.
    """
    n_states = len(is_reached)
    has_changed = True
    while has_changed:
        has_changed = False
        for state in range(n_states):
            for next_state in next_states[:, state]:
                if is_reached[state] and next_state != DEAD and not is_reached[next_state]:
                    is_reached[next_state] = has_changed = True
        for state in range(n_states - 1, -1, -1):
            for next_state in next_states[:, state]:
                if not can_accept[state] and next_state != DEAD and can_accept[next_state]:
                    can_accept[state] = has_changed = True


@kernel
def _run(next_states: Array, labels: Array, bounds: Array, states: Array) -> None:
    for sequence in range(len(bounds) - 1):
        state = 0
        for token in range(bounds[sequence], bounds[sequence + 1]):
            if state != DEAD:
                state = next_states[labels[token], state]
            states[token] = state
