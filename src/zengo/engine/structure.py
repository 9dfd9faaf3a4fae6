"""`Structure`: the public queries that `Chain`, `Lattice` and `FactorGraph` share.

Each query has its adapter check the arguments, asks the batch, and has the adapter shape the
result. So a new kind of structure needs a `Layout`, an `Adapter` and a constructor, and no query of
its own.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, overload

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_numbers
from zengo.base.arrays import Array
from zengo.base.checks import checked_choice, checked_count
from zengo.base.errors import InputError
from zengo.engine.adapter import Adapter, FunctionLike, GradientRequest, StepsLike
from zengo.engine.batches.distributions import batch_covariances, batch_moments, batch_probabilities
from zengo.engine.batches.information import entropies, kl_divergences, path_log_probabilities
from zengo.engine.moments.tables import check_orders
from zengo.engine.paths import require_paths
from zengo.engine.ratios.expected import RATIO_TOLERANCE, expected_ratios
from zengo.engine.results import BatchGradient, Gradient

# A query's number is a `float` and its path a `Path`; for a batch they are an array and a list.
if TYPE_CHECKING:
    # The defaults let an annotation say just `Chain`. Python has them only from 3.13 on.
    from typing_extensions import TypeVar

    NumberT = TypeVar("NumberT", default=Any)
    PathT = TypeVar("PathT", default=Any)
else:
    from typing import TypeVar

    NumberT = TypeVar("NumberT")
    PathT = TypeVar("PathT")

#: The values of `gradient` that a type checker can tell will give one.
_WithGradient = Literal[True] | Array | Sequence[Any]

#: The largest value of a function whose whole distribution can be asked for.
LARGEST_COUNT = 2**16


class Structure(Generic[NumberT, PathT]):
    """A distribution over paths, in which a path's probability is proportional to exp(its score).

    This is the base class of `Chain`, `Lattice` and `FactorGraph`. If one was built with `lengths`,
    it is a batch: each number that a query returns gains a leading axis, and each path becomes a
    list.

    With no path at all, the log partition is -inf and every other query raises `NoPathError`.
    """

    _adapter: Adapter

    @overload
    def log_partition(self, *, gradient: Literal[False] = False) -> NumberT: ...
    @overload
    def log_partition(self, *, gradient: _WithGradient) -> tuple[NumberT, Gradient]: ...
    @overload
    def log_partition(self, *, gradient: GradientRequest) -> NumberT | tuple[NumberT, Gradient]: ...
    def log_partition(self, *, gradient: GradientRequest = False) -> object:
        """Return the logarithm of the summed weight of all paths.

        Parameters
        ----------
        gradient : bool or array-like, default=False
            Whether to return the gradient too: for a batch, that of the results' sum. Weights
            shaped like the result ask for the gradient of that weighted sum.

        Returns
        -------
        log_partition : float or ndarray of shape (batch_size,)
            It is 0 for an empty sequence, and -inf if there is no path.
        gradient : Gradient
            Returned only if it was asked for.
        """
        adapter = self._adapter
        weights = adapter.result_weights(gradient)
        if weights is None:
            return adapter.result(adapter.batch.log_partitions.copy())
        result = adapter.batch.forward_backward(weights)
        require_paths(result.log_partitions)
        marginals = BatchGradient(result.marginals, result.edge_marginals)
        return adapter.result(result.log_partitions, marginals)

    def marginals(self) -> Array:
        """Return the probability that a path uses each score.

        Returns
        -------
        marginals : ndarray of shape (n_tokens, n_labels) or (n_arcs,)
            Shaped like the scores.
        """
        return self._adapter.batch.release_node_marginals().reshape(self._adapter.score_shape)

    def transition_marginals(self) -> Array | None:
        """Return the expected number of uses of each transition or connection.

        Returns
        -------
        marginals : ndarray or None
            Shaped like the transitions or the connections, so those of a shared matrix are summed
            over all positions and the whole batch. It is None for a structure that has neither.
        """
        _, gradient = self.log_partition(gradient=True)
        return gradient.connections if gradient.transitions is None else gradient.transitions

    def best(self) -> PathT:
        """Return the most probable path.

        On a chain or a lattice, ties go to the lowest step, from the last one backward.

        Returns
        -------
        path : Path or list of Path
            For a batch, one path for each structure.
        """
        path: PathT = self._adapter.single_paths(self._adapter.batch.best())
        return path

    def top(self, k: int) -> list[PathT]:
        """Return the k most probable paths, best first, or all of them if there are fewer.

        Parameters
        ----------
        k : int
            The most paths to return for each structure.

        Returns
        -------
        paths : list of Path, or list of list of Path
            For a batch, one list for each structure.
        """
        return self._adapter.path_lists(self._adapter.batch.top(checked_count("k", k, 1)))

    def sample(self, n: int = 1, seed: int | np.random.Generator | None = None) -> list[PathT]:
        """Return paths that are drawn independently from the distribution.

        Parameters
        ----------
        n : int, default=1
            The number of paths to draw for each structure.
        seed : int, numpy.random.Generator or None, default=None
            The seed of the draws. With None, they differ on each call.

        Returns
        -------
        paths : list of Path, or list of list of Path
            For a batch, one list for each structure.
        """
        paths = self._adapter.batch.sample(checked_count("n", n, 0), np.random.default_rng(seed))
        return self._adapter.path_lists(paths)

    @overload
    def log_prob(self, path: StepsLike, *, gradient: Literal[False] = False) -> NumberT: ...
    @overload
    def log_prob(self, path: StepsLike, *, gradient: _WithGradient) -> tuple[NumberT, Gradient]: ...
    @overload
    def log_prob(
        self, path: StepsLike, *, gradient: GradientRequest
    ) -> NumberT | tuple[NumberT, Gradient]: ...
    def log_prob(self, path: StepsLike, *, gradient: GradientRequest = False) -> object:
        """Return the log probability of a path.

        Parameters
        ----------
        path : Path or array-like of int
            A path, or its steps. A batch takes a list with one for each structure, and a batch of
            chains also takes all the labels in one flat array.
        gradient : bool or array-like, default=False
            Whether to return the gradient too: for a batch, that of the results' sum. Weights
            shaped like the result ask for the gradient of that weighted sum.

        Returns
        -------
        log_prob : float or ndarray of shape (batch_size,)
            It is -inf for a path that uses a forbidden score.
        gradient : Gradient
            Returned only if it was asked for.
        """
        adapter = self._adapter
        indices = adapter.path_indices(path)
        weights = adapter.result_weights(gradient)
        return adapter.result(*path_log_probabilities(adapter.batch, indices, weights))

    @overload
    def entropy(self, *, gradient: Literal[False] = False) -> NumberT: ...
    @overload
    def entropy(self, *, gradient: _WithGradient) -> tuple[NumberT, Gradient]: ...
    @overload
    def entropy(self, *, gradient: GradientRequest) -> NumberT | tuple[NumberT, Gradient]: ...
    def entropy(self, *, gradient: GradientRequest = False) -> object:
        """Return the entropy of the distribution over paths.

        Parameters
        ----------
        gradient : bool or array-like, default=False
            Whether to return the gradient too: for a batch, that of the results' sum. Weights
            shaped like the result ask for the gradient of that weighted sum.

        Returns
        -------
        entropy : float or ndarray of shape (batch_size,)
            In nats.
        gradient : Gradient
            Returned only if it was asked for.
        """
        adapter = self._adapter
        return adapter.result(*entropies(adapter.batch, adapter.result_weights(gradient)))

    @overload
    def kl(self, other: "Structure", *, gradient: Literal[False] = False) -> NumberT: ...
    @overload
    def kl(self, other: "Structure", *, gradient: _WithGradient) -> tuple[NumberT, Gradient]: ...
    @overload
    def kl(
        self, other: "Structure", *, gradient: GradientRequest
    ) -> NumberT | tuple[NumberT, Gradient]: ...
    def kl(self, other: "Structure", *, gradient: GradientRequest = False) -> object:
        """Return the Kullback-Leibler divergence KL(self ‖ other).

        Parameters
        ----------
        other : Chain, Lattice or FactorGraph
            The same structure with other scores.
        gradient : bool or array-like, default=False
            Whether to return the gradient too: for a batch, that of the results' sum. Weights
            shaped like the result ask for the gradient of that weighted sum.

        Returns
        -------
        kl : float or ndarray of shape (batch_size,)
            In nats. It is infinite if `other` forbids a path that this one allows.
        gradient : Gradient
            By this structure's scores, not the other's. Returned only if it was asked for.
        """
        adapter = self._adapter
        adapter.require_same_paths(other._adapter if isinstance(other, Structure) else None)
        weights = adapter.result_weights(gradient)
        return adapter.result(*kl_divergences(adapter.batch, other._adapter.batch, weights))

    @overload
    def expectation(self, f: FunctionLike, *, gradient: Literal[False] = False) -> NumberT: ...
    @overload
    def expectation(
        self, f: FunctionLike, *, gradient: _WithGradient
    ) -> tuple[NumberT, Gradient]: ...
    @overload
    def expectation(
        self, f: FunctionLike, *, gradient: GradientRequest
    ) -> NumberT | tuple[NumberT, Gradient]: ...
    def expectation(self, f: FunctionLike, *, gradient: GradientRequest = False) -> object:
        """Return E[F], the mean of an additive function.

        Parameters
        ----------
        f : float, array-like or pair of array-like
            An additive function: a number, an array shaped like the scores, or a pair of either
            and an array shaped like the transitions or connections. F is its sum along a path.
        gradient : bool or array-like, default=False
            Whether to return the gradient too: for a batch, that of the results' sum. Weights
            shaped like the result ask for the gradient of that weighted sum.

        Returns
        -------
        expectation : float or ndarray of shape (batch_size,)
            The mean.
        gradient : Gradient
            Returned only if it was asked for.
        """
        adapter = self._adapter
        weights = adapter.result_weights(gradient)
        function = adapter.function(f)
        if weights is None:
            return adapter.result(adapter.batch.expectations(function))
        return adapter.result(*adapter.batch.weighted_means(function, weights))

    def hessian_vector(self, f: FunctionLike) -> Gradient:
        """Return the log partition's Hessian times f, which is the gradient of E[F].

        Parameters
        ----------
        f : float, array-like or pair of array-like
            An additive function: a number, an array shaped like the scores, or a pair of either
            and an array shaped like the transitions or connections. F is its sum along a path.

        Returns
        -------
        product : Gradient
            For a batch, the Hessian is that of the log partitions' sum.
        """
        adapter = self._adapter
        return adapter.gradient(adapter.batch.hessian_vector(adapter.function(f)))

    @overload
    def covariance(
        self, f: FunctionLike, g: FunctionLike, *, gradient: Literal[False] = False
    ) -> NumberT: ...
    @overload
    def covariance(
        self, f: FunctionLike, g: FunctionLike, *, gradient: _WithGradient
    ) -> tuple[NumberT, Gradient]: ...
    @overload
    def covariance(
        self, f: FunctionLike, g: FunctionLike, *, gradient: GradientRequest
    ) -> NumberT | tuple[NumberT, Gradient]: ...
    def covariance(
        self, f: FunctionLike, g: FunctionLike, *, gradient: GradientRequest = False
    ) -> object:
        """Return E[(F - E[F]) (G - E[G])], the covariance of two additive functions.

        Parameters
        ----------
        f : float, array-like or pair of array-like
            An additive function: a number, an array shaped like the scores, or a pair of either
            and an array shaped like the transitions or connections. F is its sum along a path.
        g : float, array-like or pair of array-like
            Another, or the same one for its variance.
        gradient : bool or array-like, default=False
            Whether to return the gradient too: for a batch, that of the results' sum. Weights
            shaped like the result ask for the gradient of that weighted sum.

        Returns
        -------
        covariance : float or ndarray of shape (batch_size,)
            The covariance.
        gradient : Gradient
            Returned only if it was asked for.
        """
        adapter = self._adapter
        first = adapter.function(f)
        weights = adapter.result_weights(gradient)
        second = first if g is f else adapter.function(g, "g")
        return adapter.result(*batch_covariances(adapter.batch, first, second, weights))

    @overload
    def moments(
        self,
        f: FunctionLike | Sequence[FunctionLike],
        order: int | Sequence[int],
        central: bool = False,
        method: str = "auto",
        *,
        gradient: Literal[False] = False,
    ) -> Array: ...
    @overload
    def moments(
        self,
        f: FunctionLike | Sequence[FunctionLike],
        order: int | Sequence[int],
        central: bool = False,
        method: str = "auto",
        *,
        gradient: _WithGradient,
    ) -> tuple[Array, Gradient]: ...
    @overload
    def moments(
        self,
        f: FunctionLike | Sequence[FunctionLike],
        order: int | Sequence[int],
        central: bool = False,
        method: str = "auto",
        *,
        gradient: GradientRequest,
    ) -> Array | tuple[Array, Gradient]: ...
    def moments(
        self,
        f: FunctionLike | Sequence[FunctionLike],
        order: int | Sequence[int],
        central: bool = False,
        method: str = "auto",
        *,
        gradient: GradientRequest = False,
    ) -> object:
        """Return the moments E[F^0] to E[F^order], or the mixed moments of several functions.

        Parameters
        ----------
        f : float, array-like, pair of array-like, or list of those
            An additive function, as for `expectation`. With several orders, a list of them.
        order : int or tuple of int
            The highest power of each function. None may be above 1,024, and the table may have up
            to 65,536 entries.
        central : bool, default=False
            Whether each function's mean is subtracted first.
        method : {"auto", "direct", "fft"}, default="auto"
            The direct method is faster at low orders, and the FFT at high ones. Each gives way to
            the other where it would be inaccurate.
        gradient : bool or array-like, default=False
            Whether to return the gradient of the highest moment too: for a batch, of its sum.
            Weights shaped like the result ask for the gradient of that weighted sum.

        Returns
        -------
        moments : ndarray of shape (order + 1,) or (batch_size, order + 1)
            With several functions there is an axis for each: entry [m, n] is E[F^m G^n].
        gradient : Gradient
            Returned only if it was asked for.
        """
        checked_choice("method", method, "auto", "direct", "fft")
        adapter = self._adapter
        f_list: Any = f if np.ndim(order) else [f]
        order_list = np.ravel(order).tolist()
        if len(f_list) != len(order_list) or not order_list:
            raise InputError(f"there are {len(f_list)} functions for {len(order_list)} orders")
        orders = [checked_count("order", each, 0) for each in order_list]
        check_orders(orders)
        weights = adapter.result_weights(gradient, tuple(each + 1 for each in orders))
        functions = [adapter.function(each) for each in f_list]
        result = batch_moments(adapter.batch, functions, orders, central, method, weights)
        return adapter.result(*result)

    @overload
    def distribution(self, f: FunctionLike, *, gradient: Literal[False] = False) -> Array: ...
    @overload
    def distribution(
        self, f: FunctionLike, *, gradient: _WithGradient
    ) -> tuple[Array, Gradient]: ...
    @overload
    def distribution(
        self, f: FunctionLike, *, gradient: GradientRequest
    ) -> Array | tuple[Array, Gradient]: ...
    def distribution(self, f: FunctionLike, *, gradient: GradientRequest = False) -> object:
        """Return P(F = 0), P(F = 1), ..., the exact distribution of a count.

        Parameters
        ----------
        f : float, array-like or pair of array-like
            An additive function, as for `expectation`, whose values are whole numbers from 0 up.
            No path's total may be above 65,536.
        gradient : bool or array-like, default=False
            Whether to return the gradient of the last probability too: for a batch, of its sum.
            Weights shaped like the result ask for the gradient of that weighted sum.

        Returns
        -------
        probabilities : ndarray of shape (largest + 1,) or (batch_size, largest + 1)
            They run up to the largest total that any path has.
        gradient : Gradient
            Returned only if it was asked for.
        """
        adapter = self._adapter
        function = adapter.function(f)
        if function.has_negative_values() or not function.is_whole():
            raise InputError("a distribution needs f to be whole numbers, at least 0")
        largest_values = adapter.batch.largest_values(function)
        largest = int(largest_values.max(initial=0))
        if largest > LARGEST_COUNT:
            raise InputError(f"F can reach {largest:,}, past the limit of {LARGEST_COUNT:,}")
        weights = adapter.result_weights(gradient, (largest + 1,))
        result = batch_probabilities(adapter.batch, function, largest_values, weights)
        return adapter.result(*result)

    @overload
    def expected_ratio(
        self,
        f: FunctionLike,
        g: FunctionLike,
        offset: ArrayLike = 0.0,
        method: str = "auto",
        *,
        tolerance: float = RATIO_TOLERANCE,
        order: int | None = None,
        gradient: Literal[False] = False,
    ) -> NumberT: ...
    @overload
    def expected_ratio(
        self,
        f: FunctionLike,
        g: FunctionLike,
        offset: ArrayLike = 0.0,
        method: str = "auto",
        *,
        tolerance: float = RATIO_TOLERANCE,
        order: int | None = None,
        gradient: _WithGradient,
    ) -> tuple[NumberT, Gradient]: ...
    @overload
    def expected_ratio(
        self,
        f: FunctionLike,
        g: FunctionLike,
        offset: ArrayLike = 0.0,
        method: str = "auto",
        *,
        tolerance: float = RATIO_TOLERANCE,
        order: int | None = None,
        gradient: GradientRequest,
    ) -> NumberT | tuple[NumberT, Gradient]: ...
    def expected_ratio(
        self,
        f: FunctionLike,
        g: FunctionLike,
        offset: ArrayLike = 0.0,
        method: str = "auto",
        *,
        tolerance: float = RATIO_TOLERANCE,
        order: int | None = None,
        gradient: GradientRequest = False,
    ) -> object:
        """Return E[F / (G + offset)], the mean ratio of two additive functions.

        Parameters
        ----------
        f : float, array-like or pair of array-like
            An additive function: a number, an array shaped like the scores, or a pair of either
            and an array shaped like the transitions or connections. F is its sum along a path.
        g : float, array-like or pair of array-like
            Another. G + offset must be above 0 on every path.
        offset : float or array-like of shape (batch_size,), default=0.0
            What is added to the denominator.
        method : {"auto", "taylor", "quadrature"}, default="auto"
            A Taylor series in mixed moments, or Gauss quadrature, which "auto" chooses.
        tolerance : float, default=1e-13
            The largest error allowed, rounding aside, as a share of the largest absolute ratio on
            any path. If it cannot be met, `InputError` is raised.
        order : int or None, default=None
            With a named method, this fixes the series' last term or the number of nodes, and the
            error is not checked.
        gradient : bool or array-like, default=False
            Whether to return the gradient too: for a batch, that of the results' sum. Weights
            shaped like the result ask for the gradient of that weighted sum.

        Returns
        -------
        ratio : float or ndarray of shape (batch_size,)
            The mean ratio.
        gradient : Gradient
            Returned only if it was asked for.
        """
        adapter = self._adapter
        offsets = checked_numbers("offset", offset, (adapter.batch.size,))
        numerator = adapter.function(f)
        denominator = adapter.function(g, "g")
        weights = adapter.result_weights(gradient)
        result = expected_ratios(
            adapter.batch, numerator, denominator, offsets, weights, method, tolerance, order
        )
        return adapter.result(*result)
