"""`Recurrent`: a stack of cells, run in one direction."""

from collections.abc import Callable
from itertools import chain, islice

import torch
from torch import Tensor, nn

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.nn.layers.cells import ACTIVATION_FUNCTIONS, CELL_TYPES, Cell, CellState
from zengo.nn.layers.dropout import LockedDropout
from zengo.nn.layers.padding import require_frames

#: The vectors of every layer's `CellState`, from the bottom up. If the cells read the layer above,
#: one more follows: what the top layer will next see above it. Each is shaped (batch, size).
RecurrentState = tuple[Tensor, ...]
#: A function that maps the top layer, shaped (batch, hidden), to the network's output, shaped
#: (batch, outputs).
Readout = Callable[[Tensor], Tensor]


class Recurrent(nn.Module):
    """Layers of recurrent cells that read a sequence from its start.

    Jordan and peephole cells see what the layer above them gave at the step before. Above the top
    layer is the network's output: give its size as `outputs`, and give each call the `readout`
    that computes it. Without `outputs`, the top layer sees its own output.

    Parameters
    ----------
    inputs : int
        The size of each frame.
    hidden : int
        The number of units in each layer.
    cell : {"lstm", "gru", "elman", "jordan", "peephole", "sigmapi"}, default="lstm"
        The kind of cell.
    layers : int, default=1
        The number of layers.
    activation : {"tanh", "sigmoid", "relu"}, default="tanh"
        The activation function of the units. Gates always use the sigmoid.
    dropout : float, default=0.0
        The share of units that are dropped between layers during training.
    truncation : int, default=None
        If given, no gradient goes back past any step whose number is a multiple of this. Elman
        trained with 1.
    decay : float, default=0.5
        The share of a Jordan cell's context that lasts to the next step.
    outputs : int, default=None
        The size of the network's output, for cells that see it.

    Attributes
    ----------
    sizes : list of int
        The size of each vector in the state.

    Examples
    --------
    >>> import torch
    >>> from zengo.nn import Recurrent
    >>> network = Recurrent(3, 8, "gru", layers=2)
    >>> features, state = network(torch.randn(2, 5, 3))
    >>> features.shape
    torch.Size([2, 5, 8])

    The state lets the same sequences go on in a later call.

    >>> features, state = network(torch.randn(2, 1, 3), state)
    """

    def __init__(
        self,
        inputs: int,
        hidden: int,
        cell: str = "lstm",
        *,
        layers: int = 1,
        activation: str = "tanh",
        dropout: float = 0.0,
        truncation: int | None = None,
        decay: float = 0.5,
        outputs: int | None = None,
    ) -> None:
        super().__init__()
        cell_type = CELL_TYPES[checked_choice("cell", cell, *CELL_TYPES)]
        checked_choice("activation", activation, *ACTIVATION_FUNCTIONS)
        if min(inputs, hidden, layers) < 1 or (truncation is not None and truncation < 1):
            raise InputError("inputs, hidden, layers and truncation must be at least 1")
        self.inputs = inputs
        self.hidden = hidden
        self.truncation = truncation
        self.reads_output = cell_type.reads_above and outputs is not None

        size_above_top = outputs if cell_type.reads_above and outputs else hidden
        # The same cells as `self.cells`, in a list that is quicker to index and has their type.
        self._cells: list[Cell] = []
        for level in range(layers):
            size_below = inputs if level == 0 else hidden
            size_above = size_above_top if level == layers - 1 else hidden
            self._cells.append(cell_type(size_below, hidden, size_above, activation, decay))
        self.cells = nn.ModuleList(self._cells)
        self.dropout = LockedDropout(dropout)

        self.sizes = [size for layer in self._cells for size in layer.sizes]
        if cell_type.reads_above:
            self.sizes.append(size_above_top)

    def start(self, batch: int, like: Tensor) -> RecurrentState:
        """Return the state before the first step, which is all zeros.

        Parameters
        ----------
        batch : int
            The number of sequences.
        like : Tensor
            Any tensor with the dtype and the device that the state should have.

        Returns
        -------
        tuple of Tensor
            A tensor of shape (batch, size) for each of `sizes`.
        """
        return tuple(like.new_zeros(batch, size) for size in self.sizes)

    def forward(
        self, frames: Tensor, state: RecurrentState | None = None, readout: Readout | None = None
    ) -> tuple[Tensor, RecurrentState]:
        """Read a batch of sequences.

        Parameters
        ----------
        frames : Tensor of shape (batch, length, inputs)
            The sequences.
        state : tuple of Tensor, default=None
            The state to go on from, as an earlier call or `start` gave it. By default, zeros.
        readout : callable, default=None
            A function from the top layer, shaped (batch, hidden), to the network's output, shaped
            (batch, outputs). Only Jordan and peephole cells that were given `outputs` need it.

        Returns
        -------
        features : Tensor of shape (batch, length, hidden)
            The top layer after each frame.
        state : tuple of Tensor
            The state after the last frame.
        """
        require_frames(frames, self.inputs)
        if self.reads_output and readout is None:
            raise InputError("these cells see the network's output, so they need a readout")
        if state is None:
            state = self.start(len(frames), frames)
        batch_size, length, _ = frames.shape
        if not frames.numel():
            return frames.new_zeros(batch_size, length, self.hidden), state

        steps_per_chunk = length
        if self.truncation and torch.is_grad_enabled():
            steps_per_chunk = self.truncation
        outputs: list[Tensor] = []
        for chunk in frames.transpose(0, 1).split(steps_per_chunk):
            if outputs:  # The gradient stops between chunks.
                state = tuple(vector.detach() for vector in state)
            # PyTorch's layers take longer to set up than a single step takes.
            if self._cells[0].fused and len(chunk) > 1:
                output, state = self._run_fused(chunk, state)
            else:
                output, state = self._run_step_by_step(chunk, state, readout)
            outputs.append(output)
        features = outputs[0] if len(outputs) == 1 else torch.cat(outputs)
        return features.transpose(0, 1), state

    def _cell_states(self, state: RecurrentState) -> list[CellState]:
        """Split the state into that of each layer."""
        vectors = iter(state)
        return [tuple(islice(vectors, len(cell.sizes))) for cell in self._cells]

    def _run_fused(self, frames: Tensor, state: RecurrentState) -> tuple[Tensor, RecurrentState]:
        """Run each layer in turn over all the frames, which are shaped (length, batch, inputs)."""
        cell_states = self._cell_states(state)
        values = frames
        for level, cell in enumerate(self._cells):
            if level > 0:
                values = self.dropout(values)
            values, cell_states[level] = cell.run_fused(values, cell_states[level])
        return values, tuple(chain.from_iterable(cell_states))

    def _run_step_by_step(
        self, frames: Tensor, state: RecurrentState, readout: Readout | None
    ) -> tuple[Tensor, RecurrentState]:
        """Run all the layers on each frame in turn. Frames are shaped (length, batch, inputs)."""
        cells = self._cells
        top_level = len(cells) - 1
        cell_states = self._cell_states(state)
        above_top = state[-1]  # Cells that do not read the layer above ignore it.
        outputs = []
        for projected in cells[0].project(frames).unbind():
            # A layer's output is the first vector of its state. The layer below has taken this
            # step already, and the layer above has not.
            for level, cell in enumerate(cells):
                if level > 0:
                    projected = cell.project(self.dropout(cell_states[level - 1][0]))
                above = above_top if level == top_level else cell_states[level + 1][0]
                cell_states[level] = cell.step(projected, cell_states[level], above)
            output = cell_states[top_level][0]
            outputs.append(output)
            above_top = readout(output) if readout and self.reads_output else output
        last_state = tuple(chain.from_iterable(cell_states))
        if cells[0].reads_above:
            last_state += (above_top,)
        return torch.stack(outputs), last_state
