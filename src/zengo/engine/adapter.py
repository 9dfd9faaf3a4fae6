"""`Adapter`: the translation between a user's arrays and the batch that answers the queries."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.array_checks import as_floats, checked_numbers
from zengo.base.arrays import Array, split_list
from zengo.base.errors import InputError
from zengo.engine.batches.structure_batch import StructureBatch
from zengo.engine.functions import AdditiveFunction
from zengo.engine.paths import Path, PathIndices, Paths
from zengo.engine.results import BatchGradient, Gradient

#: A number, an array shaped like the scores, or a pair of either and an array for the edges.
FunctionLike = ArrayLike | Sequence[ArrayLike | None]
#: A `Path` or its steps; for a batch, one of those for each structure.
StepsLike = Path | ArrayLike | Sequence[Path | ArrayLike]
#: False for no gradient; True for that of the result (of its sum, for a batch); or weights shaped
#: like the result, for the gradient of that weighted sum.
GradientRequest = bool | ArrayLike


class Adapter(ABC):
    """It checks a query's arguments and lays them out for the batch, and shapes the results.

    Each kind of structure has a subclass, which knows the arrays that built it.

    Attributes
    ----------
    batch : StructureBatch
        What answers the queries.
    is_batched : bool
        Whether the user gave lengths. If not, results have no batch axis.
    score_shape : tuple of int
        The shape of the user's scores.
    """

    def __init__(
        self, batch: StructureBatch, is_batched: bool, score_shape: tuple[int, ...]
    ) -> None:
        self.batch = batch
        self.is_batched = is_batched
        self.score_shape = score_shape

    # Arguments.

    def function(self, f: FunctionLike, name: str = "f") -> AdditiveFunction:
        """Return a user's additive function, checked. On a forbidden score it may be infinite."""
        on_nodes, on_edges = self._split_function(f)
        nodes = checked_values(name, on_nodes, self.batch.scores.reshape(self.score_shape))
        edges = None
        if on_edges is not None:
            edge_values = self._as_edge_scores(np.asarray(on_edges, np.float64))
            edges = checked_values(f"{name}[1]", edge_values, self.batch.edge_scores)
        return AdditiveFunction(nodes.reshape(self.batch.scores.shape), edges)

    def result_weights(
        self, gradient: GradientRequest, shape: tuple[int, ...] = (), count: int | None = None
    ) -> Array | None:
        """Return what each result counts for in the gradient, or None if none is asked for.

        There is a result of this shape for each structure, or else `count` of them. True gives a
        weight of 1 to the last entry of each.
        """
        if count is None:
            count = self.batch.size
        if isinstance(gradient, bool | np.bool_):
            if not gradient:
                return None
            weights = np.zeros((count, math.prod(shape)))
            weights[:, -1] = 1
        else:
            result_shape = (count, *shape) if self.is_batched else shape
            weights = checked_numbers("gradient", gradient, result_shape)
        return weights.reshape(count, *shape)

    @abstractmethod
    def path_indices(self, path: StepsLike) -> PathIndices:
        """Return the scores that a user's path uses, having checked that it is a path."""

    @abstractmethod
    def require_same_paths(self, other: "Adapter | None") -> None:
        """Raise `InputError` unless another structure differs from this only in its scores."""

    # Results.

    def result(self, values: Array, gradient: BatchGradient | None = None) -> Any:
        """Return a batched result as the user expects it, paired with any gradient."""
        value: Array | float
        if self.is_batched:
            value = values
        elif values.ndim > 1:
            value = values[0]
        else:
            value = float(values[0])
        return value if gradient is None else (value, self.gradient(gradient))

    def single_paths(self, paths: Paths) -> Any:
        """Return the one `Path` of each structure: a list of them for a batch."""
        path_list = self._path_list(paths)
        return path_list if self.is_batched else path_list[0]

    def path_lists(self, paths: Paths) -> list[Any]:
        """Return the list of each structure's paths: a list of those for a batch."""
        lists = split_list(self._path_list(paths), paths.structure_bounds)
        return lists if self.is_batched else lists[0]

    @abstractmethod
    def gradient(self, gradient: BatchGradient) -> Gradient:
        """Return the batch's gradient, named and shaped as the user's arrays were."""

    # What the subclasses share and supply.

    def _as_edge_scores(self, values: Array) -> Array:
        """Return values shaped like the user's transitions or connections in the batch's shape.

        Only a structure that has edge scores needs this.
        """
        raise NotImplementedError

    @abstractmethod
    def _steps(self, paths: Paths) -> Array:
        """Return the paths' arcs as the steps that a user sees."""

    def _path_list(self, paths: Paths) -> list[Path]:
        steps = self._steps(paths)
        extents = pairwise(paths.bounds.tolist())
        return [
            Path(steps[first:stop], score)
            for (first, stop), score in zip(extents, paths.scores.tolist(), strict=True)
        ]

    def _steps_by_structure(self, path: Any) -> list[Any]:
        """Return the steps of a user's path for each structure, still unchecked."""
        paths = path if self.is_batched else [path]
        steps = [each.steps if isinstance(each, Path) else each for each in paths]
        if len(steps) != self.batch.size:
            raise InputError(f"there are {len(steps)} paths for {self.batch.size} sequences")
        return steps

    def _split_function(self, f: Any) -> tuple[ArrayLike, ArrayLike | None]:
        """Return a function's values on nodes, and on edges if it is a pair."""
        if isinstance(f, tuple | list) and len(f) == 2:
            first, second = f
            # Otherwise it is one array that happens to have two rows.
            if np.shape(first) == self.score_shape or np.ndim(second) > max(np.ndim(first), 1):
                return first, second
        return f, None


def checked_values(name: str, values: ArrayLike, scores: Array) -> Array:
    """Return finite values shaped like the scores. Those infinite on a score of -inf become 0."""
    array = np.asarray(values, np.float64)
    if array.shape == scores.shape:
        if np.isfinite(array).all():
            return as_floats(array)
        array = np.where(np.isinf(array) & np.isneginf(scores), 0, array)
    return checked_numbers(name, array, scores.shape)
