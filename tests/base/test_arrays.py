"""Operations on ragged arrays, against the same on lists of lists."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from zengo.base import arrays

RAGGED = st.lists(st.lists(st.integers(-9, 9), max_size=4), min_size=1, max_size=6)


def stacked(segments):
    flat = np.array([value for segment in segments for value in segment], float)
    return flat, arrays.bounds_of([len(segment) for segment in segments])


@given(RAGGED)
def test_splitting_and_summing_give_back_each_segment(segments):
    flat, bounds = stacked(segments)
    assert arrays.split_list(flat.tolist(), bounds) == segments
    assert arrays.segment_sums(flat, bounds).tolist() == [sum(each) for each in segments]


@given(RAGGED)
def test_each_element_is_found_in_its_segment(segments):
    flat, bounds = stacked(segments)
    places = [(n, at) for n, segment in enumerate(segments) for at in range(len(segment))]
    assert [arrays.locate(bounds, element) for element in range(len(flat))] == places
    assert arrays.segment_ids(bounds).tolist() == [segment for segment, _ in places]
    later = [element for element, (_, position) in enumerate(places) if position > 0]
    assert arrays.non_initial_elements(bounds).tolist() == later


@given(RAGGED, st.data())
def test_taking_segments_keeps_their_order_and_repeats(segments, data):
    chosen = data.draw(st.lists(st.integers(0, len(segments) - 1)))
    flat, bounds = stacked(segments)
    new_bounds, elements = arrays.take_segments(bounds, np.array(chosen, int))
    assert arrays.split_list(flat[elements].tolist(), new_bounds) == [segments[n] for n in chosen]
