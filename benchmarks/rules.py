"""What rules gain and cost on the fields of references, with 100 to learn from.

    python benchmarks/rules.py [dev]

Each row is the mean of five random samples of the training data. The rules were chosen on dev data.
"""

import gzip
import random
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
from harness import duration, heading, row, seconds
from workloads import DATA

import zengo

FOLDER = DATA / "anystyle"
TRAINING_REFERENCES = 100
SAMPLES = 5
ARTICLE = "journal date? volume [date pages]*"
OTHERS = "[^citation-number author journal volume]*"
BOOK = f"{OTHERS} [publisher location container-title] {OTHERS}"
RULES = {
    "none": {},
    "once": {"once": "all"},
    "once, require": {"once": "all", "require": "title,date"},
    "once, require, pattern": {
        "once": "all",
        "require": "title,date",
        "pattern": f"citation-number? author date? title ({ARTICLE} | {BOOK}) note?",
    },
}


def trained_on_sample(seed, folder):
    with gzip.open(FOLDER / "train.jsonl.gz", "rt", encoding="utf-8") as file:
        lines = random.Random(seed).sample(list(file), TRAINING_REFERENCES)
    path = Path(folder, "sample.jsonl")
    path.write_text("".join(lines), "utf-8")
    return zengo.Tagger().fit(path)


def times_of(tagger, texts, scored, folder):
    model = Path(folder, "model.zengo")
    tagger.save(model)
    command = [sys.executable, "-m", "zengo", "tag", model, scored]
    return [
        seconds(lambda: tagger.predict(texts)),
        seconds(lambda: tagger.spans(texts), most=3),
        seconds(lambda: subprocess.run(command, capture_output=True, check=True), most=3),
    ]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    scored = FOLDER / f"{sys.argv[1] if sys.argv[1:] else 'test'}.jsonl.gz"
    texts = [document.text for document in zengo.read_documents(scored)]
    heading("rules", "wrong references", "fewer by", "F1", "predict", "spans", "zengo tag")
    with tempfile.TemporaryDirectory() as folder:
        taggers = [trained_on_sample(seed, folder) for seed in range(SAMPLES)]
        baseline = None
        for name, rules in RULES.items():
            ruled = [tagger.with_rules(**rules) for tagger in taggers]
            scores = [tagger.evaluate(scored) for tagger in ruled]
            wrong = np.mean([(1 - each["sentence_accuracy"]) * len(texts) for each in scores])
            times = times_of(ruled[0], texts, scored, folder)
            baseline = baseline or (wrong, times)
            costs = [
                f"{duration(x)}, {x / y:.1f}x" for x, y in zip(times, baseline[1], strict=True)
            ]
            f1 = np.mean([100 * each["f1"] for each in scores])
            row(name, f"{wrong:.0f}", f"{1 - wrong / baseline[0]:.1%}", f"{f1:.1f}", *costs)
