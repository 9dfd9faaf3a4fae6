"""The optimiser, against PyTorch's own AdamW and its clipping."""

import copy
import math

import torch
from torch import nn
from torch.testing import assert_close

from zengo.nn.training.adam import Adam


def test_it_equals_adamw_on_clipped_gradients_with_a_lower_rate_for_pretrained_weights():
    torch.manual_seed(0)
    ours = nn.ModuleDict({"pretrained": nn.Linear(3, 4), "head": nn.Linear(4, 2)})
    theirs = copy.deepcopy(ours)
    optimiser = Adam(ours)
    groups = [
        {"params": theirs["pretrained"].parameters(), "lr": 0.004},
        {"params": theirs["head"].parameters(), "lr": 0.1},
    ]
    reference = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.05)
    for scale in (100, 0.01, 1):  # Only some of these gradients are clipped.
        inputs = torch.randn(5, 3)
        for network in (ours, theirs):
            outputs = network["head"](network["pretrained"](inputs))
            (scale * outputs.square().mean()).backward()
        assert optimiser.step(0.1)
        nn.utils.clip_grad_norm_(theirs.parameters(), 1)
        reference.step()
        reference.zero_grad()
        assert_close(ours.state_dict(), theirs.state_dict())


def test_a_gradient_that_is_not_finite_is_dropped():
    network = nn.Linear(3, 1)
    before = copy.deepcopy(network.state_dict())
    (math.inf * network(torch.ones(3))).backward()
    assert not Adam(network).step(0.1)
    assert_close(network.state_dict(), before)
    assert network.weight.grad is None
