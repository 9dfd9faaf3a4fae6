"""`zengo tag`."""

from typing import Any

import click

import zengo
from zengo.cli.cluster import connected
from zengo.cli.parsing.command import Section, command
from zengo.cli.parsing.declared import at_least_one
from zengo.cli.parsing.options import (
    CLUSTER,
    DEVICE,
    JOBS,
    MODEL,
    OPTIONAL_FILES,
    dictionary_section,
    reading_section,
    rule_section,
)
from zengo.cli.terminal.progress import quiet_progress_display

_OPTIONS = [
    click.Option(
        ["--documents"],
        is_flag=True,
        help="Take each file as one document, and write its spans at character offsets. A folder "
        "of raw text implies this.",
    ),
    click.Option(["--jsonl"], is_flag=True, help="Write JSON Lines, whatever the input is."),
    click.Option(
        ["--top"],
        type=int,
        callback=at_least_one,
        metavar="K",
        help="Add the K most probable labellings of each sentence. The output is then JSON Lines.",
    ),
    click.Option(
        ["--count"],
        multiple=True,
        metavar="TYPE",
        help="Add the distribution of the number of spans of this type in each sentence. The "
        "output is then JSON Lines. It may be repeated.",
    ),
    click.Option(
        ["--unlabelled"],
        metavar="MARK",
        help="Keep the file's own labels, and predict only those that are written as MARK.",
    ),
    click.Option(
        ["--stream"],
        is_flag=True,
        help="Read one token a line, and answer each as soon as a network can.",
    ),
    JOBS,
    DEVICE,
    CLUSTER,
]


@command(
    arguments=[MODEL, OPTIONAL_FILES],
    sections=[
        Section("Options", _OPTIONS),
        rule_section(),
        reading_section(without=["tokens", "offsets"]),
        dictionary_section(),
    ],
    examples=[
        "zengo tag model.zengo test.conll",
        "zengo tag model.zengo --documents report.txt letters/",
        "echo 'Anna lives in Oslo.' | zengo tag model.zengo --top 3",
    ],
)
def tag_command(cluster: str | None = None, **options: Any) -> None:
    """Label files and folders, or standard input, with a MODEL that `zengo train` wrote.

    Column files come back line for line with a predicted column, and CoNLL-U with its label
    column filled in. Everything else comes back as JSON Lines, with probabilities and entropy.
    A segmenter takes each file as a document, and writes its tokens and sentences.
    """
    with connected(cluster) as client, quiet_progress_display("tagging") as progress:
        zengo.tag(client=client, progress=progress, **options)
