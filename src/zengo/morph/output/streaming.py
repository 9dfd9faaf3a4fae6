"""Analysing files line by line, as `zengo analyze` does."""

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.parallel import Pause, Workers
from zengo.base.strings import Strings, as_bytes
from zengo.base.writing import FilePath
from zengo.corpus.io.destinations import Destination, opened_destination
from zengo.corpus.io.files import Encoding, files_of
from zengo.corpus.io.live_source import LiveSource
from zengo.corpus.io.source import Chunk, Source
from zengo.morph.output.columns import utf8
from zengo.morph.output.formatters import LineFormatter

if TYPE_CHECKING:
    from zengo.corpus.loading.remote import RemoteChunk

#: A function that takes the name of a stage and the fraction of it that is done, if that is known.
_Progress = Callable[[str, float | None], None]

_STAGE = "analysing"
_CHUNK_CHARACTERS = 160_000  # It is about half a megabyte of Japanese.
_LONGEST_DRAWN_LINE = 1000


def analysed_chunks(
    paths: list[FilePath],
    encoding: Encoding,
    formatter: LineFormatter,
    workers: Workers,
    progress: _Progress,
) -> Iterator[list[Array]]:
    """Yield the output for each chunk of the files, in order and as soon as it is ready."""
    chunks: Iterable[Chunk | Pause | RemoteChunk]
    if workers.remote:
        chunks = _remote_chunks(paths, encoding, workers, progress)
    else:
        chunks = _local_chunks(paths, encoding, progress)
    yield from workers.map_shards(_formatted_chunk, chunks, formatter)
    progress(_STAGE, 1.0)


def line_to_draw(paths: list[FilePath], encoding: Encoding) -> str:
    """Return the only line of the input, which must be short enough to draw."""
    if len(paths) == 1:
        with Source(paths[0], encoding) as source:
            text = source.head().text.strip("\n")
        if "\n" not in text and len(text) <= _LONGEST_DRAWN_LINE:
            return text
    raise InputError(f"--svg draws one line, of at most {_LONGEST_DRAWN_LINE:,} characters")


def write_text(text: str, output: Destination, inputs: list[FilePath]) -> None:
    """Write one text, as `write_chunks` would."""
    write_chunks([[utf8(text)]], output, inputs)


def write_chunks(
    chunks: Iterable[list[Array]], output: Destination, inputs: list[FilePath]
) -> None:
    """Write chunks of UTF-8 to a file, a stream or standard output, flushing after each."""
    with opened_destination(output, inputs) as stream:
        for blocks in chunks:
            stream.writelines(block.data for block in blocks)
            stream.flush()


def _local_chunks(
    paths: list[FilePath], encoding: Encoding, progress: _Progress
) -> Iterator[Chunk | Pause]:
    files = [file for path in paths for file in files_of(path)]
    for files_done, file in enumerate(files):
        with LiveSource(file, encoding, _CHUNK_CHARACTERS) as source:
            for chunk in source.arrivals():
                yield chunk
                fraction = source.fraction_read()
                progress(_STAGE, None if fraction is None else (files_done + fraction) / len(files))


def _remote_chunks(
    paths: list[FilePath], encoding: Encoding, workers: Workers, progress: _Progress
) -> Iterator["RemoteChunk"]:
    from zengo.corpus.loading.remote import remote_line_chunks

    chunks = remote_line_chunks(paths, encoding, workers)
    for chunks_done, chunk in enumerate(chunks):
        progress(_STAGE, chunks_done / len(chunks))
        yield chunk


def _formatted_chunk(shard: "Chunk | RemoteChunk", formatter: LineFormatter) -> list[Array]:
    chunk = shard if isinstance(shard, Chunk) else shard.read()
    data = as_bytes(chunk.data)
    ends = np.flatnonzero(data == ord("\n"))
    starts = np.append(0, ends[:-1] + 1)
    return formatter.format(Strings(data, starts, ends))
