"""Elman's network against the LSTM as the lag grows: adding, and subject-verb agreement."""

import matplotlib.pyplot as plt
import torch
from common import heading, lines_of, row, save

import zengo

CELLS = "elman", "lstm"
LAGS = 10, 20, 50, 100


def adding_problem(count, length):
    """Each step has a number and a mark. The answer is the sum of the two marked numbers, one in
    each half (Hochreiter and Schmidhuber, 1997). Always answering 1 has a squared error of 1/6."""
    numbers = torch.rand(count, length)
    marks = torch.zeros(count, length)
    for first in (0, length // 2):
        marks[torch.arange(count), first + torch.randint(length // 2, (count,))] = 1
    return torch.stack([numbers, marks], -1), (numbers * marks).sum(1)


def adding_error(cell, length, steps=4000):
    torch.manual_seed(0)
    network = zengo.nn.Forward(2, 32, cell, outputs=1)
    optimiser = torch.optim.Adam(network.parameters(), 0.01)
    rate = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, steps)

    def error(frames, sums):
        return (network.scores(network(frames)[:, -1])[:, 0] - sums).square().mean()

    for _ in range(steps):
        optimiser.zero_grad()
        error(*adding_problem(32, length)).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        rate.step()
    return error(*adding_problem(2000, length)).item()


def agreement(name):
    """The words before a verb, and whether that verb is singular or plural."""
    pairs = [line.split("\t") for line in lines_of(f"linzen_agreement/numpred.{name}.gz")]
    return [words.split() for _, words in pairs], [number for number, _ in pairs]


def agreement_errors(cell):
    settings = {"hidden": 50, "embedding": 50, "characters": 0, "dropout": 0.2, "epochs": 15}
    tagger = zengo.Tagger(cell, whole_sequence=True, **settings).fit(*agreement("val"))
    return [100 - 100 * tagger.evaluate(*agreement(f"test.{n}"))["accuracy"] for n in range(1, 6)]


if __name__ == "__main__":
    figure, (adding, verbs) = plt.subplots(1, 2, figsize=(9, 3))
    heading("squared error at length", *LAGS)
    for cell in CELLS:
        errors = [adding_error(cell, length) for length in LAGS]
        row(cell, *(f"{error:.4f}" for error in errors))
        adding.semilogy(LAGS, errors, "o-", label=cell)
    heading("% wrong with attractors", *range(1, 6))
    for cell in CELLS:
        errors = agreement_errors(cell)
        row(cell, *(f"{error:.1f}" for error in errors))
        verbs.plot(range(1, 6), errors, "o-")
    adding.axhline(1 / 6, color="0.6", linestyle=":", label="guessing")
    adding.set(title="adding", xlabel="length", ylabel="squared error")
    adding.legend(frameon=False)
    verbs.set(title="agreement", xlabel="attractors", ylabel="% wrong", xticks=range(1, 6))
    save(figure, "long-distance.png")
