"""`Links`: what a chain scores besides its tokens."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.likelihood import add_ends
from zengo.engine.trellis.trellis import Trellis

_ALWAYS_TRY = 32  # A longer wait is looked at only as it doubles, which keeps the cost linear.


class Links(NamedTuple):
    """Scores for one label following another, and for the first and the last. -inf forbids."""

    transitions: Array
    start: Array
    end: Array

    @classmethod
    def free(cls, labels: int) -> Self:
        return cls(np.zeros((labels, labels)), np.zeros(labels), np.zeros(labels))

    def with_temperature(self, temperature: float) -> "Links":
        return Links(*(scores / temperature for scores in self))

    def add_ends(self, scores: Array, bounds: Array) -> Array:
        add_ends(scores, bounds, self.start, self.end)
        return scores

    def spans_every_length(self) -> bool:
        """Whether some label can be repeated from start to end, so every sequence has a path."""
        return bool(np.isfinite(self.start + self.transitions.diagonal() + self.end).any())

    def settled(self, rows: Iterable[Array]) -> Iterator[int]:
        """The best path of one sequence, each label as soon as no later row could change it."""
        if not any(scores.any() for scores in self):
            yield from (int(row.argmax()) for row in rows)
            return
        trellis, entry, waiting = Trellis(self.transitions), self.start, list[Array]()
        each_label = np.where(np.eye(len(entry), dtype=bool), 0, -np.inf)

        def best_paths(endings: Array) -> Array:
            scores = np.tile(waiting, (len(endings), 1, 1))
            scores[:, 0] += entry
            scores[:, -1] += endings
            steps, bounds = np.empty(scores.shape[:2], np.int64), np.arange(len(endings) + 1)
            totals = trellis.viterbi(np.concatenate(scores), bounds * len(waiting), steps.ravel())
            return np.asarray(steps[totals > -np.inf])

        for row in rows:
            waiting.append(row)
            if len(waiting) <= _ALWAYS_TRY or len(waiting).bit_count() == 1:
                paths = best_paths(each_label)[:, :-1]
                for label in paths[0, np.logical_and.accumulate((paths == paths[0]).all(axis=0))]:
                    entry = self.transitions[label]
                    del waiting[0]
                    yield int(label)
        if waiting:
            yield from best_paths(self.end[None])[0].tolist()
