"""MeCab's settings: the lines of a dicrc or a mecabrc, and how its command line overrides them."""

import csv
import re
from collections.abc import Mapping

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
#: What MeCab strips from names and values. U+3000 is not among them.
ASCII_SPACES = " \t\v\f\r"

_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")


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
        settings.setdefault(name.rstrip(ASCII_SPACES), value.lstrip(ASCII_SPACES))
    return settings


def effective_settings(
    from_files: Mapping[str, str], from_command: Mapping[str, str]
) -> dict[str, str]:
    """Return the settings that MeCab acts on, given those of its files and its command line."""
    return {**from_files, **COMMAND_DEFAULTS, **from_command}


def integer_setting(settings: Mapping[str, str], name: str) -> int:
    """Return a setting as MeCab reads a number: 0 unless it is a whole number."""
    text = settings.get(name, "").strip()
    return int(text) if _WHOLE_NUMBER.fullmatch(text) else 0


def is_switched_on(settings: Mapping[str, str], name: str) -> bool:
    """Return a setting as MeCab reads a switch: on if it is a whole number other than 0."""
    return integer_setting(settings, name) != 0


def listed_user_dictionaries(settings: Mapping[str, str]) -> list[str]:
    """Return the paths in `userdic`, which is a row of CSV."""
    try:
        row = next(csv.reader([settings.get("userdic", "")], skipinitialspace=True))
    except csv.Error as error:
        raise InputError(f"userdic is not a list of files: {error}") from None
    paths = [path.strip(ASCII_SPACES) for path in row]
    return [path for path in paths if path]
