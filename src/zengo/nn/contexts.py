"""Ways for each position of a sequence to see the others."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.nn.cells import ACTIVATIONS
from zengo.nn.parts import (
    Dropout,
    at,
    blanked,
    largest,
    permuted,
    require_frames,
    reversal,
    windows,
)
from zengo.nn.piecewise import LazyFrames, read_backwards, read_forwards
from zengo.nn.recurrent import Recurrent


class Context(nn.Module):
    """Maps frames (batch, length, inputs), padded on the right, to features (batch, length,
    width). What the padding holds changes nothing, and its own features are zeros.

    With `outputs`, `scores` is a linear layer from features to that many scores. Jordan and
    peephole cells see their softmax.
    """

    #: How many later frames a position's features wait for; None if they need the whole sequence.
    delay: int | None = None

    def __init__(self, inputs: int, width: int, outputs: int | None) -> None:
        super().__init__()
        self.inputs, self.width = inputs, width
        self.output = nn.Identity() if outputs is None else nn.Linear(width, outputs)

    def forward(self, frames: Tensor, lengths: Tensor | Sequence[int] | None = None) -> Tensor:
        require_frames(frames, self.inputs)
        lengths = checked_lengths(lengths, frames, frames.size(1))
        return blanked(self.features(blanked(frames, lengths), lengths), lengths)

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        """As a call, but the padding must hold zeros, and its features may be anything."""
        raise NotImplementedError

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        """Return the `features` of one long sequence, to be computed a piece at a time."""
        raise NotImplementedError

    def scores(self, features: Tensor) -> Tensor:
        return self.output.forward(features)

    def summary(self, features: Tensor, lengths: Tensor) -> Tensor:
        """(batch, width): the last features of each reading, or if there is none the largest."""
        return largest(features, lengths)

    def stream(self, frames: Iterator[Tensor]) -> Iterator[Tensor]:
        """One sequence's features, each as soon as `delay` more frames have come."""
        raise InputError("this context needs the whole sequence, so it cannot read a stream")

    def _readout(self, features: Tensor, first: int = 0) -> Tensor:
        """The output that these features give, they being the units from `first` on."""
        assert isinstance(self.output, nn.Linear)
        weight = self.output.weight[:, first : first + features.size(-1)]
        return linear(features, weight, self.output.bias).softmax(-1)


def checked_lengths(lengths: Tensor | Sequence[int] | None, frames: Tensor, most: int) -> Tensor:
    given = torch.as_tensor([most] * len(frames) if lengths is None else lengths).long()
    if given.shape != frames.shape[:1] or ((given < 0) | (given > most)).any():
        raise InputError(f"there must be {len(frames)} lengths, each from 0 to {most}")
    return given.to(frames.device)


class Window(Context):
    """One hidden layer over the frames within `reach` of a position."""

    def __init__(
        self,
        inputs: int,
        hidden: int,
        reach: int = 3,
        *,
        activation: str = "tanh",
        outputs: int | None = None,
    ) -> None:
        super().__init__(inputs, hidden, outputs)
        self.activation = checked_choice("activation", activation, *ACTIVATIONS)
        self.layer = nn.Linear((2 * reach + 1) * inputs, hidden)
        self.delay = self._reach = reach

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        return self._hidden(windows(frames, self._reach))

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        reach = self._reach

        def compute(start: int, stop: int) -> Tensor:
            joined = windows(frames.between(start - reach, stop + reach), reach)
            return self._hidden(joined[:, reach : reach + stop - start])

        return LazyFrames(frames.length, compute)

    def stream(self, frames: Iterator[Tensor]) -> Iterator[Tensor]:
        window = deque[Tensor](maxlen=2 * self._reach + 1)
        for frame in _then_zeros(frames, self._reach):
            window.extend([frame] if window else [torch.zeros_like(frame)] * self._reach + [frame])
            if len(window) == window.maxlen:
                yield self._hidden(torch.cat(tuple(window)))

    def _hidden(self, joined: Tensor) -> Tensor:
        return ACTIVATIONS[self.activation](self.layer(joined))


class Forward(Context):
    """A recurrent network that answers for a position `lookahead` steps after reading it. Other
    keywords are those of `Recurrent`."""

    def __init__(
        self,
        inputs: int,
        hidden: int,
        cell: str = "lstm",
        *,
        lookahead: int = 0,
        outputs: int | None = None,
        **recurrent: Any,
    ) -> None:
        super().__init__(inputs, hidden, outputs)
        self.recurrent = Recurrent(inputs, hidden, cell, outputs=outputs, **recurrent)
        self.delay = self._lookahead = lookahead

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        frames = pad(frames, (0, 0, 0, self._lookahead)) if self._lookahead else frames
        return self.recurrent.forward(frames, None, self._readout)[0][:, self._lookahead :]

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        return read_forwards(frames, self.recurrent, self._readout, self._lookahead)

    def summary(self, features: Tensor, lengths: Tensor) -> Tensor:
        return at(features, lengths - 1)

    def stream(self, frames: Iterator[Tensor]) -> Iterator[Tensor]:
        def outputs() -> Iterator[Tensor]:
            state = None
            for frame in _then_zeros(frames, self._lookahead):
                output, state = self.recurrent(frame[None, None], state, self._readout)
                yield output[0, 0]

        return islice(outputs(), self._lookahead, None)


