"""Training data in parts that stay with a cluster's workers, from one E-step to the next."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from zengo.base.arrays import Array, joined_ranges
from zengo.base.parallel import Workers, shard_ranges
from zengo.engine import Transitions
from zengo.hmm.emissions import Emissions
from zengo.hmm.inference import UNKNOWN_STATE, Inference, Observations, SufficientStatistics

#: A part has at most about this many frames. Less data is still cut, so that workers can share it.
_FRAMES_PER_PART = 1 << 18
_MIN_PARTS = 4
#: A sample has about this many frames. They come in stretches, since the differences between
#: successive frames are what shows the variance within a state.
_SAMPLE_FRAMES = 10_000
_STRETCH_FRAMES = 20


class DistributedObservations:
    """Parts of the data, each of which is `Observations` held by one of the workers."""

    def __init__(self, parts: list[Any], workers: Workers) -> None:
        self._parts = parts
        self._workers = workers

    @classmethod
    def scatter(cls, data: Observations, workers: Workers) -> Self:
        """Cut data that is at hand into parts, and send them to the workers."""
        size = min(_FRAMES_PER_PART, len(data.frames) // _MIN_PARTS + 1)
        parts = [data.sequences(first, end) for first, end in shard_ranges(data.bounds, size)]
        return cls(workers.persist(_unchanged, parts), workers)

    @classmethod
    def load(
        cls,
        loaders: Sequence[Callable[[], Any]],
        check: Callable[..., Observations],
        workers: Workers,
    ) -> Self:
        """Have the workers call the loaders. `check` takes what one gives as its arguments."""
        return cls(workers.persist(_load, list(loaders), check), workers)

    def sample(self) -> Observations:
        """Return some frames of every part as one sequence, for first guesses."""
        stretches = _SAMPLE_FRAMES // _STRETCH_FRAMES // len(self._parts) + 1
        samples = list(self._workers.map_shards(_sample, self._parts, stretches))
        frames = np.concatenate([frames for frames, _ in samples])
        states = np.concatenate([states for _, states in samples])
        return Observations(frames, np.array([0, len(frames)]), states)

    def statistics(self, emissions: Emissions, transitions: Transitions) -> SufficientStatistics:
        """Run EM's E-step on every part."""
        by_part = self._workers.map_shards(_statistics, self._parts, emissions, transitions)
        return SufficientStatistics.total(by_part)


# What follows runs on the workers.


def _unchanged(part: Observations) -> Observations:
    return part


def _load(loader: Callable[[], Any], check: Callable[..., Observations]) -> Observations:
    loaded = loader()
    return check(*loaded) if isinstance(loaded, tuple) else check(loaded)


def _sample(part: Observations, stretches: int) -> tuple[Array, Array]:
    """Return the frames and the states of evenly spaced stretches, and of the largest values.

    The largest symbol tells a categorical model how many there are.
    """
    length = min(_STRETCH_FRAMES, len(part.frames))
    starts = np.unique(np.linspace(0, len(part.frames) - length, stretches).astype(int))
    rows = np.append(
        joined_ranges(starts, np.full(len(starts), length)), part.frames.argmax(axis=0)
    )
    states = np.full(len(rows), UNKNOWN_STATE) if part.states is None else part.states[rows]
    return part.frames[rows], states


def _statistics(
    part: Observations, emissions: Emissions, transitions: Transitions
) -> SufficientStatistics:
    return Inference(emissions, transitions, part, Workers(1)).statistics()
