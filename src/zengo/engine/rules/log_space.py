"""Conditioning on rules by the general recursions, which are much slower but take any scores."""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.automata.automaton import Automaton
from zengo.engine.functions import LabelNgrams
from zengo.engine.rules.forward_backward import Posteriors
from zengo.engine.rules.rule_set import Rules, RuleSet, united
from zengo.engine.rules.sequence import Conditioned, FreeSequence

#: No rule is added past so many states, since each test of another multiplies them again.
_MOST_STATES = 256


def condition_in_log_space(
    sequence: FreeSequence, rule_set: RuleSet, rules: Rules, ngrams: LabelNgrams, tolerance: float
) -> Conditioned:
    """Return a sequence's posteriors, adding to some rules whichever is likeliest to be broken."""
    while True:
        automaton = rule_set.product(rules)
        chain = sequence.constrained(automaton)
        log_partition = chain.log_partition()
        chances = {}
        for rule in sorted(set(rule_set.everything) - set(rules)):
            breaking = sequence.constrained(rule_set.automata[rule].complement().times(automaton))
            chances[rule] = math.exp(breaking.log_partition() - log_partition)
        error = min(sum(chances.values()), 1)
        if error <= tolerance:
            break
        more_rules = united(rules, [max(chances, key=chances.__getitem__)])
        if rule_set.n_states(more_rules) > _MOST_STATES:
            break
        rules = more_rules

    log_weights = _log_weights_of(ngrams, sequence, automaton)
    posteriors = Posteriors(
        log_partitions=np.array([log_partition]),
        entropies=np.array([chain.entropy()]),
        marginals=chain.marginals(),
        ngram_probabilities=np.exp(np.minimum(log_weights - log_partition, 0)),
    )
    return Conditioned(posteriors, error, automaton, trellis=None)


def _log_weights_of(ngrams: LabelNgrams, sequence: FreeSequence, automaton: Automaton) -> Array:
    """Return the log weight of the accepted paths that follow each n-gram."""
    log_weights = np.empty(len(ngrams.starts))
    for ngram, start in enumerate(ngrams.starts):
        labels = ngrams.labels[ngrams.bounds[ngram] : ngrams.bounds[ngram + 1]]
        tokens = start + np.arange(len(labels))
        scores = sequence.scores.copy()
        scores[tokens] = -np.inf
        scores[tokens, labels] = sequence.scores[tokens, labels]
        log_weights[ngram] = sequence._replace(scores=scores).constrained(automaton).log_partition()
    return log_weights
