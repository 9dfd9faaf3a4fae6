"""The scores of spans, against seqeval."""

import itertools
import json
import random
import re
import warnings

import numpy as np
import pytest
import seqeval.metrics as seqeval
from seqeval import scheme
from seqeval.metrics import sequence_labeling

from tests.support.label_sequences import gold_and_predicted, random_labels
from zengo import InputError, metrics

pytestmark = pytest.mark.filterwarnings("ignore")


def answer_and_warnings(function, *arguments, **options):
    """Return a call's result, and its warnings without the advice in which the libraries differ."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        answer = function(*arguments, **options)
    return answer, {(x.category, re.sub(r" (Use|Pass) .*", "", str(x.message))) for x in caught}


@pytest.mark.parametrize("average", [None, "micro", "macro", "weighted"])
@pytest.mark.parametrize("name", ["precision_score", "recall_score", "f1_score"])
@pytest.mark.parametrize(
    ("spelling", "options"),
    [
        ("iob2", {}),
        ("iob2", {"mode": "strict", "scheme": scheme.IOB2}),
        ("bioes", {"mode": "strict", "scheme": scheme.IOBES}),
        ("bilou", {"mode": "strict", "scheme": scheme.BILOU}),
    ],
)
def test_scores_are_seqevals(average, name, spelling, options):
    pair = gold_and_predicted(spelling)
    expected = getattr(seqeval, name)(*pair, average=average, **options)
    assert getattr(metrics, name)(*pair, average=average, **options) == pytest.approx(expected)


def test_reports_are_seqevals():
    pair = gold_and_predicted()
    assert metrics.classification_report(*pair, 4) == seqeval.classification_report(*pair, 4)
    theirs = seqeval.classification_report(*pair, output_dict=True)
    ours = metrics.classification_report(*pair, output_dict=True)
    assert ours == {name: pytest.approx(row) for name, row in theirs.items()}


def test_entities_are_seqevals():
    _, labels = gold_and_predicted()
    assert metrics.get_entities(labels) == sequence_labeling.get_entities(labels)


def test_labels_with_the_prefix_at_the_end_score_alike():
    def turned(sentences):
        return [[x if x == "O" else f"{x[2:]}-{x[0]}" for x in labels] for labels in sentences]

    gold, predicted = gold_and_predicted()
    expected = seqeval.f1_score(gold, predicted)
    assert metrics.f1_score(turned(gold), turned(predicted), suffix=True) == pytest.approx(expected)


def test_strict_mode_needs_no_scheme_and_must_be_spelt_rightly():
    pair = [["B-X", "I-X"]], [["I-X", "I-X"]]
    assert metrics.f1_score(*pair, mode="strict") == 0
    with pytest.raises(InputError, match="mode"):
        metrics.f1_score(*pair, mode="Strict")


def test_plain_labels_are_refused():
    with pytest.raises(InputError, match="NOUN"):
        metrics.f1_score([["NOUN"]], [["NOUN"]])
    with pytest.raises(InputError, match="'PER'"):
        metrics.f1_score([["O", "PER", "M"]], [["O", "PER", "O"]])


def test_a_report_needs_no_spans_and_its_dict_has_plain_numbers():
    assert "micro avg" in metrics.classification_report([["O"]], [["O"]])
    report = metrics.classification_report([["B-X", "I-X"]], [["I-X", "I-X"]], output_dict=True)
    assert json.loads(json.dumps(report)) == report


def test_sample_weights_count():
    assert metrics.f1_score([["B-X"]] * 2, [["B-X"], ["O"]], sample_weight=[1, 0]) == 1


def test_bilou_is_understood_in_default_mode():
    assert metrics.f1_score([["B-X", "L-X", "U-X"]], [["B-X", "E-X", "S-X"]]) == 1


@pytest.mark.parametrize("suffix", [False, True])
@pytest.mark.parametrize("stray", ["[PAD]", "<pad>", "X", "PAD", "SEP", "ORG", "LOC", "-100", "."])
def test_stray_labels_warn_and_count_as_in_seqeval(stray, suffix):
    rng = random.Random(stray)
    labels = [x[::-1] if suffix else x for x in ("O", "B-X", "I-X", "E-X", "S-Y", "I-Y", "B", "I")]
    lengths = [rng.randrange(6) for _ in range(100)]
    predicted = random_labels(rng, [*labels, stray, stray], lengths)
    for gold_labels in (labels, [*labels, stray]):
        arguments = random_labels(rng, gold_labels, lengths), predicted, 6, suffix
        ours, our_warnings = answer_and_warnings(metrics.classification_report, *arguments)
        theirs, their_warnings = answer_and_warnings(seqeval.classification_report, *arguments)
        assert ours == theirs
        assert our_warnings == their_warnings
        assert (UserWarning, f"{stray} seems not to be NE tag.") in our_warnings
    expected = sequence_labeling.get_entities(predicted, suffix)
    assert metrics.get_entities(predicted, suffix) == expected


def test_padding_alone_is_not_taken_for_a_plain_tag_set():
    pair = [["O", "[PAD]"]], [["O", "[PAD]"]]
    assert metrics.f1_score(*pair) == seqeval.f1_score(*pair)


@pytest.mark.parametrize("zero_division", ["warn", 0, 1])
@pytest.mark.parametrize("average", [None, "micro", "macro", "weighted"])
def test_undefined_scores_have_seqevals_values_and_warnings(average, zero_division):
    no_spans = [["O", "O"]]
    sides = [no_spans, [["B-X", "O"]], [["B-X", "B-Y"]]]
    calls = [
        ("precision_score", {}),
        ("recall_score", {}),
        ("f1_score", {}),
        ("precision_recall_fscore_support", {"beta": 0}),
        ("precision_recall_fscore_support", {"beta": 2}),
        ("precision_recall_fscore_support", {"warn_for": ("recall",)}),
    ]
    for gold, predicted, (name, options) in itertools.product(sides, sides, calls):
        if average == "macro" and gold == predicted == no_spans:
            continue  # seqeval takes the mean of nothing, which is NaN.
        options = options | {"average": average, "zero_division": zero_division}
        ours, our_warnings = answer_and_warnings(getattr(metrics, name), gold, predicted, **options)
        theirs, their_warnings = answer_and_warnings(
            getattr(sequence_labeling, name), gold, predicted, **options
        )
        np.testing.assert_array_equal(ours, theirs)
        assert our_warnings == their_warnings


def test_warnings_point_at_the_users_call():
    pair = [["B-X", "[PAD]"]], [["O", "O"]]
    with warnings.catch_warnings(record=True, action="always") as caught:
        metrics.precision_score(*pair)
        metrics.classification_report(*pair)
        metrics.get_entities(pair[0])
    assert len({warning.category for warning in caught}) == 2
    assert {warning.filename for warning in caught} == {__file__}


def test_an_infinite_beta_gives_the_recall():
    pair = gold_and_predicted()
    scores = metrics.precision_recall_fscore_support(*pair, average="micro", beta=np.inf)
    assert scores[2] == seqeval.recall_score(*pair) != seqeval.f1_score(*pair)
