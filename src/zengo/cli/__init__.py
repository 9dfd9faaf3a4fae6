"""The command line. Commands import what they need only when they run, so `--help` is quick."""

import gc
import io
import os
import sys
from typing import cast

import typer

from zengo.base.errors import InputError
from zengo.base.extras import MissingExtraError
from zengo.cli.commands import app

# Typer does not export the class of all its usage errors, only this one of its kinds.
_UsageError = cast(type[typer.BadParameter], typer.BadParameter.__base__)


def main() -> None:
    # Commands make few reference cycles, and collecting while Numba loads slows every start.
    gc.set_threshold(200_000)
    # Nothing here calls BLAS, whose idle threads would spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], standalone_mode=False))
    except _UsageError as error:
        print(f"zengo: {error.format_message()} See --help.", file=sys.stderr)
        sys.exit(2)
    except (InputError, MissingExtraError, OSError, MemoryError) as error:
        named = isinstance(error, OSError) and error.filename is not None
        cause = f"{error.filename}: {error.strerror}" if named else str(error)  # type: ignore[union-attr]
        sys.exit(f"zengo: {' '.join(cause.splitlines()) or 'out of memory'}")
    finally:
        # Spares the exit a last collection, but Triton would report what that leaves as leaks.
        if "triton" not in sys.modules:
            gc.freeze()
