"""Making a network with new weights or saved ones, and its weights as a model file's arrays."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.modelfile import require
from zengo.nn.runtime.devices import memory_errors
from zengo.nn.runtime.randomness import SeededWeights

Network = TypeVar("Network", bound=nn.Module)
#: The prefix of a network's arrays in a model file.
NETWORK_PREFIX = "network"
#: These take 8 GB, and training holds six copies.
MOST_WEIGHTS = 2_000_000_000


def is_pretrained(name: str) -> bool:
    """Return whether the weight of this name belongs to a pretrained encoder."""
    return "pretrained." in name


def arrays_of(tensors: Mapping[str, Tensor], prefix: str = NETWORK_PREFIX) -> dict[str, Array]:
    """Return named tensors as arrays for a model file, with the prefix before each name."""
    return {f"{prefix}.{name}": tensor.numpy(force=True) for name, tensor in tensors.items()}


def tensors_in(arrays: Mapping[str, Array], prefix: str = NETWORK_PREFIX) -> dict[str, Tensor]:
    """Return the tensors that `arrays_of` saved under this prefix. All must be finite."""
    tensors = {}
    for name, array in arrays.items():
        if name.startswith(f"{prefix}."):
            require(np.isfinite(array).all(), prefix)
            tensors[name.removeprefix(f"{prefix}.")] = torch.from_numpy(array)
    return tensors


def new_network(build: Callable[[], Network], seed: int) -> Network:
    """Build a network with weights drawn from the seed. The caller's random numbers are unused."""
    n_weights = sum(shape.numel() for shape in _planned_shapes(build).values())
    if n_weights > MOST_WEIGHTS:
        raise InputError(f"this network has {n_weights:,} weights; the limit is {MOST_WEIGHTS:,}")
    with SeededWeights(seed):
        return build()


def load_network(build: Callable[[], Network], arrays: Mapping[str, Array]) -> Network:
    """Build a network with the weights of a model file, ready to predict."""
    tensors = tensors_in(arrays)
    # Shapes are compared first, so that a file cannot ask for more memory than it fills.
    require(_planned_shapes(build) == _saved_shapes(tensors), NETWORK_PREFIX)
    with memory_errors(), SeededWeights(0):
        network = build()
    network.load_state_dict(tensors)
    return network.eval()


def _planned_shapes(build: Callable[[], nn.Module]) -> dict[str, torch.Size]:
    """Return the shapes of a network's weights, without allocating them."""
    with torch.device("meta"):
        return _saved_shapes(build().state_dict())


def _saved_shapes(tensors: Mapping[str, Tensor]) -> dict[str, torch.Size]:
    """Return each tensor's shape in a model file, where a single number has one axis."""
    return {name: tensor.shape or torch.Size([1]) for name, tensor in tensors.items()}
