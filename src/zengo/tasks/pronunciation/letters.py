"""A lexicon's letters, and how any other word is written with them."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple, Self

from zengo.base.arrays import bounds_of
from zengo.base.sequences import token_places
from zengo.base.strings import Strings
from zengo.corpus.table import Table

#: What a lexicon's case can be, each with the function that puts a word in it.
CASES: dict[str, Callable[[str], str]] = {"lower": str.lower, "upper": str.upper, "mixed": str}
_HANGUL_SYLLABLE = re.compile("[\uac00-\ud7a3]")


class UnseenLetterWarning(UserWarning):
    """A word has letters that the lexicon never has."""

    def __init__(self, number: int, word: str, letters: str) -> None:
        super().__init__(f"word {number}, {word!r}: the lexicon never has {letters!r}")
        self.number = number
        self.letters = letters


class Orthography(NamedTuple):
    """The letters that a lexicon has, and its case."""

    letters: frozenset[str] = frozenset()
    case: str = "mixed"

    @classmethod
    def learn(cls, words: Iterable[str]) -> Self:
        """Take the letters of words that `as_letters` gave."""
        text = "".join(words)
        case = next(name for name, convert in CASES.items() if convert(text) == text)
        return cls(frozenset(text), case)

    def normalised(self, word: str) -> str:
        """Return a word in the lexicon's case and Unicode form."""
        word = unicodedata.normalize("NFC", CASES[self.case](word.strip()))
        return _HANGUL_SYLLABLE.sub(self._syllable_or_jamo, word)

    def readable(self, word: str) -> str:
        """Return a word in the lexicon's letters alone, with the nearest for any that it lacks."""
        return "".join(map(self._nearest, self.normalised(word)))

    def _syllable_or_jamo(self, match: re.Match[str]) -> str:
        # A model from before 0.3.0 has whole syllables for its letters.
        return match[0] if match[0] in self.letters else _jamo(match)

    def _nearest(self, letter: str) -> str:
        """Return a letter, its other case or its form without accents, or else nothing."""
        decomposed = unicodedata.normalize("NFKD", letter)
        bare = "".join(part for part in decomposed if not unicodedata.combining(part))
        for form in (letter, letter.swapcase(), bare, bare.swapcase()):
            if self.letters.issuperset(form):
                return form
        return ""


def as_letters(word: str) -> str:
    """Return a lexicon's word with accents composed, and each Hangul syllable as its letters."""
    return _HANGUL_SYLLABLE.sub(_jamo, unicodedata.normalize("NFC", word))


def letter_table(words: Sequence[str], groups: Sequence[list[str]] | None = None) -> Table:
    """Return words as sentences whose tokens are letters, and whose labels are any groups."""
    bounds = bounds_of([len(word) for word in words])
    letters = Strings.of(list("".join(words)))
    labels = None if groups is None else Strings.of(list(chain.from_iterable(groups)))
    return Table([letters], labels, bounds, token_places(bounds))


def _jamo(syllable: re.Match[str]) -> str:
    """Return the two or three letters that a Hangul syllable is made of."""
    return unicodedata.normalize("NFD", syllable[0])
