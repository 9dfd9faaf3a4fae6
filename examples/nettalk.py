"""NETtalk (Sejnowski and Rosenberg, 1987): a window of seven letters, read aloud."""

import random
import re
import string

import matplotlib.pyplot as plt
import numpy as np
import torch
from common import heading, lines_of, row, save
from scipy.cluster import hierarchy

import zengo

LETTERS = string.ascii_lowercase + " ,."
#: The phonemes that turn each of 21 units on, in the corpus's symbols. For a vowel, the six
#: places run from front to back, and a diphthong has those of both its ends.
ARTICULATION = {
    "labial": "pbfvmMw*QiIeAOY",
    "dental": "fvTD!E@e",
    "alveolar": "tdszlLnNRr!X#x^+A",
    "palatal": "SZCJyKr^aWY",
    "velar": "kgGXK#QuUocWO+",
    "glottal": "h*ao",
    "stop": "pbtdkgQ",
    "nasal": "mMnNG",
    "fricative": "fvTDszSZ",
    "affricate": "CJ!XK#",
    "glide": "wyh*Q+Y",
    "liquid": "lLrR",
    "voiced": "bdgvDzZJ#mMnNGlLrRwyiIeE@AxOY^aWuUoc+",
    "tense": "ieAOYaWuoR",
    "high": "iIuUYAW",
    "mid": "eEx^ocOMNLR",
    "low": "@aAW^c+",
    "silent": "- ,.",
    "elided": "-",
    "pause": " ,",
    "full stop": ",.",
}
PHONEMES = sorted({*"".join(ARTICULATION.values())})
STRESSES = "<>012"
CODES = torch.tensor([[float(x in members) for members in ARTICULATION.values()] for x in PHONEMES])
VOWELS = "iIeE@AxO^aWuUoc"


def dictionary():
    """Each word's first entry: a phoneme and a stress mark for each letter."""
    entries = {}
    for line in lines_of("nettalk/nettalk.data.gz"):
        if found := re.match(r"([a-z]+)\t(\S+)\t([012<>]+)\t", line):
            entries.setdefault(found[1], found.groups()[1:])
    return entries


def common_words(entries):
    listed = "\n".join(lines_of("nettalk/nettalk.list.gz")).rpartition("(")[2]
    return [word for word in re.findall("[a-z]+", listed.lower()) if word in entries]


def one_hot(texts, symbols):
    """Padded with gaps, and three more on each side so that every window is full."""
    width = max(map(len, texts))
    ids = torch.tensor([[symbols.find(x) for x in f"   {text:{width}}   "] for text in texts])
    return (ids[..., None] == torch.arange(len(symbols))).float()


class NETtalk(torch.nn.Module):
    def __init__(self, hidden=120):
        super().__init__()
        self.window = zengo.nn.Window(29, hidden, reach=3, activation="sigmoid", outputs=26)
        for weight in self.parameters():
            torch.nn.init.uniform_(weight, -0.3, 0.3)

    def forward(self, texts):
        return self.window.scores(self.window(one_hot(texts, LETTERS))).sigmoid()

    def learn(self, items, passes, batch=8):
        """Squared error, with errors below 0.1 ignored. Yields after each pass."""
        optimiser = torch.optim.Adam(self.parameters(), 0.01)
        for _ in range(passes):
            shuffled = random.sample(items, len(items))
            for first in range(0, len(items), batch):
                texts, phonemes, stresses = zip(*shuffled[first : first + batch], strict=True)
                targets = one_hot(phonemes, "".join(PHONEMES)) @ CODES, one_hot(stresses, STRESSES)
                errors = self(texts) - torch.cat(targets, -1)
                optimiser.zero_grad()
                (errors * (errors.abs() > 0.1)).square().sum().backward()
                optimiser.step()
            yield

    @torch.no_grad()
    def predict(self, texts):
        """The phoneme whose code makes the smallest angle with the output."""
        nearest = (self(texts)[:, 3:, :21] @ (CODES / CODES.norm(dim=1, keepdim=True)).T).argmax(-1)
        return [
            [PHONEMES[n] for n in x[: len(text)]]
            for text, x in zip(texts, nearest.tolist(), strict=True)
        ]


def accuracy(predict, items):
    guesses = "".join(map("".join, predict([text for text, *_ in items])))
    return 100 * np.mean([*map(str.__eq__, guesses, "".join(item[1] for item in items))])


