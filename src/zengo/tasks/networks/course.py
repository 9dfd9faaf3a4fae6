"""What the trainers of all networks share: data held out, checkpoints and reports."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np
import torch

from zengo.base.arrays import Array
from zengo.nn.training import Record
from zengo.optim.schedule import Schedule
from zengo.tasks.options import Progress

_FEWEST_TO_SPLIT, _MOST_HELD_OUT = 400, 2000
_RUNS_HELD_OUT = 10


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


def identity(model: str, options: Schedule, data: Iterable[Array]) -> str:
    """What a checkpoint must share with a run to be resumed by it."""
    digest = hashlib.sha256(repr((model, replace(options, device="cpu"))).encode())
    for array in data:
        digest.update(repr(array.shape).encode() + array.tobytes())
    return digest.hexdigest()


def progress_of(record: Record, done: float, measure: Callable[[float], str]) -> Progress:
    text = f"epoch {record.epochs + 1}"
    if record.dev_score is not None:
        text += f", best dev {measure(record.dev_score)}"
    return Progress(0, 1, text, round(1000 * done), 1000)


def facts_of(record: Record) -> dict[str, Any]:
    """Without the time taken, so that equal runs give equal files."""
    return {k: v for k, v in asdict(record).items() if v is not None and k != "seconds"}
