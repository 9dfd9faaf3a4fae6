"""The forward pass over a `Graph`, in log space, as a sum over paths or as a maximum.

After the sum, the paths are a Markov chain run backward: a junction picks the arc before it with
the probabilities that `weigh` gives. Other queries are averages under that chain, so they need
no scaling of their own.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.engine.graph import END, Graph

_SMALLEST_SAFE_SUM = 1e-200  # Terms that underflowed are negligible beside a sum this large.


class Forward(NamedTuple):
    alpha: Array  # By arc: the log weight of reaching its end, less the largest at that state.
    shares: Array  # exp(alpha)
    factors: Array  # exp(connections - shift)
    shift: float


def forward_pass(graph: Graph, maximise: bool = False) -> tuple[Forward, Array]:
    """The tables, and each structure's log partition or best score."""
    top = float(graph.connections.max(initial=-math.inf))
    shift = top if top > -math.inf else 0.0
    factors = graph.connections[:0] if maximise else np.exp(graph.connections - shift)
    forward = Forward(np.empty(len(graph.scores)), np.empty(len(graph.scores)), factors, shift)
    large, small = np.empty((2, len(graph.left)))
    _forward(graph, forward, maximise, large, small, arc_buffer(graph))
    ends = graph.junctions[graph.states[1:]] - 1
    return forward, large[ends] + small[ends]


def arc_buffer(graph: Graph) -> Array:
    """Room for a number for each arc into any one state."""
    return np.empty(np.diff(graph.arcs).max(initial=0))


@helper
def arcs_into(graph: Graph, state: int) -> range:
    return range(graph.arcs[state], graph.arcs[state + 1])


@helper
def arrival(graph: Graph, forward: Forward, arc: int, junction: int) -> float:
    """The log weight of reaching a junction through an arc, up to a constant of the junction."""
    left = graph.left[junction]
    link = 0.0 if left == END else graph.connections[graph.right[arc], left] - forward.shift
    return float(forward.alpha[arc] + link)


@helper
def best_arrival(graph: Graph, forward: Forward, junction: int) -> tuple[int, float]:
    """The best arc to come before a junction, the lowest of equals, and its value."""
    choice, top = -1, -np.inf
    for arc in arcs_into(graph, graph.state[junction]):
        value = arrival(graph, forward, arc, junction)
        if value > top:
            choice, top = arc, value
    return choice, top


@helper
def weigh(graph: Graph, forward: Forward, junction: int, chances: Array) -> float:
    """Fill `chances` with P(arc | junction) for the arcs into its state; give log Σ arrivals."""
    arcs, left = arcs_into(graph, graph.state[junction]), graph.left[junction]
    top, total = 0.0, 0.0
    for i, arc in enumerate(arcs):
        factor = 1.0 if left == END else forward.factors[graph.right[arc], left]
        chances[i] = forward.shares[arc] * factor
        total += chances[i]
    if total < _SMALLEST_SAFE_SUM:
        top, total = best_arrival(graph, forward, junction)[1], 0.0
        if top == -np.inf:
            return top
        for i, arc in enumerate(arcs):
            chances[i] = math.exp(arrival(graph, forward, arc, junction) - top)
            total += chances[i]
    scale = 1 / total
    for i in range(len(arcs)):
        chances[i] *= scale
    return top + math.log(total)


@helper
def _arrive(graph: Graph, forward: Forward, state: int, large: Array, small: Array) -> float:
    """alpha[arc] = weight of its junction + its score - level, where the largest alpha is 0."""
    base = offset = top = -np.inf
    for arc in arcs_into(graph, state):
        if small[graph.origin[arc]] > -np.inf and graph.scores[arc] > -np.inf:
            base, offset = max(base, large[graph.origin[arc]]), max(offset, graph.scores[arc])
    for arc in arcs_into(graph, state):
        origin = graph.origin[arc]
        value = (large[origin] - base) + (graph.scores[arc] - offset) + small[origin]
        forward.alpha[arc] = value if value < np.inf else -np.inf  # NaN: nothing reaches here.
        top = max(top, forward.alpha[arc])
    if top == -np.inf:
        return top
    for arc in arcs_into(graph, state):
        forward.alpha[arc] -= top
    return base + offset + top


@kernel
def _forward(
    graph: Graph, forward: Forward, maximise: bool, large: Array, small: Array, chances: Array
) -> None:
    """A junction's log weight is large + small. Arcs from one state share the large part, which
    cancels exactly, so neither a long sequence nor a huge score costs precision later on."""
    for b in range(len(graph.states) - 1):
        for state in range(graph.states[b], graph.states[b + 1]):
            level = _arrive(graph, forward, state, large, small)
            if not maximise:
                for arc in arcs_into(graph, state):
                    forward.shares[arc] = math.exp(forward.alpha[arc])
            for junction in range(graph.junctions[state], graph.junctions[state + 1]):
                if state == graph.states[b]:
                    large[junction] = small[junction] = 0.0
                    continue
                if maximise:
                    small[junction] = best_arrival(graph, forward, junction)[1]
                else:
                    small[junction] = weigh(graph, forward, junction, chances)
                large[junction] = level + (0.0 if graph.left[junction] == END else forward.shift)
