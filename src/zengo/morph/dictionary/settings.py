"""MeCab's settings: the lines of a dicrc or a mecabrc, and the output format that they choose."""

import csv
import re
from collections.abc import Mapping
from typing import NamedTuple

from zengo.base.checks import checked_choice
from zengo.base.errors import InputError

#: MeCab gives these options their defaults before it reads any file, and the first value of a
#: name stands. So only its command line can set them, and a file that names them has no effect.
COMMAND_DEFAULTS = {
    "lattice-level": "0",
    "nbest": "1",
    "max-grouping-size": "24",
    "node-format": r"%m\t%H\n",
    "unk-format": r"%m\t%H\n",
    "bos-format": "",
    "eos-format": r"EOS\n",
    "eon-format": "",
    "theta": "",  # The scale at which the costs were trained, where MeCab has 0.75.
}
#: The formats that are written by code and not by macros.
DUMP, EM, JSONL = "dump", "em", "jsonl"
_PARTS = "node", "unk", "bos", "eos", "eon"
_BLANKS = " \t\v\f\r"


class OutputFormat(NamedTuple):
    """A format's name, and its macros for each kind of node."""

    name: str
    node: str = ""
    unk: str = ""
    bos: str = ""
    eos: str = ""
    eon: str = ""  # After the last of the n best readings.


_PLAIN = OutputFormat("mecab", *(COMMAND_DEFAULTS[f"{part}-format"] for part in _PARTS))
_BUILT_IN = {
    "mecab": _PLAIN,
    "wakati": OutputFormat("wakati", node=r"%m\s", unk=r"%m\s", eos=r"\n"),
    **{name: OutputFormat(name) for name in ("none", DUMP, EM, JSONL)},
}


def read_settings(text: str, source: object) -> dict[str, str]:
    """Read a dicrc or a mecabrc as MeCab does.

    The first value of a name stands. Spaces after a value belong to it, as do those before a
    name, which then sets nothing.
    """
    settings: dict[str, str] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip() or line.lstrip().startswith(("#", ";")):
            continue
        name, equals, value = line.removesuffix("\r").partition("=")
        if not equals:
            raise InputError(f"{source}, line {number}: this is not NAME = VALUE")
        settings.setdefault(name.rstrip(_BLANKS), value.lstrip(_BLANKS))
    return settings


def in_effect(from_files: Mapping[str, str], command: Mapping[str, str]) -> dict[str, str]:
    """Return the settings that MeCab acts on, given those of its files and its command line."""
    return {**from_files, **COMMAND_DEFAULTS, **command}


def whole_number(settings: Mapping[str, str], name: str) -> int:
    """Return a setting as MeCab reads a number or a switch: 0 unless it is a whole number."""
    text = settings.get(name, "").strip()
    return int(text) if re.fullmatch(r"[-+]?[0-9]{1,18}", text) else 0


def listed_user_dictionaries(settings: Mapping[str, str]) -> list[str]:
    """Return the paths in `userdic`, which is a row of CSV."""
    try:
        row = next(csv.reader([settings.get("userdic", "")], skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"userdic is not a list of files: {error}") from None
    return [path.strip(_BLANKS) for path in row if path.strip(_BLANKS)]


def output_format(settings: Mapping[str, str]) -> OutputFormat:
    """Return the format that the settings in effect choose."""
    name = settings.get("output-format-type", "").rstrip(_BLANKS)
    if not name:
        return _unnamed_format(settings)
    own = [key.removeprefix("node-format-") for key in settings if key.startswith("node-format-")]
    checked_choice("the output format", name, *dict.fromkeys([*_BUILT_IN, *own]))
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    macros = {part: settings.get(f"{part}-format-{name}", "") for part in _PARTS}
    if f"unk-format-{name}" not in settings:  # MeCab would drop the unknown words.
        macros["unk"] = macros["node"]
    return OutputFormat(name, **macros)


def _unnamed_format(settings: Mapping[str, str]) -> OutputFormat:
    given = OutputFormat(_PLAIN.name, *(settings[f"{part}-format"] for part in _PARTS))
    if given._replace(eon="") == _PLAIN:  # MeCab heeds -S only beside another of the formats.
        return _PLAIN
    return given._replace(unk=given.node) if given.unk == _PLAIN.unk else given
