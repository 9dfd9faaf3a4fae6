"""The functions of seqeval and of sklearn_crfsuite.metrics.

`zengo.evaluate` gives all the usual scores in one call.
"""

from zengo.metrics.flat import (
    accuracy_score,
    flat_accuracy,
    flat_accuracy_score,
    flat_classification_report,
    flat_f1_score,
    flat_fbeta_score,
    flat_precision_score,
    flat_recall_score,
    flatten,
    performance_measure,
    sequence_accuracy,
    sequence_accuracy_score,
)
from zengo.metrics.scheme import BILOU, IOB1, IOB2, IOBES, IOE1, IOE2
from zengo.metrics.sequence_labeling import (
    classification_report,
    f1_score,
    get_entities,
    precision_recall_fscore_support,
    precision_score,
    recall_score,
)

__all__ = [
    "BILOU",
    "IOB1",
    "IOB2",
    "IOBES",
    "IOE1",
    "IOE2",
    "accuracy_score",
    "classification_report",
    "f1_score",
    "flat_accuracy",
    "flat_accuracy_score",
    "flat_classification_report",
    "flat_f1_score",
    "flat_fbeta_score",
    "flat_precision_score",
    "flat_recall_score",
    "flatten",
    "get_entities",
    "performance_measure",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "sequence_accuracy",
    "sequence_accuracy_score",
]
