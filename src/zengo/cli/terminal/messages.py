"""Lines for the user on standard error: what was done, warnings and errors."""

import atexit
import logging
import sys
import warnings

from zengo.base.errors import LeftOutWarning

_MOST_WARNINGS = 100

#: What was read is said only once it has proved usable, so that a mistake stays one line.
_held_lines: list[str] = []


def say(*lines: str) -> None:
    """Print any lines that have been held back, and then these."""
    for line in (*_held_lines, *lines):
        print(printable(line), file=sys.stderr)
    _held_lines.clear()


def complain(problem: object) -> None:
    """Print an error or a warning as one line."""
    line = " ".join(str(problem).splitlines())
    print(f"zengo: {printable(line)}", file=sys.stderr)


def printable(text: str) -> str:
    """Return a text with its control codes as escapes, so that a corpus cannot send them."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else repr(each).strip("'") for each in text)


def take_over_warnings_and_logs() -> None:
    """Have Python's warnings, and what zengo logs, printed as plain lines."""
    printer = _WarningPrinter()
    warnings.showwarning = printer.show
    atexit.register(printer.count_unshown)
    # The line that says what was read also says what was left out.
    warnings.filterwarnings("ignore", category=LeftOutWarning)

    logger = logging.getLogger("zengo")
    logger.setLevel(logging.INFO)
    logger.propagate = False
    logger.addHandler(_HoldingHandler())


class _WarningPrinter:
    """It prints a line for each of the first warnings, and only counts the rest."""

    def __init__(self) -> None:
        self._count = 0

    def show(self, message: Warning | str, *_where: object, **_stream: object) -> None:
        self._count += 1
        if self._count <= _MOST_WARNINGS:
            complain(message)

    def count_unshown(self) -> None:
        if self._count > _MOST_WARNINGS:
            complain(f"and {self._count - _MOST_WARNINGS:,} more warnings")


class _HoldingHandler(logging.Handler):
    """It keeps what is logged for the next `say`, except that it prints a warning at once."""

    def emit(self, record: logging.LogRecord) -> None:
        _held_lines.append(record.getMessage())
        if record.levelno >= logging.WARNING:
            say()
