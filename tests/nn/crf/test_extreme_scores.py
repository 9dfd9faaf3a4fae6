"""The CRF layer on scores that are infinite, NaN or in half precision."""

import math

import pytest
import torch
from torch.testing import assert_close

from tests.support.crf_layer import random_batch, random_layer, with_gradients, zero_layer
from zengo import InputError, NoPathError


def test_forbidden_scores_have_finite_gradients():
    crf = zero_layer()
    tags = torch.tensor([[0, 0]])
    emissions = torch.tensor([[[0, 0], [0, -math.inf]]], requires_grad=True)
    value, gradient, *_ = with_gradients(crf(emissions, tags), crf, emissions)
    assert_close(
        (value, gradient), (torch.tensor(-math.log(2)), torch.tensor([[[0.5, -0.5], [0, 0]]]))
    )
    crf.start_transitions.data[1] = crf.transitions.data[0, 1] = -math.inf
    emissions = torch.zeros(1, 2, 2, requires_grad=True)
    assert not any(part.any() for part in with_gradients(crf(emissions, tags), crf, emissions))
    assert crf(emissions, 1 - tags) == -math.inf


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("level", [0, 200])
def test_half_precision_does_not_lose_the_sum(dtype, level):
    crf = zero_layer().to(dtype)
    emissions = torch.full((1, 512, 2), level, dtype=dtype, requires_grad=True)
    value, gradient, *_ = with_gradients(crf(emissions, torch.zeros(1, 512).long()), crf, emissions)
    assert value.item() == pytest.approx(-354.891, abs=1e-3)
    assert_close(gradient, torch.tensor([0.5, -0.5], dtype=dtype).expand(1, 512, 2))


def test_autocast_and_overflow():
    features, tags, mask = random_batch()
    crf = random_layer()
    linear = torch.nn.Linear(5, 5)
    with torch.autocast("cpu", torch.bfloat16):
        emissions = linear(features)
        value = crf(emissions, tags, mask)
    assert_close(value, crf(emissions.float(), tags, mask))
    value.backward()
    assert linear.weight.grad.isfinite().all()
    value, gradient, *_ = with_gradients(crf(features * math.inf, tags, mask), crf, features)
    assert value.isnan()
    assert gradient[mask].isnan().all()
    with pytest.raises(InputError, match="sequence 0, position 0: a score is NaN"):
        crf.decode(features * math.nan)


def test_end_scores_can_forbid_a_tag_or_every_path():
    crf = zero_layer()
    crf.end_transitions.data[1] = -math.inf
    assert crf.decode(torch.eye(2)[None]) == [[0, 0]]
    crf.end_transitions.data[0] = -math.inf
    for query in (crf.decode, crf.entropy, lambda scores: crf(scores, torch.tensor([[0, 0]]))):
        with pytest.raises(NoPathError):
            query(torch.eye(2)[None])
