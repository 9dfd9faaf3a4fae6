"""The best path through a pruned trellis that an automaton accepts.

::

    best[cell, next state] = max(score[edge] + best[source of edge, state])

over the edges into the cell, and the states from which its label leads to that next state. The
states lie side by side in vectors.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.simd import lanes, load, maximum, padded_rows, splat, store
from zengo.engine.automata.automaton import DEAD, Automaton
from zengo.engine.rules.trellis import START, PrunedTrellis, cells_at, edges_into


def best_accepted_path(trellis: PrunedTrellis, automaton: Automaton) -> tuple[Array, float]:
    """Return the labels of the best path and its score, which is -inf if there is no path."""
    # After the cells come a spare row, and last that of `START`.
    best = padded_rows(len(trellis.labels) + 2, automaton.n_states, np.float64)
    labels = np.zeros(len(trellis.cell_bounds) - 1, np.int64)
    return labels, _search(trellis, automaton, best, labels) + trellis.offset


@helper
def _fill_best(trellis: PrunedTrellis, automaton: Automaton, best: Array) -> None:
    spare = len(best) - 2
    best[:] = -np.inf
    best[START, 0] = 0
    for cell, label in enumerate(trellis.labels):
        for state in range(0, best.shape[1], lanes(best)):
            arriving = splat(best, -np.inf)
            for edge in edges_into(trellis, cell):
                source = len(best) - 1 if cell < trellis.cell_bounds[1] else trellis.sources[edge]
                arriving = maximum(arriving, load(best, source, state) + trellis.scores[edge])
            store(best, spare, state, arriving)
        for state, next_state in enumerate(automaton.next_states[label]):
            if next_state != DEAD:
                best[cell, next_state] = max(best[cell, next_state], best[spare, state])


@helper
def _step_back(
    trellis: PrunedTrellis, automaton: Automaton, best: Array, cell: int, next_state: int
) -> tuple[int, int]:
    """Return the cell and the state from which the best path reached these."""
    previous = 0, 0
    highest = -np.inf
    for state, its_next in enumerate(automaton.next_states[trellis.labels[cell]]):
        if its_next != next_state:
            continue
        for edge in edges_into(trellis, cell):
            score = best[trellis.sources[edge], state] + trellis.scores[edge]
            if score > highest:
                previous = trellis.sources[edge], state
                highest = score
    return previous


@kernel
def _search(trellis: PrunedTrellis, automaton: Automaton, best: Array, labels: Array) -> float:
    _fill_best(trellis, automaton, best)
    cell, state = 0, 0
    highest = -np.inf
    for last_cell in cells_at(trellis, len(labels) - 1):
        for last_state, is_accepting in enumerate(automaton.accepting):
            if is_accepting and best[last_cell, last_state] > highest:
                cell, state = last_cell, last_state
                highest = best[cell, state]
    if highest > -np.inf:
        for token in range(len(labels) - 1, -1, -1):
            labels[token] = trellis.labels[cell]
            cell, state = _step_back(trellis, automaton, best, cell, state)
    return highest
