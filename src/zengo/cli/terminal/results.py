"""Results on standard output, as tables for people or as JSON."""

import json
from collections.abc import Iterable, Sequence

from zengo.base.finite import with_finite_numbers
from zengo.cli.terminal.messages import printable

#: A table that goes to a file or a pipe is given so many columns that no row is folded.
_UNLIMITED_WIDTH = 10_000


def print_json(result: object, indent: int | None = 2) -> None:
    """Print a result as JSON, in which a number that is not finite is null."""
    print(json.dumps(with_finite_numbers(result), indent=indent))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
    """Print a table with its numbers set right. Text is never read as markup, nor cut short."""
    from rich import box  # A command that prints JSON starts sooner without Rich.
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for column, heading in enumerate(headings):
        is_numeric = bool(rows) and not isinstance(rows[0][column], str)
        table.add_column(heading, justify="right" if is_numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell_text(value)) for value in row))

    console = Console()
    if not console.is_terminal:
        console = Console(width=_UNLIMITED_WIDTH)
    console.print(table)


def _cell_text(value: str | float) -> str:
    if isinstance(value, str):
        return printable(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"
