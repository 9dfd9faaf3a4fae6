"""Run a function over shards, side by side, and collect or add the results.

Shards are cut by the size of the data alone and their results are added in order, so the answer
is the same to the last bit whatever the number of threads.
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


class Pause:
    """Among shards, a sign that the next may be long in coming."""


PAUSE = Pause()


def cut(bounds: Array, size: int) -> list[tuple[int, int]]:
    """Runs of whole pieces, as (first, last + 1), with about `size` elements in each."""
    count, total = len(bounds) - 1, int(bounds[-1])
    if total <= size:
        return [(0, count)]
    # A power of two divides evenly among the usual numbers of cores.
    shards = 1 << ((total - 1) // size).bit_length()
    cuts = np.searchsorted(bounds, np.arange(1, shards) * (total / shards))
    return list(pairwise(sorted({0, count, *cuts.tolist()})))


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core, -2 all but one, and so on."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a whole number other than 0, not {n_jobs!r}")
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (cores or 1) + 1 + (n_jobs or -1))


def workers_for(client: Any, n_jobs: int | None) -> "Workers":
    """Those of a Dask client, or with None this machine's threads."""
    if client is None:
        return Workers(n_jobs)
    from zengo.base.cluster import Cluster

    return Cluster(client, n_jobs)


class Workers:
    """Threads that start when first needed and end with the `with` block, so forking is safe."""

    remote = False

    def __init__(self, n_jobs: int | None = None) -> None:
        self.count = thread_count(n_jobs)
        self._pool: ThreadPoolExecutor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)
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
                most_pending = 2 * self.count
                pending.append(self._pool.submit(function, shard))
            while len(pending) > most_pending or (pending and pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def map(self, function: Callable[[Shard], Result], shards: Iterable[Shard]) -> list[Result]:
        return list(self.stream(function, shards))

    def over(
        self, function: Callable[..., Result], shards: Iterable[Any], *shared: Any
    ) -> Iterator[Result]:
        """`function(shard, *shared)` for each, in order; a plain tuple is several arguments. A
        `Cluster` runs this and `keep` on its workers, so all that they are given must pickle."""
        return self.stream(lambda x: function(*(x if type(x) is tuple else (x,)), *shared), shards)

    def keep(self, function: Callable[..., Any], shards: list[Any], *shared: Any) -> list[Any]:
        """As `over`, but the results stay with the workers, to be passed as shards later. The
        list is emptied as it goes, which frees what only it holds."""
        popped = (shards.pop(0) for _ in range(len(shards)))
        return list(self.over(function, popped if len(shards) > 1 else list(popped), *shared))

    def add_up(
        self,
        function: Callable[..., Any],
        add: Callable[..., None],
        sums: tuple[Array, ...],
        shards: list[Any],
        *shared: Any,
    ) -> None:
        """For shards that `keep` gave: `add(shard, result, *sums)` with each result of `over`, in
        order. The sums must start as zeros."""
        for shard, result in zip(shards, self.over(function, shards, *shared), strict=True):
            add(shard, result, *sums)

    def sum(self, function: Callable[[Shard], Any], shards: Iterable[Shard]) -> Any:
        return sum(self.stream(function, shards))
