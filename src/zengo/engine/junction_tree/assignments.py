"""The best assignments of a factor graph, and random ones. Both choose from the root downward.

An assignment scores less than the best by the sum of its cells' regrets. Every assignment but the
best follows an earlier one, its parent, down to some clique. There it makes a *detour* by another
value, and below that it takes the best values. Its own detours lie below that clique, so each
assignment has just one parent, and only its next detour need be in the heap.
"""

import heapq
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, locate
from zengo.base.jit import kernel
from zengo.engine.factors.tables import entry_in
from zengo.engine.junction_tree.tree import JunctionTree, cells_given


class Assignments(NamedTuple):
    """Some assignments, as a row of values each, and their scores."""

    values: Array
    scores: Array


class _Found(NamedTuple):
    """An assignment, and its cheapest detours in order."""

    values: Array
    regret: float
    #: A detour is numbered among the values of all the cliques.
    detours: Array
    detour_regrets: Array


def best_assignments(tree: JunctionTree, regrets: Array, best_score: float, k: int) -> Assignments:
    """Return up to k assignments, best first, given the upward pass of a maximum."""
    n_cliques = len(tree.variables)
    value_bounds = bounds_of(tree.tables.sizes[tree.variables])
    found: list[_Found] = []
    heap: list[tuple[float, int, int]] = []  # A regret, a parent, and a rank among its detours.

    def queue(parent: int, rank: int) -> None:
        if rank < len(found[parent].detours):
            regret = found[parent].regret + found[parent].detour_regrets[rank]
            heapq.heappush(heap, (float(regret), parent, rank))

    def add(values: Array, regret: float, detour_clique: int) -> None:
        others = np.empty(value_bounds[detour_clique])
        _complete(tree, regrets, detour_clique, value_bounds, values, others)
        detours = _least_finite(others, k - len(found) - 1)
        found.append(_Found(values, regret, detours, others[detours]))
        queue(len(found) - 1, 0)

    if best_score > -np.inf:
        add(np.zeros(n_cliques, np.int64), 0.0, n_cliques)
    while heap and len(found) < k:
        regret, parent, rank = heapq.heappop(heap)
        queue(parent, rank + 1)
        clique, value = locate(value_bounds, found[parent].detours[rank])
        values = found[parent].values.copy()
        values[tree.variables[clique]] = value
        add(values, regret, clique)
    return Assignments(
        np.array([each.values for each in found], np.int64).reshape(-1, n_cliques),
        best_score - np.array([each.regret for each in found]),
    )


def sample_assignments(
    tree: JunctionTree, scores: Array, conditionals: Array, n: int, rng: np.random.Generator
) -> Assignments:
    """Return n assignments, drawn independently."""
    n_cliques = len(tree.variables)
    samples = Assignments(np.zeros((n, n_cliques), np.int64), np.zeros(n))
    _sample(tree, scores, conditionals, rng.random((n, n_cliques)), samples)
    return samples


def _least_finite(values: Array, count: int) -> Array:
    """Return where up to so many of the least finite values are, in rising order of value."""
    finite = np.flatnonzero(values < np.inf)
    if count < len(finite):
        finite = np.sort(finite[np.argpartition(values[finite], count)[:count]])
    return finite[np.argsort(values[finite], kind="stable")]


@kernel
def _complete(
    tree: JunctionTree,
    regrets: Array,
    detour_clique: int,
    value_bounds: Array,
    assignment: Array,
    other_regrets: Array,
) -> None:
    """Take the best value at each clique below a detour, and note the regrets of the others."""
    for clique in range(detour_clique - 1, -1, -1):
        choices = cells_given(tree, clique, assignment, regrets)
        best = 0
        for value in range(len(choices)):
            other_regrets[value_bounds[clique] + value] = choices[value]
            if choices[value] < choices[best]:
                best = value
        other_regrets[value_bounds[clique] + best] = np.inf
        assignment[tree.variables[clique]] = best


@kernel
def _sample(
    tree: JunctionTree, scores: Array, conditionals: Array, draws: Array, samples: Assignments
) -> None:
    for sample in range(len(draws)):
        assignment = samples.values[sample]
        for clique in range(len(tree.variables) - 1, -1, -1):
            # If rounding leaves some of the draw over, the last possible value takes it.
            remainder = draws[sample, clique]
            for value, probability in enumerate(
                cells_given(tree, clique, assignment, conditionals)
            ):
                if probability > 0 and remainder >= 0:
                    assignment[tree.variables[clique]] = value
                    remainder -= probability
        for factor in range(tree.n_factors):
            samples.scores[sample] += scores[entry_in(tree.tables, factor, assignment)]
