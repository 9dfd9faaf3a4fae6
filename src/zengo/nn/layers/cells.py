"""Recurrent cells. A cell is one layer's weights, and its recurrence for one step.

To add one, subclass `Cell` and name it in `CELL_TYPES`. The options of taggers and generators list
the same names in `zengo.tasks.neural.options`, since they must be readable without PyTorch.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

#: What a cell carries from step to step: its output, and then any other vectors, such as an LSTM's
#: memory cell. Each is shaped (batch, size).
CellState = tuple[Tensor, ...]

ACTIVATION_FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "relu": torch.relu,
}
#: An LSTM's weights hold four blocks: the input gate, the forget gate, the candidate for the memory
#: cell and the output gate. This is PyTorch's order.
_LSTM_BLOCKS = 4
_FORGET_BLOCK = 1
_PEEPHOLE_INITIAL_RANGE = 0.1


class Cell(nn.Module):
    """One recurrent layer.

    A step has two halves. `project` weighs the layer below, which can be done for all steps at
    once, and `step` does the rest. The sizes `inputs`, `hidden` and `above` are those of the layer
    below, of this layer and of the layer above. In the formulas, f is the activation function.
    """

    #: Whether `step` reads the layer above.
    reads_above = False
    #: Whether `run_fused` can take a whole sequence through a layer of PyTorch's.
    fused = False

    def __init__(self, inputs: int, hidden: int, above: int, activation: str, decay: float) -> None:
        super().__init__()
        self.hidden = hidden
        self.activation = activation
        self.decay = decay
        #: The size of each vector in the state.
        self.sizes = self._build(inputs, hidden, above)

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        """Make the weights, and return the size of each vector in the state."""
        raise NotImplementedError

    def project(self, below: Tensor) -> Tensor:
        """Return the weighted input from the layer below, for any number of steps."""
        raise NotImplementedError

    def step(self, projected: Tensor, state: CellState, above: Tensor) -> CellState:
        """Return the next state. `above` is what the layer above gave at the step before."""
        raise NotImplementedError

    def run_fused(self, below: Tensor, state: CellState) -> tuple[Tensor, CellState]:
        """Return every step's output, shaped (length, batch, hidden), and the last state."""
        raise NotImplementedError

    def _activate(self, values: Tensor) -> Tensor:
        return ACTIVATION_FUNCTIONS[self.activation](values)


class _PyTorchCell(Cell):
    """A cell whose weights are those of a PyTorch layer, which can then run it fused."""

    layer: nn.RNNBase

    def project(self, below: Tensor) -> Tensor:
        input_weight, _, input_bias, _ = self.layer.all_weights[0]
        return linear(below, input_weight, input_bias)

    def run_fused(self, below: Tensor, state: CellState) -> tuple[Tensor, CellState]:
        # PyTorch's states have a first axis for the layers, of which there is one here.
        [previous] = state
        outputs, last = self.layer(below, previous[None].contiguous())
        return outputs, (last[0],)

    def _project_previous(self, previous: Tensor) -> Tensor:
        """Return the weighted input from this layer's own output at the step before."""
        _, recurrent_weight, _, recurrent_bias = self.layer.all_weights[0]
        return linear(previous, recurrent_weight, recurrent_bias)


class Elman(_PyTorchCell):
    """Elman's simple recurrent network.

    h[t] = f(W x[t] + U h[t-1])
    """

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        nonlinearity = "relu" if self.activation == "relu" else "tanh"
        self.layer = nn.RNN(inputs, hidden, nonlinearity=nonlinearity)
        self.fused = self.activation == nonlinearity
        return (hidden,)

    def step(self, projected: Tensor, state: CellState, above: Tensor) -> CellState:
        [previous] = state
        return (self._activate(projected + self._project_previous(previous)),)


class LSTM(_PyTorchCell):
    """Long short-term memory.

    c[t] = forget_gate · c[t-1] + input_gate · f(candidate)
    h[t] = output_gate · f(c[t])
    """

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self.layer = nn.LSTM(inputs, hidden)
        self.fused = self.activation == "tanh"
        _, _, input_bias, _ = self.layer.all_weights[0]
        _open_forget_gates(input_bias)
        return hidden, hidden

    def step(self, projected: Tensor, state: CellState, above: Tensor) -> CellState:
        previous, memory = state
        return _lstm_step(projected + self._project_previous(previous), memory, self._activate)

    def run_fused(self, below: Tensor, state: CellState) -> tuple[Tensor, CellState]:
        first_state = tuple(vector[None].contiguous() for vector in state)
        outputs, (last, memory) = self.layer(below, first_state)
        return outputs, (last[0], memory[0])


