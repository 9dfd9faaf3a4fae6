"""A file or standard input, read as chunks of whole sentences so that memory stays constant."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from operator import attrgetter
from typing import NamedTuple, Self, cast

import numpy as np

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.io.files import STANDARD_STREAM, Encoding, encoding_of, name_of, wrong_encoding

#: In characters: the usual size of a chunk, and of the head that a file's format is judged by.
CHUNK_SIZE = 3 << 18
#: In characters: the longest line, sentence or JSON value, which must all be in memory at once.
LONGEST_RECORD = 1 << 28
BYTE_ORDER_MARK = "\ufeff"
_GZIP_MAGIC = b"\x1f\x8b"

#: Takes a text, and whether it opens its file. Returns the last position at which a chunk may
#: end without cutting a sentence, or 0 if there is none.
Boundary = Callable[[str, bool], int]


def after_last_line(text: str, opens_file: bool = False) -> int:
    """Return the `Boundary` for formats in which each line stands alone."""
    return text.rfind("\n") + 1


def after_last_blank_line(text: str, opens_file: bool = False, padding: str = " \t") -> int:
    """Return the `Boundary` for formats that have a blank line between sentences.

    A line that has only characters of `padding` counts as blank.
    """
    empty_line = text.rfind("\n\n")
    if empty_line >= 0:
        return empty_line + len("\n\n")
    padded_lines = re.finditer(f"\n[{re.escape(padding)}]+\n", text)
    return max((line.end() for line in padded_lines), default=0)


class Chunk(NamedTuple):
    """A stretch of a file in UTF-8, which always ends in a line feed."""

    data: bytes
    #: What messages call its file.
    source: str
    #: The number of its first line in the file, from 1.
    first_line: int
    #: How many lines it has.
    lines: int
    opens_file: bool = True
    ends_file: bool = True

    @classmethod
    def of(cls, text: str, source: str, first_line: int = 1) -> Self:
        """Return a text as a chunk, with a line feed added if it does not end in one."""
        data = (text if text.endswith("\n") else text + "\n").encode()
        line_count = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        return cls(data, source, first_line, line_count)

    def place(self, line: int) -> str:
        """Name the file and the line for a message. The chunk's first line is line 0."""
        return f"{self.source}, line {self.first_line + line}"

    def placer(self) -> Callable[[int], str]:
        """Return `place`, as a function that does not keep the chunk's text alive."""
        return self._replace(data=b"").place

    def text_lines(self) -> list[str]:
        """Return the lines, without their line feeds."""
        return self.data.decode().split("\n")[:-1]


class Head(NamedTuple):
    """The start of a file, which is all that its format is judged by."""

    name: str
    text: str

    def has_suffix(self, *suffixes: str) -> bool:
        """Tell whether the file's name ends in one of these, in any case and before any ".gz"."""
        return self.name.lower().removesuffix(".gz").endswith(suffixes)

    def lines(self, most: int) -> list[str]:
        """Return up to so many of the first lines."""
        return self.text.split("\n", most)[:most]


class ChunkPosition(NamedTuple):
    """Where a chunk lies in its file, so that another process can read just that chunk."""

    #: What `tell` gave at a point before the chunk, and how many characters before it that is.
    cookie: int
    skipped: int
    characters: int
    #: The chunk, without its data.
    chunk: Chunk


class _SeekPoint(NamedTuple):
    """The value that `tell` gave when so many characters had been read."""

    characters: int
    cookie: int


