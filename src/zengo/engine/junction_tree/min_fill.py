"""The min-fill heuristic for an elimination order.

Eliminating a variable makes neighbours of all its neighbours. The heuristic always takes the
variable that adds the fewest such edges, and among equals the one with the smallest clique.
"""

import heapq

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import allocating_kernel
from zengo.engine.factors.neighbours import Neighbours, neighbours_of

#: A variable whose clique has more than 2 to this power cells is not considered. That bounds the
#: cost of counting its fill, and no such clique would fit in memory.
_MOST_BITS = 32


def min_fill_order(sizes: Array, neighbours: Neighbours) -> Array:
    """Return an elimination order. Any variables that are left with huge cliques come last."""
    chosen = _eliminate(np.log2(sizes), neighbours)
    return np.concatenate([chosen, np.setdiff1d(np.arange(len(sizes)), chosen)])


@allocating_kernel
def _eliminate(bits: Array, neighbours: Neighbours) -> Array:
    """Return the variables that the heuristic takes. `bits` are the logarithms of their sizes."""
    n_variables = len(bits)
    adjacent = [list(neighbours_of(neighbours, variable)) for variable in range(n_variables)]
    edges = {-1}  # The edge from a to b is a · n_variables + b.
    clique_bits = bits.copy()
    for variable in range(n_variables):
        for neighbour in adjacent[variable]:
            edges.add(variable * n_variables + neighbour)
            clique_bits[variable] += bits[neighbour]

    is_gone = np.zeros(n_variables, np.bool_)
    # An entry of the heap is out of date unless it has its variable's version.
    versions = np.zeros(n_variables, np.int64)
    heap = [(0, 0.0, 0, 0)][:0]
    order = [0][:0]
    changed = list(range(n_variables))
    while True:
        for variable in changed:
            versions[variable] += 1
            if clique_bits[variable] <= _MOST_BITS:
                remaining = adjacent[variable]
                remaining[:] = [each for each in remaining if not is_gone[each]]
                fill = 0
                for i, one in enumerate(remaining):
                    for j in range(i):
                        fill += one * n_variables + remaining[j] not in edges
                heapq.heappush(heap, (fill, clique_bits[variable], variable, versions[variable]))
        while heap and heap[0][3] != versions[heap[0][2]]:
            heapq.heappop(heap)
        if not heap:
            return np.array(order)

        _, _, eliminated, _ = heapq.heappop(heap)
        order.append(eliminated)
        is_gone[eliminated] = True
        changed = adjacent[eliminated]
        for first in changed:
            clique_bits[first] -= bits[eliminated]
            for second in changed:
                if first != second and first * n_variables + second not in edges:
                    edges.add(first * n_variables + second)
                    adjacent[first].append(second)
                    clique_bits[first] += bits[second]
