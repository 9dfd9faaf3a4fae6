"""`WordTrie`: the words that a segmenter knows, and where they occur in a text.

A training text has all its own words, so a model would learn to trust the lexicon as it never can
on new text. Each part of the training data is therefore matched against the other parts' words.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges
from zengo.base.jit import kernel
from zengo.base.key_table import UNKNOWN, KeyTable, extended, number_of
from zengo.base.modelfile import Contents, require

#: In characters. The patterns of single characters say all that there is to say of shorter words.
_SHORTEST_WORD = 2
_LONGEST_WORD = 20
#: A word's grade is how many of these its count reaches, so what is no word has the grade 0.
_GRADE_COUNTS = np.array([1, 2, 8, 32])
#: A match is one byte: the word's length, and then its grade in so many bits.
GRADE_BITS = 3
#: The rows of `Matches.words`.
STARTING, ENDING, COVERING = range(3)


class Words(NamedTuple):
    """Some words, as slices of an array of symbols."""

    symbols: Array
    starts: Array
    ends: Array


class Matches(NamedTuple):
    """The longest known words at each position of a text. The first axis is the list of words."""

    #: The match that starts at the position, the one that ends just before it, and the one that
    #: has characters on both sides of that point. It is 0 where there is none.
    words: Array
    #: The entries of the first two of those, or `UNKNOWN`.
    entries: Array


class WordTrie(NamedTuple):
    """One or more lists of words, in a trie whose entries are the keys of all their prefixes."""

    prefixes: KeyTable
    #: Each entry's grade in each list, shaped (lists, 1 + entries).
    grades: Array

    @classmethod
    def learn(
        cls, parts: Sequence[Words], listed: Words | None
    ) -> tuple["WordTrie", list["WordTrie"]]:
        """Return the lexicon of a corpus and a user's list, and that of all but each part."""
        prefixes = KeyTable()
        entries_by_part = [_add_words(prefixes, words) for words in parts]
        listed_entries = [] if listed is None else [_add_words(prefixes, listed)]

        def counts_of(entries: Array) -> Array:
            return np.bincount(entries, minlength=1 + prefixes.size)

        listed_counts = [np.minimum(counts_of(entries), 1) for entries in listed_entries]

        def lexicon_of(counts: Array) -> "WordTrie":
            grades = np.searchsorted(_GRADE_COUNTS, [counts, *listed_counts], "right")
            return cls(prefixes, grades.astype(np.uint8))

        totals = counts_of(np.concatenate(entries_by_part))
        held_out = [lexicon_of(totals - counts_of(entries)) for entries in entries_by_part]
        return lexicon_of(totals), held_out

    def matches(self, symbols: Array) -> Matches:
        """Find the words in the symbols of a running text."""
        words = np.zeros((len(self.grades), 3, len(symbols)), np.uint8)
        entries = np.zeros((len(self.grades), 2, len(symbols)), np.int32)
        _match(self.prefixes.slots, self.grades, symbols, words, entries)
        return Matches(words, entries)

    def arrays(self) -> dict[str, Array]:
        """Return its part of a model file."""
        return {"segmenter_prefixes": self.prefixes.keys, "segmenter_grades": self.grades}

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        """Rebuild a lexicon from a model file that holds its `arrays`."""
        keys = contents.array("segmenter_prefixes", "u", None).astype(np.uint64)
        grades = contents.array("segmenter_grades", "u", None, 1 + len(keys))
        require(len(grades) in (1, 2) and grades.max() <= len(_GRADE_COUNTS), "segmenter_grades")
        return cls(KeyTable(keys), grades.astype(np.uint8))


def _add_words(prefixes: KeyTable, words: Words) -> Array:
    """Add the words that are of a useful length to the trie, and return their entries."""
    lengths = words.ends - words.starts
    is_kept = (lengths >= _SHORTEST_WORD) & (lengths <= _LONGEST_WORD)
    bounds = bounds_of(lengths[is_kept])
    symbols = words.symbols[joined_ranges(words.starts[is_kept], lengths[is_kept])]
    keys = np.empty(len(symbols), np.uint64)
    _prefix_keys(symbols, bounds, keys)
    return np.asarray(prefixes.add(keys)[bounds[1:] - 1])


@kernel
def _prefix_keys(symbols: Array, bounds: Array, keys: Array) -> None:
    for word in range(len(bounds) - 1):
        key = np.uint64(0)
        for at in range(bounds[word], bounds[word + 1]):
            key = extended(key, symbols[at])
            keys[at] = key


@kernel
def _match(slots: Array, grades: Array, symbols: Array, words: Array, entries: Array) -> None:
    """Walk the trie from each position, and keep the longest words."""
    for start in range(len(symbols)):
        key = extended(0, symbols[start])
        for end in range(start + _SHORTEST_WORD, min(start + _LONGEST_WORD + 1, len(symbols))):
            key = extended(key, symbols[end - 1])
            entry = number_of(slots, key)
            if entry == UNKNOWN:
                break
            for word_list in range(len(grades)):
                if grades[word_list, entry] == 0:
                    continue
                match = (end - start) << GRADE_BITS | grades[word_list, entry]
                words[word_list, STARTING, start] = match
                entries[word_list, STARTING, start] = entry
                if words[word_list, ENDING, end] == 0:  # An earlier start gave a longer word.
                    words[word_list, ENDING, end] = match
                    entries[word_list, ENDING, end] = entry
        for word_list in range(len(grades)):
            longest = np.int64(words[word_list, STARTING, start])
            for at in range(start + 1, start + (longest >> GRADE_BITS)):
                words[word_list, COVERING, at] = max(words[word_list, COVERING, at], longest)
