"""`Neighbours`: which variables share a factor."""

from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges, segment_ids
from zengo.base.jit import helper, kernel, view_helper
from zengo.engine.factors.tables import Tables


class Neighbours(NamedTuple):
    """Variable v has the neighbours `variables[bounds[v]:bounds[v + 1]]`, in rising order."""

    bounds: Array
    variables: Array

    @classmethod
    def of(cls, factors: Tables) -> Self:
        """Return the neighbours under these factors."""
        n_variables = len(factors.sizes)
        factor_of_axis = segment_ids(factors.scope_bounds)
        arities = np.diff(factors.scope_bounds)[factor_of_axis]
        first = np.repeat(factors.variables, arities)
        second = factors.variables[joined_ranges(factors.scope_bounds[factor_of_axis], arities)]
        pairs = np.sort((first * n_variables + second)[first != second])
        first, second = np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], n_variables)
        return cls(bounds_of(np.bincount(first, minlength=n_variables)), second)

    def breadth_first(self) -> Array:
        """Return the variables in breadth-first order, from a far end of each component."""
        order = np.empty(len(self.bounds) - 1, np.int64)
        _search_components(self, np.zeros(len(order), np.int8), order)
        return order


@view_helper
def neighbours_of(neighbours: Neighbours, variable: int) -> Array:
    """Return one variable's neighbours."""
    return neighbours.variables[neighbours.bounds[variable] : neighbours.bounds[variable + 1]]


@helper
def _search(neighbours: Neighbours, start: int, visits: Array, order: Array, first: int) -> int:
    """List the start's component in `order`, from `first` on, and return where it ends."""
    visits[start] += 1
    order[first] = start
    stop = first + 1
    while first < stop:
        for neighbour in neighbours_of(neighbours, order[first]):
            if visits[neighbour] < visits[start]:
                visits[neighbour] += 1
                order[stop] = neighbour
                stop += 1
        first += 1
    return stop


@kernel
def _search_components(neighbours: Neighbours, visits: Array, order: Array) -> None:
    """Search each component twice, the second time from where the first search ended."""
    first = 0
    for variable in range(len(order)):
        if not visits[variable]:
            stop = _search(neighbours, variable, visits, order, first)
            first = _search(neighbours, order[stop - 1], visits, order, first)
