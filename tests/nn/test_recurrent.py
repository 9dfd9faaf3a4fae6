"""Cells and contexts, against their equations and PyTorch's packed layers."""

import numpy as np
import pytest
import torch
from torch.nn.utils import rnn

import zengo
from zengo import nn
from zengo.engine.links import Links

CELLS = "elman", "jordan", "lstm", "gru", "peephole", "sigmapi"
LENGTHS = [5, 1, 0, 7]
CONTEXTS = {
    "window": lambda: nn.Window(3, 4, 2, outputs=2),
    "cnn": lambda: nn.CNN(3, 4, outputs=2),
    "backward": lambda: nn.Backward(3, 4, "gru", layers=2, outputs=2),
    "lookahead": lambda: nn.Forward(3, 4, lookahead=3, outputs=2),
    "causal stack": lambda: nn.Stack(nn.Forward(3, 5), nn.CNN(5, 4), nn.Forward(4, 4, lookahead=1)),
    "deep": lambda: nn.Stack(nn.Bidirectional(3, 2), nn.Window(4, 3), nn.Bidirectional(3, 2)),
    **{cell: lambda cell=cell: nn.Forward(3, 4, cell, layers=2, outputs=2) for cell in CELLS},
    **{f"bi{cell}": lambda cell=cell: nn.Bidirectional(3, 4, cell, outputs=2) for cell in CELLS},
}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", CONTEXTS)
def test_padding_and_batch_mates_change_nothing(name):
    context, frames = CONTEXTS[name](), torch.randn(4, 9, 3)
    for row, length in zip(frames, LENGTHS, strict=True):
        row[length:] = torch.nan
    together = context(frames, LENGTHS)
    summaries = context.summary(together, torch.tensor(LENGTHS))
    for s, length in enumerate(LENGTHS):
        alone = context(frames[s : s + 1, :length])
        close(together[s, :length], alone[0])
        close(summaries[s], context.summary(alone, torch.tensor([length]))[0])
        assert not together[s, length:].any()
    context.scores(together).sum().backward()
    assert all(weight.grad.isfinite().all() for weight in context.parameters())


@pytest.mark.parametrize("name", CONTEXTS)
def test_a_stream_gives_the_same_features_after_the_stated_delay(name):
    context, frames, read = CONTEXTS[name](), torch.randn(8, 3), []
    arriving = (read.append(frame) or frame for frame in frames)
    if context.delay is None:
        with pytest.raises(zengo.InputError, match="whole sequence"):
            context.stream(arriving)
        return
    streamed = []
    for t, features in enumerate(context.stream(arriving)):
        assert len(read) == min(t + 1 + context.delay, 8)
        streamed.append(features)
    close(torch.stack(streamed), context(frames[None])[0])
    close(next(context.stream(iter(frames[:1]))), context(frames[None, :1])[0, 0])


def test_the_bilstm_equals_pytorchs_packed_one():
    ours, theirs = nn.Bidirectional(3, 4), torch.nn.LSTM(3, 4, bidirectional=True, batch_first=True)
    for own, other in zip(ours.parameters(), theirs.parameters(), strict=True):
        other.data.copy_(own)
    frames, lengths = torch.randn(3, 7, 3), [5, 1, 7]
    packed = rnn.pack_padded_sequence(frames, lengths, batch_first=True, enforce_sorted=False)
    outputs, (last, _) = theirs(packed)
    features = ours(frames, lengths)
    close(features, rnn.pad_packed_sequence(outputs, batch_first=True)[0])
    close(ours.summary(features, torch.tensor(lengths)), torch.cat([*last], -1))


@pytest.mark.parametrize("activation", ["tanh", "relu", "sigmoid"])
@pytest.mark.parametrize("cell", CELLS)
def test_step_by_step_equals_all_at_once(cell, activation):
    """Single steps take the shared loop, so this also holds it to PyTorch's fused layers."""
    network, frames = (
        nn.Recurrent(3, 4, cell, layers=2, activation=activation),
        torch.randn(2, 6, 3),
    )
    whole, last = network(frames)
    state = None
    for t in range(6):
        output, state = network(frames[:, t : t + 1], state)
        close(output[:, 0], whole[:, t])
    close(state, last)


def test_jordan_feeds_back_the_networks_output_with_decay():
    network = nn.Forward(3, 4, "jordan", activation="sigmoid", decay=0.7, outputs=2)
    cell, frames = network.recurrent.cells[0], torch.randn(5, 3)
    context, output = torch.zeros(2), torch.zeros(2)
    for frame, features in zip(frames, network(frames[None])[0], strict=True):
        context = 0.7 * context + output
        hidden = torch.sigmoid(cell.from_below(frame) + cell.from_context.weight @ context)
        output = network.output(hidden).softmax(0)
        close(features, hidden)


