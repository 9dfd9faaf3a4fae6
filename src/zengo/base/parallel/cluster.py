"""`Cluster`: the workers of a Dask client, behind the same methods as threads."""

import uuid
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, groupby
from operator import itemgetter
from typing import Any

import numpy as np
from distributed import Future

from zengo.base.arrays import Array
from zengo.base.parallel.cluster_watch import WatchedClient
from zengo.base.parallel.workers import Workers, shard_arguments

#: Tasks submitted ahead for each thread of the cluster. It bounds the results that wait in memory.
_TASKS_AHEAD = 16
#: A value's size is estimated from this many elements of each container, down to this depth.
_SIZE_SAMPLE = 32
_SIZE_DEPTH = 6
_BYTES_PER_OBJECT = 64

#: A worker's address, or None to leave the choice to Dask.
Address = str | None


class Cluster(Workers):
    """Dask's workers, each of which keeps a range of neighbouring shards from step to step.

    Everything on a worker comes from a task, so Dask can make again whatever a worker takes down
    with it.
    """

    remote = True

    def __init__(self, client: Any, n_jobs: int | None = None) -> None:
        super().__init__(n_jobs)
        self._client = WatchedClient(client)

    def map_shards(
        self, function: Callable[..., Any], shards: Iterable[Any], *shared: Any
    ) -> Iterator[Any]:
        if isinstance(shards, list) and any(isinstance(shard, Future) for shard in shards):
            addresses: Iterable[Address] = self._addresses_in_ranges(len(shards))
        else:
            addresses = cycle(self._addresses())

        pending: deque[Future] = deque()
        most_pending = self._tasks_ahead()
        for future in self._submit_each(function, shards, addresses, shared):
            pending.append(future)
            if len(pending) > most_pending:
                if not pending[0].done():  # There is time to see whether the cluster has grown.
                    most_pending = self._tasks_ahead()
                yield self._client.result(pending.popleft()).value
        while pending:
            yield self._client.result(pending.popleft()).value

    def persist(self, function: Callable[..., Any], shards: list[Any], *shared: Any) -> list[Any]:
        addresses = self._addresses_in_ranges(len(shards))
        return list(self._submit_each(function, shards, addresses, shared))

    def accumulate(
        self,
        function: Callable[..., Any],
        add: Callable[..., None],
        sums: tuple[Array, ...],
        shards: list[Any],
        *shared: Any,
    ) -> None:
        # The sums go from worker to worker. So they are added in one machine's order, and no
        # shard's own result crosses the network.
        addresses = self._addresses_in_ranges(len(shards))
        results = list(self._submit_each(function, shards, addresses, shared))
        layouts = _Opaque([(total.shape, total.dtype) for total in sums])
        running = self._submit("zengo-zeros", addresses[0], _zeros, layouts)
        placed = zip(addresses, shards, results, strict=True)
        for address, group in groupby(placed, itemgetter(0)):
            pairs = [item for _, shard, result in group for item in (shard, result)]
            running = self._submit("zengo-sum", address, _added, add, running, *pairs)
        for total, value in zip(sums, self._client.result(running).value, strict=True):
            total[...] = value

    def _tasks_ahead(self) -> int:
        thread_count = sum(self._client.threads().values())
        return _TASKS_AHEAD * max(thread_count, 1)

    def _addresses(self) -> list[Address]:
        """Return the workers' addresses.

        With no worker yet, tasks go out anyway, since an adaptive cluster starts workers only for
        tasks that are waiting.
        """
        return [*sorted(self._client.threads())] or [None]

    def _addresses_in_ranges(self, shard_count: int) -> list[Address]:
        """Return a worker for each shard, so that each worker has a range of neighbours."""
        addresses = self._addresses()
        return [addresses[n * len(addresses) // shard_count] for n in range(shard_count)]

    def _submit_each(
        self,
        function: Callable[..., Any],
        shards: Iterable[Any],
        addresses: Iterable[Address],
        shared: tuple[Any, ...],
    ) -> Iterator[Future]:
        """Yield a future for each shard. What the shards share is sent only once."""
        name = f"zengo-{getattr(function, '__name__', 'shard').strip('_')}"
        shared_future = self._submit("zengo-shared", None, _identity, _Opaque(shared))
        for shard, address in zip(shards, addresses, strict=False):
            arguments = [
                argument if isinstance(argument, Future) else _Opaque(argument)
                for argument in shard_arguments(shard)
            ]
            yield self._submit(name, address, _call, function, shared_future, *arguments)

    def _submit(self, name: str, address: Address, *call: Any) -> Future:
        placement = {} if address is None else {"workers": [address], "allow_other_workers": True}
        with warnings.catch_warnings():
            # Its advice is to scatter large arguments, but scattered data dies with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*call, key=f"{name}-{uuid.uuid4().hex}", **placement)


class _Opaque:
    """A value that Dask pickles whole, where it would search a tuple, list or dict for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __sizeof__(self) -> int:
        # Dask moves a task to its largest input, so it needs to know the size.
        return _estimated_bytes(self.value, _SIZE_DEPTH)


def _estimated_bytes(value: Any, depth: int) -> int:
    if isinstance(value, np.ndarray):
        return int(value.nbytes)
    members = value if isinstance(value, tuple | list) else getattr(value, "__dict__", {}).values()
    if depth == 0 or not members:
        return _BYTES_PER_OBJECT
    sample = list(members)[:_SIZE_SAMPLE]
    sample_bytes = sum(_estimated_bytes(member, depth - 1) for member in sample)
    return _BYTES_PER_OBJECT + sample_bytes * len(members) // len(sample)


def _identity(value: _Opaque) -> _Opaque:
    return value


def _zeros(layouts: _Opaque) -> _Opaque:
    return _Opaque([np.zeros(shape, dtype) for shape, dtype in layouts.value])


def _added(add: Callable[..., None], running: _Opaque, *pairs: _Opaque) -> _Opaque:
    """Return the running sums with more added. `pairs` alternates shards and their results."""
    sums = [total.copy() for total in running.value]  # Dask may use an input again.
    for shard, result in zip(pairs[::2], pairs[1::2], strict=True):
        add(shard.value, result.value, *sums)
    return _Opaque(sums)


def _call(function: Callable[..., Any], shared: _Opaque, *arguments: _Opaque) -> _Opaque:
    return _Opaque(function(*(argument.value for argument in arguments), *shared.value))
