"""`zengo.nn.CRF` against pytorch-crf, finite differences and the engine.

Of the peers' faults, N13 and N14 (scripting and tracing) do not apply: the recursions are compiled
kernels, which neither can follow.
"""

import copy
import math
import pickle
import tracemalloc

import numpy as np
import pytest
import safetensors.torch
import torch
import torchcrf
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.testing import assert_close

import zengo
from tests.support.paths import DATA
from zengo import InputError, NoPathError
from zengo.nn import CRF
from zengo.nn.likelihood import log_likelihood_op

INF, LN2 = math.inf, math.log(2)
IOB2 = ["O", "B-X", "I-X", "B-Y", "I-Y"]


def batch(size=4, length=6, labels=5, dtype=torch.float32, seed=0):
    torch.manual_seed(seed)
    emissions = torch.randn(size, length, labels, dtype=dtype, requires_grad=True)
    mask = torch.arange(length) < torch.randint(1, length + 1, (size, 1))
    return emissions, torch.randint(labels, (size, length)), mask


def layer(labels=5, dtype=torch.float32, **options):
    crf = (
        CRF(len(labels), True, labels=labels, **options)
        if isinstance(labels, list)
        else CRF(labels, True, **options)
    )
    for parameter in crf.parameters():
        torch.nn.init.normal_(parameter)
    return crf.to(dtype)


def zeros(tags=2):
    crf = CRF(tags, batch_first=True)
    for parameter in crf.parameters():
        torch.nn.init.zeros_(parameter)
    return crf


def with_gradients(value, crf, emissions):
    return value, *torch.autograd.grad(
        value.sum(), [emissions, *crf.parameters()], materialize_grads=True
    )


@pytest.mark.parametrize("batch_first", [True, False])
@pytest.mark.parametrize("reduction", ["none", "sum", "mean", "token_mean"])
@pytest.mark.parametrize("shape", [(1, 1, 1), (4, 6, 5), (32, 40, 120)])
def test_it_equals_pytorch_crf(batch_first, reduction, shape):
    inputs = [x if batch_first else x.transpose(0, 1) for x in batch(*shape)]
    theirs, ours = torchcrf.CRF(shape[2], batch_first), CRF(shape[2], batch_first)
    ours.load_state_dict(theirs.state_dict())
    weights = torch.rand(shape[0]) if reduction == "none" else 1
    results = (
        with_gradients(m(*inputs, reduction) * weights, m, inputs[0]) for m in (ours, theirs)
    )
    assert_close(*results, rtol=1e-4, atol=1e-4)
    assert ours.decode(inputs[0], inputs[2]) == theirs.decode(inputs[0], inputs[2])


def test_the_same_seed_checkpoint_and_repr():
    states = []
    for make in (torchcrf.CRF, CRF, lambda n: CRF(n, labels=IOB2, save_constraints=False)):
        torch.manual_seed(1)
        states.append(make(5).state_dict())
        assert repr(make(5)) == "CRF(num_tags=5)"
    assert list(states[0]) == list(states[1]) == list(states[2])
    assert_close(states[1], states[0], rtol=0, atol=0)


@given(st.integers(0, 2**31), st.integers(0, 6), st.sampled_from([1, 100, 1e6]))
@settings(max_examples=60)
def test_any_mask_equals_the_batch_with_those_tokens_removed(
    seed, length, scale
):  # N1-3, 5, 10, 15
    torch.manual_seed(seed)
    crf, mask = layer(3), torch.rand(3, length) < 0.6
    emissions = (
        (torch.randn(3, length, 3) * scale).masked_fill(~mask[..., None], math.nan).requires_grad_()
    )
    tags = torch.randint(3, mask.shape).masked_fill(~mask, -100)
    value, gradient, *_ = with_gradients(crf(emissions, tags, mask, "none"), crf, emissions)
    assert_close(crf(emissions, tags, reduction="none"), value)
    assert not gradient[~mask].any()
    marginals = crf.marginals(emissions, mask)
    assert ((marginals >= 0) & (marginals <= 1)).all()  # N21
    start, end, transitions = (p.detach().numpy() for p in crf.parameters())
    for b, live in enumerate(mask):
        chain = zengo.Chain(emissions[b, live].detach(), transitions, None, start, end)
        assert value[b] <= 0  # N17
        assert value[b].item() == pytest.approx(
            chain.log_prob(tags[b, live].numpy()), abs=1e-5 * scale
        )
        assert crf.decode(emissions, mask)[b] == chain.best().steps.tolist()
        assert_close(
            marginals[b, live], torch.tensor(chain.marginals()).float(), atol=1e-4, rtol=0
        )  # N19