class Source:
    """An open file of text. Gzip is unpacked, and a byte-order mark is dropped.

    Parameters
    ----------
    path
        The file, or "-" for standard input.
    encoding
        Its encoding, or a mapping from files to theirs.
    size
        The usual number of characters in a chunk.
    """

    def __init__(
        self, path: FilePath, encoding: Encoding = "utf-8", size: int = CHUNK_SIZE
    ) -> None:
        self.name = name_of(path)
        self._path = path
        self._encoding = encoding_of(path, encoding)
        self._size = size
        self._pending = ""  # What has been read and is in no chunk yet.
        self._line = 1  # The line on which the pending text starts.
        self._ended = False
        self._has_given_chunk = False
        self._characters_read = 0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._path == STANDARD_STREAM:
                self._file = cast(io.BufferedReader, sys.stdin.buffer)
            else:
                self._file = stack.enter_context(open(self._path, "rb"))
            start = self._file.peek(len(codecs.BOM_UTF8))
            is_marked_as_utf8 = start.startswith(codecs.BOM_UTF8)
            if is_marked_as_utf8 and "utf-8" not in codecs.lookup(self._encoding).name:
                raise wrong_encoding(self._path, 1, self._encoding, " (it is marked as utf-8)")
            is_zipped = start.startswith(_GZIP_MAGIC)
            self._binary = gzip.GzipFile(fileobj=self._file) if is_zipped else self._file
            # Bad bytes are let through as surrogates, so that `_checked_chunk` can give their line.
            self._text = io.TextIOWrapper(self._binary, self._encoding, "surrogateescape")
            stack.callback(self._text.detach)
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def head(self) -> Head:
        """Return the first lines. They are whole, unless the very first is too long."""
        self._fill(CHUNK_SIZE)
        text = self._pending
        if not self._ended:
            text = text[: after_last_line(text) or len(text)]
        self._checked_chunk(text)
        return Head(self.name, text)

    def chunks(self, boundary: Boundary = after_last_line) -> Iterator[Chunk]:
        """Yield the file as chunks, each of which ends at a `boundary`."""
        while (chunk := self._read_chunk(boundary)) is not None:
            yield chunk

    def whole_text(self) -> str:
        """Return all of a file that has not been read from yet, with its own line endings."""
        self._text.reconfigure(newline="")
        self.head()  # A file that is not text is then refused without reading all of it.
        self._fill(LONGEST_RECORD + 1)
        if not self._ended:
            raise InputError(
                f"{self.name}: a document may have at most {LONGEST_RECORD:,} characters"
            )
        self._checked_chunk(self._pending)
        return self._pending

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line's number and text."""
        for chunk in self.chunks():
            yield from enumerate(chunk.text_lines(), chunk.first_line)

    def chunk_positions(self, boundary: Boundary) -> list[ChunkPosition]:
        """Return where each chunk lies, for `chunk_at` in a source that is opened later."""
        positions: list[ChunkPosition] = []
        seek_points = [_SeekPoint(0, 0)]
        while True:
            seek_points.append(_SeekPoint(self._characters_read, self._text.tell()))
            self._fill(self._size)  # This drops any byte-order mark, which no chunk includes.
            start = self._characters_in_chunks()
            chunk = self._read_chunk(boundary)
            if chunk is None:
                return positions
            nearest = bisect_right(seek_points, start, key=attrgetter("characters")) - 1
            position = ChunkPosition(
                cookie=seek_points[nearest].cookie,
                skipped=start - seek_points[nearest].characters,
                characters=self._characters_in_chunks() - start,
                chunk=chunk._replace(data=b""),
            )
            positions.append(position)

    def chunk_at(self, position: ChunkPosition) -> Chunk:
        """Read the one chunk that lies at a position."""
        self._line = position.chunk.first_line
        with self._reading():
            self._text.seek(position.cookie)
            text = self._text.read(position.skipped + position.characters)[position.skipped :]
        if len(text) != position.characters:
            raise InputError(f"{self.name}: the file changed while it was being read")
        return position.chunk._replace(data=self._checked_chunk(text).data)

    def place(self, line: int) -> str:
        """Name the file and one of its lines for a message."""
        return f"{self.name}, line {line}"

    def fraction_read(self) -> float | None:
        """Return how much of the file has been read, or None if its size is not known."""
        if not self._file.seekable() or self._path == STANDARD_STREAM:
            return None
        size = os.fstat(self._file.fileno()).st_size
        return self._file.tell() / max(size, 1)

    def _characters_in_chunks(self) -> int:
        return self._characters_read - len(self._pending)

    def _read_chunk(self, boundary: Boundary) -> Chunk | None:
        """Return the next chunk, or None at the end of the file."""
        window = self._size
        while True:
            self._fill(window)
            if not self._pending:
                return None
            chunk = self._take_chunk(window, boundary)
            if chunk is not None:
                return chunk
            window = self._wider(window)

    def _take_chunk(self, window: int, boundary: Boundary) -> Chunk | None:
        """Take the whole sentences among the first so many pending characters, if there are any."""
        opens_file = not self._has_given_chunk
        ends_file = self._ended and len(self._pending) <= window
        if ends_file or not self._pending:
            end = len(self._pending)
        else:
            end = boundary(self._pending[:window], opens_file)
        if not end:
            return None
        text = self._pending[:end]
        chunk = self._checked_chunk(text)._replace(opens_file=opens_file, ends_file=ends_file)
        self._pending = self._pending[end:]
        # A chunk of a JSON array may end within a line, which the next one then continues.
        self._line += chunk.lines if text.endswith("\n") else chunk.lines - 1
        self._has_given_chunk = True
        return chunk

    def _wider(self, window: int) -> int:
        """Return the next window in which to look for a sentence's end."""
        if window >= LONGEST_RECORD:
            raise InputError(
                f"{self.place(self._line)}: the sentence or record that starts here is longer "
                f"than the limit of {LONGEST_RECORD:,} characters"
            )
        return min(2 * window, LONGEST_RECORD)  # Doubling keeps the search linear.

    def _fill(self, characters: int) -> None:
        """Read until so many characters are pending, or the file ends."""
        wanted = characters - len(self._pending)
        if self._ended or wanted <= 0:
            return
        with self._reading():
            text = self._text.read(wanted)
        self._ended = len(text) < wanted
        self._append(text)

    def _append(self, text: str) -> None:
        is_first = self._characters_read == 0
        self._characters_read += len(text)
        self._pending += text.removeprefix(BYTE_ORDER_MARK) if is_first else text

    @contextmanager
    def _reading(self) -> Iterator[None]:
        """Turn the errors of decoding and unpacking into messages that name the file."""
        try:
            yield
        except UnicodeError:
            raise wrong_encoding(self._path, f"{self._line} or after", self._encoding) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name}: the gzip data is damaged ({error})") from None

    def _checked_chunk(self, text: str) -> Chunk:
        """Return a text as a chunk. A NUL or an undecoded byte shows that the encoding is wrong."""
        first_fault = text.find("\0")
        try:
            chunk = Chunk.of(text, self.name, self._line)
        except UnicodeEncodeError as error:
            if not 0 <= first_fault < error.start:
                first_fault = error.start
        if first_fault >= 0:
            line = self._line + text.count("\n", 0, first_fault)
            clue = " (it has a NUL)" if text[first_fault] == "\0" else ""
            raise wrong_encoding(self._path, line, self._encoding, clue)
        return chunk


def read_text(path: FilePath, encoding: Encoding) -> str:
    """Return a whole file as it is, with its own line endings and any byte-order mark."""
    name = encoding_of(path, encoding)
    with open(path, "rb") as file:
        data = file.read()
    try:
        return data.decode(name)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise wrong_encoding(path, line, name) from None
