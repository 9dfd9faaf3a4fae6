"""PyTorch's threads: how many a call uses, and how they bear a fork or a busy machine.

On Linux PyTorch runs on OpenMP: GNU's in the builds from PyPI, and LLVM's in those from conda.
Each thread that calls it gets a pool of workers. Under GNU's, a forked child inherits the pool but
not the workers, and would wait for them for ever. Between operations the workers spin, which is
fastest while each has a core, and ruinous when one spins for another that has none.
"""

import ctypes
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch


def _find_runtime() -> Any:
    """Return the OpenMP runtime that PyTorch is bound to on Linux, looking as the linker does:
    among the process's global symbols, and then among PyTorch's own libraries."""
    if sys.platform != "linux":
        return None
    for library in (None, "libtorch_cpu.so"):
        with suppress(OSError):
            symbols = ctypes.CDLL(library, os.RTLD_NOLOAD)
            if hasattr(symbols, "GOMP_parallel"):
                return symbols
    return None


_RUNTIME = _find_runtime()
_IS_LLVM = hasattr(_RUNTIME, "kmp_set_blocktime")
#: The milliseconds for which LLVM's workers spin before they sleep.
_USUAL_BLOCKTIME = _RUNTIME.kmp_get_blocktime() if _IS_LLVM else 0
_OMP_PAUSE_SOFT = 1
#: Seconds between looks at the load: several of the scheduler's time slices.
_INTERVAL = 0.1
#: The share of its time that a thread may wait for a core. It is a few hundredths on an idle
#: machine, and about a quarter beside one busy process.
_MOST_WAITING = 0.1


def _end_workers() -> None:
    """End this thread's workers, if that is needed and possible. The next operation starts more."""
    if not _IS_LLVM and hasattr(_RUNTIME, "omp_pause_resource_all"):
        _RUNTIME.omp_pause_resource_all(_OMP_PAUSE_SOFT)


def _start_spare_workers(team: int) -> None:
    """Give GNU OpenMP more threads than there are cores, along with a team of this size."""
    spare_workers = max(_RUNTIME.omp_get_num_procs() - team, 0) + 1
    does_nothing = _RUNTIME.omp_get_thread_num
    _RUNTIME.GOMP_parallel(does_nothing, None, 1 + spare_workers, 0)


def _seconds_waited() -> dict[str, float]:
    """Return how long each thread of the process has been ready to run but without a core."""
    waited = {}
    for thread in Path("/proc/self/task").glob("*"):
        with suppress(OSError):  # The thread has ended, or the kernel keeps no such figures.
            _, nanoseconds, _ = (thread / "schedstat").read_bytes().split()
            waited[thread.name] = int(nanoseconds) / 1e9
    return waited


class _SpinControl:
    """Makes idle workers sleep, in place of spinning, for as long as cores are short.

    Sleeping halves a small network's speed on an idle machine, so it cannot be the rule. Using
    fewer threads would change the order of sums, and a seed would no longer fix the model.

    LLVM's runtime can be told when to sleep. GNU's reads its policy once, as it loads, but all but
    stops spinning while it has more threads than there are cores. So a spare team that does
    nothing serves as the switch.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._looked_at = -_INTERVAL
        self._waited: dict[str, float] = {}
        self._holder: threading.Thread | None = None
        self._released = threading.Event()

    @property
    def is_holding(self) -> bool:
        return self._holder is not None and self._holder.is_alive()

    def adapt(self) -> None:
        if time.monotonic() < self._looked_at + _INTERVAL:
            return
        team = torch.get_num_threads()
        with self._lock:
            if team > 1 and not self.is_holding and self._cores_are_short():
                self._released.clear()
                self._holder = threading.Thread(target=self._hold, args=(team,), daemon=True)
                self._holder.start()

    def release(self) -> None:
        with self._lock:
            self._released.set()
            if self._holder is not None:
                self._holder.join()

    def _cores_are_short(self) -> bool:
        """Return whether any thread has waited long for a core since the last look."""
        now = time.monotonic()
        waited = _seconds_waited()
        waits = (seconds - self._waited.get(name, seconds) for name, seconds in waited.items())
        are_short = max(waits, default=0) > _MOST_WAITING * (now - self._looked_at)
        self._looked_at = now
        self._waited = waited
        return are_short

    def _hold(self, team: int) -> None:
        if not _IS_LLVM:
            _start_spare_workers(team)
        while not self._released.wait(_INTERVAL) and self._cores_are_short():
            pass
        _end_workers()


class _ThreadCounts:
    """PyTorch keeps a count for each thread, but a new thread starts from the last one that any
    thread set. This keeps the count that one call asks for from reaching another."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        #: For each call that is under way, the count that it set and the one that it found.
        self._calls: list[tuple[int, int]] = []
        self._thread = threading.local()

    @contextmanager
    def using(self, count: int | None) -> Iterator[None]:
        with self._lock:
            usual = torch.get_num_threads()
            if not hasattr(self._thread, "is_known"):  # It may have started from a call's count.
                usual = next((found for asked, found in self._calls if asked == usual), usual)
                self._thread.is_known = True
            call = count or usual, usual
            self._calls.append(call)
            _set_count(count or usual)
        try:
            yield
        finally:
            with self._lock:
                _set_count(usual)
                self._calls.remove(call)


def _set_count(count: int) -> None:
    if count != torch.get_num_threads() and not _workers_are_lost:
        torch.set_num_threads(count)


_spin_control = _SpinControl()
_counts = _ThreadCounts()
_workers_are_lost = False


@contextmanager
def team_of(count: int | None) -> Iterator[None]:
    """Run PyTorch on this many threads, or with None on its own usual number."""
    with _counts.using(count):
        adapt_to_load()
        try:
            yield
        finally:
            if _IS_LLVM:
                _RUNTIME.kmp_set_blocktime(_USUAL_BLOCKTIME)


def adapt_to_load() -> None:
    """Stop idle threads from spinning if cores are short. It is cheap enough for every step."""
    if _RUNTIME is not None:
        _spin_control.adapt()
    if _IS_LLVM:
        _RUNTIME.kmp_set_blocktime(0 if _spin_control.is_holding else _USUAL_BLOCKTIME)


def _before_fork() -> None:
    _spin_control.release()
    _end_workers()


def _in_forked_child() -> None:
    global _counts, _spin_control, _workers_are_lost
    # A thread that the child does not have may have held their locks.
    _spin_control = _SpinControl()
    _counts = _ThreadCounts()
    # A runtime from before OpenMP 5 cannot end its workers, so the child must do without any.
    if not hasattr(_RUNTIME, "omp_pause_resource_all"):
        torch.set_num_threads(1)
        _workers_are_lost = True


if sys.platform == "linux":
    os.register_at_fork(before=_before_fork, after_in_child=_in_forked_child)
