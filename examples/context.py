"""Schuster and Paliwal's comparison (1997): seven ways to see context, at equal size."""

import matplotlib.pyplot as plt
import numpy as np
from common import heading, hidden_for, lines_of, percent, row, save, weights_of
from speech import recordings

import zengo
from zengo import nn

SEEDS = 3


def handwriting():
    """Fold 0 is the test set. Every fold has the same 55 words, so context can learn them."""
    words = {}
    for line in lines_of("ocr_letters/letter.data.gz"):
        _, letter, _, word, _, fold, *pixels = line.split()
        words.setdefault((fold == "0", word), []).append((np.array(pixels, float), letter))
    return [
        [zip(*letters, strict=True) for (test, _), letters in words.items() if test == wanted]
        for wanted in (False, True)
    ]


def proteins():
    def chains(part):
        text = "\n".join(lines_of(f"protein_qs/protein-secondary-structure.{part}.gz"))
        for chain in text.split("<>")[1:]:
            rows = [line.split() for line in chain.splitlines() if len(line.split()) == 2]
            yield zip(*rows, strict=True)

    return list(chains("train")), list(chains("test"))


def digit_strings():
    """Five recordings of one speaker end to end, each 20 ms frame labelled with its digit."""

    def strings(part):
        shuffled = [part[i] for i in np.random.default_rng(0).permutation(len(part))]
        shuffled.sort(key=lambda recording: recording[1])
        for first in range(0, len(shuffled), 5):
            digits, _, frames = zip(*shuffled[first : first + 5], strict=True)
            yield np.concatenate(frames), np.repeat(digits, [*map(len, frames)]).tolist()

    return [list(strings(part)) for part in recordings(hop=160)]


def contexts(inputs, labels, reach):
    """For each model, its options and the parts that it has at a size of layer."""
    shape = {"outputs": labels}
    forward = {}, lambda hidden: [nn.Forward(inputs, hidden, **shape)]
    return {
        "window": ({"reach": reach}, lambda hidden: [nn.Window(inputs, hidden, reach, **shape)]),
        "cnn": (
            {"reach": -(-reach // 3)},
            lambda hidden: [nn.CNN(inputs, hidden, -(-reach // 3), **shape)],
        ),
        "forward": forward,
        "backward": forward,
        "lookahead": ({"lookahead": (reach + 1) // 2}, forward[1]),
        "merged": ({}, lambda hidden: 2 * forward[1](hidden)),
        "bidirectional": ({}, lambda hidden: [nn.Bidirectional(inputs, hidden, **shape)]),
    }


def compare(data, inputs, weights, reach, **options):
    train, test = ([[*map(list, side)] for side in zip(*part, strict=True)] for part in data)
    labels = len({label for labels in train[1] for label in labels})
    accuracies = {}
    for model, (own, parts) in contexts(inputs, labels, reach).items():
        hidden = hidden_for(weights, lambda hidden, parts=parts: weights_of(*parts(hidden)))
        settings = {"hidden": hidden, "output_layer": "softmax", **own, **options}
        taggers = (zengo.Tagger(model, seed=seed, **settings) for seed in range(SEEDS))
        accuracies[model] = [x.fit(*train).evaluate(*test)["accuracy"] for x in taggers]
    return accuracies


if __name__ == "__main__":
    common = {"dropout": 0.1, "learning_rate": 0.01}
    residues = {"embedding": 12, "characters": 0, "batch_size": 4, "epochs": 20}
    results = {
        "handwriting": compare(handwriting(), 128, 60_000, 2, epochs=10, **common),
        "protein": compare(proteins(), 12, 4_000, 6, **residues, **common),
        "speech": compare(digit_strings(), 13, 30_000, 12, epochs=20, batch_size=16, **common),
    }
    heading("model", *results)
    for model in results["speech"]:
        row(model, *(percent(accuracies[model]) for accuracies in results.values()))
    figure, panels = plt.subplots(1, 3, figsize=(9, 2.6), sharey=True)
    for axes, (task, accuracies) in zip(panels, results.items(), strict=True):
        for model, runs in reversed(accuracies.items()):
            axes.plot(100 * np.array(runs), [model] * SEEDS, "o", color="C0", alpha=0.6)
        axes.set(title=task, xlabel="test accuracy, %")
        axes.grid(axis="y", color="0.9")
    save(figure, "context.png")
