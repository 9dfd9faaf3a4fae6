"""What kind of character each one is, as far as splitting text into words goes."""

import re
import unicodedata

from zengo.base.arrays import Array

#: The start and the exclusive end of a stretch of text.
Offsets = tuple[int, int]

#: The scripts that are written without spaces between words, each with the letter for its kind.
_UNSPACED_SCRIPTS = {
    "h": "\u3041-\u309f",  # Hiragana.
    "k": "\u30a1-\u30fa\u30fc-\u30ff\uff66-\uff9f",  # Katakana.
    "c": "\u3005-\u3007\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af",  # Han.
    "t": "\u0e01-\u0eff\u0f40-\u0fbc\u1000-\u109f\u1780-\u17d3",  # Thai, Lao and their neighbours.
}
UNSPACED_KINDS = "".join(_UNSPACED_SCRIPTS)
_UNSPACED_RUN = re.compile(f"[{''.join(_UNSPACED_SCRIPTS.values())}]+")
#: Those of Chinese and Japanese, with their punctuation and their full-width forms of ASCII.
_IDEOGRAPHIC = re.compile(
    f"[{''.join(_UNSPACED_SCRIPTS[kind] for kind in 'hkc')}\u3001-\u303f\u30fb\uff01-\uff65]"
)
#: Matches a character of an unspaced script, in a group that is named by the script's kind.
_SCRIPT = re.compile(
    "|".join(f"(?P<{kind}>[{ranges}])" for kind, ranges in _UNSPACED_SCRIPTS.items())
)
#: These part words as a space does: a byte-order mark, a zero-width space and marks of direction.
INVISIBLE_SPACES = (
    "\ufeff\u200b\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
)
#: The kinds of letters, digits and combining characters. See `kinds_of`.
WORD_KINDS = "a0~"
#: About how many characters a word has in Thai and its neighbours, and in Chinese or Japanese.
_THAI_WORD_LENGTH = 4.5
_CJK_WORD_LENGTH = 2.0


class _Kinds(dict[int, str]):
    """A table for `str.translate` that keeps every character's position."""

    def __missing__(self, code: int) -> str:
        character = "'" if chr(code) == "’" else chr(code)
        category = unicodedata.category(character)
        if character.isspace():
            kind = " "
        elif category[0] == "M" or category == "Cf":
            kind = "~"
        elif character == "~":
            kind = "∼"  # The tilde itself stands for something else here.
        else:
            kind = {"L": "a", "N": "0"}.get(category[0], character)
        self[code] = kind
        return kind


_KINDS = _Kinds()


def offset_pairs(rows: Array) -> list[Offsets]:
    """Return an array that has a start and an end in each row as a list."""
    return list(zip(*rows.T.tolist(), strict=True))


def kinds_of(text: str) -> str:
    """Return the text with "a" for each letter and "0" for each digit.

    A combining mark or joiner, which belongs to what precedes it, becomes "~". Any white space
    becomes a space. Punctuation and symbols stand for themselves, and are called marks.
    """
    return text.translate(_KINDS)


def is_mark(kind: str) -> bool:
    """Tell whether a kind is that of punctuation or a symbol."""
    return len(kind) == 1 and kind not in WORD_KINDS and kind != " "


def fine_kind(character: str) -> str:
    """Return a character's kind, with letters told apart by case ("X", "x") and by script."""
    kind = kinds_of(character)
    if kind != "a":
        return kind
    script = _SCRIPT.match(character)
    if script:
        return str(script.lastgroup)
    if character.isupper():
        return "X"
    return "x" if character.islower() else "a"


def unspaced_length(text: str) -> int:
    """Return how many of the characters are in scripts that are written without spaces."""
    return 0 if text.isascii() else sum(map(len, _UNSPACED_RUN.findall(text)))


def has_unspaced_script(text: str) -> bool:
    """Tell whether any character is in a script that is written without spaces."""
    return _UNSPACED_RUN.search(text) is not None


def is_ideographic(character: str) -> bool:
    """Tell whether a character is Chinese or Japanese, where even sentences have no space."""
    return _IDEOGRAPHIC.match(character) is not None


def is_mostly_unspaced(text: str) -> bool:
    """Tell whether most of a text's letters and digits are in scripts without spaces."""
    unspaced = unspaced_length(text)
    return unspaced > 0 and 2 * unspaced > sum(map(str.isalnum, text))


def typical_word_length(text: str) -> float:
    """Return about how many characters a word has, in the unspaced script of this text."""
    script = _SCRIPT.search(text)
    return _THAI_WORD_LENGTH if script and script.lastgroup == "t" else _CJK_WORD_LENGTH
