"""Chains under many rules, against enumeration and against the whole product."""

import itertools
import re
from functools import reduce
from string import ascii_lowercase

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import linear_sum_assignment

from tests.support.enumeration import chain_case, random_pattern, random_scores
from zengo import Chain, NoPathError
from zengo.engine import (
    Automaton,
    ConstrainedChain,
    Counted,
    LabelNgrams,
    RuledChains,
    RuleSet,
    adapter_of,
    compile_pattern,
    make_transitions,
)
from zengo.engine.functions import NO_NGRAMS


def once(letter):
    return f"[^{letter}]* {letter}? [^{letter}]*".replace(" ", "")


def at_most_once(label, n_labels):
    next_states = np.tile([0, 1], (n_labels, 1))
    next_states[label] = 1, -1
    return Automaton.of(next_states, [True, True])


def ruled(scores, transitions, automata, tolerance=0.01):
    bounds = np.array([0, len(scores)])
    return RuledChains(make_transitions(transitions), scores, bounds, RuleSet(automata), tolerance)


@given(st.integers(0, 2**32), st.sampled_from([1, 3, 30, 1000]), st.sampled_from([0.2, 1e-9]))
@settings(max_examples=150)
def test_every_query_against_enumeration(seed, scale, tolerance):
    rng = np.random.default_rng(seed)
    letters, length = "abcd", rng.integers(1, 6)
    draw = random_scores(rng, scale, tied=False, forbidden=rng.choice([0, 0.1]))
    shape = (length, 4, 4) if rng.random() < 0.3 else (4, 4)
    case = chain_case({"scores": draw(length, 4), "transitions": draw(*shape)})
    choices = [*map(once, "abc"), ".*a.*", ".*d.*", random_pattern(rng, letters, 0) + ".*"]
    patterns = rng.choice(choices, rng.integers(1, 6), replace=False).tolist()
    automata = [compile_pattern(pattern, letters) for pattern in patterns]
    chains = ruled(case.arrays["scores"], case.arrays["transitions"], automata, tolerance)

    texts = ["".join(letters[label] for label in path) for path in case.steps]
    obeys = np.array([all(re.fullmatch(x, text) for x in patterns) for text in texts], bool)
    if not obeys.any():
        with pytest.raises(NoPathError):
            chains.posteriors(NO_NGRAMS)
        return
    paths, scores = np.array(case.steps)[obeys], case.scores[obeys]
    ranking = np.argsort(-scores)
    assert chains.best_labels.tolist() == paths[ranking[0]].tolist()
    [top] = chains.top(4)
    assert [path.steps.tolist() for path in top] == paths[ranking[:4]].tolist()

    p = np.exp(scores - scores.max())
    p /= p.sum()
    start = rng.integers(length)
    ngram = paths[rng.choice(len(p), p=p), start : start + 3]
    ngrams = LabelNgrams(np.array([start]), ngram, np.array([0, len(ngram)]), np.ones(1))
    posteriors = chains.posteriors(ngrams)
    [error] = chains.errors + 1e-9
    assert error <= tolerance + 1e-9
    assert_allclose(posteriors.marginals, np.tensordot(p, np.eye(4)[paths], 1), atol=error)
    follows = (paths[:, start : start + 3] == ngram).all(axis=1)
    assert_allclose(posteriors.ngram_probabilities, p @ follows, atol=error)
    if error < 1e-8:
        assert_allclose(posteriors.entropies, -p[p > 0] @ np.log(p[p > 0]), atol=1e-6)

    pairs = np.outer([1, 1, 0, 0], [0, 1, 0, 1]).astype(bool)
    counted = Counted(np.array([False, False, True, False]), pairs)
    counts = (paths == 2).sum(axis=1) + pairs[paths[:, :-1], paths[:, 1:]].sum(axis=1)
    [found] = chains.count_distributions(counted).rows()
    assert_allclose(np.pad(found, (0, 9 - len(found))), np.bincount(counts, p, 9), atol=error)


@pytest.mark.parametrize("tolerance", [0.1, 0.01, 1e-4])
def test_leaving_rules_out_stays_within_the_tolerance(tolerance):
    rng = np.random.default_rng(0)
    n_labels = 10
    automata = [at_most_once(label, n_labels) for label in range(1, n_labels)]
    errors = []
    for _ in range(5):
        scores = rng.normal(scale=2, size=(12, n_labels)) - np.arange(n_labels)
        transitions = rng.normal(size=(n_labels, n_labels))
        chain = adapter_of(Chain(scores, transitions))
        exact = ConstrainedChain(chain, reduce(Automaton.times, automata))
        chains = ruled(scores, transitions, automata, tolerance)
        errors.append(np.abs(chains.posteriors(NO_NGRAMS).marginals - exact.marginals()).max())
        assert errors[-1] <= chains.errors[0] + 1e-12 <= tolerance
        assert chains.best_labels.tolist() == exact.best().steps.tolist()
    assert max(errors) > 1e-9  # Something was left out.


def test_forty_rules_need_only_those_that_are_broken():
    n_labels = 40
    wanted = np.arange(n_labels)
    wanted[[5, 17, 30]] = 4, 2, 11
    scores = 14 * np.eye(n_labels)[wanted] + np.random.default_rng(0).normal(size=(40, 40))
    scores[[5, 17, 30], [5, 17, 30]] += 12
    automata = [at_most_once(label, n_labels) for label in range(n_labels)]
    chains = ruled(scores, np.zeros((n_labels, n_labels)), automata)
    _, best_assignment = linear_sum_assignment(scores, maximize=True)
    assert chains.best_labels.tolist() == best_assignment.tolist()
    assert not chains.unproven


def test_past_the_limit_the_path_still_obeys_and_says_that_it_is_unproven():
    n_labels = 21
    twice_each = np.tile(np.arange(1, n_labels), 2)
    scores = 5 * np.eye(n_labels)[twice_each]
    scores[:, 0] = 1
    automata = [at_most_once(label, n_labels) for label in range(1, n_labels)]
    chains = ruled(scores, np.zeros((n_labels, n_labels)), automata)
    assert np.bincount(chains.best_labels).tolist() == [20, *itertools.repeat(1, 20)]
    assert chains.unproven == [0]
    chains.posteriors(NO_NGRAMS)
    assert chains.errors[0] > 0.01


def test_weights_that_part_by_more_than_float64_holds():
    # The labels "b" are far behind for half of the sequence, and then are the only way on.
    scores = np.tile([0.0, -50.0], (60, 1))
    scores[30:] = -60, 0
    automaton = compile_pattern("a* | b*", ascii_lowercase[:2])
    posteriors = ruled(scores, np.zeros((2, 2)), [automaton]).posteriors(NO_NGRAMS)
    assert_allclose(posteriors.marginals[:, 1], 1)
    assert_allclose(posteriors.log_partitions, -1500)