def tagger(model, items, **options):
    """A function that reads texts aloud, letter by letter."""
    settings = {"characters": 0, "embedding": 32, "scheme": "none", "dropout": 0.15} | options
    fitted = zengo.Tagger(model, **settings).fit(*([[*item[n]] for item in items] for n in (0, 1)))
    return lambda texts: fitted.predict([[*text] for text in texts])


def running_text(entries, words, count):
    """Random words, with "the" said as "Di" before a vowel and as "Dx" elsewhere."""
    for _ in range(count):
        chosen = [
            x
            for word in random.sample(words, 4)
            for x in ["the"] * (random.random() < 0.3) + [word]
        ]
        sounds = [entries[word][0] for word in chosen]
        for n in (n for n, word in enumerate(chosen) if word == "the"):
            sounds[n] = "D-i" if sounds[n + 1].lstrip("-")[0] in VOWELS else "D-x"
        yield " ".join(chosen), " ".join(sounds), " ".join(entries[word][1] for word in chosen)


def draw_clusters(network, items, axes):
    """The hidden layer's mean activity for each common pairing of a letter and a phoneme."""
    groups = {}
    hidden = network.window(one_hot([text for text, *_ in items], LETTERS))[:, 3:].detach().numpy()
    for (text, phonemes, _), states in zip(items, hidden, strict=True):
        for letter, phoneme, state in zip(text, phonemes, states, strict=False):
            groups.setdefault(f"{letter}:{phoneme}", []).append(state)
    means = {name: np.mean(x, axis=0) for name, x in groups.items() if len(x) >= 20}
    tree = hierarchy.linkage([*means.values()], "complete")
    hierarchy.dendrogram(tree, labels=[*means], ax=axes, leaf_font_size=8)
    axes.set(title="hidden activity, by letter:phoneme", yticks=[])


if __name__ == "__main__":
    random.seed(0)
    torch.manual_seed(0)
    assert len(CODES.unique(dim=0)) == len(PHONEMES)
    entries = dictionary()
    words = common_words(entries)
    every = [(word, *entry) for word, entry in entries.items()]
    common = [(word, *entries[word]) for word in words]
    figure, (curves, clusters) = plt.subplots(1, 2, figsize=(11, 3.4), width_ratios=[1, 2.4])
    heading("network", "trained on", "its training words", "the whole dictionary", "held-out words")
    for hidden in (80, 120):
        network = NETtalk(hidden)
        curve = [accuracy(network.predict, common) for _ in network.learn(common, 55)]
        curves.plot(len(common) * np.arange(1, 56), curve, label=f"{hidden} hidden units")
        row(
            f"NETtalk, {hidden} units",
            f"{len(common):,}",
            f"{curve[-1]:.1f}",
            f"{accuracy(network.predict, every):.1f}",
            "",
        )
    curves.set(xlabel="words seen", ylabel="% of phonemes right", title="learning curve")
    curves.legend(frameon=False)
    draw_clusters(network, common, clusters)
    save(figure, "nettalk.png")

    random.shuffle(every)
    train = every[2000:]
    test = every[:2000]
    network = NETtalk()
    [*network.learn(train, 15, batch=32)]
    bilstm = tagger(
        "bilstm", train, hidden=128, layers=2, batch_size=64, epochs=12, learning_rate=0.006
    )
    for name, predict in {"NETtalk, 120 units": network.predict, "BiLSTM": bilstm}.items():
        row(
            name,
            f"{len(train):,}",
            f"{accuracy(predict, train):.1f}",
            "",
            f"{accuracy(predict, test):.1f}",
        )

    others = [word for word in entries if word not in ("the", "apple")]
    text = [*running_text(entries, random.sample(others, 3000) + words[1:], 4000)]
    network = NETtalk()
    [*network.learn(text, 10)]
    readers = {
        x: tagger(x, text, hidden=64, epochs=8, learning_rate=0.01)
        for x in ("forward", "bidirectional")
    }
    test = [
        (f"ate the {x}", entries[x][0].lstrip("-")[0] in VOWELS)
        for x in random.sample(others, 1000)
    ]
    heading("network", "i ate the apple", "i ate the pear", '"the" right before new words')
    for name, read in ({"window": network.predict} | readers).items():
        said = ("".join(x).replace("-", "") for x in read(["i ate the apple", "i ate the pear"]))
        right = [
            x[6] == "xi"[vowel]
            for x, (_, vowel) in zip(read([x for x, _ in test]), test, strict=True)
        ]
        row(name, *(f"`{x}`" for x in said), f"{100 * np.mean(right):.1f}")
