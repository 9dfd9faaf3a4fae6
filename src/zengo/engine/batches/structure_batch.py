"""`StructureBatch`: scored structures, and the few operations that every query is built from."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, NamedTuple, Self, TypeVar

import numpy as np

from zengo.base.arrays import Array, segment_sums
from zengo.base.parallel import Workers, shard_ranges
from zengo.engine.batches.layouts import Layout, Shard
from zengo.engine.functions import AdditiveFunction, GraphFunctions
from zengo.engine.moments.algebra import moment_algebra
from zengo.engine.paths import Paths, concatenate_paths, require_paths
from zengo.engine.results import BatchGradient, ForwardBackward, TiltedMeans, ValueAndGradient

T = TypeVar("T")
BatchT = TypeVar("BatchT", bound="StructureBatch")

#: About how many scores one thread takes at a time.
CELLS_PER_SHARD = 1 << 15
#: Each shard makes its own gradient by edge score, which must not outweigh the shard's own work.
_MOST_EDGE_SCORES_PER_CELL = 8


class SubBatch(NamedTuple, Generic[BatchT]):
    """Some of a batch's structures, and their rows of its scores and edge scores."""

    batch: BatchT
    rows: Array
    edge_rows: Array | slice


class _SolvedShard(NamedTuple):
    """A shard's result and where it belongs. The graph is left out, so that it can be freed."""

    arcs: slice | Array
    edge_rows: slice
    result: ValueAndGradient


