"""King's heuristic for an elimination order, which suits grids however they are numbered.

The *front* is the neighbours of all that has been eliminated. The heuristic always takes the
variable in it that brings in the fewest new ones, and among equals the one that came in first.
"""

import heapq

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import allocating_kernel
from zengo.engine.factors.neighbours import Neighbours, neighbours_of

_OUTSIDE = -1


@allocating_kernel
def narrow_front_order(neighbours: Neighbours, starts: Array) -> Array:
    """Return an elimination order. Each component is entered at its first variable in `starts`."""
    n_outside = neighbours.bounds[1:] - neighbours.bounds[:-1]  # By variable, of its neighbours.
    arrivals = np.full(len(starts), _OUTSIDE)
    is_gone = np.zeros(len(starts), np.bool_)
    order = [0][:0]  # Numba learns the type of an empty list from the list it is sliced from.
    heap = [(0, 0, 0)][:0]
    n_arrived = 0
    for start in starts:
        newcomers = [start]
        while newcomers or heap:
            for newcomer in newcomers:
                if arrivals[newcomer] != _OUTSIDE:
                    continue
                arrivals[newcomer] = n_arrived
                n_arrived += 1
                heapq.heappush(heap, (n_outside[newcomer], arrivals[newcomer], newcomer))
                for other in neighbours_of(neighbours, newcomer):
                    n_outside[other] -= 1
                    if arrivals[other] != _OUTSIDE and not is_gone[other]:
                        heapq.heappush(heap, (n_outside[other], arrivals[other], other))

            newcomers.clear()
            if heap:
                # Counts only fall, so a variable's newest entry comes out before its older ones.
                _, _, variable = heapq.heappop(heap)
                if not is_gone[variable]:
                    is_gone[variable] = True
                    order.append(variable)
                    newcomers.extend(neighbours_of(neighbours, variable))
    return np.array(order)
