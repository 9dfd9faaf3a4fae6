"""`RuleSet`: some automata that must all accept, and the products that are made of them."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import kernel
from zengo.engine.automata.automaton import DEAD, Automaton

#: Some rules, by their numbers in rising order.
Rules = tuple[int, ...]

#: Products are kept for reuse if they have at most so many states, and only so many are kept.
_MOST_STATES_KEPT = 256
_PRODUCTS_KEPT = 512


class SideBySide(NamedTuple):
    """Several automata as one table of states, in which each keeps its own."""

    next_states: Array
    accepting: Array
    bounds: Array  # By automaton: its states, the first of which is its start.

    @classmethod
    def of(cls, automata: Sequence[Automaton]) -> "SideBySide":
        """Lay some automata side by side."""
        bounds = bounds_of([automaton.n_states for automaton in automata])
        tables = [
            np.where(automaton.next_states == DEAD, DEAD, automaton.next_states + first)
            for automaton, first in zip(automata, bounds.tolist(), strict=False)
        ]
        accepting = np.concatenate([automaton.accepting for automaton in automata])
        return cls(np.concatenate(tables, axis=1), accepting, bounds)


class RuleSet:
    """Automata over the same labels. There must be at least one."""

    def __init__(self, automata: Sequence[Automaton]) -> None:
        self.automata = list(automata)
        self.n_labels = len(automata[0].next_states)
        self.everything: Rules = tuple(range(len(automata)))
        self._sizes = [automaton.n_states for automaton in automata]
        self._all = SideBySide.of(automata)
        self._kept_product = functools.lru_cache(_PRODUCTS_KEPT)(self._product)
        self.breakers = functools.lru_cache(_PRODUCTS_KEPT // 8)(self._breakers)

    def __reduce__(self) -> tuple[Any, ...]:
        return RuleSet, (self.automata,)

    def n_states(self, rules: Rules) -> int:
        """Return the most states that the product of some rules can have."""
        return math.prod(self._sizes[rule] for rule in rules)

    def product(self, rules: Rules) -> Automaton:
        """Return the automaton that accepts what all of these rules do."""
        is_small = self.n_states(rules) <= _MOST_STATES_KEPT
        return self._kept_product(rules) if is_small else self._product(rules)

    def broken_by(self, labels: Array, bounds: Array) -> Array:
        """Mark the rules that each of some sequences breaks, in a row for each sequence."""
        is_broken = np.empty((len(bounds) - 1, len(self.automata)), bool)
        _mark_broken(self._all, labels, bounds, is_broken)
        return is_broken

    def fewest_labels(self) -> int | None:
        """Return a lower bound on the length of a sequence that obeys, or None if none can.

        It is exact unless the rules that matter have too large a product to search.
        """
        rules: Rules = ()
        while (labels := self.product(rules).shortest()) is not None:
            [is_broken] = self.broken_by(labels, bounds_of([len(labels)]))
            rules = united(rules, [int(is_broken.argmax())])
            if not is_broken.any() or (rules[1:] and self.n_states(rules) > _MOST_STATES_KEPT):
                return len(labels)
        return None

    def _product(self, rules: Rules) -> Automaton:
        if not rules:
            return Automaton.accepting_all(self.n_labels)
        return self.automata[rules[-1]].times(self.product(rules[:-1])).trimmed()

    def _breakers(self, obeyed: Rules) -> SideBySide:
        """Return the product of some rules, and then for each other what obeys them but not it."""
        base = self.product(obeyed)
        others = [each for rule, each in enumerate(self.automata) if rule not in obeyed]
        return SideBySide.of([base, *(each.complement().times(base).trimmed() for each in others)])


def united(rules: Rules, others: Sequence[int]) -> Rules:
    """Return two sets of rules as one."""
    return tuple(sorted([*rules, *others]))


@kernel
def _mark_broken(rules: SideBySide, labels: Array, bounds: Array, is_broken: Array) -> None:
    for sequence in range(len(bounds) - 1):
        for rule in range(len(rules.bounds) - 1):
            state = rules.bounds[rule]
            for label in labels[bounds[sequence] : bounds[sequence + 1]]:
                state = rules.next_states[label, state]
                if state == DEAD:
                    break
            is_broken[sequence, rule] = state == DEAD or not rules.accepting[state]
