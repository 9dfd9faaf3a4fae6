"""The short path from one sentence to its scores, which is one call that allocates nothing.

It runs the kernels that a batch does. But for twenty tokens, making their arrays and calling each
from Python would take twice as long as the work itself.
"""

import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import compiled_for, kernel
from zengo.base.simd import padded_rows
from zengo.base.strings import find_nuls
from zengo.base.text_hashes import write_hash
from zengo.corpus.text.views import spellings_of_joined
from zengo.crf.feature_matrix import ALL_ONES
from zengo.crf.features.attribute_finding import (
    OWN_WORDS,
    AttributeFinder,
    find_attributes,
    first_column_row,
)
from zengo.crf.model import CRFModel
from zengo.crf.state_weights import score_tokens, scoring_scratch
from zengo.engine import add_end_scores

#: The limits of a thread's buffers. A longer sentence is scored as a batch is.
_MOST_TOKENS = 200
_MOST_BYTES = 1 << 14
#: The text has each token's lower case and its kinds of character, and then each column.
_N_SPELLINGS = 2


class _Buffers(NamedTuple):
    """The kernel bound to one thread's arrays, and those of them that a call touches."""

    run: Callable[[int, int], None]
    text: memoryview
    scores: Array


class SentenceScorer:
    """Scores one sentence at a time. Threads may share it."""

    def __init__(self, finder: AttributeFinder, model: CRFModel, n_columns: int) -> None:
        self._finder = finder
        self._model = model
        self._n_columns = n_columns
        self._per_thread = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return SentenceScorer, (self._finder, self._model, self._n_columns)  # Without the buffers.

    def scores(self, columns: Sequence[str], n_tokens: int) -> Array | None:
        """Return a sentence's scores, or None if it is too long.

        Each column is a text in which each of the tokens' values ends at a NUL. The result is a
        view of the thread's buffers, so it must be used before the thread's next call.
        """
        text = (spellings_of_joined(columns[0]) + "".join(columns)).encode("utf-8", "surrogatepass")
        if n_tokens > _MOST_TOKENS or len(text) > _MOST_BYTES:
            return None
        try:
            buffers = self._per_thread.buffers
        except AttributeError:
            buffers = self._per_thread.buffers = self._new_buffers()
        run, text_buffer, scores = buffers
        text_buffer[: len(text)] = text
        run(len(text), n_tokens)
        own_scores: Array = scores[:n_tokens]
        return own_scores

    def _new_buffers(self) -> _Buffers:
        model = self._model
        text = np.zeros(_MOST_BYTES, np.uint8)
        space = self._finder.make_space(_MOST_TOKENS, _MOST_TOKENS)
        scores = padded_rows(_MOST_TOKENS, len(model.labels), np.float64)
        arguments = (
            self._finder.arrays,
            self._finder.row_layout,
            model.state_scorer.arrays,
            (model.transitions.start, model.transitions.end),
            np.array(self._finder.columns, np.int64),
            (OWN_WORDS, ALL_ONES),
            text,
            np.empty((2, (_N_SPELLINGS + self._n_columns) * _MOST_TOKENS + 1), np.int64),
            np.zeros(2, np.int64),
            tuple(space),
            scoring_scratch(len(space.attributes), 0),
            scores,
        )
        run = partial(compiled_for(_score_sentence, (*arguments, 0, 0)), *arguments)
        return _Buffers(run, text.data, scores)


@kernel
def _score_sentence(
    finder: tuple[Any, ...],
    row_layout: tuple[Array, Array],
    weights: tuple[Array, ...],
    end_scores: tuple[Array, Array],
    extra_columns: Array,
    empty_arrays: tuple[Array, Array],
    text: Array,
    edges: Array,
    bounds: Array,
    space: tuple[Array, ...],
    scratch: tuple[Array, Array],
    scores: Array,
    n_bytes: int,
    n_tokens: int,
) -> None:
    """Cut the text into strings, find the tokens' attributes, and add up their weights."""
    marker_hashes, cuts = row_layout
    own_words, all_ones = empty_arrays
    values, _, _, _, attributes, entry_bounds = space
    bounds[1] = n_tokens
    find_nuls(text[:n_bytes], edges)
    starts, ends = edges[0], edges[1]
    first_word = _N_SPELLINGS * n_tokens
    spellings = text, starts[:first_word], ends[:first_word]
    words = text, starts[first_word:][:n_tokens], ends[first_word:][:n_tokens]

    for number, column in enumerate(extra_columns):
        first_string = first_word + column * n_tokens
        first_row = first_column_row(marker_hashes, cuts, n_tokens, n_tokens, number)
        for t in range(n_tokens):
            string = first_string + t
            write_hash(text, starts[string], ends[string], values, first_row + t)
    finding: tuple[Any, ...] = (*finder, *words, *spellings, own_words, bounds, *space)
    find_attributes(*finding)
    found = attributes[: entry_bounds[n_tokens]]
    scoring: tuple[Any, ...] = (
        entry_bounds,
        found,
        all_ones,
        *weights,
        *scratch,
        scores[:n_tokens],
    )
    score_tokens(*scoring)
    add_end_scores(scores, bounds, *end_scores)
