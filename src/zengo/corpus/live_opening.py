"""Recognising the format of a pipe from its first sentences, so that they can be answered."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from zengo.base.errors import InputError
from zengo.base.shards import Pause
from zengo.base.writing import FilePath
from zengo.corpus.detect.kinds import has_only_preamble
from zengo.corpus.files import STANDARD_STREAM
from zengo.corpus.formats.base import Format, after_last_blank_line
from zengo.corpus.live_source import LiveSource
from zengo.corpus.opening import OpenFile, opened, reader_for
from zengo.corpus.options import ReadOptions
from zengo.corpus.sentence import Sentence
from zengo.corpus.source import Chunk, Head

#: No guess about what to tag looks further into a file than this many characters.
_SETTLED_CHARACTERS = 1 << 16


@contextmanager
def opened_live(path: FilePath, options: ReadOptions) -> Iterator[OpenFile | None]:
    """Do as `opened` does, but give a pipe's reader as soon as a whole sentence has come."""
    status = os.fstat(0) if path == STANDARD_STREAM else os.stat(path)
    if stat.S_ISREG(status.st_mode):
        with opened(path, options) as file:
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
    _chunks_so_far: list[Chunk] = field(default_factory=list)
    _size_when_judged: int = 0

    def arrivals(self) -> Iterator[Chunk | Pause]:
        def boundary(text: str, opens_file: bool) -> int:
            return self.reader.boundary(text, opens_file)  # The reader may be replaced.

        for arrival in self.source.arrivals(boundary):
            if isinstance(arrival, Chunk) and not self.is_settled:
                self._reconsider(arrival)
            yield arrival

    def _reconsider(self, newest: Chunk) -> None:
        """Judge the format again if the text has doubled. Earlier answers have to stay right."""
        answered = list(self._chunks_so_far)
        self._chunks_so_far.append(newest)
        size = sum(len(chunk.data) for chunk in self._chunks_so_far)
        if size < 2 * self._size_when_judged and not newest.ends_file:
            return
        self._size_when_judged = size
        self.is_settled = size >= _SETTLED_CHARACTERS
        if not answered:
            return

        name = self.source.name
        old_text = b"".join(chunk.data for chunk in answered).decode()
        reader = reader_for(Head(name, old_text + newest.data.decode()), self.options)
        assert reader is not None
        old_part = Chunk.of(old_text, name)._replace(ends_file=False)
        if _as_read(reader, old_part) != _as_read(self.reader, old_part):
            raise InputError(
                f"{newest.place(0)}: what came before was read as {self.reader.description}, but "
                f"the whole looks like {reader.description}; name the --format, and any columns"
            )
        self.reader = reader


def _as_read(reader: Format, chunk: Chunk) -> Any:
    """Return all that a model's answers depend on: the inputs, and the form of the output."""
    block = reader.parse(chunk)
    if block.table is not None:
        return [column.tolist() for column in block.table.columns], block.table.bounds.tolist()
    items = (record.item for record in block.records)
    return [(x.tokens, x.columns) if isinstance(x, Sentence) else x.text for x in items]
