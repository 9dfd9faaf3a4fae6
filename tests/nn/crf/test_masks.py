"""Masks and ignored tags: whatever they leave out is never read."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

import zengo
from tests.support.crf_layer import random_layer, with_gradients, zero_layer
from zengo import InputError


@given(st.integers(0, 2**31), st.integers(0, 6), st.sampled_from([1, 100, 1e6]))
@settings(max_examples=60)
def test_any_mask_equals_the_batch_with_those_tokens_removed(seed, length, scale):
    torch.manual_seed(seed)
    crf = random_layer(3)
    mask = torch.rand(3, length) < 0.6
    emissions = torch.randn(3, length, 3) * scale
    emissions = emissions.masked_fill(~mask[..., None], math.nan).requires_grad_()
    tags = torch.randint(3, mask.shape).masked_fill(~mask, -100)

    value, gradient, *_ = with_gradients(crf(emissions, tags, mask, "none"), crf, emissions)
    assert_close(crf(emissions, tags, reduction="none"), value)
    assert not gradient[~mask].any()
    marginals = crf.marginals(emissions, mask)
    assert ((marginals >= 0) & (marginals <= 1)).all()

    start, end, transitions = (parameter.detach().numpy() for parameter in crf.parameters())
    for sequence, is_token in enumerate(mask):
        chain = zengo.Chain(emissions[sequence, is_token].detach(), transitions, None, start, end)
        log_probability = chain.log_prob(tags[sequence, is_token].numpy())
        assert value[sequence] <= 0
        assert value[sequence].item() == pytest.approx(log_probability, abs=1e-5 * scale)
        assert crf.decode(emissions, mask)[sequence] == chain.best().steps.tolist()
        expected = torch.tensor(chain.marginals()).float()
        assert_close(marginals[sequence, is_token], expected, atol=1e-4, rtol=0)


def test_the_neighbours_of_a_hole_are_joined():
    crf = zero_layer()
    crf.transitions.data[1, 0] = 5
    value = crf(torch.zeros(1, 3, 2), torch.tensor([[0, 1, 0]]), torch.tensor([[1, 0, 1]]))
    assert value.item() == pytest.approx(-5.020, abs=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.uint8, torch.int64, torch.float32, torch.bfloat16]
)
def test_left_padding_with_any_kind_of_mask(dtype):
    value = zero_layer()(
        torch.zeros(1, 2, 2), torch.tensor([[7, 0]]), torch.tensor([[0, 1]], dtype=dtype)
    )
    assert value.item() == pytest.approx(-math.log(2))


@pytest.mark.parametrize("tag", [-1, 2])
def test_a_tag_out_of_range_is_named_with_its_place(tag):
    with pytest.raises(InputError, match=f"sequence 0, position 2: the tag {tag}"):
        zero_layer()(torch.zeros(1, 3, 2), torch.tensor([[0, -100, tag]]))


def test_what_is_masked_is_never_read():
    crf = zero_layer()
    mask = torch.tensor([[0, 1, 1], [0, 0, 0]])
    emissions = torch.tensor([[[math.nan, 9], [0, 50], [50, 0]]] * 2)
    values = crf(emissions, torch.tensor([[-100, 1, 0]] * 2), mask, "none")
    assert values.tolist() == pytest.approx([0, 0], abs=1e-6)
    assert crf.decode(emissions, mask) == [[1, 0], []]
