"""UPOS, XPOS and FEATS of the English Web Treebank: one model for all, beside one for each.

python benchmarks/joint_columns.py [dev]
"""

import sys
import time

import numpy as np
from harness import duration, heading, row
from workloads import corpus_path

import zengo

COLUMNS = "upos", "xpos", "feats"


def by_word(sentences):
    """The labels as a matrix, with a row for each word and a column for each of its values."""
    return np.array([label.split("\t") for labels in sentences for label in labels])


def predictions_and_times(column, scored):
    started = time.perf_counter()
    tagger = zengo.Tagger(column=column).fit(corpus_path("ewt", "train"))
    trained = time.perf_counter()
    predicted = tagger.predict(scored)
    return by_word(predicted), np.array([trained - started, time.perf_counter() - trained])


if __name__ == "__main__":
    scored = zengo.read(corpus_path("ewt", sys.argv[1] if sys.argv[1:] else "test"), column=COLUMNS)
    gold = by_word(sentence.labels for sentence in scored)
    zengo.Tagger(max_iterations=2).fit(scored).predict(scored)  # This loads the kernels.

    each, times = zip(*(predictions_and_times(column, scored) for column in COLUMNS), strict=True)
    results = {
        "three": (np.hstack(each), sum(times)),
        "one": predictions_and_times(COLUMNS, scored),
    }
    heading("models", "words with any error", *map(str.upper, COLUMNS), "training", "tagging")
    for name, (predicted, spent) in results.items():
        is_right = predicted == gold
        accuracies = (f"{100 * share:.2f}" for share in is_right.mean(axis=0))
        row(name, f"{(~is_right.all(axis=1)).sum():,}", *accuracies, *map(duration, spent))
