"""The log likelihood and the best paths by the Triton kernels, on the tensors' own device."""

from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import Any

import torch
from torch import Tensor

from zengo.base.arrays import bounds_of, split_list
from zengo.base.errors import InputError
from zengo.engine import require_paths
from zengo.nn.crf.autograd import differentiable
from zengo.nn.crf.likelihood import Likelihood
from zengo.nn.crf.potentials import Potentials, as_array
from zengo.nn.crf.stacked_batch import StackedBatch

if find_spec("triton") is None:
    raise ImportError("the triton backend needs Triton: pip install triton")

from zengo.nn.crf import gpu_kernels

#: A kernel keeps the whole transition matrix in its registers.
MOST_TAGS = 128
#: Each of a warp's 32 threads holds 32 entries of that matrix, until the warps run out.
_ENTRIES_PER_WARP = 1024
_MOST_WARPS = 8
_SMALLEST_BLOCK = 2


def log_likelihoods(
    potentials: Potentials, tags: Tensor, mask: Tensor, has_constraints: bool
) -> Tensor:
    """Return each sequence's log likelihood, which is log Z(allowed paths) - log Z(all paths).

    Both come from one launch over a doubled batch. Its first half allows only the given tags.
    """
    emissions, start, end, transitions = _for_kernels(potentials)
    batch_size, _, n_tags = emissions.shape
    is_partial = tags.dim() == 3
    allowed = tags if is_partial else tags[..., None] == torch.arange(n_tags, device=tags.device)
    doubled = torch.cat([emissions.masked_fill(~allowed, -torch.inf), emissions])
    doubled_mask = mask.repeat(2, 1)
    alphas = torch.empty_like(doubled)
    log_partitions = doubled.new_empty(len(doubled), dtype=torch.float64)
    _launch(
        gpu_kernels.forward, doubled, start, end, transitions, doubled_mask, alphas, log_partitions
    )
    values = log_partitions[:batch_size] - log_partitions[batch_size:]

    def on_cpu() -> Likelihood:
        return Likelihood(potentials, tags, as_array(mask), has_constraints)

    if not values.isfinite().all():  # A bad tag, NaN or no path: the CPU's rules say what follows.
        return differentiable(on_cpu().derivatives, potentials)

    def value() -> tuple[Tensor]:
        return (values.clamp(max=0).float(),)

    def gradient(upstream: Tensor) -> tuple[Tensor, ...]:
        marginals = doubled.new_zeros(doubled.shape)
        first_marginals = doubled.new_zeros(len(doubled), n_tags)
        last_marginals = doubled.new_zeros(len(doubled), n_tags)
        edge_marginals = doubled.new_zeros(len(doubled), n_tags, n_tags)
        results = marginals, first_marginals, last_marginals, edge_marginals
        _launch(gpu_kernels.backward, doubled, end, transitions, doubled_mask, alphas, *results)

        def weighted_difference(counts: Tensor) -> Tensor:
            """Return the observed less the expected counts, with the batch as the last axis."""
            return (counts[:batch_size] - counts[batch_size:]).movedim(0, -1) * upstream

        return (
            weighted_difference(marginals).movedim(-1, 0),
            weighted_difference(first_marginals).sum(-1),
            weighted_difference(last_marginals).sum(-1),
            weighted_difference(edge_marginals).sum(-1),
        )

    def hessian_vector(upstream: Tensor, *direction: Tensor) -> tuple[Tensor, ...]:
        return on_cpu().hessian_vector(upstream, *direction)

    return differentiable((value, gradient, hessian_vector), potentials)


def best_paths(potentials: Potentials, mask: Tensor) -> list[list[int]]:
    """Return the best tags of each sequence's unmasked positions."""
    emissions, start, end, transitions = _for_kernels(potentials)
    mask = mask.contiguous()
    back_pointers = emissions.new_empty(emissions.shape, dtype=torch.int32)
    tags = emissions.new_empty(mask.shape, dtype=torch.int32)
    path_scores = emissions.new_empty(len(mask))
    results = back_pointers, tags, path_scores
    _launch(gpu_kernels.viterbi, emissions, start, end, transitions, mask, *results)

    all_scores = emissions[mask], start, end, transitions
    is_valid = torch.stack([(scores < torch.inf).all() for scores in all_scores])
    if not is_valid.all():  # The CPU's check says where the fault is.
        StackedBatch(potentials, as_array(mask)).require_valid_scores()
    require_paths(as_array(path_scores))
    lengths = as_array(mask.sum(1))
    return split_list(tags[mask].tolist(), bounds_of(lengths))


def _for_kernels(potentials: Potentials) -> Potentials:
    """Return the potentials as the kernels read them, which is contiguous and in float32."""
    if potentials.emissions.size(2) > MOST_TAGS or potentials.working_dtype() == torch.float64:
        raise InputError(f"the triton backend takes up to {MOST_TAGS} tags, in float32 or less")
    return Potentials(*(tensor.detach().float().contiguous() for tensor in potentials))


def _launch(kernel: Any, emissions: Tensor, *other_tensors: Tensor) -> None:
    """Run a kernel with one program for each sequence."""
    batch_size, length, n_tags = emissions.shape
    next_power_of_two = 1 << (n_tags - 1).bit_length()
    block = max(next_power_of_two, _SMALLEST_BLOCK)
    n_warps = min(max(block**2 // _ENTRIES_PER_WARP, 1), _MOST_WARPS)
    device: AbstractContextManager[Any] = nullcontext()
    if emissions.is_cuda:
        device = torch.cuda.device(emissions.device)
    with device:
        kernel[(batch_size,)](emissions, *other_tensors, length, n_tags, block, num_warps=n_warps)
