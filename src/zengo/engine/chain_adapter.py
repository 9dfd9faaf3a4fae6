"""The adapters of chains, whose batches have the start and end scores within their scores."""

from typing import Any, NamedTuple

import numpy as np

from zengo.base.array_checks import checked_indices
from zengo.base.arrays import Array, segment_ends
from zengo.base.errors import InputError
from zengo.engine.adapter import Adapter, StepsLike
from zengo.engine.batches.chain_batch import ChainBatch, TokenBatch
from zengo.engine.paths import Path, PathIndices, Paths
from zengo.engine.results import BatchGradient, Gradient


class ChainArguments(NamedTuple):
    """What a user built a chain from, besides its scores. A gradient has the same."""

    transition_shape: tuple[int, ...]
    has_start: bool = False
    has_end: bool = False


class TokenAdapter(Adapter):
    """What the adapters of a chain and of a constrained chain share."""

    batch: TokenBatch

    def __init__(self, batch: TokenBatch, is_batched: bool, arguments: ChainArguments) -> None:
        super().__init__(batch, is_batched, batch.scores.shape)
        self.arguments = arguments

    def stacked_labels(self, path: Any) -> Array:
        """Return each token's label, from a path, a path for each sequence or labels so stacked."""
        if isinstance(path, Path):
            path = path.steps
        elif self.is_batched and len(path) and (isinstance(path[0], Path) or np.ndim(path[0])):
            path = self._concatenated(path)
        labels = checked_indices("path", path, self.batch.n_labels)
        n_tokens = len(self.batch.scores)
        if len(labels) != n_tokens:
            raise InputError(f"the path has {len(labels)} steps for {n_tokens} tokens")
        return labels

    def path_indices(self, path: StepsLike) -> PathIndices:
        return self.batch.path_indices(self.stacked_labels(path))

    def _require_same_shapes(self, other: "TokenAdapter | None") -> None:
        if not (
            other is not None
            and self.arguments.transition_shape == other.arguments.transition_shape
            and np.array_equal(self.batch.bounds, other.batch.bounds)
        ):
            raise InputError("the other chain must have the same lengths and shapes")

    def gradient(self, gradient: BatchGradient) -> Gradient:
        first_tokens, last_tokens = segment_ends(self.batch.bounds)
        return Gradient(
            scores=gradient.nodes,
            transitions=gradient.edges.reshape(self.arguments.transition_shape),
            start=gradient.nodes[first_tokens].sum(axis=0) if self.arguments.has_start else None,
            end=gradient.nodes[last_tokens].sum(axis=0) if self.arguments.has_end else None,
        )

    def _as_edge_scores(self, values: Array) -> Array:
        shape = self.arguments.transition_shape
        if values.shape not in (shape, shape[-2:]):  # One table may stand for every token's.
            raise InputError(f"a function on transitions needs shape {shape}, not {values.shape}")
        return np.broadcast_to(values, shape).reshape(self.batch.edge_scores.shape)

    def _steps(self, paths: Paths) -> Array:
        return self.batch.labels_of(paths)

    def _concatenated(self, paths: Any) -> Array:
        """Return the steps of a path for each sequence, end to end."""
        steps = self._steps_by_structure(paths)
        if [len(each) for each in steps] != np.diff(self.batch.bounds).tolist():
            raise InputError("the paths' lengths differ from the sequences' lengths")
        # An empty list would count as floats, and turn the labels into floats too.
        filled = [each for each in steps if len(each)]
        return np.concatenate(filled) if filled else np.empty(0, np.int64)


class ChainAdapter(TokenAdapter):
    """The adapter of a `Chain`."""

    batch: ChainBatch

    def require_same_paths(self, other: Adapter | None) -> None:
        if isinstance(other, TokenAdapter) and not isinstance(other, ChainAdapter):
            raise InputError("the other chain must not be constrained, as this one is not")
        self._require_same_shapes(other if isinstance(other, ChainAdapter) else None)
