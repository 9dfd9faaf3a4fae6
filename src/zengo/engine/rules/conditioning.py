"""The distribution of one sequence given all the rules, to within a tolerance.

It is computed on a pruned trellis, and under only some of the rules. Let Z be the weight of the
paths that this leaves. It wrongly lacks the paths through pruned cells, and wrongly has those that
break a rule that was left out. Each of those two weights has an upper bound: the sum of the pruned
cells' marginals, and the sum over those rules of the weight that breaks each. No probability of any
event is then out by more than the larger bound over Z.

Below, weights are shares of the free chain's.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.functions import LabelNgrams
from zengo.engine.rules.forward_backward import final_weights, posteriors_of
from zengo.engine.rules.log_space import condition_in_log_space
from zengo.engine.rules.rule_set import Rules, RuleSet, united
from zengo.engine.rules.search import Decoded
from zengo.engine.rules.sequence import (
    Conditioned,
    FreeSequence,
    TooManyStatesError,
    most_states_for,
)
from zengo.engine.rules.trellis import PrunedTrellis

#: Rules whose whole product has at most so many states are all used, as a single rule always is.
EXACT_STATES = 16
#: What is then pruned, which is no more than rounding.
_EXACT_TOLERANCE = 1e-13
#: Up to so many states fill one vector, so rules that fit are added whether needed or not.
_FREE_STATES = 8
#: A rule of more states than the first is a pattern. Past the second, it is too dear to assume.
_SIMPLE_STATES = 2
_MOST_PATTERN_STATES = 64
#: A guess at Z is lowered by this factor, so that it seldom has to be tried again.
_MARGIN = 0.8
#: No weight is trusted to be less than this share of another in the same pass.
_SMALLEST_SHARE = 1e-90


class _Choice(NamedTuple):
    """The rules to use on a trellis."""

    rules: Rules
    left_out: float  # A bound on the weight that breaks any other.
    is_at_limit: bool = False


def condition(
    sequence: FreeSequence, rule_set: RuleSet, best: Decoded, ngrams: LabelNgrams, tolerance: float
) -> Conditioned:
    """Return a sequence's posteriors. Their error exceeds the tolerance only at the limit."""
    everything = rule_set.everything
    is_exact = len(everything) == 1 or rule_set.n_states(everything) <= EXACT_STATES
    tolerance = min(tolerance, _EXACT_TOLERANCE) if is_exact else tolerance
    # Z is not known until the end. It is at least the best path's weight, and at most `ceiling`,
    # which falls after any miss.
    floor = _MARGIN * math.exp(best.score - sequence.log_partition)
    guess = 0.1 if best.rules else 0.5
    ceiling = 1.0
    while True:
        trellis, pruned = _pruned(sequence, best.labels, tolerance * guess)
        choice = _Choice(everything, left_out=0.0)
        if not is_exact:
            breaks = _Breaks(sequence, trellis, rule_set, best.rules)
            estimate = max(_MARGIN * min(breaks.estimate, ceiling), floor)
            if pruned > tolerance * estimate:
                guess = _MARGIN * estimate
                continue
            choice = breaks.choose(tolerance * estimate)
        if rule_set.n_states(choice.rules) > most_states_for(trellis):
            raise TooManyStatesError

        automaton = rule_set.product(choice.rules)
        posteriors = posteriors_of(trellis, automaton, ngrams)
        if posteriors is None:
            return condition_in_log_space(sequence, rule_set, best.rules, ngrams, tolerance)
        weight = math.exp(posteriors.log_partitions[0] - sequence.log_partition)
        bound = max(pruned, choice.left_out)
        if bound <= tolerance * weight or choice.is_at_limit:
            return Conditioned(posteriors, _error(bound, weight), automaton, trellis)
        ceiling = _MARGIN * min(weight, ceiling)
        guess = min(guess, ceiling)


def _error(bound: float, weight: float) -> float:
    if bound >= weight:
        return 1.0 if bound else 0.0
    return bound / weight


def _pruned(sequence: FreeSequence, path: Array, most_pruned: float) -> tuple[PrunedTrellis, float]:
    """Return a trellis that has this path, and the sum of the marginals of the cells it lacks."""
    marginals = np.sort(sequence.marginals, axis=None)
    n_pruned = marginals.cumsum().searchsorted(most_pruned)
    is_kept = sequence.cells_from(min(marginals[n_pruned], most_pruned))
    is_kept[np.arange(len(path)), path] = True
    return sequence.trellis(is_kept), float(sequence.marginals[~is_kept].sum())


def _rules_to_assume(rule_set: RuleSet, needed: Rules) -> Rules:
    """Return the few rules under which the others are measured, given those that decoding needed.

    A pattern comes first, since it rules out much of what would break the others.
    """
    for rule in rule_set.everything:
        if _SIMPLE_STATES < rule_set.n_states((rule,)) <= _MOST_PATTERN_STATES:
            return (rule,)
    while rule_set.n_states(needed) > _FREE_STATES:
        needed = needed[:-1]
    return needed


class _Breaks:
    """For each rule, the weight of the paths that break it but obey a few that matter most.

    The less those few let through, the tighter is the bound on what leaving a rule out costs.
    """

    def __init__(
        self, sequence: FreeSequence, trellis: PrunedTrellis, rule_set: RuleSet, needed: Rules
    ) -> None:
        self._rule_set = rule_set
        self._most_states = most_states_for(trellis)
        needed = _rules_to_assume(rule_set, needed)
        self._obeyed = needed
        self._others = np.array([rule for rule in rule_set.everything if rule not in needed], int)

        automata = rule_set.breakers(needed)
        starts = automata.bounds[:-1]
        by_state, log_scale = final_weights(trellis, automata.next_states, starts)
        weights = np.add.reduceat(by_state * automata.accepting, starts)
        weights = np.maximum(weights, _SMALLEST_SHARE * max(by_state.sum(), _SMALLEST_SHARE))
        # With extreme scores the pass overestimates, but no weight is more than the whole.
        shares = np.exp(np.minimum(np.log(weights) + log_scale - sequence.log_partition, 0))
        self._weights = shares[1:]
        #: What Z would be if the rules were independent.
        self.estimate = float(shares[0] * np.prod(1 - np.minimum(weights[1:] / weights[0], 1)))

    def choose(self, most_left_out: float) -> _Choice:
        """Add the rules that are broken most, until the weight that breaks the rest is so small."""
        order = np.argsort(-self._weights)
        left_out = self._weights[order][::-1].cumsum()[::-1]
        rules = self._obeyed
        for rule, weight in zip(self._others[order].tolist(), left_out.tolist(), strict=True):
            n_states = self._rule_set.n_states((*rules, rule))
            if 0 < weight <= most_left_out and n_states > _FREE_STATES:
                return _Choice(rules, weight)
            if n_states > self._most_states:
                return _Choice(rules, weight or math.inf, is_at_limit=True)
            rules = united(rules, [rule])
        return _Choice(rules, left_out=0.0)
