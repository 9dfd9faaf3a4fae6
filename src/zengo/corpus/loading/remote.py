"""A corpus that stays in its files, for the workers of a cluster to read a chunk at a time."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeVar

import numpy as np

from zengo.base.arrays import Array, bounds_of, join_bounds, locate_all
from zengo.base.errors import InputError
from zengo.base.parallel import Workers
from zengo.base.writing import FilePath
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import STANDARD_STREAM, Encoding, files_of, portable_encoding
from zengo.corpus.io.source import Boundary, Chunk, ChunkPosition, Source, after_last_line
from zengo.corpus.loading.opening import corpus_name, open_each
from zengo.corpus.loading.summary import ReadSummary, require_tokens
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.tokenising.tabulating import Purpose, tabulate
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.spans.scheme_detection import SchemeEvidence

T = TypeVar("T")


class RemoteChunk(NamedTuple):
    """Where a chunk lies, which is all that is sent to the worker that reads it."""

    path: str
    encoding: Encoding
    #: None if its format opens its own files.
    position: ChunkPosition | None
    #: None if it is only wanted as lines.
    reader: Format | None = None

    @property
    def opens_file(self) -> bool:
        """Whether it is the first chunk of its file."""
        return self.position is None or self.position.chunk.opens_file

    def read(self) -> Chunk:
        """Open the file, and return the chunk."""
        if self.position is None:
            return Chunk.of("", self.path)
        with Source(self.path, self.encoding) as source:
            return source.chunk_at(self.position)

    def parse(self) -> ParsedChunk:
        """Read the chunk, and return what its format makes of it."""
        assert self.reader is not None
        return self.reader.parse(self.read())


def remote_line_chunks(
    paths: Sequence[FilePath],
    encoding: Encoding,
    workers: Workers,
    boundary: Boundary = after_last_line,
) -> list[RemoteChunk]:
    """Return the chunks of files that need no format. Workers look the files through."""
    files = list(chain.from_iterable(workers.map_shards(files_of, _absolute(paths))))
    chunk_lists = workers.map_shards(
        _find_line_chunks, files, portable_encoding(encoding), boundary
    )
    return list(chain.from_iterable(chunk_lists))


def remote_corpus_chunks(
    paths: Sequence[FilePath], options: ReadOptions, workers: Workers
) -> tuple[list[RemoteChunk], ReadSummary]:
    """Return the chunks of a corpus and the start of its summary. A worker looks it through."""
    options = replace(options, encoding=portable_encoding(options.encoding))
    [(chunks, summary)] = workers.map_shards(_find_corpus_chunks, [_absolute(paths)], options)
    summary.name = corpus_name(paths)
    return chunks, summary


class RemoteCorpus:
    """Does what `ParsedCorpus` does for training, on the workers that read the files."""

    was_split = False

    def __init__(self, paths: Sequence[FilePath], options: ReadOptions, workers: Workers) -> None:
        self._chunks, self.summary = remote_corpus_chunks(paths, options, workers)
        self._workers = workers
        self._is_labelled = bool(options.labelled)
        self._evidence = SchemeEvidence.empty()
        first_reader = self._chunks[0].reader if self._chunks else None
        self.layout = first_reader.layout if first_reader else ColumnLayout()

    def over(self, function: Callable[..., T], *shared: Any) -> Iterator[T]:
        """Yield `function(parsed, *shared)` for each chunk, which a worker parses anew."""
        return self._workers.map_shards(
            _call_on_parsed, self._chunks, self._is_labelled, function, *shared
        )

    def table(self, tokeniser: Tokeniser, purpose: Purpose) -> "RemoteTable":
        """Return the outline of the whole corpus as one table, which may not be empty."""
        outlines = list(self.over(_outline_of, tokeniser, purpose))
        for outline in outlines:
            self._evidence = self._evidence.plus(outline.evidence)
            self.summary.left_out += outline.left_out
            self.summary.lost_spans += outline.lost_spans
            self.summary.add_bounds(outline.bounds)
        require_tokens(self.summary)
        read_table = partial(_read_table, self._is_labelled, tokeniser, purpose)
        label_count = len(self._evidence.counts)
        return RemoteTable(self._chunks, outlines, label_count, read_table, self._workers)

    def announce(self, table: "RemoteTable", scheme: str, unlabelled: str | None) -> None:
        """Say what was read."""
        if self._is_labelled:
            self.summary.name_labels(self._evidence, scheme)
        self.summary.announce()


class _Outline(NamedTuple):
    """What a worker reports of one chunk's table, in place of the table itself."""

    bounds: Array
    #: The number of input columns, or 0 if there are no tokens to show it.
    width: int
    evidence: SchemeEvidence
    left_out: Counter[str]
    lost_spans: list[str]
    has_overlaps: bool


