"""An HMM as a way to make a chain's scores, and what the engine then infers from them.

A frame's score for a state is log P(frame | state), and the transitions are log probabilities. A
path's score is then log P(states, frames), and the log partition is the log likelihood.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from zengo.base.arrays import Array, non_initial_elements, segment_ends
from zengo.base.errors import NoPathError
from zengo.base.parallel import Workers, shard_ranges
from zengo.base.simd import padded_rows
from zengo.engine import Transitions, require_paths
from zengo.hmm.emissions import Emissions

T = TypeVar("T")

UNKNOWN_STATE = -1
#: A block of frames has about this many scores: few enough to stay in the cache, and enough to
#: outweigh the cost of handing them to a thread.
_SCORES_PER_BLOCK = 1 << 17


class Observations(NamedTuple):
    """Stacked sequences of frames, and what is known of their states.

    If `states` and `choices` are given, frame t may only be in the states that the mask
    `choices[states[t]]` marks. The estimators give each state a row that marks it alone, and end
    with a row that marks all, which `UNKNOWN_STATE` indexes.
    """

    frames: Array
    bounds: Array
    states: Array | None = None
    choices: Array | None = None

    def sequences(self, first: int, end: int) -> "Observations":
        """Return a view of the sequences `first` to `end - 1`."""
        rows = slice(self.bounds[first], self.bounds[end])
        return Observations(
            frames=self.frames[rows],
            bounds=self.bounds[first : end + 1] - rows.start,
            states=None if self.states is None else self.states[rows],
            choices=self.choices,
        )


class SufficientStatistics(NamedTuple):
    """The result of EM's E-step: the log likelihood, and expected counts."""

    log_likelihood: float
    #: By state, how many sequences start in it, and how many end in it.
    starts: Array
    ends: Array
    #: By previous state and next state.
    transitions: Array
    #: What `Emissions.statistics` gives.
    emissions: tuple[Array, ...]

    @classmethod
    def total(cls, parts: Iterable["SufficientStatistics"]) -> "SufficientStatistics":
        """Return the sum of the statistics of one or more parts of the data."""
        remaining = iter(parts)
        total = next(remaining)
        for part in remaining:
            total = cls(
                log_likelihood=total.log_likelihood + part.log_likelihood,
                starts=total.starts + part.starts,
                ends=total.ends + part.ends,
                transitions=total.transitions + part.transitions,
                emissions=_summed([total.emissions, part.emissions]),
            )
        return total


