"""The distribution over a `Graph`'s paths: its normaliser and its marginals."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.engine.graph.forward import ForwardTables, fill_predecessor_probabilities, forward_pass
from zengo.engine.graph.graph import (
    END,
    Graph,
    arc_buffer,
    arcs_into,
    end_junctions,
    junctions_from,
)
from zengo.engine.results import BatchGradient


class Posterior:
    """A graph after its forward pass, with `size` structures and their `log_partitions`."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.size = len(graph.state_bounds) - 1
        self.tables, self.log_partitions = forward_pass(graph)

    def marginals(self, weights: Array) -> BatchGradient:
        """Return the marginals of the arcs and connections, each structure's times its weight.

        They are the gradient of the weighted log partitions, and are 0 where there is no path.
        """
        graph = self.graph
        on_junctions = np.zeros(len(graph.left))
        # A product, so that a weight of NaN stays NaN.
        on_junctions[end_junctions(graph)] = weights * (self.log_partitions > -np.inf)
        on_arcs = np.zeros(len(graph.scores))
        on_connections = np.zeros(graph.connections.shape)
        _backward(graph, self.tables, arc_buffer(graph), on_junctions, on_arcs, on_connections)
        return BatchGradient(on_arcs, on_connections)


@kernel
def _backward(
    graph: Graph,
    tables: ForwardTables,
    probabilities: Array,
    on_junctions: Array,
    on_arcs: Array,
    on_connections: Array,
) -> None:
    """Pass the probability at each structure's end back to its start.

    P(arc) = Σ P(junction) · P(arc | junction), and P(junction) = Σ P(arc that leaves it).
    """
    last_state = len(graph.arc_bounds) - 2
    for state in range(last_state, -1, -1):
        for junction in junctions_from(graph, state):
            if on_junctions[junction] == 0:
                continue
            fill_predecessor_probabilities(graph, tables, junction, probabilities)
            for i, arc in enumerate(arcs_into(graph, state)):
                mass = on_junctions[junction] * probabilities[i]
                on_arcs[arc] += mass
                if graph.left[junction] != END:
                    on_connections[graph.right[arc], graph.left[junction]] += mass
        for arc in arcs_into(graph, state):
            on_junctions[graph.origin[arc]] += on_arcs[arc]
