"""Progress, on standard error: a bar on a terminal, and a line for each stage elsewhere."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Takes the stage's description and the fraction of the whole job done, if that is known.
Update = Callable[[str, float | None], None]


#: What was read is said only once it has proved usable, so that a mistake stays one line.
_held: list[str] = []


class HoldSummaries(logging.Handler):
    """Keeps the lines that say what was read, for `say` to print before the next."""

    def emit(self, record: logging.LogRecord) -> None:
        _held.append(record.getMessage())


def say(*messages: str) -> None:
    for message in (*_held, *messages):
        print(printable(message), file=sys.stderr)
    _held.clear()


def printable(text: str) -> str:
    """Return a text with its control codes as escapes, so that a corpus cannot send them."""
    if text.isprintable():
        return text
    return "".join(x if x.isprintable() else repr(x)[1:-1] for x in text)


@contextmanager
def progress_bar(first: str, quiet: bool = False) -> Iterator[Update]:
    """A quiet bar shows only on a terminal that the results are not going to."""
    if not sys.stderr.isatty() or (quiet and sys.stdout.isatty()):
        said = {first}

        def announce(description: str, _: float | None) -> None:
            if not quiet and description not in said:
                said.add(description)
                say(description)

        yield announce
        return

    from rich import console, progress

    description, bar, percent, _ = progress.Progress.get_default_columns()
    columns = description, bar, percent, progress.TimeElapsedColumn()
    stderr = console.Console(stderr=True)
    with progress.Progress(*columns, console=stderr, transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(first, total=None)

        def update(description: str, done: float | None) -> None:
            if not quiet:
                say()
            bars.update(task, description=description, completed=done, total=done and 1)

        yield update
