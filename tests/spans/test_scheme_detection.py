"""Telling which scheme some labels are in."""

import numpy as np
import pytest

from zengo import InputError, evaluate
from zengo.spans.scheme_detection import SchemeEvidence


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ("B-X I-X O B-X", "iob2"),
        ("I-X B-X O I-X I-Y", "iob1"),
        ("I-X O I-X", "iob1"),
        ("S-X B-X E-X", "bioes"),
        ("U-X B-X L-X", "bilou"),
        ("B M E S", "bmes"),
        ("B_X I_X", "iob2"),
        ("NOUN O VERB", None),
        ("PER PER O O O LOC", "io"),
        ("O O PER-B PER-I O", None),
        ("I-<a> <a> <other>", "grobid"),
        ("<a> <b>", None),
        ("S M L M", None),
        ("E E B B", None),
    ],
)
def test_the_scheme_is_recognised(labels, expected):
    sentences = [labels.split()]
    assert evaluate(sentences, sentences)["scheme"] == expected


def test_a_stray_label_is_located_instead_of_making_all_labels_plain():
    gold = [["B-X", "I-X", "O", "o"]]
    predicted = [["O"] * 4]
    with pytest.raises(InputError, match="position 3: 'o' is not O or a span label"):
        evaluate(gold, predicted)
    assert evaluate(gold, predicted, scheme="none")["accuracy"] == 0.25


def test_the_evidence_of_shards_adds_up_to_that_of_the_whole():
    labels = ["O", "B-X", "I-X"]

    def evidence(*sentences):
        bounds = np.cumsum([0, *map(len, sentences)])
        return SchemeEvidence.of(labels, np.concatenate(sentences), bounds, str)

    first = [1, 2, 0]
    second = [2, 0, 2, 1]
    assert evidence(first).choose_scheme("auto") == "iob2"
    total = SchemeEvidence.empty().plus(evidence(first)).plus(evidence(second))
    assert total == evidence(first, second)
    assert (total.ill_formed["iob2"], total.ill_formed["iob1"]) == (2, 1)
    assert total.choose_scheme("auto") == "iob1"
