"""`TreeRecursions`: the passes over one factor graph, behind the interface that queries use."""

import math

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import TooWideError
from zengo.base.lazy import lazy
from zengo.engine.factors.tables import Tables
from zengo.engine.functions import GraphFunctions
from zengo.engine.junction_tree.assignments import (
    Assignments,
    best_assignments,
    sample_assignments,
)
from zengo.engine.junction_tree.elimination import describe_memory
from zengo.engine.junction_tree.generalised import expected_element, expected_entry_uses
from zengo.engine.junction_tree.message_rows import MessageRows
from zengo.engine.junction_tree.passes import UpwardPass, downward_pass, upward_pass
from zengo.engine.junction_tree.tree import JunctionTree
from zengo.engine.moments.algebra import Algebra
from zengo.engine.paths import Paths
from zengo.engine.recursions import Recursions
from zengo.engine.results import BatchGradient

_BYTES_PER_NUMBER = 8


class TreeRecursions(Recursions):
    """The passes over a factor graph.

    Its last factors must be one for each variable, the dummy included. A path's arcs are the
    entries that its assignment picks in those, the dummy's aside.
    """

    size = 1

    def __init__(
        self, factors: Tables, tree: JunctionTree, scores: Array, memory_limit: int
    ) -> None:
        self._factors = factors
        self._tree = tree
        self._scores = scores
        self._memory_limit = memory_limit

    @property
    def log_partitions(self) -> Array:
        return np.array([self._sum.total])

    def marginals(self, weights: Array) -> BatchGradient:
        return _gradient(downward_pass(self._tree, self._sum.cells, float(weights[0])))

    def top(self, k: int) -> Paths:
        regrets, best_score = self._upward_pass(maximise=True)
        return self._paths(best_assignments(self._tree, regrets, best_score, k))

    def sample(self, n: int, rng: np.random.Generator) -> Paths:
        return self._paths(sample_assignments(self._tree, self._scores, self._sum.cells, n, rng))

    def expected_elements(
        self, functions: GraphFunctions, algebra: Algebra, radii: Array | None = None
    ) -> Array:
        rows = MessageRows.reused(self._tree)
        self._require_memory(rows.n_rows, algebra)
        radius = 1.0 if radii is None else float(radii[0])
        f = functions.on_arcs
        return expected_element(self._tree, self._sum.cells, f, algebra, radius, rows)[None]

    def expected_uses(
        self, functions: GraphFunctions, algebra: Algebra, coefficients: Array
    ) -> BatchGradient:
        rows = MessageRows.kept(self._tree)
        self._require_memory(2 * rows.n_rows, algebra)  # Each row has an element and an adjoint.
        uses = expected_entry_uses(
            self._tree, self._sum.cells, functions.on_arcs, algebra, coefficients[0], rows
        )
        return _gradient(uses)

    def centred(
        self, functions: GraphFunctions, chosen: list[int], keep_mean: bool
    ) -> GraphFunctions:
        # With each factor's own mean taken out, the sum over any branch has a mean of 0.
        if not chosen:
            return functions
        marginals = self.marginals(np.ones(1)).nodes
        on_arcs = functions.on_arcs.copy()
        for function in chosen:
            values = on_arcs[:, function]
            means = self._factors.sums(marginals * values)
            values[:] = np.where(marginals > 0, values - self._factors.by_entry(means), 0)
            if keep_mean:
                values[-1] += means.sum()  # The dummy's entry is added last of all, at the root.
        return functions._replace(on_arcs=on_arcs)

    def shortfall(self, g: GraphFunctions) -> tuple[GraphFunctions, float]:
        # The bound is the sum of each factor's largest value.
        is_used = self.marginals(np.ones(1)).nodes > 0
        maxima = self._factors.maxima(np.where(is_used, g.on_arcs[:, 0], -np.inf))
        shortfalls = np.where(is_used, self._factors.by_entry(maxima) - g.on_arcs[:, 0], 0)
        return g._replace(on_arcs=shortfalls[:, None]), float(maxima.sum())

    @lazy
    def _sum(self) -> UpwardPass:
        return self._upward_pass(maximise=False)

    def _upward_pass(self, maximise: bool) -> UpwardPass:
        # A table's offset would otherwise cost digits in every cell that it is added to.
        offsets = self._factors.maxima(self._scores)
        scores = self._scores - self._factors.by_entry(offsets)
        cells, total = upward_pass(self._tree, scores, maximise)
        return UpwardPass(cells, total + float(offsets.sum()))

    def _paths(self, assignments: Assignments) -> Paths:
        n_paths, n_cliques = assignments.values.shape
        first_entries = self._factors.entry_bounds[-1 - n_cliques : -2]
        return Paths(
            arcs=(assignments.values[:, :-1] + first_entries).ravel(),
            bounds=np.arange(n_paths + 1) * len(first_entries),
            scores=assignments.scores,
            structure_bounds=np.array([0, n_paths]),
        )

    def _require_memory(self, n_elements: int, algebra: Algebra) -> None:
        needed = n_elements * algebra.width * _BYTES_PER_NUMBER
        if needed > self._memory_limit:
            raise TooWideError(
                f"this query carries {algebra.width:,} numbers in each of {n_elements:,} places, "
                f"and needs {describe_memory(math.log2(needed))} of memory, past the memory_limit "
                f"of {describe_memory(math.log2(self._memory_limit))}"
            )


def _gradient(by_entry: Array) -> BatchGradient:
    """Return a gradient by the factors' entries. A factor graph has no edge scores."""
    return BatchGradient(by_entry, np.zeros((1, 1)))
