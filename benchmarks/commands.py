"""Whole processes: `zengo tag` beside Python features and CRFsuite, and start-up times.

python benchmarks/commands.py
"""

import gzip
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pycrfsuite
from harness import duration, heading, row, versus
from workloads import careful_features, corpus_path, load, sentences_of

ZENGO = Path(sys.executable).with_name("zengo")


def train_peer(sentences, model):
    trainer = pycrfsuite.Trainer(verbose=False)
    # Tagging speed depends on the model's size, which L1 has settled by 50 iterations.
    trainer.set_params({"c1": 0.05, "c2": 0.05, "max_iterations": 50})
    for rows in sentences:
        trainer.append(careful_features([r[:-1] for r in rows]), [r[-1] for r in rows])
    trainer.train(model)


def train_peer_on(corpus, model):
    train_peer(load(corpus, "train"), model)


def tag_with_peer(model, path):
    tagger = pycrfsuite.Tagger()
    tagger.open(model)
    with open(path, encoding="utf-8") as lines:
        for rows in sentences_of(lines):
            labels = tagger.tag(careful_features([r[:-1] for r in rows]))
            print("".join(f"{' '.join(r)} {y}\n" for r, y in zip(rows, labels, strict=True)))


def run(*command, repeats=1, **environment):
    """The median seconds, and the peak memory in MB."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        process = subprocess.Popen(command, env=os.environ | environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        times.append(time.perf_counter() - started)
        process.returncode = status
        if status:
            raise SystemExit(f"failed: {command}")
    return sorted(times)[repeats // 2], usage.ru_maxrss >> 10


def write_repeated(corpus, tokens, path):
    text = gzip.decompress(corpus_path(corpus, "test").read_bytes()).strip() + b"\n\n"
    with open(path, "wb") as file:
        for _ in range(-(-tokens // sum(map(bool, map(bytes.strip, text.splitlines()))))):
            file.write(text)


def beside_peer():
    heading("1M tokens", "CRFsuite", "zengo", "ratio", "by threshold", "ratio", "MB at 1M / 10M")
    for corpus in ("conll2000", "spanish", "wnut17"):
        run(ZENGO, "train", corpus_path(corpus, "train"), "-o", "ours")
        run(ZENGO, "train", corpus_path(corpus, "train"), "-o", "for-f", "--decoding", "0.3")
        run(sys.executable, __file__, "--train", corpus, "theirs")
        write_repeated(corpus, 10**6, "large")
        write_repeated(corpus, 10**7, "larger")
        ours, memory = run(ZENGO, "tag", "ours", "large", repeats=5)
        for_f, _ = run(ZENGO, "tag", "for-f", "large", repeats=3)
        theirs, _ = run(sys.executable, __file__, "--tag", "theirs", "large")
        memories = f"{memory} / {run(ZENGO, 'tag', 'ours', 'larger')[1]}"
        row(corpus, *versus(theirs, ours), *versus(theirs, for_f)[1:], memories)


def other_commands():
    """These use the last model and the last file of `beside_peer`."""
    with open("large", encoding="utf-8") as lines:
        texts = (" ".join(x[0] for x in rows) + "\n" for rows in sentences_of(lines))
        Path("raw").write_text("".join(texts), "utf-8")
    Path("short").write_text("Anna flew from Oslo to New York on Monday.\n")
    heading("command", "time")
    for name, arguments in {
        "`zengo tag`, 1M tokens in columns": ("tag", "ours", "large"),
        "the same in raw text, to JSON Lines": ("tag", "ours", "raw"),
        "`zengo count`, on the columns": ("count", "ours", "large"),
    }.items():
        row(name, duration(run(ZENGO, *arguments, repeats=5)[0]))
    row("`zengo --help`", duration(run(ZENGO, "--help", repeats=5)[0]))
    tag = ZENGO, "tag", "ours", "short"
    row("`zengo tag`, one sentence", duration(run(*tag, repeats=5)[0]))
    row("the same, compiling first", duration(run(*tag, NUMBA_CACHE_DIR="cold")[0]))
    row("`zengo demo`", duration(run(ZENGO, "demo", repeats=3)[0]))
    row("the same, compiling first", duration(run(ZENGO, "demo", NUMBA_CACHE_DIR="colder")[0]))


if __name__ == "__main__":
    if len(sys.argv) > 1:
        {"--train": train_peer_on, "--tag": tag_with_peer}[sys.argv[1]](*sys.argv[2:])
    else:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            beside_peer()
            other_commands()
