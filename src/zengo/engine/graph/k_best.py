"""The k best paths through a `Graph`.

Paths are read from the end backward, and a step's depth is its distance from the end. Every path
but the best follows an earlier one, its parent, down to some depth. There it makes a detour by
another arc, and then takes the best way back to the start. It scores less than its parent by the
detour's regret: the log weight of the best arc at that junction, less that of the arc taken.

A path's own detours lie deeper than the one that made it, so each path has just one parent. They
are ordered by (regret, depth, arc), and each path keeps only its next one in the heap. So memory is
no more than the output's.
"""

import heapq

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import allocating_kernel, helper
from zengo.engine.graph.forward import ForwardTables, best_predecessor, forward_pass, log_weight_via
from zengo.engine.graph.graph import Graph, arcs_into
from zengo.engine.paths import Paths

#: (regret, depth, arc). It is a plain tuple because kernels compare it and keep it in a heap.
_Detour = tuple[float, int, int]
_BEFORE_EVERY_DETOUR = (-1.0, 0, 0)
_NO_PARENT = -1
_FIRST_CAPACITY = 64


def top_paths(graph: Graph, k: int) -> Paths:
    """Return up to k paths for each structure, best first, and none where there is no path."""
    tables, best_scores = forward_pass(graph, maximise=True)
    return Paths(*_top_paths(graph, tables, best_scores, k))


@helper
def _next_detour(
    graph: Graph,
    tables: ForwardTables,
    end_junction: int,
    backward_path: Array,
    first_depth: int,
    previous: _Detour,
) -> _Detour:
    """Return a path's least detour after `previous`. Its regret is infinite if there is none.

    The path takes the best arc at each depth from `first_depth` on.
    """
    least = (np.inf, 0, 0)
    least_regret = np.inf
    for depth in range(first_depth, len(backward_path)):
        junction = graph.origin[backward_path[depth - 1]] if depth else end_junction
        best_arc = backward_path[depth]
        best_weight = log_weight_via(graph, tables, best_arc, junction)
        for arc in arcs_into(graph, graph.state[junction]):
            regret = best_weight - log_weight_via(graph, tables, arc, junction)
            if regret <= least_regret and arc != best_arc:
                detour = (regret, depth, arc)
                if previous < detour < least:
                    least = detour
                    least_regret = regret
    return least


@helper
def _reverse_paths(backward_arcs: Array, bounds: Array, arcs: Array) -> None:
    for path in range(len(bounds) - 1):
        first, stop = bounds[path], bounds[path + 1]
        for step in range(stop - first):
            arcs[first + step] = backward_arcs[stop - 1 - step]


@allocating_kernel
def _top_paths(
    graph: Graph, tables: ForwardTables, best_scores: Array, k: int
) -> tuple[Array, Array, Array, Array]:
    """Return the fields of `Paths`."""
    backward_arcs = np.empty(_FIRST_CAPACITY, np.int64)
    bounds = [0]
    structure_bounds = [0]
    # Numba learns the type of an empty list from the list that it is sliced from.
    scores = [0.0][:0]
    first_detour_depths = [0][:0]

    for structure in range(len(best_scores)):
        first_state = graph.state_bounds[structure]
        stop_state = graph.state_bounds[structure + 1]
        end_junction = graph.junction_bounds[stop_state] - 1
        most_steps = stop_state - first_state
        # An entry is minus a path's score, its parent, and its detour. The best path has neither.
        heap = [(-best_scores[structure], _NO_PARENT, 0.0, -1, -1)]
        while heap:
            cost, parent, regret, detour_depth, detour_arc = heapq.heappop(heap)
            if not cost < np.inf:
                break
            size = bounds[-1]
            if size + most_steps > len(backward_arcs):
                extension = np.empty(size + most_steps, np.int64)
                backward_arcs = np.concatenate((backward_arcs, extension))

            junction = end_junction
            if parent != _NO_PARENT:
                for depth in range(detour_depth):
                    backward_arcs[size] = backward_arcs[bounds[parent] + depth]
                    size += 1
                backward_arcs[size] = detour_arc
                size += 1
                junction = graph.origin[detour_arc]
            while graph.state[junction] != first_state:
                arc, _ = best_predecessor(graph, tables, junction)
                backward_arcs[size] = arc
                size += 1
                junction = graph.origin[arc]

            new_path = len(scores)
            bounds.append(size)
            scores.append(-cost)
            first_detour_depths.append(detour_depth + 1)
            if len(scores) - structure_bounds[-1] == k:
                break

            # Queue the parent's next detour, and the new path's first.
            used_detour = (regret, detour_depth, detour_arc)
            for path, previous in ((parent, used_detour), (new_path, _BEFORE_EVERY_DETOUR)):
                if path == _NO_PARENT:
                    continue
                backward_path = backward_arcs[bounds[path] : bounds[path + 1]]
                next_regret, next_depth, next_arc = _next_detour(
                    graph, tables, end_junction, backward_path, first_detour_depths[path], previous
                )
                next_cost = next_regret - scores[path]
                heapq.heappush(heap, (next_cost, path, next_regret, next_depth, next_arc))
        structure_bounds.append(len(scores))

    path_bounds = np.array(bounds)
    arcs = np.empty(bounds[-1], np.int64)
    _reverse_paths(backward_arcs, path_bounds, arcs)
    return arcs, path_bounds, np.array(scores), np.array(structure_bounds)
