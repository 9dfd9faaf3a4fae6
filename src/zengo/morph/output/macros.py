"""The macros of MeCab's output formats, and the meaning of those that read only an entry.

The other macros have two implementations: `macro_writer` for many words at once, and
`node_writer` for one node at a time.
"""

import re
from collections.abc import Callable, Sequence

from zengo.base.errors import InputError
from zengo.morph.dictionary.features import BLANK, split_fields
from zengo.morph.dictionary.lexicon import COST, LEFT_ID, RIGHT_ID
from zengo.morph.search.node_entry import NodeEntry

EntryMacro = Callable[[NodeEntry], str]

_ESCAPES = {
    r"\0": "\0",
    r"\a": "\a",
    r"\b": "\b",
    r"\t": "\t",
    r"\n": "\n",
    r"\v": "\v",
    r"\f": "\f",
    r"\r": "\r",
    r"\s": " ",
    r"\\": "\\",
}
_TOKEN = re.compile(
    r"""
    \\.                                       # an escape
    | %(?:f|F\\?.) \[ \d{1,4}(?:,\d{1,4})* \]  # some fields, perhaps with a separator
    | %ph[lr]                                 # a context id
    | %pp[icP]\\?.                            # the connections into a node, and a separator
    | %p. | %.?                               # any other macro, known or not
    | [^%\\]+ | \\                            # plain text
    """,
    re.DOTALL | re.VERBOSE,
)
_FIELDS_MACRO = re.compile(r"%(?:f|F(?P<separator>\\?.))\[(?P<positions>.*)\]", re.DOTALL)
_ENTRY_MACROS: dict[str, EntryMacro] = {
    "%H": lambda entry: entry.features,
    "%s": lambda entry: str(entry.status.value),
    "%h": lambda entry: str(entry.pos_id),
    "%c": lambda entry: str(entry.params[COST]),
    "%pw": lambda entry: str(entry.params[COST]),
    "%phl": lambda entry: str(entry.params[LEFT_ID]),
    "%phr": lambda entry: str(entry.params[RIGHT_ID]),
}


def split_macros(template: str) -> list[str]:
    """Cut a template into its macros, its escapes and the plain text between them."""
    return _TOKEN.findall(template)


def unescaped_separator(text: str) -> str:
    """Return the character that a macro names, plainly or by an escape, to put between items."""
    return _ESCAPES.get(text, text)


def entry_macro(macro: str) -> EntryMacro:
    """Return the function that writes plain text, an escape or a macro that reads the entry."""
    if macro in _ENTRY_MACROS:
        return _ENTRY_MACROS[macro]
    fields_macro = _FIELDS_MACRO.fullmatch(macro)
    if fields_macro:
        separator = unescaped_separator(fields_macro["separator"] or "\t")
        positions = [int(position) for position in fields_macro["positions"].split(",")]
        return lambda entry: _joined_fields(split_fields(entry.features), positions, separator)
    text = _literal(macro)
    return lambda _: text


def _literal(macro: str) -> str:
    if macro == "%%":
        return "%"
    if macro.startswith("%"):
        raise InputError(f"the output format has {macro}, which is not one of MeCab's macros")
    if macro.startswith("\\"):
        return _ESCAPES.get(macro, "")
    return macro


def _joined_fields(fields: list[str], positions: Sequence[int], separator: str) -> str:
    """Join some fields. MeCab leaves out one that starts with "*", and the separators beside it."""
    text = ""
    follows_field = False
    for position in positions:
        is_shown = position < len(fields) and not fields[position].startswith(BLANK)
        if is_shown:
            if follows_field:
                text += separator
            text += fields[position]
        follows_field = is_shown
    return text
