"""How a segmenter sees a character. Model files depend on this, so it must never change."""

import unicodedata

import numpy as np

from zengo.corpus.text.character_property import CharacterProperty
from zengo.corpus.text.characters import fine_kind

CAPITAL = ord("X")
SMALL = ord("x")
#: The kind of a mark or a joiner, which belongs to the character before it.
COMBINING = ord("~")

_PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")
_SKIN_TONES = range(0x1F3FB, 0x1F400)
#: A mark that is not in ASCII has the kind of its category, which is a number from here on.
_FIRST_CATEGORY_KIND = 128
_CATEGORIES = "Pc", "Pd", "Ps", "Pe", "Pi", "Pf", "Po", "Sm", "Sc", "Sk", "So"


def _plain(character: str) -> str:
    """Return a character's usual form, such as "A" for the full-width one."""
    normal = unicodedata.normalize("NFKC", character)
    is_like_it = len(normal) == 1 and not normal.isspace()
    return (normal if is_like_it else character).translate(_PLAIN_QUOTES)


def _symbol_of(character: str) -> int:
    folded = "0" if character.isdecimal() else _plain(character).lower()[0]
    return ord(folded) + 1  # A table cannot hold 0.


def _kind_of(character: str) -> int:
    if ord(character) in _SKIN_TONES:
        return COMBINING
    if character == "\n":
        return ord(character)
    plain = _plain(character)
    kind = fine_kind(plain)
    if kind.isascii() and kind.isprintable():
        return ord(kind)
    category = unicodedata.category(plain)
    number = _CATEGORIES.index(category) if category in _CATEGORIES else len(_CATEGORIES)
    return _FIRST_CATEGORY_KIND + number


#: A character's symbol is the same for its capital and its other forms, and for all digits.
SYMBOLS = CharacterProperty(_symbol_of, np.uint32)
#: Its kind tells case, script, digits and each common mark apart.
KINDS = CharacterProperty(_kind_of, np.uint8)
