"""What each word was usually labelled in training, as a view for templates.

In training, a token sees a lexicon made from the other parts of the corpus. The model so learns
how far to trust the lexicon on new text, and what to do about words that it lacks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, owners
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import Strings, Vocabulary
from zengo.corpus.views import View, lower_case

NO_CLASS = -1
_PARTS = 5
_SECOND_SHARE = 0.15  # A word's second class is named if it has this share of the sightings.


def folds_of(bounds: Array, before: int, tokens: int) -> Array:
    """Each token's part, in a shard that has `before` of the corpus's tokens before it. Parts are
    runs of sentences, so that a document's own names count as unseen."""
    return np.asarray((bounds[:-1] + before) * _PARTS // tokens)[owners(bounds)]


class TagCounts(NamedTuple):
    """A shard's words, and how often it has each (word, class, part)."""

    words: Strings
    triples: tuple[Array, ...]
    counts: Array

    @classmethod
    def of(cls, column: Strings, classes: Array, parts: Array) -> Self:
        forms, form_ids = column.distinct()
        words, ids = lower_case(forms).distinct()
        shape = max(words.size, 1), int(classes.max(initial=0)) + 2, _PARTS
        codes, counts = np.unique(
            np.ravel_multi_index((ids[form_ids], classes + 1, parts), shape), return_counts=True
        )
        word, label, part = np.unravel_index(codes, shape)
        return cls(Strings.packed(*words.pack()), (word, label - 1, part), counts)


@dataclass(frozen=True)
class TagDictionary:
    words: Vocabulary  # In lower case.
    entries: Array  # By word, and last for any other: a number among the names.
    names: Strings  # Such as "LOC+ORG", or "?" for an unseen word.

    @classmethod
    def learn(cls, shards: Iterable[TagCounts], class_names: Sequence[str]) -> tuple[Self, Array]:
        """Also gives, for each part of the corpus, each word's entry in the other parts."""
        words, size = Vocabulary(), len(class_names) + 1
        codes, counts = [], []
        for own, (word, label, part), times in shards:
            codes.append((words.add(own)[word].astype(np.int64) * size + label + 1) * _PARTS + part)
            counts.append(times)
        (pairs, parts), times = np.divmod(np.concatenate(codes), _PARTS), np.concatenate(counts)
        pairs, ids = np.unique(pairs, return_inverse=True)
        usual = [
            _usual(pairs, np.bincount(ids, times * (parts != x)), size) for x in range(_PARTS + 1)
        ]
        found, entries = np.unique(np.pad(usual, ((0, 0), (0, 1))), return_inverse=True)
        names = [
            "+".join(class_names[c - 1] for c in divmod(code, size) if c) or "?"
            for code in found.tolist()
        ]
        entries = entries.astype(np.int32)
        return cls(words, entries[-1], Strings.of(names)), entries[:-1]

    def held_out_view(self, column: Strings, parts: Array, entries: Array) -> View:
        forms, ids = column.distinct()
        return View(self.names, entries[parts, self.words.find(lower_case(forms))[ids]])

    def view(self, lower: Strings) -> View:
        return View(self.names, self.entries[self.words.find(lower)])

    def arrays(self) -> dict[str, Array]:
        words = string_arrays("lexicon_word", self.words.strings)
        return words | string_arrays("lexicon_entry", self.names) | {"lexicon": self.entries}

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        words, names = contents.vocabulary("lexicon_word"), contents.strings("lexicon_entry")
        entries = contents.array("lexicon", "i", words.size + 1).astype(np.int32)
        require(((entries >= 0) & (entries < names.size)).all(), "lexicon")
        return cls(words, entries, names)


def _usual(pairs: Array, counts: Array, size: int) -> Array:
    """For each word, its two commonest classes as one code: (first + 1) · size + second + 1."""
    words, classes = np.divmod(pairs, size)
    counts = counts * (classes != NO_CLASS + 1)
    order = np.lexsort((-counts, words))  # The words stay in place, being sorted already.
    classes, counts = classes[order], counts[order]
    named = (counts > 0) & (counts >= _SECOND_SHARE * np.bincount(words, counts)[words])
    firsts = np.flatnonzero(np.diff(words, prepend=-1))
    seconds = np.append(classes[1:] * (named[1:] & (words[1:] == words[:-1])), 0)[firsts]
    return np.asarray(classes[firsts] * (counts[firsts] > 0) * size + seconds)
