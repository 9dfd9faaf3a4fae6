"""MeCab's search for the n best paths of a `NodeLattice`: A* from the end of the sentence.

Each node's least cost from BOS is an exact estimate of the rest of a path. Equally good paths come
in the order of the heap, and Python's heap moves equal items just as that of MeCab's compiler does.
"""

import heapq
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array

#: As in MeCab, the first node is BOS and the last is EOS.
BOS_NODE = 0

#: MeCab's search may try every mix of tied words, which grows exponentially. It is followed for so
#: many steps for every ten paths, which sentences rarely need, and then ties are taken depth first.
_STEPS_AS_MECAB_PER_TEN_PATHS = 5000


class Incoming(NamedTuple):
    """A node's predecessors, and for each the cost of the connection plus the node's own."""

    predecessors: Array
    costs: Array


class PathNode(NamedTuple):
    """A node on a path, with the path's cost up to it, and the last step's share of that."""

    node: int
    path_cost: int
    step_cost: int


class _Suffix(float):
    """The end of a path, from `node` to EOS.

    It is the float that estimates the cost of its best completion, so that the heap compares
    nothing else.
    """

    __slots__ = "cost", "node", "rest"
    #: The cost of the steps after `node`.
    cost: int
    node: int
    rest: "_Suffix | None"


def n_best_paths(
    incoming: Callable[[int], Incoming], path_costs: Array, count: int
) -> list[list[PathNode]]:
    """Return so many of the best paths from the first node to the last, or all if there are fewer.

    `path_costs` has each node's least cost from the first.
    """
    most_steps = _STEPS_AS_MECAB_PER_TEN_PATHS * max(count // 10, 1)
    paths = _search(incoming, path_costs, count, most_steps)
    if paths is None:
        # Costs are whole, so a fraction only breaks ties, in favour of the longest suffix.
        n_nodes = len(path_costs)
        estimates = path_costs + np.arange(n_nodes) / n_nodes
        paths = _search(incoming, estimates, count, most_steps=count * n_nodes)
    assert paths is not None
    return paths


def _search(
    incoming: Callable[[int], Incoming], estimates: Array, count: int, most_steps: int
) -> list[list[PathNode]] | None:
    """Return the best paths, or None if finding them takes more steps."""
    eos = _Suffix()
    eos.node = len(estimates) - 1
    eos.cost = 0
    eos.rest = None
    agenda = [eos]
    paths: list[list[PathNode]] = []
    for _ in range(most_steps + 1):
        if not agenda or len(paths) >= count:
            return paths
        suffix = heapq.heappop(agenda)
        if suffix.node == BOS_NODE:
            paths.append(_path(suffix))
            continue
        predecessors, costs = incoming(suffix.node)
        steps = predecessors.tolist(), costs.tolist(), estimates[predecessors].tolist()
        for node, step_cost, estimate in zip(*steps, strict=True):
            longer = _Suffix(estimate + step_cost + suffix.cost)
            longer.node = node
            longer.cost = step_cost + suffix.cost
            longer.rest = suffix
            heapq.heappush(agenda, longer)
    return None


def _path(whole: _Suffix) -> list[PathNode]:
    """Return the nodes of a suffix that starts at BOS."""
    path = []
    previous_cost = 0
    suffix: _Suffix | None = whole
    while suffix is not None:
        path_cost = whole.cost - suffix.cost
        path.append(PathNode(suffix.node, path_cost, path_cost - previous_cost))
        previous_cost = path_cost
        suffix = suffix.rest
    return path
