"""`zengo.metrics` against seqeval and sklearn-crfsuite."""

import itertools
import json
import random
import re
import warnings

import numpy as np
import pytest
import seqeval.metrics as seqeval
from seqeval import scheme
from seqeval.metrics import sequence_labeling, v1
from seqeval.metrics.sequence_labeling import get_entities
from sklearn_crfsuite import metrics as flat

import zengo.metrics.v1
from tests.support.synthetic import entity_corpus
from zengo import InputError, metrics

pytestmark = pytest.mark.filterwarnings("ignore")


def gold_and_guess(name="iob2"):
    gold, rng = entity_corpus(60, name)[1], random.Random(0)
    labels = sorted({label for each in gold for label in each})
    return gold, [[rng.choice(labels) if rng.random() < 0.2 else x for x in y] for y in gold]


@pytest.mark.parametrize("average", [None, "micro", "macro", "weighted"])
@pytest.mark.parametrize("name", ["precision_score", "recall_score", "f1_score"])
@pytest.mark.parametrize(
    ("labels", "options"),
    [
        ("iob2", {}),
        ("iob2", {"mode": "strict", "scheme": scheme.IOB2}),
        ("bioes", {"mode": "strict", "scheme": scheme.IOBES}),
        ("bilou", {"mode": "strict", "scheme": scheme.BILOU}),
    ],
)
def test_scores(average, name, labels, options):
    ours, theirs = (
        getattr(x, name)(*gold_and_guess(labels), average=average, **options)
        for x in (metrics, seqeval)
    )
    assert ours == pytest.approx(theirs)


def test_reports_entities_and_counts():
    pair = gold_and_guess()
    assert metrics.classification_report(*pair, 4) == seqeval.classification_report(*pair, 4)
    ours, theirs = (x.classification_report(*pair, output_dict=True) for x in (metrics, seqeval))
    assert ours == {name: pytest.approx(row) for name, row in theirs.items()}
    assert metrics.get_entities(pair[1]) == get_entities(pair[1])
    assert metrics.accuracy_score(*pair) == seqeval.accuracy_score(*pair)
    assert metrics.performance_measure(*pair) == seqeval.performance_measure(*pair)
    turned = [[[x if x == "O" else f"{x[2:]}-{x[0]}" for x in y] for y in side] for side in pair]
    assert metrics.f1_score(*turned, suffix=True) == pytest.approx(seqeval.f1_score(*pair))


def test_flat_scores():
    pair, labels = gold_and_guess(), ["B-PER", "I-LOC"]
    for name in ("flat_f1_score", "flat_precision_score", "flat_recall_score"):
        ours, theirs = (
            getattr(x, name)(*pair, average="weighted", labels=labels) for x in (metrics, flat)
        )
        assert ours == theirs
    for name in ("flat_accuracy_score", "sequence_accuracy_score", "flat_classification_report"):
        assert getattr(metrics, name)(*pair) == getattr(flat, name)(*pair)


def test_the_peers_faults():
    square = np.array([["A", "B"], ["B", "A"]])
    assert metrics.sequence_accuracy_score(square, square) == 1
    pair = [["B-X", "I-X"]], [["I-X", "I-X"]]
    assert metrics.f1_score(*pair, mode="strict") == 0
    with pytest.raises(InputError, match="mode"):
        metrics.f1_score(*pair, mode="Strict")
    with pytest.raises(InputError, match="NOUN"):
        metrics.f1_score([["NOUN"]], [["NOUN"]])
    assert "micro avg" in metrics.classification_report([["O"]], [["O"]])
    assert metrics.f1_score([["B-X"]] * 2, [["B-X"], ["O"]], sample_weight=[1, 0]) == 1
    with pytest.raises(InputError):
        metrics.accuracy_score([["O", "O"], ["O"]], [["O"], ["O", "O"]])
    assert json.dumps(metrics.classification_report(*pair, output_dict=True))
    assert metrics.f1_score([["B-X", "L-X", "U-X"]], [["B-X", "E-X", "S-X"]]) == 1
    with pytest.raises(InputError, match="'PER'"):
        metrics.f1_score([["O", "PER", "M"]], [["O", "PER", "O"]])


def random_labels(rng, labels, lengths):
    return [rng.choices(labels, k=length) for length in lengths]


def answer_and_warnings(function, *args, **options):
    with warnings.catch_warnings(record=True, action="always") as caught:
        answer = function(*args, **options)
    return answer, {(x.category, re.sub(r" (Use|Pass) .*", "", str(x.message))) for x in caught}


