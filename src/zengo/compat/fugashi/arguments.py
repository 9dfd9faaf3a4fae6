"""MeCab's command line and its mecabrc, as fugashi passes them on."""

import getopt
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from zengo.base.errors import InputError
from zengo.morph.dictionary.settings import read_settings

#: Where the MeCab in fugashi's wheels looks last.
_SYSTEM_MECABRC = "/usr/local/etc/mecabrc"
#: In these settings of a mecabrc, "$(rcpath)" stands for its folder.
_PATH_SETTINGS = "dicdir", "userdic"


class MeCabFlag(NamedTuple):
    """An option of one of MeCab's programs: its long name, and each of its one-letter names."""

    name: str
    letters: str
    takes_value: bool = True


class MeCabCommand(NamedTuple):
    """A command line: its options by their long names, with "1" for a switch, and the rest."""

    options: dict[str, str]
    operands: list[str]


class MeCabError(InputError, RuntimeError):
    """MeCab's arguments, or the files that they name, cannot be used."""


@contextmanager
def raising_as_fugashi() -> Iterator[None]:
    """Turn a mistake in the arguments or their files into the RuntimeError that fugashi raises."""
    try:
        yield
    except (InputError, OSError, getopt.GetoptError) as error:
        raise MeCabError(f"Failed initializing MeCab: {error}") from None


def parse_command(words: list[str], flags: Sequence[MeCabFlag]) -> MeCabCommand:
    """Parse the words of a command line, given the flags of its program."""
    short_spec = ""
    long_specs = []
    flag_by_spelling = {}
    for flag in flags:
        long_specs.append(f"{flag.name}=" if flag.takes_value else flag.name)
        flag_by_spelling[f"--{flag.name}"] = flag
        for letter in flag.letters:
            short_spec += f"{letter}:" if flag.takes_value else letter
            flag_by_spelling[f"-{letter}"] = flag

    pairs, operands = getopt.gnu_getopt(words, short_spec, long_specs)
    options = {}
    for spelling, value in pairs:
        flag = flag_by_spelling[spelling]
        options[flag.name] = value if flag.takes_value else "1"
    return MeCabCommand(options, operands)


def with_mecabrc(options: Mapping[str, str]) -> dict[str, str]:
    """Return the settings of the mecabrc that MeCab would read, overridden by these options."""
    path = options.get("rcfile") or _default_mecabrc()
    if path is None:
        return dict(options)
    text = Path(path).read_text("utf-8-sig", "replace")
    settings = {**read_settings(text, path), **options}
    for name in _PATH_SETTINGS:
        if name in settings:
            settings[name] = settings[name].replace("$(rcpath)", os.path.dirname(path) or ".")
    return settings


def _default_mecabrc() -> str | None:
    in_home = os.path.expanduser("~/.mecabrc")
    if os.path.isfile(in_home):
        return in_home
    if os.environ.get("MECABRC"):
        return os.environ["MECABRC"]
    return _SYSTEM_MECABRC if os.path.isfile(_SYSTEM_MECABRC) else None
