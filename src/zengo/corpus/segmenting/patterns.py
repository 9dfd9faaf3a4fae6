"""The patterns at each position of a text, as keys. Model files hold those, so none may change.

There are three families:

- the n-grams of symbols and of kinds that are centred on the position;
- the known words that start there, end there or go across it;
- the *runs* around it, where one starts. A run is a stretch of characters of one kind, such as a
  number, a word of Latin letters or a row of dots.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.jit import helper, kernel
from zengo.base.key_table import UNKNOWN, extended
from zengo.corpus.segmenting.alphabet import CAPITAL, COMBINING, KINDS, SMALL, SYMBOLS
from zengo.corpus.segmenting.lexicon import COVERING, ENDING, GRADE_BITS, STARTING, WordTrie
from zengo.corpus.text.layout import LINE_FEED
from zengo.corpus.text.running_text import SPACE, RunningText

#: So many positions' keys are made at a time, which keeps them in the processor's cache.
_BLOCK = 2048
_MOST_KEYS_WITHOUT_WORDS = 17
_MOST_KEYS_PER_WORD_LIST = 6
# Beyond these, lengths are not told apart: of a known word, of a run in its shape, and of the
# distance to a run's edge.
_LONG_WORD = 6
_LONG_RUN = 3
_FAR = 5
_GRADE_MASK = (1 << GRADE_BITS) - 1

# Each key starts from the number of its template, so that no two templates share a key.
_SYMBOL_NGRAM, _KIND_NGRAM, _PLACE_IN_RUN = range(1, 4)
_RUN, _NEXT_RUN, _THIS_AND_NEXT_RUN, _PREVIOUS_RUNS = range(4, 8)
_SHAPES_BEFORE, _SHAPES_AROUND, _SHAPES_AFTER = range(8, 11)
_MATCH, _MATCH_LENGTHS, _MATCHED_WORD = range(11, 14)
_SYMBOL_THEN_KINDS, _KINDS_THEN_SYMBOL, _MARKS_AROUND = range(14, 17)
#: The columns of an array of runs.
_START, _TEXT, _SHAPE, _MARKS = range(4)
#: For each kind, a bit if it is a mark that addresses and the names of files have.
_MARK_BITS = np.zeros(256, np.int64)
_MARK_BITS[list(b"@/:._=")] = 1 << np.arange(1, 7)
#: The lowest bit says that the run is among more than so many others between two spaces.
_MANY_RUNS = 7


class PatternBlock(NamedTuple):
    """The patterns of some neighbouring positions, by their numbers."""

    #: The first of the positions.
    first: int
    #: Position `first + i` has the patterns `numbers[bounds[i]:bounds[i + 1]]`.
    bounds: Array
    numbers: Array


def pattern_blocks(
    running: RunningText, lexicon: WordTrie, number: Callable[[Array], Array]
) -> Iterator[PatternBlock]:
    """Yield the patterns of all a text's positions. `number` is `KeyTable.add` or `find`."""
    symbols = SYMBOLS.of(running.codes)
    kinds = KINDS.of(running.codes)
    words, entries = lexicon.matches(symbols)
    run_at = np.empty(len(symbols), np.int32)
    runs = np.empty((len(symbols) + 1, 4), np.int64)
    _find_runs(symbols, kinds, run_at, runs)

    most_keys = _MOST_KEYS_WITHOUT_WORDS + _MOST_KEYS_PER_WORD_LIST * len(words)
    keys = np.empty(min(_BLOCK, len(symbols)) * most_keys, np.uint64)
    for first in range(0, len(symbols), _BLOCK):
        bounds = np.empty(min(_BLOCK, len(symbols) - first) + 1, np.int32)
        _write_keys(symbols, kinds, run_at, runs, words, entries, first, bounds, keys)
        yield PatternBlock(first, bounds, number(keys[: bounds[-1]]))


@kernel
def _find_runs(symbols: Array, kinds: Array, run_at: Array, runs: Array) -> None:
    """Number each position's run, and give each run its start and the keys of its text and shape.

    Each line feed is a run, so that the margins keep paragraphs four runs apart too.
    """
    n_runs = 0
    start = 0
    while start < len(kinds):
        text = extended(0, symbols[start])
        run_at[start] = n_runs
        end = start + 1
        while end < len(kinds) and _continues_run(kinds[start], kinds[end]):
            text = extended(text, symbols[end])
            run_at[end] = n_runs
            end += 1
        runs[n_runs, _START] = start
        runs[n_runs, _TEXT] = text
        runs[n_runs, _SHAPE] = _key(kinds[start], kinds[end - 1], min(end - start, _LONG_RUN))
        n_runs += 1
        start = end
    runs[n_runs, _START] = start
    _note_marks(kinds, runs[:n_runs])


@helper
def _note_marks(kinds: Array, runs: Array) -> None:
    """Give each run the marks that lie between the same two spaces, which may show an address."""
    first = 0
    marks = 0
    for run in range(len(runs)):
        kind = kinds[runs[run, _START]]
        if kind not in (SPACE, LINE_FEED):
            marks |= _MARK_BITS[kind]
            continue
        runs[first:run, _MARKS] = marks | (run - first > _MANY_RUNS)
        runs[run, _MARKS] = 0
        first = run + 1
        marks = 0


