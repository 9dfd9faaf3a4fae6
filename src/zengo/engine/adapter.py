"""The way from a `Chain` or a `Lattice` to what lies under it."""

import copy
from typing import Any, TypeVar, overload

from zengo.base.arrays import Array
from zengo.engine.batch import Batch
from zengo.engine.chain import Chain
from zengo.engine.chain_batch import ChainBatch
from zengo.engine.structure import Structure

S = TypeVar("S", bound=Structure)


@overload
def batch_of(structure: Chain) -> ChainBatch: ...
@overload
def batch_of(structure: Structure) -> Batch: ...
def batch_of(structure: Structure) -> Batch:
    return structure.batch


def with_scores(structure: S, scores: Array, edge_scores: Array) -> S:
    result = copy.copy(structure)
    result.batch = structure.batch.rescored(scores, edge_scores)
    return result


class Adapter:
    def __init__(self, structure: Any) -> None:
        self.batch, self.is_batched = structure.batch, structure.batched
        self.function, self.result_weights = structure.function, structure.weights
        self.result, self._structure = structure.answer, structure

    def stacked_labels(self, path: Any) -> Any:
        return self._structure.stacked_labels(path)


def adapter_of(structure: Structure) -> Adapter:
    return Adapter(structure)
