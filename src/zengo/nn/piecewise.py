"""Running a network over a sequence too long to hold, with the answers of running it whole.

Each layer computes a piece of its output when the layer above asks for it. A recurrent layer
keeps only its state at the start of each piece, so memory is traded for repeated work.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import pad

from zengo.nn.recurrent import Readout, Recurrent, State

PIECE_LENGTH = 2048
#: A window reads a piece and both its neighbours; a fourth lets it move either way.
_PIECES_KEPT = 4


class LazyFrames:
    """One sequence's frames, computed a piece at a time.

    `compute(start, stop)` gives the frames of one piece, shaped (1, stop - start, width).
    """

    def __init__(self, length: int, compute: Callable[[int, int], Tensor]) -> None:
        self.length = length
        self.starts = range(0, length, PIECE_LENGTH)
        #: Returns the piece that has this start.
        self.piece = lru_cache(_PIECES_KEPT)(
            lambda start: compute(start, min(start + PIECE_LENGTH, length))
        )

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.piece, self.starts)

    def between(self, start: int, stop: int) -> Tensor:
        """Return any stretch of the frames, with zeros beyond the ends of the sequence."""
        first = min(max(start, 0), self.length - 1) // PIECE_LENGTH * PIECE_LENGTH
        starts = range(first, max(min(stop, self.length), first + 1), PIECE_LENGTH)
        frames = torch.cat([self.piece(each) for each in starts], 1)
        before = max(-start, 0)
        padded = pad(frames, (0, 0, before, max(stop - self.length, 0)))
        return padded[:, before + start - first : before + stop - first]

    def outline(self) -> Tensor:
        """Return the first frame, each unit's largest value and the last frame, as a sequence of
        three. Every context's summary of these is its summary of the whole."""
        first = self.between(0, 1)
        largest = first
        for piece in self:
            largest = torch.maximum(largest, piece.amax(1, keepdim=True))
        return torch.cat([first, largest, self.between(self.length - 1, self.length)], 1)


def read_forwards(
    frames: LazyFrames, recurrent: Recurrent, readout: Readout, lookahead: int = 0
) -> LazyFrames:
    """Return the outputs of a network that answers `lookahead` steps after reading a frame."""

    def piece(index: int) -> Tensor:
        start = frames.starts[index]
        stop = min(start + PIECE_LENGTH, frames.length)
        return frames.between(start + lookahead, stop + lookahead)

    _, state = recurrent.forward(frames.between(0, lookahead), None, readout)
    outputs = _resumable(recurrent, readout, piece, state)
    return LazyFrames(frames.length, lambda start, _: outputs(frames.starts.index(start)))


def read_backwards(frames: LazyFrames, recurrent: Recurrent, readout: Readout) -> LazyFrames:
    """Return the outputs of a network that reads from the end."""
    starts = frames.starts[::-1]
    outputs = _resumable(
        recurrent, readout, lambda index: frames.piece(starts[index]).flip(1), None
    )
    return LazyFrames(frames.length, lambda start, _: outputs(starts.index(start)).flip(1))


def _resumable(
    recurrent: Recurrent, readout: Readout, piece: Callable[[int], Tensor], first: State | None
) -> Callable[[int], Tensor]:
    """Return a function that gives the outputs for any of the pieces, numbered as they are read."""
    states = [first]

    def run(index: int) -> Tensor:
        outputs, last = recurrent.forward(piece(index), states[index], readout)
        if index + 1 == len(states):
            states.append(last)
        return outputs

    def outputs_of(index: int) -> Tensor:
        for earlier in range(len(states) - 1, index):
            run(earlier)
        return run(index)

    return outputs_of
