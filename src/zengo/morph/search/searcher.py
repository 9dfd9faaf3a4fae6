"""`Searcher`: a dictionary and users' words, laid out for the search kernel."""

import struct
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.errors import InputError
from zengo.base.jit import compiled_for
from zengo.base.strings import Strings, concatenate
from zengo.morph.dictionary.connections import EDGE_ID
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.lexicon import LEFT_ID, N_PARAMS, RIGHT_ID, EntryTable, Lexicon
from zengo.morph.search.marks import NO_MARKS
from zengo.morph.search.viterbi.search import SPAN_COLUMNS, TEXT_END, TEXT_START, WORDS_END, search
from zengo.morph.search.viterbi.workspace import FULL, SearchTables, allocate_buffers
from zengo.morph.search.words import BOUNDARY_COST, WordTable

if TYPE_CHECKING:
    from zengo.morph.dictionary.segmenter import DictionarySegmenter

#: Limits on the characters, after the first, in a run that is one unknown word.
DEFAULT_GROUPING = 24
MOST_GROUPING = 65_535

_MOST_TEXT_BYTES = 2**28
_MOST_BATCH_BYTES = 2**31 - 1  # Words are placed among the bytes by int32.
#: A text of at most so many bytes is searched in buffers that each thread keeps.
SHORT_TEXT_BYTES = 4096
_FEWEST_NODES = 1 << 14
#: A first guess at the candidates for each byte of text. The buffers grow if there are more.
_CANDIDATES_PER_BYTE = 4
#: This stands for texts in which every boundary is free.
_NO_BOUNDARY_COSTS = np.empty(0, np.int32)
#: A function that yields START, END and ENTRY from the bytes of words' rows, and skips the other
#: columns.
_unpack_words = struct.Struct("4x3i12x").iter_unpack


class SearchRules(NamedTuple):
    """Departures from MeCab's search. `AnalyzerOptions` explains them."""

    max_grouping: int | None = None
    astral_classes: bool = False
    split_compounds: bool = False


_AS_MECAB = SearchRules()


class _ShortSearch(NamedTuple):
    """The kernel bound to one thread's buffers, with views of the three that a call touches."""

    run: Callable[[], int]
    text: memoryview
    span: memoryview
    words: memoryview


