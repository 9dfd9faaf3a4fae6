"""What each word was usually labelled in training, as a view for templates.

In training, a token sees a lexicon made from the other parts of the corpus. The model so learns
how far to trust the lexicon on new text, and what to do about words that it lacks.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from zengo.base.arrays import Array, owners
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import Strings, Vocabulary
from zengo.corpus.views import View, lower_case

NO_CLASS = -1
_PARTS = 5
_SECOND_SHARE = 0.15  # A word's second class is named if it has this share of the sightings.


@dataclass(frozen=True)
class Lexicon:
    words: Vocabulary  # In lower case.
    entries: Array  # By word, and last for any other: a number among the names.
    names: Strings  # Such as "LOC+ORG", or "?" for an unseen word.

    @classmethod
    def learn(
        cls, column: Strings, bounds: Array, classes: Array, class_names: Sequence[str]
    ) -> tuple[Self, Array]:
        """From each token's class, if any. Also gives each token's entry in the other parts."""
        forms, form_ids = column.distinct()
        words, size = Vocabulary(), len(class_names) + 1
        word_ids = words.add(lower_case(forms))[form_ids].astype(np.int64)
        pairs, pair_ids = np.unique(word_ids * size + classes + 1, return_inverse=True)
        # Parts are runs of sentences, so that a document's own names count as unseen.
        parts = (bounds[:-1] * _PARTS // bounds[-1])[owners(bounds)]
        held_out = np.empty(len(classes), np.int64)
        for part in range(_PARTS):
            counts = np.bincount(pair_ids[parts != part], minlength=len(pairs))
            held_out[parts == part] = _usual(pairs, counts, size)[word_ids[parts == part]]
        whole = _usual(pairs, np.bincount(pair_ids), size)
        codes, ids = np.unique(np.concatenate([whole, [0], held_out]), return_inverse=True)
        names = [
            "+".join(class_names[c - 1] for c in divmod(code, size) if c) or "?"
            for code in codes.tolist()
        ]
        entries, by_token = np.split(ids.astype(np.int32), [words.size + 1])
        return cls(words, entries, Strings.of(names)), by_token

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
