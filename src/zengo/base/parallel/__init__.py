"""Work on shards of the data, on this machine's threads or on a Dask cluster."""

from typing import Any

from zengo.base.parallel.workers import PAUSE, Pause, Workers, shard_ranges, thread_count

__all__ = ["PAUSE", "Pause", "Workers", "shard_ranges", "thread_count", "workers_for"]


def workers_for(client: Any, n_jobs: int | None) -> Workers:
    """Return the workers of a Dask client or, for None, this machine's threads."""
    if client is None:
        return Workers(n_jobs)
    from zengo.base.parallel.cluster import Cluster  # Dask is optional, and slow to import.

    return Cluster(client, n_jobs)
