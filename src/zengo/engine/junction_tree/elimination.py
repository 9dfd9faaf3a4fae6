"""Choosing the order in which to eliminate variables, and refusing a graph that is too wide."""

import math
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, segment_sums
from zengo.base.errors import TooWideError
from zengo.base.jit import allocating_kernel
from zengo.engine.factors.neighbours import Neighbours, neighbours_of
from zengo.engine.factors.tables import Tables
from zengo.engine.junction_tree.min_fill import min_fill_order
from zengo.engine.junction_tree.narrow_front import narrow_front_order

#: An order whose cliques have at most so many cells on average costs less to use than to improve.
_CHEAP_CELLS = 256
#: An order is given up once its separators have so many members for each variable, and so many
#: more. None that fits in memory comes near that.
_MOST_MEMBERS_PER_VARIABLE = 40
_SPARE_MEMBERS = 1 << 21
_BYTES_PER_NUMBER = 8
_UNITS = ("bytes", "KiB", "MiB", "GiB", "TiB")
_NONE = -1


class Elimination(NamedTuple):
    """An order of the variables, with the separator that eliminating each one leaves.

    A separator is the neighbours that the variable has by then. Its members are given by their
    ranks in the order, and are in rising order.
    """

    order: Array
    separator_bounds: Array
    members: Array
    #: By variable eliminated: the base-2 logarithms of its separator's and its clique's cells.
    row_bits: Array
    cell_bits: Array

    @classmethod
    def of(cls, order: Array, sizes: Array, neighbours: Neighbours) -> Self:
        """Follow an order to its end, or else until it is clearly too wide."""
        most_members = _MOST_MEMBERS_PER_VARIABLE * len(order) + _SPARE_MEMBERS
        bounds, members = _separators(order, np.argsort(order), neighbours, most_members)
        bits = np.log2(sizes[order])
        row_bits = segment_sums(bits[members], bounds)
        return cls(order, bounds, members, row_bits, row_bits + bits[: len(row_bits)])

    @property
    def is_whole(self) -> bool:
        """Whether the order was followed to its end."""
        return len(self.cell_bits) == len(self.order)

    @property
    def width(self) -> int:
        """The most variables in a separator."""
        return int(np.diff(self.separator_bounds).max())

    @property
    def log2_bytes(self) -> float:
        """The base-2 logarithm of the memory that the marginals need.

        That is a number for each cell, two for each row, and an index for each cell of one clique.
        """
        terms = np.concatenate([self.cell_bits, self.row_bits + 1, [self.cell_bits.max()]])
        largest = terms.max()
        return float(largest + np.log2(np.exp2(terms - largest).sum() * _BYTES_PER_NUMBER))


def best_elimination(factors: Tables) -> Elimination:
    """Return the order that needs least memory, among a few that suit different graphs.

    The last variable is the root's dummy, and stays last.
    """
    sizes = factors.sizes
    dummy = len(sizes) - 1
    neighbours = Neighbours.of(factors)
    cheap = math.log2(_CHEAP_CELLS * _BYTES_PER_NUMBER * 2 * len(sizes))
    best = None
    for order in _orders_to_try(sizes, neighbours):
        candidate = Elimination.of(np.append(order[order != dummy], dummy), sizes, neighbours)
        best = candidate if best is None else min(best, candidate, key=_cost)
        if _cost(best) <= (False, cheap):
            break
    assert best is not None
    return best


def require_memory(elimination: Elimination, memory_limit: int) -> None:
    """Refuse an order whose tables would need more than so many bytes."""
    if elimination.is_whole and elimination.log2_bytes <= math.log2(memory_limit):
        return
    at_least = "" if elimination.is_whole else "at least "
    raise TooWideError(
        f"the graph is too wide for exact inference: the best elimination order found has width "
        f"{at_least}{elimination.width} and needs {at_least}"
        f"{describe_memory(elimination.log2_bytes)} of memory, past the memory_limit of "
        f"{describe_memory(math.log2(memory_limit))}; approximate() gives belief propagation"
    )


def describe_memory(log2_bytes: float) -> str:
    """Return an amount of memory in words, however large it is."""
    unit = int(log2_bytes // 10)
    if unit < len(_UNITS):
        return f"{2 ** (log2_bytes - 10 * unit):.4g} {_UNITS[unit]}"
    return f"about 10^{round(log2_bytes * math.log10(2))} bytes"


def _cost(elimination: Elimination) -> tuple[bool, float]:
    return not elimination.is_whole, elimination.log2_bytes


def _orders_to_try(sizes: Array, neighbours: Neighbours) -> Iterator[Array]:
    """Yield orders, the quickest to find first."""
    breadth_first = neighbours.breadth_first()
    yield breadth_first[::-1]  # This is perfect on a tree.
    yield np.arange(len(sizes))  # The user's own numbering often follows the structure.
    yield narrow_front_order(neighbours, breadth_first)
    yield min_fill_order(sizes, neighbours)


@allocating_kernel
def _separators(
    order: Array, ranks: Array, neighbours: Neighbours, most_members: int
) -> tuple[Array, Array]:
    """Return the separators' bounds and members, stopping once there are too many members.

    A variable's separator is the later ones among its own neighbours and its children's
    separators. Its parent is the first member of that.
    """
    bounds = np.zeros(len(order) + 1, np.int64)
    members = [0][:0]  # Numba learns the type of an empty list from the list it is sliced from.
    first_children = np.full(len(order), _NONE)
    next_siblings = np.full(len(order), _NONE)
    last_listed_by = np.full(len(order), _NONE)
    for rank, variable in enumerate(order):
        candidates = [ranks[neighbour] for neighbour in neighbours_of(neighbours, variable)]
        child = first_children[rank]
        while child != _NONE:
            candidates += members[bounds[child] : bounds[child + 1]]
            child = next_siblings[child]

        separator = [0][:0]
        for candidate in candidates:
            if candidate > rank and last_listed_by[candidate] != rank:
                last_listed_by[candidate] = rank
                separator.append(candidate)
        separator.sort()
        members += separator
        bounds[rank + 1] = len(members)
        if len(members) > most_members:
            return bounds[: rank + 2], np.array(members)
        if separator:
            next_siblings[rank] = first_children[separator[0]]
            first_children[separator[0]] = rank
    return bounds, np.array(members)
