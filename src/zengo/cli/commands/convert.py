"""`zengo convert`."""

from typing import Any

import click

import zengo
from zengo.cli.parsing.command import Section, command
from zengo.cli.parsing.declared import declared_option, in_words
from zengo.cli.parsing.options import CORPUS, reading_section
from zengo.corpus.registry import writable_format_names
from zengo.tasks.tagging.options import TaggerOptions

_OPTIONS = [
    click.Option(
        ["-o", "--output"],
        required=True,
        metavar="FILE",
        help="The file to write, or - for standard output. For brat it is a folder.",
    ),
    click.Option(
        ["--to"],
        required=True,
        metavar="FORMAT",
        help=f"The format to write: {in_words(writable_format_names(), 'or')}.",
    ),
    declared_option(TaggerOptions, "scheme"),
]


@command(
    arguments=[CORPUS],
    sections=[Section("Options", _OPTIONS), reading_section()],
    examples=["zengo convert export.json -o corpus.conllu --to conllu"],
)
def convert_command(files: list[str], output: str, to: str, **options: Any) -> None:
    """Write a corpus in another format, unless that would lose a span.

    The corpus is any number of files and folders. What `zengo tag` wrote as JSON Lines becomes
    pre-annotations in Label Studio.
    """
    zengo.convert(files, output, to, **options)
