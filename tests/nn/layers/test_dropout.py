"""Dropout that is locked along a sequence."""

import pytest
import torch

from zengo.nn.layers.dropout import LockedDropout


def test_the_same_units_are_dropped_at_every_position_and_the_mean_stays():
    dropped = LockedDropout(0.25, axis=1)(torch.ones(200, 3, 50))
    assert torch.equal(dropped[:, 0], dropped[:, 2])
    assert not torch.equal(dropped[0], dropped[1])
    assert (dropped == 0).float().mean() == pytest.approx(0.25, abs=0.02)
    assert dropped.mean() == pytest.approx(1, abs=0.03)


def test_nothing_is_dropped_outside_training():
    values = torch.randn(2, 3, 4)
    assert torch.equal(LockedDropout(0.5).eval()(values), values)
