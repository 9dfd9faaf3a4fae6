"""`zengo.nn.CRF` beside pytorch-crf, on ragged batches.

python benchmarks/layer.py [cuda]
"""

import sys

import torch
import torchcrf
from harness import heading, row, seconds, versus

import zengo.nn

SHAPES = (32, 50, 9), (32, 128, 17), (32, 512, 9), (32, 64, 120), (1, 30, 9)


def times(crf, emissions, tags, mask):
    def step():
        crf.zero_grad()
        emissions.grad = None
        (-crf(emissions, tags, mask)).backward()
        if emissions.is_cuda:
            torch.cuda.synchronize()

    with torch.no_grad():
        decoding = seconds(lambda: crf.decode(emissions, mask))
    return seconds(step), decoding


def compare(shape, device):
    batch, length, labels = shape
    lengths = torch.randint(length // 2, length + 1, (batch, 1))
    lengths[0] = length
    emissions = torch.randn(shape, device=device, requires_grad=True)
    inputs = (
        emissions,
        torch.randint(labels, shape[:2]).to(device),
        (torch.arange(length) < lengths).to(device),
    )
    peer = torchcrf.CRF(labels, batch_first=True).to(device)
    theirs = times(peer, *inputs)
    for backend in ("cpu", "triton") if device == "cuda" else ("cpu",):
        crf = zengo.nn.CRF(labels, batch_first=True, backend=backend).to(device)
        crf.load_state_dict(peer.state_dict())
        torch.testing.assert_close(crf(*inputs), peer(*inputs), rtol=1e-4, atol=0)
        ours = times(crf, *inputs)
        row(shape, backend, *versus(theirs[0], ours[0]), *versus(theirs[1], ours[1]))


if __name__ == "__main__":
    torch.manual_seed(0)
    heading(
        *("batch, length, tags", "backend", "loss and gradient: pytorch-crf", "zengo", "ratio"),
        *("decode: pytorch-crf", "zengo", "ratio"),
    )
    for shape in SHAPES:
        compare(shape, sys.argv[1] if len(sys.argv) > 1 else "cpu")
