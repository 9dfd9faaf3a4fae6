"""`Cluster`: the workers of a Dask client, behind the same methods as threads."""

import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import cycle, groupby
from operator import itemgetter
from typing import Any, cast

import numpy as np
from distributed import Future

from zengo.base.arrays import Array
from zengo.base.cluster_watch import Watch
from zengo.base.shards import Workers

_TASKS_AHEAD = 16  # For each thread of the cluster, which bounds the results that wait in memory.


class Cluster(Workers):
    """Each worker keeps a run of neighbouring shards, which stay in place from step to step.
    Everything on a worker comes from a task, so Dask can make again whatever a worker takes down
    with it. `map`, `stream` and `sum` still use this machine's threads."""

    remote = True

    def __init__(self, client: Any, n_jobs: int | None = None) -> None:
        super().__init__(n_jobs)
        self._watch = Watch(client)

    def keep(self, function: Callable[..., Any], shards: list[Any], *shared: Any) -> list[Any]:
        return list(self._submitted(function, shards, shared, True))

    def over(
        self, function: Callable[..., Any], shards: Iterable[Any], *shared: Any
    ) -> Iterator[Any]:
        pending = deque[Any]()
        ahead = self._tasks_ahead()
        kept = isinstance(shards, list) and any(isinstance(x, Future) for x in shards)
        for future in self._submitted(function, shards, shared, kept):
            pending.append(future)
            if len(pending) > ahead:
                if not pending[0].done():  # There is time to see whether the cluster has grown.
                    ahead = self._tasks_ahead()
                yield self._watch.result(pending.popleft()).value
        while pending:
            yield self._watch.result(pending.popleft()).value

    def add_up(
        self,
        function: Callable[..., Any],
        add: Callable[..., None],
        sums: tuple[Array, ...],
        shards: list[Any],
        *shared: Any,
    ) -> None:
        """The sums go from worker to worker, so they are added in one machine's order, and no
        shard's own result crosses the network."""
        results = self._submitted(function, shards, shared, True)
        running = _Held([(each.shape, each.dtype) for each in sums])
        placed = zip(self._homes(shards, True), shards, results, strict=True)
        for number, (home, run) in enumerate(groupby([*placed], itemgetter(0))):
            parts = [part for _, *pair in run for part in pair]
            running = self._submit("zengo-sum", home, _added, add, not number, running, *parts)
        for each, found in zip(sums, self._watch.result(running).value, strict=True):
            each[...] = found

    def _tasks_ahead(self) -> int:
        return _TASKS_AHEAD * max(sum(self._watch.threads().values()), 1)

    def _homes(self, shards: Iterable[Any], in_runs: bool) -> Iterable[str | None]:
        """Return each shard's worker. With none yet, tasks go out anyway, since an adaptive
        cluster starts workers only for tasks that are waiting."""
        addresses: list[str | None] = [*sorted(self._watch.threads())] or [None]
        if not in_runs:
            return cycle(addresses)
        count = len(cast(Sized, shards))
        return [addresses[n * len(addresses) // count] for n in range(count)]

    def _submitted(
        self,
        function: Callable[..., Any],
        shards: Iterable[Any],
        shared: tuple[Any, ...],
        in_runs: bool,
    ) -> Iterator[Any]:
        name = f"zengo-{getattr(function, '__name__', 'shard').strip('_')}"
        common = self._submit("zengo-shared", None, _as_given, _Held(shared))
        for shard, home in zip(shards, self._homes(shards, in_runs), strict=False):
            # Dask would look for tasks inside any other tuple, list or dict.
            parts = shard if type(shard) is tuple else (shard,)
            held = [part if isinstance(part, Future) else _Held(part) for part in parts]
            yield self._submit(name, home, _call, function, common, *held)

    def _submit(self, name: str, worker: str | None, *call: Any) -> Any:
        place = {} if worker is None else {"workers": [worker], "allow_other_workers": True}
        with warnings.catch_warnings():
            # Its advice is to scatter large arguments, but scattered data dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._watch.submit(*call, key=f"{name}-{uuid.uuid4().hex}", **place)


class _Held:
    """A value that Dask pickles whole and does not look into, though it knows its size."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __sizeof__(self) -> int:
        return _bytes_in(self.value, 6)


def _bytes_in(value: Any, depth: int) -> int:
    if isinstance(value, np.ndarray):
        return int(value.nbytes)
    parts = value if isinstance(value, tuple | list) else getattr(value, "__dict__", {}).values()
    sample = [*parts][:32] if depth else []
    return 64 + sum(_bytes_in(part, depth - 1) for part in sample) * len(parts) // max(
        len(sample), 1
    )


def _as_given(held: _Held) -> _Held:
    return held


def _added(add: Callable[..., None], first: bool, running: _Held, *parts: _Held) -> _Held:
    """The first is given shapes and types in place of sums. Dask may use an input again."""
    sums = [np.zeros(*each) if first else each.copy() for each in running.value]
    for shard, result in zip(parts[::2], parts[1::2], strict=True):
        add(shard.value, result.value, *sums)
    return _Held(sums)


def _call(function: Callable[..., Any], shared: _Held, *parts: _Held) -> _Held:
    return _Held(function(*(part.value for part in parts), *shared.value))
