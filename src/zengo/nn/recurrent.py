"""`Recurrent`: a stack of cells, run in one direction."""

from collections.abc import Callable
from itertools import islice

import torch
from torch import Tensor, nn

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.nn.cells import ACTIVATIONS, CELLS, Cell, Memory
from zengo.nn.parts import Dropout, require_frames

#: Every layer's memory, then what the top layer last saw above it. Each is (batch, size).
State = tuple[Tensor, ...]
Readout = Callable[[Tensor], Tensor]


class Recurrent(nn.Module):
    """Maps (batch, length, inputs) to (batch, length, hidden) and a state to go on from.

    Jordan and peephole cells see the layer above. Above the top layer is the network's output:
    give its size as `outputs`, and to each call the `readout` that turns the top layer into it.
    Without one, the top layer sees its own output.

    With a `truncation` of k, no gradient crosses every kth step; 1 is Elman's way of training.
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
        kind = CELLS[checked_choice("cell", cell, *CELLS)]
        checked_choice("activation", activation, *ACTIVATIONS)
        if min(inputs, hidden, layers, 1 if truncation is None else truncation) < 1:
            raise InputError("inputs, hidden, layers and truncation must be at least 1")
        self.inputs, self.hidden, self.truncation = inputs, hidden, truncation
        self.reads_output = kind.reads_above and outputs is not None
        top = outputs if kind.reads_above and outputs else hidden
        sizes = zip(
            [inputs, *[hidden] * (layers - 1)], [*[hidden] * (layers - 1), top], strict=True
        )
        self._cells: list[Cell] = [kind(x, hidden, y, activation, decay) for x, y in sizes]
        self.cells, self.dropout = nn.ModuleList(self._cells), Dropout(dropout)
        self.sizes = [size for each in self._cells for size in each.sizes]
        self.sizes += [top] * kind.reads_above

    def start(self, batch: int, like: Tensor) -> State:
        """The state before the first step."""
        return tuple(like.new_zeros(batch, size) for size in self.sizes)

    def forward(
        self, frames: Tensor, state: State | None = None, readout: Readout | None = None
    ) -> tuple[Tensor, State]:
        require_frames(frames, self.inputs)
        if self.reads_output and readout is None:
            raise InputError("these cells see the network's output, so they need a readout")
        state = self.start(len(frames), frames) if state is None else state
        if not frames.numel():
            return frames.new_zeros(*frames.shape[:2], self.hidden), state
        cut = self.truncation if torch.is_grad_enabled() else None
        outputs: list[Tensor] = []
        for chunk in frames.transpose(0, 1).split(cut or frames.size(1)):
            state = tuple(part.detach() for part in state) if outputs else state
            # PyTorch's layers take longer to set up than one step takes.
            fused = self._cells[0].fused and len(chunk) > 1
            output, state = (
                self._fused(chunk, state) if fused else self._loop(chunk, state, readout)
            )
            outputs.append(output)
        return (torch.cat(outputs) if len(outputs) > 1 else outputs[0]).transpose(0, 1), state

    def _memories(self, state: State) -> list[Memory]:
        parts = iter(state)
        return [tuple(islice(parts, len(cell.sizes))) for cell in self._cells]

    def _fused(self, values: Tensor, state: State) -> tuple[Tensor, State]:
        last: State = ()
        for cell, memory in zip(self._cells, self._memories(state), strict=True):
            values, memory = cell.run(self.dropout(values) if last else values, memory)
            last += memory
        return values, last

    def _loop(self, frames: Tensor, state: State, readout: Readout | None) -> tuple[Tensor, State]:
        cells, memories, top, outputs = self._cells, self._memories(state), state[-1], []
        for drive in cells[0].drive(frames).unbind():
            for level, cell in enumerate(cells):
                if level:
                    drive = cell.drive(self.dropout(memories[level - 1][0]))
                above = memories[level + 1][0] if level + 1 < len(cells) else top
                memories[level] = cell.step(drive, memories[level], above)
            outputs.append(memories[-1][0])
            top = readout(outputs[-1]) if readout and self.reads_output else outputs[-1]
        return torch.stack(outputs), sum(memories, ()) + (top,) * cells[0].reads_above
