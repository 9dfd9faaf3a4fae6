"""A tagger's probabilities, checked against the list of all a sentence's labellings."""

from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_allclose
from seqeval.metrics.sequence_labeling import get_entities

import zengo
from tests.support.synthetic import entity_corpus
from zengo import InputError, Tagger

SENTENCE = ["Bo", "York", "met", "Unseen", "Anna"]


@pytest.fixture(scope="module", params=["iob2", "iob1"])
def tagger(request):
    return Tagger(c2=3).fit(*entity_corpus(60, request.param))


@pytest.fixture(scope="module")
def labellings(tagger):
    [every] = tagger.top([SENTENCE], 10**9)
    assert_allclose(sum(p for _, p in every), 1, rtol=1e-12)
    assert len({tuple(labels) for labels, _ in every}) == len(every)
    return every


def spans_of(labels):
    return [(start, end + 1, name) for name, start, end in get_entities(labels)]


def test_a_spans_probability_is_that_of_the_labellings_that_have_it(tagger, labellings):
    expected = Counter()
    for labels, p in labellings:
        expected.update(dict.fromkeys(spans_of(labels), p))
    for span, p in expected.items():
        assert_allclose(tagger.span_probability(SENTENCE, *span), p, atol=1e-12)
    _, predicted = tagger.spans([["no"], SENTENCE])
    assert [span[:3] for span in predicted] == spans_of(labellings[0][0])
    assert_allclose(
        [s.probability for s in predicted], [expected[s[:3]] for s in predicted], atol=1e-12
    )


def test_entropy_and_counts_are_those_of_the_labellings(tagger, labellings):
    probabilities = np.array([p for _, p in labellings])
    assert_allclose(
        tagger.entropy([SENTENCE, []]), [-probabilities @ np.log(probabilities), 0], atol=1e-12
    )
    people = [[name for _, _, name in spans_of(labels)].count("PER") for labels, _ in labellings]
    one = np.bincount(people, probabilities)
    assert_allclose(tagger.counts([SENTENCE], "PER")[0].probabilities, one, atol=1e-12)
    assert_allclose(
        tagger.count([SENTENCE, [], SENTENCE], "PER").probabilities,
        np.convolve(one, one),
        atol=1e-12,
    )


def test_fixed_labels_condition_the_distribution(tagger, labellings):
    fixed = [None, "I-LOC", {"O"}, None, None]
    agreeing = [(y, p) for y, p in labellings if y[1:3] == ["I-LOC", "O"]]
    best_agreeing, its_probability = agreeing[0]
    [(best, probability)] = tagger.top([SENTENCE], 1, [fixed])[0]
    assert best == best_agreeing == tagger.predict([SENTENCE], [fixed])[0]
    if tagger.scheme == "iob2":  # In IOB1 a free neighbour can respell a label.
        assert_allclose(probability, its_probability / sum(p for _, p in agreeing))
    with pytest.raises(InputError, match="position 1: the model cannot give the label 'B-ORG'"):
        tagger.predict([["a", "b"]], [["O", "B-ORG"]])


@pytest.mark.parametrize("threshold", [0.02, 0.2, 0.6])
def test_decoding_by_a_threshold_maximises_the_expected_gain(threshold, tmp_path):
    Tagger(c2=3, decoding=threshold).fit(*entity_corpus(60)).save(tmp_path / "m")
    tagger = zengo.load(tmp_path / "m")
    every = [spans_of(labels) for labels, _ in tagger.top([SENTENCE], 10**9)[0]]
    gain = {s: tagger.span_probability(SENTENCE, *s) - threshold for s in set().union(*every)}
    most_gainful = max(every, key=lambda spans: sum(map(gain.get, spans)))
    assert spans_of(tagger.predict([SENTENCE])[0]) == most_gainful
    assert tagger.predict([SENTENCE], [[None, None, "B-LOC", None, None]])[0][2] == "B-LOC"


def test_confidences_are_the_probabilities_of_the_predicted_labels():
    tagger = Tagger(c1=0, c2=1e-3).fit([["a"]] * 40, [["X"], ["X"], ["X"], ["Y"]] * 10)
    assert tagger.confidences([["a"]]) == [[pytest.approx(0.75, abs=1e-3)]]


def test_a_plain_label_is_a_span_of_one_token():
    tagger = Tagger(c1=0, c2=1e-3).fit([["a"]] * 40, [["XX"], ["XX"], ["XX"], ["YY"]] * 10)
    assert tagger.spans([["a"]]) == [[(0, 1, "XX", pytest.approx(0.75, abs=1e-3))]]
    assert_allclose(
        tagger.count([["a"]] * 2, "YY").probabilities, [9 / 16, 6 / 16, 1 / 16], atol=2e-3
    )


@pytest.mark.parametrize("span", [(0, 6, "PER"), (2, 2, "PER"), (-1, 1, "PER"), (0, 1, "ORG")])
def test_a_span_that_cannot_exist_is_refused(tagger, span):
    with pytest.raises(InputError, match="span"):
        tagger.span_probability(SENTENCE, *span)
