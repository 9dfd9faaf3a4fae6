"""Recognising the format of a pipe from its first sentences, so that they can be answered."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np

from zengo.base.errors import InputError
from zengo.base.parallel import Pause
from zengo.base.writing import FilePath
from zengo.corpus.detect.comments import has_only_preamble
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import status_of
from zengo.corpus.io.live_source import LiveSource
from zengo.corpus.io.source import Chunk, Head, after_last_blank_line
from zengo.corpus.loading.opening import OpenFile, open_file, reader_for
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence

#: No guess about what to tag looks further into a file than this many bytes.
_SETTLED_BYTES = 1 << 16


@contextmanager
def open_live(path: FilePath, options: ReadOptions) -> Iterator[OpenFile | None]:
    """Do as `open_file` does, but give a pipe's reader as soon as a whole sentence has come."""
    if stat.S_ISREG(status_of(path).st_mode):
        with open_file(path, options) as file:
            yield file
        return
    with LiveSource(path, options.encoding, options.chunk_size) as source:
        yield _open_pipe(source, options)


@dataclass
class OpenPipe(OpenFile):
    """A pipe whose format was judged from little, and is judged again as more of it comes."""

    source: LiveSource
    #: Whether so much has been seen that no more could change the reader.
    is_settled: bool
    _answered: list[Chunk] = field(default_factory=list)
    _size_when_judged: int = 0

    def arrivals(self) -> Iterator[Chunk | Pause]:
        """Yield the chunks and pauses. The `reader` may be replaced before any chunk."""
        for arrival in self.source.arrivals(self.boundary):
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


def _open_pipe(source: LiveSource, options: ReadOptions) -> OpenPipe | None:
    for head in source.growing_heads():
        reader = _early_reader(head, options)
        if reader is not None:
            return OpenPipe(source, reader, options, is_settled=False)
    reader = reader_for(source.head(), options)
    return None if reader is None else OpenPipe(source, reader, options, is_settled=True)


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
    return reader if reader is not None and reader.boundary(head.text, opens_file=True) else None


def _as_read(reader: Format, chunk: Chunk) -> object:
    """Return all that a model's answers depend on: the inputs, and where the labels are written."""
    parsed = reader.parse(chunk)
    table = parsed.table
    if table is None:
        items = (record.item for record in parsed.records)
        return [
            (item.tokens, item.columns) if isinstance(item, Sentence) else item.text
            for item in items
        ]
    relabelled = None
    if parsed.relabel is not None:
        relabelled = parsed.relabel(["LABEL"], np.zeros(table.tokens, np.int64))
    return [column.tolist() for column in table.columns], table.bounds.tolist(), relabelled
