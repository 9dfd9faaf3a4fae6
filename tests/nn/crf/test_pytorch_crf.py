"""The CRF layer as a replacement for pytorch-crf's: its results, its state and its errors."""

import copy
import pickle

import pytest
import torch
import torchcrf
from torch.testing import assert_close

from tests.support.crf_layer import IOB2, random_batch, random_layer, with_gradients
from zengo.nn import CRF


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean", "token_mean"])
@pytest.mark.parametrize(("size", "length", "n_tags"), [(1, 1, 1), (4, 6, 5), (32, 40, 120)])
def test_it_equals_pytorch_crf(batch_first, reduction, size, length, n_tags):
    inputs = random_batch(size, length, n_tags)
    if not batch_first:
        inputs = [tensor.transpose(0, 1) for tensor in inputs]
    emissions, tags, mask = inputs
    theirs = torchcrf.CRF(n_tags, batch_first)
    ours = CRF(n_tags, batch_first)
    ours.load_state_dict(theirs.state_dict())
    weights = torch.rand(size) if reduction == "none" else 1

    def results(crf):
        return with_gradients(crf(emissions, tags, mask, reduction) * weights, crf, emissions)

    assert_close(results(ours), results(theirs), rtol=1e-4, atol=1e-4)
    assert ours.decode(emissions, mask) == theirs.decode(emissions, mask)


def test_the_same_seed_checkpoint_and_repr():
    states = []
    for make in (torchcrf.CRF, CRF, lambda n: CRF(n, labels=IOB2, save_constraints=False)):
        torch.manual_seed(1)
        states.append(make(5).state_dict())
        assert repr(make(5)) == "CRF(num_tags=5)"
    assert list(states[0]) == list(states[1]) == list(states[2])
    assert_close(states[1], states[0], rtol=0, atol=0)


def test_copies_and_inputs_are_left_alone():
    emissions, tags, mask = random_batch()
    crf = random_layer(IOB2)
    before = emissions.detach().clone()
    for twin in (copy.deepcopy(crf), pickle.loads(pickle.dumps(crf))):
        assert twin.decode(emissions, mask) == crf.decode(emissions, mask)
    random_layer()(emissions, tags).backward()
    assert torch.equal(emissions, before)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: CRF(0), "invalid number of tags: 0"),
        (lambda: CRF(2, labels=["O"]), "2 different names"),
        (lambda: CRF(2, labels=["B-X", "[PAD]"]), "label 1: '.PAD.' is not O or a span label"),
        (lambda: CRF(2).decode(torch.zeros(1, 2)), "emissions must have dimension of 3, got 2"),
        (lambda: CRF(2).decode(torch.zeros(1, 2, 3)), "last dimension of emissions is 2, got 3"),
        (
            lambda: CRF(2).decode(torch.zeros(1, 2, 2), torch.ones(2, 2)),
            "emissions and mask must match",
        ),
        (
            lambda: CRF(2)(torch.zeros(1, 2, 2), torch.ones(2, 2).long()),
            "emissions and tags must match",
        ),
        (lambda: CRF(2)(torch.zeros(1, 2, 2), torch.ones(1, 2)), "tags must be integers"),
        (
            lambda: CRF(2)(torch.zeros(1, 1, 2), torch.ones(1, 1).long(), None, "x"),
            "invalid reduction: x",
        ),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
