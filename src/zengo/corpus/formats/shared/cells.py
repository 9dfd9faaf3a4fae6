"""Lists that were written into the cells of a table, by pandas, NumPy, `datasets` or as JSON."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from zengo.base.errors import InputError
from zengo.base.joint_labels import split_names
from zengo.corpus.detect import names
from zengo.corpus.detect.profiles import is_list
from zengo.corpus.read_options import ReadOptions

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
#: One token of a list. Python's parser must not see NumPy's names for types, or its ellipsis.
_LEXEME = re.compile(
    rf"(?P<string>{_STRING})|(?P<type>(?:np\.\w+|array)(?=\()|,\s*dtype=[^)]*)"
    r"|(?P<ellipsis>\.\.\.)|(?P<word>[-+\w.]+)|(?P<open>[\[({])|(?P<close>[\])}])|(?P<mark>[,:])",
    re.DOTALL,
)
#: A list of strings that have no escapes, and one such string.
_PLAIN_LIST = re.compile(r"\[\s*(?:'[^'\\]*+'[\s,]*+)*+\]")
_PLAIN_STRING = re.compile(r"'([^']*)'")
_PYTHON_CONSTANTS = {"nan": "None", "null": "None", "true": "True", "false": "False"}
_EXCERPT_LENGTH = 40


class CellParser:
    """Turns the strings of a row into lists, in the columns that have those."""

    def __init__(self, list_columns: set[str], options: ReadOptions) -> None:
        self._list_columns = list_columns
        self._options = options

    def parse(self, row: dict[str, Any]) -> dict[str, Any]:
        """Return a row with the values that a record in JSON would have."""
        return {
            name: self._value(name, cell) if isinstance(cell, str) else cell
            for name, cell in row.items()
        }

    def _value(self, name: str, cell: str) -> str | list[Any] | None:
        holds_labels = self._holds_labels(name)
        if name in self._list_columns or (holds_labels and is_list(cell.strip())):
            return parse_list(cell.strip()) if cell.strip() else None
        if names.WORDS.fullmatch(name):
            return cell.split()
        if not holds_labels:
            return cell
        if self._options.whole_sequence or not self._options.wants_labels:
            return cell.strip()
        return _split_labels(cell) if cell.strip() else None

    def _holds_labels(self, name: str) -> bool:
        options = self._options
        named = split_names(options.column or options.layout.column, [name])
        if name in (*named, options.layout.column) or names.LABELS.fullmatch(name):
            return True
        return options.whole_sequence and names.CLASS.fullmatch(name) is not None


def parse_list(cell: str) -> list[Any]:
    """Return the list in a cell. No code in it is run."""
    if _PLAIN_LIST.fullmatch(cell):  # Nearly all are such.
        return _PLAIN_STRING.findall(cell)
    with suppress(ValueError, RecursionError):
        value = json.loads(cell)
        if isinstance(value, list):
            return value
    literal = _as_python_literal(cell)
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns of odd escapes.
            value = ast.literal_eval(literal)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = None
    if not isinstance(value, list | tuple):
        raise InputError(f"the cell {cell[:_EXCERPT_LENGTH]!r} is not a list")
    return [list(each) if isinstance(each, tuple) else each for each in value]


def _as_python_literal(cell: str) -> str:
    """Return a cell as Python would write it.

    NumPy puts no commas between values, and Python would join such strings into one.
    """
    lexemes = []
    follows_value = False
    for match in _LEXEME.finditer(cell):
        kind = match.lastgroup
        if kind == "ellipsis":
            raise InputError(
                'NumPy shortened this list with "..." when it was written; export it as JSON Lines'
            )
        if kind == "type":
            continue
        if follows_value and kind in ("string", "word", "open"):
            lexemes.append(",")
        lexemes.append(_PYTHON_CONSTANTS.get(match.group(), match.group()))
        follows_value = kind in ("string", "word", "close")
    return "".join(lexemes)


def _split_labels(cell: str) -> list[str]:
    """Return the labels in a cell, which have spaces or commas between them."""
    words = cell.split()
    # A comma is a tag of its own in some tag sets, but then spaces are around it.
    spaces_only_follow_commas = all(word.endswith(",") and word != "," for word in words[:-1])
    if spaces_only_follow_commas and cell != ",":
        return [label.strip() for label in cell.split(",")]
    return words
