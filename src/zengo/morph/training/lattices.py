"""The lattices of a gold corpus, each with its gold path in it.

Gold words that the dictionary lacks become new entries. A sentence sees only those from the other
folds of the corpus, so it meets unknown words as often as new text will, and their costs are
learnt too. A gold word that then has no arc gets one of its own, in that sentence alone.
"""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, segment_ids
from zengo.base.parallel import Workers
from zengo.base.sequences import bounds_in
from zengo.base.strings import Strings
from zengo.morph.dictionary.features import BLANK, FieldNames, split_fields
from zengo.morph.dictionary.lexicon import EntryTable, Lexicon
from zengo.morph.evaluation.gold import GoldCorpus, Morphology, is_prefix
from zengo.morph.search.marks import LOOK_UP, UNMARKED
from zengo.morph.search.searcher import Searcher
from zengo.morph.search.words import END, ORIGIN
from zengo.morph.training.new_entries import NO_ROW, NewEntries, new_entries_for

_N_FOLDS = 16
#: The grades of an arc that has a gold word's span. The best arcs of each word count as gold.
_WRONG = 0
_RIGHT_BUT_UNKNOWN = 1
_RIGHT_TAG = 2
#: A known word with the right tag gains these too.
_FOR_RIGHT_LEMMA = 2
_FOR_RIGHT_READING = 1
_NO_WORD = -1


class CorpusArcs(NamedTuple):
    """The arcs of many sentences' lattices, sorted by sentence. States are character offsets.

    Entries are numbered through the dictionary's words, the new ones, the unknown ones, and then
    the new ones again, for the arcs that only a gold word has.
    """

    sentences: Array
    sources: Array
    targets: Array
    entries: Array
    is_gold: Array

    @classmethod
    def join(cls, parts: list["CorpusArcs"]) -> Self:
        """Return several sets of arcs, one after another."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, arcs: Array | slice) -> "CorpusArcs":
        """Return some of the arcs."""
        return CorpusArcs(*(column[arcs] for column in self))


class CorpusLattices(NamedTuple):
    """A corpus's arcs, and the entries that were made for the words that the dictionary lacks."""

    arcs: CorpusArcs
    new_entries: EntryTable


class _GradedArcs(NamedTuple):
    arcs: CorpusArcs
    #: For each of the sentences' gold words, the grade of its best arc.
    word_grades: Array


