"""A tag dictionary: the classes that each word usually had in training, as a view for templates.

A class is a label, or the type of a span. A dictionary that was made from a token's own label would
be right about it too often. So training jackknifes it: the corpus is cut into folds, and a token
sees a dictionary made from the other folds. The model so learns how far to trust the dictionary on
new text, and what to do about words that it lacks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, segment_ids
from zengo.base.modelfile import Contents, require, string_arrays
from zengo.base.strings import Strings, Vocabulary
from zengo.corpus.text.views import View, lower_case

#: The class of a token whose label is not known well enough to have one.
NO_CLASS = -1

_FOLDS = 5
#: A word's second commonest class is named if the word has it at least this often.
_LEAST_SHARE_OF_SECOND_CLASS = 0.15
#: Inside this module classes count from 1, so that they can be digits of a code. This is none.
_NONE = NO_CLASS + 1
_UNSEEN_ENTRY = "?"


def folds_of(bounds: Array, tokens_before: int, corpus_tokens: int) -> Array:
    """Return each token's fold, in a shard that comes after `tokens_before` tokens of the corpus.

    A fold is a stretch of whole sentences, so that a document's own names count as unseen.
    """
    sentence_folds = (bounds[:-1] + tokens_before) * _FOLDS // corpus_tokens
    return np.asarray(sentence_folds)[segment_ids(bounds)]


class TagCounts(NamedTuple):
    """How often a shard has each combination of a word, a class and a fold."""

    #: The shard's distinct words, in lower case.
    words: Strings
    # These four have an element for each combination that occurs.
    word_ids: Array
    classes: Array  # From 1, or `_NONE`.
    folds: Array
    counts: Array

    @classmethod
    def of(cls, tokens: Strings, classes: Array, folds: Array) -> Self:
        """Count tokens, each of which has a class (from 0, or `NO_CLASS`) and a fold."""
        forms, form_of_token = tokens.distinct()
        words, word_of_form = lower_case(forms).distinct()
        classes = classes + 1
        shape = max(words.size, 1), int(classes.max(initial=1)) + 1, _FOLDS
        token_codes = np.ravel_multi_index((word_of_form[form_of_token], classes, folds), shape)
        codes, counts = np.unique(token_codes, return_counts=True)
        word_ids, classes, folds = np.unravel_index(codes, shape)
        return cls(Strings.packed(*words.pack()), word_ids, classes, folds, counts)


@dataclass(frozen=True)
class TagDictionary:
    """Maps a word to an entry that names its commonest one or two classes, such as "LOC+ORG"."""

    #: The words, in lower case.
    words: Vocabulary
    #: Each word's entry as an index into `names`, and lastly that of any other word.
    entries: Array
    names: Strings

    @classmethod
    def learn(cls, shards: Iterable[TagCounts], class_names: Sequence[str]) -> tuple[Self, Array]:
        """Return the dictionary, and for each fold the `entries` that the other folds give."""
        words = Vocabulary()
        radix = len(class_names) + 1
        shard_pairs = []  # A pair is the code word · radix + class.
        shard_folds = []
        shard_counts = []
        for shard in shards:
            word_ids = words.add(shard.words)[shard.word_ids].astype(np.int64)
            shard_pairs.append(word_ids * radix + shard.classes)
            shard_folds.append(shard.folds)
            shard_counts.append(shard.counts)
        pairs, pair_ids = np.unique(np.concatenate(shard_pairs), return_inverse=True)
        folds = np.concatenate(shard_folds)
        counts = np.concatenate(shard_counts)

        # Each row leaves out one fold, except the last, whose number no fold has.
        codes = np.zeros((_FOLDS + 1, words.size + 1), np.int64)
        for left_out, row in enumerate(codes):
            pair_counts = np.bincount(pair_ids, np.where(folds == left_out, 0, counts))
            row[:-1] = _commonest_classes(pairs, pair_counts, radix)

        distinct_codes, entries = np.unique(codes, return_inverse=True)
        entries = entries.astype(np.int32)
        names = [_entry_name(code, class_names) for code in distinct_codes.tolist()]
        return cls(words, entries[-1], Strings.of(names)), entries[:-1]

    def held_out_view(self, tokens: Strings, folds: Array, entries_by_fold: Array) -> View:
        """Return each training token's entry in the dictionary of the folds other than its own."""
        forms, form_of_token = tokens.distinct()
        word_ids = self.words.find(lower_case(forms))[form_of_token]
        return View(self.names, entries_by_fold[folds, word_ids])

    def arrays(self) -> dict[str, Array]:
        """Return the arrays that a model file holds."""
        return {
            **string_arrays("lexicon_word", self.words.strings),
            **string_arrays("lexicon_entry", self.names),
            "lexicon": self.entries,
        }

    @classmethod
    def from_contents(cls, contents: Contents) -> Self:
        """Rebuild a dictionary from a model file's contents."""
        words = contents.vocabulary("lexicon_word")
        names = contents.strings("lexicon_entry")
        entries = contents.array("lexicon", "i", words.size + 1).astype(np.int32)
        require(((entries >= 0) & (entries < names.size)).all(), "lexicon")
        return cls(words, entries, names)


def _commonest_classes(pairs: Array, counts: Array, radix: int) -> Array:
    """Return each word's two commonest classes as the code first · radix + second.

    `pairs` are the sorted codes word · radix + class, and `counts` says how often each occurs.
    """
    words, classes = np.divmod(pairs, radix)
    counts = np.where(classes == _NONE, 0, counts)
    # The words are sorted already, so this only puts each one's commonest class first.
    order = np.lexsort((-counts, words))
    classes = classes[order]
    counts = counts[order]

    word_totals = np.bincount(words, counts)[words]
    is_common = (counts > 0) & (counts >= _LEAST_SHARE_OF_SECOND_CLASS * word_totals)
    next_is_named = is_common[1:] & (words[1:] == words[:-1])
    next_classes = np.append(np.where(next_is_named, classes[1:], _NONE), _NONE)

    word_starts = np.flatnonzero(np.diff(words, prepend=-1))
    first_classes = np.where(counts[word_starts] > 0, classes[word_starts], _NONE)
    return np.asarray(first_classes * radix + next_classes[word_starts])


def _entry_name(code: int, class_names: Sequence[str]) -> str:
    classes = divmod(code, len(class_names) + 1)
    return "+".join(class_names[c - 1] for c in classes if c != _NONE) or _UNSEEN_ENTRY