class RemoteTable:
    """Stands for a `Table` that only the workers read. It holds where each sentence starts."""

    def __init__(
        self,
        chunks: list[RemoteChunk],
        outlines: list[_Outline],
        label_count: int,
        read_table: Callable[[RemoteChunk], Table],
        workers: Workers,
    ) -> None:
        self._chunks = chunks
        self._read_table = read_table
        self._workers = workers
        #: Chunk c has the sentences `_chunk_bounds[c]:_chunk_bounds[c + 1]`.
        self._chunk_bounds = bounds_of([len(outline.bounds) - 1 for outline in outlines])
        self.bounds = join_bounds(outline.bounds for outline in outlines)
        self.tokens = int(self.bounds[-1])
        self.width = next(outline.width for outline in outlines if outline.width)
        self.label_count = label_count
        self.has_overlaps = any(outline.has_overlaps for outline in outlines)

    def over(self, function: Callable[..., T], *shared: Any) -> Iterator[T]:
        """Yield `function(table, *shared)` for each chunk's table, which a worker reads."""
        return self._workers.map_shards(
            _call_on_table, self._chunks, self._read_table, function, *shared
        )

    def relabelled(self, relabel: Callable[[Table], Table]) -> "RemoteTable":
        """Return the same sentences with the labels that a function gives each chunk's table."""
        table = copy(self)
        table._read_table = partial(_call_on_table, read_table=self._read_table, function=relabel)
        return table

    def portable(self, first: int, last: int) -> Callable[[], Table]:
        """Return a function with which a worker reads the sentences `first` to `last - 1`."""
        first_chunk, last_chunk = locate_all(self._chunk_bounds, np.array([first, last - 1]))
        chunks = self._chunks[first_chunk : last_chunk + 1]
        skipped = int(self._chunk_bounds[first_chunk])
        return partial(_read_shard, chunks, self._read_table, first - skipped, last - skipped)


def _absolute(paths: Sequence[FilePath]) -> list[str]:
    if STANDARD_STREAM in paths:
        raise InputError("workers cannot read standard input; name a file that they all can")
    return [os.path.abspath(path) for path in paths]


# The rest runs on the workers.


def _find_line_chunks(path: FilePath, encoding: Encoding, boundary: Boundary) -> list[RemoteChunk]:
    with Source(path, encoding) as source:
        positions = source.chunk_positions(boundary)
    return [RemoteChunk(os.fspath(path), encoding, position) for position in positions]


def _find_corpus_chunks(
    paths: list[str], options: ReadOptions
) -> tuple[list[RemoteChunk], ReadSummary]:
    chunks = []
    summary = ReadSummary("")
    for file in open_each(paths, options, summary):
        reader = file.reader
        whole_file = RemoteChunk(file.source.name, options.encoding, None, reader)
        if reader.opens_own_files:
            chunks.append(whole_file)
        else:
            positions = file.source.chunk_positions(file.boundary)
            chunks += [whole_file._replace(position=position) for position in positions]
    return chunks, summary


def _call_on_parsed(
    chunk: RemoteChunk, only_examples: bool, function: Callable[..., T], *shared: Any
) -> T:
    parsed = chunk.parse()
    return function(parsed.examples() if only_examples else parsed, *shared)


def _call_on_table(
    chunk: RemoteChunk,
    read_table: Callable[[RemoteChunk], Table],
    function: Callable[..., T],
    *shared: Any,
) -> T:
    return function(read_table(chunk), *shared)


def _outline_of(parsed: ParsedChunk, tokeniser: Tokeniser, purpose: Purpose) -> _Outline:
    tabulated = tabulate(parsed, tokeniser, purpose)
    table = tabulated.table
    return _Outline(
        bounds=table.bounds,
        width=table.width if table.tokens else 0,
        evidence=scheme_evidence(table, None),
        left_out=parsed.left_out,
        lost_spans=tabulated.lost_spans,
        has_overlaps=table.has_overlaps,
    )


def _read_table(
    only_examples: bool, tokeniser: Tokeniser, purpose: Purpose, chunk: RemoteChunk
) -> Table:
    return _call_on_parsed(chunk, only_examples, tabulate, tokeniser, purpose).table


def _read_shard(
    chunks: list[RemoteChunk], read_table: Callable[[RemoteChunk], Table], first: int, last: int
) -> Table:
    return Table.join([read_table(chunk) for chunk in chunks]).take_range(first, last)
