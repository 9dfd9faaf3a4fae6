"""A corpus that stays in its files, for workers to read in parts."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, join_bounds, locate_all
from zengo.base.errors import InputError
from zengo.base.modelfile import FilePath
from zengo.base.shards import Workers
from zengo.corpus.block import Block, Format, Request
from zengo.corpus.reading import choose_format, read_table
from zengo.corpus.source import CHUNK_SIZE, Chunk, Mark, Source, files_of
from zengo.corpus.table import Table


class Piece(NamedTuple):
    """A chunk, by where it lies."""

    path: str
    encoding: str
    mark: Mark
    reader: Format | None

    def chunk(self) -> Chunk:
        with Source(self.path, self.encoding, size=0) as source:
            return source.chunk_at(self.mark)

    def block(self) -> Block:
        assert self.reader is not None
        return self.reader.parse(self.chunk())

    def table(self) -> Table:
        return self.block().table


def pieces_of(
    path: FilePath,
    request: Request | None,
    encoding: str,
    workers: Workers,
    ends: Callable[[str], int] | None = None,
) -> list[Piece]:
    """With no request, the pieces have no reader, and `ends` says where one may end. Workers look
    the files through."""
    if path == "-":
        raise InputError("workers cannot read standard input; name a file that they all can")
    [files] = workers.over(files_of, [os.path.abspath(path)])
    return [x for each in workers.over(_marked, files, request, encoding, ends) for x in each]


def _marked(
    path: FilePath, request: Request | None, encoding: str, ends: Callable[[str], int] | None
) -> list[Piece]:
    with Source(path, encoding, size=request.chunk_size if request else CHUNK_SIZE) as source:
        reader = None if request is None else choose_format(source, request)
        marks = source.marks(reader.ends_sentence if reader else ends)
        return [Piece(os.fspath(path), encoding, mark, reader) for mark in marks]


class RemoteTable:
    """It holds only where each sentence starts, and the different labels."""

    def __init__(self, path: FilePath, request: Request, encoding: str, workers: Workers) -> None:
        self.pieces = pieces_of(path, request, encoding, workers)
        bounds, labels = [np.zeros(1, np.int64)], set[str]()
        self.width = 0
        for own, names, width in workers.over(_outline, self.pieces):
            bounds.append(own)
            labels, self.width = labels | names, self.width or width
        self.bounds, self.label_count = join_bounds(bounds), len(labels)
        self._firsts = bounds_of([len(x) - 1 for x in bounds[1:]])
        self.tokens = int(self.bounds[-1])
        if not self.tokens:
            raise InputError(f"{path}: the file has no tokens")

    def portable(self, first: int, last: int) -> Callable[[], Table]:
        opening, closing = locate_all(self._firsts, np.array([first, last - 1])).tolist()
        skipped = int(self._firsts[opening])
        return partial(
            _sentences, self.pieces[opening : closing + 1], first - skipped, last - skipped
        )


def _outline(piece: Piece) -> tuple[Array, set[str], int]:
    table = piece.table()
    return (
        table.bounds,
        set(table.labels.distinct()[0].tolist() if table.labels else ()),
        table.width * bool(table.tokens),
    )


def _sentences(pieces: list[Piece], first: int, last: int) -> Table:
    return Table.join([piece.table() for piece in pieces]).part(first, last)


def read_corpus(
    path: FilePath, request: Request, encoding: str, workers: Workers
) -> tuple[Table | RemoteTable, Format | None]:
    """Whole, unless the workers are elsewhere."""
    if not workers.remote:
        return read_table(path, request, encoding)
    table = RemoteTable(path, request, encoding, workers)
    return table, table.pieces[0].reader


def shards_of(
    corpus: Table | RemoteTable, runs: list[tuple[int, int]], workers: Workers
) -> Iterator[object]:
    """Each run of sentences, as `loaded` takes it."""
    if isinstance(corpus, Table) and not workers.remote:
        return (corpus.part(*run) for run in runs)
    return (corpus.portable(*run) for run in runs)


def loaded(shard: Table | Callable[[], Table]) -> Table:
    return shard if isinstance(shard, Table) else shard()
