"""The edit distance, against its recursive definition."""

from hypothesis import given
from hypothesis import strategies as st

from zengo.tasks.pronunciation.error_rates import edit_distance

PHONEMES = st.lists(st.sampled_from("ABC"), max_size=5)


def distance_by_definition(first, second):
    if not first or not second:
        return len(first) + len(second)
    if first[0] == second[0]:
        return distance_by_definition(first[1:], second[1:])
    rests = (first[1:], second), (first, second[1:]), (first[1:], second[1:])
    return 1 + min(distance_by_definition(*pair) for pair in rests)


@given(PHONEMES, PHONEMES)
def test_the_edit_distance_is_the_fewest_edits(first, second):
    assert edit_distance(first, second) == distance_by_definition(first, second)
