"""The contexts that see a fixed number of frames on each side: `Window` and `CNN`."""

from collections import deque
from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from zengo.base.checks import checked_choice
from zengo.nn.layers.cells import ACTIVATION_FUNCTIONS
from zengo.nn.layers.context import Context, Stack
from zengo.nn.layers.lazy_frames import LazyFrames
from zengo.nn.layers.padding import followed_by_zeros


class Window(Context):
    """One hidden layer over the frames around each position, as in NETtalk.

    Beyond the ends of a sequence it sees zeros.

    Parameters
    ----------
    inputs : int
        The size of each frame.
    hidden : int
        The number of hidden units.
    reach : int, default=3
        The number of frames that it sees on each side.
    activation : {"tanh", "sigmoid", "relu"}, default="tanh"
        The activation function of the hidden units.
    outputs : int, default=None
        The number of scores that `scores` gives. By default there is no output layer.

    Attributes
    ----------
    width : int
        The number of features at each position, which is `hidden`.
    delay : int
        How many later frames `stream` waits for, which is `reach`.

    Examples
    --------
    >>> import torch
    >>> from zengo.nn import Window
    >>> window = Window(3, 8, reach=2, outputs=4)
    >>> features = window(torch.randn(2, 5, 3), lengths=[5, 3])
    >>> features.shape, window.scores(features).shape
    (torch.Size([2, 5, 8]), torch.Size([2, 5, 4]))
    """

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
        self.activation = checked_choice("activation", activation, *ACTIVATION_FUNCTIONS)
        self.layer = nn.Linear((2 * reach + 1) * inputs, hidden)
        self._reach = reach
        self.delay = reach

    def features(self, frames: Tensor, lengths: Tensor) -> Tensor:
        return self._hidden_layer(_joined_windows(frames, self._reach))

    def lazy_features(self, frames: LazyFrames) -> LazyFrames:
        reach = self._reach

        def compute(start: int, stop: int) -> Tensor:
            windows = _joined_windows(frames.between(start - reach, stop + reach), reach)
            return self._hidden_layer(windows[:, reach : reach + stop - start])

        return LazyFrames(frames.length, compute)

    def stream(self, frames: Iterator[Tensor]) -> Iterator[Tensor]:
        window = deque[Tensor](maxlen=2 * self._reach + 1)
        for frame in followed_by_zeros(frames, self._reach):
            if not window:
                window.extend([torch.zeros_like(frame)] * self._reach)
            window.append(frame)
            if len(window) == window.maxlen:
                yield self._hidden_layer(torch.cat(tuple(window)))

    def _hidden_layer(self, windows: Tensor) -> Tensor:
        return ACTIVATION_FUNCTIONS[self.activation](self.layer(windows))


class CNN(Stack):
    """Convolutions along the sequence, which are narrow windows on top of one another.

    Parameters
    ----------
    inputs : int
        The size of each frame.
    hidden : int
        The number of filters in each layer.
    reach : int, default=1
        The number of positions that each layer sees on each side.
    layers : int, default=3
        The number of layers.
    activation : {"tanh", "sigmoid", "relu"}, default="relu"
        The activation function of the filters.
    dropout : float, default=0.0
        The share of units that are dropped between layers during training.
    outputs : int, default=None
        The number of scores that `scores` gives. By default there is no output layer.

    Attributes
    ----------
    width : int
        The number of features at each position, which is `hidden`.
    delay : int
        How many later frames `stream` waits for, which is `reach` times `layers`.

    Examples
    --------
    >>> import torch
    >>> from zengo.nn import CNN
    >>> cnn = CNN(3, 8, layers=4)
    >>> cnn(torch.randn(2, 5, 3)).shape
    torch.Size([2, 5, 8])
    >>> cnn.delay
    4
    """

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
        convolutions = []
        size_below = inputs
        for _ in range(layers - 1):
            convolutions.append(Window(size_below, hidden, reach, activation=activation))
            size_below = hidden
        top = Window(size_below, hidden, reach, activation=activation, outputs=outputs)
        super().__init__(*convolutions, top, dropout=dropout)


def _joined_windows(frames: Tensor, reach: int) -> Tensor:
    """Return each frame joined to those within `reach` of it, with zeros beyond the ends."""
    length = frames.size(1)
    padded = pad(frames, (0, 0, reach, reach))
    return torch.cat([padded[:, shift : shift + length] for shift in range(2 * reach + 1)], -1)
