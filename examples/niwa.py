"""Expected label F on word lattices for にわにはにわにわとり ("in the garden, two chickens").

    python examples/niwa.py [FOLDER]

Draws one lattice, and plots how the Taylor series and quadrature approach the true value, which
comes from listing every path. Needs the `plot` extra.
"""

import math
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import zengo

TEXT = "にわにはにわにわとり"
GOLD = [(0, 2, "庭"), (2, 3, "に"), (3, 4, "は"), (4, 6, "二羽"), (6, 10, "鶏")]
SMALL = {"にわ": ["庭", "二羽"], "に": ["に"], "は": ["は"], "にわとり": ["鶏"], "とり": ["鳥"]}
MEDIUM = SMALL | {"わに": ["鰐"], "はにわ": ["埴輪"], "わ": ["輪"], "には": ["には"]}
LARGE = MEDIUM | {"に": ["に", "荷"], "は": ["は", "葉"], "と": ["戸"], "り": ["里"]}
DICTIONARIES = {"small": SMALL, "medium": MEDIUM, "large": LARGE}
ROMAN = {"に": "ni", "わ": "wa", "は": "ha", "と": "to", "り": "ri"}
MEANINGS = {
    **{"庭": "garden", "二羽": "two birds", "に": "in", "は": "(topic)", "鶏": "chicken"},
    **{"鳥": "bird", "鰐": "crocodile", "埴輪": "clay figure", "輪": "ring", "には": "as for"},
}


def words_in(dictionary):
    """(start, end, word) for every match."""
    return [
        (start, start + len(reading), word)
        for start in range(len(TEXT))
        for reading, words in dictionary.items()
        if TEXT.startswith(reading, start)
        for word in words
    ]


def paths_from(start, words):
    if start == len(TEXT):
        return [[]]
    here = (i for i, word in enumerate(words) if word[0] == start)
    return [[i, *rest] for i in here for rest in paths_from(words[i][1], words)]


def errors(words, scores):
    """Relative errors of the Taylor series by order, and of quadrature by number of nodes."""
    correct = np.array([word in GOLD for word in words], float)
    paths = paths_from(0, words)
    weights = [math.exp(scores[path].sum()) for path in paths]
    measures = [2 * correct[path].sum() / (len(path) + len(GOLD)) for path in paths]
    truth = math.fsum(np.multiply(weights, measures)) / math.fsum(weights)
    starts, ends, _ = zip(*words, strict=True)
    lattice = zengo.Lattice(starts, ends, scores)

    def error(method, order):
        value = zengo.expected_f(lattice, correct, 1, len(GOLD), method=method, order=order)
        return max(abs(value - truth) / truth, 1e-17)

    return [error("taylor", n) for n in range(41)], [error("quadrature", n) for n in range(1, 7)]


def plot_convergence(path):
    figure, (series, rules) = plt.subplots(1, 2, figsize=(9, 3.8), sharey=True, width_ratios=[3, 1])
    rng = np.random.default_rng(0)
    for colour, (name, dictionary) in enumerate(DICTIONARIES.items()):
        words = words_in(dictionary)
        for style, spread in (("-", 0), ("--", 1), (":", 4)):
            taylor, quadrature = errors(words, spread * rng.normal(size=len(words)))
            label = f"{len(paths_from(0, words))} paths, scores of spread {spread}"
            series.semilogy(taylor, style, color=f"C{colour}", label=label)
            rules.semilogy(range(1, 7), quadrature, style, color=f"C{colour}")
            print(f"{name:7}{label:34} Taylor {taylor[-1]:.0e}  quadrature {quadrature[-1]:.0e}")
    series.set(xlabel="order of the Taylor series", ylabel="relative error of expected F")
    rules.set(xlabel="quadrature nodes", xticks=range(1, 7))
    series.legend(fontsize="small", frameon=False)
    figure.savefig(path, bbox_inches="tight", dpi=110)


def draw_lattice(path):
    figure, axes = plt.subplots(figsize=(9, 3.2))
    rows = []  # Each word goes in the first row with room for it; the gold words come first.
    for start, end, word in sorted(words_in(MEDIUM), key=lambda w: (w not in GOLD, w[0])):
        row = next(
            (r for r, taken in enumerate(rows) if not taken & {*range(start, end)}), len(rows)
        )
        rows[row : row + 1] = [{*range(start, end)}.union(*rows[row : row + 1])]
        colour = "C0" if (start, end, word) in GOLD else "0.45"
        axes.annotate(
            "", (end, -row), (start, -row), arrowprops={"arrowstyle": "->", "color": colour}
        )
        axes.text((start + end) / 2, 0.12 - row, MEANINGS[word], ha="center", color=colour)
    for position, kana in enumerate(TEXT):
        axes.text(position + 0.5, 0.8, ROMAN[kana], ha="center", size="large", weight="bold")
    axes.set(
        xlim=(-0.1, 10.1), ylim=(0.5 - len(rows), 1.4), xticks=range(11), yticks=[], xlabel="state"
    )
    axes.grid(axis="x", color="0.9")
    axes.set_frame_on(False)
    figure.savefig(path, bbox_inches="tight", dpi=110)


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    draw_lattice(folder / "niwa-lattice.png")
    plot_convergence(folder / "niwa-convergence.png")
