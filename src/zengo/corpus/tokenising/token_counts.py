"""Counting what a corpus of tokens does with words and marks, to learn how it was split."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, non_initial_elements
from zengo.base.strings import Strings
from zengo.corpus.text.characters import WORD_KINDS, kinds_of, unspaced_length
from zengo.corpus.text.normal_form import composed_words

#: A corpus is of characters if this share of its tokens are single ones. The rest are slips.
_LEAST_CHARACTER_SHARE = 0.98
#: A corpus is in a script without spaces if more than this share of its characters are.
_LEAST_UNSPACED_SHARE = 0.3


class MarkContext(NamedTuple):
    """A mark between two letters or digits, and whether both of those are digits."""

    mark: str
    is_between_digits: bool


@dataclass
class TokenCounts:
    """How often a corpus has each word, and its marks. It adds up over the chunks of a corpus."""

    words: Counter[str] = field(default_factory=Counter)
    #: Of neighbouring tokens, one or both of which have a mark.
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    #: Of marks that are tokens of their own between two words.
    lone_marks: Counter[MarkContext] = field(default_factory=Counter)

    @classmethod
    def of(cls, tokens: Strings, bounds: Array) -> Self:
        """Count the tokens of some sentences, in NFC."""
        distinct, ids = composed_words(tokens).distinct()
        words = distinct.tolist()
        has_mark = np.array([not word.isalnum() for word in words], bool)
        non_initial = non_initial_elements(bounds)
        return cls(
            words=Counter(dict(zip(words, np.bincount(ids).tolist(), strict=True))),
            pairs=_count_pairs(words, has_mark, ids, non_initial),
            lone_marks=_count_lone_marks(words, has_mark, ids, non_initial),
        )

    def add(self, other: "TokenCounts") -> None:
        """Add the counts of another chunk."""
        self.words.update(other.words)
        self.pairs.update(other.pairs)
        self.lone_marks.update(other.lone_marks)

    def is_characters(self) -> bool:
        """Tell whether the tokens are single characters, bar a few slips."""
        single = sum(count for word, count in self.words.items() if len(word) == 1)
        return single > _LEAST_CHARACTER_SHARE * self.words.total()

    def unspaced_word_length(self) -> float:
        """Return the tokens' mean length if they are in a script without spaces, and else 0."""
        lengths = [(unspaced_length(word), count) for word, count in self.words.items()]
        unspaced_characters = sum(length * count for length, count in lengths)
        all_characters = sum(len(word) * count for word, count in self.words.items())
        if unspaced_characters <= _LEAST_UNSPACED_SHARE * all_characters:
            return 0.0
        unspaced_tokens = sum(count for length, count in lengths if length)
        return round(unspaced_characters / unspaced_tokens, 2)


def _count_pairs(
    words: list[str], has_mark: Array, ids: Array, non_initial: Array
) -> Counter[tuple[str, str]]:
    """Count the pairs of neighbours that have a mark. Token t is `words[ids[t]]`."""
    seconds = non_initial[has_mark[ids[non_initial - 1]] | has_mark[ids[non_initial]]]
    pair_codes = ids[seconds - 1].astype(np.int64) * len(words) + ids[seconds]
    pairs: Counter[tuple[str, str]] = Counter()
    for code, count in zip(*np.unique(pair_codes, return_counts=True), strict=True):
        first, second = divmod(int(code), len(words))
        pairs[words[first], words[second]] = int(count)
    return pairs


def _count_lone_marks(
    words: list[str], has_mark: Array, ids: Array, non_initial: Array
) -> Counter[MarkContext]:
    """Count the marks that are tokens between two words of one sentence."""
    is_lone_mark = has_mark & np.array([len(word) == 1 for word in words], bool)
    inner_tokens = non_initial[:-1][np.diff(non_initial) == 1]
    marks = inner_tokens[is_lone_mark[ids[inner_tokens]]]

    last_kinds = np.array(list(kinds_of("".join(word[-1:] or " " for word in words))))
    first_kinds = np.array(list(kinds_of("".join(word[:1] or " " for word in words))))
    before = last_kinds[ids[marks - 1]]
    after = first_kinds[ids[marks + 1]]
    between_words = np.isin(before, list(WORD_KINDS)) & np.isin(after, list(WORD_KINDS))
    between_digits = (before == "0") & (after == "0")

    counts: Counter[MarkContext] = Counter()
    contexts = {True: between_digits, False: between_words & ~between_digits}
    for is_between_digits, is_in_context in contexts.items():
        for word_id, count in Counter(ids[marks[is_in_context]].tolist()).items():
            counts[MarkContext(kinds_of(words[word_id]), is_between_digits)] += count
    return counts
