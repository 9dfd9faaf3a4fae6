"""The best path of a sequence that is still arriving.

Whatever comes later, the best path passes through some label at the latest token, and up to there
it is the best path that ends in that label. So where those paths all agree, the label is settled.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from zengo.base.arrays import Array
from zengo.engine.trellis.transitions import Transitions

#: Up to this many waiting rows are decoded again after each new one. A longer wait is looked at
#: only as it doubles, which keeps the cost linear.
_LONGEST_SHORT_WAIT = 32


def stream_best_path(transitions: Transitions, rows: Iterable[Array]) -> Iterator[int]:
    """Yield the labels of `Transitions.stream_best_path`, for a matrix that all tokens share."""
    if not (transitions.matrix.any() or transitions.has_ends):
        # The tokens are independent, so none has to wait.
        yield from (int(row.argmax()) for row in rows)
        return

    # Row k of these end scores allows only label k.
    each_last_label = np.where(np.eye(transitions.n_labels, dtype=bool), 0, -np.inf)
    start = transitions.start
    waiting: list[Array] = []
    for row in rows:
        waiting.append(row)
        if len(waiting) > _LONGEST_SHORT_WAIT and len(waiting).bit_count() != 1:
            continue
        # The latest token always waits, since it may turn out to be the last.
        paths = _best_paths(transitions, waiting, start, each_last_label)[:, :-1]
        all_agree = (paths == paths[0]).all(axis=0)
        for label in paths[0, np.logical_and.accumulate(all_agree)]:
            start = transitions.matrix[label]
            del waiting[0]
            yield int(label)
    if waiting:
        [path] = _best_paths(transitions, waiting, start, transitions.end[None])
        yield from path.tolist()


def _best_paths(transitions: Transitions, rows: list[Array], start: Array, ends: Array) -> Array:
    """Return the best path through the rows for each row of end scores that allows one."""
    scores = np.tile(rows, (len(ends), 1, 1))
    scores[:, 0] += start
    scores[:, -1] += ends
    bounds = np.arange(len(ends) + 1) * len(rows)
    best = transitions.best_paths(np.concatenate(scores), bounds)
    return np.asarray(best.labels.reshape(len(ends), len(rows))[best.scores > -np.inf])
