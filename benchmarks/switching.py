"""What users bring with them: a CRFsuite model, its online algorithms, and seqeval's scores.

python benchmarks/switching.py [addresses] [online] [metrics]
"""

import contextlib
import random
import sys
import tempfile
import time
from functools import partial

import pycrfsuite
import seqeval.metrics
import usaddress
from harness import heading, row, seconds, versus
from seqeval.scheme import IOB2
from workloads import features_and_labels, load

import zengo
from zengo.compat import pycrfsuite as adapter

EPOCHS = 20


def made_up_address(rng):
    street = rng.choice(["Main St.", "W 57th Street", "Lake Shore Dr", "Old Mill Road North"])
    unit = rng.choice(["", "", f"Suite {rng.randint(1, 900)}", f"Apt {rng.randint(1, 30)}B"])
    town = rng.choice(["Chicago, IL", "New York NY", "Salt Lake City, Utah", "Austin TX"])
    return f"{rng.randint(1, 9999)} {street} {unit} {town} {rng.randint(10_000, 99_999)}"


def addresses():
    rng = random.Random(0)
    crf = zengo.load(usaddress.MODEL_PATH)
    X = [usaddress.tokens2features(usaddress.tokenize(made_up_address(rng))) for _ in range(5000)]
    tagger = adapter.Tagger().open(usaddress.MODEL_PATH)
    theirs = seconds(lambda: [*map(usaddress.TAGGER.tag, X)]) / len(X)
    heading("usaddress's model, for each address", "CRFsuite", "zengo", "ratio")
    row("one a call", *versus(theirs, seconds(lambda: [*map(tagger.tag, X)]) / len(X)))
    row("5,000 a call", *versus(theirs, seconds(lambda: crf.predict(X)) / len(X)))


def online():
    """An epoch is the difference between a long run and a run of two, over their epochs."""
    (X, y), test = (features_and_labels("conll2000", part) for part in ("train", "test"))
    peer = pycrfsuite.Trainer(verbose=False)
    for pair in zip(X, y, strict=True):
        peer.append(*pair)

    def theirs(algorithm, epochs):
        peer.select(algorithm)
        peer.set("max_iterations", epochs)
        peer.train("online.crfsuite")
        return "online.crfsuite"

    def ours(algorithm, epochs):
        return zengo.CRF(algorithm, max_iterations=epochs).fit(X, y)

    def epoch(train, algorithm):
        started = time.perf_counter()
        train(algorithm, 2)
        middle = time.perf_counter()
        model = train(algorithm, 2 + EPOCHS)
        spent = (time.perf_counter() - middle - (middle - started)) / EPOCHS
        return spent, (zengo.load(model) if train is theirs else model).score(*test)

    heading("an epoch", "CRFsuite", "zengo", "ratio", "test accuracies")
    zengo.CRF("ap", max_iterations=1).fit(X[:500], y[:500])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for algorithm in ("l2sgd", "ap", "pa", "arow"):
            times, scores = zip(*(epoch(side, algorithm) for side in (theirs, ours)), strict=True)
            row(algorithm, *versus(*times), " / ".join(f"{100 * x:.2f}" for x in scores))


def metrics():
    rng = random.Random(0)
    gold = [[r[-1] for r in rows] for rows in load("spanish", "train")] * 4
    guess = [[rng.choice(y) if rng.random() < 0.05 else label for label in y] for y in gold]
    heading(f"{sum(map(len, gold)):,} tokens", "seqeval", "zengo", "ratio")
    for name, options in (
        ("f1_score", {}),
        ("f1_score", {"mode": "strict", "scheme": IOB2}),
        ("classification_report", {}),
    ):
        calls = (
            partial(getattr(x, name), gold, guess, **options)
            for x in (seqeval.metrics, zengo.metrics)
        )
        row(f"`{name}`{', strict' * bool(options)}", *versus(*(seconds(x, 0.5) for x in calls)))


if __name__ == "__main__":
    for part in sys.argv[1:] or ("addresses", "online", "metrics"):
        globals()[part]()
