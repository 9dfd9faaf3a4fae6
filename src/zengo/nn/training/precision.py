"""Choosing whether a network is trained in mixed precision."""

from contextlib import suppress

import torch
from llvmlite.binding import get_host_cpu_features
from torch import nn

#: A network with fewer weights spends longer converting to bfloat16 than its products save.
_FEWEST_WEIGHTS_FOR_BFLOAT16 = 500_000


def uses_bfloat16(precision: str, network: nn.Module, device: torch.device) -> bool:
    """Return whether to multiply in bfloat16. With "auto", that is wherever it is faster."""
    if precision != "auto":
        return precision == "bfloat16"
    is_large = _multiplied_weights(network) > _FEWEST_WEIGHTS_FOR_BFLOAT16
    return device.type == "cpu" and is_large and _has_native_bfloat16()


def _multiplied_weights(network: nn.Module) -> int:
    """Return the number of weights outside embeddings, whose rows are only looked up."""
    layers = [layer for layer in network.modules() if not isinstance(layer, nn.Embedding)]
    return sum(weight.numel() for layer in layers for weight in layer.parameters(recurse=False))


def _has_native_bfloat16() -> bool:
    with suppress(RuntimeError):  # LLVM cannot ask every kind of processor.
        return bool(get_host_cpu_features().get("avx512bf16"))
    return False
