"""Shards: ranges of a corpus's sentences, for threads or for the workers of a cluster."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from zengo.base.parallel import Workers
from zengo.corpus.table import Table

if TYPE_CHECKING:
    from zengo.corpus.loading.remote import RemoteTable

#: A table, or a function with which a worker reads it from the corpus's files.
Shard = Table | Callable[[], Table]


def shards_of(
    corpus: "Table | RemoteTable", ranges: list[tuple[int, int]], workers: Workers
) -> Iterator[Shard]:
    """Yield a shard for each range of sentences, which is a copy only if it has to be sent."""
    if isinstance(corpus, Table) and not workers.remote:
        return (corpus.take_range(first, last) for first, last in ranges)
    return (corpus.portable(first, last) for first, last in ranges)


def load_shard(shard: Shard) -> Table:
    """Return a shard's table, reading it now if it is still in the files."""
    return shard if isinstance(shard, Table) else shard()
