"""Reading: `zengo tag` beside an earlier version, and each format at two sizes.

python benchmarks/reading.py [COMMIT]
"""

import csv
import json
import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from commands import ZENGO, run, write_repeated
from harness import EARLIER_COMMIT, duration, heading, row, sources_beside
from workloads import corpus_path

SCRIPT = Path(__file__).resolve()
SENTENCES = 10_000
REPEATS = 15


def beside(commit):
    """Both versions tag with the model that the earlier one trained, in turns."""
    sources = sources_beside(commit)
    zengo = sys.executable, "-m", "zengo"
    heading("1M tokens", commit, "now", "ratio")
    for corpus in ("conll2000", "spanish", "wnut17", "ewt"):
        run(*zengo, "train", corpus_path(corpus, "train"), "-o", "model", PYTHONPATH=sources[0])
        write_repeated(corpus, 10**6, "large")
        rounds = [
            [run(*zengo, "tag", "model", "large", PYTHONPATH=source)[0] for source in sources]
            for _ in range(REPEATS + 1)
        ]
        earlier, now = map(median, zip(*rounds[1:], strict=True))
        row(corpus, duration(earlier), duration(now), f"{earlier / now:.2f}")


def write_formats(folder, count):
    """Write so many of the Spanish sentences in each format. This runs in its own process."""
    import zengo

    corpus = [x for x in zengo.read(corpus_path("spanish", "train")) if len(x) < 100]
    sentences = [corpus[n % len(corpus)] for n in range(int(count))]
    Path(folder).mkdir()
    os.chdir(folder)
    records = [{"tokens": x.tokens, "labels": x.labels} for x in sentences]
    for name in ("columns", "conllu", "jsonl", "label-studio"):
        zengo.convert(records, name, name)
    # A folder of brat has a file for each document, so these get 50 sentences each.
    zengo.convert([x | {"document": n // 50} for n, x in enumerate(records)], "brat", "brat")
    with open("offsets", "w", encoding="utf-8") as file:
        for x in zengo.read_documents("jsonl"):
            print(json.dumps({"text": x.text, "spans": [y[:3] for y in x.spans]}), file=file)
    with open("csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["tokens", "labels"], *(x.values() for x in records)])
    with open("sheet", "w", encoding="utf-8", newline="") as file:
        rows = (
            (n, *pair)
            for n, x in enumerate(sentences)
            for pair in zip(x.tokens, x.labels, strict=True)
        )
        csv.writer(file).writerows([["sentence", "word", "label"], *rows])
    Path("text").write_text("".join(" ".join(x.tokens) + "\n" for x in sentences), "utf-8")


def scaling():
    for folder, count in (("small", SENTENCES), ("big", 10 * SENTENCES)):
        run(sys.executable, SCRIPT, "--write", folder, str(count))
    run(ZENGO, "train", "small/columns", "-o", "words")
    heading("format", "`check`", "ten times", "ratio", "`tag`", "ten times", "ratio", "`tag`'s MB")
    for name in sorted(os.listdir("small")):
        cells = []
        for command in (["check"], ["tag", "words"]):
            (short, less), (long, more) = (
                run(ZENGO, *command, f"{size}/{name}", repeats=repeats)
                for size, repeats in (("small", 3), ("big", 1))
            )
            cells += [duration(short), duration(long), f"{long / short:.1f}"]
        row(name, *cells, f"{less} / {more}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--write"]:
        write_formats(*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as scratch:
            os.chdir(scratch)
            beside(sys.argv[1] if len(sys.argv) > 1 else EARLIER_COMMIT)
            scaling()
