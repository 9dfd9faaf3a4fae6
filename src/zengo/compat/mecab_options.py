"""MeCab's command line, as fugashi passes it on."""

import getopt
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from zengo.base.errors import InputError
from zengo.morph.dictionary.settings import read_settings

#: Each option's long name, with "=" if it takes a value, and its letters.
Options = Mapping[str, str]
#: Those from `input-buffer-size` on belong to the `mecab` program, and its library ignores them.
TAGGER_OPTIONS: Options = {
    "rcfile=": "r",
    "dicdir=": "d",
    "userdic=": "u",
    "lattice-level=": "l",
    "output-format-type=": "O",
    "all-morphs": "a",
    "nbest=": "N",
    "partial": "p",
    "marginal": "m",
    "max-grouping-size=": "M",
    "node-format=": "F",
    "unk-format=": "U",
    "bos-format=": "B",
    "eos-format=": "E",
    "eon-format=": "S",
    "unk-feature=": "x",
    "theta=": "t",
    "input-buffer-size=": "b",
    "allocate-sentence": "C",
    "cost-factor=": "c",
    "output=": "o",
    "dictionary-info": "D",
    "dump-config": "P",
    "version": "v",
    "help": "h",
}
#: Where the MeCab in fugashi's wheels looks last.
_SYSTEM_MECABRC = "/usr/local/etc/mecabrc"


class MeCabError(InputError, RuntimeError):
    """MeCab's arguments, or the files that they name, cannot be used."""


@contextmanager
def raising_as_fugashi() -> Iterator[None]:
    """Turn a mistake in the arguments or their files into the RuntimeError that fugashi raises."""
    try:
        yield
    except (InputError, OSError, getopt.GetoptError) as error:
        raise MeCabError(f"Failed initializing MeCab: {error}") from None


def read_command(words: list[str], options: Options) -> tuple[dict[str, str], list[str]]:
    """Return the options by their long names, with "1" for a switch; and the other arguments."""
    letters = ""
    names = {}
    for option, own_letters in options.items():
        name = option.removesuffix("=")
        names[f"--{name}"] = option
        for letter in own_letters:
            names[f"-{letter}"] = option
            letters += letter if option == name else f"{letter}:"
    found, others = getopt.gnu_getopt(words, letters, [*options])
    given = {}
    for flag, value in found:
        option = names[flag]
        given[option.removesuffix("=")] = value if option.endswith("=") else "1"
    return given, others


def with_mecabrc(command: Mapping[str, str]) -> dict[str, str]:
    """Return the settings of the mecabrc that MeCab would read, overridden by the command's."""
    path = command.get("rcfile") or _usual_mecabrc()
    if path is None:
        return dict(command)
    text = Path(path).read_text("utf-8-sig", "replace")
    settings = read_settings(text, path) | dict(command)
    for name in settings.keys() & {"dicdir", "userdic"}:
        settings[name] = settings[name].replace("$(rcpath)", os.path.dirname(path) or ".")
    return settings


def _usual_mecabrc() -> str | None:
    own = os.path.expanduser("~/.mecabrc")
    if os.path.isfile(own):
        return own
    if os.environ.get("MECABRC"):
        return os.environ["MECABRC"]
    return _SYSTEM_MECABRC if os.path.isfile(_SYSTEM_MECABRC) else None
