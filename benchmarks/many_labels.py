"""Hundreds of labels: whole commands, beside those of an earlier version.

python benchmarks/many_labels.py [COMMIT]
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from commands import run
from harness import EARLIER_COMMIT, heading, row, sources_beside, versus
from workloads import DATA, load

ZENGO = sys.executable, "-m", "zengo"
# This corpus has no training file, so its dev file stands for one.
SLOVENIAN = {x: DATA / f"ud_slovenian_ssj/sl_ssj-ud-{x}.conllu.gz" for x in ("dev", "test")}
ANYSTYLE = {x: DATA / f"anystyle/{x}.jsonl.gz" for x in ("train", "dev", "test")}


def write_joined(part, path, copies=1):
    """Write CoNLL-2000's words, each labelled with its part of speech and its chunk's type."""
    text = "".join(
        "".join(f"{word} {tag}+{chunk.rpartition('-')[2]}\n" for word, tag, chunk in rows) + "\n"
        for rows in load("conll2000", part)
    )
    Path(path).write_text(text * copies)


def median_seconds(source, *arguments):
    """A first run fills the cache of kernels, and quick commands are then repeated."""
    first, _ = run(*ZENGO, *arguments, PYTHONPATH=source)
    return run(*ZENGO, *arguments, repeats=1 if first > 40 else 3, PYTHONPATH=source)[0]


def test_score(source, model, *arguments):
    command = [*ZENGO, "eval", model, *arguments, "--json"]
    scores = json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": source}))
    return f"{100 * (scores.get('f1') or scores['accuracy']):.2f}"


def compare(commit):
    versions = dict(zip(("earlier", "now"), sources_beside(commit), strict=True))
    write_joined("train", "joined.train")
    write_joined("test", "joined.test")
    write_joined("test", "joined.large", copies=21)
    xpos = "--column", "xpos"
    jobs = {
        "train on Slovenian XPOS": ([SLOVENIAN["dev"], *xpos], [SLOVENIAN["test"], *xpos]),
        "train on AnyStyle, with `--dev`": (
            [ANYSTYLE["train"], "--dev", ANYSTYLE["dev"]],
            [ANYSTYLE["test"]],
        ),
        "train with 214 labels": (["joined.train"], ["joined.test"]),
    }
    heading("work", commit, "now", "ratio", "test scores")
    for name, (training, testing) in jobs.items():
        times, scores = [], []
        for model, source in versions.items():
            times.append(median_seconds(source, "train", *training, "-o", model))
            scores.append(test_score(source, model, *testing))
        row(name, *versus(*times), " / ".join(scores))
    times = [median_seconds(path, "tag", model, "joined.large") for model, path in versions.items()]
    row("tag a million tokens with those", *versus(*times), "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        compare(sys.argv[1] if len(sys.argv) > 1 else EARLIER_COMMIT)
