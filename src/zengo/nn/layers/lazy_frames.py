"""Running a network over a sequence too long to hold, with the answers of running it whole.

Each layer computes a piece of its output when the layer above asks for it. A recurrent layer
keeps only its state at the start of each piece, so memory is saved at the cost of repeated work.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache

import torch
from torch import Tensor
from torch.nn.functional import pad

from zengo.nn.layers.recurrent import Readout, Recurrent, RecurrentState

PIECE_LENGTH = 2048
#: A window reads a piece and both its neighbours; a fourth lets it move either way.
_PIECES_KEPT = 4


class LazyFrames:
    """One sequence's frames, computed a piece at a time. Iterating gives the pieces in order.

    `compute(start, stop)` gives the frames of one piece, shaped (1, stop - start, width).
    """

    def __init__(self, length: int, compute: Callable[[int, int], Tensor]) -> None:
        self.length = length
        #: The position at which each piece starts.
        self.starts = range(0, length, PIECE_LENGTH)

        def piece(start: int) -> Tensor:
            return compute(start, min(start + PIECE_LENGTH, length))

        #: A function that returns the piece that has a given start.
        self.piece = lru_cache(_PIECES_KEPT)(piece)

    def __iter__(self) -> Iterator[Tensor]:
        return map(self.piece, self.starts)

    def between(self, start: int, stop: int) -> Tensor:
        """Return any stretch of the frames, with zeros beyond the ends of the sequence."""
        # At least one piece is read even for a stretch of no frames, so that the width is known.
        first_frame = min(max(start, 0), self.length - 1)
        last_frame = max(min(stop, self.length) - 1, first_frame)
        piece_starts = self.starts[first_frame // PIECE_LENGTH : last_frame // PIECE_LENGTH + 1]
        frames = torch.cat([self.piece(piece_start) for piece_start in piece_starts], 1)

        zeros_before = max(-start, 0)
        zeros_after = max(stop - self.length, 0)
        padded = pad(frames, (0, 0, zeros_before, zeros_after))
        offset = piece_starts[0] - zeros_before
        return padded[:, start - offset : stop - offset]

    def condensed(self) -> Tensor:
        """Return a sequence of three frames that has the same `Context.summary` as the whole.

        They are the first frame, the largest value of each unit, and the last frame.
        """
        first = self.between(0, 1)
        largest = first
        for piece in self:
            largest = torch.maximum(largest, piece.amax(1, keepdim=True))
        last = self.between(self.length - 1, self.length)
        return torch.cat([first, largest, last], 1)


def read_forwards(
    frames: LazyFrames, recurrent: Recurrent, readout: Readout, lookahead: int = 0
) -> LazyFrames:
    """Return the features of a network that answers `lookahead` steps after reading a frame."""

    def input_piece(index: int) -> Tensor:
        start = frames.starts[index]
        stop = min(start + PIECE_LENGTH, frames.length)
        return frames.between(start + lookahead, stop + lookahead)

    _, state = recurrent.forward(frames.between(0, lookahead), readout=readout)
    reader = _PieceReader(recurrent, readout, input_piece, state)

    def compute(start: int, stop: int) -> Tensor:
        return reader.features(frames.starts.index(start))

    return LazyFrames(frames.length, compute)


def read_backwards(frames: LazyFrames, recurrent: Recurrent, readout: Readout) -> LazyFrames:
    """Return the features of a network that reads from the end."""
    starts = frames.starts[::-1]

    def input_piece(index: int) -> Tensor:
        return frames.piece(starts[index]).flip(1)

    reader = _PieceReader(recurrent, readout, input_piece, first_state=None)

    def compute(start: int, stop: int) -> Tensor:
        return reader.features(starts.index(start)).flip(1)

    return LazyFrames(frames.length, compute)


class _PieceReader:
    """Runs a recurrent network on any piece of a sequence, from the state at that piece's start.

    `input_piece(index)` gives the frames of a piece. Pieces are numbered in the order of reading.
    """

    def __init__(
        self,
        recurrent: Recurrent,
        readout: Readout,
        input_piece: Callable[[int], Tensor],
        first_state: RecurrentState | None,
    ) -> None:
        self._recurrent = recurrent
        self._readout = readout
        self._input_piece = input_piece
        #: The state at the start of each piece, as far as the network has read.
        self._states = [first_state]

    def features(self, index: int) -> Tensor:
        """Return a piece's features, after reading any earlier pieces that are still unread."""
        for earlier in range(len(self._states) - 1, index):
            self._read(earlier)
        return self._read(index)

    def _read(self, index: int) -> Tensor:
        frames = self._input_piece(index)
        features, next_state = self._recurrent.forward(frames, self._states[index], self._readout)
        if index + 1 == len(self._states):
            self._states.append(next_state)
        return features
