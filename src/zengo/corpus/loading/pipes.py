"""Recognising the format of a pipe from its first sentences, so that they can be answered."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from zengo.base.errors import InputError
from zengo.base.shards import Pause
from zengo.base.writing import FilePath
from zengo.corpus.detect.kinds import has_only_preamble
from zengo.corpus.formats.base import Format, after_last_blank_line
from zengo.corpus.io.files import STANDARD_STREAM
from zengo.corpus.io.live_source import LiveSource
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.loading.opening import OpenFile, open_file, reader_for
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence

#: No guess about what to tag looks further into a file than this many bytes.
_SETTLED_BYTES = 1 << 16


@contextmanager
def open_live(path: FilePath, options: ReadOptions) -> Iterator[OpenFile | None]:
    """Do as `opened` does, but give a pipe's reader as soon as a whole sentence has come."""
    status = os.fstat(0) if path == STANDARD_STREAM else os.stat(path)
    if stat.S_ISREG(status.st_mode):
        with open_file(path, options) as file:
            yield file
        return
    with LiveSource(path, options.encoding, options.chunk_size) as source:
        early_readers = (_early_reader(head, options) for head in source.growing_heads())
        early = next(filter(None, early_readers), None)
        reader = early or reader_for(source.head(), options)
        is_settled = early is None
        yield None if reader is None else LiveFile(source, reader, options, is_settled)


def _early_reader(head: Head, options: ReadOptions) -> Format | None:
    """Return a reader if a head has a whole sentence in it, and None if more has to come."""
    if options.format != "text" and has_only_preamble(head):
        return None
    try:
        reader = reader_for(head, options)
    except InputError:
        if after_last_blank_line(head.text.lstrip()):
            raise
        return None  # Half a sentence may well make no sense.
    return reader if reader is not None and reader.boundary(head.text, True) else None


@dataclass
class LiveFile(OpenFile):
    """A pipe whose format was judged from little, and is judged again as more of it comes."""

    source: LiveSource
    options: ReadOptions
    is_settled: bool
    _answered: list[Chunk] = field(default_factory=list)
    _size_when_judged: int = 0

    def arrivals(self) -> Iterator[Chunk | Pause]:
        def boundary(text: str, opens_file: bool) -> int:
            return self.reader.boundary(text, opens_file)  # The reader may be replaced.

        for arrival in self.source.arrivals(boundary):
            if isinstance(arrival, Chunk) and not self.is_settled:
                size = sum(len(chunk.data) for chunk in (*self._answered, arrival))
                if size >= 2 * self._size_when_judged:  # Doubling keeps the work linear.
                    self._judge_again(arrival.data)
                    self._size_when_judged = size
                    self.is_settled = size >= _SETTLED_BYTES
                self._answered.append(arrival)
            yield arrival
        if not self.is_settled:
            self._judge_again(b"")

    def _judge_again(self, newest: bytes) -> None:
        """Take the reader that suits all the text so far, if the earlier answers stay right."""
        if not self._answered:
            return
        name = self.source.name
        answered = b"".join(chunk.data for chunk in self._answered).decode()
        reader = reader_for(Head(name, answered + newest.decode()), self.options)
        assert reader is not None
        earlier = Chunk.of(answered, name)._replace(ends_file=False)
        if _as_read(reader, earlier) != _as_read(self.reader, earlier):
            raise InputError(
                f"{name}: its start was read as {self.reader.description}, but the whole looks "
                f"like {reader.description}; name the --format, and any columns"
            )
        self.reader = reader


def _as_read(reader: Format, chunk: Chunk) -> Any:
    """Return all that a model's answers depend on: the inputs, and where the labels are written."""
    block = reader.parse(chunk)
    table = block.table
    if table is None:
        items = (record.item for record in block.records)
        return [(x.tokens, x.columns) if isinstance(x, Sentence) else x.text for x in items]
    written = block.relabel and block.relabel(["LABEL"], np.zeros(table.tokens, np.int64))
    return [column.tolist() for column in table.columns], table.bounds.tolist(), written
