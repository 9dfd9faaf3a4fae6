"""`Recursions`: the passes over some structures from which every query is built."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.functions import GraphFunctions
from zengo.engine.paths import Paths
from zengo.engine.results import BatchGradient

if TYPE_CHECKING:
    from zengo.engine.moments.algebra import Algebra


class Recursions(ABC):
    """The passes over one shard of a batch. Each is run only when it is asked for.

    Chains and lattices have those of `graph/`, and factor graphs those of `junction_tree/`. Here
    an *arc* is whatever has a score of its own, so it may be an entry of a factor's table. Apart
    from `log_partitions`, `marginals` and `top`, the methods need every structure to have a path.
    """

    #: The number of structures.
    size: int

    @property
    @abstractmethod
    def log_partitions(self) -> Array:
        """Each structure's log partition."""

    @abstractmethod
    def marginals(self, weights: Array) -> BatchGradient:
        """Return the marginals of the arcs and connections, each structure's times its weight."""

    @abstractmethod
    def top(self, k: int) -> Paths:
        """Return up to k paths for each structure, best first, and none where there is no path."""

    @abstractmethod
    def sample(self, n: int, rng: np.random.Generator) -> Paths:
        """Return n paths for each structure, drawn independently."""

    @abstractmethod
    def expected_elements(
        self, functions: GraphFunctions, algebra: "Algebra", radii: Array | None = None
    ) -> Array:
        """Return E[φ(F)] for each structure, whose radius multiplies any points of the algebra."""

    @abstractmethod
    def expected_uses(
        self, functions: GraphFunctions, algebra: "Algebra", coefficients: Array
    ) -> BatchGradient:
        """Return E[h · uses] for each arc and connection, where h is `coefficients[b]` · φ(F)."""

    @abstractmethod
    def centred(
        self, functions: GraphFunctions, chosen: list[int], keep_mean: bool
    ) -> GraphFunctions:
        """Return the functions, with the partial sums of the chosen ones kept near 0.

        Their totals are still F with `keep_mean`, and are otherwise F - E[F].
        """

    @abstractmethod
    def shortfall(self, g: GraphFunctions) -> tuple[GraphFunctions, float]:
        """Return top - G in terms that are at least 0, and that upper bound `top` on G.

        There must be one structure and one function.
        """
