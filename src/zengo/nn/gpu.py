"""The log likelihood and the best paths by the Triton kernels, on the tensors' own device."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from zengo.base.arrays import bounds_of, pieces
from zengo.base.errors import InputError
from zengo.engine import require_paths
from zengo.nn.autograd import Stage, differentiable
from zengo.nn.likelihood import Likelihood, read_tags
from zengo.nn.packed import Packed, as_array

if find_spec("triton") is None:
    raise ImportError("the triton backend needs Triton: pip install triton")

from zengo.nn import gpu_kernels

MOST_TAGS = 128


def log_likelihood(
    parameters: Sequence[Tensor], tags: Tensor, live: Tensor, scheme: bool
) -> Tensor:
    """log Z(allowed paths) - log Z, both from one launch over the batch taken twice."""
    emissions, start, end, transitions = _prepared(parameters)
    count, labels = len(emissions), emissions.size(2)
    allowed = (
        tags if tags.dim() == 3 else tags[..., None] == torch.arange(labels, device=tags.device)
    )
    doubled = torch.cat([emissions.masked_fill(~allowed, -torch.inf), emissions])
    twice = live.repeat(2, 1)
    alphas, totals = torch.empty_like(doubled), doubled.new_empty(2 * count, dtype=torch.float64)
    _launch(gpu_kernels.forward, doubled, start, end, transitions, twice, alphas, totals)
    each = totals[:count] - totals[count:]

    def on_cpu() -> Likelihood:
        return Likelihood(*read_tags(parameters, tags, as_array(live)), scheme)

    if not each.isfinite().all():  # A bad tag, NaN or no path: the CPU's rules say what follows.
        return differentiable(on_cpu().stages, parameters)

    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        shapes = (
            doubled.shape,
            (2 * count, labels),
            (2 * count, labels),
            (2 * count, labels, labels),
        )
        results = [doubled.new_zeros(shape) for shape in shapes]
        _launch(gpu_kernels.backward, doubled, end, transitions, twice, alphas, *results)
        by_emission, *by_link = ((x[:count] - x[count:]).movedim(0, -1) * upstream for x in results)
        return by_emission.movedim(-1, 0), *(x.sum(-1) for x in by_link)

    stages: list[Stage] = [
        lambda: (each.clamp(max=0).float(),),
        gradient,
        lambda *given: on_cpu().curvature(*given),
    ]
    return differentiable(stages, parameters)


def best_paths(parameters: Sequence[Tensor], live: Tensor) -> list[list[int]]:
    prepared, live = _prepared(parameters), live.contiguous()
    emissions = prepared[0]
    pointers, steps = (
        emissions.new_empty(shape, dtype=torch.int32) for shape in (emissions.shape, live.shape)
    )
    peaks = emissions.new_empty(len(live))
    _launch(gpu_kernels.viterbi, *prepared, live, pointers, steps, peaks)
    if not torch.stack([(x < torch.inf).all() for x in (emissions[live], *prepared[1:])]).all():
        Packed(parameters, as_array(live)).require_usable()
    require_paths(as_array(peaks))
    return pieces(steps[live].tolist(), bounds_of(as_array(live.sum(1))))


def _prepared(parameters: Sequence[Tensor]) -> list[Tensor]:
    if parameters[0].size(2) > MOST_TAGS or any(p.dtype == torch.float64 for p in parameters):
        raise InputError(f"the triton backend takes up to {MOST_TAGS} tags, in float32 or less")
    return [p.detach().float().contiguous() for p in parameters]


def _launch(kernel: Any, emissions: Tensor, *others: Tensor) -> None:
    count, length, labels = emissions.shape
    block = max(1 << (labels - 1).bit_length(), 2)
    device: AbstractContextManager[Any] = nullcontext()
    if emissions.is_cuda:
        device = torch.cuda.device(emissions.device)
    with device:
        kernel[(count,)](
            emissions, *others, length, labels, block, num_warps=min(max(block**2 // 1024, 1), 8)
        )
