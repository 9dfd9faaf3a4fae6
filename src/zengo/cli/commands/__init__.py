"""The registry of commands. A new command is one file here and one line in `COMMANDS`.

A command's file is imported only when that command is run, or its own help is asked for.
"""

from contextlib import suppress
from pkgutil import resolve_name

import click

import zengo

#: Each command's summary, in the order of `zengo --help`. The file of the same name defines it, as
#: a function called `<name>_command`.
COMMANDS = {
    "demo": "Train a part-of-speech tagger on a real treebank, and try it out.",
    "check": "Show how a corpus is read, and list its likely mistakes.",
    "convert": "Write a corpus in another format.",
    "train": "Train a tagger, a Japanese dictionary or a generator.",
    "tag": "Label files with a tagger.",
    "count": "Count each type of span in files, with exact error bars.",
    "eval": "Score a model, or a file of predictions.",
    "inspect": "Show a model's settings and its heaviest weights.",
    "generate": "Pronounce words, continue prompts, translate or caption images.",
    "analyze": "Split Japanese text into words, as MeCab does.",
    "compile": "Write a compiled Japanese dictionary.",
    "warm": "Compile every kernel now, for an image or a service.",
}
#: The help is as wide as the terminal, up to this many columns.
_MOST_HELP_COLUMNS = 100


def load_command(name: str) -> click.Command:
    """Import and return one of the commands."""
    command: click.Command = resolve_name(f"{__name__}.{name}:{name}_command")
    return command


def run_command(arguments: list[str]) -> None:
    """Run a command line, given without the program's name. Any error is left to the caller."""
    # Click raises `Exit` once it has printed the help or the version.
    with suppress(click.exceptions.Exit), _zengo.make_context("zengo", arguments) as context:
        _zengo.invoke(context)


class _LazyGroup(click.Group):
    """A group whose members only stand for the commands, until one of them is chosen."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # Click would sort them.

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _stand_in, remaining = super().resolve_command(ctx, args)
        assert name is not None
        return name, load_command(name), remaining


@click.group(
    cls=_LazyGroup,
    commands=[click.Command(name, short_help=summary) for name, summary in COMMANDS.items()],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": _MOST_HELP_COLUMNS,
    },
    epilog="Start with `zengo demo`. `zengo COMMAND --help` shows a command's options.",
)
@click.version_option(zengo.__version__, message="zengo %(version)s")
def _zengo() -> None:
    """Fast, exact sequence labelling."""
