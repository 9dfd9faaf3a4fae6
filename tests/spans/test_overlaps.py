"""Sets of overlapping spans, against plain Python."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.nested_spans import dealt, longest_first, shortest_first
from zengo.spans.overlaps import (
    OverlappingPairs,
    are_among,
    distinct_spans,
    innermost_first,
    outermost_first,
)
from zengo.spans.span import Spans

SPAN = st.builds(
    lambda start, length, kind: (start, start + length, kind),
    st.integers(0, 9),
    st.integers(1, 5),
    st.integers(0, 2),
)
SPANS = st.lists(SPAN, max_size=12, unique=True)


@pytest.mark.parametrize(
    ("order", "key"), [(outermost_first, longest_first), (innermost_first, shortest_first)]
)
@given(SPANS)
def test_layers_are_those_of_dealing_one_span_at_a_time(order, key, rows):
    layer_of = {span: number for number, layer in enumerate(dealt(rows, key)) for span in layer}
    assert order(Spans.from_rows(rows)).tolist() == [layer_of[span] for span in rows]


@given(SPANS)
def test_pairs_are_those_that_share_a_token(rows):
    spans = Spans.from_rows(rows)
    pairs = OverlappingPairs.of(spans)
    found = zip(*pairs, pairs.cross(spans), pairs.coincide(spans), strict=True)
    tokens = [set(range(start, end)) for start, end, _ in rows]
    assert sorted((*sorted(pair), crosses, same) for *pair, crosses, same in found) == [
        (i, j, not (a <= b or b <= a), a == b)
        for (i, a), (j, b) in combinations(enumerate(tokens), 2)
        if a & b
    ]


@given(SPANS, SPANS)
def test_membership_and_union_are_those_of_sets(rows, others):
    found = are_among(Spans.from_rows(rows), Spans.from_rows(others))
    assert found.tolist() == [span in others for span in rows]
    union = list(zip(*distinct_spans(Spans.from_rows(rows + others)), strict=True))
    assert union == sorted({*rows, *others}, key=lambda span: (span[0], -span[1], span[2]))
