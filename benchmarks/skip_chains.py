"""What skip chains gain and cost, under the default settings, with dev data and without.

    python benchmarks/skip_chains.py [CORPUS...]

BC5CDR and Spanish have no marks of documents, so every 12 sentences are taken as one.
"""

import gzip
import sys
import tarfile
import tempfile
from pathlib import Path

from harness import heading, row, seconds
from workloads import DATA, corpus_path

import zengo

PARTS = "train", "dev", "test"
SENTENCES_IN_A_BLOCK = 12


def text_of(path):
    with gzip.open(path, "rt", encoding="utf-8") as file:
        return file.read()


def written(documents, path):
    path.write_text("".join(f"-DOCSTART-\n\n{each.strip()}\n\n" for each in documents), "utf-8")
    return path


def in_blocks(source, path):
    sentences = [each.strip() for each in text_of(source).split("\n\n") if each.strip()]
    starts = range(0, len(sentences), SENTENCES_IN_A_BLOCK)
    return written(["\n\n".join(sentences[at : at + SENTENCES_IN_A_BLOCK]) for at in starts], path)


def wikigold(folder):
    text = text_of(DATA / "wikigold" / "wikigold.conll.txt.gz")
    documents = [each for each in text.split("-DOCSTART- O") if each.strip()]
    train = [each for number, each in enumerate(documents) if number % 5 > 1]
    parts = train, documents[1::5], documents[::5]
    return [written(part, folder / name) for name, part in zip(PARTS, parts, strict=True)]


def bc5cdr(folder):
    names = "train", "devel", "test"
    return [in_blocks(DATA / "bc5cdr" / f"{name}.tsv.gz", folder / name) for name in names]


def spanish(folder):
    return [in_blocks(corpus_path("spanish", part), folder / part) for part in PARTS]


def litbank(folder):
    with tarfile.open(DATA / "litbank" / "brat.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return [folder / part for part in PARTS]


def measure(name, train, dev, test):
    tagger = zengo.Tagger().fit(train, dev=dev)
    plain = tagger.without_skip_chains()
    if dev is not None and tagger.has_skip_chains:  # Dev data may then choose another threshold.
        plain = zengo.Tagger(skip_chains=False).fit(train, dev=dev)
    before, after = (100 * each.evaluate(test)["f1"] for each in (plain, tagger))
    sentences = zengo.read(test)
    times = [seconds(lambda each=each: each.predict(sentences)) for each in (plain, tagger)]
    row(
        name,
        "no" if dev is None else "yes",
        "on" if tagger.has_skip_chains else "off",
        f"{before:.2f}",
        f"{after:.2f}",
        f"{after - before:+.2f}",
        f"{times[1] / times[0]:.1f}x",
    )


if __name__ == "__main__":
    heading("corpus", "dev data", "skip chains", "F1 without", "F1", "gain", "time to tag")
    for corpus in (wikigold, bc5cdr, spanish, litbank):
        if corpus.__name__ in sys.argv or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as folder:
                train, dev, test = corpus(Path(folder))
                measure(corpus.__name__, train, dev, test)
                measure(corpus.__name__, train, None, test)
