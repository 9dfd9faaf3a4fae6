"""The forward pass over a `Graph`, in log space, as a sum over paths or as a maximum.

::

    log_alpha[arc]   = weight[origin[arc]] + scores[arc]
    weight[junction] = log Σ exp(log_alpha[arc] + connections[right[arc], left[junction]])

The sum is over the arcs into the junction's state, and each term's share of it is
P(arc | junction). So after this pass, the paths are a Markov chain that runs backward from the end.
Every other query is an average under that chain, and needs no scaling of its own.
"""

import math
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.engine.graph.graph import (
    END,
    Graph,
    arc_buffer,
    arcs_into,
    end_junctions,
    junctions_from,
)

_SMALLEST_SAFE_SUM = 1e-200  # Terms that underflowed are negligible beside a sum this large.


class ForwardTables(NamedTuple):
    """What the forward pass leaves. After a maximum, `alpha` and `factors` are not filled in."""

    log_alpha: Array  # By arc: the log weight of reaching its end, less the largest at that state.
    alpha: Array  # exp(log_alpha)
    factors: Array  # exp(connections - shift)
    shift: float


def forward_pass(graph: Graph, maximise: bool = False) -> tuple[ForwardTables, Array]:
    """Return the tables, and each structure's log partition or, if maximising, best score."""
    largest_connection = float(graph.connections.max(initial=-math.inf))
    shift = largest_connection if largest_connection > -math.inf else 0.0
    tables = ForwardTables(
        log_alpha=np.empty(len(graph.scores)),
        alpha=np.empty(len(graph.scores)),
        factors=graph.connections[:0] if maximise else np.exp(graph.connections - shift),
        shift=shift,
    )
    levels, residuals = np.empty((2, len(graph.left)))
    _forward(graph, tables, maximise, levels, residuals, arc_buffer(graph))
    ends = end_junctions(graph)
    return tables, levels[ends] + residuals[ends]


@helper
def log_weight_via(graph: Graph, tables: ForwardTables, arc: int, junction: int) -> float:
    """Return the log weight of reaching a junction by an arc, up to a constant of the junction."""
    left = graph.left[junction]
    connection = 0.0 if left == END else graph.connections[graph.right[arc], left] - tables.shift
    return float(tables.log_alpha[arc] + connection)


@helper
def best_predecessor(graph: Graph, tables: ForwardTables, junction: int) -> tuple[int, float]:
    """Return the best arc to come before a junction, the lowest of equals, and its log weight."""
    best_arc = -1
    best_weight = -np.inf
    for arc in arcs_into(graph, graph.state[junction]):
        weight = log_weight_via(graph, tables, arc, junction)
        if weight > best_weight:
            best_arc = arc
            best_weight = weight
    return best_arc, best_weight


@helper
def fill_predecessor_probabilities(
    graph: Graph, tables: ForwardTables, junction: int, probabilities: Array
) -> float:
    """Fill in P(arc | junction) for the arcs into a junction's state, in their order.

    Return the log of their summed weights. If it is -inf, no path reaches the junction.
    """
    arcs = arcs_into(graph, graph.state[junction])
    left = graph.left[junction]
    shift = 0.0
    total = 0.0
    for i, arc in enumerate(arcs):
        factor = 1.0 if left == END else tables.factors[graph.right[arc], left]
        probabilities[i] = tables.alpha[arc] * factor
        total += probabilities[i]

    if total < _SMALLEST_SAFE_SUM:
        # The products may have underflowed, so start again from the logarithms.
        _, shift = best_predecessor(graph, tables, junction)
        if shift == -np.inf:
            return shift
        total = 0.0
        for i, arc in enumerate(arcs):
            probabilities[i] = math.exp(log_weight_via(graph, tables, arc, junction) - shift)
            total += probabilities[i]

    scale = 1 / total
    for i in range(len(arcs)):
        probabilities[i] *= scale
    return shift + math.log(total)


@helper
def _fill_log_alpha(
    graph: Graph, tables: ForwardTables, state: int, levels: Array, residuals: Array
) -> float:
    """Fill in `log_alpha` for the arcs into a state. Return the level that it is measured from."""
    largest_level = -np.inf
    largest_score = -np.inf
    for arc in arcs_into(graph, state):
        origin = graph.origin[arc]
        if residuals[origin] > -np.inf and graph.scores[arc] > -np.inf:
            largest_level = max(largest_level, levels[origin])
            largest_score = max(largest_score, graph.scores[arc])

    largest_weight = -np.inf
    for arc in arcs_into(graph, state):
        origin = graph.origin[arc]
        level = levels[origin] - largest_level
        score = graph.scores[arc] - largest_score
        weight = level + score + residuals[origin]
        # Where no path arrives, infinities were subtracted, and the weight is NaN or +inf.
        tables.log_alpha[arc] = weight if weight < np.inf else -np.inf
        largest_weight = max(largest_weight, tables.log_alpha[arc])
    if largest_weight == -np.inf:
        return largest_weight

    for arc in arcs_into(graph, state):
        tables.log_alpha[arc] -= largest_weight
    return largest_level + largest_score + largest_weight


@kernel
def _forward(
    graph: Graph,
    tables: ForwardTables,
    maximise: bool,
    levels: Array,
    residuals: Array,
    probabilities: Array,
) -> None:
    """Fill in the tables, and each junction's log weight as its level plus its residual.

    The junctions of one state share a level, which cancels exactly when they are compared. So
    neither a long sequence nor a huge score costs precision later on.
    """
    for structure in range(len(graph.state_bounds) - 1):
        first_state = graph.state_bounds[structure]
        for state in range(first_state, graph.state_bounds[structure + 1]):
            level = _fill_log_alpha(graph, tables, state, levels, residuals)
            if not maximise:
                for arc in arcs_into(graph, state):
                    tables.alpha[arc] = math.exp(tables.log_alpha[arc])
            for junction in junctions_from(graph, state):
                if state == first_state:
                    levels[junction] = 0.0
                    residuals[junction] = 0.0
                    continue
                if maximise:
                    _, residuals[junction] = best_predecessor(graph, tables, junction)
                else:
                    residuals[junction] = fill_predecessor_probabilities(
                        graph, tables, junction, probabilities
                    )
                levels[junction] = level + (0.0 if graph.left[junction] == END else tables.shift)
