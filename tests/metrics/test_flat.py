"""The scores of tokens and of whole sequences, against sklearn-crfsuite and seqeval."""

import numpy as np
import pytest
import seqeval.metrics as seqeval
from sklearn_crfsuite import metrics as sklearn_crfsuite

from tests.support.label_sequences import gold_and_predicted
from zengo import InputError, metrics


@pytest.mark.parametrize("name", ["flat_f1_score", "flat_precision_score", "flat_recall_score"])
def test_averaged_scores_are_sklearn_crfsuites(name):
    pair = gold_and_predicted()
    options = {"average": "weighted", "labels": ["B-PER", "I-LOC"]}
    expected = getattr(sklearn_crfsuite, name)(*pair, **options)
    assert getattr(metrics, name)(*pair, **options) == expected


@pytest.mark.parametrize(
    "name", ["flat_accuracy_score", "sequence_accuracy_score", "flat_classification_report"]
)
def test_accuracies_and_the_report_are_sklearn_crfsuites(name):
    pair = gold_and_predicted()
    assert getattr(metrics, name)(*pair) == getattr(sklearn_crfsuite, name)(*pair)


def test_beta_and_the_reports_labels_may_be_given_by_position():
    pair = [["A", "A", "B"]], [["A", "B", "B"]]
    f2_scores = metrics.flat_fbeta_score(*pair, 2, average=None)
    assert f2_scores == pytest.approx([5 / 9, 5 / 6])
    report = metrics.flat_classification_report(*pair, ["B"], output_dict=True)
    assert report.keys() & {"A", "B"} == {"B"}


@pytest.mark.parametrize("name", ["accuracy_score", "performance_measure"])
@pytest.mark.parametrize("pair", [gold_and_predicted(), ([1, 2], [1, 3])], ids=["nested", "flat"])
def test_token_counts_are_seqevals(name, pair):
    assert getattr(metrics, name)(*pair) == getattr(seqeval, name)(*pair)


def test_token_accuracy_refuses_sequences_of_other_lengths():
    with pytest.raises(InputError, match="sequence 0"):
        metrics.accuracy_score([["O", "O"], ["O"]], [["O"], ["O", "O"]])


def test_sequence_accuracy_takes_a_sequence_of_another_length_for_a_wrong_one():
    pair = [["A", "B"], ["A"], ["B"]], [["A", "B"], ["A", "A"], ["A"]]
    assert metrics.sequence_accuracy_score(*pair) == 1 / 3
    assert sklearn_crfsuite.sequence_accuracy_score(*pair) == 1 / 3


def test_sequence_accuracy_takes_a_matrix_of_labels():
    square = np.array([["A", "B"], ["B", "A"]])
    assert metrics.sequence_accuracy_score(square, square) == 1
