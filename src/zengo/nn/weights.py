"""A network's weights as a model file's arrays, and where and how a network runs."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import require
from zengo.base.shards import thread_count
from zengo.nn.openmp import team_of
from zengo.nn.randomness import SeededWeights

Network = TypeVar("Network", bound=nn.Module)
MOST_WEIGHTS = 2_000_000_000
#: PyTorch has a class for running out of memory on some devices, and on others only these words.
_OUT_OF_MEMORY = "DefaultCPUAllocator", "bad_alloc", "out of memory"


def arrays_of(tensors: Mapping[str, Tensor], prefix: str = "network") -> dict[str, Array]:
    return {f"{prefix}.{name}": x.numpy(force=True) for name, x in tensors.items()}


def tensors_in(arrays: Mapping[str, Array], prefix: str = "network") -> dict[str, Tensor]:
    named = {
        k.removeprefix(f"{prefix}."): x for k, x in arrays.items() if k.startswith(f"{prefix}.")
    }
    require(all(np.isfinite(x).all() for x in named.values()), prefix)
    return {name: torch.from_numpy(x) for name, x in named.items()}


def built(build: Callable[[], Network], seed: int) -> Network:
    """A new network. The caller's random numbers are left as they were."""
    if (size := sum(shape.numel() for shape in _shapes(build).values())) > MOST_WEIGHTS:
        raise InputError(f"this network has {size:,} weights; the limit is {MOST_WEIGHTS:,}")
    with SeededWeights(seed):
        return build()


def restored(
    build: Callable[[], Network], arrays: Mapping[str, Array], prefix: str = "network"
) -> Network:
    """Shapes are compared first, so a file cannot ask for more memory than it fills."""
    tensors = tensors_in(arrays, prefix)
    require(_shapes(build) == {name: x.shape or (1,) for name, x in tensors.items()}, prefix)
    with memory_errors(), SeededWeights(0):
        network = build()
    network.load_state_dict(tensors)
    return network.eval()


def _shapes(build: Callable[[], nn.Module]) -> dict[str, torch.Size]:
    with torch.device("meta"):
        return {name: x.shape or torch.Size([1]) for name, x in build().state_dict().items()}


def checked_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"the device {name!r} cannot be used: {cause}") from None
    return torch.device(name)


def require_finite(values: Array) -> Array:
    """Return what a network computed, unless it overflowed, as unbounded units such as ReLU can."""
    if not np.isfinite(values).all():
        raise InputError("the network's activity overflowed")
    return values


@contextmanager
def memory_errors() -> Iterator[None]:
    """Raise `MemoryError` for each of the ways in which PyTorch runs out of memory."""
    try:
        yield
    except RuntimeError as error:
        has_the_words = any(words in str(error) for words in _OUT_OF_MEMORY)
        if not (has_the_words or isinstance(error, torch.OutOfMemoryError)):
            raise
        raise MemoryError(
            "the network ran out of memory; a smaller batch, beam or network needs less"
        ) from error


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Run a network on `n_jobs` threads, or with None on PyTorch's own number of them.

    Running out of memory within this context is a `MemoryError`.
    """
    with team_of(None if n_jobs is None else thread_count(n_jobs)), memory_errors():
        yield
