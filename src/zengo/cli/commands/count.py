"""`zengo count`."""

from typing import Any

import click

import zengo
from zengo.cli.cluster import connected
from zengo.cli.parsing.command import Section, command
from zengo.cli.parsing.options import (
    CLUSTER,
    DEVICE,
    JOBS,
    JSON,
    MODEL,
    OPTIONAL_FILES,
    dictionary_section,
    reading_section,
    rule_section,
)
from zengo.cli.terminal.progress import quiet_progress_display
from zengo.cli.terminal.results import print_json, print_table

_LABEL = click.Option(
    ["--label", "labels"],
    multiple=True,
    metavar="TYPE",
    help="A type of span to count. It may be repeated.  [default: every type]",
)


@command(
    arguments=[MODEL, OPTIONAL_FILES],
    sections=[
        Section("Options", [_LABEL, JSON, JOBS, DEVICE, CLUSTER]),
        rule_section(),
        reading_section(without=["tokens", "offsets"]),
        dictionary_section(),
    ],
    examples=["zengo count model.zengo news/ --label PER"],
)
def count_command(as_json: bool = False, cluster: str | None = None, **options: Any) -> None:
    """Count each type of span that a MODEL finds in files and folders, or in standard input.

    Each count comes with error bars, which are exact under the model.
    """
    with connected(cluster) as client, quiet_progress_display("tagging") as progress:
        counts = zengo.count(client=client, progress=progress, **options)
    if as_json:
        print_json(counts, indent=None)
        return
    rows = [
        (label, count["mean"], count["standard_deviation"], *count["interval"])
        for label, count in counts.items()
    ]
    print_table(("label", "expected", "standard deviation", "95% from", "to"), rows)
