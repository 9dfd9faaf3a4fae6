"""The options of `zengo check` and `zengo convert`."""

from typing import Annotated

from typer import Argument, Option

import zengo
from zengo.cli.options import (
    Column,
    Encoding,
    Format,
    InputColumns,
    Json,
    LabelNames,
    Offsets,
    Scheme,
    Tokens,
    WordColumn,
)

Corpus = Annotated[list[str], Argument(metavar="FILE...", help="The corpus: files or folders.")]


def check(
    files: Corpus,
    dev: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Held-out data to compare with the corpus. May be repeated."),
    ] = None,
    json: Json = False,
    format: Format = "auto",
    column: Column = None,
    word_column: WordColumn = None,
    input_columns: InputColumns = None,
    label_names: LabelNames = None,
    tokens: Tokens = "auto",
    offsets: Offsets = "auto",
    scheme: Scheme = "auto",
    unlabelled: Annotated[
        str | None, Option(metavar="MARK", help="The label that means a token has none.")
    ] = None,
    whole_sequence: Annotated[
        bool, Option("--whole-sequence", help="Each text has one label.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Show how a corpus is read, count its labels, and list its likely mistakes."""
    from zengo.cli.checking import print_check
    from zengo.cli.encoding import encodings

    report = zengo.check(
        files,
        dev=dev or None,
        scheme=scheme,
        unlabelled=unlabelled,
        whole_sequence=whole_sequence,
        format=format,
        column=column,
        word_column=word_column,
        input_columns=input_columns,
        label_names=label_names,
        tokens=tokens,
        offsets=offsets,
        encoding=encodings(encoding),
    )
    print_check(report, json)


def convert(
    files: Corpus,
    output: Annotated[
        str,
        Option(
            "--output", "-o", help="The file to write, - for standard output, or brat's folder."
        ),
    ],
    to: Annotated[
        str, Option(metavar="FORMAT", help="columns, conllu, jsonl, brat or label-studio.")
    ],
    format: Format = "auto",
    column: Column = None,
    word_column: WordColumn = None,
    input_columns: InputColumns = None,
    label_names: LabelNames = None,
    tokens: Tokens = "auto",
    offsets: Offsets = "auto",
    scheme: Scheme = "auto",
    encoding: Encoding = None,
) -> None:
    """Write a corpus in another format, unless that would lose a span.

    What `zengo tag` wrote as JSON Lines becomes pre-annotations in Label Studio.
    """
    from zengo.cli.encoding import encodings

    zengo.convert(
        files,
        output,
        to,
        scheme=scheme,
        format=format,
        column=column,
        word_column=word_column,
        input_columns=input_columns,
        label_names=label_names,
        tokens=tokens,
        offsets=offsets,
        encoding=encodings(encoding),
    )
