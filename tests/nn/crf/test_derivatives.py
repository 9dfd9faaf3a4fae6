"""The CRF layer's derivatives: their values, their memory, and their use by the compiler."""

import tracemalloc

import pytest
import torch
from torch.testing import assert_close

from tests.support.crf_layer import IOB2, random_batch, random_layer, with_gradients
from zengo.nn.crf.custom_ops import log_likelihood_op

MASK = torch.tensor([[1, 0, 1, 1], [0, 1, 0, 0], [0, 0, 0, 0]])
TAGS = torch.tensor([[1, 0, 2, 3], [0, 1, 0, 0], [0, 0, 0, 0]])
QUERIES = {
    "likelihood": lambda crf, scores: crf(scores, TAGS, MASK, "none"),
    "partial": lambda crf, scores: crf(scores, TAGS[..., None] >= torch.arange(5), MASK, "mean"),
    "marginals": lambda crf, scores: crf.marginals(scores, MASK),
    "entropy": lambda crf, scores: crf.entropy(scores, MASK),
    "spans": lambda crf, scores: crf.span_probabilities(
        scores, [[(0, 2, "X"), (0, 3, "Y")], [(0, 1, "X")], []], MASK
    ),
    "expected F": lambda crf, scores: crf.expected_f_loss(scores, TAGS, MASK, beta=2),
}


@pytest.mark.parametrize("name", QUERIES)
def test_derivatives_match_finite_differences(name):
    emissions = random_batch(3, 4, dtype=torch.float64)[0]
    crf = random_layer(IOB2, torch.float64)
    inputs = emissions, *crf.parameters()

    def query(emissions, *_):  # gradcheck moves the parameters in place.
        return QUERIES[name](crf, emissions)

    assert torch.autograd.gradcheck(query, inputs)
    if name in ("likelihood", "partial"):
        assert torch.autograd.gradgradcheck(query, inputs)
        return
    [slope] = torch.autograd.grad(query(emissions).sum(), emissions, create_graph=True)
    with pytest.raises(RuntimeError, match="needs one more"):
        (slope.sum() + emissions.sum()).backward()


def test_it_runs_under_torch_compile():
    emissions, tags, mask = random_batch()
    crf = random_layer()
    compiled = torch.compile(
        lambda scores: crf(2 * scores, tags, mask, "token_mean"), fullgraph=True
    )
    expected = with_gradients(crf(2 * emissions, tags, mask, "token_mean"), crf, emissions)
    assert_close(with_gradients(compiled(emissions), crf, emissions), expected)
    torch.library.opcheck(log_likelihood_op, ([emissions, *crf.parameters()], tags, mask, False))

    def others(scores):
        return crf.decode(2 * scores, mask), crf.entropy(scores, mask) + 1

    assert_close(torch.compile(others, backend="aot_eager")(emissions), others(emissions))


def test_memory_has_no_term_in_tokens_times_tags_squared():
    emissions, tags, _ = random_batch(8, 64, 120)
    crf = random_layer(120)

    def step():
        (crf(emissions, tags) + crf.entropy(emissions).sum()).backward()
        crf.decode(emissions)

    step()  # Compiling takes memory of its own.
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert emissions.nbytes < peak < emissions.nbytes * 120 / 3


class OnAppleGPU(torch.Tensor):
    """A stand-in for a tensor on the mps device, which has no float64."""

    @classmethod
    def __torch_function__(cls, function, types, args=(), kwargs=None):
        result = super().__torch_function__(function, types, args, kwargs)
        if function is torch.Tensor.cpu:
            return result.as_subclass(torch.Tensor)
        if isinstance(result, cls) and result.dtype == torch.float64:
            raise TypeError("this device has no float64")
        return result


def test_gradients_need_no_float64_on_the_device():
    emissions, tags, mask = random_batch()
    crf = random_layer()
    for value in (crf(emissions, tags, mask, "none"), crf.marginals(emissions, mask)):
        upstream = torch.rand(value.shape)
        gradient = value.grad_fn.apply(upstream.as_subclass(OnAppleGPU))[2]
        assert_close(gradient, torch.autograd.grad(value, emissions, upstream)[0])
