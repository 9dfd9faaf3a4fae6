"""The recurrent contexts, which read a sequence forwards, backwards or in both directions."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from zengo.nn.layers.context import Context
from zengo.nn.layers.lazy_frames import LazyFrames, read_backwards, read_forwards
from zengo.nn.layers.padding import (
    first_frames,
    followed_by_zeros,
    last_frames,
    reordered,
    reversing_order,
)
from zengo.nn.layers.recurrent import Readout, Recurrent


class Forward(Context):
    """A recurrent network that reads each sequence from its start, and can read a stream.

    Parameters
    ----------
    inputs : int
        The size of each frame.
    hidden : int
        The number of units in each layer.
    cell : {"lstm", "gru", "elman", "jordan", "peephole", "sigmapi"}, default="lstm"
        The kind of cell.
    lookahead : int, default=0
        How many more frames it reads before it gives a position's features. Past the end of a
        sequence it reads zeros.
    outputs : int, default=None
        The number of scores that `scores` gives. Jordan and peephole cells see their softmax. By
        default there is no output layer.
    **recurrent
        The keywords `layers`, `activation`, `dropout`, `truncation` and `decay` of `Recurrent`.

    Attributes
    ----------
    width : int
        The number of features at each position, which is `hidden`.
    delay : int
        How many later frames `stream` waits for, which is `lookahead`.

    Examples
    --------
    >>> import torch
    >>> from zengo.nn import Forward
    >>> network = Forward(3, 8, "elman", lookahead=2)
    >>> frames = torch.randn(5, 3)
    >>> streamed = torch.stack(list(network.stream(iter(frames))))
    >>> torch.allclose(streamed, network(frames[None])[0], atol=1e-5)
    True
    """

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
        self._lookahead = lookahead
        self.delay = lookahead

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        if self._lookahead:
            frames = pad(frames, (0, 0, 0, self._lookahead))
        features, _ = self.recurrent.forward(frames, readout=self._readout)
        return features[:, self._lookahead :]

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        return read_forwards(frames, self.recurrent, self._readout, self._lookahead)

    def summary(self, features: Tensor, lengths: Tensor) -> Tensor:
        return last_frames(features, lengths)

    def stream(self, frames: Iterator[Tensor]) -> Iterator[Tensor]:
        state = None
        for position, frame in enumerate(followed_by_zeros(frames, self._lookahead)):
            features, state = self.recurrent(frame[None, None], state, self._readout)
            if position >= self._lookahead:
                yield features[0, 0]


class Backward(Context):
    """A recurrent network that reads each sequence from its own end.

    Parameters
    ----------
    inputs : int
        The size of each frame.
    hidden : int
        The number of units in each layer.
    cell : {"lstm", "gru", "elman", "jordan", "peephole", "sigmapi"}, default="lstm"
        The kind of cell.
    outputs : int, default=None
        The number of scores that `scores` gives. Jordan and peephole cells see their softmax. By
        default there is no output layer.
    **recurrent
        The keywords `layers`, `activation`, `dropout`, `truncation` and `decay` of `Recurrent`.

    Attributes
    ----------
    width : int
        The number of features at each position, which is `hidden`.

    Examples
    --------
    >>> import torch
    >>> from zengo.nn import Backward
    >>> network = Backward(3, 8, "gru")
    >>> lengths = torch.tensor([5, 3])
    >>> features = network(torch.randn(2, 5, 3), lengths)
    >>> torch.equal(network.summary(features, lengths), features[:, 0])
    True
    """

    def __init__(
        self,
        inputs: int,
        hidden: int,
        cell: str = "lstm",
        *,
        outputs: int | None = None,
        **recurrent: Any,
    ) -> None:
        super().__init__(inputs, hidden, outputs)
        self.recurrent = Recurrent(inputs, hidden, cell, outputs=outputs, **recurrent)

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        return _read_from_the_ends(self.recurrent, frames, lengths, self._readout)

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        return read_backwards(frames, self.recurrent, self._readout)

    def summary(self, features: Tensor, lengths: Tensor) -> Tensor:
        return first_frames(features, lengths)


class Bidirectional(Context):
    """Two recurrent networks side by side, one for each direction (Schuster and Paliwal, 1997).

    With `layers`, each direction has its own stack of cells. For several layers that each see both
    directions of the one below, put several of these in a `Stack`.

    Parameters
    ----------
    inputs : int
        The size of each frame.
    hidden : int
        The number of units in each direction of a layer.
    cell : {"lstm", "gru", "elman", "jordan", "peephole", "sigmapi"}, default="lstm"
        The kind of cell.
    outputs : int, default=None
        The number of scores that `scores` gives. Jordan and peephole cells see the softmax of
        their own direction's share of them. By default there is no output layer.
    **recurrent
        The keywords `layers`, `activation`, `dropout`, `truncation` and `decay` of `Recurrent`.

    Attributes
    ----------
    width : int
        The number of features at each position, which is twice `hidden`. Those of the forward
        direction come first.

    Examples
    --------
    >>> import torch
    >>> from zengo.nn import Bidirectional
    >>> bilstm = Bidirectional(3, 8, outputs=4)
    >>> features = bilstm(torch.randn(2, 5, 3), lengths=[5, 3])
    >>> features.shape, bilstm.scores(features).shape
    (torch.Size([2, 5, 16]), torch.Size([2, 5, 4]))
    """

    def __init__(
        self,
        inputs: int,
        hidden: int,
        cell: str = "lstm",
        *,
        outputs: int | None = None,
        **recurrent: Any,
    ) -> None:
        super().__init__(inputs, 2 * hidden, outputs)
        # The forward direction cannot be named `forward`, which is the module's method.
        self.onward = Recurrent(inputs, hidden, cell, outputs=outputs, **recurrent)
        self.backward = Recurrent(inputs, hidden, cell, outputs=outputs, **recurrent)

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        forward, _ = self.onward(frames, readout=self._readout)
        backward = _read_from_the_ends(self.backward, frames, lengths, self._backward_readout())
        # Both lie in memory position by position, and are joined so that the result does too.
        time_major = torch.cat([forward.transpose(0, 1), backward.transpose(0, 1)], -1)
        return time_major.transpose(0, 1)

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        forward = read_forwards(frames, self.onward, self._readout)
        backward = read_backwards(frames, self.backward, self._backward_readout())

        def compute(start: int, stop: int) -> Tensor:
            return torch.cat([forward.piece(start), backward.piece(start)], -1)

        return LazyFrames(frames.length, compute)

    def summary(self, features: Tensor, lengths: Tensor) -> Tensor:
        forward, backward = features.chunk(2, -1)
        return torch.cat([last_frames(forward, lengths), first_frames(backward, lengths)], -1)

    def _backward_readout(self) -> Readout:
        """Return the readout of the backward direction, whose units are the second half."""
        return partial(self._readout, first_unit=self.width // 2)


def _read_from_the_ends(
    recurrent: Recurrent, frames: Tensor, lengths: Tensor, readout: Readout
) -> Tensor:
    """Return the features of reading each sequence backwards, at their frames' own positions."""
    order = reversing_order(lengths, frames.size(1))
    reversed_features, _ = recurrent(reordered(frames, order), readout=readout)
    return reordered(reversed_features, order)
