"""The functions of `seqeval.metrics.v1`, which count only well-formed spans."""

from functools import partial

from zengo.metrics import sequence_labeling

classification_report = partial(sequence_labeling.classification_report, mode="strict")
precision_recall_fscore_support = partial(
    sequence_labeling.precision_recall_fscore_support, mode="strict"
)
