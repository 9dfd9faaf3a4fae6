"""Unicode's composed form, NFC, in which "é" is spelt one way however a file was saved."""

import unicodedata

from zengo.base.strings import Strings

#: A longer string is no word, and sorting its marks would take quadratic time.
_LONGEST_WORD = 1000


def is_composed(text: str) -> bool:
    """Tell whether a text is in NFC."""
    return unicodedata.is_normalized("NFC", text)


def composed_word(word: str) -> str:
    """Return a word or a phrase in NFC."""
    return unicodedata.normalize("NFC", word) if len(word) <= _LONGEST_WORD else word


def composed_words(words: Strings) -> Strings:
    """Return each of these words in NFC."""
    if is_composed(words.joined()):
        return words
    distinct, ids = words.distinct()
    return Strings.of([composed_word(word) for word in distinct.tolist()]).take(ids)
