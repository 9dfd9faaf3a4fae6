"""`JunctionTree`: a clique for each variable, in the order in which they are eliminated.

Clique c holds its *variable* and its *separator*, the later variables that this one depends on. It
has a *row* for each assignment of the separator, and a *cell* for each row and value::

    cell = value · rows + row

Its *inputs* are the factors whose first variable is its own, and the messages of its children. It
sums its variable out of their product, and sends the result to its parent as a *message*: a table
over the separator. Factors and messages are both `Tables`, so one loop serves for every input.

The last clique is the root. Its variable is a dummy with a single value, and it takes every input
that has no variable left: the constant factors, and a message from each component of the graph.
"""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, segment_ids
from zengo.base.jit import helper, view_helper
from zengo.engine.factors.tables import Tables, axes_of, entry_count, offset_in
from zengo.engine.junction_tree.elimination import Elimination


class JunctionTree(NamedTuple):
    """The shape of a junction tree. Children come before their parents."""

    #: The factors, and then each clique's message.
    tables: Tables
    n_factors: int
    variables: Array  # By clique.
    cell_bounds: Array  # By clique.
    input_bounds: Array  # By clique.
    inputs: Array  # Numbers of tables. A clique's factors come before its messages.
    parents: Array  # By clique but the root.

    @classmethod
    def of(cls, factors: Tables, elimination: Elimination) -> Self:
        """Return the tree of an order. The factors' last variable must be the dummy."""
        order = elimination.order
        messages = Tables.of(
            factors.sizes, elimination.separator_bounds, order[elimination.members]
        )
        tables = factors.joined(messages)

        root = len(order) - 1
        receivers = np.full(tables.n_tables, root)
        ranks = np.argsort(order)[tables.variables]
        np.minimum.at(receivers, segment_ids(tables.scope_bounds), ranks)
        receivers = receivers[:-1]  # The root's own message is the result.
        return cls(
            tables=tables,
            n_factors=factors.n_tables,
            variables=order,
            cell_bounds=bounds_of(np.diff(messages.entry_bounds) * factors.sizes[order]),
            input_bounds=bounds_of(np.bincount(receivers, minlength=len(order))),
            inputs=np.argsort(receivers, kind="stable"),
            parents=receivers[factors.n_tables :],
        )

    @property
    def most_cells(self) -> int:
        """The number of cells in the largest clique."""
        return int(np.diff(self.cell_bounds).max())


@helper
def message_of(tree: JunctionTree, clique: int) -> int:
    """Return the table that is a clique's message."""
    return tree.n_factors + clique


@helper
def shape_of(tree: JunctionTree, clique: int) -> tuple[int, int]:
    """Return a clique's numbers of values and of rows."""
    n_values = tree.tables.sizes[tree.variables[clique]]
    return n_values, entry_count(tree.tables, message_of(tree, clique))


@view_helper
def inputs_of(tree: JunctionTree, clique: int) -> Array:
    """Return the tables that a clique multiplies."""
    return tree.inputs[tree.input_bounds[clique] : tree.input_bounds[clique + 1]]


@view_helper
def cells_of(tree: JunctionTree, clique: int, by_cell: Array) -> Array:
    """Return a clique's part of an array that has a number for each cell of the tree."""
    return by_cell[tree.cell_bounds[clique] : tree.cell_bounds[clique + 1]]


@view_helper
def cells_given(tree: JunctionTree, clique: int, assignment: Array, by_cell: Array) -> Array:
    """Return the numbers of a clique's values, in the row that an assignment picks."""
    _, n_rows = shape_of(tree, clique)
    row = offset_in(tree.tables, message_of(tree, clique), assignment)
    return cells_of(tree, clique, by_cell)[row::n_rows]


@helper
def fill_entries(tree: JunctionTree, clique: int, table: int, entries: Array) -> None:
    """Fill in the entry of an input that each of a clique's cells uses.

    The list grows from the innermost axis outward: each further value of an axis repeats the list
    so far, moved on by the input's stride for that variable.
    """
    tables = tree.tables
    message = message_of(tree, clique)
    entries[0] = tables.entry_bounds[table]
    count = 1
    for axis in range(tables.scope_bounds[message + 1] - 1, tables.scope_bounds[message] - 1, -1):
        count = _add_axis(tables, table, tables.variables[axis], entries, count)
    _add_axis(tables, table, tree.variables[clique], entries, count)


@helper
def _add_axis(tables: Tables, table: int, variable: int, entries: Array, count: int) -> int:
    stride = 0  # The table may not depend on the variable.
    for axis in axes_of(tables, table):
        if tables.variables[axis] == variable:
            stride = tables.strides[axis]
    n_values = int(tables.sizes[variable])
    for value in range(1, n_values):
        repeat = entries[value * count :]
        for i in range(count):
            repeat[i] = entries[i] + value * stride
    return count * n_values
