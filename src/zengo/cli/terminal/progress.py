"""Progress, on standard error: a bar on a terminal, and a line for each stage elsewhere."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from zengo.cli.terminal.messages import say
from zengo.tasks.progress import StageCallback, ignore_stage


@contextmanager
def progress_display(first_stage: str, *routine_stages: str) -> Iterator[StageCallback]:
    """Give the callback for a command whose result is a file.

    The stages that are named here show only on the bar. Without a terminal they are not printed.
    """
    if not sys.stderr.isatty():
        yield _stage_announcer({first_stage, *routine_stages})
        return
    with _bar(first_stage) as update_bar:

        def update(stage: str, share_done: float | None) -> None:
            say()
            update_bar(stage, share_done)

        yield update


def quiet_progress_display(first_stage: str) -> AbstractContextManager[StageCallback]:
    """Give the callback for a command that prints its result.

    It shows only on a terminal that the result is not going to.
    """
    if sys.stderr.isatty() and not sys.stdout.isatty():
        return _bar(first_stage)
    return nullcontext(ignore_stage)


def _stage_announcer(seen_stages: set[str]) -> StageCallback:
    """Return a callback that prints each stage that has not been seen."""

    def announce(stage: str, share_done: float | None) -> None:
        if stage not in seen_stages:
            seen_stages.add(stage)
            say(stage)

    return announce


@contextmanager
def _bar(first_stage: str) -> Iterator[StageCallback]:
    from rich.console import Console  # A command in a pipeline starts sooner without Rich.
    from rich.progress import Progress, TimeElapsedColumn

    description, bar, percentage, _time_remaining = Progress.get_default_columns()
    display = Progress(
        description,
        bar,
        percentage,
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    with display:
        task = display.add_task(first_stage, total=None)

        def update(stage: str, share_done: float | None) -> None:
            total = None if share_done is None else 1  # With no total, the bar only pulses.
            display.update(task, description=stage, completed=share_done, total=total)

        yield update
