"""Runs of a corpus's sentences, for threads or for the workers of a cluster."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from zengo.base.shards import Workers
from zengo.corpus.table import Table

if TYPE_CHECKING:
    from zengo.corpus.loading.remote import RemoteTable


def shards_of(
    corpus: "Table | RemoteTable", runs: list[tuple[int, int]], workers: Workers
) -> Iterator[object]:
    """Each run of sentences, as `loaded` takes it."""
    if isinstance(corpus, Table) and not workers.remote:
        return (corpus.part(*run) for run in runs)
    return (corpus.portable(*run) for run in runs)


def load_shard(shard: Table | Callable[[], Table]) -> Table:
    return shard if isinstance(shard, Table) else shard()
