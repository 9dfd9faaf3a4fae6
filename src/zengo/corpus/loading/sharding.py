"""Shards: ranges of a corpus's sentences, for threads or for the workers of a cluster."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from zengo.base.parallel import Workers
from zengo.corpus.table import Table

if TYPE_CHECKING:
    from zengo.corpus.loading.remote import RemoteTable

T = TypeVar("T")
#: A table, or a function with which a worker reads it from the corpus's files.
Shard = Table | Callable[[], Table]


def shards_of(
    corpus: "Table | RemoteTable", ranges: list[tuple[int, int]], workers: Workers
) -> Iterator[Shard]:
    """Yield a shard for each range of sentences, which is a copy only if it has to be sent."""
    if isinstance(corpus, Table) and not workers.remote:
        return (corpus.take_range(first, last) for first, last in ranges)
    return (corpus.portable(first, last) for first, last in ranges)


def over_tables(
    corpus: "Table | RemoteTable", function: Callable[..., T], *shared: Any
) -> Iterable[T]:
    """Return `function(table, *shared)` for each whole table that a corpus is made of."""
    if isinstance(corpus, Table):
        return [function(corpus, *shared)]
    return corpus.over(function, *shared)


def load_shard(shard: Shard) -> Table:
    """Return a shard's table, reading it now if it is still in the files."""
    return shard if isinstance(shard, Table) else shard()
