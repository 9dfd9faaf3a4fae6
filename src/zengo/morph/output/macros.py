"""The macros of MeCab's output formats, and the meaning of those that read only an entry."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.morph.dictionary.features import split_fields
from zengo.morph.dictionary.lexicon import COST, LEFT, POS_ID, RIGHT

#: MeCab's kinds of node: a word of a dictionary, an unknown word, the beginning and the end of a
#: sentence, and the end of its n best readings.
KNOWN, UNKNOWN, BOS, EOS, EON = range(5)
_ESCAPES = dict(zip("0abtnvfrs\\", "\0\a\b\t\n\v\f\r \\", strict=True))
_MACRO = re.compile(
    r"\\.|%(?:(?:f|F\\?.)\[\d{1,4}(?:,\d{1,4})*\]|ph[lr]|pp[icP]\\?.|p.|.)?|[^%\\]+|\\", re.DOTALL
)
_NUMBER_COLUMNS = {"%c": COST, "%pw": COST, "%phl": LEFT, "%phr": RIGHT}
_POS_IDS = 1 << 16  # They are unsigned, but lie in a table of int16.


class Entry(NamedTuple):
    """What a node has wherever it stands. `lexicon` names the columns of its numbers."""

    features: str
    numbers: Sequence[int] = (0, 0, 0, 0)
    status: int = KNOWN

    @property
    def pos_id(self) -> int:
        return self.numbers[POS_ID] % _POS_IDS


def macros_in(format: str) -> list[str]:
    """Cut a format into its macros, its escapes and the text between them."""
    return _MACRO.findall(format)


def separator(text: str) -> str:
    """Return the character that a macro names, plainly or by an escape, to put between items."""
    return _ESCAPES.get(text[1:], text)


def entry_macro(macro: str) -> Callable[[Entry], str]:
    """Return the function that writes plain text, an escape or a macro that reads the entry."""
    if macro == "%H":
        return lambda entry: entry.features
    if macro == "%s":
        return lambda entry: str(entry.status)
    if macro == "%h":
        return lambda entry: str(entry.pos_id)
    if macro in _NUMBER_COLUMNS:
        column = _NUMBER_COLUMNS[macro]
        return lambda entry: str(entry.numbers[column])
    if listed := re.fullmatch(r"%(?:f|F(\\?.))\[(.*)\]", macro, re.DOTALL):
        mark = separator(listed[1] or "\t")
        places = [int(place) for place in listed[2].split(",")]
        return lambda entry: _joined_fields(split_fields(entry.features), places, mark)
    text = _literal(macro)
    return lambda _: text


def _literal(macro: str) -> str:
    if macro == "%%":
        return "%"
    if macro.startswith("%"):
        raise InputError(f"the output format has {macro}, which is not one of MeCab's macros")
    return _ESCAPES.get(macro[1:], "") if macro.startswith("\\") else macro


def _joined_fields(fields: list[str], places: Sequence[int], mark: str) -> str:
    """MeCab leaves out a field that starts with "*", and the mark on either side of it."""
    text, joined = "", False
    for place in places:
        filled = place < len(fields) and not fields[place].startswith("*")
        text += (mark if joined else "") + fields[place] if filled else ""
        joined = filled
    return text
