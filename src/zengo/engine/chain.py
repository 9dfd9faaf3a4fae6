"""`Chain`: the distribution over the label sequences of a linear chain."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from zengo.base.arrays import Array, edges, followers, pieces, sums
from zengo.base.errors import InputError, NoPathError
from zengo.base.shards import Workers, cut
from zengo.engine.checks import checked_bounds, checked_count, checked_indices, checked_scores
from zengo.engine.graph import chain_graph
from zengo.engine.paths import Path, top_paths
from zengo.engine.trellis import Trellis

T = TypeVar("T")
_CELLS_PER_SHARD = 1 << 17


class Chain:
    """P(y) ∝ exp(start[y₀] + Σ scores[t, y_t] + Σ transitions[y_(t-1), y_t] + end[y_last]).

    `scores` is (tokens, K), with the sequences stacked if `lengths` is given; each per-sequence
    result then gains a leading batch axis. A score of -inf forbids.
    """

    def __init__(
        self,
        scores: ArrayLike,
        transitions: ArrayLike,
        lengths: ArrayLike | None = None,
        start: ArrayLike | None = None,
        end: ArrayLike | None = None,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self._scores = checked_scores("scores", scores)
        if self._scores.ndim != 2 or self._scores.shape[1] == 0:
            raise InputError(f"scores must have shape (tokens, labels), not {self._scores.shape}")
        tokens, labels = self._scores.shape
        self._trellis = Trellis(checked_scores("transitions", transitions, (labels, labels)))
        self._bounds = checked_bounds(lengths, tokens)
        self._batched = lengths is not None
        self._n_jobs = n_jobs
        if start is not None or end is not None:
            self._scores = self._scores.copy()
            ends = zip(("start", "end"), (start, end), edges(self._bounds), strict=True)
            for name, values, rows in ends:
                if values is not None:
                    self._scores[rows] += checked_scores(name, values, (labels,))

    def log_partition(self) -> Any:
        """The log of the summed weight of all paths: 0 if empty, -inf if there is no path."""
        return self._numbers(self._sums[0].copy())

    def marginals(self) -> Array:
        """P(y_t = k), shaped like `scores`."""
        _require_paths(self._sums[0])
        return self._sums[1].copy()

    def transition_marginals(self) -> Array:
        """The expected count of each transition, summed over positions and sequences."""
        _require_paths(self._sums[0])
        return self._sums[2].copy()

    def best(self) -> Any:
        """The most probable `Path`. Ties go to the lowest label, from the last token backward."""
        steps = np.empty(len(self._scores), np.int64)
        found = self._map(lambda bounds: self._trellis.viterbi(self._scores, bounds, steps))
        scores = np.concatenate(found)
        _require_paths(scores)
        return self._each(_as_paths(steps, self._bounds, scores))

    def top(self, k: int) -> Any:
        """The k most probable paths, best first, or all of them if there are fewer."""
        k = checked_count("k", k, 1)

        def search(bounds: Array) -> list[list[Path]]:
            scores = self._scores[bounds[0] : bounds[-1]]
            found = top_paths(chain_graph(scores, self._trellis.transitions, bounds - bounds[0]), k)
            labels = found.arcs % self._trellis.labels
            return pieces(_as_paths(labels, found.bounds, found.scores), found.owned)

        ranked = [paths for shard in self._map(search) for paths in shard]
        _require_paths(np.array([paths[0].score if paths else -np.inf for paths in ranked]))
        return self._each(ranked)

    def log_prob(self, path: Any) -> Any:
        """The log probability of a `Path` or of labels; for a batch, one each or all stacked."""
        steps, bounds = self._steps(path), self._bounds
        own = self._scores[np.arange(len(steps)), steps]
        # Measured from the path's own scores, so that large ones cancel before any sum is taken.
        scores = self._scores - np.where(own > -np.inf, own, 0)[:, None]
        transitions = self._trellis.transitions
        transitions = transitions - np.nan_to_num(transitions.max(), neginf=0)
        chain = Chain(scores, transitions, np.diff(bounds), n_jobs=self._n_jobs)
        _require_paths(log_partitions := chain.log_partition())
        gains, later = np.where(own > -np.inf, 0, own), followers(bounds)
        gains[later] += transitions[steps[later - 1], steps[later]]
        return self._numbers(np.minimum(sums(gains, bounds) - log_partitions, 0))

    def _steps(self, path: Any) -> Array:
        if isinstance(path, Path):
            path = path.steps
        elif self._batched and len(path) and (isinstance(path[0], Path) or np.ndim(path[0])):
            each = [one.steps if isinstance(one, Path) else one for one in path]
            if [len(one) for one in each] != np.diff(self._bounds).tolist():
                raise InputError("the paths' lengths differ from the sequences' lengths")
            path = [step for one in each for step in one]
        steps = checked_indices("path", path, self._trellis.labels)
        if len(steps) != len(self._scores):
            raise InputError(f"the path has {len(steps)} steps for {len(self._scores)} tokens")
        return steps

    @cached_property
    def _sums(self) -> tuple[Array, Array, Array]:
        marginals = np.empty(self._scores.shape)
        found = self._map(lambda b: self._trellis.forward_backward(self._scores, b, marginals))
        log_partitions, pairs = zip(*found, strict=True)
        return np.concatenate(log_partitions), marginals, np.sum(pairs, axis=0)

    def _map(self, function: Callable[[Array], T]) -> list[T]:
        runs = cut(self._bounds, _CELLS_PER_SHARD // self._trellis.labels + 1)
        with Workers(self._n_jobs) as workers:
            return workers.map(function, [self._bounds[a : b + 1] for a, b in runs])

    def _numbers(self, values: Array) -> Any:
        return values if self._batched else float(values[0])

    def _each(self, values: Sequence[Any]) -> Any:
        return values if self._batched else values[0]


def _require_paths(totals: Array) -> None:
    if not (possible := totals > -np.inf).all():
        raise NoPathError(int(possible.argmin()))


def _as_paths(steps: Array, bounds: Array, scores: Array) -> list[Path]:
    spans = zip(pairwise(bounds.tolist()), scores.tolist(), strict=True)
    return [Path(steps[start:end], score) for (start, end), score in spans]
