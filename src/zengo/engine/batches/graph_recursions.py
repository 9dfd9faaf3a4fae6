"""`GraphRecursions`: the general recursions on a `Graph`, behind the interface that queries use."""

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.engine.functions import GraphFunctions
from zengo.engine.graph.forward import forward_pass
from zengo.engine.graph.graph import Graph
from zengo.engine.graph.k_best import top_paths
from zengo.engine.graph.posterior import Posterior
from zengo.engine.graph.sampling import sample_paths
from zengo.engine.moments.algebra import Algebra
from zengo.engine.moments.centring import centre_functions
from zengo.engine.moments.generalised import expected_elements, expected_uses
from zengo.engine.paths import Paths
from zengo.engine.recursions import Recursions
from zengo.engine.results import BatchGradient


class GraphRecursions(Recursions):
    """The passes over some chains or lattices."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.size = len(graph.state_bounds) - 1

    @lazy
    def _posterior(self) -> Posterior:
        return Posterior(self._graph)

    @property
    def log_partitions(self) -> Array:
        return self._posterior.log_partitions

    def marginals(self, weights: Array) -> BatchGradient:
        return self._posterior.marginals(weights)

    def top(self, k: int) -> Paths:
        return top_paths(self._graph, k)

    def sample(self, n: int, rng: np.random.Generator) -> Paths:
        return sample_paths(self._posterior, n, rng)

    def expected_elements(
        self, functions: GraphFunctions, algebra: Algebra, radii: Array | None = None
    ) -> Array:
        return expected_elements(self._posterior, functions, algebra, radii)

    def expected_uses(
        self, functions: GraphFunctions, algebra: Algebra, coefficients: Array
    ) -> BatchGradient:
        return expected_uses(self._posterior, functions, algebra, coefficients)

    def centred(
        self, functions: GraphFunctions, chosen: list[int], keep_mean: bool
    ) -> GraphFunctions:
        return centre_functions(self._posterior, functions, chosen, keep_mean)

    def shortfall(self, g: GraphFunctions) -> tuple[GraphFunctions, float]:
        # The bound is the best total when every connection is given the largest value of any. An
        # arc's term is how far the best path to its end, through it, falls short of the best by
        # any arc.
        largest_connection = g.on_connections.max() if len(g.on_connections) else 0.0
        is_reachable = self._posterior.tables.log_alpha > -np.inf
        relaxed = self._graph._replace(
            scores=np.where(is_reachable, g.on_arcs[:, 0], -np.inf),
            connections=np.full(self._graph.connections.shape, largest_connection),
        )
        tables, [top] = forward_pass(relaxed, maximise=True)
        on_arcs = np.where(tables.log_alpha > -np.inf, -tables.log_alpha, 0)
        return GraphFunctions(on_arcs[:, None], largest_connection - g.on_connections), float(top)
