"""`Searcher`: a dictionary and users' words, laid out for the kernel."""

import struct
import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.jit import compiled_for
from zengo.base.strings import Strings
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.lexicon import Lexicon, Rows
from zengo.morph.search import viterbi
from zengo.morph.search.viterbi import FIRST_BYTE, LAST_BYTE, WORD_COLUMNS, search

NO_ROWS = Rows(Strings.of([]), np.empty((0, 4), np.int64), Strings.of([]))
NO_MARKS = np.empty(0, np.uint8)
#: Limits on the characters after the first in a run that is one unknown word.
USUAL_GROUPING, MOST_GROUPING = 24, 65_535
MOST_TEXT_BYTES = 2**28
SHORT_TEXT_BYTES = 4096
_FEWEST_NODES = 1 << 14
_read_words = struct.Struct("4x3i8x").iter_unpack


class Found(NamedTuple):
    """Text t has the rows `bounds[t]:bounds[t + 1]` of the words, whose columns `viterbi` names."""

    texts: Strings
    words: Array
    bounds: Array

    @property
    def surfaces(self) -> Strings:
        places = (self.words[:, column].astype(np.int64) for column in (FIRST_BYTE, LAST_BYTE))
        return Strings(self.texts.data, *places)


class Rules(NamedTuple):
    """Departures from MeCab's search."""

    max_grouping: int | None = None
    astral_classes: bool = False
    split_compounds: bool = False


AS_MECAB = Rules()


class Searcher:
    """Entries are numbered through the system's words, the users' and then the unknown ones.

    `unknown_features`, unless empty, replaces the features of every unknown word.
    """

    def __init__(
        self,
        dictionary: Dictionary,
        user: Lexicon | None = None,
        rules: Rules = AS_MECAB,
        unknown_features: str = "",
    ) -> None:
        self.dictionary, self.user, self.rules = dictionary, user or Lexicon.compile(NO_ROWS), rules
        self.unknown_features = unknown_features
        unknown = dictionary.unknown
        if unknown_features:
            unknown = unknown.with_features(unknown_features)
        self._lexicons = dictionary.system, self.user, unknown
        self._firsts = np.cumsum([0, *(len(lexicon.entries) for lexicon in self._lexicons)])
        self.first_unknown, self.size = self._firsts[2:].tolist()

        kinds = dictionary.characters.kinds
        astral = kinds[[ord("漢"), ord("☆")] if rules.astral_classes else [0, 0]]
        self.longest_group = min(rules.max_grouping or USUAL_GROUPING, MOST_GROUPING) + 1
        unknowns = dictionary.unknown_bounds.ravel() + len(self.user.entries)
        table = np.concatenate(
            [kinds, astral, [self.longest_group, rules.split_compounds], unknowns]
        )
        others = np.concatenate([self.user.entries, dictionary.unknown.entries])
        system = dictionary.system.trie, dictionary.system.entries
        self._tables = (
            *system,
            self.user.trie,
            others,
            dictionary.connections,
            table.astype(np.int32),
        )
        self._own = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self.dictionary, self.user, self.rules, self.unknown_features)

    def merged(self) -> Dictionary:
        """The dictionary with the users' words among its own."""
        if not len(self.user.entries):
            return self.dictionary
        system = Lexicon.compile(Rows.join([self.dictionary.system.rows(), self.user.rows()]))
        settings = {k: v for k, v in self.dictionary.settings.items() if k != "userdic"}
        return replace(self.dictionary, system=system, settings=settings, folder=None)

    def find(self, texts: Strings, keep_all: bool = False, marks: Array = NO_MARKS) -> Found:
        """The best words of each text, or every word of its lattice."""
        return self.prepared(texts, keep_all, marks)()

    def prepared(
        self, texts: Strings, keep_all: bool = False, marks: Array = NO_MARKS
    ) -> Callable[[], Found]:
        """`find`, ready for another thread, which will then hardly need the GIL."""
        sizes = texts.ends - texts.starts
        longest, total = int(sizes.max(initial=0)), int(sizes.sum())
        if longest > MOST_TEXT_BYTES or len(texts.data) >= 2**31:
            raise InputError(f"a text is longer than the limit of {MOST_TEXT_BYTES:,} bytes")
        spans = np.zeros((texts.size + 1, 3), np.int64)
        spans[1:, 0], spans[1:, 1] = texts.starts, texts.ends

        def run() -> Found:
            nodes = _FEWEST_NODES + longest * (4 if keep_all else 1) // 2
            words = total * (4 if keep_all else 1)
            while True:
                room = _room(longest, nodes, words)
                count = search(texts.data, spans[1:], marks, keep_all, *self._tables, *room)
                if count >= 0:
                    return Found(texts, room[-1][:count], spans[:, 2])
                nodes, words = 2 * nodes, words * (2 if keep_all else 1) + 1

        return run

    def find_one(self, text: str) -> Iterable[tuple[int, int, int]]:
        """Each word's START, END and ENTRY, found in tables that each thread keeps."""
        encoded = text.encode("utf-8", "surrogatepass")
        if (size := len(encoded)) <= SHORT_TEXT_BYTES:
            try:
                buffer, span, compiled, arguments, words = self._own.short
            except AttributeError:
                buffer, span, compiled, arguments, words = self._own.short = self._short_tables()
            buffer[:size], span[1] = encoded, size
            if (count := compiled(*arguments)) >= 0:
                return _read_words(words[:count])
        return _read_words(self.find(Strings.of([text])).words.data)

    def _short_tables(self) -> tuple[Any, ...]:
        data, spans = np.zeros(SHORT_TEXT_BYTES, np.uint8), np.zeros((1, 3), np.int64)
        room = _room(SHORT_TEXT_BYTES, _FEWEST_NODES, SHORT_TEXT_BYTES)
        arguments = data, spans, NO_MARKS, False, *self._tables, *room
        return data.data, spans[0].data, compiled_for(search, arguments), arguments, room[-1].data

    def numbers(self, entries: Array) -> Array:
        """These entries' ids and costs, in the columns that `lexicon` names."""
        system, others = self._tables[1], self._tables[3]
        numbers, known = np.empty((len(entries), 4), np.int64), entries < len(system)
        numbers[known] = system[entries[known], :4]
        numbers[~known] = others[entries[~known] - len(system), :4]
        return numbers

    def feature_text(self, entry: int) -> str:
        for lexicon in self._lexicons:
            if entry < len(lexicon.entries):
                break
            entry -= len(lexicon.entries)
        return lexicon.feature_text(entry)

    def features(self, entries: Array | Sequence[int]) -> list[str]:
        """Of entries in rising order."""
        parts = np.split(np.asarray(entries), np.searchsorted(entries, self._firsts[1:3]))
        triples = zip(self._lexicons, parts, self._firsts, strict=False)
        return [
            text
            for x, part, first in triples
            if len(part)
            for text in x.features(part - first).tolist("replace")
        ]


def _room(characters: int, nodes: int, words: int) -> tuple[Array, ...]:
    """Pages that the kernel never touches cost nothing."""
    if nodes > viterbi.MOST_NODES:
        raise InputError(f"a text's lattice is past the limit of {viterbi.MOST_NODES:,} words")
    return (
        np.empty(characters + 1, viterbi.CHARACTER),
        np.empty(nodes, viterbi.NODE),
        np.empty(nodes + 8, viterbi.SCRATCH),
        np.empty((words, WORD_COLUMNS), np.int32),
    )