def test_n1_a_hole():
    crf = zeros()
    crf.transitions.data[1, 0] = 5
    value = crf(torch.zeros(1, 3, 2), torch.tensor([[0, 1, 0]]), torch.tensor([[1, 0, 1]]))
    assert value.item() == pytest.approx(-5.020, abs=1e-3)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "dtype", [torch.bool, torch.uint8, torch.int64, torch.float32, torch.bfloat16]
)
def test_n2_n6_left_padding_with_any_kind_of_mask(dtype):
    value = zeros()(
        torch.zeros(1, 2, 2), torch.tensor([[7, 0]]), torch.tensor([[0, 1]], dtype=dtype)
    )
    assert value.item() == pytest.approx(-LN2)


@pytest.mark.parametrize("tag", [-1, 2])
def test_n4_a_tag_out_of_range(tag):
    with pytest.raises(InputError, match=f"sequence 0, position 2: the tag {tag}"):
        zeros()(torch.zeros(1, 3, 2), torch.tensor([[0, -100, tag]]))


def test_n3_n5_n10_n15_what_is_masked_is_never_read():
    crf, mask = zeros(), torch.tensor([[0, 1, 1], [0, 0, 0]])
    emissions = torch.tensor([[[math.nan, 9], [0, 50], [50, 0]]] * 2)
    values = crf(emissions, torch.tensor([[-100, 1, 0]] * 2), mask, "none")
    assert values.tolist() == pytest.approx([0, 0], abs=1e-6)
    assert crf.decode(emissions, mask) == [[1, 0], []]


def test_n7_n8_forbidden_scores_have_finite_gradients():
    crf, tags = zeros(), torch.tensor([[0, 0]])
    emissions = torch.tensor([[[0, 0], [0, -INF]]], requires_grad=True)
    value, gradient, *_ = with_gradients(crf(emissions, tags), crf, emissions)
    assert_close((value, gradient), (torch.tensor(-LN2), torch.tensor([[[0.5, -0.5], [0, 0]]])))
    crf.start_transitions.data[1] = crf.transitions.data[0, 1] = -INF
    emissions = torch.zeros(1, 2, 2, requires_grad=True)
    assert not any(part.any() for part in with_gradients(crf(emissions, tags), crf, emissions))
    assert crf(emissions, 1 - tags) == -INF


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("level", [0, 200])
def test_n11_half_precision(dtype, level):
    crf = zeros().to(dtype)
    emissions = torch.full((1, 512, 2), level, dtype=dtype, requires_grad=True)
    value, gradient, *_ = with_gradients(crf(emissions, torch.zeros(1, 512).long()), crf, emissions)
    assert value.item() == pytest.approx(-354.891, abs=1e-3)
    assert_close(gradient, torch.tensor([0.5, -0.5], dtype=dtype).expand(1, 512, 2))