class Searcher:
    """Finds words, and looks up their entries. It never changes, so threads may share it.

    Entries are numbered through the system's words, the users' and then the unknown ones.
    `unknown_features`, unless empty, replaces the features of every unknown word.
    """

    #: Only a `SegmentingSearcher` uses one, whatever the dictionary carries.
    segmenter: "DictionarySegmenter | None" = None

    def __init__(
        self,
        dictionary: Dictionary,
        user: Lexicon | None = None,
        rules: SearchRules = _AS_MECAB,
        unknown_features: str = "",
    ) -> None:
        self.dictionary = dictionary
        self.user = Lexicon.compile(EntryTable.empty()) if user is None else user
        self.rules = rules
        self.unknown_features = unknown_features
        #: The most characters in a run that is one unknown word.
        self.longest_group = min(rules.max_grouping or DEFAULT_GROUPING, MOST_GROUPING) + 1

        unknown = dictionary.unknown
        if unknown_features:
            unknown = unknown.with_features(unknown_features)
        self._lexicons = dictionary.system, self.user, unknown
        self._lexicon_bounds = bounds_of([lexicon.size for lexicon in self._lexicons])
        self.first_user_entry = dictionary.system.size
        self.first_unknown_entry = self.first_user_entry + self.user.size
        self.n_entries = self.first_unknown_entry + unknown.size

        self._tables = SearchTables(
            system_trie=dictionary.system.trie,
            system_entries=dictionary.system.entries,
            user_trie=self.user.trie,
            other_entries=np.concatenate([self.user.entries, unknown.entries]),
            connections=dictionary.connections,
            rules=self._rule_table(),
        )
        self._per_thread = threading.local()

    def _rule_table(self) -> Array:
        """Return the kernel's `rules`, whose layout is in `workspace`."""
        infos = self.dictionary.characters.infos
        # MeCab reads every character past U+FFFF as U+0000.
        astral_stand_ins = "漢☆" if self.rules.astral_classes else "\0\0"
        parts: list[Array] = [
            infos,
            infos[[ord(character) for character in astral_stand_ins]],
            np.array([self.longest_group, self.rules.split_compounds]),
            self.dictionary.unknown_bounds.ravel() + self.user.size,
        ]
        return np.concatenate(parts).astype(np.int32)

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self.dictionary, self.user, self.rules, self.unknown_features)

    def merged_dictionary(self) -> Dictionary:
        """Return the dictionary with the users' words among its own, and with this segmenter."""
        dictionary = self.dictionary
        if dictionary.segmenter is not self.segmenter:
            dictionary = replace(dictionary, segmenter=self.segmenter, folder=None)
        if not self.user.size:
            return dictionary
        system = Lexicon.compile(EntryTable.join([dictionary.system.table(), self.user.table()]))
        settings = dict(dictionary.settings)
        settings.pop("userdic", None)
        return replace(dictionary, system=system, settings=settings, folder=None)

    def user_surfaces(self) -> Strings:
        """Return the surfaces of users' words, with any that the dictionary's segmenter lists."""
        surfaces = self.user.table().surfaces
        if self.dictionary.segmenter is None:
            return surfaces
        return concatenate([self.dictionary.segmenter.user_words.strings, surfaces])

    def best_words(self, texts: Strings) -> WordTable:
        """Return the words of each text's best path."""
        return self.prepare_best_words(texts)()

    def prepare_best_words(self, texts: Strings) -> Callable[[], WordTable]:
        """Return `best_words` ready to run on another thread, which will hardly need the GIL."""
        return self._prepare(texts, NO_MARKS, keep_all=False)

    def candidates(self, texts: Strings, marks: Array = NO_MARKS) -> WordTable:
        """Return every word of each text's lattice, in the order of their origins."""
        return self._prepare(texts, marks, keep_all=True)()

    def best_words_of_one(self, text: str) -> Iterable[tuple[int, int, int]]:
        """Return the START, END and ENTRY of each of one text's best words.

        This is the short path, which allocates nothing. The result may be a view of the thread's
        buffers, so it must be read before the thread's next call.
        """
        encoded = text.encode("utf-8", "surrogatepass")
        size = len(encoded)
        if size <= SHORT_TEXT_BYTES:
            try:
                short_search = self._per_thread.short_search
            except AttributeError:
                short_search = self._per_thread.short_search = self._new_short_search()
            run, text_buffer, span, words = short_search
            text_buffer[:size] = encoded
            span[TEXT_END] = size
            count = run()
            if count != FULL:
                return _unpack_words(words[:count])
        return _unpack_words(self.best_words(Strings.of([text])).rows.data)

    def params(self, entries: Array) -> Array:
        """Return these entries' ids and costs, as int64 shaped (entries, 4)."""
        is_system = entries < self.first_user_entry
        other_rows = entries[~is_system] - self.first_user_entry
        params = np.empty((len(entries), N_PARAMS), np.int64)
        params[is_system] = self._tables.system_entries[entries[is_system], :N_PARAMS]
        params[~is_system] = self._tables.other_entries[other_rows, :N_PARAMS]
        return params

    def connection_costs(self, paths: WordTable) -> Array:
        """Return the cost of connecting each word of some paths to the one before it, or to BOS.

        It includes the cost of the boundary between them.
        """
        params = self.params(paths.entries)
        previous_right_ids = paths.previous(params[:, RIGHT_ID], EDGE_ID)
        costs = self.dictionary.connections[params[:, LEFT_ID], previous_right_ids]
        return np.asarray(costs + paths.rows[:, BOUNDARY_COST])

    def feature_text(self, entry: int) -> str:
        """Return the features of one entry."""
        system, user, unknown = self._lexicons
        if entry < self.first_user_entry:
            return system.feature_text(entry)
        if entry < self.first_unknown_entry:
            return user.feature_text(entry - self.first_user_entry)
        return unknown.feature_text(entry - self.first_unknown_entry)

    def feature_texts(self, entries: Array) -> list[str]:
        """Return the features of many entries, which must be in rising order."""
        cuts = np.searchsorted(entries, self._lexicon_bounds)
        texts = []
        for number, lexicon in enumerate(self._lexicons):
            rows = entries[cuts[number] : cuts[number + 1]] - self._lexicon_bounds[number]
            if len(rows):
                texts += lexicon.features(rows).tolist("replace")
        return texts

    def _prepare(self, texts: Strings, marks: Array, keep_all: bool) -> Callable[[], WordTable]:
        sizes = texts.ends - texts.starts
        longest = int(sizes.max(initial=0))
        if longest > _MOST_TEXT_BYTES or len(texts.data) > _MOST_BATCH_BYTES:
            raise InputError(f"a text is longer than the limit of {_MOST_TEXT_BYTES:,} bytes")
        words_per_byte = _CANDIDATES_PER_BYTE if keep_all else 1
        first_n_nodes = _FEWEST_NODES + longest * words_per_byte // 2
        first_n_words = int(sizes.sum()) * words_per_byte
        # A first row of zeros turns the column of words' ends into their bounds.
        spans = np.zeros((texts.size + 1, SPAN_COLUMNS), np.int64)
        spans[1:, TEXT_START] = texts.starts
        spans[1:, TEXT_END] = texts.ends

        def run() -> WordTable:
            inputs = texts.data, spans[1:], marks, self._batch_boundary_costs(texts)
            n_nodes = first_n_nodes
            n_words = first_n_words
            while True:
                buffers = allocate_buffers(longest, n_nodes, n_words)
                count = search(*inputs, keep_all, *self._tables, *buffers)
                if count != FULL:
                    return WordTable(texts, buffers.words[:count], spans[:, WORDS_END])
                n_nodes *= 2
                if keep_all:  # A best path never has more words than bytes.
                    n_words = 2 * n_words + 1

        return run

    def _batch_boundary_costs(self, texts: Strings) -> Array:
        """Return the kernel's `boundary_costs` for some texts."""
        return _NO_BOUNDARY_COSTS

    def _short_boundary_costs(self) -> Array:
        """Return the buffer from which this thread's short path reads its `boundary_costs`."""
        return _NO_BOUNDARY_COSTS

    def _new_short_search(self) -> _ShortSearch:
        data = np.zeros(SHORT_TEXT_BYTES, np.uint8)
        spans = np.zeros((1, SPAN_COLUMNS), np.int64)
        buffers = allocate_buffers(SHORT_TEXT_BYTES, _FEWEST_NODES, SHORT_TEXT_BYTES)
        keep_all = False
        inputs = data, spans, NO_MARKS, self._short_boundary_costs()
        arguments = *inputs, keep_all, *self._tables, *buffers
        run = partial(compiled_for(search, arguments), *arguments)
        return _ShortSearch(run, data.data, spans[0].data, buffers.words.data)
