"""`zengo.metrics` against seqeval and sklearn-crfsuite."""

import random

import numpy as np
import pytest
import seqeval.metrics as seqeval
from seqeval import scheme
from seqeval.metrics.sequence_labeling import get_entities
from sklearn_crfsuite import metrics as flat
from synthetic import entity_corpus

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
    assert metrics.sequence_accuracy_score(square, square) == 1  # C14
    pair = [["B-X", "I-X"]], [["I-X", "I-X"]]
    assert metrics.f1_score(*pair, mode="strict") == 0  # E2
    with pytest.raises(InputError, match="mode"):
        metrics.f1_score(*pair, mode="Strict")
    with pytest.raises(InputError, match="NOUN"):  # E4
        metrics.f1_score([["NOUN"]], [["NOUN"]])
    assert "micro avg" in metrics.classification_report([["O"]], [["O"]])  # E8
    assert metrics.f1_score([["B-X"]] * 2, [["B-X"], ["O"]], sample_weight=[1, 0]) == 1  # E9
    with pytest.raises(InputError):  # E10
        metrics.accuracy_score([["O", "O"], ["O"]], [["O"], ["O", "O"]])
