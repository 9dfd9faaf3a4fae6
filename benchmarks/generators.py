"""Pronunciation, language modelling, translation and captions: test scores, and speed.

python benchmarks/generators.py FOLDER [g2p] [lm] [attention] [plain] [captions] [speed]

Models are kept in the folder, and trained only if they are not there.
"""

import sys
import tarfile
import time
from pathlib import Path

from harness import duration, heading, row, seconds
from workloads import DATA

import zengo
from zengo.corpus.resources.pairs import read_lines


def trained(path, fit):
    if not path.exists():
        started = time.process_time()
        model = fit()
        model.save(path)
        print(
            f"{path.name}: {duration(time.process_time() - started)} of processor time",
            model.summary,
        )
    return zengo.load(path)


def show(state):
    if state.description != getattr(show, "last", None):
        show.last = state.description
        print(state.description, file=sys.stderr)


def cmudict(part):
    names = {"train": "train-dev-20-21", "dev": "train-dev-1-21", "test": "test"}
    return zengo.read_lexicon(DATA / f"cmudict_split/cmudict-0.7b.{names[part]}.gz")


def g2p(folder):
    def fit():
        return zengo.Pronouncer().fit(cmudict("train"), dev=cmudict("dev"), progress=show)

    model = trained(folder / "g2p", fit)
    for part in ("dev", "test"):
        print(part, model.score(cmudict(part)))


def lm(folder):
    text = "\n".join(read_lines(DATA / "tinyshakespeare/input.txt.gz")) + "\n"
    train = text[: len(text) * 9 // 10]
    test = text[len(text) * 9 // 10 :]
    model = zengo.LanguageModel(level="characters", epochs=24, dropout=0.25)
    print(trained(folder / "lm", lambda: model.fit(train, progress=show)).score(test))


def enja(part):
    return zengo.read_pairs(*(DATA / f"small_parallel_enja/{part}.{x}.gz" for x in ("en", "ja")))


def translator(folder, name):
    model = zengo.Translator(
        attention=name == "attention", epochs=16 if name == "attention" else 12
    )
    model = trained(folder / name, lambda: model.fit(enja("train"), dev=enja("dev"), progress=show))
    test = enja("test")
    groups = (range(4, 7), range(7, 9), range(9, 11), range(11, 17))
    parts = [[pair for pair in test if len(pair[0].split()) in group] for group in groups]
    titles = (f"{x[0]}-{x[-1]} words ({len(part)})" for x, part in zip(groups, parts, strict=True))
    heading("model", "dev BLEU", "test BLEU", *titles)
    row(name, *(f"{model.score(part)['bleu']:.1f}" for part in (enja("dev"), test, *parts)))


def captions(folder):
    with tarfile.open(DATA / "flickr8k/images.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    texts = zengo.read_pairs(DATA / "flickr8k/Flickr8k.token.txt.gz")
    started = time.process_time()
    parts = []
    for part in ("train", "dev", "test"):
        names = [*filter(None, read_lines(DATA / f"flickr8k/Flickr_8k.{part}Images.txt.gz"))]
        features = zengo.Captioner().features([folder / "images" / name for name in names])
        images = dict(zip(names, features, strict=True))
        parts.append([(images[x[:-2]], text) for x, text in texts if x[:-2] in images])
    print(f"encoding: {duration(time.process_time() - started)} of processor time")
    train, dev, test = parts
    for name, attention in {"attend": True, "tell": False}.items():
        model = zengo.Captioner(attention=attention, epochs=10)
        model = trained(folder / name, lambda x=model: x.fit(train, dev=dev, progress=show))
        print(name, "dev", model.score(dev), "test", model.score(test))


def speed(folder):
    pronouncer = zengo.load(folder / "g2p")
    words = [*dict(cmudict("test"))]
    model = zengo.load(folder / "attention")
    sentences = [source for source, _ in enja("test")]

    def singly():
        return [model.generate([sentence])[0] for sentence in sentences]

    heading("work", "items a second")
    row("pronouncing", f"{len(words) / seconds(lambda: pronouncer.generate(words)):,.0f}")
    together = seconds(lambda: model.generate(sentences))
    alone = seconds(singly, budget=0.1)
    row("translating, beam of 5", f"{len(sentences) / together:,.0f}")
    row("the same, one a call", f"{len(sentences) / alone:,.0f}")
    print(f"ratio {alone / together:.1f}; the same output: {singly() == model.generate(sentences)}")


PARTS = {
    "g2p": g2p,
    "lm": lm,
    "attention": lambda folder: translator(folder, "attention"),
    "plain": lambda folder: translator(folder, "plain"),
    "captions": captions,
    "speed": speed,
}

if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(exist_ok=True)
    for name in sys.argv[2:] or PARTS:
        PARTS[name](Path(sys.argv[1]))
