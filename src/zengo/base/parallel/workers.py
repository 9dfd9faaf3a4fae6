"""Run a function over shards of the data, side by side, and collect or add the results.

A shard is a range of whole sequences. Shards are cut by the size of the data alone and their
results are added in order, so the answer is the same to the last bit for any number of threads.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError

Shard = TypeVar("Shard")
Result = TypeVar("Result")

#: With two, a thread finds its next shard waiting, and few results are held in memory.
_PENDING_SHARDS_PER_THREAD = 2


class Pause:
    """Among shards, a sign that the next may be long in coming, as it may from a pipe."""


PAUSE = Pause()


def shard_ranges(bounds: Array, size: int) -> list[tuple[int, int]]:
    """Return ranges of whole sequences, as (first, last + 1), of up to about `size` elements."""
    sequence_count = len(bounds) - 1
    element_count = int(bounds[-1])
    if element_count <= size:
        return [(0, sequence_count)]
    # A power of two divides evenly among the usual numbers of cores.
    shard_count = 1 << ((element_count - 1) // size).bit_length()
    cuts = np.searchsorted(bounds, np.arange(1, shard_count) * (element_count / shard_count))
    return list(pairwise(sorted({0, sequence_count, *cuts.tolist()})))


def thread_count(n_jobs: int | None) -> int:
    """Return the number of threads: None and -1 mean every core, -2 all but one, and so on."""
    if n_jobs is None:
        return _core_count()
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")
    return n_jobs if n_jobs > 0 else max(1, _core_count() + 1 + n_jobs)


def _core_count() -> int:
    if hasattr(os, "sched_getaffinity"):  # Only Linux says which cores this process may use.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def shard_arguments(shard: Any) -> tuple[Any, ...]:
    """Return the arguments that a shard stands for: a plain tuple is several, anything else one."""
    return shard if type(shard) is tuple else (shard,)


class Workers:
    """Threads that start when first needed and end with the `with` block, so forking is safe.

    `stream`, `map` and `sum` always run in this process. `map_shards`, `persist` and `accumulate`
    run on Dask's workers in the subclass `Cluster`, so all that they are given must pickle.
    """

    #: Whether shards go to other processes.
    remote = False

    def __init__(self, n_jobs: int | None = None) -> None:
        self.count = thread_count(n_jobs)
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: object = None, *_: object) -> None:
        if self._pool is not None:
            # A running shard cannot be stopped, and whoever interrupts does not want its result.
            self._pool.shutdown(wait=exception_type is not KeyboardInterrupt, cancel_futures=True)
            self._pool = None

    def stream(
        self, function: Callable[[Shard], Result], shards: Iterable[Shard | Pause]
    ) -> Iterator[Result]:
        """Yield the results in order, with only a few shards in memory at a time.

        At a `PAUSE`, every result so far is yielded before another shard is asked for.
        """
        if self.count == 1 or (isinstance(shards, list) and len(shards) == 1):
            yield from (function(shard) for shard in shards if not isinstance(shard, Pause))
            return
        self._pool = self._pool or ThreadPoolExecutor(self.count)
        pending: deque[Future[Result]] = deque()
        for shard in shards:
            if isinstance(shard, Pause):
                most_pending = 0
            else:
                most_pending = _PENDING_SHARDS_PER_THREAD * self.count
                pending.append(self._pool.submit(function, shard))
            while len(pending) > most_pending or (pending and pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def map(self, function: Callable[[Shard], Result], shards: Iterable[Shard]) -> list[Result]:
        """Return the function's result for each shard, in order."""
        return list(self.stream(function, shards))

    def sum(self, function: Callable[[Shard], Any], shards: Iterable[Shard]) -> Any:
        """Return the sum of the function's results, added in order."""
        return sum(self.stream(function, shards))

    def map_shards(
        self, function: Callable[..., Result], shards: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        """Yield `function(*shard_arguments(shard), *shared)` for each shard, in order."""
        return self.stream(lambda shard: function(*shard_arguments(shard), *shared), shards)

    def persist(self, function: Callable[..., Any], shards: list[Any], *shared: Any) -> list[Any]:
        """Do as `map_shards`, but leave the results with the workers, to be used as shards later.

        The list of shards may be emptied on the way, which frees what only it holds.
        """
        popped = (shards.pop(0) for _ in range(len(shards)))
        if len(shards) > 1:
            return list(self.map_shards(function, popped, *shared))
        return list(self.map_shards(function, list(popped), *shared))  # This starts no thread.

    def accumulate(
        self,
        function: Callable[..., Any],
        add: Callable[..., None],
        sums: tuple[Array, ...],
        shards: list[Any],
        *shared: Any,
    ) -> None:
        """Call `add(shard, result, *sums)` with each result of `map_shards`, in order.

        The shards must come from `persist`, and the sums must start as zeros.
        """
        results = self.map_shards(function, shards, *shared)
        for shard, result in zip(shards, results, strict=True):
            add(shard, result, *sums)