class GRU(_PyTorchCell):
    """Gated recurrent units.

    h[t] = update_gate · h[t-1] + (1 - update_gate) · f(W x[t] + reset_gate · U h[t-1])
    """

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self.layer = nn.GRU(inputs, hidden)
        self.fused = self.activation == "tanh"
        return (hidden,)

    def step(self, projected: Tensor, state: CellState, above: Tensor) -> CellState:
        [previous] = state
        gates_size = 2 * self.hidden
        input_gates, input_candidate = projected.split(gates_size, -1)
        previous_gates, previous_candidate = self._project_previous(previous).split(gates_size, -1)
        reset_gate, update_gate = torch.sigmoid(input_gates + previous_gates).chunk(2, -1)
        kept = update_gate * previous
        admitted = 1 - update_gate
        return (
            kept + admitted * self._activate(input_candidate + reset_gate * previous_candidate),
        )


class _CustomCell(Cell):
    """A cell with no counterpart in PyTorch, which therefore runs step by step."""

    from_below: nn.Linear

    def project(self, below: Tensor) -> Tensor:
        return self.from_below.forward(below)


class Jordan(_CustomCell):
    """Jordan's network, which remembers a decaying sum of what the layer above gave.

    context[t] = decay · context[t-1] + above[t-1]
    h[t] = f(W x[t] + U context[t])
    """

    reads_above = True

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self.from_below = nn.Linear(inputs, hidden)
        self.from_context = nn.Linear(above, hidden, bias=False)
        return hidden, above

    def step(self, projected: Tensor, state: CellState, above: Tensor) -> CellState:
        _, previous_context = state
        context = self.decay * previous_context + above
        return self._activate(projected + self.from_context(context)), context


class Peephole(_CustomCell):
    """An LSTM with peepholes, which also sees the layer above.

    As in any LSTM, the three gates and the candidate see the layer below and this layer's last
    output. They also see the layer above and their own memory cell, each as it last stood.
    """

    reads_above = True

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self.from_below = nn.Linear(inputs, _LSTM_BLOCKS * hidden)
        self.from_before = nn.Linear(hidden + above, _LSTM_BLOCKS * hidden, bias=False)
        peephole_weights = torch.empty(_LSTM_BLOCKS, hidden)
        peephole_weights.uniform_(-_PEEPHOLE_INITIAL_RANGE, _PEEPHOLE_INITIAL_RANGE)
        self.from_cell = nn.Parameter(peephole_weights)
        _open_forget_gates(self.from_below.bias)
        return hidden, hidden

    def step(self, projected: Tensor, state: CellState, above: Tensor) -> CellState:
        previous, memory = state
        peepholes = (self.from_cell * memory[:, None]).flatten(1)
        recurrent = self.from_before(torch.cat([previous, above], -1))
        return _lstm_step(projected + recurrent + peepholes, memory, self._activate)


class SigmaPi(_CustomCell):
    """Sigma-pi units, which take weighted sums of products.

    h[t] = f(Σ_k w_k · (A x[t] + a)_k · (B h[t-1] + b)_k)

    The offsets a and b start at 1, so the products begin by holding Elman's linear terms. The
    constant 1 that they then also hold is subtracted.
    """

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self.from_below = nn.Linear(inputs, hidden)
        self.from_before = nn.Linear(hidden, hidden)
        self.from_products = nn.Linear(hidden, hidden)
        nn.init.ones_(self.from_below.bias)
        nn.init.ones_(self.from_before.bias)
        return (hidden,)

    def step(self, projected: Tensor, state: CellState, above: Tensor) -> CellState:
        [previous] = state
        products = projected * self.from_before(previous)
        return (self._activate(self.from_products(products - 1)),)


CELL_TYPES: dict[str, type[Cell]] = {
    "elman": Elman,
    "jordan": Jordan,
    "lstm": LSTM,
    "gru": GRU,
    "peephole": Peephole,
    "sigmapi": SigmaPi,
}


def _lstm_step(sums: Tensor, memory: Tensor, activate: Callable[[Tensor], Tensor]) -> CellState:
    """Return an LSTM's output and memory cell, from the summed inputs of its four blocks."""
    input_gate, forget_gate, candidate, output_gate = sums.chunk(_LSTM_BLOCKS, -1)
    memory = torch.sigmoid(forget_gate) * memory + torch.sigmoid(input_gate) * activate(candidate)
    return torch.sigmoid(output_gate) * activate(memory), memory


def _open_forget_gates(bias: Tensor) -> None:
    """Make an LSTM start by remembering, so that gradients reach far back from the first step."""
    nn.init.ones_(bias.detach().chunk(_LSTM_BLOCKS)[_FORGET_BLOCK])
