"""Contexts: padding, streams and long sequences, and PyTorch's packed layers as a peer."""

import pytest
import torch
from torch.nn.utils import rnn

import zengo
from zengo import nn
from zengo.nn.layers import lazy_frames
from zengo.nn.layers.cells import CELL_TYPES
from zengo.nn.layers.lazy_frames import LazyFrames

LENGTHS = [5, 1, 0, 7]
CONTEXTS = {
    "window": lambda: nn.Window(3, 4, 2, outputs=2),
    "cnn": lambda: nn.CNN(3, 4, outputs=2),
    "backward": lambda: nn.Backward(3, 4, "gru", layers=2, outputs=2),
    "lookahead": lambda: nn.Forward(3, 4, lookahead=3, outputs=2),
    "causal stack": lambda: nn.Stack(nn.Forward(3, 5), nn.CNN(5, 4), nn.Forward(4, 4, lookahead=1)),
    "deep": lambda: nn.Stack(nn.Bidirectional(3, 2), nn.Window(4, 3), nn.Bidirectional(3, 2)),
    **{cell: lambda cell=cell: nn.Forward(3, 4, cell, layers=2, outputs=2) for cell in CELL_TYPES},
    **{
        f"bi{cell}": lambda cell=cell: nn.Bidirectional(3, 4, cell, outputs=2)
        for cell in CELL_TYPES
    },
}


def assert_near(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", CONTEXTS)
def test_padding_and_batch_mates_change_nothing(name):
    context = CONTEXTS[name]()
    frames = torch.randn(4, 9, 3)
    for sequence, length in zip(frames, LENGTHS, strict=True):
        sequence[length:] = torch.nan
    together = context(frames, LENGTHS)
    summaries = context.summary(together, torch.tensor(LENGTHS))
    for row, length in enumerate(LENGTHS):
        alone = context(frames[row : row + 1, :length])
        assert_near(together[row, :length], alone[0])
        assert_near(summaries[row], context.summary(alone, torch.tensor([length]))[0])
        assert not together[row, length:].any()
    context.scores(together).sum().backward()
    assert all(weight.grad.isfinite().all() for weight in context.parameters())


@pytest.mark.parametrize("name", CONTEXTS)
def test_a_stream_gives_the_same_features_after_the_stated_delay(name):
    context = CONTEXTS[name]()
    frames = torch.randn(8, 3)
    read = []
    arriving = (read.append(frame) or frame for frame in frames)
    if context.delay is None:
        with pytest.raises(zengo.InputError, match="whole sequence"):
            context.stream(arriving)
        return
    streamed = []
    for t, features in enumerate(context.stream(arriving)):
        assert len(read) == min(t + 1 + context.delay, 8)
        streamed.append(features)
    assert_near(torch.stack(streamed), context(frames[None])[0])
    assert_near(next(context.stream(iter(frames[:1]))), context(frames[None, :1])[0, 0])


@pytest.mark.parametrize("name", CONTEXTS)
@pytest.mark.parametrize("length", [1, 4, 11])
def test_a_sequence_read_in_pieces_has_the_same_features_and_summary(name, length, monkeypatch):
    monkeypatch.setattr(lazy_frames, "PIECE_LENGTH", 2)
    context = CONTEXTS[name]()
    frames = torch.randn(1, length, 3)
    whole = context(frames)
    pieces = context.lazy_features(LazyFrames(length, lambda start, stop: frames[:, start:stop]))
    assert_near(torch.cat(list(pieces), 1), whole)
    summary = context.summary(whole, torch.tensor([length]))
    assert_near(context.summary(pieces.condensed(), torch.tensor([3])), summary)


def test_the_bilstm_equals_pytorchs_packed_one():
    ours = nn.Bidirectional(3, 4)
    theirs = torch.nn.LSTM(3, 4, bidirectional=True, batch_first=True)
    for our_weight, their_weight in zip(ours.parameters(), theirs.parameters(), strict=True):
        their_weight.data.copy_(our_weight)
    frames = torch.randn(3, 7, 3)
    lengths = [5, 1, 7]
    packed = rnn.pack_padded_sequence(frames, lengths, batch_first=True, enforce_sorted=False)
    outputs, (last, _) = theirs(packed)
    features = ours(frames, lengths)
    assert_near(features, rnn.pad_packed_sequence(outputs, batch_first=True)[0])
    assert_near(ours.summary(features, torch.tensor(lengths)), torch.cat([*last], -1))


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
