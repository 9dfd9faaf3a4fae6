"""The lattices of a gold corpus, each with its gold path in it.

Gold words that the dictionary lacks become new entries. A sentence sees only those from other
parts of the corpus, so it meets unknown words as often as new text will, and their costs are
learnt too. A gold word that then has no arc gets one of its own, in that sentence alone.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, owners
from zengo.base.errors import InputError
from zengo.base.sequences import bounds_in
from zengo.base.shards import Workers
from zengo.base.strings import Strings
from zengo.morph.dictionary.dictionary import Dictionary
from zengo.morph.dictionary.features import BLANK, Names, join_fields, split_fields, tag_size
from zengo.morph.dictionary.lexicon import Lexicon, Rows
from zengo.morph.evaluation.gold import Gold, Reading
from zengo.morph.search.searcher import NO_ROWS, Searcher
from zengo.morph.search.viterbi import END, ENTRY, OPEN, ORIGIN
from zengo.morph.user_dictionary import Precedents

_PARTS = 16
#: How well an arc over a gold word's span fits it. The best arcs of each word count as gold.
_WRONG, _UNKNOWN, _SAME_TAG = range(3)


class Arcs(NamedTuple):
    """Sorted by sentence. Entries count through the dictionary's, the new ones, the unknown
    ones, and the new ones again as arcs that only a gold word has."""

    sentence: Array
    source: Array
    target: Array
    entry: Array
    gold: Array

    def take(self, chosen: Array | slice) -> "Arcs":
        return Arcs(*(column[chosen] for column in self))


@dataclass(frozen=True)
class Candidates:
    new: Rows
    arcs: Arcs


def candidates_for(plain: Searcher, names: Names, gold: Gold, workers: Workers) -> Candidates:
    """Return the lattices that a searcher with no users' words makes, and the words it lacks."""
    dictionary = plain.dictionary
    judge = _Judge(gold, names)
    cuts = np.unique(np.arange(_PARTS + 1) * len(gold.texts) // _PARTS)
    runs = [*zip(cuts[:-1].tolist(), cuts[1:].tolist(), strict=True)]
    fits = np.concatenate(workers.map(lambda run: judge.lattices(plain, *run)[1], runs))
    missing = np.unique(gold.ids[fits < _SAME_TAG])
    new, rows = _new_rows(dictionary, names, gold, missing)
    known, added = len(dictionary.system.entries), len(new.numbers)
    row_of = np.full(len(gold.kinds), -1)
    row_of[missing] = rows
    by_word, part = row_of[gold.ids], owners(gold.bounds[cuts])

    def lattices(number: int) -> Arcs:
        seen = np.unique(by_word[(part != number) & (by_word >= 0)])
        lexicon, order = Lexicon.compile_in_order(new.take(seen))
        arcs, fits = judge.lattices(Searcher(dictionary, lexicon, plain.rules), *runs[number])
        unknown = known + added + np.arange(len(dictionary.unknown.entries))
        entries = np.concatenate([np.arange(known), known + seen[order], unknown])
        words = gold.bounds[runs[number][0]] + np.flatnonzero(fits == _WRONG)
        own = unknown[-1] + 1 + by_word[words]
        extra = judge.sentence[words], judge.origins[words], gold.ends[words], own, own > 0
        joined = Arcs(*map(np.append, arcs._replace(entry=entries[arcs.entry]), extra))
        return joined.take(np.argsort(joined.sentence, kind="stable"))

    parts = workers.map(lattices, list(range(len(runs))))
    return Candidates(new, Arcs(*map(np.concatenate, zip(*parts, strict=True))))


class _Judge:
    def __init__(self, gold: Gold, names: Names) -> None:
        self._gold, self._names, self._readings = gold, names, gold.readings(names)
        self.sentence, self.origins = owners(gold.bounds), np.roll(gold.ends, 1)
        self.origins[gold.bounds[:-1]] = 0
        self._parsed: dict[str, Reading] = {}

    def lattices(self, searcher: Searcher, first: int, last: int) -> tuple[Arcs, Array]:
        """Some sentences' arcs, and how well the best fits each of their gold words."""
        gold, texts = self._gold, self._gold.texts[first:last]
        words, offsets = np.arange(gold.bounds[first], gold.bounds[last]), bounds_in(texts)
        places = offsets[self.sentence[words] - first] + self.origins[words]
        marks, word_at = np.zeros(offsets[-1], np.uint8), np.full(offsets[-1], -1)
        marks[places], word_at[places] = OPEN, words
        found = searcher.find(Strings.of(texts), True, marks)
        local = owners(found.bounds)
        source, target, entry = found.words[:, [ORIGIN, END, ENTRY]].T

        word = word_at[offsets[local] + source]
        over = np.flatnonzero((word >= 0) & (gold.ends[word] == target))
        fit = self._fits(searcher, entry[over], gold.ids[word[over]])
        best = np.zeros(len(words), int)
        np.maximum.at(best, word[over] - words[0], fit)
        is_gold = np.zeros(len(entry), bool)
        is_gold[over] = (fit == best[word[over] - words[0]]) & (fit != _WRONG)
        return Arcs(local + first, source, target, entry, is_gold), best

    def _fits(self, searcher: Searcher, entries: Array, kinds: Array) -> Array:
        pairs, ids = np.unique(entries.astype(np.int64) << 32 | kinds, return_inverse=True)
        fits, partial = [], self._gold.partial
        for pair, text in zip(pairs.tolist(), searcher.features(pairs >> 32), strict=True):
            if text not in self._parsed:
                self._parsed[text] = Reading.of(split_fields(text), self._names)
            wanted, offered = self._readings[pair % 2**32], self._parsed[text]
            same = wanted.allows(offered.tag, partial)
            if pair >> 32 >= searcher.first_unknown:
                fits.append(_UNKNOWN if same or offered.allows(wanted.tag, True) else _WRONG)
            else:
                details = 2 * (wanted.lemma == offered.lemma) + (
                    wanted.reading == offered.reading != BLANK
                )
                fits.append(_SAME_TAG + details if same else _WRONG)
        return np.array(fits, int)[ids]


def _new_rows(
    dictionary: Dictionary, names: Names, gold: Gold, missing: Array
) -> tuple[Rows, Array]:
    """Entries for these kinds of gold word, with the ids and costs that are usual for their
    parts of speech; and each kind's row."""
    if not len(missing):
        return NO_ROWS, missing
    precedents, readings = Precedents(Searcher(dictionary)), gold.readings(names)
    tags = [(Reading.of(fields, names).tag, fields) for fields in precedents.tags()]
    counts, spelling = np.bincount(gold.ids), dict[tuple[str, ...], list[str] | None]()
    for tag in {readings[kind].tag for kind in missing.tolist()}:
        fitting = (fields for own, fields in tags if Reading(tag, "", "").allows(own, gold.partial))
        spelling[tag] = next(fitting, None)
    strange = Counter[tuple[str, ...]]()
    for kind in missing.tolist():
        strange[readings[kind].tag] += counts[kind] * (spelling[readings[kind].tag] is None)
    if strange.total() > len(gold.ids) / 4 and len(dictionary.system.entries) > len(gold.kinds):
        example = "-".join(strange.most_common(1)[0][0])
        raise InputError(
            f"{strange.total() / len(gold.ids):.0%} of the gold words have tags, such as "
            f"{example}, that the dictionary never uses; choose one with the corpus's tag set"
        )

    size, rows, ids = tag_size(names), dict[tuple[str, str], int](), []
    for kind in missing.tolist():
        (surface, given), reading = gold.kinds[kind], readings[kind]
        fields = [*given, *[BLANK] * len(names)][: max(len(names), len(given))]
        if gold.names not in (None, names):
            tag = spelling[reading.tag] or [
                *reading.tag[: size - 1],
                "-".join(reading.tag[size - 1 :]) or BLANK,
            ]
            details = {"lemma": reading.lemma, "reading": reading.reading}
            fields = [
                *[*tag, *[BLANK] * size][:size],
                *(details.get(name, BLANK) for name in names[size:]),
            ]
        ids.append(rows.setdefault((surface, join_fields(fields)), len(rows)))
    surfaces, features = (Strings.of(column) for column in zip(*rows, strict=True))
    return Rows(surfaces, precedents.usual_numbers(features), features), np.array(ids)
