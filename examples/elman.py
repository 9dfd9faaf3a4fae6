"""Elman's experiment (1991, 1993): a simple recurrent network learns to predict the next word."""

import itertools
import random

import matplotlib.pyplot as plt
import numpy as np
import torch
from common import heading, row, save
from elman_grammar import NAMES, NOUNS, VERBS, WORDS, next_word_probabilities, sentence
from torch import nn

import zengo

UNITS = 26
STEPS = 3000
LANES = 32
PIECE = 32
PLOTTED = [
    ["boy chases boy", "boy sees boy", "boy walks"],
    ["boy chases boy who chases boy", "boy who chases boy chases boy"],
    ["boy chases boy who chases boy who chases boy"],
]


class Network(nn.Module):
    """26-10-70-10-26, with the 70 fed back as context. Two of the 26 units are never used."""

    def __init__(self, cell="elman", truncation=None):
        super().__init__()
        self.below = nn.Sequential(nn.Embedding(UNITS, 10), nn.Tanh())
        self.recurrent = zengo.nn.Recurrent(10, 70, cell, truncation=truncation, outputs=UNITS)
        self.above = nn.Sequential(nn.Linear(70, 10), nn.Tanh(), nn.Linear(10, UNITS))

    def forward(self, words, state=None):
        return self.recurrent(self.below(words), state, lambda x: self.above(x).softmax(-1))

    @torch.no_grad()
    def hidden(self, words):
        """After a full stop, and then after each word."""
        return self(torch.tensor([[WORDS.index(word) for word in (".", *words)]]))[0][0]

    def predictions(self, words):
        return self.above(self.hidden(words)).softmax(-1).detach().numpy()[:, : len(WORDS)]


def stream(rng, count, complex_share):
    """Sentences end to end. With no share given, they come as the grammar makes them."""
    words = []
    while len(words) < count:
        drawn = sentence(rng)
        wanted = rng.random() < (complex_share or 0)
        while complex_share is not None and ("who" in drawn) != wanted:
            drawn = sentence(rng)
        words += map(WORDS.index, drawn)
    return torch.tensor(words[:count]).view(LANES, -1)


def trained(cell="elman", truncation=None, shares=(None,) * 4):
    """In four phases, each with its share of sentences that have a clause."""
    torch.manual_seed(0)
    network = Network(cell, truncation)
    rng = random.Random(0)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    rate = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.02, STEPS)
    for share in shares:
        words = stream(rng, LANES * (STEPS // 4 * PIECE + 1), share)
        state = None
        for at in range(0, words.size(1) - 1, PIECE):
            hidden, state = network(words[:, at : at + PIECE], state)
            state = tuple(part.detach() for part in state)
            scores = network.above(hidden)
            optimiser.zero_grad()
            nn.functional.cross_entropy(
                scores.transpose(1, 2), words[:, at + 1 : at + PIECE + 1]
            ).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1)
            optimiser.step()
            rate.step()
    return network


def mean_cosine(network, sentences):
    ours = np.concatenate([network.predictions(words)[:-1] for words in sentences])
    truth = np.concatenate([next_word_probabilities(words) for words in sentences])
    return np.mean(
        (ours * truth).sum(1) / np.linalg.norm(ours, axis=1) / np.linalg.norm(truth, axis=1)
    )


def agreement(network):
    """After every subject with one clause in it: are verbs of the head's number the likelier?"""
    heads = [(number, noun) for number, nouns in NOUNS.items() for noun in nouns]
    right = []
    for (number, head), (inner, other) in itertools.product(
        heads, heads + [("one", x) for x in NAMES]
    ):
        clauses = [[verb, other] for verb, x in VERBS[number].items() if x]
        clauses += [[other, verb] for verb, x in VERBS[inner].items() if x]
        for clause in clauses:
            chances = dict(zip(WORDS, network.predictions([head, "who", *clause])[-1], strict=True))
            right.append(
                max(VERBS, key=lambda x: sum(chances[verb] for verb in VERBS[x])) == number
            )
    return 100 * np.mean(right)


def draw_trajectories(network, reference):
    figure, panels = plt.subplots(1, 3, figsize=(12, 3.8), sharex=True, sharey=True)
    for axes, texts in zip(panels, PLOTTED, strict=True):
        sentences = [text.split() for text in texts]
        paths, shares = zengo.trajectories(
            lambda x: network.hidden(x)[1:], sentences, reference=reference
        )
        for n, (path, words) in enumerate(zip(paths, sentences, strict=True)):
            zengo.plot.trajectory(path, words, axes, f"C{n}")
        axes.legend(
            texts, fontsize="small", frameon=False, loc="lower center", bbox_to_anchor=(0.5, 1)
        )
        axes.set_xlabel(f"first component ({shares[0]:.0%})")
    panels[0].set_ylabel(f"second component ({shares[1]:.0%})")
    save(figure, "elman.png")


if __name__ == "__main__":
    rng = random.Random(1)
    test = [sentence(rng) for _ in range(1000)]
    runs = {
        "Elman": {},
        "Elman, starting with simple sentences": {"shares": (0, 0.15, 0.3, None)},
        "Elman, context copied (truncation 1)": {"truncation": 1},
        "the same, starting with simple sentences": {
            "truncation": 1,
            "shares": (0, 0.15, 0.3, None),
        },
        "Jordan": {"cell": "jordan"},
        "LSTM": {"cell": "lstm"},
    }
    heading("network", "mean cosine", "% right number after a clause")
    for name, options in runs.items():
        network = trained(**options)
        row(name, f"{mean_cosine(network, test):.3f}", f"{agreement(network):.1f}")
        if not options:
            draw_trajectories(network, test)
