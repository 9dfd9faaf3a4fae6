"""What each lever of `zengo train --dev` adds to test F1, and how true its probabilities are.

    python benchmarks/levers.py [corpus ...]

Every setting is chosen on dev data. For CoNLL-2000 that is its last 1,000 training sentences.
"""

import sys
import time

import numpy as np
from harness import heading, row
from seqeval.metrics.sequence_labeling import get_entities
from workloads import FILES, corpus_path

import zengo

LEVERS = (
    {"decoding": "auto", "objective": "likelihood"},
    {"decoding": "viterbi", "objective": "softmax-margin"},
    {"decoding": "viterbi", "objective": "f1"},
)


def calibration_error(tagger, test):
    """Over ten equal bins of the predicted spans' probabilities."""
    pairs = []
    for sentence, spans in zip(test, tagger.spans(test), strict=True):
        true = {(start, end + 1, name) for name, start, end in get_entities(sentence.labels)}
        pairs += [(span.probability, span[:3] in true) for span in spans]
    chances, right = np.array(pairs).T
    return np.abs(
        np.bincount(np.minimum(chances * 10, 9).astype(int), chances - right)
    ).sum() / len(pairs)


def timed(train, dev, **options):
    started = time.perf_counter()
    return zengo.Tagger(**options).fit(train, dev=dev), time.perf_counter() - started


def compare(corpus):
    parts = {part: zengo.read(corpus_path(corpus, part)) for part in FILES[corpus]}
    train = parts["train"]
    test = parts["test"]
    train, dev = (train, parts["dev"]) if "dev" in parts else (train[:-1000], train[-1000:])
    base, _ = timed(train, dev, objective="likelihood", decoding="viterbi")
    penalties = {name: base.summary[name] for name in ("c1", "c2")}
    (default, spent) = timed(train, dev)
    (_, single) = timed(train, None)
    taggers = *(timed(train, dev, **penalties, **lever)[0] for lever in LEVERS), default
    start = 100 * base.evaluate(test)["f1"]
    gains = (f"{100 * tagger.evaluate(test)['f1'] - start:+.2f}" for tagger in taggers)
    chosen = f"{default.summary['objective']}, {default.summary['threshold'] or 'best path'}"
    row(
        corpus,
        f"{start:.2f}",
        *gains,
        chosen,
        f"{calibration_error(default, test):.3f}",
        f"{spent / single:.1f}",
    )


if __name__ == "__main__":
    heading(
        *("corpus", "likelihood, Viterbi", "threshold", "softmax-margin", "expected F", "default"),
        *("it chose", "calibration error", "cost in single fits"),
    )
    for corpus in sys.argv[1:] or ("wnut17", "conll2000", "spanish", "gsd"):
        compare(corpus)
