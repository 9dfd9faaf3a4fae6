"""Choosing a device, and reporting in plain words what goes wrong on one."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.base.errors import InputError

#: PyTorch has a class for running out of memory on some devices, and on others only these words.
_OUT_OF_MEMORY_WORDS = "DefaultCPUAllocator", "bad_alloc", "out of memory"


def checked_device(name: str) -> torch.device:
    """Return the device of this name, having checked that it can compute."""
    try:
        torch.zeros(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:
        first_line = str(error).splitlines()[0]
        first_sentence = first_line.split(". ")[0]
        raise InputError(f"the device {name!r} cannot be used: {first_sentence}") from None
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
        has_the_words = any(words in str(error) for words in _OUT_OF_MEMORY_WORDS)
        if not (has_the_words or isinstance(error, torch.OutOfMemoryError)):
            raise
        raise MemoryError(
            "the network ran out of memory; a smaller batch, beam or network needs less"
        ) from error
