"""Span probabilities and decoding for F, against enumeration."""

import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from tests.support.span_cases import LABELS, span_cases, strict_spans
from zengo.engine import batch_of
from zengo.spans.labels import SpanLabels
from zengo.spans.probability import (
    best_disjoint_spans,
    span_probabilities,
    spans_of_probable_labels,
)
from zengo.spans.span import Spans


@given(span_cases())
@settings(max_examples=60)
def test_each_spans_probability_and_the_spans_above_a_threshold(drawn):
    case, scheme, _ = drawn
    labels = SpanLabels.from_prefixes(LABELS[scheme])
    extents = itertools.combinations(range(len(case.steps[0]) + 1), 2)
    every_span = [(start, end, type_id) for start, end in extents for type_id in (0, 1)]
    expected = dict.fromkeys(every_span, 0.0)
    for path, probability in zip(case.steps, case.p, strict=True):
        for start, end, name in strict_spans(path, scheme):
            expected[start, end, labels.type_id(name)] += probability

    batch = batch_of(case.structure)
    probabilities = span_probabilities(batch, labels, Spans.from_rows(every_span))
    assert_allclose(probabilities, list(expected.values()), atol=1e-11)
    candidates = spans_of_probable_labels(batch.node_marginals, batch.bounds, labels, 0.05)
    probable = candidates.take(span_probabilities(batch, labels, candidates) > 0.05)
    assert set(zip(*probable, strict=True)) == {span for span, p in expected.items() if p > 0.05}


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(1, 4), st.integers(-2, 9)), max_size=8))
def test_the_best_disjoint_spans_beat_every_other_subset(rows):
    starts, lengths, gains = np.array(sorted(rows), int).reshape(-1, 3).T

    def total_gain(chosen):
        tokens = [t for i in chosen for t in range(starts[i], starts[i] + lengths[i])]
        are_disjoint = len(tokens) == len(set(tokens))
        return sum(gains[i] for i in chosen) if are_disjoint else -np.inf

    indices = range(len(rows))
    subsets = [x for size in range(len(rows) + 1) for x in itertools.combinations(indices, size)]
    spans = Spans(starts, starts + lengths, np.zeros_like(starts))
    best = best_disjoint_spans(spans, gains.astype(float))
    assert total_gain(best) == max(map(total_gain, subsets))
