"""Lists that were written into the cells of a table, by pandas, NumPy, `datasets` or as JSON."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from zengo.base.errors import InputError

_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
#: A string; or else what Python's parser must not see: NumPy's names for types, and its "...".
_PART = re.compile(
    rf"(?P<string>{_STRING})|(?P<type>(?:np\.\w+|array)(?=\()|,\s*dtype=[^)]*)|(?P<cut>\.\.\.)"
    r"|(?P<word>[-+\w.]+)|(?P<open>[\[({])|(?P<close>[\])}])|(?P<mark>[,:])",
    re.DOTALL,
)
_FLAT = re.compile(r"\[\s*(?:'[^'\\]*+'[\s,]*+)*+\]")
_FLAT_STRING = re.compile(r"'([^']*)'")
_CONSTANTS = {"nan": "None", "null": "None", "true": "True", "false": "False"}


def parsed_list(cell: str) -> list[Any]:
    """Return the list in a cell. No code in it is run."""
    if _FLAT.fullmatch(cell):  # Nearly all are lists of plain strings.
        return _FLAT_STRING.findall(cell)
    with suppress(ValueError, RecursionError):
        if isinstance(value := json.loads(cell), list):
            return value
    literal = _as_literal(cell)
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns of odd escapes.
            value = ast.literal_eval(literal)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = None
    if not isinstance(value, list | tuple):
        raise InputError(f"the cell {cell[:40]!r} is not a list")
    return [list(each) if isinstance(each, tuple) else each for each in value]


def _as_literal(cell: str) -> str:
    """Return a cell as Python would write it.

    NumPy puts no commas between values, and Python would join such strings into one.
    """
    parts, after_value = [], False
    for found in _PART.finditer(cell):
        kind = found.lastgroup
        if kind == "cut":
            raise InputError(
                'NumPy shortened this list with "..." when it was written; export it as JSON Lines'
            )
        if kind == "type":
            continue
        if after_value and kind in ("string", "word", "open"):
            parts.append(",")
        parts.append(_CONSTANTS.get(found[0], found[0]))
        after_value = kind in ("string", "word", "close")
    return "".join(parts)
