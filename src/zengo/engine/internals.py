"""What lies under a `Chain` or a `Lattice`, for the packages that build their own queries on it."""

import copy
from typing import TYPE_CHECKING, Protocol, TypeVar

from zengo.base.arrays import Array

if TYPE_CHECKING:
    from zengo.engine.structure import Structure

T_co = TypeVar("T_co", covariant=True)
StructureT = TypeVar("StructureT", bound="Structure")


# These two let a type checker see that a chain's adapter and batch are those of a chain.
class _HasAdapter(Protocol[T_co]):
    @property
    def _adapter(self) -> T_co: ...


class _HasBatch(Protocol[T_co]):
    @property
    def batch(self) -> T_co: ...


def adapter_of(structure: _HasAdapter[T_co]) -> T_co:
    """Return the `Adapter` that checks a structure's arguments and shapes its results."""
    return structure._adapter


def batch_of(structure: _HasAdapter[_HasBatch[T_co]]) -> T_co:
    """Return the batch that answers a structure's queries: for a chain, a `ChainBatch`."""
    return structure._adapter.batch


def with_scores(structure: StructureT, scores: Array, edge_scores: Array) -> StructureT:
    """Return the same structure with other scores, without building or checking it again.

    The arrays are shaped like those of its batch.
    """
    adapter = copy.copy(structure._adapter)
    adapter.batch = adapter.batch.with_scores(scores, edge_scores)
    result = copy.copy(structure)
    result._adapter = adapter
    return result
