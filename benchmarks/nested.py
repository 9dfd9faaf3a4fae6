"""F1 and calibration on LitBank's nested entities, with every span scored at its offsets.

    python benchmarks/nested.py [dev|test]

Every setting is chosen on dev data. The first row learns only the longer of two overlapping spans.
"""

import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import duration, heading, row, seconds
from workloads import DATA

import zengo


def outermost_only(document):
    kept = []
    for span in sorted(document.spans, key=lambda span: span.start - span.end):
        if all(span.end <= other.start or other.end <= span.start for other in kept):
            kept.append(span)
    return zengo.Document(document.text, kept)


def calibration_error(tagger, documents):
    """Over ten equal bins of the predicted spans' probabilities."""
    pairs = []
    for document, record in zip(documents, tagger.predict_records(documents), strict=True):
        true = {span[:3] for span in document.spans}
        for span in record["predicted_spans"]:
            pairs.append((span["probability"], (*span["offsets"], span["label"]) in true))
    chances, right = np.array(pairs).T
    gaps = np.bincount(np.minimum(chances * 10, 9).astype(int), chances - right)
    return np.abs(gaps).sum() / len(pairs)


def measure(name, train, dev, scored):
    started = time.perf_counter()
    tagger = zengo.Tagger(skip_chains=False).fit(train, dev=dev)
    spent = time.perf_counter() - started
    scores = tagger.evaluate(scored)
    sentences = [
        tagger.tokenise(sentence.text).tokens for each in scored for sentence in each.sentences
    ]
    tokens_per_second = sum(map(len, sentences)) / seconds(lambda: tagger.spans(sentences))
    row(
        name,
        *(f"{100 * scores[key]:.1f}" for key in ("precision", "recall", "f1")),
        f"{calibration_error(tagger, scored):.3f}",
        duration(spent),
        f"{tokens_per_second:,.0f}",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        with tarfile.open(DATA / "litbank" / "brat.tar.gz") as archive:
            archive.extractall(folder, filter="data")
        part = sys.argv[1] if sys.argv[1:] else "test"
        train, dev, scored = (zengo.read_documents(Path(folder, x)) for x in ("train", "dev", part))
    heading(
        "spans learnt", "precision", "recall", "F1", "calibration error", "training", "tokens/s"
    )
    measure("outermost", [outermost_only(each) for each in train], dev, scored)
    measure("all", train, dev, scored)
    measure("all, without dev data", train, None, scored)
