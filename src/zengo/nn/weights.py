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

Network = TypeVar("Network", bound=nn.Module)
MOST_WEIGHTS = 2_000_000_000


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
    with seeded(seed):
        return build()


def restored(
    build: Callable[[], Network], arrays: Mapping[str, Array], prefix: str = "network"
) -> Network:
    """Shapes are compared first, so a file cannot ask for more memory than it fills."""
    tensors = tensors_in(arrays, prefix)
    require(_shapes(build) == {name: x.shape or (1,) for name, x in tensors.items()}, prefix)
    with seeded(0):
        network = build()
    network.load_state_dict(tensors)
    return network.eval()


def _shapes(build: Callable[[], nn.Module]) -> dict[str, torch.Size]:
    with torch.device("meta"):
        return {name: x.shape or torch.Size([1]) for name, x in build().state_dict().items()}


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    in_use = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
    with torch.random.fork_rng(in_use):
        torch.manual_seed(seed)
        yield


def checked_device(name: str) -> torch.device:
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"the device {name!r} cannot be used: {cause}") from None
    return torch.device(name)


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """PyTorch's own number of threads stands unless one is asked for."""
    before = torch.get_num_threads()
    if n_jobs is None:
        yield
        return
    torch.set_num_threads(thread_count(n_jobs))
    try:
        yield
    finally:
        torch.set_num_threads(before)
