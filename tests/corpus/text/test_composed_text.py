"""Composing a text, beside `unicodedata`, and finding the way back to its offsets."""

import unicodedata
from itertools import pairwise

from hypothesis import example, given
from hypothesis import strategies as st

from zengo.corpus.text.normal_form import ComposedText

LETTERS = "ae =\n\0é한가がかก"
JOINING = "\u0e48\u0e38\u3099\u0301\u0323\u0302\u0338\u1112\u1161\u11ab\u09c7\u09be"


def nfc(text):
    return unicodedata.normalize("NFC", text)


@example("\u0995\u09c7\u09be")  # Two marks make one vowel, which leaves the letter as it is.
@given(st.text(LETTERS + JOINING, max_size=12))
def test_the_text_is_in_nfc_and_each_letter_starts_where_it_did(text):
    composed, offsets = ComposedText.of(text)
    assert composed == nfc(text)
    assert (len(offsets), offsets[0], offsets[-1]) == (len(composed) + 1, 0, len(text))
    assert all(start < end for start, end in pairwise(offsets))
    for at, letter in enumerate(composed):
        if not unicodedata.combining(letter):
            assert nfc(text[: offsets[at]]) == composed[:at]


def test_letters_that_nfc_would_replace_or_lengthen_are_kept():
    composed, offsets = ComposedText.of("\ufa19\u0958\u093fe\u0301")
    assert (composed, offsets.tolist()) == ("\ufa19\u0958\u093fé", [0, 1, 2, 3, 5])
