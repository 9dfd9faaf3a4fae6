"""A corpus's own way of spelling spans is kept."""

import pytest

import zengo
from zengo import InputError

pytestmark = pytest.mark.filterwarnings("ignore::zengo.base.errors.LeftOutWarning")


def test_a_zero_for_the_letter_o_is_no_reason_for_plain_labels():
    with pytest.raises(InputError, match="'0' is not O"):
        zengo.Tagger().fit([[*"abcd"]], [["B-X", "0", "0", "0"]])


def test_grobids_other_is_opened_if_the_corpus_opens_it():
    labels = [["I-<other>", "<other>", "I-<a>", "<a>", "I-<a>", "I-<other>"]] * 5
    tagger = zengo.Tagger().fit([[*"uvwxyz"]] * 5, labels)
    assert tagger.predict([[*"uvwxyz"]]) == labels[:1]
    assert [span[:3] for span in tagger.spans([[*"uvwxyz"]])[0]] == [(2, 4, "a"), (4, 5, "a")]


def test_io_labellings_each_have_one_reading():
    tagger = zengo.Tagger().fit([[*"abcab"], [*"cbcc"]], [[*"XXOOO"], [*"OXOO"]])
    [best] = tagger.top([[*"ab"]], 99)
    assert sorted("".join(labels) for labels, _ in best) == ["OO", "OX", "XO", "XX"]
