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
from typing import Any, NamedTuple

import torch

from zengo.base.parallel import thread_count
from zengo.nn.runtime.devices import memory_errors


def _find_runtime() -> Any:
    """Return the OpenMP runtime that PyTorch is bound to on Linux, or None if there is none.

    It looks as the linker does: among the process's global symbols, and then among PyTorch's own
    libraries.
    """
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
_DEFAULT_BLOCKTIME = _RUNTIME.kmp_get_blocktime() if _IS_LLVM else 0
#: OpenMP's code for ending the workers while keeping every setting.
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


def _start_spare_workers(team_size: int) -> None:
    """Give GNU OpenMP more threads than there are cores, along with a team of this size."""
    spare_workers = max(_RUNTIME.omp_get_num_procs() - team_size, 0) + 1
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
        #: The thread that keeps the workers asleep, and watches for the load to end.
        self._holder: threading.Thread | None = None
        self._released = threading.Event()

    @property
    def is_holding(self) -> bool:
        """Whether idle workers are being made to sleep."""
        return self._holder is not None and self._holder.is_alive()

    def adapt(self) -> None:
        """Look at the load if it is time to, and make the workers sleep if cores are short."""
        if time.monotonic() < self._looked_at + _INTERVAL:
            return
        team_size = torch.get_num_threads()
        with self._lock:
            if team_size > 1 and not self.is_holding and self._cores_are_short():
                self._released.clear()
                self._holder = threading.Thread(target=self._hold, args=(team_size,), daemon=True)
                self._holder.start()

    def release(self) -> None:
        """Let the workers spin again, and wait until the holding thread has ended."""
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

    def _hold(self, team_size: int) -> None:
        """Keep the workers asleep until there are cores enough, or until `release` is called."""
        if not _IS_LLVM:
            _start_spare_workers(team_size)
        while not self._released.wait(_INTERVAL) and self._cores_are_short():
            pass
        _end_workers()


class _CountChange(NamedTuple):
    """The number of threads that a call has set, and the number that it will put back."""

    during: int
    before: int


class _ThreadCounts:
    """Keeps the number of threads that one call asks for from reaching another thread's calls.

    PyTorch keeps a count for each thread, but a new thread starts from the last one that any
    thread set.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        #: One for each call that is under way.
        self._changes: list[_CountChange] = []
        self._thread = _ThreadState()

    @contextmanager
    def using(self, count: int | None) -> Iterator[None]:
        """Set this thread's count within the context. None stands for its default count."""
        with self._lock:
            default = self._default_count()
            change = _CountChange(during=count or default, before=default)
            self._changes.append(change)
            _set_count(change.during)
        try:
            yield
        finally:
            with self._lock:
                _set_count(change.before)
                self._changes.remove(change)

    def _default_count(self) -> int:
        """Return the count that this thread would have if no other call were under way."""
        count = torch.get_num_threads()
        if self._thread.is_new:
            self._thread.is_new = False
            for change in self._changes:
                if change.during == count:  # This thread started from that call's count.
                    return change.before
        return count


class _ThreadState(threading.local):
    """What each thread knows of itself."""

    #: Whether it has yet to run a network.
    is_new = True


def _set_count(count: int) -> None:
    if count != torch.get_num_threads() and not _workers_are_lost:
        torch.set_num_threads(count)


_spin_control = _SpinControl()
_counts = _ThreadCounts()
#: Whether this is a forked child whose pool has no workers, and which must stay on one thread.
_workers_are_lost = False


@contextmanager
def threads(n_jobs: int | None) -> Iterator[None]:
    """Run a network on `n_jobs` threads, or with None on PyTorch's default number of them.

    Running out of memory within this context is a `MemoryError`.
    """
    count = None if n_jobs is None else thread_count(n_jobs)
    with _counts.using(count), memory_errors():
        adapt_to_load()
        try:
            yield
        finally:
            if _IS_LLVM:
                _RUNTIME.kmp_set_blocktime(_DEFAULT_BLOCKTIME)


def adapt_to_load() -> None:
    """Stop idle threads from spinning if cores are short. It is cheap enough for every step."""
    if _RUNTIME is not None:
        _spin_control.adapt()
    if _IS_LLVM:
        _RUNTIME.kmp_set_blocktime(0 if _spin_control.is_holding else _DEFAULT_BLOCKTIME)


def _before_fork() -> None:
    """End the workers, so that the child inherits no pool without them."""
    _spin_control.release()
    _end_workers()


def _in_forked_child() -> None:
    """Start the child afresh, with no state that its parent's other threads were using."""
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
