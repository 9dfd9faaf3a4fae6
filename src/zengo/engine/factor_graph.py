"""`FactorGraph`: the distribution over discrete variables that share factors, loops and all."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import checked_indices
from zengo.base.arrays import Array, bounds_of, join_bounds
from zengo.base.checks import checked_count, checked_fraction, checked_non_negative
from zengo.base.errors import InputError
from zengo.engine.adapter import Adapter, FunctionLike, StepsLike, checked_values
from zengo.engine.approximation import Approximation
from zengo.engine.batches.factor_batch import FactorBatch, FactorLayout
from zengo.engine.factors.belief_propagation import Settings
from zengo.engine.factors.checks import CheckedFactors, checked_factors, checked_sizes
from zengo.engine.factors.tables import Tables
from zengo.engine.functions import AdditiveFunction
from zengo.engine.paths import NO_EDGE, Path, PathIndices, Paths
from zengo.engine.results import BatchGradient, Gradient
from zengo.engine.structure import Structure

#: The bytes that an exact query may take, unless the user allows more.
DEFAULT_MEMORY_LIMIT = 2**31


class FactorGraph(Structure[float, Path]):
    """The distribution over the assignments of discrete variables, under any factors.

    An assignment x has a probability that is proportional to the exponential of its score::

        Σ table[x[variables[0]], x[variables[1]], ...]    over the factors (variables, table)

    A score of -inf forbids. Every query is exact, and in float64. Its time and memory are linear
    in the number of variables, but exponential in the graph's `width`.

    The queries are those of `Chain`. A *path* is an assignment, whose `steps` are the variables'
    values. An *additive function* is a list with an array for each factor, shaped like its table,
    in which a number stands for a whole table. A gradient's `factors` is such a list too. Of
    assignments that tie, `best` always gives the same, but not always the lowest.

    Parameters
    ----------
    sizes : array-like of shape (n_variables,)
        The number of values of each variable.
    factors : iterable of (tuple of int, array-like)
        Each factor's variables, and its table of log weights, which has an axis for each of them.
        The tables are copied.
    memory_limit : int, default=2**31
        The most bytes that an exact query may take. One that needs more raises `TooWideError`
        before it starts, and `approximate` still works.

    Examples
    --------
    Three variables in a ring tend to agree, and the first tends to be 1.

    >>> import numpy as np
    >>> import zengo
    >>> agree = np.eye(2)
    >>> factors = [((0,), [0, 1]), ((0, 1), agree), ((1, 2), agree), ((2, 0), agree)]
    >>> graph = zengo.FactorGraph([2, 2, 2], factors)
    >>> graph.best().steps.tolist()
    [1, 1, 1]
    >>> graph.marginals()[2].round(2).tolist()
    [0.36, 0.64]

    On a ring, it cannot be that just one pair disagrees.

    >>> disagreements = [0, 1 - agree, 1 - agree, 1 - agree]
    >>> graph.distribution(disagreements).round(2).tolist()
    [0.71, 0.0, 0.29]
    """

    _adapter: "FactorAdapter"

    def __init__(
        self,
        sizes: ArrayLike,
        factors: Iterable[tuple[Sequence[int], ArrayLike]],
        *,
        memory_limit: int = DEFAULT_MEMORY_LIMIT,
    ) -> None:
        sizes = checked_sizes(sizes)
        memory_limit = checked_count("memory_limit", memory_limit)
        self._adapter = FactorAdapter(sizes, checked_factors(factors, sizes), memory_limit)

    @property
    def width(self) -> int:
        """The most variables that a message depends on, in the elimination order that was found.

        It is 1 for a tree, 2 for a ring, and the shorter side for a grid. For a graph that is far
        too wide, it is only as much as was seen before the search gave up.
        """
        return self._adapter.batch.layout.elimination.width

    def marginals(self) -> list[Array]:  # type: ignore[override]
        """Return each variable's distribution.

        Returns
        -------
        marginals : list of ndarray
            An array of probabilities for each variable.
        """
        return self._adapter.by_variable(super().marginals())

    def factor_marginals(self) -> list[Array]:
        """Return the joint distribution of each factor's variables.

        Returns
        -------
        marginals : list of ndarray
            Shaped like the tables.
        """
        return self._adapter.by_factor(super().marginals())

    def approximate(
        self, max_iterations: int = 1000, tolerance: float = 1e-8, damping: float = 0.0
    ) -> Approximation:
        """Run loopy belief propagation, which takes a graph of any width.

        Parameters
        ----------
        max_iterations : int, default=1000
            The most sweeps over the factors.
        tolerance : float, default=1e-8
            It has converged once no log message changes by more than this in a sweep.
        damping : float, default=0.0
            The share of each old message to keep. If the messages oscillate, try 0.5.

        Returns
        -------
        approximation : Approximation
            Its estimates, and whether they `converged`.
        """
        settings = Settings(
            checked_count("max_iterations", max_iterations),
            checked_non_negative("tolerance", tolerance),
            checked_fraction("damping", damping),
        )
        return Approximation(self._adapter, settings)


class FactorAdapter(Adapter):
    """The adapter of a `FactorGraph`.

    After the user's factors, its batch has a table of zeros for each variable, whose marginals are
    that variable's. The last variable is a dummy with one value, for the junction tree's root.
    """

    batch: FactorBatch

    def __init__(self, sizes: Array, given: CheckedFactors, memory_limit: int) -> None:
        n_variables = len(sizes) + 1
        self.factors = Tables.of(
            np.append(sizes, 1),
            join_bounds([given.scope_bounds, np.arange(n_variables + 1)]),
            np.append(given.variables, np.arange(n_variables)),
        )
        self._shapes = given.shapes
        self._n_given_entries = len(given.scores)
        scores = self._padded(given.scores)
        layout = FactorLayout(self.factors, memory_limit)
        batch = FactorBatch(scores[:, None], np.zeros((1, 1)), layout, n_jobs=1)
        super().__init__(batch, is_batched=False, score_shape=scores.shape)

    def by_factor(self, by_entry: Array) -> list[Array]:
        """Return the user's factors' entries, as arrays that are shaped like their tables."""
        extents = pairwise(self.factors.entry_bounds[: len(self._shapes) + 1].tolist())
        return [
            by_entry[first:stop].reshape(shape)
            for (first, stop), shape in zip(extents, self._shapes, strict=True)
        ]

    def by_variable(self, by_entry: Array) -> list[Array]:
        """Return the entries of each variable's own table."""
        extents = pairwise(self._variable_bounds.tolist())
        return [by_entry[first:stop] for first, stop in extents]

    def function(self, f: FunctionLike, name: str = "f") -> AdditiveFunction:
        tables: Any = f if isinstance(f, Iterable) else [f] * len(self._shapes)
        tables = [0 if table is None else table for table in tables]
        if len(tables) != len(self._shapes):
            raise InputError(
                f"{name} needs an array for each of the {len(self._shapes)} factors, but has "
                f"{len(tables)}"
            )
        scores = self.by_factor(self.batch.scores[:, 0])
        values = [
            checked_values(f"{name}[{number}]", table, its_scores).ravel()
            for number, (table, its_scores) in enumerate(zip(tables, scores, strict=True))
        ]
        return AdditiveFunction(self._padded(np.concatenate([[], *values]))[:, None])

    def path_indices(self, path: StepsLike) -> PathIndices:
        sizes = self.factors.sizes[:-1]
        [steps] = self._steps_by_structure(path)
        values = checked_indices("path", steps, sizes.max(initial=1))
        if len(values) != len(sizes):
            raise InputError(f"the path has {len(values)} steps for {len(sizes)} variables")
        if (values >= sizes).any():
            variable = np.argmax(values >= sizes)
            raise InputError(
                f"path[{variable}] is {values[variable]}, outside 0 to {sizes[variable] - 1}"
            )
        entries = self.factors.entries_used(np.append(values, 0))
        return PathIndices(entries, np.full(len(entries), NO_EDGE), bounds_of([len(entries)]))

    def require_same_paths(self, other: Adapter | None) -> None:
        if not (
            isinstance(other, FactorAdapter)
            and all(map(np.array_equal, self.factors, other.factors))
        ):
            raise InputError("the other graph must have the same variables in the same factors")

    def gradient(self, gradient: BatchGradient) -> Gradient:
        by_entry = gradient.nodes[: self._n_given_entries, 0]
        return Gradient(by_entry, factors=self.by_factor(by_entry))

    @property
    def _variable_bounds(self) -> Array:
        return self.factors.entry_bounds[len(self._shapes) : -1]

    def _padded(self, given: Array) -> Array:
        """Return values for the user's factors' entries, followed by 0 for the others."""
        return np.pad(given, (0, self.factors.entry_bounds[-1] - len(given)))

    def _steps(self, paths: Paths) -> Array:
        first_entries = np.tile(self._variable_bounds[:-1], len(paths.scores))
        return np.asarray(paths.arcs - first_entries)
