"""The Triton kernels against the CPU's: on a GPU if there is one, else in Triton's interpreter."""

import math
import os
import subprocess
import sys

import pytest
import torch
from torch.testing import assert_close

from tests.support.crf_layer import IOB2, random_layer, with_gradients
from zengo import InputError, NoPathError

triton = pytest.importorskip("triton")

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
# The interpreter must be chosen before Triton is imported, so it needs a process of its own.
runs_kernels = pytest.mark.skipif(DEVICE == "cpu" and not INTERPRETED, reason="run in a subprocess")


def twins(labels):
    """Return two layers with the same scores, one on each backend."""
    on_cpu = random_layer(labels)
    on_gpu = random_layer(labels, backend="triton")
    on_gpu.load_state_dict(on_cpu.state_dict())
    return on_cpu, on_gpu.to(DEVICE)


@runs_kernels
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("labels", [1, 3, 17, IOB2])
@pytest.mark.parametrize("scale", [0, 1, 1000])
def test_kernels_equal_the_cpus(labels, scale):
    torch.manual_seed(0)
    on_cpu, on_gpu = twins(labels)
    mask = torch.rand(4, 7) < torch.tensor([[1], [0.6], [0.2], [0]])
    emissions = (torch.randn(4, 7, on_cpu.num_tags) * scale).masked_fill(~mask[..., None], math.nan)
    emissions[0, 2, 1:] = -math.inf
    tags = torch.zeros(4, 7).long()
    samples = on_cpu.sample(emissions / 1000, 1, mask)
    tags[mask] = torch.tensor([tag for [(path, _)] in samples for tag in path])
    is_gold = tags[..., None] == torch.arange(on_cpu.num_tags)
    partial = is_gold | (torch.rand(emissions.shape) < 0.3)
    for gold in (tags, partial):
        results = []
        for crf, device in ((on_cpu, "cpu"), (on_gpu, DEVICE)):
            scores = emissions.to(device).requires_grad_()
            weights = torch.arange(1, 5, device=device)
            value = crf(scores, gold.to(device), mask.to(device), "none") * weights
            results.append(with_gradients(value, crf, scores))
        assert_close(*results, rtol=1e-4, atol=1e-3, check_device=False)
    assert on_gpu.decode(emissions.to(DEVICE), mask.to(DEVICE)) == on_cpu.decode(emissions, mask)


@runs_kernels
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_kernels_share_the_cpus_ties_errors_and_second_derivatives():
    on_cpu, on_gpu = twins(3)
    emissions = torch.randn(1, 3, 3)
    tags = torch.tensor([[0, 2, 1]])
    results = []
    for crf, device in ((on_cpu, "cpu"), (on_gpu, DEVICE)):
        scores = emissions.to(device).requires_grad_()
        [slope] = torch.autograd.grad(crf(scores, tags.to(device)), scores, create_graph=True)
        results.append(with_gradients(slope**2, crf, scores))
    assert_close(*results, rtol=1e-4, atol=1e-5, check_device=False)
    emissions = emissions.detach().to(DEVICE)
    tags = tags.to(DEVICE)
    with pytest.raises(InputError, match="the tag 3"):
        on_gpu(emissions, tags + 1)
    with pytest.raises(InputError, match="NaN"):
        on_gpu.decode(emissions * math.nan)
    with pytest.raises(NoPathError):
        on_gpu.decode(emissions - math.inf)
    for parameter in on_gpu.parameters():
        torch.nn.init.zeros_(parameter)
    assert on_gpu.decode(0 * emissions) == [[0, 0, 0]]


@pytest.mark.skipif(INTERPRETED, reason="this is the subprocess")
def test_the_interpreter_passes_the_tests_of_the_kernels():
    command = [
        sys.executable,
        "-m",
        "pytest",
        __file__,
        "-k",
        "test_kernels",
        "-p",
        "no:cacheprovider",
    ]
    done = subprocess.run(
        command, env=os.environ | {"TRITON_INTERPRET": "1"}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert "skipped" not in done.stdout


@pytest.mark.skipif(INTERPRETED, reason="the interpreter does not compile")
@pytest.mark.parametrize("name", ["forward", "backward", "viterbi"])
@pytest.mark.parametrize("block", [16, 128])
def test_they_compile_for_a_real_gpu(name, block):
    from triton.backends.compiler import GPUTarget

    from zengo.nn.crf import gpu_kernels

    kernel = getattr(gpu_kernels, name)
    types = {"mask": "*i1", "log_partitions": "*fp64", "back_pointers": "*i32", "best_tags": "*i32"}
    types |= {"length": "i32", "n_tags": "i32", "BLOCK": "constexpr"}
    signature = {argument: types.get(argument, "*fp32") for argument in kernel.arg_names}
    source = triton.compiler.ASTSource(kernel, signature, {"BLOCK": block})
    compiled = triton.compile(
        source, GPUTarget("cuda", 80, 32), {"num_warps": 8 if block > 64 else 1}
    )
    assert compiled.asm["cubin"].startswith(b"\x7fELF")
