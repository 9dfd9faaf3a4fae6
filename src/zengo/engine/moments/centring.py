"""Taking the running mean out of an additive function, so that its partial sums stay near 0.

Without this, high central moments would be small differences of huge raw ones.

Let level[state] be the mean of F so far, over the paths through that state. Adding
level[source] - level[target] to each arc telescopes along any path, so its total changes only by
the level of the last state. That level is E[F], or is set to 0 to leave the total as it was.
"""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.engine.functions import GraphFunctions
from zengo.engine.graph.forward import ForwardTables, fill_predecessor_probabilities
from zengo.engine.graph.graph import END, Graph, arc_buffer, arcs_into, junctions_from
from zengo.engine.graph.posterior import Posterior


def centre_functions(
    posterior: Posterior, functions: GraphFunctions, chosen: list[int], keep_mean: bool
) -> GraphFunctions:
    """Return the functions with the chosen ones centred. Their totals are F, or else F - E[F]."""
    if not chosen:
        return functions
    graph = posterior.graph
    centred = functions._replace(on_arcs=functions.on_arcs.copy())
    marginals = posterior.marginals(np.ones(posterior.size)).nodes
    levels = np.zeros(len(graph.arc_bounds))
    residuals = np.zeros(len(graph.left))
    probabilities = arc_buffer(graph)
    for function in chosen:
        _centre(
            graph,
            posterior.tables,
            marginals,
            centred,
            function,
            keep_mean,
            levels,
            residuals,
            probabilities,
        )
    return centred


@kernel
def _centre(
    graph: Graph,
    tables: ForwardTables,
    marginals: Array,
    functions: GraphFunctions,
    function: int,
    keep_mean: bool,
    levels: Array,
    residuals: Array,
    probabilities: Array,
) -> None:
    """Centre one function in place.

    A junction's residual is the mean of F so far given the junction, less its state's level.
    """
    values = functions.on_arcs[:, function]
    for structure in range(len(graph.state_bounds) - 1):
        last_state = graph.state_bounds[structure + 1] - 1
        for state in range(graph.state_bounds[structure] + 1, last_state + 1):
            arcs = arcs_into(graph, state)
            mass = 0.0
            weighted_sum = 0.0
            for arc in arcs:
                origin = graph.origin[arc]
                mean_so_far = levels[graph.state[origin]] + residuals[origin] + values[arc]
                mass += marginals[arc]
                weighted_sum += marginals[arc] * mean_so_far
            restores_mean = keep_mean and state == last_state
            levels[state] = weighted_sum / mass if mass > 0 and not restores_mean else 0.0

            for arc in arcs:
                level_change = levels[graph.state[graph.origin[arc]]] - levels[state]
                values[arc] = values[arc] + level_change if marginals[arc] > 0 else 0.0

            for junction in junctions_from(graph, state):
                residuals[junction] = 0.0
                left = graph.left[junction]
                log_weight = fill_predecessor_probabilities(graph, tables, junction, probabilities)
                if log_weight == -np.inf:
                    continue
                for i, arc in enumerate(arcs):
                    on_connection = 0.0
                    if left != END and len(functions.on_connections) > 0:
                        on_connection = functions.on_connections[graph.right[arc], left, function]
                    residual = residuals[graph.origin[arc]] + values[arc] + on_connection
                    residuals[junction] += probabilities[i] * residual
