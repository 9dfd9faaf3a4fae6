"""Output formats: those that are built in, and those that a dicrc or MeCab's options define."""

from collections.abc import Mapping
from typing import NamedTuple

from zengo.base.checks import checked_choice
from zengo.morph.dictionary.settings import ASCII_SPACES, COMMAND_DEFAULTS

#: The formats that are written by code and not by macros.
DUMP = "dump"
EM = "em"
JSONL = "jsonl"

#: Settings such as `node-format` and `node-format-NAME` start with these, as the fields do.
_PARTS = "node", "unk", "bos", "eos", "eon"


class OutputFormat(NamedTuple):
    """A format's name, and its template of macros for each status of node."""

    name: str
    node: str = ""  # For a known word.
    unk: str = ""  # For an unknown word.
    bos: str = ""  # Before a sentence.
    eos: str = ""  # After it.
    eon: str = ""  # After the last of its n best paths.

    @property
    def templates(self) -> tuple[str, ...]:
        """The templates, which a `NodeStatus` indexes."""
        return self.node, self.unk, self.bos, self.eos, self.eon


def _format_from(settings: Mapping[str, str], name: str, suffix: str = "") -> OutputFormat:
    return OutputFormat(
        name, **{part: settings.get(f"{part}-format{suffix}", "") for part in _PARTS}
    )


_DEFAULT = _format_from(COMMAND_DEFAULTS, "mecab")
_BUILT_IN = {
    built_in.name: built_in
    for built_in in (
        _DEFAULT,
        OutputFormat("wakati", node=r"%m\s", unk=r"%m\s", eos=r"\n"),
        OutputFormat("none"),
        OutputFormat(DUMP),
        OutputFormat(EM),
        OutputFormat(JSONL),
    )
}


def chosen_format(settings: Mapping[str, str]) -> OutputFormat:
    """Return the format that the effective settings choose."""
    name = settings.get("output-format-type", "").rstrip(ASCII_SPACES)
    if not name:
        return _unnamed_format(settings)

    prefix = "node-format-"
    defined_names = [key.removeprefix(prefix) for key in settings if key.startswith(prefix)]
    checked_choice("the output format", name, *dict.fromkeys([*_BUILT_IN, *defined_names]))
    if name in _BUILT_IN:
        return _BUILT_IN[name]
    defined = _format_from(settings, name, suffix=f"-{name}")
    if f"unk-format-{name}" not in settings:  # MeCab would drop the unknown words.
        return defined._replace(unk=defined.node)
    return defined


def _unnamed_format(settings: Mapping[str, str]) -> OutputFormat:
    """Return the format of MeCab's options -F, -U, -B, -E and -S."""
    unnamed = _format_from(settings, _DEFAULT.name)
    if unnamed._replace(eon="") == _DEFAULT:  # MeCab heeds -S only beside another of them.
        return _DEFAULT
    if unnamed.unk == _DEFAULT.unk:
        return unnamed._replace(unk=unnamed.node)
    return unnamed