def test_autocast_and_overflow():
    (features, tags, mask), crf, linear = batch(), layer(), torch.nn.Linear(5, 5)
    with torch.autocast("cpu", torch.bfloat16):
        emissions = linear(features)
        value = crf(emissions, tags, mask)
    assert_close(value, crf(emissions.float(), tags, mask))
    value.backward()
    assert linear.weight.grad.isfinite().all()
    value, gradient, *_ = with_gradients(crf(features * INF, tags, mask), crf, features)
    assert value.isnan()
    assert gradient[mask].isnan().all()
    with pytest.raises(InputError, match="sequence 0, position 0: a score is NaN"):
        crf.decode(features * math.nan)


def test_n16_end_scores_and_no_path():
    crf = zeros()
    crf.end_transitions.data[1] = -INF
    assert crf.decode(torch.eye(2)[None]) == [[0, 0]]
    crf.end_transitions.data[0] = -INF
    for query in (crf.decode, crf.entropy, lambda x: crf(x, torch.tensor([[0, 0]]))):
        with pytest.raises(NoPathError):
            query(torch.eye(2)[None])


@pytest.mark.parametrize(
    ("scheme", "prefixes"), [("iob2", "BI"), ("iob1", "BI"), ("bioes", "BIES"), ("bilou", "BILU")]
)
def test_n18_a_scheme_allows_exactly_its_well_formed_sequences(scheme, prefixes):
    labels = ["O", *(f"{p}-{kind}" for p in prefixes for kind in "XY")]
    crf, emissions = layer(labels, scheme=scheme), torch.randn(1, 3, len(labels))
    every = [[labels[k] for k in tags] for tags, _ in crf.top(emissions, 1000)[0]]
    assert zengo.evaluate(every, every, scheme=scheme)["ill_formed"] == 0
    assert len(every) == 41  # The ways to mark spans of two types on three tokens.
    with pytest.raises(InputError, match="break the scheme"):
        crf(emissions, torch.tensor([[0, labels.index("B-X" if scheme == "iob1" else "I-X"), 0]]))


def test_constraints_survive_building_on_the_meta_device():
    original, emissions = layer(IOB2), batch()[0]
    with torch.device("meta"):
        twin = CRF(5, True, labels=IOB2)
    twin.to_empty(device="cpu").load_state_dict(original.state_dict())
    assert twin.decode(emissions) == original.decode(emissions)


def well_formed(crf):
    """Every path of three tokens that the layer allows."""
    return sorted(tags for tags, _ in crf.top(torch.zeros(1, 3, crf.num_tags), 999)[0])


def test_constraints_can_be_read():
    crf = layer(["O", "B-X", "I-X"])
    assert crf.forbidden_start.tolist() == [False, False, True]
    assert crf.forbidden_transitions.nonzero().tolist() == [[0, 2]]
    assert not crf.forbidden_end.any()
    assert layer(3).forbidden_transitions is None


def test_a_checkpoint_carries_its_constraints_to_a_layer_without_labels(tmp_path):
    trained, plain = layer(IOB2), layer(5, save_constraints=True)
    safetensors.torch.save_file(trained.state_dict(), tmp_path / "checkpoint")
    checkpoint = safetensors.torch.load_file(tmp_path / "checkpoint")
    plain.load_state_dict(checkpoint)
    assert well_formed(plain) == well_formed(trained)
    assert_close(plain.state_dict(), checkpoint)
    lifted = layer(IOB2, scheme="none")
    lifted.load_state_dict(checkpoint)
    assert len(well_formed(lifted)) == 5**3
    with pytest.raises(InputError, match="in the same order"):
        layer(IOB2[::-1]).load_state_dict(checkpoint)


def test_checkpoints_without_constraints_pass_strictly_to_and_from_pytorch_crf():
    theirs, ours = torchcrf.CRF(5), layer(IOB2)
    ours.load_state_dict(theirs.state_dict(), strict=True)
    assert_close(ours.transitions, theirs.transitions)
    assert well_formed(ours) == well_formed(layer(IOB2))
    for unconstrained in (layer(5), layer(IOB2, save_constraints=False)):
        theirs.load_state_dict(unconstrained.state_dict(), strict=True)


