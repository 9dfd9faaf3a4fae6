"""Training data in parts that stay with the workers."""

from collections.abc import Callable
from typing import Any

import numpy as np

from zengo.base.arrays import ranges
from zengo.base.shards import Workers, cut
from zengo.engine import Links
from zengo.hmm.em import Expectations, Family, Observed, Passes, added

_FRAMES_PER_PART = 1 << 18
_SAMPLE_FRAMES, _RUN = 10_000, 20


class Parts:
    def __init__(self, kept: list[Any], workers: Workers) -> None:
        self._kept, self._workers = kept, workers

    @classmethod
    def of(cls, data: Observed, workers: Workers) -> "Parts":
        def part(first: int, last: int) -> Observed:
            rows = slice(data.bounds[first], data.bounds[last])
            states = None if data.states is None else data.states[rows]
            return Observed(
                data.frames[rows], data.bounds[first : last + 1] - rows.start, states, data.choices
            )

        size = min(_FRAMES_PER_PART, len(data.frames) // 4 + 1)
        return cls(workers.keep(_as_it_is, [part(*run) for run in cut(data.bounds, size)]), workers)

    @classmethod
    def loaded(
        cls, loaders: list[Any], check: Callable[..., Observed], workers: Workers
    ) -> "Parts":
        return cls(workers.keep(_load, list(loaders), check), workers)

    def sample(self) -> Observed:
        """For first guesses: runs of frames from every part, and each part's largest values."""
        runs = _SAMPLE_FRAMES // _RUN // len(self._kept) + 1
        frames, states = zip(*self._workers.over(_sample, self._kept, runs), strict=True)
        labelled = np.concatenate(states)
        return Observed(np.concatenate(frames), np.array([0, len(labelled)]), labelled)

    def expectations(self, family: Family, links: Links) -> Expectations:
        found = self._workers.over(_expectations, self._kept, family, links)
        total, starts, ends, pairs, *emissions = added((*x[:-1], *x.emissions) for x in found)
        return Expectations(total, starts, ends, pairs, tuple(emissions))


def _as_it_is(data: Observed) -> Observed:
    return data


def _load(load: Callable[[], Any], check: Callable[..., Observed]) -> Observed:
    return check(*given) if isinstance(given := load(), tuple) else check(given)


def _sample(data: Observed, runs: int) -> tuple[Any, Any]:
    size = min(_RUN, len(data.frames))
    starts = np.unique(np.linspace(0, len(data.frames) - size, runs).astype(int))
    rows = np.append(ranges(starts, np.full(len(starts), size)), data.frames.argmax(axis=0))
    return data.frames[rows], np.full(len(rows), -1) if data.states is None else data.states[rows]


def _expectations(data: Observed, family: Family, links: Links) -> Expectations:
    return Passes(family, links, data, Workers(1)).expectations()
