"""Letting a process tidy up when it is told to end."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# SIGTERM comes from `kill`, containers and schedulers, and SIGHUP from a terminal that closes.
_ENDING_SIGNALS = [x for x in signal.Signals if x.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Make SIGTERM and SIGHUP interrupt the block as Ctrl-C does, and end the process after it.

    Left alone they end it at once, so that no `finally` clause runs. A signal that the program
    handles or ignores is not touched. A second signal ends the process without waiting.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    taken = [x for x in _ENDING_SIGNALS if is_main_thread and signal.getsignal(x) == signal.SIG_DFL]
    received: list[int] = []

    def restore_defaults() -> None:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)

    def interrupt(number: int, _frame: object) -> None:
        received.append(number)
        restore_defaults()
        raise KeyboardInterrupt

    try:
        for each in taken:
            signal.signal(each, interrupt)
        yield
    finally:
        restore_defaults()
        if received:
            signal.raise_signal(received[0])
            # The first process of a container outlives a signal that it does not handle.
            raise SystemExit(128 + received[0])
