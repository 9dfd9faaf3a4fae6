"""`Tables`: many arrays over discrete variables, laid end to end in one flat array.

A table's *scope* is its variables, and an *entry* is an index into the flat array. An *assignment*
is a value for each variable, and so picks one entry of every table.
"""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, join_bounds, segment_ids
from zengo.base.jit import helper, kernel


class Tables(NamedTuple):
    """The shapes of some tables, each of which is in row-major order."""

    sizes: Array  # By variable: its number of values.
    scope_bounds: Array  # By table: its axes.
    variables: Array  # By axis.
    strides: Array  # By axis: how many entries apart its neighbouring values lie.
    entry_bounds: Array  # By table: its entries.

    @classmethod
    def of(cls, sizes: Array, scope_bounds: Array, variables: Array) -> Self:
        """Lay out the tables that have these scopes.

        A variable with only one value changes no entry, so it is left out of them. Each axis that
        remains at least doubles its table.
        """
        has_choice = sizes[variables] > 1
        scope_bounds = bounds_of(has_choice)[scope_bounds]
        variables = variables[has_choice]
        strides = np.empty(len(variables), np.int64)
        entry_bounds = np.zeros(len(scope_bounds), np.int64)
        tables = cls(sizes, scope_bounds, variables, strides, entry_bounds)
        _fill_strides(tables)
        return tables

    @property
    def n_tables(self) -> int:
        """The number of tables."""
        return len(self.scope_bounds) - 1

    def joined(self, others: "Tables") -> "Tables":
        """Return these tables, and then some others over the same variables."""
        return Tables(
            sizes=self.sizes,
            scope_bounds=join_bounds([self.scope_bounds, others.scope_bounds]),
            variables=np.concatenate([self.variables, others.variables]),
            strides=np.concatenate([self.strides, others.strides]),
            entry_bounds=join_bounds([self.entry_bounds, others.entry_bounds]),
        )

    def entries_used(self, assignment: Array) -> Array:
        """Return the entry that an assignment picks in each table."""
        entries = self.entry_bounds[:-1].copy()
        offsets = assignment[self.variables] * self.strides
        np.add.at(entries, segment_ids(self.scope_bounds), offsets)
        return entries

    def maxima(self, values: Array) -> Array:
        """Return the largest value in each table, or 0 for a table that is all -inf."""
        largest = np.maximum.reduceat(values, self.entry_bounds[:-1])
        return np.where(largest > -np.inf, largest, 0)

    def sums(self, values: Array) -> Array:
        """Return the sum of each table."""
        return np.asarray(np.add.reduceat(values, self.entry_bounds[:-1]))

    def by_entry(self, values: Array) -> Array:
        """Return each table's value once for each of its entries."""
        return np.repeat(values, np.diff(self.entry_bounds))


@helper
def axes_of(tables: Tables, table: int) -> range:
    """Return a table's axes."""
    return range(tables.scope_bounds[table], tables.scope_bounds[table + 1])


@helper
def entry_count(tables: Tables, table: int) -> int:
    """Return how many entries a table has."""
    return int(tables.entry_bounds[table + 1] - tables.entry_bounds[table])


@helper
def offset_in(tables: Tables, table: int, assignment: Array) -> int:
    """Return how far into a table the entry lies that an assignment picks."""
    offset = 0
    for axis in axes_of(tables, table):
        offset += assignment[tables.variables[axis]] * tables.strides[axis]
    return offset


@helper
def entry_in(tables: Tables, table: int, assignment: Array) -> int:
    """Return the entry that an assignment picks in a table."""
    return int(tables.entry_bounds[table] + offset_in(tables, table, assignment))


@helper
def advance(tables: Tables, table: int, assignment: Array) -> None:
    """Move an assignment on to a table's next entry. After the last, its scope is all 0 again."""
    for axis in range(tables.scope_bounds[table + 1] - 1, tables.scope_bounds[table] - 1, -1):
        variable = tables.variables[axis]
        assignment[variable] += 1
        if assignment[variable] < tables.sizes[variable]:
            return
        assignment[variable] = 0


@kernel
def _fill_strides(tables: Tables) -> None:
    """Fill in the strides and the entries' bounds."""
    for table in range(len(tables.scope_bounds) - 1):
        stride = 1
        for axis in range(tables.scope_bounds[table + 1] - 1, tables.scope_bounds[table] - 1, -1):
            tables.strides[axis] = stride
            stride *= tables.sizes[tables.variables[axis]]
        tables.entry_bounds[table + 1] = tables.entry_bounds[table] + stride