def test_constraints_outlast_whatever_is_done_to_buffers():
    crf, expected = layer(IOB2), well_formed(layer(IOB2))
    crf.to_empty(device="cpu").constraints.fill_(1)  # What memory might hold.
    crf.reset_parameters()
    assert well_formed(crf) == expected

    average = torch.optim.swa_utils.AveragedModel(crf, use_buffers=True)
    for _ in range(2):
        average.update_parameters(crf)
    checkpoints = crf.state_dict(), average.module.state_dict()
    plain = layer(5)
    plain.load_state_dict(
        {x: torch.stack([y[x] for y in checkpoints]).mean(0) for x in checkpoints[0]}
    )
    assert well_formed(plain) == expected


def test_a_released_pickle_of_the_layer_keeps_its_constraints():
    crf = pickle.loads((DATA / "pickles" / "0.2.0-layer.pickle").read_bytes())
    assert well_formed(crf) == well_formed(layer(IOB2))


@pytest.fixture
def poisoned_memory():
    """Fill new tensors with NaN or True, so that uninitialised memory shows every time."""
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


@pytest.mark.usefixtures("poisoned_memory")
def test_from_pretrained_initialises_the_layer_and_loads_it_once_saved(tmp_path):
    import transformers

    class BertCRF(transformers.BertPreTrainedModel):
        def __init__(self, config):
            super().__init__(config)
            self.bert = transformers.BertModel(config)
            self.crf = CRF(5, True, labels=IOB2)
            self.post_init()

    sizes = {"vocab_size": 9, "hidden_size": 4, "intermediate_size": 4, "num_attention_heads": 1}
    config = transformers.BertConfig(num_hidden_layers=1, **sizes)
    transformers.BertModel(config).save_pretrained(tmp_path / "bert")
    model = BertCRF.from_pretrained(tmp_path / "bert")
    for parameter in model.crf.parameters():
        assert type(parameter) is torch.nn.Parameter
        assert parameter.requires_grad
        assert 0 < parameter.abs().min() < parameter.abs().max() <= 0.1
        torch.nn.init.normal_(parameter)
    assert well_formed(model.crf) == well_formed(layer(IOB2))
    model.save_pretrained(tmp_path / "tagger")
    again = BertCRF.from_pretrained(tmp_path / "tagger")
    assert_close(again.crf.state_dict(), model.crf.state_dict())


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
    (emissions, tags, mask), crf = batch(), layer()
    for value in (crf(emissions, tags, mask, "none"), crf.marginals(emissions, mask)):
        upstream = torch.rand(value.shape)
        found = value.grad_fn.apply(upstream.as_subclass(OnAppleGPU))[2]
        assert_close(found, torch.autograd.grad(value, emissions, upstream)[0])


def test_n22_n23_n24_entropy_and_top():
    crf = zeros()
    crf.transitions.data[:, 1] = -INF
    assert_close(
        crf.entropy(torch.zeros(2, 3, 2), torch.tensor([[1, 1, 1], [1, 0, 0]])),
        torch.full((2,), LN2),
    )
    assert [p for _, p in zeros().top(torch.zeros(1, 2, 2), 6)[0]] == pytest.approx([-2 * LN2] * 4)


def test_samples_follow_torchs_seed_and_carry_their_log_probability():
    (emissions, _, _), crf, drawn = batch(1), layer(), []
    for seed in (1, 1, 2):
        torch.manual_seed(seed)
        drawn.append(crf.sample(emissions, 5)[0])
    assert drawn[0] == drawn[1] != drawn[2]
    for tags, log_probability in drawn[0]:
        assert crf(emissions, torch.tensor([tags])).item() == pytest.approx(
            log_probability, abs=1e-4
        )


