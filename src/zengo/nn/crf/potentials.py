"""The tensors that define a batch of CRFs, and the reading of tensors as arrays."""

from typing import NamedTuple

import torch
from torch import Tensor

from zengo.base.arrays import Array

#: A token with this tag is masked. PyTorch's own losses ignore the same number.
IGNORED_TAG = -100


class Potentials(NamedTuple):
    """The log potentials of a batch of chains, with -inf for what is forbidden.

    A gradient by them, or a direction in which they move, has the same four tensors.
    """

    emissions: Tensor  # (batch, length, n_tags)
    start: Tensor  # (n_tags,)
    end: Tensor  # (n_tags,)
    transitions: Tensor  # (n_tags, n_tags), from the row's tag to the column's.

    def working_dtype(self) -> torch.dtype:
        """Return float32 or float64, since half precision is too coarse for a sequence's sums."""
        has_float64 = any(tensor.dtype == torch.float64 for tensor in self)
        return torch.float64 if has_float64 else torch.float32


def as_array(tensor: Tensor, dtype: torch.dtype | None = None) -> Array:
    """Return a tensor's values. They are converted on the CPU, since Apple's GPUs lack float64."""
    if dtype not in (None, tensor.dtype):
        tensor = tensor.cpu().to(dtype)
    return tensor.numpy(force=True)
