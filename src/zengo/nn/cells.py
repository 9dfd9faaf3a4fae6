"""Recurrent cells: one layer's weights, and its recurrence for one step."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

#: What a cell remembers: its output, then any other vectors. Each is (batch, size).
Memory = tuple[Tensor, ...]

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "relu": torch.relu,
}


class Cell(nn.Module):
    """`drive` weighs the layer below, for all steps at once. `step` does the rest, and may read
    `above`: what the layer above gave at the step before."""

    reads_above = False
    #: Whether `run` can take a whole sequence through a layer of PyTorch's.
    fused = False

    def __init__(self, inputs: int, hidden: int, above: int, activation: str, decay: float) -> None:
        super().__init__()
        self.hidden, self.activation, self.decay = hidden, activation, decay
        self.sizes = self._build(inputs, hidden, above)

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        """Make the weights, and give the size of each vector in the memory."""
        raise NotImplementedError

    def drive(self, below: Tensor) -> Tensor:
        raise NotImplementedError

    def step(self, drive: Tensor, memory: Memory, above: Tensor) -> Memory:
        raise NotImplementedError

    def run(self, below: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        """Every step's output, (length, batch, hidden), and the last memory."""
        raise NotImplementedError

    def squash(self, values: Tensor) -> Tensor:
        return ACTIVATIONS[self.activation](values)


class _Standard(Cell):
    """A cell whose weights are those of a PyTorch layer."""

    layer: nn.RNNBase

    def _adopt(self, layer: nn.RNNBase, fits: bool) -> None:
        self.layer, self.fused = layer, fits

    def run(self, below: Tensor, memory: Memory) -> tuple[Tensor, Memory]:
        first = tuple(part[None].contiguous() for part in memory)
        outputs, last = self.layer(below, first if len(first) > 1 else first[0])
        return outputs, tuple(part[0] for part in (last if len(first) > 1 else [last]))

    def drive(self, below: Tensor) -> Tensor:
        weight, _, bias, _ = self.layer.all_weights[0]
        return linear(below, weight, bias)

    def _feedback(self, output: Tensor) -> Tensor:
        _, weight, _, bias = self.layer.all_weights[0]
        return linear(output, weight, bias)


class Elman(_Standard):
    """h[t] = f(W x[t] + U h[t-1])"""

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        nonlinearity = "relu" if self.activation == "relu" else "tanh"
        self._adopt(nn.RNN(inputs, hidden, nonlinearity=nonlinearity), self.activation != "sigmoid")
        return (hidden,)

    def step(self, drive: Tensor, memory: Memory, above: Tensor) -> Memory:
        return (self.squash(drive + self._feedback(memory[0])),)


class LSTM(_Standard):
    """c[t] = forget · c[t-1] + admit · f(new);  h[t] = emit · f(c[t])"""

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self._adopt(nn.LSTM(inputs, hidden), self.activation == "tanh")
        _open_forget_gates(self.layer.all_weights[0][2])
        return hidden, hidden

    def step(self, drive: Tensor, memory: Memory, above: Tensor) -> Memory:
        return _lstm_update(drive + self._feedback(memory[0]), memory[1], self.squash)


class GRU(_Standard):
    """h[t] = keep · h[t-1] + (1 - keep) · f(W x[t] + reset · U h[t-1])"""

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self._adopt(nn.GRU(inputs, hidden), self.activation == "tanh")
        return (hidden,)

    def step(self, drive: Tensor, memory: Memory, above: Tensor) -> Memory:
        gates, new = drive.split(2 * self.hidden, -1)
        gates_back, new_back = self._feedback(memory[0]).split(2 * self.hidden, -1)
        reset, keep = torch.sigmoid(gates + gates_back).chunk(2, -1)
        return (keep * memory[0] + (1 - keep) * self.squash(new + reset * new_back),)


class _Driven(Cell):
    """A cell with no counterpart in PyTorch."""

    from_below: nn.Linear

    def drive(self, below: Tensor) -> Tensor:
        return self.from_below.forward(below)


class Jordan(_Driven):
    """context[t] = decay · context[t-1] + above[t-1];  h[t] = f(W x[t] + U context[t])"""

    reads_above = True

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self.from_below = nn.Linear(inputs, hidden)
        self.from_context = nn.Linear(above, hidden, bias=False)
        return hidden, above

    def step(self, drive: Tensor, memory: Memory, above: Tensor) -> Memory:
        context = self.decay * memory[1] + above
        return self.squash(drive + self.from_context(context)), context


class Peephole(_Driven):
    """An LSTM whose three gates and cell input all see the layer below, the layer above and
    their own cell, each as it last stood; and the layer's last output, as in any LSTM."""

    reads_above = True

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self.from_below = nn.Linear(inputs, 4 * hidden)
        self.from_before = nn.Linear(hidden + above, 4 * hidden, bias=False)
        self.from_cell = nn.Parameter(torch.empty(4, hidden).uniform_(-0.1, 0.1))
        _open_forget_gates(self.from_below.bias)
        return hidden, hidden

    def step(self, drive: Tensor, memory: Memory, above: Tensor) -> Memory:
        output, cell = memory
        peeps = (self.from_cell * cell[:, None]).flatten(1)
        before = self.from_before(torch.cat([output, above], -1))
        return _lstm_update(drive + before + peeps, cell, self.squash)


class SigmaPi(_Driven):
    """h[t] = f(Σ_k w_k · (A x[t] + a)_k · (B h[t-1] + b)_k): weighted sums of products.

    The offsets a and b start at 1, so the products begin by holding Elman's linear terms.
    """

    def _build(self, inputs: int, hidden: int, above: int) -> tuple[int, ...]:
        self.from_below, self.from_before = nn.Linear(inputs, hidden), nn.Linear(hidden, hidden)
        self.from_products = nn.Linear(hidden, hidden)
        nn.init.ones_(self.from_below.bias)
        nn.init.ones_(self.from_before.bias)
        return (hidden,)

    def step(self, drive: Tensor, memory: Memory, above: Tensor) -> Memory:
        return (self.squash(self.from_products(drive * self.from_before(memory[0]) - 1)),)


CELLS: dict[str, type[Cell]] = {
    "elman": Elman,
    "jordan": Jordan,
    "lstm": LSTM,
    "gru": GRU,
    "peephole": Peephole,
    "sigmapi": SigmaPi,
}


def _lstm_update(sums: Tensor, cell: Tensor, squash: Callable[[Tensor], Tensor]) -> Memory:
    admit, forget, new, emit = sums.chunk(4, -1)
    cell = torch.sigmoid(forget) * cell + torch.sigmoid(admit) * squash(new)
    return torch.sigmoid(emit) * squash(cell), cell


def _open_forget_gates(bias: Tensor) -> None:
    """A cell that starts by remembering lets gradients reach back from the first step."""
    nn.init.ones_(bias.detach().chunk(4)[1])
