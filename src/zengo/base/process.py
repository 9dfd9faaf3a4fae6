"""Changes to the whole process that last for a block: to its signals and its garbage collector."""

import gc
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# SIGTERM comes from `kill`, containers and schedulers, and SIGHUP from a terminal that closes.
_ENDING_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def unwinding_on_termination() -> Iterator[None]:
    """Make SIGTERM and SIGHUP interrupt the block as Ctrl-C does, and end the process after it.

    Left alone they end it at once, so that no `finally` clause runs. A signal that the program
    handles or ignores is not touched. A second signal ends the process without waiting.
    """
    taken = []
    if threading.current_thread() is threading.main_thread():  # No other may set a handler.
        taken = [each for each in _ENDING_SIGNALS if signal.getsignal(each) == signal.SIG_DFL]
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


@contextmanager
def no_collection() -> Iterator[None]:
    """Hold the garbage collector back while many objects are made.

    Making many containers sets off collections that cost more than the making, and tokens and
    answers form no cycles for them to find.
    """
    # Another thread may be holding it back, and to disable it again could outlast that thread.
    if not gc.isenabled():
        yield
        return
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@contextmanager
def bulk_allocation() -> Iterator[None]:
    """Do as `no_collection`, for so many objects that the collections after it would matter too.

    They go straight to the oldest generation. The young ones are collected first, so that no
    garbage goes with them. A program that keeps objects frozen is left to its own arrangements.
    """
    if not gc.isenabled() or gc.get_freeze_count():
        with no_collection():
            yield
        return
    gc.collect(generation=1)
    with no_collection():
        yield
        gc.freeze()
        gc.unfreeze()
