"""An HMM as a way to make a chain's scores, and the expectations that EM needs."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from zengo.base.arrays import Array, edges
from zengo.base.errors import NoPathError
from zengo.base.shards import Workers, cut
from zengo.base.simd import padded_rows
from zengo.engine import Links, Trellis, require_paths

T = TypeVar("T")
_CELLS_PER_BLOCK = 1 << 17


class Family(Protocol):
    """Emissions. Matrices have a row for each frame, and may have spare columns on the right."""

    #: How many numbers its statistics are; a block has enough frames to outweigh them.
    statistics_size: int

    def fill(self, frames: Array, scores: Array) -> None:
        """log P(frame | state)"""

    def statistics(self, frames: Array, posteriors: Array) -> tuple[Array, ...]:
        """Expected sufficient statistics, which add up over blocks."""


class Observed(NamedTuple):
    """Stacked sequences. Frame t may be in the states that row `states[t]` of `choices` marks."""

    frames: Array
    bounds: Array
    states: Array | None = None
    choices: Array | None = None


class Expectations(NamedTuple):
    log_likelihood: float
    starts: Array
    ends: Array
    transitions: Array
    emissions: tuple[Array, ...]


def logarithm(probabilities: Array) -> Array:
    return np.log(probabilities, out=np.full(probabilities.shape, -np.inf), where=probabilities > 0)


def normalised(counts: Array, previous: Array) -> Array:
    """Rows that sum to 1. One that has no counts stays as it was."""
    totals = counts.sum(axis=-1, keepdims=True)
    return np.asarray(np.divide(counts, totals, out=np.array(previous, float), where=totals > 0))


class Passes:
    """Runs of whole sequences go side by side. If there is only one, as for one long sequence,
    its blocks of frames do instead. Both are cut by size alone, so threads change no result."""

    def __init__(self, family: Family, links: Links, data: Observed, workers: Workers) -> None:
        self._family, self._links, self._data = family, links, data
        self._trellis, self._states = Trellis(links.transitions), len(links.start)
        self._block = max(_CELLS_PER_BLOCK, family.statistics_size) // self._states + 1
        self._runs = cut(data.bounds, self._block)
        self._outer, self._inner = (
            (workers, Workers(1)) if len(self._runs) > 1 else (Workers(1), workers)
        )

    def scores(self, first: int = 0, last: int | None = None) -> tuple[Array, slice, Array]:
        """Of some sequences: their scores, the start's and end's included; their rows; and their
        own bounds."""
        bounds = self._data.bounds[first : None if last is None else last + 1]
        rows, bounds = slice(bounds[0], bounds[-1]), bounds - bounds[0]
        frames, scores = self._data.frames[rows], padded_rows(bounds[-1], self._states, np.float64)
        self._inner.map(
            lambda block: self._family.fill(frames[block], scores[block]), self._blocks(len(frames))
        )
        self._links.add_ends(scores, bounds)
        if self._data.states is not None and self._data.choices is not None:
            scores[:, : self._states][~self._data.choices[self._data.states[rows]]] = -np.inf
        return scores, rows, bounds

    def log_likelihood(self) -> float:
        return float(
            sum(
                self._each(
                    lambda scores, _, bounds: self._trellis.log_partitions(scores, bounds).sum()
                )
            )
        )

    def posteriors(self) -> tuple[float, Array]:
        posteriors = np.empty((len(self._data.frames), self._states))

        def work(scores: Array, rows: slice, bounds: Array) -> float:
            return _total(self._trellis.forward_backward(scores, bounds, posteriors[rows])[0])

        return sum(self._each(work)), posteriors

    def best_path(self) -> tuple[float, Array]:
        steps = np.empty(len(self._data.frames), np.int64)
        return sum(
            self._each(
                lambda x, rows, bounds: _total(self._trellis.viterbi(x, bounds, steps[rows]))
            )
        ), steps

    def expectations(self) -> Expectations:
        def work(scores: Array, rows: slice, bounds: Array) -> tuple[Any, ...]:
            weights, frames = np.ones(len(bounds) - 1), self._data.frames[rows]
            log_likelihoods, pairs = self._trellis.forward_backward(scores, bounds, scores, weights)
            total, scores[:, self._states :] = _total(log_likelihoods), 0
            starts, ends = (scores[x, : self._states].sum(axis=0) for x in edges(bounds))
            blocks = self._inner.stream(
                lambda x: self._family.statistics(frames[x], scores[x]), self._blocks(len(frames))
            )
            return total, starts, ends, pairs, *added(blocks)

        total, starts, ends, pairs, *emissions = added(self._each(work))
        return Expectations(total, starts, ends, pairs, tuple(emissions))

    def _blocks(self, frames: int) -> list[slice]:
        count = max(frames // self._block, 1)
        return [slice(frames * n // count, frames * (n + 1) // count) for n in range(count)]

    def _each(self, work: Callable[[Array, slice, Array], T]) -> Iterator[T]:
        def run(span: tuple[int, int]) -> T:
            try:
                return work(*self.scores(*span))
            except NoPathError as error:
                raise NoPathError(span[0] + error.sequence) from None

        return self._outer.stream(run, self._runs)


def _total(log_likelihoods: Array) -> float:
    require_paths(log_likelihoods)
    return float(log_likelihoods.sum())


def added(parts: Iterator[tuple[Any, ...]]) -> list[Any]:
    totals = list(next(parts))
    for part in parts:
        for n, value in enumerate(part):
            totals[n] += value
    return totals
