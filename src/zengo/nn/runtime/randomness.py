"""Seeded random numbers for networks, kept apart from the generator that all threads share."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

#: What layers call to draw their first weights, besides the functions of `torch.nn.init`.
_RANDOM_FUNCTIONS = Tensor.uniform_, Tensor.normal_, torch.rand, torch.randn


class SeededWeights(TorchFunctionMode):
    """Within this context, the layers that this thread makes draw their weights from the seed."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._generator = torch.Generator(torch.get_default_device()).manual_seed(seed)

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        # The functions of `torch.nn.init` always name their generator.
        is_random = "generator" in kwargs or func in _RANDOM_FUNCTIONS
        if is_random and kwargs.get("generator") is None:
            kwargs = kwargs | {"generator": self._generator}
        return func(*args, **kwargs)


_shared_generator_lock = threading.RLock()


@contextmanager
def shared_generator_seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed PyTorch's shared generator within this context.

    This is for layers that can be given no generator of their own, such as a pretrained encoder's
    dropout. Threads take turns, and each puts back the state that it found.
    """
    if device.type == "cpu":
        get_state = torch.get_rng_state
        set_state = torch.set_rng_state
    else:
        backend = torch.get_device_module(device)
        get_state = partial(backend.get_rng_state, device)
        set_state = partial(backend.set_rng_state, device=device)
    with _shared_generator_lock:
        previous_state = get_state()
        set_state(torch.Generator(device).manual_seed(seed).get_state())
        try:
            yield
        finally:
            set_state(previous_state)


def _renew_lock() -> None:
    """Replace the lock in a forked child, since a thread that the child lacks may hold it."""
    global _shared_generator_lock
    _shared_generator_lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_renew_lock)
