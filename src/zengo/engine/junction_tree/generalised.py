"""The generalised forward-backward algorithm on a junction tree.

It is that of `moments/generalised.py`, with one more operation. Each row of a message carries an
element: the mean of φ(F) over the factors below it, given that row. Given a cell, the branches
below its clique are independent, so their elements multiply::

    element[cell] = T(Σ_factor f[its entry]) · Π_child element[the child's row]
    element[row]  = Σ_value P(value | row) · element[cell]

The root's element is E[φ(F)]. The downward pass is the transpose, and then
adjoint[cell] · element[cell] is E[h · (the assignment uses the cell)].
"""

from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.rows import add_row, copy_row, dot_rows
from zengo.base.simd import padded_rows
from zengo.engine.factors.tables import advance, entry_in, offset_in
from zengo.engine.junction_tree.message_rows import MessageRows
from zengo.engine.junction_tree.tree import (
    JunctionTree,
    cells_of,
    inputs_of,
    message_of,
    shape_of,
)
from zengo.engine.moments.algebra import (
    Algebra,
    add_values,
    add_values_transposed,
    set_to_identity,
)
from zengo.engine.moments.products import Products, add_product_transposed, multiply


class _Problem(NamedTuple):
    """What a pass reads."""

    tree: JunctionTree
    conditionals: Array
    f: Array  # By entry of the factors, and by function.
    products: Products
    radius: float
    first_rows: Array  # By clique: where its message's elements start.


class _Cell(NamedTuple):
    """What is known of the cell that a pass is at."""

    assignment: Array  # Only the clique's own variables are set, and all others are 0.
    values: Array  # By function: the sum over the clique's factors.
    child_rows: Array  # By child: its row of the elements.
    #: Row i is the product of the first i + 1 children's elements. The last becomes the cell's own.
    partial_products: Array


def expected_element(
    tree: JunctionTree,
    conditionals: Array,
    f: Array,
    algebra: Algebra,
    radius: float,
    rows: MessageRows,
) -> Array:
    """Return E[φ(F)], by the upward pass."""
    problem = _Problem(tree, conditionals, f, Products.of(algebra), radius, rows.first_rows)
    elements = _zero_rows(rows.n_rows, algebra)
    _upward(problem, rows.order, _make_cell(problem), elements)
    return elements[rows.first_rows[-1], : algebra.width].copy()


def expected_entry_uses(
    tree: JunctionTree,
    conditionals: Array,
    f: Array,
    algebra: Algebra,
    coefficients: Array,
    rows: MessageRows,
) -> Array:
    """Return E[h · uses] for each entry of the factors. No two messages may share rows."""
    problem = _Problem(tree, conditionals, f, Products.of(algebra), 1.0, rows.first_rows)
    cell = _make_cell(problem)
    elements = _zero_rows(rows.n_rows, algebra)
    _upward(problem, rows.order, cell, elements)
    adjoints = _zero_rows(rows.n_rows, algebra)
    adjoints[rows.first_rows[-1], : algebra.width] = coefficients
    uses = np.zeros(len(f))
    _downward(problem, cell, elements, adjoints, _zero_rows(2, algebra), uses)
    return uses


def _zero_rows(count: int, algebra: Algebra) -> Array:
    rows = padded_rows(count, algebra.width, np.float64)
    rows[:] = 0
    return rows


def _make_cell(problem: _Problem) -> _Cell:
    most_children = np.bincount(problem.tree.parents).max(initial=1)
    return _Cell(
        assignment=np.zeros(len(problem.tree.variables), np.int64),
        values=np.zeros(problem.f.shape[1]),
        child_rows=np.zeros(most_children, np.int64),
        partial_products=_zero_rows(most_children, problem.products.algebra),
    )


@helper
def _fill_cell(problem: _Problem, clique: int, cell: _Cell, elements: Array) -> int:
    """Work out the element of the assignment's cell. Return the clique's number of children."""
    tree = problem.tree
    cell.values[:] = 0
    n_children = 0
    for table in inputs_of(tree, clique):
        if table < tree.n_factors:
            entry = entry_in(tree.tables, table, cell.assignment)
            for function in range(len(cell.values)):
                cell.values[function] += problem.f[entry, function]
        else:
            first_row = problem.first_rows[table - tree.n_factors]
            cell.child_rows[n_children] = first_row + offset_in(tree.tables, table, cell.assignment)
            n_children += 1

    algebra = problem.products.algebra
    partial = cell.partial_products
    if n_children:
        copy_row(partial, 0, elements, cell.child_rows[0])
    else:
        set_to_identity(algebra, partial, 0)
    for i in range(1, n_children):
        multiply(problem.products, partial[i - 1], elements[cell.child_rows[i]], partial[i])
    add_values(algebra, partial, max(n_children - 1, 0), cell.values, problem.radius)
    return n_children


@kernel
def _upward(problem: _Problem, order: Array, cell: _Cell, elements: Array) -> None:
    tree = problem.tree
    for clique in order:
        n_values, n_rows = shape_of(tree, clique)
        conditionals = cells_of(tree, clique, problem.conditionals)
        first_row = problem.first_rows[clique]
        for row in range(n_rows):
            elements[first_row + row] = 0
            for value in range(n_values):
                probability = conditionals[value * n_rows + row]
                if probability > 0:
                    cell.assignment[tree.variables[clique]] = value
                    own = max(_fill_cell(problem, clique, cell, elements) - 1, 0)
                    add_row(elements, first_row + row, probability, cell.partial_products, own)
            advance(tree.tables, message_of(tree, clique), cell.assignment)
        cell.assignment[tree.variables[clique]] = 0


@helper
def _pass_to_children(
    problem: _Problem, cell: _Cell, n_children: int, elements: Array, adjoints: Array, own: Array
) -> None:
    """Share out a cell's adjoint, which is row 0 of `own`, by undoing its products in turn."""
    products = problem.products
    add_values_transposed(products.algebra, own, 0, cell.values)
    for i in range(n_children - 1, 0, -1):
        row = cell.child_rows[i]
        add_product_transposed(products, own[0], cell.partial_products[i - 1], adjoints[row])
        own[1] = 0
        add_product_transposed(products, own[0], elements[row], own[1])
        copy_row(own, 0, own, 1)
    add_row(adjoints, cell.child_rows[0], 1.0, own, 0)


@kernel
def _downward(
    problem: _Problem, cell: _Cell, elements: Array, adjoints: Array, own: Array, uses: Array
) -> None:
    tree = problem.tree
    for clique in range(len(tree.variables) - 1, -1, -1):
        n_values, n_rows = shape_of(tree, clique)
        conditionals = cells_of(tree, clique, problem.conditionals)
        for row in range(n_rows):
            for value in range(n_values):
                probability = conditionals[value * n_rows + row]
                if probability == 0:
                    continue
                # Only the rows' elements were kept, so the cell's is made again.
                cell.assignment[tree.variables[clique]] = value
                n_children = _fill_cell(problem, clique, cell, elements)
                own[0] = 0
                add_row(own, 0, probability, adjoints, problem.first_rows[clique] + row)
                use = dot_rows(cell.partial_products, max(n_children - 1, 0), own, 0)
                for table in inputs_of(tree, clique):
                    if table < tree.n_factors:
                        uses[entry_in(tree.tables, table, cell.assignment)] += use
                if n_children:
                    _pass_to_children(problem, cell, n_children, elements, adjoints, own)
            advance(tree.tables, message_of(tree, clique), cell.assignment)
        cell.assignment[tree.variables[clique]] = 0
