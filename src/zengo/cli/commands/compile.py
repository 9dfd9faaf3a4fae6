"""`zengo compile`."""

from collections.abc import Sequence
from typing import Any

import click

import zengo
from zengo.cli.parsing.command import Section, command
from zengo.cli.parsing.declared import declared_options
from zengo.cli.parsing.options import ENCODING
from zengo.tasks.tagging.options import DictionaryOptions

_OPTIONS = [
    click.Option(["-o", "--output"], required=True, metavar="FOLDER", help="The folder to write."),
    *declared_options(DictionaryOptions, without=["dictionary"]),
    ENCODING,
]


@command(
    arguments=[click.Argument(["source"], metavar="DICTIONARY")],
    sections=[Section("Options", _OPTIONS)],
    examples=["zengo compile ipadic -u words.csv -o my-dictionary"],
)
def compile_command(source: str, output: str, user: Sequence[str] = (), **options: Any) -> None:
    """Write a compiled UTF-8 dictionary, which opens at once and which MeCab loads too.

    DICTIONARY is a folder of sources, or a compiled dictionary to add users' words to.
    """
    zengo.Analyzer.compile(source, output, user, **options)
