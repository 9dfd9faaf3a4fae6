"""What the trainers of all networks share: data held out, batches and reports."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.nn.training import Record
from zengo.optim.schedule import like_lengths
from zengo.tasks.tagging.options import Progress

_FEWEST_TO_SPLIT, _MOST_HELD_OUT = 400, 2000
_RUNS_HELD_OUT = 10
#: The positions that any batch may hold. A usual network needs about 30 kB to train on each.
MOST_POSITIONS = 16_384
#: A large batch size raises that limit, to this many for each sequence.
_POSITIONS_A_SEQUENCE = 128
#: How many times its usual size a batch of long sequences may be.
_SLACK = 3


def held_out(count: int) -> Array:
    """Which items stand in for dev data: a twentieth, in ten runs spread evenly so that
    neighbours stay together; or none, of data too small to spare any."""
    run = min(count // 20, _MOST_HELD_OUT) // _RUNS_HELD_OUT if count >= _FEWEST_TO_SPLIT else 0
    chosen = np.zeros(count, bool)
    for end in np.arange(1, _RUNS_HELD_OUT + 1) * count // _RUNS_HELD_OUT:
        chosen[end - run : end] = True
    return chosen


def padded(sequences: Sequence[Sequence[int] | Array], fill: int) -> torch.Tensor:
    table = np.full((len(sequences), max(map(len, sequences))), fill)
    for row, sequence in zip(table, sequences, strict=True):
        row[: len(sequence)] = sequence
    return torch.from_numpy(table)


class Batching:
    """Groups sequences of like length into batches whose memory does not grow with the lengths."""

    def __init__(self, lengths: Array, batch_size: int) -> None:
        self._lengths = lengths
        self._batch_size = batch_size
        most = max(MOST_POSITIONS, _POSITIONS_A_SEQUENCE * batch_size)
        self._positions = min(_SLACK * batch_size * lengths.mean(), most)
        #: The share of all the sequences that a usual batch holds.
        self.share: float = min(1, batch_size / len(lengths), most / lengths.sum())

    def shuffled(self, rng: np.random.Generator) -> list[Array]:
        """Return the numbers of each batch's sequences, for one epoch."""
        return like_lengths(self._lengths, self._batch_size, self._positions, rng)


def progress_of(record: Record, done: float, measure: Callable[[float], str]) -> Progress:
    text = f"epoch {record.epochs + 1}"
    if record.dev_score is not None:
        text += f", best dev {measure(record.dev_score)}"
    return Progress(0, 1, text, round(1000 * done), 1000)


def facts_of(record: Record) -> dict[str, Any]:
    """Without the time taken, so that equal runs give equal files."""
    return {k: v for k, v in asdict(record).items() if v is not None and k != "seconds"}
