"""`ChainBatch`: a `Batch` of chains, on the vectorised trellis wherever that applies."""

from collections.abc import Callable
from typing import Self, TypeVar

import numpy as np

from zengo.base.arrays import Array, sums
from zengo.base.lazy import lazy
from zengo.base.shards import Workers
from zengo.engine.batch import CELLS_PER_SHARD, Batch, Function
from zengo.engine.checks import require_paths
from zengo.engine.covariance import WIDEST_TRANSITIONS, covariances
from zengo.engine.layout import ChainLayout
from zengo.engine.moments import Gradients
from zengo.engine.paths import Paths
from zengo.engine.runs import NO_RUNS, RunProbabilities, Runs
from zengo.engine.scaled import NO_EDGES, Edges
from zengo.engine.tangent import first_order
from zengo.engine.tilts import LANES, Counted, tilted_pass
from zengo.engine.trellis.trellis import Trellis

T = TypeVar("T")
_MOST_CELLS_IN_LANES = 1 << 20  # Of one sequence; each takes 384 bytes there.


class ChainBatch(Batch):
    layout: ChainLayout

    @lazy
    def _trellis(self) -> Trellis:
        return Trellis(self.links)

    @property
    def n_labels(self) -> int:
        return self.layout.labels

    def labels_of(self, paths: Paths) -> Array:
        return paths.arcs % self.n_labels

    def ngram_expectations(self, ngrams: Runs) -> Array:
        return self.run_probabilities(ngrams).means

    def per_position(self, values: Array) -> Array:
        return self.by_position(values)

    def levelled(self) -> Self:
        """Every path has one score from each token, so a token's offset changes nothing."""
        labels = self.layout.labels
        tables = self.links.reshape(-1, labels * labels)
        scores, links = (part - _finite_maxima(part) for part in (self.scores, tables))
        return self.rescored(scores, links.reshape(self.links.shape))

    def marginals(
        self, weights: Array | None, edges: Edges = NO_EDGES
    ) -> tuple[Array, Array, Array]:
        """Also fills in the marginals of any single edges."""
        if self.layout.positional:
            results = super().marginals(weights)
            rows = edges.tokens * self.layout.labels + edges.previous
            edges.values[:] = results[2][rows, edges.labels]
            return results
        marginals = np.empty(self.scores.shape)

        def work(run: slice, bounds: Array) -> tuple[Array, Array]:
            own = None if weights is None else weights[run], _within(edges, bounds)
            return self._trellis.forward_backward(self.scores, bounds, marginals, *own)

        log_partitions, pairs = zip(*self._each_run(work), strict=True)
        return np.concatenate(log_partitions), marginals, sum(pairs[1:], pairs[0])

    def run_probabilities(self, runs: Runs) -> RunProbabilities:
        found = RunProbabilities(runs)
        self.log_z_and_marginals = self.marginals(None, found.edges)[:2]
        require_paths(self.log_z_and_marginals[0])
        found.finish(self.log_z_and_marginals[1])
        return found

    def expectations(self, f: Function) -> Array:
        if f.ngrams is None:
            return super().expectations(f)
        means = sums(
            self.run_probabilities(f.ngrams).means, np.searchsorted(f.ngrams.starts, self.bounds)
        )
        return np.asarray(means + super().expectations(f._replace(ngrams=None)))

    def covariances(self, f: Function, g: Function) -> Array:
        plain = f.edges is g.edges is None and not self.layout.positional
        if plain and self.links.min() > self.links.max() - WIDEST_TRANSITIONS:
            parts = self._each_run(
                lambda _, b: covariances(self._trellis, self.scores, b, f.nodes, g.nodes)
            )
            if np.isfinite(results := np.concatenate(parts)).all():
                return results
        return super().covariances(self._centred(f), self._centred(g))

    def _centred(self, f: Function) -> Function:
        """A token's mean adds the same to every path, and would only cost digits."""
        means = np.einsum("ij,ij->i", self.log_z_and_marginals[1], f.nodes)
        return f._replace(nodes=f.nodes - means[:, None])

    def tilts_at_once(self, f: Function, g: Function) -> int:
        roomy = np.diff(self.bounds).max(initial=0) * self.layout.labels <= _MOST_CELLS_IN_LANES
        return LANES if roomy and not self.layout.positional and f.edges is g.edges is None else 1

    def tilted_means(self, f: Function, g: Function, tilts: Array) -> tuple[Array, Array]:
        found = self._in_lanes(f, g, tilts, np.empty((0, *tilts.shape)))
        if found is None:
            return super().tilted_means(f, g, tilts)
        return found[0], np.zeros(self.size)

    def tilted_gradient(
        self, f: Function, g: Function, tilts: Array, shares: Array
    ) -> tuple[Array, Array]:
        found = self._in_lanes(f, g, tilts, shares)
        return super().tilted_gradient(f, g, tilts, shares) if found is None else found[1:]

    def _in_lanes(
        self, f: Function, g: Function, tilts: Array, shares: Array
    ) -> tuple[Array, Array, Array] | None:
        """None if the lanes do not apply, or if some sequence is beyond their range."""
        if self.tilts_at_once(f, g) == 1:
            return None
        counted, count = Counted(f.nodes, f.ngrams or NO_RUNS, g.nodes), tilts.shape[1]
        score_gradient, parts = np.zeros(self.scores.shape if len(shares) else (0, 0)), []
        for first in range(0, count, LANES):
            own_tilts, own_shares = (_lanes_from(each, first) for each in (tilts, shares))
            inputs = self._trellis, self.scores, self.bounds, counted, own_tilts, own_shares
            parts.append(tilted_pass(*inputs, score_gradient))
        means = np.concatenate([part[0] for part in parts], axis=-1)[..., :count]
        if not np.isfinite(means).all():
            return None
        return means, score_gradient, np.sum([part[1] for part in parts], axis=0)

    def first_order(self, f: Function, shares: Array | None) -> tuple[Array, Gradients]:
        if f.ngrams is not None:
            nodes, edges = self.run_probabilities(f.ngrams).linearised()
            f = Function(f.nodes + nodes, f.edges, None, edges)
        if self.layout.positional:
            return self._first_order_on_graphs(f, shares)
        score_gradient = np.empty(self.scores.shape if shares is not None else (0, 0))

        def work(run: slice, bounds: Array) -> tuple[Array, Array]:
            function = f.nodes, f.edges, _within(f.single_edges or NO_EDGES, bounds)
            own = np.empty((0, 2)) if shares is None else shares[run]
            return first_order(self._trellis, self.scores, bounds, function, own, score_gradient)

        parts, pairs = zip(*self._each_run(work), strict=True)
        means, by_link = np.concatenate(parts), sum(pairs[1:], pairs[0])
        if len(again := np.flatnonzero(np.isnan(means))):
            require_paths(self.log_z_and_marginals[0])
            rest, rows, link_rows = self.take(again, self.n_jobs)
            own = None if shares is None else shares[again]
            means[again], gradients = rest._first_order_on_graphs(f.take(rows, link_rows), own)
            if gradients is not None:
                score_gradient[rows], by_link = gradients[0], by_link + gradients[1]
        return means, None if shares is None else (score_gradient, by_link)

    def best(self) -> Paths:
        if self.layout.positional:
            return super().best()
        steps = np.empty(len(self.scores), np.int64)
        found = self._each_run(lambda _, bounds: self._trellis.viterbi(self.scores, bounds, steps))
        require_paths(scores := np.concatenate(found))
        steps += np.arange(len(steps)) * self.layout.labels
        return Paths(steps, self.bounds, scores, np.arange(self.size + 1))

    def by_position(self, links: Array) -> Array:
        """A fresh (tokens, K, K) copy of something shaped like the links."""
        shape = (len(self.scores), self.layout.labels, self.layout.labels)
        return np.broadcast_to(links.reshape(-1, *shape[1:]), shape).copy()

    def from_positions(self, tables: Array) -> Array:
        """A gradient by position, as one shaped like the links."""
        tables = tables.reshape(len(self.scores), self.layout.labels, self.layout.labels)
        return tables.reshape(self.links.shape) if self.layout.positional else tables.sum(axis=0)

    def _first_order_on_graphs(self, f: Function, shares: Array | None) -> tuple[Array, Gradients]:
        if f.single_edges is None:
            return super().first_order(f, shares)
        labels = self.layout.labels
        links = self.by_position(np.zeros(self.links.shape) if f.edges is None else f.edges)
        np.add.at(links, f.single_edges[:3], f.single_edges.values)
        transitions = self.by_position(self.links).reshape(-1, labels)
        spread = Batch(
            self.scores, transitions, ChainLayout(self.bounds, labels, True), self.n_jobs
        )
        means, gradients = spread.first_order(Function(f.nodes, links.reshape(-1, labels)), shares)
        return means, gradients and (gradients[0], self.from_positions(gradients[1]))

    def _each_run(self, function: Callable[[slice, Array], T]) -> list[T]:
        def work(run: tuple[int, int]) -> T:
            return function(slice(*run), self.bounds[run[0] : run[1] + 1])

        with Workers(self.n_jobs) as workers:
            return workers.map(work, self.shards(4 * CELLS_PER_SHARD))


def _lanes_from(array: Array, first: int) -> Array:
    """One vector's worth of the last axis, filled out with zeros."""
    lanes = np.zeros((*array.shape[:-1], LANES))
    lanes[..., : array.shape[-1] - first] = array[..., first : first + LANES]
    return lanes


def _within(edges: Edges, bounds: Array) -> Edges:
    if not len(edges.tokens):
        return edges
    first, last = np.searchsorted(edges.tokens, (bounds[0], bounds[-1]))
    return Edges(*(part[first:last] for part in edges))


def _finite_maxima(matrix: Array) -> Array:
    maxima = matrix.max(axis=1, keepdims=True)
    return np.where(maxima > -np.inf, maxima, 0)
