"""The exact distribution of a count on a grid, beside what independent pixels would give."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
from common import save

import zengo

SIDE = 4
COUPLING = 0.8

if __name__ == "__main__":
    cells = np.arange(SIDE * SIDE).reshape(SIDE, SIDE)
    pairs = [pair for line in (*cells, *cells.T) for pair in itertools.pairwise(line.tolist())]
    leanings = np.random.default_rng(0).normal(scale=0.5, size=cells.size)
    factors = [((cell,), [0, leaning]) for cell, leaning in enumerate(leanings)]
    factors += [(pair, COUPLING * np.eye(2)) for pair in pairs]
    graph = zengo.FactorGraph([2] * cells.size, factors)

    dark_cells = [[0, 1]] * cells.size + [0] * len(pairs)
    exact = graph.distribution(dark_cells)
    marginals = graph.marginals()
    independent = np.ones(1)
    for marginal in marginals:
        independent = np.convolve(independent, marginal)

    assignments = np.array(list(itertools.product((0, 1), repeat=cells.size)))
    agreements = sum(assignments[:, a] == assignments[:, b] for a, b in pairs)
    weights = np.exp(assignments @ leanings + COUPLING * agreements)
    enumerated = np.bincount(assignments.sum(axis=1), weights) / weights.sum()
    print(f"The largest relative error is {np.abs(exact / enumerated - 1).max():.0e}.")

    figure, (drawing, bars) = plt.subplots(
        1, 2, figsize=(8, 2.8), width_ratios=(1, 2), layout="tight"
    )
    rows, columns = np.divmod(cells.ravel(), SIDE)
    for pair in map(list, pairs):
        drawing.plot(columns[pair], -rows[pair], color="0.6", zorder=0)
    shades = [marginal[1] for marginal in marginals]
    drawing.scatter(columns, -rows, 500, shades, cmap="gray_r", vmin=0, vmax=1, edgecolors="black")
    drawing.set(aspect="equal", title="P(dark)", xmargin=0.15, ymargin=0.15)
    drawing.set_axis_off()
    counts = np.arange(len(exact))
    bars.bar(counts, exact, label="exact")
    bars.plot(counts, enumerated, "k.", label="all 65,536 assignments")
    bars.plot(counts, independent, "C1--", label="if the cells were independent")
    bars.set(xlabel="dark cells", ylabel="probability", xticks=counts[::2], ylim=(0, 0.3))
    bars.legend(frameon=False, fontsize="small")
    save(figure, "loops.png")
