"""Layers and batches for the tests of `zengo.nn.CRF`. All are batch first."""

import torch

from zengo.nn import CRF

IOB2 = ["O", "B-X", "I-X", "B-Y", "I-Y"]


def random_batch(size=4, length=6, n_tags=5, dtype=torch.float32):
    """Return emissions, tags and a mask for sequences of random lengths."""
    torch.manual_seed(0)
    emissions = torch.randn(size, length, n_tags, dtype=dtype, requires_grad=True)
    mask = torch.arange(length) < torch.randint(1, length + 1, (size, 1))
    tags = torch.randint(n_tags, (size, length))
    return emissions, tags, mask


def random_layer(labels=5, dtype=torch.float32, **options):
    """Return a layer with large random scores. `labels` is their names, or just their number."""
    if isinstance(labels, list):
        crf = CRF(len(labels), batch_first=True, labels=labels, **options)
    else:
        crf = CRF(labels, batch_first=True, **options)
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    return crf.to(dtype)


def zero_layer():
    """Return a layer of two tags whose scores are all 0."""
    crf = CRF(2, batch_first=True)
    for parameter in crf.parameters():
        torch.nn.init.zeros_(parameter)
    return crf


def with_gradients(value, crf, emissions):
    """Return a value, and then the gradient of its sum by the emissions and by each parameter."""
    inputs = [emissions, *crf.parameters()]
    return value, *torch.autograd.grad(value.sum(), inputs, materialize_grads=True)
