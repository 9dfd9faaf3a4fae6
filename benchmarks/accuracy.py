"""Test-set scores of `zengo.Tagger`'s defaults, beside CRFsuite with careful features.

python benchmarks/accuracy.py [--no-peer]
"""

import sys
import time

import sklearn_crfsuite
from harness import duration, heading, row
from workloads import FILES, UPOS, careful_features, corpus_path, features_and_labels

import zengo
from zengo.spans.evaluation import main_score


def peer_score(corpus):
    train, (X, y) = (
        features_and_labels(corpus, p, careful_features, UPOS) for p in ("train", "test")
    )
    crf = sklearn_crfsuite.CRF(c1=0.05, c2=0.05, max_iterations=150, all_possible_transitions=True)
    started = time.perf_counter()
    crf.fit(*train)
    spent = time.perf_counter() - started
    return f"{100 * main_score(zengo.evaluate(y, crf.predict(X))):.2f} in {duration(spent)}"


def our_score(train, dev, test):
    started = time.perf_counter()
    tagger = zengo.Tagger().fit(train, dev=dev)
    spent = time.perf_counter() - started
    return f"{100 * main_score(tagger.evaluate(test)):.2f} in {duration(spent)}"


if __name__ == "__main__":
    heading("corpus", "CRFsuite", "zengo", "zengo with dev data")
    for corpus in ("conll2000", "spanish", "ewt", "wnut17"):
        parts = {part: zengo.read(corpus_path(corpus, part)) for part in FILES[corpus]}
        train, dev, test = map(parts.get, ("train", "dev", "test"))
        theirs = "-" if "--no-peer" in sys.argv else peer_score(corpus)
        row(
            corpus,
            theirs,
            our_score(train, None, test),
            (dev and our_score(train, dev, test)) or "-",
        )
