"""`zengo.evaluate`, against seqeval and on cases that seqeval gets wrong."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from seqeval import metrics, scheme

from zengo import InputError, evaluate
from zengo.spans.evaluation import evaluate_ids
from zengo.spans.span import ExtraSpan

#: For each scheme, its prefixes and seqeval's class.
SCHEMES = {
    "iob1": ("BI", scheme.IOB1),
    "iob2": ("BI", scheme.IOB2),
    "ioe2": ("IE", scheme.IOE2),
    "bioes": ("BIES", scheme.IOBES),
    "bilou": ("BILU", scheme.BILOU),
}


@st.composite
def label_pairs(draw, prefixes):
    """Draw gold and predicted labels with these prefixes. One of the types has a hyphen."""
    labels = ["O", *(f"{prefix}-{name}" for prefix in prefixes for name in ("X", "A-B"))]
    lengths = draw(st.lists(st.integers(1, 6), min_size=1, max_size=3))

    def one_side():
        return [[draw(st.sampled_from(labels)) for _ in range(length)] for length in lengths]

    return one_side(), one_side()


def assert_equals_seqeval(evaluation, gold, predicted, **options):
    for name in ("precision", "recall", "f1"):
        score = getattr(metrics, f"{name}_score")
        assert evaluation[name] == pytest.approx(score(gold, predicted, zero_division=0, **options))
    if evaluation["labels"]:
        report = metrics.classification_report(
            gold, predicted, output_dict=True, zero_division=0, **options
        )
        theirs = {name: list(row.values()) for name, row in report.items() if "avg" not in name}
        ours = {name: list(row.values()) for name, row in evaluation["labels"].items()}
        assert theirs == {name: pytest.approx(row) for name, row in ours.items()}


def evaluate_one(gold, predicted, **options):
    return evaluate([gold.split()], [predicted.split()], **options)


@given(label_pairs("BIES"))
def test_default_mode_is_seqevals(pair):
    assert_equals_seqeval(evaluate(*pair), *pair)


@given(st.sampled_from(list(SCHEMES)), st.data())
def test_strict_mode_is_seqevals(name, data):
    prefixes, seqeval_scheme = SCHEMES[name]
    pair = data.draw(label_pairs(prefixes))
    text = "|".join(" ".join(labels) for side in pair for labels in side)
    if name == "iob1" and ("B-X B-A-B" in text or "B-A-B B-X" in text):
        return  # There seqeval loses a good span, as the next test shows.
    evaluation = evaluate(*pair, strict=True, scheme=name)
    assert_equals_seqeval(evaluation, *pair, mode="strict", scheme=seqeval_scheme)


def test_strict_iob1_keeps_a_good_span_before_a_bad_one():
    evaluation = evaluate_one("I-X B-X B-Y", "O O O", strict=True, scheme="iob1")
    assert {name: row["support"] for name, row in evaluation["labels"].items()} == {"X": 2}


def test_the_mode_is_chosen_by_one_switch_and_reported():
    default = evaluate_one("B-X I-X", "I-X I-X")
    assert (default["f1"], default["mode"]) == (1, "default")
    strict = evaluate_one("B-X I-X", "I-X I-X", strict=True)
    assert (strict["f1"], strict["mode"]) == (0, "strict")
    with pytest.raises(InputError, match="scheme must be"):
        evaluate_one("O", "O", scheme="Strict")


def test_bilou_is_understood_in_default_mode():
    assert evaluate_one("B-X L-X U-X U-X", "O O O O")["support"] == 3


def test_plain_labels_keep_their_names():
    evaluation = evaluate_one("NOUN NOUN VERB", "NOUN VERB VERB")
    assert evaluation["accuracy"] == pytest.approx(2 / 3)
    expected = {"precision": 1, "recall": 0.5, "f1": 2 / 3, "support": 2}
    assert evaluation["labels"]["NOUN"] == expected


def test_merged_and_unfinished_spans_are_wrong():
    assert evaluate_one("S-X S-X", "B-X E-X")["f1"] == 0
    unfinished = evaluate_one("B-X E-X", "B-X I-X", strict=True)
    assert (unfinished["f1"], unfinished["ill_formed"]) == (0, 1)


def test_with_no_spans_the_span_scores_are_zero():
    evaluation = evaluate_one("O O", "O O")
    assert evaluation["precision"] == evaluation["f1"] == evaluation["support"] == 0
    assert evaluation["accuracy"] == 1


def test_a_sentence_of_weight_zero_does_not_count():
    assert evaluate([["B-X"], ["B-X"]], [["B-X"], ["O"]], sample_weight=[1, 0])["f1"] == 1


def test_lengths_must_agree():
    with pytest.raises(InputError, match="sequence 0 has 2"):
        evaluate([["A", "A"], ["A"]], [["A"], ["A", "A"]])


def test_any_sequences_go_in_and_plain_numbers_come_out():
    evaluation = evaluate(np.array([["B-X", "O"]]), (("B-X", "O"),))
    assert json.loads(json.dumps(evaluation))["f1"] == 1


def test_gold_spans_that_the_labels_do_not_show_count_too():
    labels = ["O", "B-X", "I-X"]
    gold = np.array([1, 2, 0])
    predicted = np.array([0, 1, 0])
    nested = ExtraSpan(1, 2, "X")
    within_a_token = ExtraSpan(2, 2, "Y")
    evaluation = evaluate_ids(
        labels, gold, predicted, np.array([0, 3]), str, extra_spans=[nested, within_a_token]
    )
    assert (evaluation["precision"], evaluation["recall"]) == (1, 1 / 3)
    assert {name: row["support"] for name, row in evaluation["labels"].items()} == {"X": 2, "Y": 1}