def test_partial_labels_spans_and_expected_f_match_the_list_of_all_paths():
    crf, emissions = layer(IOB2, torch.float64), torch.randn(1, 3, 5, dtype=torch.float64)
    every = [(tags, math.exp(log_p)) for tags, log_p in crf.top(emissions, 1000)[0]]
    allowed = torch.ones(1, 3, 5, dtype=torch.bool)
    allowed[0, 1, [0, 3, 4]] = False
    assert crf(emissions, allowed).exp().item() == pytest.approx(
        sum(p for y, p in every if y[1] in (1, 2))
    )
    exact = sum(p for y, p in every if y[:2] == [1, 2] and y[2] != 2)
    assert crf.span_probabilities(emissions, [[(0, 2, "X")]]).item() == pytest.approx(exact)
    [found] = crf.spans(emissions + 3 * torch.eye(5)[[1, 2, 0]])
    assert found
    assert_close(
        crf.span_probabilities(
            emissions + 3 * torch.eye(5)[[1, 2, 0]], [[s[:3] for s in found]]
        ).tolist(),
        [s.probability for s in found],
    )
    scores = [
        zengo.evaluate([["B-X", "I-X", "B-Y"]], [[IOB2[k] for k in y]])["f1"] for y, _ in every
    ]
    loss = crf.expected_f_loss(emissions, torch.tensor([[1, 2, 3]]))
    assert loss.item() == pytest.approx(1 - np.dot(scores, [p for _, p in every]))


MASK = torch.tensor([[1, 0, 1, 1], [0, 1, 0, 0], [0, 0, 0, 0]])
TAGS = torch.tensor([[1, 0, 2, 3], [0, 1, 0, 0], [0, 0, 0, 0]])
QUERIES = {
    "likelihood": lambda crf, x: crf(x, TAGS, MASK, "none"),
    "partial": lambda crf, x: crf(x, TAGS[..., None] >= torch.arange(5), MASK, "mean"),
    "marginals": lambda crf, x: crf.marginals(x, MASK),
    "entropy": lambda crf, x: crf.entropy(x, MASK),
    "spans": lambda crf, x: crf.span_probabilities(
        x, [[(0, 2, "X"), (0, 3, "Y")], [(0, 1, "X")], []], MASK
    ),
    "expected F": lambda crf, x: crf.expected_f_loss(x, TAGS, MASK, beta=2),
}


@pytest.mark.parametrize("name", QUERIES)
def test_derivatives_match_finite_differences(name):
    emissions, crf = batch(3, 4, dtype=torch.float64)[0], layer(IOB2, torch.float64)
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


def test_torch_compile():
    (emissions, tags, mask), crf = batch(), layer()
    compiled = torch.compile(lambda x: crf(2 * x, tags, mask, "token_mean"), fullgraph=True)
    expected = with_gradients(crf(2 * emissions, tags, mask, "token_mean"), crf, emissions)
    assert_close(with_gradients(compiled(emissions), crf, emissions), expected)
    torch.library.opcheck(log_likelihood_op, ([emissions, *crf.parameters()], tags, mask, False))

    def others(x):
        return crf.decode(2 * x, mask), crf.entropy(x, mask) + 1

    assert_close(torch.compile(others, backend="aot_eager")(emissions), others(emissions))


def test_memory_has_no_term_in_tokens_times_tags_squared():
    (emissions, tags, _), crf = batch(8, 64, 120), layer(120)

    def step():
        (crf(emissions, tags) + crf.entropy(emissions).sum()).backward()
        crf.decode(emissions)

    step()  # Compiling takes memory of its own.
    tracemalloc.start()
    step()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert emissions.nbytes < peak < emissions.nbytes * 120 / 3


def test_copies_and_inputs_are_left_alone():
    (emissions, tags, mask), crf = batch(), layer(IOB2)
    before = emissions.detach().clone()
    for twin in (copy.deepcopy(crf), pickle.loads(pickle.dumps(crf))):
        assert twin.decode(emissions, mask) == crf.decode(emissions, mask)
    layer()(emissions, tags).backward()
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
