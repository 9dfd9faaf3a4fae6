"""Writing many words at once, column by column.

A format is cut into columns. Each gives a string for every word at once, and a kernel joins them.
What depends on the entry alone is written once for each entry, and kept.
"""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, grown
from zengo.base.joining import join_columns
from zengo.base.strings import Strings
from zengo.morph.search.node_entry import NodeEntry, NodeStatus
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.words import WordTable

_PROBABILITY_DIGITS = 6


class AnalysedPaths(NamedTuple):
    """Paths to write, each as the words of one text. Those from a lattice have probabilities."""

    words: WordTable
    word_probabilities: Array | None = None
    #: They are given only for the n best paths of one text.
    path_probabilities: list[float] | None = None


#: A function that returns a string for each word, or for each path.
OutputColumn = Callable[[AnalysedPaths], Strings]


class ColumnWriter(NamedTuple):
    """A format as columns: one before each path, several for its words, and one after it."""

    opening: OutputColumn
    word_columns: list[OutputColumn]
    closing: OutputColumn
    #: Whether the paths must come from a lattice.
    needs_probabilities: bool
    #: A function that returns what follows the n best paths of a text.
    nbest_ending: Callable[[str], str] = lambda text: ""

    def write(self, paths: AnalysedPaths) -> Array:
        """Return the paths as UTF-8."""
        columns = [column(paths) for column in self.word_columns]
        output = join_columns(
            self.opening(paths), columns, self.closing(paths), paths.words.bounds
        ).data
        if paths.path_probabilities is None:
            return output
        return np.append(output, utf8(self.nbest_ending(paths.words.texts.text(0))))


class EntryColumn:
    """A column that depends only on each word's entry. Threads may share it."""

    def __init__(self, searcher: Searcher, write_entry: Callable[[NodeEntry], str]) -> None:
        self._searcher = searcher
        self._write_entry = write_entry
        self._lock = threading.Lock()
        #: The start and the end of each entry's text in `_data`. The first byte there is not used,
        #: so an end of 0 means that the entry has not been written yet.
        self._spans = np.zeros((searcher.n_entries, 2), np.int64)
        self._data = np.zeros(1, np.uint8)
        self._used_bytes = 1

    def __call__(self, paths: AnalysedPaths) -> Strings:
        entries = paths.words.entries
        with self._lock:
            spans = self._spans.take(entries, axis=0)
            new_entries = np.unique(entries[spans[:, 1] == 0])
            if len(new_entries):
                self._store(new_entries)
                spans = self._spans.take(entries, axis=0)
            starts, ends = np.ascontiguousarray(spans.T)
            return Strings(self._data, starts, ends)

    def _store(self, entries: Array) -> None:
        searcher = self._searcher
        n_known = int(np.searchsorted(entries, searcher.first_unknown_entry))
        statuses = [NodeStatus.KNOWN] * n_known + [NodeStatus.UNKNOWN] * (len(entries) - n_known)
        features = searcher.feature_texts(entries)
        node_entries = map(NodeEntry, statuses, features, searcher.params(entries).tolist())
        data, bounds = Strings.of(list(map(self._write_entry, node_entries))).pack()

        start = self._used_bytes
        self._used_bytes += len(data)
        self._data = grown(self._data, self._used_bytes)
        self._data[start : self._used_bytes] = data
        self._spans[entries] = start + np.stack([bounds[:-1], bounds[1:]], axis=1)


def constant_column(text: str) -> OutputColumn:
    """Return a column that has the same text for each path."""
    strings = Strings.of([text])
    return lambda paths: strings.take(np.zeros(paths.words.texts.size, np.intp))


def number_strings(values: Array, template: str = "{}") -> Strings:
    """Return numbers as text. Each distinct one is formatted once."""
    distinct, ids = np.unique(values, return_inverse=True)
    return Strings.of(list(map(template.format, distinct.tolist()))).take(ids)


def probability_strings(paths: AnalysedPaths, template: str) -> Strings:
    """Return each word's probability as text."""
    assert paths.word_probabilities is not None
    return number_strings(paths.word_probabilities.round(_PROBABILITY_DIGITS), template)


def utf8(text: str) -> Array:
    """Return a text's bytes, as a writer returns them."""
    return np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