class Backward(Context):
    """A recurrent network that reads each sequence from its own end."""

    def __init__(self, inputs: int, hidden: int, cell: str = "lstm", **options: Any) -> None:
        super().__init__(inputs, hidden, options.get("outputs"))
        self.recurrent = Recurrent(inputs, hidden, cell, **options)

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        order = reversal(lengths, frames.size(1))
        return permuted(self.recurrent(permuted(frames, order), None, self._readout)[0], order)

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        return read_backwards(frames, self.recurrent, self._readout)

    def summary(self, features: Tensor, lengths: Tensor) -> Tensor:
        return at(features, lengths.clamp(max=1) - 1)


class Bidirectional(Context):
    """Two recurrent networks, one for each direction, side by side (Schuster and Paliwal, 1997).
    For several layers that each see both directions below, use a `Stack`."""

    def __init__(self, inputs: int, hidden: int, cell: str = "lstm", **options: Any) -> None:
        super().__init__(inputs, 2 * hidden, options.get("outputs"))
        self.onward = Recurrent(inputs, hidden, cell, **options)
        self.backward = Recurrent(inputs, hidden, cell, **options)

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        order = reversal(lengths, frames.size(1))
        readout = partial(self._readout, first=self.width // 2)
        onward = self.onward(frames, None, self._readout)[0]
        backward = permuted(self.backward(permuted(frames, order), None, readout)[0], order)
        return torch.cat([onward.transpose(0, 1), backward.transpose(0, 1)], -1).transpose(0, 1)

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        readout = partial(self._readout, first=self.width // 2)
        onward = read_forwards(frames, self.onward, self._readout)
        backward = read_backwards(frames, self.backward, readout)

        def compute(start: int, stop: int) -> Tensor:
            return torch.cat([onward.piece(start), backward.piece(start)], -1)

        return LazyFrames(frames.length, compute)

    def summary(self, features: Tensor, lengths: Tensor) -> Tensor:
        onward, backward = features.chunk(2, -1)
        return torch.cat([at(onward, lengths - 1), at(backward, lengths.clamp(max=1) - 1)], -1)


class Stack(Context):
    """Contexts on top of one another. The output layer is the last one's."""

    def __init__(self, *contexts: Context, dropout: float = 0.0) -> None:
        super().__init__(contexts[0].inputs, contexts[-1].width, None)
        self._contexts, self.contexts = contexts, nn.ModuleList(contexts)
        self.dropout = Dropout(dropout, axis=1)
        delays = [context.delay for context in contexts if context.delay is not None]
        self.delay = sum(delays) if len(delays) == len(contexts) else None

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        for level, context in enumerate(self._contexts):
            below = self.dropout(frames) if level else frames
            # Only contexts that look a fixed way ahead ever read the padding.
            blank = level and (context.delay or isinstance(context, Stack))
            frames = context.features(blanked(below, lengths) if blank else below, lengths)
        return frames

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        for context in self._contexts:
            frames = context.lazy_features(frames)
        return frames

    def scores(self, features: Tensor) -> Tensor:
        return self._contexts[-1].scores(features)

    def summary(self, features: Tensor, lengths: Tensor) -> Tensor:
        return self._contexts[-1].summary(features, lengths)

    def stream(self, frames: Iterator[Tensor]) -> Iterator[Tensor]:
        for context in self._contexts:
            frames = context.stream(frames)
        return frames


class CNN(Stack):
    """Convolutions along the sequence: narrow windows, stacked."""

    def __init__(
        self,
        inputs: int,
        hidden: int,
        reach: int = 1,
        *,
        layers: int = 3,
        activation: str = "relu",
        dropout: float = 0.0,
        outputs: int | None = None,
    ) -> None:
        sizes = zip(
            [inputs, *[hidden] * (layers - 1)], [*[None] * (layers - 1), outputs], strict=True
        )
        convolutions = [
            Window(x, hidden, reach, activation=activation, outputs=y) for x, y in sizes
        ]
        super().__init__(*convolutions, dropout=dropout)


def _then_zeros(frames: Iterator[Tensor], count: int) -> Iterator[Tensor]:
    for first in frames:
        yield from chain([first], frames, [torch.zeros_like(first)] * count)
