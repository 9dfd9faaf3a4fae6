"""`zengo inspect`."""

from typing import Any

import click

import zengo
from zengo.cli.parsing.command import Section, command
from zengo.cli.parsing.declared import at_least_one
from zengo.cli.parsing.options import MODEL
from zengo.cli.terminal.messages import printable
from zengo.cli.terminal.results import print_table
from zengo.tasks.workflows.inspect import DEFAULT_ROWS

_OPTIONS = [
    click.Option(
        ["--top"],
        type=int,
        callback=at_least_one,
        metavar="N",
        help=f"The number of rows in each table.  [default: {DEFAULT_ROWS}]",
    ),
    click.Option(
        ["--label"],
        metavar="NAME",
        help="List only the weights of this label or type of span.  [default: every label]",
    ),
]


@command(
    arguments=[MODEL],
    sections=[Section("Options", _OPTIONS)],
    examples=["zengo inspect model.zengo --label PER"],
)
def inspect_command(**options: Any) -> None:
    """Show the settings of a MODEL, and for a CRF its heaviest features and transitions."""
    description = zengo.inspect(**options)
    for line in description.lines:
        print(printable(line))
    for table in description.tables:
        print(f"\n{table.title}")
        print_table(table.headings, table.rows)
