"""The ordinary passes over a junction tree: upward to the root, and back down.

::

    score[value, row] = Σ_input input[the entry that the cell uses]
    message[row]      = log Σ_value exp(score[value, row])

Each term's share of that sum is P(value | row). So after the upward pass the graph is a Bayesian
network, read from the root downward, just as a lattice becomes a Markov chain. Every other query is
an average under that network, and needs no scaling of its own.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel, view_helper
from zengo.base.simd import exp_above, lanes, load_first, store_first
from zengo.engine.junction_tree.tree import (
    JunctionTree,
    cells_of,
    fill_entries,
    inputs_of,
    message_of,
    shape_of,
)

_LOWEST_EXPONENT = -700  # A smaller term counts as 0, beside one that is 1.


class UpwardPass(NamedTuple):
    """What the upward pass leaves."""

    #: By cell: P(value | row). After a maximum it is the regret: the row's best score less its own.
    cells: Array
    #: The log partition, or the best score.
    total: float


def upward_pass(tree: JunctionTree, scores: Array, maximise: bool = False) -> UpwardPass:
    """Sum, or maximise, over every assignment. The scores are the factors' entries."""
    log_weights = np.empty(tree.tables.entry_bounds[-1])
    log_weights[: len(scores)] = scores
    cells = np.empty(tree.cell_bounds[-1])
    entries = np.empty(tree.most_cells, np.uint64)
    sums = np.empty(np.diff(tree.tables.entry_bounds[tree.n_factors :]).max())
    levels = np.empty(len(tree.variables))
    _upward(tree, maximise, log_weights, cells[None], entries, sums, levels)
    return UpwardPass(cells, float(levels.sum()))


def downward_pass(tree: JunctionTree, conditionals: Array, weight: float) -> Array:
    """Return the marginal of each of the factors' entries, times a weight."""
    marginals = np.zeros(tree.tables.entry_bounds[-1])
    marginals[-1] = weight  # This is the root's one row.
    entries = np.empty(tree.most_cells, np.uint64)
    _downward(tree, conditionals, entries, np.empty(tree.most_cells), marginals)
    return marginals[: tree.tables.entry_bounds[tree.n_factors]]


@view_helper
def _message_in(tree: JunctionTree, clique: int, by_entry: Array) -> Array:
    message = message_of(tree, clique)
    return by_entry[tree.tables.entry_bounds[message] : tree.tables.entry_bounds[message + 1]]


@helper
def _scores_to_regrets(cells: Array, n_values: int, maxima: Array) -> None:
    """Fill in each row's largest score, and replace each score by its shortfall from that."""
    n_rows = len(maxima)
    maxima[:] = -np.inf
    for value in range(n_values):
        scores = cells[value * n_rows :]
        for row in range(n_rows):
            maxima[row] = max(maxima[row], scores[row])
    for value in range(n_values):
        scores = cells[value * n_rows :]
        for row in range(n_rows):
            scores[row] = maxima[row] - scores[row] if scores[row] > -np.inf else np.inf


@helper
def _exp_of_minus(cells: Array, first: int, stop: int) -> None:
    for cell in range(first, stop, lanes(cells)):
        regrets = load_first(cells, 0, cell, stop - cell, 0)
        store_first(cells, 0, cell, stop - cell, exp_above(0 - regrets, _LOWEST_EXPONENT))


@helper
def _normalise(cells: Array, n_values: int, message: Array, sums: Array) -> None:
    """Make each row's weights add up to 1, and add the log of their sum to its message."""
    n_rows = len(message)
    sums[:n_rows] = 0
    for value in range(n_values):
        weights = cells[value * n_rows :]
        for row in range(n_rows):
            sums[row] += weights[row]
    for row in range(n_rows):
        # A row's largest weight is 1, unless the row is impossible and they are all 0.
        sums[row] = max(sums[row], 1)
        message[row] += math.log(sums[row])
    for value in range(n_values):
        weights = cells[value * n_rows :]
        for row in range(n_rows):
            weights[row] /= sums[row]


@helper
def _take_out_level(message: Array) -> float:
    """Subtract a message's largest entry, so that a large graph costs no precision. Return it."""
    level = -np.inf
    for row in range(len(message)):
        level = max(level, message[row])
    if level > -np.inf:
        for row in range(len(message)):
            message[row] -= level
    return level


@kernel
def _upward(
    tree: JunctionTree,
    maximise: bool,
    log_weights: Array,
    all_cells: Array,
    entries: Array,
    sums: Array,
    levels: Array,
) -> None:
    """Fill in the messages and the cells, which are one row of a matrix for the sake of vectors."""
    for clique in range(len(tree.variables)):
        cells = cells_of(tree, clique, all_cells[0])
        cells[:] = 0
        for table in inputs_of(tree, clique):
            fill_entries(tree, clique, table, entries)
            for cell in range(len(cells)):
                cells[cell] += log_weights[entries[cell]]

        n_values, _ = shape_of(tree, clique)
        message = _message_in(tree, clique, log_weights)
        _scores_to_regrets(cells, n_values, message)
        if not maximise:
            _exp_of_minus(all_cells, tree.cell_bounds[clique], tree.cell_bounds[clique + 1])
            _normalise(cells, n_values, message, sums)
        levels[clique] = _take_out_level(message)


@kernel
def _downward(
    tree: JunctionTree, conditionals: Array, entries: Array, joint: Array, marginals: Array
) -> None:
    """Pass the root's probability down.

    P(cell) = P(row) · P(value | row), and the marginal of an input's entry is the sum of the cells
    that use it. For a child's message, that is the P(row) of the child.
    """
    for clique in range(len(tree.variables) - 1, -1, -1):
        n_values, n_rows = shape_of(tree, clique)
        of_rows = _message_in(tree, clique, marginals)
        for value in range(n_values):
            given_rows = cells_of(tree, clique, conditionals)[value * n_rows :]
            of_cells = joint[value * n_rows :]
            for row in range(n_rows):
                of_cells[row] = of_rows[row] * given_rows[row]
        for table in inputs_of(tree, clique):
            fill_entries(tree, clique, table, entries)
            for cell in range(n_values * n_rows):
                marginals[entries[cell]] += joint[cell]
