"""The queries that `Chain` and `Lattice` share."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import as_floats, checked_numbers
from zengo.base.arrays import Array, pieces, sums
from zengo.base.checks import checked_choice, checked_count
from zengo.base.errors import InputError
from zengo.engine import moments
from zengo.engine.batch import Batch, Function
from zengo.engine.checks import require_paths
from zengo.engine.layout import Piece
from zengo.engine.moments import Gradients
from zengo.engine.paths import Path, Paths
from zengo.engine.posterior import Posterior
from zengo.engine.ratios import TOLERANCE, expected_ratios

LARGEST_COUNT = 2**16

#: True for the gradient of the result (of its sum, for a batch), or weights shaped like the
#: result for the gradient of that weighted sum.
GradientRequest = bool | ArrayLike
Wanted = bool | ArrayLike


class Gradient(NamedTuple):
    """Shaped like the arrays that built the structure; None for those it was not given."""

    scores: Array
    transitions: Array | None = None
    start: Array | None = None
    end: Array | None = None
    connections: Array | None = None


class Route(NamedTuple):
    """A path for each structure: its flat score indices, and the flat link index into each."""

    nodes: Array
    links: Array  # -1 at a path's first step.
    bounds: Array


class Structure(ABC):
    """A distribution over paths. An additive function is an array shaped like the scores, or a
    pair of that and an array shaped like the transitions or connections. With `gradient`, a query
    gives `(value, Gradient)`."""

    batch: Batch
    batched: bool
    _shape: tuple[int, ...]

    def log_partition(self, *, gradient: Wanted = False) -> Any:
        """The log of the summed weight of all paths: 0 if empty, -inf if there is no path."""
        if (weights := self.weights(gradient)) is None:
            return self.answer(self.batch.log_z_and_marginals[0].copy(), None)
        log_partitions, score_gradient, by_link = self.batch.marginals(weights)
        require_paths(log_partitions)
        return self.answer(log_partitions, (score_gradient, by_link))

    def marginals(self) -> Array:
        """The probability that a path uses each score."""
        # The caller will own the array, so one that was kept for other queries is given up.
        kept = vars(self.batch).pop("log_z_and_marginals", None)
        log_partitions, marginals, *_ = kept or self.batch.marginals(None)
        require_paths(log_partitions)
        return marginals.reshape(self._shape)

    def transition_marginals(self) -> Any:
        """The expected uses of each transition or connection, summed where a matrix is shared."""
        gradient = self.log_partition(gradient=True)[1]
        return gradient.connections if gradient.transitions is None else gradient.transitions

    def best(self) -> Any:
        """The most probable `Path`. Ties go to the lowest step, from the last one backward."""
        paths = self._paths(self.batch.best())
        return paths if self.batched else paths[0]

    def top(self, k: int) -> Any:
        """The k most probable paths, best first, or all of them if there are fewer."""
        return self._lists(self.batch.top(checked_count("k", k, 1)))

    def sample(self, n: int = 1, seed: int | np.random.Generator | None = None) -> Any:
        """n paths, drawn independently."""
        return self._lists(self.batch.sample(checked_count("n", n, 0), np.random.default_rng(seed)))

    def log_prob(self, path: Any, *, gradient: Wanted = False) -> Any:
        """The log probability of a `Path` or its steps; for a batch, of one for each."""
        route, batch, weights = self._route(path), self.batch.levelled(), self.weights(gradient)
        log_partitions, score_gradient, by_link = batch.marginals(
            None if weights is None else -weights
        )
        require_paths(log_partitions)
        linked = route.links >= 0
        gains = batch.scores.ravel()[route.nodes]
        gains[linked] += batch.links.ravel()[route.links[linked]]
        values = np.minimum(sums(gains, route.bounds) - log_partitions, 0)
        if weights is None:
            return self.answer(values, None)
        by_step = np.repeat(weights, np.diff(route.bounds))
        score_gradient.reshape(-1)[route.nodes] += by_step
        np.add.at(by_link.reshape(-1), route.links[linked], by_step[linked])
        return self.answer(values, (score_gradient, by_link))

    def entropy(self, *, gradient: Wanted = False) -> Any:
        """In nats."""
        batch = self.batch.levelled()
        surprise = _where_likely(batch, -batch.scores, -batch.links)
        means, gradients = batch.first_order(surprise, _shares(self.weights(gradient)))
        return self.answer(np.maximum(batch.log_z_and_marginals[0] + means, 0), gradients)

    def kl(self, other: Self, *, gradient: Wanted = False) -> Any:
        """KL(self ‖ other), for the same structure with other scores. The gradient is self's."""
        ours, theirs = self.batch.levelled(), self._comparable(other).levelled()
        require_paths(theirs.log_z_and_marginals[0])
        closed = Function(1.0 * np.isneginf(theirs.scores), 1.0 * np.isneginf(theirs.links))
        gaps = _gaps(ours.scores, theirs.scores), _gaps(ours.links, theirs.links)
        weights = self.weights(gradient)
        means, gradients = ours.first_order(_where_likely(ours, *gaps), _shares(weights))
        values = np.maximum(means - ours.log_z_and_marginals[0] + theirs.log_z_and_marginals[0], 0)
        if any(part.any() for part in closed.parts()):
            values[ours.extremes(closed)[1] > 0] = np.inf
        if weights is not None and np.isinf(values).any():
            raise InputError("the KL divergence is infinite, so it has no gradient")
        return self.answer(values, gradients)

    def expectation(self, f: Any, *, gradient: Wanted = False) -> Any:
        """E[F]"""
        if (weights := self.weights(gradient)) is None:
            return self.answer(self.batch.expectations(self.function(f)), None)
        return self.answer(*self.batch.first_order(self.function(f), _shares(weights)))

    def hessian_vector(self, f: Any) -> Gradient:
        """The log partition's Hessian times f, which is the gradient of E[F]."""
        return self.gradient(*self.batch.hessian_product(self.function(f)))

    def covariance(self, f: Any, g: Any, *, gradient: Wanted = False) -> Any:
        """E[(F - E[F]) (G - E[G])]"""
        first, weights = self.function(f), self.weights(gradient)
        second = first if g is f else self.function(g, "g")
        if second.edges is not None:
            first, second = second, first
        if weights is None and second.edges is None:
            return self.answer(self.batch.covariances(first, second), None)
        corner = None if weights is None else np.multiply.outer(weights, [[0.0, 0.0], [0.0, 1.0]])
        table, gradients = self._moments([first, second], [1, 1], True, "direct", corner)
        return self.answer(table[:, 1, 1], gradients)

    def moments(
        self,
        f: Any,
        order: int | Sequence[int],
        central: bool = False,
        method: str = "auto",
        *,
        gradient: Wanted = False,
    ) -> Any:
        """E[F^0] to E[F^order]; for a list of functions and a tuple of orders, the table of mixed
        moments. Methods are "direct" and "fft". `gradient=True` means the highest moment's."""
        checked_choice("method", method, "auto", "direct", "fft")
        given, wanted = f if np.ndim(order) else [f], np.ravel(order).tolist()
        if len(given) != len(wanted) or not wanted:
            raise InputError(f"there are {len(given)} functions for {len(wanted)} orders")
        moments.check_orders(orders := [checked_count("order", n, 0) for n in wanted])
        weights = self.weights(gradient, tuple(n + 1 for n in orders))
        functions = [self.function(each) for each in given]
        return self.answer(*self._moments(functions, orders, central, method, weights))

    def distribution(self, f: Any, *, gradient: Wanted = False) -> Any:
        """P(F = 0), P(F = 1), ... up to the largest possible F, for whole numbers f >= 0.
        `gradient=True` means the last probability's."""
        function = self.function(f)
        if function.is_negative_somewhere() or not function.is_whole():
            raise InputError("a distribution needs f to be whole numbers, at least 0")
        highest = self.batch.extremes(function)[1]
        if (largest := int(highest.max(initial=0))) > LARGEST_COUNT:
            raise InputError(f"F can reach {largest:,}, past the limit of {LARGEST_COUNT:,}")
        weights = self.weights(gradient, (largest + 1,))

        def work(piece: Piece, posterior: Posterior) -> tuple[Array, Gradients]:
            reach = int(highest[piece.structures].max(initial=0))
            own = None if weights is None else weights[piece.structures, : reach + 1]
            table, gradients = moments.distribution(
                posterior, self.batch.terms(piece, [function]), reach, own
            )
            return np.pad(table, ((0, 0), (0, largest - reach))), gradients

        return self.answer(*self.batch.collect(work))

    def expected_ratio(
        self,
        f: Any,
        g: Any,
        offset: ArrayLike = 0.0,
        method: str = "auto",
        *,
        tolerance: float = TOLERANCE,
        order: int | None = None,
        gradient: Wanted = False,
    ) -> Any:
        """E[F / (G + offset)], where G + offset > 0 on every path, by "taylor" or "quadrature".

        The error is at most `tolerance` times the largest |F / (G + offset)|, rounding aside, or
        an error is raised. `order` instead fixes the last term or the number of nodes.
        """
        offsets = checked_numbers("offset", offset, (self.batch.size,))
        functions, weights = (self.function(f), self.function(g, "g")), self.weights(gradient)
        return self.answer(
            *expected_ratios(self.batch, *functions, offsets, weights, method, tolerance, order)
        )

    def function(self, f: Any, name: str = "f") -> Function:
        """A user's additive function, checked. Its values on forbidden scores do not count."""
        nodes, links = f if _is_pair(f, self._shape) else (f, None)
        nodes = _live_values(name, nodes, self.batch.scores.reshape(self._shape))
        if links is not None:
            links = _live_values(f"{name}[1]", self._links_in(links), self.batch.links)
        return Function(nodes.reshape(self.batch.scores.shape), links)

    def weights(
        self, gradient: Wanted, shape: tuple[int, ...] = (), count: int | None = None
    ) -> Array | None:
        """What each result counts for in the gradient. There is one of this shape for each
        structure, or `count` of them."""
        count = self.batch.size if count is None else count
        if isinstance(gradient, bool | np.bool_):
            if not gradient:
                return None
            weights = np.zeros((count, math.prod(shape)))
            weights[:, -1] = 1
            return weights.reshape(count, *shape)
        given = checked_numbers("gradient", gradient, (count,) * self.batched + shape)
        return given.reshape(count, *shape)

    def answer(self, values: Array, gradients: Gradients) -> Any:
        """Batched results in the form that the caller built the structure in."""
        value = values if self.batched else values[0] if values.ndim > 1 else float(values[0])
        return value if gradients is None else (value, self.gradient(*gradients))

    def _moments(
        self,
        functions: list[Function],
        orders: list[int],
        central: bool,
        method: str,
        weights: Array | None,
    ) -> tuple[Array, Gradients]:
        def work(piece: Piece, posterior: Posterior) -> tuple[Array, Gradients]:
            own = None if weights is None else weights[piece.structures]
            return moments.moments(
                posterior, self.batch.terms(piece, functions), orders, central, method, own
            )

        if not self.batch.size:
            nothing = None if weights is None else self.batch.marginals(np.empty(0))[1:]
            return np.empty((0, *(n + 1 for n in orders))), nothing
        return self.batch.collect(work)

    def _paths(self, paths: Paths) -> list[Path]:
        steps, spans = self._steps(paths), pairwise(paths.bounds.tolist())
        return [
            Path(steps[a:b], score)
            for (a, b), score in zip(spans, paths.scores.tolist(), strict=True)
        ]

    def _lists(self, paths: Paths) -> Any:
        lists = pieces(self._paths(paths), paths.owned)
        return lists if self.batched else lists[0]

    def _each_path(self, path: Any) -> list[Any]:
        each = [
            one.steps if isinstance(one, Path) else one
            for one in (path if self.batched else [path])
        ]
        if len(each) != self.batch.size:
            raise InputError(f"there are {len(each)} paths for {self.batch.size} sequences")
        return each

    @abstractmethod
    def gradient(self, score_gradient: Array, by_link: Array) -> Gradient:
        """The batch's gradients, named and shaped as the caller's arrays were."""

    @abstractmethod
    def _links_in(self, links: ArrayLike) -> Array:
        """An array shaped like the caller's transitions or connections, as the batch's links."""

    @abstractmethod
    def _steps(self, paths: Paths) -> Array: ...

    @abstractmethod
    def _route(self, path: Any) -> Route: ...

    @abstractmethod
    def _comparable(self, other: Self) -> Batch:
        """The other's batch, if it has the same paths as this one."""


