"""The best paths of one sequence that obey every rule, found by adding rules as they are broken.

The best path under some of the rules scores at least as much as any under all. So once it breaks
none, it is the answer.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import NoPathError
from zengo.engine.automata.automaton import MOST_STATES
from zengo.engine.paths import Path
from zengo.engine.rules.rule_set import Rules, RuleSet, united
from zengo.engine.rules.sequence import (
    FreeSequence,
    TooManyStatesError,
    most_states_for,
    one_sequence,
)
from zengo.engine.rules.trellis import PrunedTrellis
from zengo.engine.rules.viterbi import best_accepted_path

#: The first search keeps the cells that have at least this marginal.
_FIRST_LEAST_MARGINAL = 1e-5
#: A path's probability is lowered by this much before it is used as a bound, against rounding.
_SAFETY_FACTOR = 0.99


class Decoded(NamedTuple):
    """A path that obeys every rule."""

    labels: Array
    score: float
    #: The rules that had to be added.
    rules: Rules
    #: Whether no such path is better. If not, the rules' product was past the limit.
    is_best: bool = True


def best_obeying_path(sequence: FreeSequence, rule_set: RuleSet, broken: Rules) -> Decoded:
    """Return the best path that obeys every rule, given some that the free chain's best breaks."""
    # No path is more probable than any of its cells. So a path that is as probable as the least
    # marginal kept cannot be beaten by one that was pruned, and any other sets the next bound.
    trellis = sequence.trellis(sequence.cells_from(_FIRST_LEAST_MARGINAL))
    found = _search(trellis, rule_set, broken)
    bound = _SAFETY_FACTOR * math.exp(found.score - sequence.log_partition)
    if bound >= _FIRST_LEAST_MARGINAL and found.is_best:
        return found
    is_kept = sequence.cells_from(bound if found.is_best else 0)
    found = _search(sequence.trellis(is_kept), rule_set, broken)
    if not found.is_best:
        return _search_by_freezing(sequence, rule_set, found)
    if found.score == -math.inf:
        raise NoPathError(0)
    return found


def top_obeying_paths(
    sequence: FreeSequence, rule_set: RuleSet, rules: Rules, k: int
) -> list[Path]:
    """Return the k best paths that obey every rule, starting from some rules that are needed."""
    while rule_set.n_states(rules) <= MOST_STATES:
        paths: list[Path] = sequence.constrained(rule_set.product(rules)).top(k)
        labels = np.concatenate([path.steps for path in paths])
        is_broken = rule_set.broken_by(labels, bounds_of([len(path.steps) for path in paths]))
        if not is_broken.any():
            return paths
        rules = united(rules, np.flatnonzero(is_broken.any(axis=0)).tolist())
    raise TooManyStatesError


def _broken_by(rule_set: RuleSet, labels: Array) -> list[int]:
    [is_broken] = rule_set.broken_by(labels, one_sequence(len(labels)))
    return np.flatnonzero(is_broken).tolist()


def _search(trellis: PrunedTrellis, rule_set: RuleSet, broken: Rules) -> Decoded:
    """Add rules until the best path obeys all, there is no path, or no further rule fits.

    In the last case the result is not `is_best`, and its path obeys only its own `rules`.
    """
    found = Decoded(np.empty(0, np.int64), -math.inf, rules=())
    most_states = most_states_for(trellis)
    to_add = list(broken)
    while to_add:
        rules = found.rules
        for rule in to_add:
            if rule_set.n_states((*rules, rule)) <= most_states:
                rules = united(rules, [rule])
        if rules == found.rules:
            return found._replace(is_best=False)
        found = Decoded(*best_accepted_path(trellis, rule_set.product(rules)), rules)
        to_add = _broken_by(rule_set, found.labels) if found.score > -math.inf else []
    return found


def _search_by_freezing(sequence: FreeSequence, rule_set: RuleSet, found: Decoded) -> Decoded:
    """Return a good path that obeys every rule, from a search that ran out of states.

    A rule is *frozen* by keeping only the cells that take it through the same states as the path
    so far does. It then holds on every path, and leaves its share of the states to other rules.
    """
    is_kept = sequence.cells_from(0)
    while not found.is_best:
        # A pattern has many states, and to freeze it would leave nothing else free to change.
        smallest = min((rule_set.n_states((rule,)) for rule in found.rules), default=0)
        frozen = [rule for rule in found.rules if rule_set.n_states((rule,)) == smallest]
        if not frozen:
            raise TooManyStatesError
        for rule in frozen:
            automaton = rule_set.automata[rule]
            after = automaton.states_after(found.labels, one_sequence(len(found.labels)))
            before = np.append(0, after[:-1])
            is_kept &= after[:, None] == automaton.next_states[:, before].T
        broken = tuple(_broken_by(rule_set, found.labels))
        found = _search(sequence.trellis(is_kept), rule_set, broken)
    if found.score == -math.inf:
        raise TooManyStatesError
    return found._replace(is_best=False)
