"""Tables for the terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from zengo.cli.progress import printable


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Numbers are set right. Text is never read as markup, nor cut short."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    rows = list(rows)
    for column, heading in enumerate(headings):
        numeric = bool(rows) and not isinstance(rows[0][column], str)
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    console = Console()
    (console if console.is_terminal else Console(width=10_000)).print(table)


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return printable(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"
