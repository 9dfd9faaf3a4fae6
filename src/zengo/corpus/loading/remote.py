"""A corpus that stays in its files, for workers to read in parts."""

import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array, bounds_of, join_bounds, locate_all
from zengo.base.errors import InputError
from zengo.base.shards import Workers
from zengo.base.writing import FilePath
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import STANDARD_STREAM, Encoding, files_of, portable_encoding
from zengo.corpus.io.source import Boundary, Chunk, Mark, Source, after_last_line
from zengo.corpus.loading.opening import corpus_name, open_each
from zengo.corpus.loading.summary import ReadSummary, require_tokens
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.tokenising.tabulating import Loss, Purpose, tabulate
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.spans.scheme import Evidence


class RemoteChunk(NamedTuple):
    """A chunk, by where it lies. It has no mark if its format opens its own files."""

    path: str
    encoding: Encoding
    mark: Mark | None
    reader: Format | None

    def chunk(self) -> Chunk:
        if self.mark is None:
            return Chunk.of("", self.path)
        with Source(self.path, self.encoding) as source:
            return source.chunk_at(self.mark)

    def block(self) -> ParsedChunk:
        assert self.reader is not None
        return self.reader.parse(self.chunk())


def remote_line_chunks(
    paths: Sequence[FilePath],
    encoding: Encoding,
    workers: Workers,
    boundary: Boundary = after_last_line,
) -> list[RemoteChunk]:
    """Return pieces that have no reader. Workers look the files through."""
    files = [x for own in workers.over(files_of, _absolute(paths)) for x in own]
    shared = portable_encoding(encoding), boundary
    return [piece for own in workers.over(_line_pieces, files, *shared) for piece in own]


def _line_pieces(path: FilePath, encoding: Encoding, boundary: Boundary) -> list[RemoteChunk]:
    with Source(path, encoding) as source:
        return [
            RemoteChunk(os.fspath(path), encoding, mark, None) for mark in source.marks(boundary)
        ]


def remote_corpus_chunks(
    paths: Sequence[FilePath], options: ReadOptions, workers: Workers
) -> tuple[list[RemoteChunk], ReadSummary]:
    """Return the pieces of a corpus and the start of its summary. A worker looks it through."""
    options = replace(options, encoding=portable_encoding(options.encoding))
    [(pieces, summary)] = workers.over(_corpus_pieces, [_absolute(paths)], options)
    summary.name = corpus_name(paths)
    return pieces, summary


def _corpus_pieces(paths: list[str], options: ReadOptions) -> tuple[list[RemoteChunk], ReadSummary]:
    pieces, summary = [], ReadSummary("")
    for file in open_each(paths, options, summary):
        reader = file.reader
        marks = [None] if reader.opens_own_files else file.source.marks(reader.boundary)
        pieces += [RemoteChunk(file.source.name, options.encoding, mark, reader) for mark in marks]
    return pieces, summary


def _absolute(paths: Sequence[FilePath]) -> list[str]:
    if STANDARD_STREAM in paths:
        raise InputError("workers cannot read standard input; name a file that they all can")
    return [os.path.abspath(path) for path in paths]


class RemoteCorpus:
    """Does what `Corpus` does for training, on the workers that read the files."""

    was_split = False

    def __init__(self, paths: Sequence[FilePath], options: ReadOptions, workers: Workers) -> None:
        self._pieces, self.summary = remote_corpus_chunks(paths, options, workers)
        self._workers = workers
        self._labelled = bool(options.labelled)
        self._evidence = Evidence.none()
        first = self._pieces[0].reader if self._pieces else None
        self.layout = first.layout if first else ColumnLayout()

    def over(self, function: Callable[..., Any], *shared: Any) -> Iterator[Any]:
        return self._workers.over(_on_examples, self._pieces, self._labelled, function, *shared)

    def table(self, tokeniser: Tokeniser, purpose: Purpose) -> "RemoteTable":
        outlines: list[_Outline] = list(self.over(_outline, tokeniser, purpose))
        for outline in outlines:
            self._evidence = self._evidence.plus(outline.evidence)
            self.summary.left_out += outline.left_out
            self.summary.losses += outline.losses
            self.summary.add_bounds(outline.bounds)
        require_tokens(self.summary)
        how = self._labelled, tabulate, tokeniser, purpose
        return RemoteTable(self._pieces, outlines, len(self._evidence.counts), how)

    def announce(self, table: "RemoteTable", scheme: str, unlabelled: str | None) -> None:
        if self._labelled:
            self.summary.name_labels(self._evidence, scheme)
        self.summary.announce()


class _Outline(NamedTuple):
    bounds: Array
    width: int
    evidence: Evidence
    left_out: Counter[str]
    losses: list[Loss]


def _on_examples(
    piece: RemoteChunk, labelled: bool, function: Callable[..., Any], *shared: Any
) -> Any:
    block = piece.block()
    return function(block.examples() if labelled else block, *shared)


def _outline(block: ParsedChunk, tokeniser: Tokeniser, purpose: Purpose) -> _Outline:
    part = tabulate(block, tokeniser, purpose)
    table = part.table
    width = table.width if table.tokens else 0
    return _Outline(table.bounds, width, scheme_evidence(table, None), block.left_out, part.losses)


class RemoteTable:
    """It holds only where each sentence starts, and how many different labels there are."""

    def __init__(
        self,
        pieces: list[RemoteChunk],
        outlines: list[_Outline],
        label_count: int,
        how: tuple[Any, ...],
    ) -> None:
        self._pieces = pieces
        self._how = how  # The arguments of `_on_examples` that give a piece's table.
        self._firsts = bounds_of([len(outline.bounds) - 1 for outline in outlines])
        self.bounds = join_bounds(outline.bounds for outline in outlines)
        self.tokens = int(self.bounds[-1])
        self.width = next(outline.width for outline in outlines if outline.width)
        self.label_count = label_count

    def portable_encoding(self, first: int, last: int) -> Callable[[], Table]:
        opening, closing = locate_all(self._firsts, np.array([first, last - 1])).tolist()
        skipped = int(self._firsts[opening])
        pieces = self._pieces[opening : closing + 1]
        return partial(_sentences, pieces, self._how, first - skipped, last - skipped)


def _sentences(pieces: list[RemoteChunk], how: tuple[Any, ...], first: int, last: int) -> Table:
    return Table.join([_on_examples(piece, *how).table for piece in pieces]).part(first, last)