@helper
def _continues_run(first_kind: int, kind: int) -> bool:
    if first_kind == LINE_FEED:
        return False
    are_cased = first_kind in (CAPITAL, SMALL) and kind in (CAPITAL, SMALL)
    return are_cased or kind in (np.int64(first_kind), COMBINING)


@helper
def _key(template: int, first: int, second: int) -> np.uint64:
    return extended(extended(template, first), second)


@kernel
def _write_keys(
    symbols: Array,
    kinds: Array,
    run_at: Array,
    runs: Array,
    words: Array,
    entries: Array,
    first: int,
    bounds: Array,
    keys: Array,
) -> None:
    """Write the keys of the positions from `first` on, and their bounds. A margin has none."""
    size = 0
    bounds[0] = 0
    for t in range(first, first + len(bounds) - 1):
        if kinds[t] != LINE_FEED:
            size = _ngram_keys(symbols, kinds, t, keys, size)
            size = _run_keys(kinds, runs, run_at[t], t, keys, size)
            for word_list in range(len(words)):
                size = _word_keys(kinds, words, entries, word_list, t, keys, size)
        bounds[t - first + 1] = size


@helper
def _ngram_keys(symbols: Array, kinds: Array, t: int, keys: Array, size: int) -> int:
    """Append n-grams that grow outward: of one to four symbols, of kinds, and of both."""
    keys[size] = extended(_SYMBOL_NGRAM, symbols[t])
    keys[size + 1] = extended(keys[size], symbols[t - 1])
    keys[size + 2] = extended(keys[size + 1], symbols[t + 1])
    keys[size + 3] = extended(keys[size + 2], symbols[t - 2])
    keys[size + 4] = extended(_KIND_NGRAM, kinds[t - 1] << 16 | kinds[t] << 8 | kinds[t + 1])
    keys[size + 5] = extended(keys[size + 4], kinds[t - 2] << 8 | kinds[t + 2])
    keys[size + 6] = _key(_SYMBOL_THEN_KINDS, symbols[t - 1], kinds[t] << 8 | kinds[t + 1])
    keys[size + 7] = _key(_KINDS_THEN_SYMBOL, symbols[t], kinds[t - 1] << 8 | kinds[t - 2])
    return size + 8


@helper
def _run_keys(kinds: Array, runs: Array, run: int, t: int, keys: Array, size: int) -> int:
    """Append the position's place in its run and, if that is the first, the runs around it."""
    before = min(t - runs[run, _START], _FAR)
    after = min(runs[run + 1, _START] - t, _FAR)
    keys[size] = extended(_PLACE_IN_RUN, kinds[t] << 16 | before << 8 | after)
    if before > 0:
        return size + 1
    keys[size + 1] = extended(_RUN, runs[run, _TEXT])
    keys[size + 2] = _key(_NEXT_RUN, kinds[t], runs[run + 1, _TEXT])
    keys[size + 3] = _key(_THIS_AND_NEXT_RUN, runs[run, _TEXT], runs[run + 1, _TEXT])
    keys[size + 4] = _key(_PREVIOUS_RUNS, runs[run - 2, _TEXT], runs[run - 1, _TEXT])
    keys[size + 5] = _four_shapes(_SHAPES_BEFORE, runs, run - 4)
    keys[size + 6] = _four_shapes(_SHAPES_AROUND, runs, run - 2)
    keys[size + 7] = _four_shapes(_SHAPES_AFTER, runs, run)
    keys[size + 8] = _key(_MARKS_AROUND, runs[run, _MARKS], kinds[t - 1] << 8 | kinds[t])
    return size + 9


@helper
def _four_shapes(template: int, runs: Array, first: int) -> np.uint64:
    key = np.uint64(template)
    for run in range(first, first + 4):
        key = extended(key, runs[run, _SHAPE])
    return key


@helper
def _word_keys(
    kinds: Array, words: Array, entries: Array, word_list: int, t: int, keys: Array, size: int
) -> int:
    """Append what one list of words has at the position: each match, and all three together."""
    lengths = 0
    for side in range(COVERING + 1):
        match: Any = np.int64(words[word_list, side, t])
        length = min(match >> GRADE_BITS, _LONG_WORD)
        lengths = lengths << 8 | length
        keys[size] = _key(_MATCH, word_list << 8 | side, length << 8 | match & _GRADE_MASK)
        size += 1
    keys[size] = _key(_MATCH_LENGTHS, word_list, lengths << 16 | kinds[t - 1] << 8 | kinds[t])
    size += 1
    for side in range(STARTING, ENDING + 1):
        entry = entries[word_list, side, t]
        # The key is always written, and kept by stepping past it, so that there is no branch.
        keys[size] = _key(_MATCHED_WORD, word_list << 8 | side, entry)
        size += entry != UNKNOWN
    return size
