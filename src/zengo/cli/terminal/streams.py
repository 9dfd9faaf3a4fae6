"""Making the standard streams safe to write to, even if the caller has closed them."""

import io
import os
import sys

_STANDARD_OUTPUT = 1
_STANDARD_ERROR = 2


def prepare() -> None:
    """Make standard output UTF-8, and put a stand-in in the place of a closed stream."""
    if sys.stdout is None:
        _point_at_null_device(_STANDARD_OUTPUT)
        sys.stdout = io.TextIOWrapper(_ClosedOutput(), write_through=True)
    if sys.stderr is None:  # `print` would otherwise send messages to standard output.
        _point_at_null_device(_STANDARD_ERROR)
        sys.stderr = os.fdopen(_STANDARD_ERROR, "w", errors="backslashreplace")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def discard_unwritten_output() -> None:
    """Drop whatever standard output cannot take, so that Python's exit does not fail on it."""
    try:
        sys.stdout.flush()
    except OSError:
        _point_at_null_device(_STANDARD_OUTPUT)


def _point_at_null_device(descriptor: int) -> None:
    """Make a descriptor discard what it is given. A free one would go to the next file opened."""
    null_device = os.open(os.devnull, os.O_WRONLY)
    if null_device != descriptor:
        os.dup2(null_device, descriptor)
        os.close(null_device)


class _ClosedOutput(io.RawIOBase):
    """It fails only when it is written to, so a command that prints no result still works."""

    name = "standard output"

    def writable(self) -> bool:
        return True

    def write(self, data: object) -> int:
        raise OSError("standard output is closed, so there is nowhere to write the result")
