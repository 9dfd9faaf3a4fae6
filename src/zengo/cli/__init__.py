"""The command line. Commands import what they need only when they run, so `--help` is quick."""

import gc
import io
import os
import sys

from zengo.base.errors import InputError
from zengo.cli.commands import app


def main() -> None:
    # Commands make few reference cycles, and collecting while Numba loads slows every start.
    gc.set_threshold(200_000)
    # Nothing here calls BLAS, whose idle threads would spin on the cores that the kernels need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app()
    except (InputError, OSError, MemoryError) as error:
        named = isinstance(error, OSError) and error.filename is not None
        cause = f"{error.filename}: {error.strerror}" if named else str(error)  # type: ignore[union-attr]
        sys.exit(f"zengo: {' '.join(cause.splitlines()) or 'out of memory'}")
    finally:
        gc.freeze()  # Spares the exit a last collection.
