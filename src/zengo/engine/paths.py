"""Paths through a `Graph`: the k best, or random ones."""

import heapq
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, ranges
from zengo.base.jit import allocating_kernel, helper, kernel
from zengo.engine.forward import (
    Forward,
    arc_buffer,
    arcs_into,
    arrival,
    best_arrival,
    forward_pass,
    weigh,
)
from zengo.engine.graph import END, Graph


class Path(NamedTuple):
    """Labels on a chain, or arc numbers on a lattice, and the sum of the scores along them."""

    steps: Array
    score: float


class Paths(NamedTuple):
    """Structure b has paths `owned[b]:owned[b + 1]`; path p is `arcs[bounds[p]:bounds[p + 1]]`."""

    arcs: Array
    bounds: Array
    scores: Array
    structure_bounds: Array

    @property
    def owned(self) -> Array:  # SHIM
        return self.structure_bounds


def top_paths(graph: Graph, k: int) -> Paths:
    """Up to k for each structure, best first; none where there is no path."""
    forward, best_scores = forward_pass(graph, maximise=True)
    return Paths(*_top_paths(graph, forward, best_scores, k))


def sample_paths(graph: Graph, forward: Forward, n: int, rng: np.random.Generator) -> Paths:
    """n for each structure, all of which must have a path."""
    slots = bounds_of(np.repeat(np.diff(graph.states) - 1, n))
    trails = np.empty(slots[-1], np.int64)
    starts = slots[1:].copy()
    scores = np.zeros(len(slots) - 1)
    _sample(graph, forward, n, rng.random(slots[-1]), arc_buffer(graph), trails, starts, scores)
    lengths = slots[1:] - starts
    owned = np.arange(len(graph.states)) * n
    return Paths(trails[ranges(starts, lengths)], bounds_of(lengths), scores, owned)


@kernel
def _sample(
    graph: Graph,
    forward: Forward,
    n: int,
    draws: Array,
    chances: Array,
    trails: Array,
    starts: Array,
    scores: Array,
) -> None:
    """Each path is drawn from its end backward, moving its entry in `starts` down as it grows."""
    for path in range(len(starts)):
        b = path // n
        junction = graph.junctions[graph.states[b + 1]] - 1
        while graph.state[junction] != graph.states[b]:
            starts[path] -= 1
            weigh(graph, forward, junction, chances)
            chosen, rest = -1, draws[starts[path]]
            for i, arc in enumerate(arcs_into(graph, graph.state[junction])):
                if chances[i] > 0 and rest >= 0:
                    chosen, rest = arc, rest - chances[i]
            trails[starts[path]] = chosen
            scores[path] += graph.scores[chosen]
            if graph.left[junction] != END:
                scores[path] += graph.connections[graph.right[chosen], graph.left[junction]]
            junction = graph.origin[chosen]


@helper
def _next_detour(
    graph: Graph, forward: Forward, end: int, trail: Array, free: int, last: tuple[float, int, int]
) -> tuple[float, int, int]:
    """The least (regret, depth, arc) after `last` by which another path can leave this one.

    The trail runs from the end backward, and takes the best arc at each depth from `free` on.
    """
    found = (np.inf, 0, 0)
    for depth in range(free, len(trail)):
        junction = graph.origin[trail[depth - 1]] if depth else end
        taken = trail[depth]
        best = arrival(graph, forward, taken, junction)
        for arc in arcs_into(graph, graph.state[junction]):
            value = arrival(graph, forward, arc, junction)
            if best - value <= found[0] and arc != taken:
                detour = (best - value, depth, arc)
                if last < detour < found:
                    found = detour
    return found


@allocating_kernel
def _top_paths(
    graph: Graph, forward: Forward, best_scores: Array, k: int
) -> tuple[Array, Array, Array, Array]:
    """Every path is an earlier one up to a detour, and then the best way back to the start.

    Each path found keeps only its cheapest unused detour in the heap, so memory is the output's.
    """
    trails, bounds, scores, owned = np.empty(64, np.int64), [0], [0.0][:0], [0]
    frees = [0][:0]
    for b in range(len(best_scores)):
        end = graph.junctions[graph.states[b + 1]] - 1
        longest = graph.states[b + 1] - graph.states[b]
        heap = [(-best_scores[b], -1, 0.0, -1, -1)]
        while heap and heap[0][0] < np.inf and len(scores) - owned[-1] < k:
            cost, parent, regret, depth, arc = heapq.heappop(heap)
            size, junction = bounds[-1], end
            if size + longest > len(trails):
                trails = np.concatenate((trails, np.empty(size + longest, np.int64)))
            for copied in range(depth + 1):
                trails[size] = trails[bounds[parent] + copied] if copied < depth else arc
                size, junction = size + 1, graph.origin[trails[size]]
            while graph.state[junction] != graph.states[b]:
                trails[size] = best_arrival(graph, forward, junction)[0]
                size, junction = size + 1, graph.origin[trails[size]]
            bounds.append(size)
            scores.append(-cost)
            frees.append(depth + 1)
            if len(scores) - owned[-1] == k:
                break
            for path, last in ((parent, (regret, depth, arc)), (len(scores) - 1, (-1.0, 0, 0))):
                if path >= 0:
                    trail = trails[bounds[path] : bounds[path + 1]]
                    detour = _next_detour(graph, forward, end, trail, frees[path], last)
                    heapq.heappush(heap, (detour[0] - scores[path], path, *detour))
        owned.append(len(scores))

    arcs = np.empty(bounds[-1], np.int64)
    for path in range(len(scores)):
        for step in range(bounds[path], bounds[path + 1]):
            arcs[step] = trails[bounds[path] + bounds[path + 1] - 1 - step]
    return arcs, np.array(bounds), np.array(scores), np.array(owned)
