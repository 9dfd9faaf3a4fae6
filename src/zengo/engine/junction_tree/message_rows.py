"""`MessageRows`: where each message keeps its elements, which may be thousands of numbers each."""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.jit import allocating_kernel
from zengo.engine.junction_tree.tree import JunctionTree


class MessageRows(NamedTuple):
    """A place in one matrix for the rows of each clique's message."""

    order: Array  # The cliques, in the order in which their messages must be made.
    first_rows: Array  # By clique.
    n_rows: int  # The rows of the matrix.

    @classmethod
    def kept(cls, tree: JunctionTree) -> Self:
        """Give every message rows of its own, for a downward pass to read again."""
        bounds = bounds_of(_row_counts(tree))
        return cls(np.arange(len(tree.variables)), bounds[:-1], int(bounds[-1]))

    @classmethod
    def reused(cls, tree: JunctionTree) -> Self:
        """Reuse a message's rows once its parent has read them, so that length costs no memory."""
        order, first_rows, n_rows = _stack_messages(tree.parents, _row_counts(tree))
        return cls(order, first_rows, n_rows)


def _row_counts(tree: JunctionTree) -> Array:
    return np.diff(tree.tables.entry_bounds[tree.n_factors :])


@allocating_kernel
def _stack_messages(parents: Array, row_counts: Array) -> tuple[Array, Array, int]:
    """Return the fields of `MessageRows`, for messages that are kept on two stacks.

    In postorder, a clique's children are the last messages still waiting. Cliques at even depths
    use one stack and the others the second, so a parent never overwrites what it is reading.
    """
    n_cliques = len(row_counts)
    subtree_sizes = np.ones(n_cliques, np.int64)
    child_rows = np.zeros(n_cliques, np.int64)
    for clique, parent in enumerate(parents):
        subtree_sizes[parent] += subtree_sizes[clique]
        child_rows[parent] += row_counts[clique]

    order = np.full(n_cliques, n_cliques - 1)
    stacks = np.zeros(n_cliques, np.int64)
    # By clique: where the places end that are still free for its descendants.
    free_ends = np.full(n_cliques, n_cliques - 1)
    for clique in range(n_cliques - 2, -1, -1):
        parent = parents[clique]
        free_ends[clique] = free_ends[parent] - 1
        order[free_ends[clique]] = clique
        free_ends[parent] -= subtree_sizes[clique]
        stacks[clique] = 1 - stacks[parent]

    first_rows = np.empty(n_cliques, np.int64)
    heights = [0, 0]
    peaks = [0, 0]
    for clique in order:
        stack = stacks[clique]
        heights[1 - stack] -= child_rows[clique]
        first_rows[clique] = heights[stack]
        heights[stack] += row_counts[clique]
        peaks[stack] = max(peaks[stack], heights[stack])
    for clique in range(n_cliques):
        first_rows[clique] += stacks[clique] * peaks[0]
    return order, first_rows, peaks[0] + peaks[1]
