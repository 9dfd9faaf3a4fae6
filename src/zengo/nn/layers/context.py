"""`Context`, the interface of the ways for each position to see its sequence, and `Stack`."""

from collections.abc import Iterator, Sequence

from torch import Tensor, nn
from torch.nn.functional import linear

from zengo.base.errors import InputError
from zengo.nn.layers.dropout import LockedDropout
from zengo.nn.layers.lazy_frames import LazyFrames
from zengo.nn.layers.padding import checked_lengths, max_over_time, require_frames, zero_padding


class Context(nn.Module):
    """A module that gives each position of a sequence features that depend on other positions.

    A subclass implements `features` and `lazy_features`. If it can read a stream, it also sets
    `delay` and implements `stream`.

    Parameters
    ----------
    inputs : int
        The size of each frame.
    width : int
        The number of features at each position.
    outputs : int or None
        The number of scores that `scores` gives, or None for no output layer.

    Attributes
    ----------
    inputs, width : int
        As above.
    delay : int or None
        How many later frames a position's features wait for, or None if they need the whole
        sequence.
    """

    delay: int | None = None

    def __init__(self, inputs: int, width: int, outputs: int | None) -> None:
        super().__init__()
        self.inputs = inputs
        self.width = width
        self.output = nn.Identity() if outputs is None else nn.Linear(width, outputs)

    def forward(self, frames: Tensor, lengths: Tensor | Sequence[int] | None = None) -> Tensor:
        """Return the features of each position.

        Parameters
        ----------
        frames : Tensor of shape (batch, length, inputs)
            The sequences, padded on the right. What the padding holds changes nothing.
        lengths : Tensor or sequence of int, of shape (batch,), default=None
            The length of each sequence. By default none is padded.

        Returns
        -------
        Tensor of shape (batch, length, width)
            The features, which are zeros in the padding.
        """
        require_frames(frames, self.inputs)
        lengths = checked_lengths(lengths, frames, frames.size(1))
        features = self.features(zero_padding(frames, lengths), lengths)
        return zero_padding(features, lengths)

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        """Return the features as `forward` does, without its checks or its care for the padding.

        Parameters
        ----------
        frames : Tensor of shape (batch, length, inputs)
            The sequences, padded on the right with zeros.
        lengths : Tensor of shape (batch,)
            The length of each sequence.

        Returns
        -------
        Tensor of shape (batch, length, width)
            The features. Those in the padding may be anything.
        """
        raise NotImplementedError

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        """Return the features of one sequence that is too long to hold in memory.

        Parameters
        ----------
        frames : LazyFrames
            The sequence, whose frames are computed a piece at a time.

        Returns
        -------
        LazyFrames
            The same features that `forward` would give, computed as each piece is asked for.
        """
        raise NotImplementedError

    def scores(self, features: Tensor) -> Tensor:
        """Apply the linear output layer.

        Parameters
        ----------
        features : Tensor of shape (..., width)
            Features, as `forward` or `summary` gave them.

        Returns
        -------
        Tensor of shape (..., outputs)
            The scores. Without `outputs`, the features as they are.
        """
        return self.output.forward(features)

    def summary(self, features: Tensor, lengths: Tensor) -> Tensor:
        """Return one vector for each whole sequence.

        A recurrent context gives the features at which each of its directions ended. Any other
        gives the largest value of each feature.

        Parameters
        ----------
        features : Tensor of shape (batch, length, width)
            Features, as `forward` gave them.
        lengths : Tensor of shape (batch,)
            The length of each sequence.

        Returns
        -------
        Tensor of shape (batch, width)
            The summaries. That of an empty sequence is zeros.
        """
        return max_over_time(features, lengths)

    def stream(self, frames: Iterator[Tensor]) -> Iterator[Tensor]:
        """Read one sequence as its frames arrive.

        Parameters
        ----------
        frames : iterator of Tensor of shape (inputs,)
            The frames.

        Returns
        -------
        iterator of Tensor of shape (width,)
            Each position's features, as soon as `delay` more frames have come.

        Raises
        ------
        InputError
            If `delay` is None, since this context then needs the whole sequence.
        """
        raise InputError("this context needs the whole sequence, so it cannot read a stream")

    def _readout(self, features: Tensor, first_unit: int = 0) -> Tensor:
        """Return the softmax output from some of the features alone: those from `first_unit` on.

        This is what Jordan and peephole cells see above the top layer.
        """
        assert isinstance(self.output, nn.Linear)
        weight = self.output.weight[:, first_unit : first_unit + features.size(-1)]
        return linear(features, weight, self.output.bias).softmax(-1)


class Stack(Context):
    """Contexts on top of one another, each reading the features of the one below.

    The output layer and the summary are those of the last context.

    Parameters
    ----------
    *contexts : Context
        The contexts, from the bottom up. Each one's `inputs` must be the `width` of the one below.
    dropout : float, default=0.0
        The share of units that are dropped between contexts during training.

    Attributes
    ----------
    width : int
        The number of features at each position, which is that of the last context.
    delay : int or None
        The sum of the contexts' delays, or None if any needs the whole sequence.

    Examples
    --------
    >>> import torch
    >>> from zengo.nn import CNN, Bidirectional, Stack
    >>> stack = Stack(CNN(13, 32), Bidirectional(32, 16, "gru", outputs=5))
    >>> features = stack(torch.randn(2, 9, 13), lengths=[9, 4])
    >>> stack.scores(features).shape
    torch.Size([2, 9, 5])
    """

    def __init__(self, *contexts: Context, dropout: float = 0.0) -> None:
        super().__init__(contexts[0].inputs, contexts[-1].width, outputs=None)
        # The same contexts as `self.contexts`, in a tuple that has their type.
        self._contexts = contexts
        self.contexts = nn.ModuleList(contexts)
        self.dropout = LockedDropout(dropout, axis=1)
        delays = [context.delay for context in contexts if context.delay is not None]
        self.delay = sum(delays) if len(delays) == len(contexts) else None

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        bottom, *upper_contexts = self._contexts
        features = bottom.features(frames, lengths)
        for context in upper_contexts:
            features = self.dropout(features)
            if _may_read_padding(context):
                features = zero_padding(features, lengths)
            features = context.features(features, lengths)
        return features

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


def _may_read_padding(context: Context) -> bool:
    """Return whether a context looks a fixed way ahead, or may hold one that does."""
    return bool(context.delay) or isinstance(context, Stack)
