"""The distribution over a `Graph`'s paths: its normaliser and its marginals."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.engine.forward import Forward, arc_buffer, arcs_into, forward_pass, weigh
from zengo.engine.graph import END, Graph


class Posterior:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.forward, self.log_partitions = forward_pass(graph)

    def marginals(self, weights: Array) -> tuple[Array, Array]:
        """On arcs and on connections, each structure's multiplied by its weight."""
        graph = self.graph
        flow = np.zeros(len(graph.left))
        flow[graph.junctions[graph.states[1:]] - 1] = weights * (self.log_partitions > -np.inf)
        on_arcs, on_connections = np.zeros(len(graph.scores)), np.zeros(graph.connections.shape)
        _flow_back(graph, self.forward, flow, arc_buffer(graph), on_arcs, on_connections)
        return on_arcs, on_connections


@kernel
def _flow_back(
    graph: Graph,
    forward: Forward,
    flow: Array,
    chances: Array,
    on_arcs: Array,
    on_connections: Array,
) -> None:
    """P(arc) = Σ P(junction) · P(arc | junction), and P(junction) = Σ P(arc leaving it)."""
    for state in range(len(graph.arcs) - 2, -1, -1):
        for junction in range(graph.junctions[state], graph.junctions[state + 1]):
            if flow[junction] == 0:
                continue
            weigh(graph, forward, junction, chances)
            for i, arc in enumerate(arcs_into(graph, state)):
                mass = flow[junction] * chances[i]
                on_arcs[arc] += mass
                if graph.left[junction] != END:
                    on_connections[graph.right[arc], graph.left[junction]] += mass
        for arc in arcs_into(graph, state):
            flow[graph.origin[arc]] += on_arcs[arc]