class StructureBatch:
    """A batch of distributions over paths, on the general recursions.

    A subclass may override any operation with a faster one. Shards are cut by size alone, so the
    number of threads changes no result.

    Attributes
    ----------
    scores : ndarray of shape (n_rows, n_columns)
        The nodes' scores: a row for each token of a chain, or one column for a lattice's arcs.
    edge_scores : ndarray of shape (n_edge_rows, n_edge_columns)
        The transitions or the connections, as a matrix.
    layout : Layout
        What the rows and columns stand for.
    bounds : ndarray of shape (size + 1,)
        Structure b has the rows `bounds[b]:bounds[b + 1]` of the scores.
    size : int
        The number of structures.
    n_jobs : int or None
        The number of threads.
    """

    def __init__(
        self, scores: Array, edge_scores: Array, layout: Layout, n_jobs: int | None
    ) -> None:
        self.scores = scores
        self.edge_scores = edge_scores
        self.layout = layout
        self.n_jobs = n_jobs
        self.bounds = layout.bounds
        self.size = len(layout.bounds) - 1
        self._kept_marginals: tuple[Array, Array] | None = None

    # Other batches made from this one.

    def with_scores(self, scores: Array, edge_scores: Array) -> Self:
        """Return the same structures with other scores."""
        return type(self)(scores, edge_scores, self.layout, self.n_jobs)

    def centred(self) -> Self:
        """Return the same distribution, with scores as near to 0 as the structure allows."""
        return self

    def take(self, chosen: Array, n_jobs: int | None) -> SubBatch[Self]:
        """Return some of the structures, which must be in rising order."""
        layout, rows, edge_rows = self.layout.take(chosen)
        batch = type(self)(self.scores[rows], self.edge_scores[edge_rows], layout, n_jobs)
        return SubBatch(batch, rows, edge_rows)

    # Log partitions and marginals.

    def forward_backward(self, weights: Array | None = None) -> ForwardBackward:
        """Return the log partitions and the marginals, each structure's times its weight.

        A structure with no path has marginals of 0. The edges' marginals need weights.
        """
        shard_weights = np.ones(self.size) if weights is None else weights

        def solve(shard: Shard) -> ValueAndGradient:
            marginals = shard.recursions.marginals(shard_weights[shard.structures])
            return ValueAndGradient(shard.recursions.log_partitions, marginals)

        log_partitions, marginals = self.collect(solve, needs_paths=False)
        assert marginals is not None
        return ForwardBackward(log_partitions, marginals.nodes, marginals.edges)

    @property
    def log_partitions(self) -> Array:
        """The log partitions. They are kept for later queries, so callers must not change them."""
        log_partitions, _ = self._unweighted_marginals()
        return log_partitions

    @property
    def node_marginals(self) -> Array:
        """The nodes' marginals. They are kept too, so callers must not change them."""
        _, marginals = self._unweighted_marginals()
        return marginals

    def keep_marginals(self, result: ForwardBackward) -> None:
        """Keep the log partitions and the nodes' marginals from a pass whose weights were 1."""
        self._kept_marginals = result.log_partitions, result.marginals

    def release_node_marginals(self) -> Array:
        """Return the nodes' marginals for the caller to own. Every structure must have a path."""
        log_partitions, marginals = self._unweighted_marginals()
        self._kept_marginals = None
        require_paths(log_partitions)
        return marginals

    def _unweighted_marginals(self) -> tuple[Array, Array]:
        kept = self._kept_marginals  # It is read once, since another thread may release it.
        if kept is None:
            result = self.forward_backward()
            kept = self._kept_marginals = result.log_partitions, result.marginals
        return kept

    # Means of additive functions.

    def expectations(self, f: AdditiveFunction) -> Array:
        """Return each E[F]."""
        if f.edges is not None:
            return self.first_order(f, None).values
        require_paths(self.log_partitions)
        return segment_sums(row_dots(self.node_marginals, f.nodes), self.bounds)

    def first_order(self, f: AdditiveFunction, coefficients: Array | None) -> ValueAndGradient:
        """Return each E[F] and, given coefficients shaped (size, 2), a gradient.

        It is that of Σ_b coefficients[b, 0] · log partition + coefficients[b, 1] · E[F].
        """

        def solve(shard: Shard) -> ValueAndGradient:
            functions = self.graph_functions(shard, [f])
            algebra = moment_algebra([2])  # An element is (1, F).
            means = shard.recursions.expected_elements(functions, algebra)[:, 1]
            if coefficients is None:
                return ValueAndGradient(means)
            centred = shard.recursions.centred(functions, [0], keep_mean=False)
            gradient = shard.recursions.expected_uses(
                centred, algebra, coefficients[shard.structures]
            )
            return ValueAndGradient(means, gradient)

        return self.collect(solve)

    def weighted_means(self, f: AdditiveFunction, weights: Array | None) -> ValueAndGradient:
        """Return each E[F] and, given weights, the gradient of their weighted sum."""
        if weights is None:
            return self.first_order(f, None)
        return self.first_order(f, np.stack([np.zeros(self.size), weights], axis=1))

    def hessian_vector(self, f: AdditiveFunction) -> BatchGradient:
        """Return the gradient of Σ E[F], which is the log partition's Hessian times f."""
        gradient = self.weighted_means(f, np.ones(self.size)).gradient
        assert gradient is not None
        return gradient

    def covariances(self, f: AdditiveFunction, g: AdditiveFunction) -> Array:
        """Return each Cov(F, G), as g · Hessian · f. The function g must be on nodes only."""
        return segment_sums(row_dots(self.hessian_vector(f).nodes, g.nodes), self.bounds)

    # Exponential tilts, for quadrature.

    def tilts_per_pass(self, f: AdditiveFunction, g: AdditiveFunction) -> int:
        """Return how many tilts one pass computes."""
        return 1

    def tilted_means(self, f: AdditiveFunction, g: AdditiveFunction, tilts: Array) -> TiltedMeans:
        """Return the means with each path's weight multiplied by exp(-tilt · G).

        The tilts are shaped (size, tilts). If g is on edges, all structures must have the same.
        """
        centred = self.centred()
        untilted = centred.log_partitions
        log_ratios, f_means, g_means = np.empty((3, *tilts.shape))
        for column, tilted in enumerate(centred._tilted_batches(g, tilts)):
            f_means[:, column] = tilted.expectations(f)
            g_means[:, column] = tilted.expectations(g)
            log_ratios[:, column] = tilted.log_partitions - untilted
        return TiltedMeans(log_ratios, f_means, g_means, log_magnitudes=np.abs(untilted))

    def tilted_gradient(
        self, f: AdditiveFunction, g: AdditiveFunction, tilts: Array, coefficients: Array
    ) -> BatchGradient:
        """Return the gradient of Σ coefficients[0] · log Z(tilted) + coefficients[1] · tilted E[F].

        The coefficients are shaped (2, size, tilts).
        """
        nodes = np.zeros(self.scores.shape)
        edges = np.zeros(self.edge_scores.shape)
        for column, tilted in enumerate(self.centred()._tilted_batches(g, tilts)):
            pairs = np.ascontiguousarray(coefficients[..., column].T)
            gradient = tilted.first_order(f, pairs).gradient
            assert gradient is not None
            nodes += gradient.nodes
            edges += gradient.edges
        return BatchGradient(nodes, edges)

    def _tilted_batches(self, g: AdditiveFunction, tilts: Array) -> Iterator[Self]:
        for column in tilts.T:
            tilt_by_row = np.repeat(column, np.diff(self.bounds))[:, None]
            edge_scores = self.edge_scores
            if g.edges is not None:
                edge_scores = edge_scores - column[0] * g.edges
            yield self.with_scores(self.scores - tilt_by_row * g.nodes, edge_scores)

    # Paths.

    def best(self) -> Paths:
        """Return each structure's best path."""
        return self.top(1)

    def top(self, k: int) -> Paths:
        """Return each structure's k best paths, or all if it has fewer. Each must have a path."""
        paths = self.search(k)
        has_path = np.diff(paths.structure_bounds) > 0
        require_paths(np.where(has_path, 0, -np.inf))
        return paths

    def search(self, k: int) -> Paths:
        """Return up to k of each structure's best paths, and none where there is none."""

        def search_shard(shard: Shard) -> Paths:
            paths = shard.recursions.top(k)
            return paths._replace(arcs=shard.batch_arcs(paths.arcs))

        return concatenate_paths(self._map_shards(search_shard))

    def sample(self, n: int, rng: np.random.Generator) -> Paths:
        """Return n paths for each structure, drawn independently."""
        seed = rng.integers(2**63)

        def sample_shard(shard: Shard) -> Paths:
            first = shard.structures.start
            require_paths(shard.recursions.log_partitions, first)
            paths = shard.recursions.sample(n, np.random.default_rng([seed, first]))
            return paths._replace(arcs=shard.batch_arcs(paths.arcs))

        return concatenate_paths(self._map_shards(sample_shard))

    def largest_values(self, f: AdditiveFunction) -> Array:
        """Return the largest F over each structure's possible paths."""
        forbidden_nodes = np.where(self.scores > -np.inf, 0, self.scores)
        edge_scores = np.where(self.edge_scores > -np.inf, 0, self.edge_scores)
        if f.edges is not None:
            edge_scores += f.edges
        return self.with_scores(forbidden_nodes + f.nodes, edge_scores).best().scores

    def smallest_values(self, f: AdditiveFunction) -> Array:
        """Return the smallest F over each structure's possible paths."""
        negated = AdditiveFunction(-f.nodes, None if f.edges is None else -f.edges)
        return -self.largest_values(negated)

    # Running the general recursions, shard by shard.

    def shards(self, cells: int = CELLS_PER_SHARD) -> list[tuple[int, int]]:
        """Return ranges of structures, as (first, stop), that each have about this many scores."""
        fewest_cells = min(self.edge_scores.size, self.scores.size) // _MOST_EDGE_SCORES_PER_CELL
        return shard_ranges(self.bounds, max(cells, fewest_cells) // self.scores.shape[1] + 1)

    def graph_functions(
        self, shard: Shard, functions: Sequence[AdditiveFunction]
    ) -> GraphFunctions:
        """Return some functions' values on a shard's arcs and connections."""
        on_arcs = np.stack([f.nodes.reshape(-1)[shard.arcs] for f in functions], axis=-1)
        n_rows, n_columns = self.edge_scores[shard.edge_rows].shape
        if all(f.edges is None for f in functions):
            n_rows = 0
        on_connections = np.zeros((n_rows, n_columns, len(functions)))
        for i, f in enumerate(functions):
            if f.edges is not None:
                on_connections[..., i] = f.edges[shard.edge_rows]
        return GraphFunctions(on_arcs, on_connections)

    def collect(
        self,
        solve: Callable[[Shard], ValueAndGradient],
        needs_paths: bool = True,
        ranges: Sequence[tuple[int, int]] = (),
    ) -> ValueAndGradient:
        """Solve each shard, join the values, and put any gradients in their places.

        The shards are these ranges of structures if any are given, and otherwise those of `shards`.
        """

        def solve_shard(shard: Shard) -> _SolvedShard:
            if needs_paths:
                require_paths(shard.recursions.log_partitions, shard.structures.start)
            return _SolvedShard(shard.arcs, shard.edge_rows, solve(shard))

        parts = self._map_shards(solve_shard, ranges)
        values = np.concatenate([part.result.values for part in parts])
        if parts[0].result.gradient is None:
            return ValueAndGradient(values)
        nodes = np.zeros(self.scores.shape)
        edges = np.zeros(self.edge_scores.shape)
        for part in parts:
            gradient = part.result.gradient
            assert gradient is not None
            if isinstance(part.arcs, slice):
                nodes.reshape(-1)[part.arcs] = gradient.nodes
            else:
                np.add.at(nodes.reshape(-1), part.arcs, gradient.nodes)  # Arcs may share a score.
            edges[part.edge_rows] += gradient.edges
        return ValueAndGradient(values, BatchGradient(nodes, edges))

    def _map_shards(
        self, function: Callable[[Shard], T], ranges: Sequence[tuple[int, int]] = ()
    ) -> list[T]:
        def run(structures: tuple[int, int]) -> T:
            return function(self.layout.shard(*structures, self.scores, self.edge_scores))

        with Workers(self.n_jobs) as workers:
            return workers.map(run, ranges or self.shards())


def row_dots(first: Array, second: Array) -> Array:
    """Return the dot product of each row of one matrix with the same row of another."""
    products: Array = np.einsum("ij,ij->i", first, second)
    return products
