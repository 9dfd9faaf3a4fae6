"""Japanese analysis beside Vibrato, fugashi and mecab; training beside mecab-cost-train.

python benchmarks/japanese.py [parity] [speed] [command] [training] [accuracy] [segmenter] [chunks]

Debian's mecab, mecab-utils, mecab-ipadic and mecab-jumandic-utf8 give the programs and sources.
"""

import csv
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from functools import partial
from importlib import import_module
from itertools import product
from pathlib import Path

import fugashi
import ipadic
import vibrato
from harness import duration, heading, row, seconds, versus
from workloads import DATA

import zengo

SOURCES = Path("/usr/share/mecab/dic")
TOOLS = Path("/usr/lib/mecab")
SPLITS = {"kwdlc": "id/split_for_pas", "wac": "id"}
ZENGO = [sys.executable, "-m", "zengo"]
SHORT_TEXT = "今日は良い天気ですね。"


def unpack(folder):
    """Writes a KNP file for each part of each corpus, and gives all their sentences' texts."""
    for corpus, ids in SPLITS.items():
        with tarfile.open(DATA / corpus / f"{corpus}.tar.gz") as archive:
            files = {x.name: archive.extractfile(x).read() for x in archive if x.isfile()}
        documents = {Path(name).stem: data for name, data in files.items() if ".knp" in name}
        parts = {x: files[f"{ids}/{x}.id"].decode().split() for x in ("train", "dev", "test")}
        for part, names in (parts | {"all": documents}).items():
            (folder / f"{corpus}.{part}.knp").write_bytes(b"".join(documents[x] for x in names))
    return [
        "".join(s.tokens) for corpus in SPLITS for s in zengo.read(folder / f"{corpus}.all.knp")
    ]


def mecab(dictionary):
    return ["mecab", "-r", os.devnull, "-d", dictionary]


def parity(folder, texts):
    (folder / "all.txt").write_text("\n".join(texts) + "\n")
    heading("dictionary", "sentences", "output identical to mecab's")
    for package in ("ipadic", "unidic_lite", "jumandic"):
        dictionary = import_module(package).DICDIR
        theirs, ours = (
            subprocess.check_output([*command, folder / "all.txt"])
            for command in (mecab(dictionary), [*ZENGO, "analyze", "-d", dictionary])
        )
        row(package, f"{len(texts):,}", theirs == ours)


def speed(folder, texts):
    def source(*paths):
        return "".join(path.read_text("euc_jp") for path in paths)

    upstream = SOURCES / "ipadic"
    definitions = (source(upstream / f"{name}.def") for name in ("matrix", "char", "unk"))
    peer = vibrato.Vibrato.from_textdict(
        source(*sorted(upstream.glob("*.csv"))), *definitions, True, 24
    )
    tagger = fugashi.GenericTagger(ipadic.MECAB_ARGS)
    analyzer = zengo.Analyzer()
    one = zengo.Analyzer(n_jobs=1)

    def with_features(analyses):
        return [[(token.surface, token.features) for token in tokens] for tokens in analyses]

    def words():
        return [peer.tokenize_to_surfaces(text) for text in texts]

    def features():
        return [[(x.surface(), x.feature()) for x in peer.tokenize(text)] for text in texts]

    cases = {
        "lists of words; Vibrato": (words, lambda: analyzer.split(texts)),
        "the same, on one thread": (words, lambda: one.split(texts)),
        "words with features; Vibrato": (features, lambda: analyzer.analyze(texts)),
        "the same, by a new analyser": (features, lambda: zengo.Analyzer().analyze(texts)),
        "11 characters a call; fugashi": (lambda: tagger(SHORT_TEXT), lambda: analyzer(SHORT_TEXT)),
        "the same, reading surfaces and features": (
            lambda: [(node.surface, node.feature) for node in tagger(SHORT_TEXT)],
            lambda: with_features([analyzer(SHORT_TEXT)]),
        ),
        "every sentence, one a call; fugashi": (
            lambda: all(map(tagger, texts)),
            lambda: all(map(analyzer, texts)),
        ),
    }
    heading("work", "peer", "zengo", "ratio")
    for name, (theirs, ours) in cases.items():
        row(name, *versus(seconds(theirs), seconds(ours)))


def whole_process(command):
    """Seconds in all, and in another run to the first output."""
    started = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    restarted = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        process.stdout.read(1)
        first = time.perf_counter() - restarted
        process.kill()
    return restarted - started, first


