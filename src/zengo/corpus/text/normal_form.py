"""Unicode's composed form, NFC, in which "é" is spelt one way however a file was saved."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.strings import Strings

#: A longer string is no word, and sorting its marks would take quadratic time.
_LONGEST_WORD = 1000
#: The Hangul vowels and final consonants, which join the letter before them into a syllable.
_JOINING_JAMO = range(0x1161, 0x11C3)
#: In a text translated by `_ROLES`: a character, and those that may join it. Unicode's stream-safe
#: format has at most 30 of those.
_CLUSTER = re.compile(".~{1,30}")


class _Roles(dict[int, str]):
    """A table for `str.translate`, with "~" for a character that may join the one before it."""

    def __missing__(self, code: int) -> str:
        may_join = unicodedata.category(chr(code)).startswith("M") or code in _JOINING_JAMO
        self[code] = "~" if may_join else "a"
        return self[code]


_ROLES = _Roles()


class ComposedText(NamedTuple):
    """A text with its combining marks joined to their letters, and the way back to its offsets."""

    text: str
    #: For each offset into `text`, up to its length, the offset into the text as it was given.
    given_offsets: Array

    @classmethod
    def of(cls, given: str) -> Self:
        """Compose a text. The few letters that NFC would take apart are left whole."""
        if is_composed(given):
            return cls(given, np.arange(len(given) + 1))
        pieces = []
        absorbed_offsets: list[int] = []
        copied_up_to = 0
        for cluster in _CLUSTER.finditer(given.translate(_ROLES)):
            start, end = cluster.span()
            spelling, absorbed = _composed_cluster(given[start:end])
            pieces += [given[copied_up_to:start], spelling]
            absorbed_offsets += [start + position for position in absorbed]
            copied_up_to = end
        pieces.append(given[copied_up_to:])
        return cls("".join(pieces), np.delete(np.arange(len(given) + 1), absorbed_offsets))

    def by_given_character(self, values: Array) -> Array:
        """Move each character's value to the first of those that made it. The others get 0."""
        moved = np.zeros((self.given_offsets[-1], *values.shape[1:]), values.dtype)
        moved[self.given_offsets[:-1]] = values
        return moved


@lru_cache(maxsize=1 << 14)  # Korean has 11,172 syllables.
def _composed_cluster(cluster: str) -> tuple[str, list[int]]:
    """Return a cluster in NFC, and the positions of the characters that joined an earlier one."""
    prefixes = [unicodedata.normalize("NFC", cluster[:end]) for end in range(len(cluster) + 1)]
    growths = [len(longer) - len(shorter) for shorter, longer in pairwise(prefixes)]
    if not all(growth in (0, 1) for growth in growths):  # Some letter would be taken apart.
        return cluster, []
    return prefixes[-1], [position for position, growth in enumerate(growths) if growth == 0]


def is_composed(text: str) -> bool:
    """Tell whether a text is in NFC."""
    return unicodedata.is_normalized("NFC", text)


def composed_word(word: str) -> str:
    """Return a word or a phrase in NFC. A string that is too long to be either is left as it is."""
    return unicodedata.normalize("NFC", word) if len(word) <= _LONGEST_WORD else word


def composed_words(words: Strings) -> Strings:
    """Return each of these words in NFC."""
    if is_composed(words.joined()):
        return words
    distinct, ids = words.distinct()
    return Strings.of([composed_word(word) for word in distinct.tolist()]).take(ids)


def are_parts_of_letters(tokens: Strings) -> bool:
    """Tell whether NFC would join some token to the one before it, as in a corpus of jamo."""
    return not is_composed("".join(composed_words(tokens).tolist()))
