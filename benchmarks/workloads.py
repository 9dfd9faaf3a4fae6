"""The corpora and the Python feature functions that both sides of a comparison use.

Nothing here imports zengo, so a peer's process pays for none of it.
"""

import gzip
import itertools
import os
from pathlib import Path

DATA = Path(os.environ.get("ZENGO_DATA", Path(__file__).resolve().parents[2] / "shared" / "data"))

FILES = {
    "conll2000": {"train": "conll2000/train.txt.gz", "test": "conll2000/test.txt.gz"},
    "spanish": {
        "train": "conll2002/esp.train.gz",
        "dev": "conll2002/esp.testa.gz",
        "test": "conll2002/esp.testb.gz",
    },
    "ewt": {
        part: f"ud_english_ewt/en_ewt-ud-{part}.conllu.gz" for part in ("train", "dev", "test")
    },
    "wnut17": {
        "train": "wnut17/wnut17train.conll.gz",
        "dev": "wnut17/emerging.dev.conll.gz",
        "test": "wnut17/emerging.test.annotated.gz",
    },
    "gsd": {part: f"ud_japanese_gsd_ne/{part}.bio.gz" for part in ("train", "dev", "test")},
}
UPOS = 3
XPOS = 4


def corpus_path(corpus, part):
    return DATA / FILES[corpus][part]


def sentences_of(lines):
    """Each sentence as a list of rows of fields."""
    rows = (line.split("\t") if "\t" in line else line.split() for line in map(str.strip, lines))
    return (list(group) for filled, group in itertools.groupby(rows, bool) if filled)


def load(corpus, part, conllu_column=XPOS):
    """Rows of (word, extra columns..., label) for each sentence."""
    path = corpus_path(corpus, part)
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        sentences = list(sentences_of(lines))
    if ".conllu" not in path.suffixes:
        return sentences
    return [[[r[1], r[conllu_column]] for r in rows if r[0].isdigit()] for rows in sentences]


def padded(values):
    return ["<2>", "<1>", *values, "</1>", "</2>"]


def chunking_features(rows):
    """The 19 classic chunking templates over words and parts of speech."""
    w = padded(row[0] for row in rows)
    p = padded(row[1] for row in rows)
    return [
        {
            "w-2": w[i - 2],
            "w-1": w[i - 1],
            "w0": w[i],
            "w+1": w[i + 1],
            "w+2": w[i + 2],
            "w-1|w0": f"{w[i - 1]}|{w[i]}",
            "w0|w+1": f"{w[i]}|{w[i + 1]}",
            "p-2": p[i - 2],
            "p-1": p[i - 1],
            "p0": p[i],
            "p+1": p[i + 1],
            "p+2": p[i + 2],
            "p-2|p-1": f"{p[i - 2]}|{p[i - 1]}",
            "p-1|p0": f"{p[i - 1]}|{p[i]}",
            "p0|p+1": f"{p[i]}|{p[i + 1]}",
            "p+1|p+2": f"{p[i + 1]}|{p[i + 2]}",
            "p-2|p-1|p0": f"{p[i - 2]}|{p[i - 1]}|{p[i]}",
            "p-1|p0|p+1": f"{p[i - 1]}|{p[i]}|{p[i + 1]}",
            "p0|p+1|p+2": f"{p[i]}|{p[i + 1]}|{p[i + 2]}",
        }
        for i in range(2, len(rows) + 2)
    ]


def shape(word):
    kinds = (
        "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word
    )
    return "".join(kind for kind, _ in itertools.groupby(kinds))


def careful_features(rows):
    """Affixes of the word, and windows over its lower case, its shape and each extra column.

    The rows hold no label.
    """
    words = [row[0] for row in rows]
    views = {"l": padded(map(str.lower, words)), "s": padded(map(shape, words))}
    for column in range(1, len(rows[0])):
        views[f"c{column}"] = padded(row[column] for row in rows)
    items = []
    for i, word in enumerate(words, start=2):
        item = ["bias", f"w={word}"]
        for n in range(1, 5):
            item += (f"pre{n}={word[:n]}", f"suf{n}={word[-n:]}")
        for name, v in views.items():
            item += (
                f"{name}-2={v[i - 2]}",
                f"{name}-1={v[i - 1]}",
                f"{name}0={v[i]}",
                f"{name}+1={v[i + 1]}",
                f"{name}+2={v[i + 2]}",
                f"{name}-1|0={v[i - 1]}|{v[i]}",
                f"{name}0|+1={v[i]}|{v[i + 1]}",
            )
            if name != "l":
                item.append(f"{name}-1|0|+1={v[i - 1]}|{v[i]}|{v[i + 1]}")
        items.append(item)
    return items


def features_and_labels(corpus, part, features=None, conllu_column=XPOS):
    """X and y; CoNLL-2000 gets the chunking templates unless told otherwise."""
    features = features or (chunking_features if corpus == "conll2000" else careful_features)
    sentences = load(corpus, part, conllu_column)
    X = [features([row[:-1] for row in rows]) for rows in sentences]
    return X, [[row[-1] for row in rows] for rows in sentences]