class Inference:
    """The queries of one model on one set of observations, run side by side.

    The data is cut into shards of whole sequences, which threads share out. If there is only one
    shard, as for one long sequence, they share out the emissions of its blocks of frames instead.
    Both are cut by size alone, so the number of threads changes no result.
    """

    def __init__(
        self, emissions: Emissions, transitions: Transitions, data: Observations, workers: Workers
    ) -> None:
        self._emissions = emissions
        self.transitions = transitions
        self.data = data
        self._n_states = transitions.n_labels
        scores_per_block = max(_SCORES_PER_BLOCK, emissions.statistics_size)
        self._frames_per_block = scores_per_block // self._n_states + 1
        self._shards = shard_ranges(data.bounds, self._frames_per_block)
        has_several_shards = len(self._shards) > 1
        self._shard_workers = workers if has_several_shards else Workers(1)
        self._block_workers = Workers(1) if has_several_shards else workers

    def scores(self) -> Array:
        """Return every frame's score for each state in padded rows, with the start and end's."""
        return self._scores(self.data)

    def log_likelihood(self) -> float:
        """Return log P(frames), which is -inf if they are impossible."""

        def of_shard(shard: Observations, rows: slice) -> float:
            return float(self.transitions.log_partitions(self._scores(shard), shard.bounds).sum())

        return sum(self._map_shards(of_shard))

    def posteriors(self) -> tuple[float, Array]:
        """Return the log likelihood, and P(state | frames) shaped (frames, states)."""
        posteriors = np.empty((len(self.data.frames), self._n_states))

        def of_shard(shard: Observations, rows: slice) -> float:
            scores = self._scores(shard)
            result = self.transitions.forward_backward(scores, shard.bounds, out=posteriors[rows])
            return _checked_sum(result.log_partitions)

        return sum(self._map_shards(of_shard)), posteriors

    def best_path(self) -> tuple[float, Array]:
        """Return log P(states, frames) of the most probable states, and those states."""
        states = np.empty(len(self.data.frames), np.int64)

        def of_shard(shard: Observations, rows: slice) -> float:
            paths = self.transitions.best_paths(self._scores(shard), shard.bounds, out=states[rows])
            return _checked_sum(paths.scores)

        return sum(self._map_shards(of_shard)), states

    def best_states(self) -> tuple[float, Array]:
        """Return log P(states, frames) of each frame's most probable state, and those states."""
        _, posteriors = self.posteriors()
        states = posteriors.argmax(axis=1)
        later = non_initial_elements(self.data.bounds)
        frame_scores = self.scores()[np.arange(len(states)), states]
        transition_scores = self.transitions.matrix[states[later - 1], states[later]]
        return float(frame_scores.sum() + transition_scores.sum()), states

    def statistics(self) -> SufficientStatistics:
        """Run EM's E-step."""
        return SufficientStatistics.total(self._map_shards(self._shard_statistics))

    def _shard_statistics(self, shard: Observations, rows: slice) -> SufficientStatistics:
        scores = self._scores(shard)
        weights = np.ones(len(shard.bounds) - 1)
        result = self.transitions.forward_backward(scores, shard.bounds, scores, weights)
        log_likelihood = _checked_sum(result.log_partitions)
        posteriors = scores  # They were overwritten.
        posteriors[:, self._n_states :] = 0  # The emissions' kernels read the spare columns too.

        def of_block(block: slice) -> tuple[Array, ...]:
            return self._emissions.statistics(shard.frames[block], posteriors[block])

        first_frames, last_frames = segment_ends(shard.bounds)
        return SufficientStatistics(
            log_likelihood=log_likelihood,
            starts=posteriors[first_frames, : self._n_states].sum(axis=0),
            ends=posteriors[last_frames, : self._n_states].sum(axis=0),
            transitions=result.edge_marginals,
            emissions=_summed(self._block_workers.stream(of_block, self._blocks(shard))),
        )

    def _scores(self, shard: Observations) -> Array:
        scores = padded_rows(len(shard.frames), self._n_states, np.float64)

        def fill(block: slice) -> None:
            self._emissions.fill_scores(shard.frames[block], scores[block])

        self._block_workers.map(fill, self._blocks(shard))
        self.transitions.add_ends(scores, shard.bounds)
        if shard.states is not None and shard.choices is not None:
            is_allowed = shard.choices[shard.states]
            scores[:, : self._n_states][~is_allowed] = -np.inf
        return scores

    def _blocks(self, shard: Observations) -> list[slice]:
        """Cut a shard's frames into blocks of equal size, of which there is at least one."""
        n_frames = len(shard.frames)
        count = max(n_frames // self._frames_per_block, 1)
        return [slice(n_frames * n // count, n_frames * (n + 1) // count) for n in range(count)]

    def _map_shards(self, function: Callable[[Observations, slice], T]) -> Iterator[T]:
        """Yield the function's result for each shard and the rows that it has in the data."""

        def run(sequences: tuple[int, int]) -> T:
            first, end = sequences
            rows = slice(self.data.bounds[first], self.data.bounds[end])
            try:
                return function(self.data.sequences(first, end), rows)
            except NoPathError as error:  # It numbers the sequences within the shard.
                raise NoPathError(first + error.sequence) from None

        return self._shard_workers.stream(run, self._shards)


def _checked_sum(log_probabilities: Array) -> float:
    """Return the sum over the sequences, none of which may be impossible."""
    require_paths(log_probabilities)
    return float(log_probabilities.sum())


def _summed(parts: Iterable[tuple[Array, ...]]) -> tuple[Array, ...]:
    """Add up one or more tuples of arrays. They may be large, so the first holds the sums."""
    remaining = iter(parts)
    totals = next(remaining)
    for part in remaining:
        for total, addend in zip(totals, part, strict=True):
            total += addend
    return totals
