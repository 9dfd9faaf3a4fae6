"""Reading several of CRFsuite's data files as one corpus, in this process or on a cluster."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from zengo.base.parallel import workers_for
from zengo.base.sequences import bounds_in
from zengo.base.writing import FilePath
from zengo.corpus.formats import format_of
from zengo.corpus.formats.crfsuite import (
    Crfsuite,
    Sequences,
    crfsuite_chunks,
    joined_sequences,
    parse_crfsuite,
)
from zengo.corpus.io.files import Encoding, files_of
from zengo.corpus.io.source import Source, after_last_blank_line
from zengo.corpus.loading.opening import corpus_name
from zengo.corpus.loading.summary import ReadSummary
from zengo.corpus.options import CorpusOptions
from zengo.corpus.read_options import ReadOptions

if TYPE_CHECKING:
    from zengo.corpus.loading.remote import RemoteChunk

#: On a cluster, even a small file is cut into about so many shards, to keep several workers busy.
_FEWEST_SHARDS = 4
#: A worker holds a whole shard as Python objects, so this bounds its memory.
_MOST_CHUNKS_IN_A_SHARD = 16


def holds_features(paths: list[FilePath], options: CorpusOptions, encoding: Encoding) -> bool:
    """Tell whether a corpus is in CRFsuite's format.

    Standard input and pipes cannot be read twice, so they are only if the options say so.
    """
    if options.format != "auto":
        return options.format == Crfsuite.name
    files = _files_in(paths)
    if not files or not os.path.isfile(files[0]):
        return False
    with Source(files[0], encoding) as source:
        return format_of(source.head(), ReadOptions(**options.values())) is Crfsuite


def read(paths: list[FilePath], encoding: Encoding) -> Sequences:
    """Return all the sequences in these files and folders."""
    return joined_sequences(read_chunks(paths, encoding))


def read_chunks(paths: list[FilePath], encoding: Encoding) -> Iterator[Sequences]:
    """Yield the sequences a chunk at a time, and at the end log what was read."""
    summary = ReadSummary(corpus_name(paths), {"CRFsuite's features, labels in column 1": None})
    for file in _files_in(paths):
        for chunk in crfsuite_chunks(file, encoding):
            summary.add_bounds(bounds_in(chunk.y))
            yield chunk
    summary.announce()


def remote_loaders(
    paths: list[FilePath], encoding: Encoding, client: Any
) -> list[Callable[[], tuple[list[Any], ...]]]:
    """Return a function for each shard of the files, which a worker calls to read that shard."""
    from zengo.corpus.loading.remote import remote_line_chunks

    with workers_for(client, 1) as workers:
        chunks = remote_line_chunks(paths, encoding, workers, after_last_blank_line)
    size = min(len(chunks) // _FEWEST_SHARDS + 1, _MOST_CHUNKS_IN_A_SHARD)
    shards = [chunks[start : start + size] for start in range(0, len(chunks), size)]
    return [partial(_read_shard, shard) for shard in shards]


def _read_shard(chunks: "list[RemoteChunk]") -> tuple[list[Any], ...]:
    return tuple(joined_sequences(parse_crfsuite(chunk.read()) for chunk in chunks))


def _files_in(paths: list[FilePath]) -> list[FilePath]:
    return [file for path in paths for file in files_of(path)]
