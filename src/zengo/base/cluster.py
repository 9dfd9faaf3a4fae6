"""`Cluster`: the workers of a Dask client, behind the same two methods as threads."""

import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from zengo.base.errors import InputError
from zengo.base.shards import Workers

_TASKS_AHEAD = 16  # For each thread of the cluster, which bounds the results that wait in memory.


class Cluster(Workers):
    """Shard i prefers worker i modulo their number, so it stays in one place from step to step.
    Everything on a worker comes from a task, so Dask can make again whatever a worker takes down
    with it. `map`, `stream` and `sum` still use this machine's threads."""

    remote = True

    def __init__(self, client: Any, n_jobs: int | None = None) -> None:
        super().__init__(n_jobs)
        self._client = client

    def keep(self, function: Callable[..., Any], shards: list[Any], *shared: Any) -> list[Any]:
        return list(self._submitted(_kept, function, shards, shared))

    def over(
        self, function: Callable[..., Any], shards: Iterable[Any], *shared: Any
    ) -> Iterator[Any]:
        pending, ahead = deque[Any](), _TASKS_AHEAD * sum(self._client.nthreads().values())
        for future in self._submitted(_call, function, shards, shared):
            pending.append(future)
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def _submitted(
        self,
        run: Callable[..., Any],
        function: Callable[..., Any],
        shards: Iterable[Any],
        shared: tuple[Any, ...],
    ) -> Iterator[Any]:
        from distributed import Future

        if not (addresses := sorted(self._client.nthreads())):
            raise InputError("the cluster has no workers")
        name = f"zengo-{getattr(function, '__name__', 'shard').strip('_')}"
        common = self._submit("zengo-shared", None, _as_given, _Held(shared))
        for number, shard in enumerate(shards):
            # Dask would look for tasks inside any other tuple, list or dict.
            parts = shard if type(shard) is tuple else (shard,)
            held = [part if isinstance(part, Future) else _Held(part) for part in parts]
            yield self._submit(
                name, addresses[number % len(addresses)], run, function, common, *held
            )

    def _submit(self, name: str, worker: str | None, *call: Any) -> Any:
        place = {} if worker is None else {"workers": [worker], "allow_other_workers": True}
        with warnings.catch_warnings():
            # Its advice is to scatter large arguments, but scattered data dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, key=f"{name}-{uuid.uuid4().hex}", **place)


class _Held:
    """A value that Dask leaves alone, and whose true size it weighs before moving it."""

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


def _call(function: Callable[..., Any], shared: _Held, *parts: _Held) -> Any:
    return function(*(part.value for part in parts), *shared.value)


def _kept(function: Callable[..., Any], shared: _Held, *parts: _Held) -> _Held:
    return _Held(_call(function, shared, *parts))
