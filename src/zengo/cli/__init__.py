"""The command line. Commands import what they need only when they run, so `--help` is quick."""

import atexit
import gc
import io
import logging
import os
import sys
import warnings
from contextlib import suppress
from typing import cast

import typer

from zengo.base.errors import InputError, LeftOutWarning
from zengo.base.extras import MissingExtraError
from zengo.base.signals import unwinding_on_termination
from zengo.cli.commands import app
from zengo.cli.progress import HoldSummaries, printable, say

_MOST_WARNINGS = 100
# Typer does not export the class of all its usage errors, only this one of its kinds.
_UsageError = cast(type[typer.BadParameter], typer.BadParameter.__base__)


class _Warnings:
    """A line for each, and at the exit a count of those past the first few."""

    def __init__(self) -> None:
        self._count = 0
        atexit.register(self._close)

    def show(self, message: Warning | str, *_: object, **__: object) -> None:
        self._count += 1
        if self._count <= _MOST_WARNINGS:
            print(_one_line(message), file=sys.stderr)

    def _close(self) -> None:
        if self._count > _MOST_WARNINGS:
            print(f"zengo: and {self._count - _MOST_WARNINGS:,} more warnings", file=sys.stderr)


def _one_line(message: object) -> str:
    """Return a message as it is shown. It may quote a file, whose control codes become escapes."""
    return f"zengo: {printable(' '.join(str(message).splitlines()))}"


def run() -> None:
    """Run the command line as a process of its own, and end that as soon as the work is done."""
    succeeded = False

    def end_process() -> None:
        # Taking the interpreter and LLVM apart would add a tenth to the time of a short command.
        if succeeded:
            sys.stderr.flush()
            os._exit(0)

    atexit.register(end_process)  # It runs after every handler that the command registers.
    try:
        main()
    except SystemExit as exit:
        if not exit.code:
            with suppress(OSError):  # The usual way out reports it.
                sys.stdout.flush()
                succeeded = True
        raise


def main() -> None:
    # Commands make few reference cycles, and collecting while Numba loads slows every start.
    gc.set_threshold(200_000)
    # Nothing here calls BLAS, whose idle threads would spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    warnings.showwarning = _Warnings().show
    # The line that says what was read also says what was left out.
    warnings.filterwarnings("ignore", category=LeftOutWarning)
    for name in ("zengo.reading", "zengo.training"):
        logger = logging.getLogger(name)
        logger.setLevel(logging.INFO)
        logger.propagate = False
        logger.addHandler(HoldSummaries())
    try:
        with unwinding_on_termination():
            status = app(sys.argv[1:] or ["--help"], standalone_mode=False)
        say()
        sys.exit(status)
    except _UsageError as error:
        print(_one_line(f"{error.format_message()} See --help."), file=sys.stderr)
        sys.exit(2)
    except (InputError, MissingExtraError, OSError, MemoryError) as error:
        named = isinstance(error, OSError) and error.filename is not None
        cause = f"{error.filename}: {error.strerror}" if named else str(error)  # type: ignore[union-attr]
        sys.exit(_one_line(cause or "out of memory"))
    finally:
        # Spares the exit a last collection, but Triton would report what that leaves as leaks.
        if "triton" not in sys.modules:
            gc.freeze()
