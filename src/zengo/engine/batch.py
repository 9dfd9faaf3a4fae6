"""`Batch`: scored structures, and the few operations that every query is built from.

Scores are a matrix with a row for each token or arc; links are the transitions or connections.
Results are always batched, and nothing is checked.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Self, TypeVar

import numpy as np

from zengo.base.arrays import Array, join_bounds, sums
from zengo.base.lazy import lazy
from zengo.base.shards import Workers, cut
from zengo.engine.algebra import algebra_of
from zengo.engine.checks import require_paths
from zengo.engine.functions import AdditiveFunction as Function
from zengo.engine.generalised import Terms, centred, differentiate, expect
from zengo.engine.layout import Layout, Piece
from zengo.engine.moments import Gradients
from zengo.engine.paths import Paths, sample_paths, top_paths
from zengo.engine.posterior import Posterior
from zengo.engine.results import BatchGradient, ForwardBackward

T = TypeVar("T")
CELLS_PER_SHARD = 1 << 15


class Batch:
    def __init__(self, scores: Array, links: Array, layout: Layout, n_jobs: int | None) -> None:
        self.scores, self.links, self.layout, self.n_jobs = scores, links, layout, n_jobs
        self.bounds, self.size = layout.bounds, len(layout.bounds) - 1

    @property
    def edge_scores(self) -> Array:
        return self.links

    @property
    def log_partitions(self) -> Array:
        return self.log_z_and_marginals[0]

    @property
    def node_marginals(self) -> Array:
        return self.log_z_and_marginals[1]

    def forward_backward(self, weights: Array | None = None) -> ForwardBackward:
        return ForwardBackward(*self.marginals(weights))

    def centred(self) -> Self:
        return self.levelled()

    def with_scores(self, scores: Array, edge_scores: Array) -> Self:
        return self.rescored(scores, edge_scores)

    def hessian_vector(self, f: Function) -> BatchGradient:
        return BatchGradient(*self.hessian_product(f))

    def rescored(self, scores: Array, links: Array) -> Self:
        return type(self)(scores, links, self.layout, self.n_jobs)

    def take(self, chosen: Array, n_jobs: int | None) -> tuple[Self, Array, Array | slice]:
        """Some of the structures, in rising order, and their rows of the scores and links."""
        layout, rows, link_rows = self.layout.take(chosen)
        return type(self)(self.scores[rows], self.links[link_rows], layout, n_jobs), rows, link_rows

    def levelled(self) -> Self:
        """The same distribution, with scores as near to 0 as the kind of structure allows."""
        return self

    def by_row(self, values: Array) -> Array:
        """A value for each structure, as a column beside the scores."""
        return np.repeat(values, np.diff(self.bounds))[:, None]

    @lazy
    def log_z_and_marginals(self) -> tuple[Array, Array]:
        """The log partitions and the marginals of the nodes. Callers must not change them."""
        return self.marginals(None)[:2]

    def marginals(self, weights: Array | None) -> tuple[Array, Array, Array]:
        """Log partitions, and weighted marginals of the nodes and, given weights, of the links."""
        weights = np.ones(self.size) if weights is None else weights

        def flow(piece: Piece, posterior: Posterior) -> tuple[Array, Gradients]:
            return posterior.log_partitions, posterior.marginals(weights[piece.structures])

        log_partitions, gradients = self.collect(flow, needs_paths=False)
        assert gradients is not None
        return log_partitions, *gradients

    def expectations(self, f: Function) -> Array:
        if f.edges is not None:
            return self.first_order(f, None)[0]
        log_partitions, marginals = self.log_z_and_marginals
        require_paths(log_partitions)
        return sums(np.einsum("ij,ij->i", marginals, f.nodes), self.bounds)

    def first_order(self, f: Function, shares: Array | None) -> tuple[Array, Gradients]:
        """Each E[F], and the gradient of Σ shares[b, 0] · log partition + shares[b, 1] · E[F]."""

        def work(piece: Piece, posterior: Posterior) -> tuple[Array, Gradients]:
            terms, algebra = self.terms(piece, [f]), algebra_of([2])
            means = expect(posterior, terms, algebra)[:, 1]
            if shares is None:
                return means, None
            terms = centred(posterior, terms, [0], keep_mean=False)
            return means, differentiate(posterior, terms, algebra, shares[piece.structures])

        return self.collect(work)

    def hessian_product(self, f: Function) -> tuple[Array, Array]:
        """The gradient of Σ E[F], by score and by link."""
        gradients = self.first_order(f, np.tile([0.0, 1.0], (self.size, 1)))[1]
        assert gradients is not None
        return gradients

    def covariances(self, f: Function, g: Function) -> Array:
        """g · Hf, structure by structure, so g must be on nodes only."""
        return sums(np.einsum("ij,ij->i", self.hessian_product(f)[0], g.nodes), self.bounds)

    def tilts_at_once(self, f: Function, g: Function) -> int:
        return 1

    def tilted_means(self, f: Function, g: Function, tilts: Array) -> tuple[Array, Array]:
        """With each path's weight times exp(-tilt · G): log Z(tilted)/Z, E[F] and E[G], each shaped
        like the tilts (structures, count). If g is on links, all structures share their tilts.

        Also gives the size of the logarithms that were subtracted, which sets the rounding.
        """
        level, columns = self.levelled(), []
        base = level.log_z_and_marginals[0]
        for tilted in level._tilted(g, tilts):
            means = tilted.expectations(f), tilted.expectations(g)
            columns.append([tilted.log_z_and_marginals[0] - base, *means])
        return np.stack(columns, axis=-1), np.abs(base)

    def tilted_gradient(
        self, f: Function, g: Function, tilts: Array, shares: Array
    ) -> tuple[Array, Array]:
        """The gradient of Σ shares[0] · log Z(tilted) + shares[1] · tilted E[F]."""
        score_gradient, by_link = np.zeros(self.scores.shape), np.zeros(self.links.shape)
        for tilted, own in zip(self.levelled()._tilted(g, tilts), shares.T, strict=True):
            gradients = tilted.first_order(f, np.ascontiguousarray(own))[1]
            assert gradients is not None
            score_gradient += gradients[0]
            by_link += gradients[1]
        return score_gradient, by_link

    def _tilted(self, g: Function, tilts: Array) -> Iterator[Self]:
        for tilt in tilts.T:
            links = self.links if g.edges is None else self.links - tilt[0] * g.edges
            yield self.rescored(self.scores - self.by_row(tilt) * g.nodes, links)

    def extremes(self, f: Function) -> tuple[Array, Array]:
        """The least and the greatest F over each structure's possible paths."""
        closed = [np.where(part > -np.inf, 0, part) for part in (self.scores, self.links)]
        links = 0 if f.edges is None else f.edges
        lowest = self.rescored(closed[0] - f.nodes, closed[1] - links).best().scores
        return -lowest, self.rescored(closed[0] + f.nodes, closed[1] + links).best().scores

    def best(self) -> Paths:
        return self.top(1)

    def top(self, k: int) -> Paths:
        def search(piece: Piece) -> Paths:
            paths = top_paths(piece.graph, k)
            require_paths(np.where(np.diff(paths.owned) > 0, 0, -np.inf), piece.structures.start)
            return _placed(paths, piece)

        return _joined(self.map(search))

    def sample(self, n: int, rng: np.random.Generator) -> Paths:
        seed = rng.integers(2**63)

        def draw(piece: Piece) -> Paths:
            posterior, first = Posterior(piece.graph), piece.structures.start
            require_paths(posterior.log_partitions, first)
            own = np.random.default_rng([seed, first])
            return _placed(sample_paths(piece.graph, posterior.forward, n, own), piece)

        return _joined(self.map(draw))

    def terms(self, piece: Piece, functions: Sequence[Function]) -> Terms:
        nodes = np.stack([f.nodes.reshape(-1)[piece.arcs] for f in functions], axis=-1)
        rows, columns = piece.graph.connections.shape
        linked = any(f.edges is not None for f in functions)
        links = np.zeros((rows * linked, columns, len(functions)))
        for i, f in enumerate(functions):
            if f.edges is not None:
                links[..., i] = f.edges[piece.links]
        return Terms(nodes, links)

    def shards(self, cells: int = CELLS_PER_SHARD) -> list[tuple[int, int]]:
        # Each shard has a gradient for the links, which must not outweigh its own work.
        shared = min(self.links.size, self.scores.size) // 8
        return cut(self.bounds, max(cells, shared) // self.scores.shape[1] + 1)

    def map(
        self, function: Callable[[Piece], T], shards: Sequence[tuple[int, int]] = ()
    ) -> list[T]:
        def work(run: tuple[int, int]) -> T:
            return function(self.layout.piece(*run, self.scores, self.links))

        with Workers(self.n_jobs) as workers:
            return workers.map(work, shards or self.shards())

    def collect(
        self,
        function: Callable[[Piece, Posterior], tuple[Array, Gradients]],
        needs_paths: bool = True,
        shards: Sequence[tuple[int, int]] = (),
    ) -> tuple[Array, Gradients]:
        """Join each shard's values, and put its gradients in their places."""

        def work(piece: Piece) -> tuple[slice | Array, slice, Array, Gradients]:
            posterior = Posterior(piece.graph)
            if needs_paths:
                require_paths(posterior.log_partitions, piece.structures.start)
            return piece.arcs, piece.links, *function(piece, posterior)

        results = self.map(work, shards)
        values = np.concatenate([result[2] for result in results])
        if results[0][3] is None:
            return values, None
        score_gradient, by_link = np.empty(self.scores.shape), np.zeros(self.links.shape)
        for arcs, links, _, gradients in results:
            assert gradients is not None
            score_gradient.reshape(-1)[arcs] = gradients[0]
            by_link[links] += gradients[1]
        return values, (score_gradient, by_link)


def _placed(paths: Paths, piece: Piece) -> Paths:
    where = piece.arcs
    return paths._replace(
        arcs=paths.arcs + where.start if isinstance(where, slice) else where[paths.arcs]
    )


def _joined(parts: list[Paths]) -> Paths:
    if len(parts) == 1:
        return parts[0]
    arcs, bounds, scores, owned = zip(*parts, strict=True)
    return Paths(
        np.concatenate(arcs), join_bounds(bounds), np.concatenate(scores), join_bounds(owned)
    )


StructureBatch = Batch
