"""Progress, on standard error: a bar on a terminal, and a line for each stage elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

#: Takes the stage's description and the fraction of the whole job done, if that is known.
Update = Callable[[str, float | None], None]


def say(message: str) -> None:
    print(message, file=sys.stderr)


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
            bars.update(task, description=description, completed=done, total=done and 1)

        yield update