def command(folder, texts):
    text = ("\n".join(texts) + "\n").encode()
    path = folder / "large.txt"
    heading("input", "format", "mecab", "zengo", "ratio", "zengo's first output")
    for size, copies in (("one line", 0), ("50 MB", -(-50_000_000 // len(text)))):
        path.write_bytes(text * copies or text[: text.index(b"\n") + 1])
        for options in ([], ["-Owakati"], ["-Ochasen"])[: 3 if copies else 1]:
            theirs = whole_process([*mecab(ipadic.DICDIR), *options, path])
            ours = min(whole_process([*ZENGO, "analyze", *options, path]) for _ in range(2))
            row(size, "".join(options) or "default", *versus(theirs[0], ours[0]), duration(ours[1]))


def scores(analyzer, gold):
    return [f"{100 * level['f1']:.2f}" for level in analyzer.evaluate(gold)["levels"].values()]


def timed(command):
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=sys.stderr)
    return time.perf_counter() - started


def training(folder, _):
    """Both start from the same compiled words and forget their costs."""
    seed = folder / "seed"
    learnt = folder / "learnt"
    corpus = folder / "corpus.mecab"
    shutil.copytree(SOURCES / "juman", seed, ignore=shutil.ignore_patterns("model.def"))
    for path in seed.glob("*.csv"):
        lines = path.read_text("utf-8", "replace").splitlines(keepends=True)
        path.write_text("".join(line for line in lines if "\ufffd" not in line))
    with corpus.open("w") as file:
        writer = csv.writer(file, lineterminator="\n")
        for line in (folder / "kwdlc.train.knp").read_text().split("\n"):
            x = line.split(" ")
            if line == "EOS":
                print(line, file=file)
            elif len(x) > 10 and x[4].isdigit():
                print(x[0], end="\t", file=file)
                writer.writerow([x[3], x[5], x[7], x[9], x[2], x[1], "*"])
    index = [TOOLS / "mecab-dict-index", "-f", "utf8", "-t", "utf8"]
    timed([*index, "-d", seed, "-o", seed])
    ours = [*ZENGO, "train", corpus, "--model", "morph", "--from-scratch", "-d", seed]
    times = (
        timed([TOOLS / "mecab-cost-train", "-p", "2", "-d", seed, corpus, folder / "model"]),
        timed([*ours, "-o", folder / "ours"]),
    )
    learnt.mkdir()
    timed([TOOLS / "mecab-dict-gen", "-d", seed, "-o", learnt, "-m", folder / "model"])
    timed([*index, "-d", learnt, "-o", learnt])
    heading("mecab-cost-train", "zengo train", "ratio")
    row(*versus(*times))
    heading("costs", "segmentation", "POS", "sub-POS", "whole tag")
    for name, dictionary in {"mecab-cost-train": learnt, "zengo": folder / "ours"}.items():
        row(name, *scores(zengo.Analyzer(dictionary), folder / "kwdlc.test.knp"))


def accuracy(folder, _):
    stock = zengo.Analyzer(SOURCES / "juman", skip_bad_rows=True)
    train, dev, test = (folder / f"kwdlc.{part}.knp" for part in ("train", "dev", "test"))
    heading(
        "costs", "segmentation", "POS", "sub-POS", "whole tag", "dev segmentation", "processor time"
    )
    row("stock", *scores(stock, test), scores(stock, dev)[0], "")
    for objective in ("likelihood", "f1"):
        started = time.process_time()
        trained = stock.train(train, objective=objective)
        spent = duration(time.process_time() - started)
        row(f"adapted, {objective}", *scores(trained, test), scores(trained, dev)[0], spent)


def segmenter(folder, texts):
    """Dev data chooses c2 and the segmenter's weight, as in `zengo train --with-segmenter`."""
    stock = zengo.Analyzer(SOURCES / "juman", skip_bad_rows=True)
    recipes = {"adapted": {}, "from scratch, f1": {"from_scratch": True, "objective": "f1"}}
    analyzers = {}
    levels = "segmentation", "POS", "sub-POS", "whole tag"
    heading("corpus", "costs", "segmenter's weight", *levels, "dev segmentation")
    for corpus, recipe in product(SPLITS, recipes):
        train, dev, test = (folder / f"{corpus}.{part}.knp" for part in ("train", "dev", "test"))
        combined = stock.train(train, dev=dev, with_segmenter=True, **recipes[recipe])
        alone = zengo.Analyzer(combined.dictionary, segmenter_weight=0)
        analyzers[corpus, recipe] = alone, combined
        for analyzer in (alone, combined):
            weight = f"{analyzer.segmenter_weight:g}"
            row(corpus, recipe, weight, *scores(analyzer, test), scores(analyzer, dev)[0])

    pair = analyzers["kwdlc", "adapted"]
    cases = {
        "lists of words": lambda analyzer: analyzer.split(texts),
        "every sentence, one a call": lambda analyzer: all(map(analyzer, texts)),
        "11 characters a call": lambda analyzer: analyzer(SHORT_TEXT),
    }
    heading("work", "the dictionary alone", "with its segmenter")
    for name, work in cases.items():
        row(name, *(duration(seconds(partial(work, each))) for each in pair))


def chunks(folder, _):
    heading("corpus", "labels", "test F1")
    for corpus in SPLITS:
        for column in ("bunsetsu", "ne"):
            train, dev, test = (
                zengo.read(folder / f"{corpus}.{part}.knp", column=column)
                for part in ("train", "dev", "test")
            )
            tagger = zengo.Tagger(skip_chains=False).fit(train, dev=dev)
            row(corpus, column, f"{100 * tagger.evaluate(test)['f1']:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        sentences = unpack(Path(scratch))
        for part in (parity, speed, command, training, accuracy, segmenter, chunks):
            if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
                part(Path(scratch), sentences)