def corpus_lattices(
    searcher: Searcher, names: FieldNames, gold: GoldCorpus, workers: Workers
) -> CorpusLattices:
    """Return the lattices that a searcher with no users' words makes of a corpus."""
    grader = _Grader(gold, names)
    fold_bounds = np.unique(np.arange(_N_FOLDS + 1) * len(gold.texts) // _N_FOLDS)
    folds = [slice(first, end) for first, end in pairwise(fold_bounds.tolist())]

    grades = workers.map(lambda fold: grader.graded_arcs(searcher, fold).word_grades, folds)
    missing_types = np.unique(gold.type_ids[np.concatenate(grades) < _RIGHT_TAG])
    new = new_entries_for(searcher.dictionary, names, gold, missing_types.tolist())

    arcs = workers.map(lambda fold: _fold_arcs(searcher, grader, new, fold), folds)
    return CorpusLattices(CorpusArcs.join(arcs), new.table)


def _fold_arcs(searcher: Searcher, grader: "_Grader", new: NewEntries, fold: slice) -> CorpusArcs:
    """Return the arcs of some sentences, which know the new words of all the others."""
    gold = grader.gold
    dictionary = searcher.dictionary
    first_new_entry = dictionary.system.size
    first_unknown_entry = first_new_entry + new.table.size
    first_gold_only_entry = first_unknown_entry + dictionary.unknown.size

    first_word = gold.bounds[fold.start]
    row_of_word = new.row_of_type[gold.type_ids]
    other_rows = np.delete(row_of_word, slice(first_word, gold.bounds[fold.stop]))
    seen_rows = np.unique(other_rows[other_rows != NO_ROW])
    lexicon, order = Lexicon.compile_with_order(new.table.take(seen_rows))
    arcs, grades = grader.graded_arcs(Searcher(dictionary, lexicon, searcher.rules), fold)
    # The fold's searcher has its own numbering of entries.
    corpus_entries = np.concatenate(
        [
            np.arange(first_new_entry),
            first_new_entry + seen_rows[order],
            np.arange(first_unknown_entry, first_gold_only_entry),
        ]
    )
    arcs = arcs._replace(entries=corpus_entries[arcs.entries])

    unmatched_words = first_word + np.flatnonzero(grades == _WRONG)
    gold_only_arcs = CorpusArcs(
        sentences=grader.sentence_of_word[unmatched_words],
        sources=grader.origins[unmatched_words],
        targets=gold.ends[unmatched_words],
        entries=first_gold_only_entry + row_of_word[unmatched_words],
        is_gold=np.ones(len(unmatched_words), bool),
    )
    arcs = CorpusArcs.join([arcs, gold_only_arcs])
    return arcs.take(np.argsort(arcs.sentences, kind="stable"))


class _Grader:
    """Searches gold sentences, and grades the candidates against the gold words."""

    def __init__(self, gold: GoldCorpus, names: FieldNames) -> None:
        self.gold = gold
        self.sentence_of_word = segment_ids(gold.bounds)
        #: Where the word before each gold word ends.
        self.origins = np.roll(gold.ends, 1)
        self.origins[gold.bounds[:-1]] = 0
        self._names = names
        self._gold_morphologies = gold.morphologies(names)
        self._morphology_of_features: dict[str, Morphology] = {}

    def graded_arcs(self, searcher: Searcher, sentences: slice) -> _GradedArcs:
        """Return some sentences' arcs, with the best of each gold word's marked as gold."""
        gold = self.gold
        texts = gold.texts[sentences]
        first_word = gold.bounds[sentences.start]
        words = np.arange(first_word, gold.bounds[sentences.stop])

        # Positions count the characters of all these texts, laid end to end.
        text_starts = bounds_in(texts)
        positions = (
            text_starts[self.sentence_of_word[words] - sentences.start] + self.origins[words]
        )
        word_at_position = np.full(text_starts[-1], _NO_WORD)
        word_at_position[positions] = words
        marks = np.full(text_starts[-1], UNMARKED, np.uint8)
        marks[positions] = LOOK_UP

        candidates = searcher.candidates(Strings.of(texts), marks)
        text_numbers = candidates.text_numbers
        # Copies, so that the rest of the search's table can be freed.
        sources = candidates.rows[:, ORIGIN].copy()
        targets = candidates.rows[:, END].copy()
        entries = candidates.entries.copy()

        word_of_arc = word_at_position[text_starts[text_numbers] + sources]
        has_gold_span = (word_of_arc != _NO_WORD) & (gold.ends[word_of_arc] == targets)
        graded_words = word_of_arc[has_gold_span]
        grades = self._grades(searcher, entries[has_gold_span], gold.type_ids[graded_words])
        word_grades = np.full(len(words), _WRONG)
        np.maximum.at(word_grades, graded_words - first_word, grades)

        is_best = grades == word_grades[graded_words - first_word]
        is_gold = np.zeros(len(entries), bool)
        is_gold[has_gold_span] = is_best & (grades != _WRONG)
        arcs = CorpusArcs(text_numbers + sentences.start, sources, targets, entries, is_gold)
        return _GradedArcs(arcs, word_grades)

    def _grades(self, searcher: Searcher, entries: Array, type_ids: Array) -> Array:
        """Grade each entry as a gold word of its type. Each distinct pair is graded once."""
        n_types = len(self.gold.types)
        pairs, pair_ids = np.unique(
            entries.astype(np.int64) * n_types + type_ids, return_inverse=True
        )
        pair_entries, pair_types = np.divmod(pairs, n_types)
        all_features = searcher.feature_texts(pair_entries)
        grades = []
        for entry, type_id, features in zip(
            pair_entries.tolist(), pair_types.tolist(), all_features, strict=True
        ):
            wanted = self._gold_morphologies[type_id]
            offered = self._morphology(features)
            if entry < searcher.first_unknown_entry:
                grades.append(self._known_grade(wanted, offered))
            else:
                grades.append(self._unknown_grade(wanted, offered))
        return np.array(grades, int)[pair_ids]

    def _known_grade(self, wanted: Morphology, offered: Morphology) -> int:
        if not self.gold.tag_matches(wanted.tag, offered.tag):
            return _WRONG
        grade = _RIGHT_TAG
        if offered.lemma == wanted.lemma:
            grade += _FOR_RIGHT_LEMMA
        if offered.reading == wanted.reading and wanted.reading != BLANK:
            grade += _FOR_RIGHT_READING
        return grade

    def _unknown_grade(self, wanted: Morphology, offered: Morphology) -> int:
        """Grade an unknown word, whose tag may be coarser than the gold one."""
        if self.gold.tag_matches(wanted.tag, offered.tag) or is_prefix(offered.tag, wanted.tag):
            return _RIGHT_BUT_UNKNOWN
        return _WRONG

    def _morphology(self, features: str) -> Morphology:
        if features not in self._morphology_of_features:
            morphology = Morphology.of(split_fields(features), self._names)
            self._morphology_of_features[features] = morphology
        return self._morphology_of_features[features]