@pytest.mark.parametrize("suffix", [False, True])
@pytest.mark.parametrize("stray", ["[PAD]", "<pad>", "X", "PAD", "SEP", "ORG", "LOC", "-100", "."])
def test_stray_labels_warn_and_count_as_in_seqeval(stray, suffix):
    rng = random.Random(stray)
    labels = [x[::-1] if suffix else x for x in ("O", "B-X", "I-X", "E-X", "S-Y", "I-Y", "B", "I")]
    lengths = [rng.randrange(6) for _ in range(100)]
    guess = random_labels(rng, [*labels, stray, stray], lengths)
    for gold in (random_labels(rng, x, lengths) for x in (labels, [*labels, stray])):
        ours, theirs = (
            answer_and_warnings(x.classification_report, gold, guess, 6, suffix)
            for x in (metrics, seqeval)
        )
        assert ours == theirs
        assert (UserWarning, f"{stray} seems not to be NE tag.") in ours[1]
    assert metrics.get_entities(guess, suffix) == get_entities(guess, suffix)


def test_padding_alone_is_not_taken_for_a_plain_tag_set():
    pair = [["O", "[PAD]"]], [["O", "[PAD]"]]
    assert metrics.f1_score(*pair) == seqeval.f1_score(*pair)


@pytest.mark.parametrize("zero_division", ["warn", 0, 1])
@pytest.mark.parametrize("average", [None, "micro", "macro", "weighted"])
def test_undefined_scores_have_seqevals_values_and_warnings(average, zero_division):
    sides = [["O", "O"]], [["B-X", "O"]], [["B-X", "B-Y"]]
    calls = [
        *((name, {}) for name in ("precision_score", "recall_score", "f1_score")),
        *(("precision_recall_fscore_support", {"beta": beta}) for beta in (0, 2)),
        ("precision_recall_fscore_support", {"warn_for": ("recall",)}),
    ]
    for gold, guess, (name, options) in itertools.product(sides, sides, calls):
        if average == "macro" and gold == guess == sides[0]:
            continue  # seqeval takes the mean of nothing, which is NaN.
        options = options | {"average": average, "zero_division": zero_division}
        (ours, our_warnings), (theirs, their_warnings) = (
            answer_and_warnings(getattr(x, name), gold, guess, **options)
            for x in (metrics, sequence_labeling)
        )
        np.testing.assert_array_equal(ours, theirs)
        assert our_warnings == their_warnings


@pytest.mark.parametrize(
    ("name", "prefixes"), [("IOB2", "BI"), ("IOE2", "IE"), ("IOBES", "BIES"), ("BILOU", "BILU")]
)
def test_strict_entities_are_seqevals(name, prefixes):
    labels = ["O", *(f"{prefix}+{kind}" for prefix in prefixes for kind in "XY")]
    sequences = random_labels(random.Random(0), labels, [*range(8)] * 40)
    ours, theirs = (
        x.Entities(sequences, getattr(x, name), delimiter="+") for x in (metrics.scheme, scheme)
    )
    assert repr(ours.entities) == repr(theirs.entities)
    assert (ours.unique_tags, len(ours.filter("X"))) == ({"X", "Y"}, len(theirs.filter("X")))
    ours, theirs = (
        x.Tokens(sequences[7], getattr(x, name), delimiter="+") for x in (metrics.scheme, scheme)
    )
    assert [x.to_tuple() for x in ours.entities] == [x.to_tuple() for x in theirs.entities]


def test_ioe1_keeps_an_e_only_before_a_span_of_its_type():
    labels = ["I-X", "E-X", "I-X", "O", "I-Y", "E-Y", "O", "I-Y", "I-X"]
    ours, theirs = (x.Tokens(labels, x.IOE1).entities for x in (metrics.scheme, scheme))
    assert repr(ours) == repr(theirs)
    assert len(ours) == 4


def test_the_scheme_is_detected_and_a_wrong_one_is_refused():
    pair = gold_and_guess("bioes")
    assert metrics.scheme.auto_detect(pair[0]) == metrics.IOBES
    assert zengo.metrics.v1.classification_report(*pair) == v1.classification_report(*pair)
    for library in (metrics, seqeval):
        with pytest.raises(ValueError, match=r"[SE]-"):
            library.f1_score(*pair, mode="strict", scheme=scheme.IOB2)


def test_an_infinite_beta_gives_the_recall():
    pair = gold_and_guess()
    scores = metrics.precision_recall_fscore_support(*pair, average="micro", beta=np.inf)
    assert scores[2] == seqeval.recall_score(*pair) != seqeval.f1_score(*pair)


def test_a_sequence_of_another_length_is_a_wrong_one():
    pair = [["A", "B"], ["A"], ["B"]], [["A", "B"], ["A", "A"], ["A"]]
    assert metrics.sequence_accuracy_score(*pair) == flat.sequence_accuracy_score(*pair) == 1 / 3


def test_flat_lists_of_numbers_are_one_sequence():
    for name in ("accuracy_score", "performance_measure"):
        assert getattr(metrics, name)([1, 2], [1, 3]) == getattr(seqeval, name)([1, 2], [1, 3])
