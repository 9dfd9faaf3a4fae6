"""From patterns to the scores of labels, and from a gradient by score back to the patterns.

Being inside a word always scores 0, so a position has two free scores. A pattern's row of weights
has those two for each of eight positions, which is exactly one vector.
"""

from collections.abc import Iterable

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import kernel
from zengo.base.simd import accumulate, load, padded_rows, prefetch, splat
from zengo.corpus.segmenting.alphabet import COMBINING, KINDS
from zengo.corpus.segmenting.patterns import PatternBlock
from zengo.corpus.text.layout import LINE_FEED
from zengo.corpus.text.running_text import SPACE, RunningText

#: What starts at a position: nothing, a word, or a sentence and its first word.
LABELS = INSIDE, WORD, SENTENCE = range(3)
_FREE_SCORES = len(LABELS) - 1
#: A pattern scores so many positions before its own, and so many in all.
_REACH_BACK = 3
_WINDOW = 8
ROW_WIDTH = _WINDOW * _FREE_SCORES
#: For each column of a row, how far the position that it scores is from the pattern's own.
DISTANCES = np.abs(np.arange(_WINDOW) - _REACH_BACK).repeat(_FREE_SCORES)
#: A set of labels is a byte, with a bit for each.
ANY_LABEL = (1 << len(LABELS)) - 1
_ZERO_WIDTH_JOINER = 0x200D
#: How many patterns ahead a row is fetched into the cache.
_LOOKAHEAD = 32


def weight_rows(count: int) -> Array:
    """Return zeros for so many patterns, and for the `UNKNOWN` one that comes first."""
    rows = padded_rows(1 + count, ROW_WIDTH, np.float32)
    rows[:] = 0
    return rows


def possible_labels(running: RunningText, words_have_spaces: bool) -> Array:
    """Return the set of labels that each position may have, whatever the weights say."""
    possible = np.empty(len(running.codes), np.uint8)
    _find_possible_labels(running.codes, KINDS.of(running.codes), words_have_spaces, possible)
    return possible


def label_scores(blocks: Iterable[PatternBlock], weights: Array, possible: Array) -> Array:
    """Return each position's score for each label, in float32."""
    free_scores = np.zeros((1, len(possible) * _FREE_SCORES), np.float32)
    for block in blocks:
        _add_rows(*block, weights, free_scores)
    scores = np.empty((len(possible), len(LABELS)), np.float32)
    _fill_scores(free_scores[0], possible, scores)
    return scores


def add_gradient(blocks: Iterable[PatternBlock], by_score: Array, by_weight: Array) -> None:
    """Add the gradient by weight that follows from one by score."""
    by_free_score = np.empty((1, len(by_score) * _FREE_SCORES), np.float32)
    _drop_inside(by_score, by_free_score[0])
    for block in blocks:
        _add_windows(*block, by_free_score, by_weight)


@kernel
def _find_possible_labels(
    codes: Array, kinds: Array, words_have_spaces: bool, possible: Array
) -> None:
    after_space = ANY_LABEL if words_have_spaces else ANY_LABEL - (1 << INSIDE)
    previous = LINE_FEED
    for t in range(len(codes)):
        if codes[t] == SPACE or codes[t] == LINE_FEED:
            possible[t] = 1 << INSIDE
        elif previous == LINE_FEED:
            possible[t] = 1 << SENTENCE
        elif previous == SPACE:
            possible[t] = after_space
        elif kinds[t] == COMBINING or previous == _ZERO_WIDTH_JOINER:
            possible[t] = 1 << INSIDE
        else:
            possible[t] = ANY_LABEL
        previous = codes[t]


@kernel
def _add_rows(first: int, bounds: Array, numbers: Array, weights: Array, scores: Array) -> None:
    """Add the rows of each position's patterns to the scores of the positions around it."""
    flat_weights = weights.reshape(-1)
    for i in range(len(bounds) - 1):
        if bounds[i] == bounds[i + 1]:  # It is in a margin, where the window would not fit.
            continue
        window = splat(weights, 0)
        for pattern in range(bounds[i], bounds[i + 1]):
            upcoming = numbers[min(pattern + _LOOKAHEAD, len(numbers) - 1)]
            prefetch(flat_weights, upcoming * ROW_WIDTH)
            window += load(weights, numbers[pattern], 0)
        accumulate(scores, 0, (first + i - _REACH_BACK) * _FREE_SCORES, window)


@kernel
def _add_windows(first: int, bounds: Array, numbers: Array, scores: Array, weights: Array) -> None:
    """Do the transpose of `_add_rows`."""
    for i in range(len(bounds) - 1):
        if bounds[i] == bounds[i + 1]:
            continue
        window = load(scores, 0, (first + i - _REACH_BACK) * _FREE_SCORES)
        for pattern in range(bounds[i], bounds[i + 1]):
            accumulate(weights, numbers[pattern], 0, window)


@kernel
def _fill_scores(free_scores: Array, possible: Array, scores: Array) -> None:
    for t in range(len(scores)):
        for label in range(SENTENCE + 1):
            score = 0.0 if label == INSIDE else free_scores[t * _FREE_SCORES + label - 1]
            scores[t, label] = score if possible[t] >> label & 1 else -np.inf


@kernel
def _drop_inside(scores: Array, free_scores: Array) -> None:
    for t in range(len(scores)):
        for label in range(WORD, SENTENCE + 1):
            free_scores[t * _FREE_SCORES + label - 1] = scores[t, label]
