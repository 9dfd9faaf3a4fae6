"""Span probabilities, decoding for F and expected F, against enumeration."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from seqeval.metrics.sequence_labeling import get_entities
from seqeval.scheme import IOB2, IOBES, Tokens

from tests.support.enumeration import assert_gradient, chain_case, random_scores
from zengo import Chain, InputError, expected_label_f, expected_span_f
from zengo.spans.counts import Counts
from zengo.spans.labels import SpanLabels
from zengo.spans.probability import candidates, most_gainful, probabilities
from zengo.spans.scheme import Spans

LABELS = {
    IOB2: ["O", "B-X", "I-X", "B-Y", "I-Y"],
    IOBES: ["S-X", "B-X", "I-X", "E-X", "O", "S-Y"],
}


def strict_spans(path, scheme):
    entities = Tokens([LABELS[scheme][step] for step in path], scheme).entities
    return {(e.start, e.end, e.tag) for e in entities}


@st.composite
def tagged(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    scheme, length = draw(st.sampled_from(list(LABELS))), draw(st.integers(0, 4))
    scores, count = random_scores(rng, rng.choice([1, 3, 400]), False, 0), len(LABELS[scheme])
    shape = [length] * (rng.random() < 0.2) + [count, count]
    case = chain_case({"scores": scores(length, count), "transitions": scores(*shape)})
    return case, scheme, rng


@given(tagged())
@settings(max_examples=60)
def test_span_probabilities_and_candidates(drawn):
    case, scheme, _ = drawn
    length, labels = len(case.steps[0]), SpanLabels.from_prefixes(LABELS[scheme])
    every = [(a, b, k) for a, b in itertools.combinations(range(length + 1), 2) for k in (0, 1)]
    expected = dict.fromkeys(every, 0.0)
    for path, p in zip(case.steps, case.p, strict=True):
        for start, end, name in strict_spans(path, scheme):
            expected[start, end, labels.kind(name)] += p
    asked = Spans(*np.array(every, int).reshape(-1, 3).T)
    assert_allclose(
        probabilities(case.structure.batch, labels, asked), list(expected.values()), atol=1e-11
    )
    likely, _ = candidates(case.structure.batch, labels, 0.05)
    assert set(zip(*likely, strict=True)) == {span for span, p in expected.items() if p > 0.05}


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(1, 4), st.integers(-2, 9)), max_size=8))
def test_the_most_gainful_disjoint_spans(rows):
    starts, lengths, gains = np.array(sorted(rows), int).reshape(-1, 3).T

    def total(chosen):
        covered = [t for i in chosen for t in range(starts[i], starts[i] + lengths[i])]
        return sum(gains[i] for i in chosen) if len(covered) == len(set(covered)) else -np.inf

    subsets = (c for n in range(len(rows) + 1) for c in itertools.combinations(range(len(rows)), n))
    found = most_gainful(Spans(starts, starts + lengths, starts), gains * 1.0)
    assert total(found) == max(map(total, subsets))


def f_measure(correct, predicted, gold, beta):
    return (1 + beta**2) * correct / (predicted + beta**2 * gold) if gold else float(predicted == 0)


def span_counts(path, gold, scheme):
    wanted = strict_spans(gold, scheme)
    predicted = len(get_entities([LABELS[scheme][step] for step in path]))
    return len(strict_spans(path, scheme) & wanted), predicted, len(wanted)


@given(tagged(), st.sampled_from(["auto", "taylor"]), st.sampled_from([0.5, 1, 2]))
@settings(max_examples=80)
def test_expected_f_of_spans_and_of_labels(drawn, method, beta):
    case, scheme, rng = drawn
    gold = max(
        (case.steps[i] for i in rng.integers(len(case.p), size=rng.choice([1, 30]))),
        key=lambda path: sum(end - start for start, end, _ in strict_spans(path, scheme)),
    )
    options = {"beta": beta, "method": method, "gradient": True}
    scores = np.array([f_measure(*span_counts(path, gold, scheme), beta) for path in case.steps])
    value, gradient = expected_span_f(case.structure, gold, LABELS[scheme], **options)
    assert_allclose(value, case.p @ scores, atol=1e-12, rtol=0)
    assert_gradient(gradient, case.gradient_of_mean(scores))

    paths, items = np.array(case.steps), np.array(gold) != 0
    tallies = zip(((paths == gold) & items).sum(axis=1), (paths != 0).sum(axis=1), strict=True)
    scores = np.array([f_measure(*tally, items.sum(), beta) for tally in tallies])
    value, gradient = expected_label_f(case.structure, gold, 0, **options)
    assert_allclose(value, case.p @ scores, atol=1e-12, rtol=0)
    assert_gradient(gradient, case.gradient_of_mean(scores))


@pytest.mark.parametrize(
    ("scheme", "golds"), [(IOB2, [(1, 2), (0, 0), (3,)]), (IOBES, [(1, 3), (4, 4), (5,)])]
)
def test_counts_pool_over_groups_of_sentences(scheme, golds):
    rng, count = np.random.default_rng(0), len(LABELS[scheme])
    transitions = rng.normal(size=(count, count))
    parts = [rng.normal(size=(len(g), count)) for g in golds]
    each = [chain_case({"scores": scores, "transitions": transitions}) for scores in parts]
    tallies = [
        np.array([span_counts(p, gold, scheme) for p in c.steps])
        for c, gold in zip(each, golds, strict=True)
    ]
    pooled = np.array([[f_measure(*(a + b), 1) for b in tallies[1]] for a in tallies[0]])
    last = np.array([f_measure(*tally, 1) for tally in tallies[2]])
    chain = Chain(np.concatenate(parts), transitions, [2, 2, 1])
    values, gradient = expected_span_f(chain, golds, LABELS[scheme], groups=[2, 1], gradient=[1, 3])
    assert_allclose(values, [each[0].p @ pooled @ each[1].p, each[2].p @ last], atol=1e-12, rtol=0)
    given_each = pooled @ each[1].p, each[0].p @ pooled, 3 * last
    expected = [case.gradient_of_mean(h) for case, h in zip(each, given_each, strict=True)]
    assert_allclose(gradient.scores, np.concatenate([e["scores"] for e in expected]), atol=1e-11)
    assert_allclose(gradient.transitions, sum(e["transitions"] for e in expected), atol=1e-11)
    with pytest.raises(InputError, match="does not pool"):
        expected_span_f(chain, golds, LABELS[scheme], groups=[2, 1], method="taylor")


def test_counts_add_up():
    total = Counts.total([Counts(np.array([0, 0.5, 0.5]))] * 2000)
    assert_allclose(
        [total.probabilities.sum(), total.mean, total.standard_deviation], [1, 3000, 500**0.5]
    )
    assert total.interval() == (2956, 3044)
    assert Counts(np.array([0, 0, 1.0])).interval() == (2, 2)
    assert Counts.total([]).probabilities.tolist() == [1]