def _shares(weights: Array | None) -> Array | None:
    return None if weights is None else np.stack([np.zeros(len(weights)), weights], axis=1)


def _gaps(ours: Array, theirs: Array) -> Array:
    return np.subtract(ours, theirs, out=np.zeros(ours.shape), where=theirs > -np.inf)


def _is_pair(f: Any, shape: tuple[int, ...]) -> bool:
    """Two arrays, or a number and an array; not one array that happens to have two rows."""
    if not (isinstance(f, tuple | list) and len(f) == 2):
        return False
    return np.shape(f[0]) == shape or np.ndim(f[1]) > max(np.ndim(f[0]), 1)


def _live_values(name: str, values: ArrayLike, scores: Array) -> Array:
    array = np.asarray(values, np.float64)
    if array.shape == scores.shape:
        if np.isfinite(array).all():
            return as_floats(array)
        array = np.where(np.isinf(array) & np.isneginf(scores), 0, array)
    return checked_numbers(name, array, scores.shape)


def _where_likely(batch: Batch, nodes: Array, links: Array) -> Function:
    """Scores as a function. Those that never occur may be infinite or huge, and become 0."""
    log_partitions, on_nodes, on_links = batch.marginals(np.ones(batch.size))
    batch.log_z_and_marginals = log_partitions, on_nodes
    return Function(np.where(on_nodes > 0, nodes, 0), np.where(on_links > 0, links, 0))