def test_every_peephole_gate_sees_below_above_and_its_own_cell():
    network, frames = nn.Recurrent(3, 4, "peephole", layers=2), torch.randn(1, 3, 3)
    _, (output, cell, above, *rest) = network(frames[:, :2])
    lower = network.cells[0]
    sums = lower.from_below(frames[:, 2]) + lower.from_before(torch.cat([output, above], 1))
    admit, forget, new, emit = sums.view(4, 4) + lower.from_cell * cell
    expected = forget.sigmoid() * cell + admit.sigmoid() * new.tanh()
    _, state = network(frames[:, 2:], (output, cell, above, *rest))
    close(state[:2], (emit.sigmoid() * expected.tanh(), expected))


def test_sigma_pi_units_sum_products_of_an_input_and_a_hidden_unit():
    network = nn.Recurrent(3, 4, "sigmapi").double()
    cell = network.cells[0]

    def before_squashing(frame, hidden):
        return network(frame[None, None], (hidden[None],))[0][0, 0, 0].atanh()

    point = torch.randn(3, dtype=float), torch.randn(4, dtype=float)
    (by_frames, mixed), (_, by_hidden) = torch.autograd.functional.hessian(before_squashing, point)
    weights = cell.from_products.weight[0], cell.from_below.weight, cell.from_before.weight
    close(mixed, torch.einsum("k,ki,kj->ij", *weights))
    assert max(by_frames.abs().max(), by_hidden.abs().max()) < 1e-9


@pytest.mark.parametrize("cell", CELLS)
def test_gradients_match_finite_differences_and_stop_where_truncated(cell):
    frames = torch.randn(1, 6, 3, dtype=float, requires_grad=True)
    whole = nn.Forward(3, 2, cell, outputs=2).double()
    assert torch.autograd.gradcheck(whole, frames)
    for depth, reached in ((1, [5]), (4, [4, 5]), (3, [3, 4, 5]), (9, [0, 1, 2, 3, 4, 5])):
        network = nn.Forward(3, 2, cell, outputs=2, truncation=depth).double()
        network.load_state_dict(whole.state_dict())
        close(network(frames), whole(frames))
        [gradient] = torch.autograd.grad(network(frames)[0, -1].sum(), frames)
        assert gradient[0].any(1).nonzero().ravel().tolist() == reached


def test_four_rnns_show_a_pixel_its_cross_and_then_the_whole_image():
    images = torch.randn(1, 2, 4, 5, requires_grad=True)
    cross = torch.zeros(4, 5, dtype=bool)
    cross[1], cross[:, 3] = True, True
    for layers, expected in ((1, cross), (2, cross | True)):
        scores = nn.FourWay(2, 3, layers=layers, outputs=1)(images)
        assert torch.equal(torch.autograd.grad(scores[0, 0, 1, 3], images)[0][0].any(0), expected)


def test_a_padded_image_gives_its_own_result():
    network, images = nn.FourWay(2, 3, "gru", outputs=2), torch.randn(2, 2, 4, 5)
    images[0, :, 3:], images[0, :, :, 2:] = torch.nan, torch.nan
    close(network(images, [(3, 2), (4, 5)])[:1, :, :3, :2], network(images[:1, :, :3, :2]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.Forward(3, 4)(torch.zeros(1, 2, 5)), r"\(batch, length, 3\)"),
        (lambda: nn.Window(3, 4)(torch.zeros(1, 2, 5)), r"\(batch, length, 3\)"),
        (lambda: nn.Window(3, 4)(torch.zeros(1, 2, 3), [3]), "from 0 to 2"),
        (lambda: nn.Recurrent(3, 4, "hopfield"), "cell must be one of"),
        (lambda: nn.FourWay(3, 4)(torch.zeros(1, 2, 5, 5)), "images must have shape"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(zengo.InputError, match=message):
        call()


@pytest.mark.parametrize("strength", [0, 0.5, 30])
def test_settled_labels_are_the_best_path(strength):
    rng = np.random.default_rng(0)
    for length in (0, 1, 2, 150):
        transitions = strength * (rng.normal(size=(3, 3)) + 3 * np.eye(3))
        links = Links(transitions, *strength * rng.normal(size=(2, 3)))
        scores = rng.normal(size=(length, 3))
        best = zengo.Chain(scores, links.transitions, None, links.start, links.end).best()
        assert list(links.settled(scores)) == list(best.steps)
