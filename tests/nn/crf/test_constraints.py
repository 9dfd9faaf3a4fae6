"""The CRF layer's constraints: what they allow, and how they are saved and loaded."""

import pickle

import pytest
import safetensors.torch
import torch
import torchcrf
from torch.testing import assert_close

import zengo
from tests.support.crf_layer import IOB2, random_batch, random_layer
from tests.support.paths import DATA
from zengo import InputError
from zengo.nn import CRF


def allowed_paths(crf):
    """Return every path of three tokens that the layer allows."""
    return sorted(tags for tags, _ in crf.top(torch.zeros(1, 3, crf.num_tags), 999)[0])


@pytest.mark.parametrize(
    ("scheme", "prefixes"), [("iob2", "BI"), ("iob1", "BI"), ("bioes", "BIES"), ("bilou", "BILU")]
)
def test_a_scheme_allows_exactly_its_well_formed_sequences(scheme, prefixes):
    labels = ["O", *(f"{p}-{kind}" for p in prefixes for kind in "XY")]
    crf = random_layer(labels, scheme=scheme)
    emissions = torch.randn(1, 3, len(labels))
    every = [[labels[k] for k in tags] for tags, _ in crf.top(emissions, 1000)[0]]
    assert zengo.evaluate(every, every, scheme=scheme)["ill_formed"] == 0
    assert len(every) == 41  # The ways to mark spans of two types on three tokens.
    with pytest.raises(InputError, match="break the scheme"):
        crf(emissions, torch.tensor([[0, labels.index("B-X" if scheme == "iob1" else "I-X"), 0]]))


def test_constraints_can_be_read():
    crf = random_layer(["O", "B-X", "I-X"])
    assert crf.forbidden_start.tolist() == [False, False, True]
    assert crf.forbidden_transitions.nonzero().tolist() == [[0, 2]]
    assert not crf.forbidden_end.any()
    assert random_layer(3).forbidden_transitions is None


def test_constraints_survive_building_on_the_meta_device():
    original = random_layer(IOB2)
    emissions = random_batch()[0]
    with torch.device("meta"):
        twin = CRF(5, True, labels=IOB2)
    twin.to_empty(device="cpu").load_state_dict(original.state_dict())
    assert twin.decode(emissions) == original.decode(emissions)


def test_a_checkpoint_carries_its_constraints_to_a_layer_without_labels(tmp_path):
    trained = random_layer(IOB2)
    plain = random_layer(5, save_constraints=True)
    safetensors.torch.save_file(trained.state_dict(), tmp_path / "checkpoint")
    checkpoint = safetensors.torch.load_file(tmp_path / "checkpoint")
    plain.load_state_dict(checkpoint)
    assert allowed_paths(plain) == allowed_paths(trained)
    assert_close(plain.state_dict(), checkpoint)
    lifted = random_layer(IOB2, scheme="none")
    lifted.load_state_dict(checkpoint)
    assert len(allowed_paths(lifted)) == 5**3
    with pytest.raises(InputError, match="in the same order"):
        random_layer(IOB2[::-1]).load_state_dict(checkpoint)


def test_checkpoints_without_constraints_pass_strictly_to_and_from_pytorch_crf():
    theirs = torchcrf.CRF(5)
    ours = random_layer(IOB2)
    ours.load_state_dict(theirs.state_dict(), strict=True)
    assert_close(ours.transitions, theirs.transitions)
    assert allowed_paths(ours) == allowed_paths(random_layer(IOB2))
    for unconstrained in (random_layer(5), random_layer(IOB2, save_constraints=False)):
        theirs.load_state_dict(unconstrained.state_dict(), strict=True)


def test_constraints_outlast_whatever_is_done_to_buffers():
    crf = random_layer(IOB2)
    expected = allowed_paths(crf)
    crf.to_empty(device="cpu").constraints.fill_(1)  # What memory might hold.
    crf.reset_parameters()
    assert allowed_paths(crf) == expected

    average = torch.optim.swa_utils.AveragedModel(crf, use_buffers=True)
    for _ in range(2):
        average.update_parameters(crf)
    first = crf.state_dict()
    second = average.module.state_dict()
    plain = random_layer(5)
    plain.load_state_dict({name: (first[name] + second[name]) / 2 for name in first})
    assert allowed_paths(plain) == expected


def test_a_released_pickle_of_the_layer_keeps_its_constraints():
    crf = pickle.loads((DATA / "pickles" / "0.2.0-layer.pickle").read_bytes())
    assert allowed_paths(crf) == allowed_paths(random_layer(IOB2))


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
    assert allowed_paths(model.crf) == allowed_paths(random_layer(IOB2))
    model.save_pretrained(tmp_path / "tagger")
    again = BertCRF.from_pretrained(tmp_path / "tagger")
    assert_close(again.crf.state_dict(), model.crf.state_dict())
