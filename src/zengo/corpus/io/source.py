"""A file or standard input, read as chunks of whole sentences so that memory stays constant."""

import codecs
import gzip
import io
import os
import sys
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple, Self, cast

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


class Chunk(NamedTuple):
    """A stretch of a file in UTF-8, which always ends in a line feed."""

    data: bytes
    source: str
    first_line: int
    lines: int
    opens_file: bool = True
    ends_file: bool = True

    @classmethod
    def of(cls, text: str, source: str, first_line: int = 1) -> Self:
        data = (text if text.endswith("\n") else text + "\n").encode()
        lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        return cls(data, source, first_line, lines)

    def place(self, line: int) -> str:
        return f"{self.source}, line {self.first_line + line}"

    def placer(self) -> Callable[[int], str]:
        """Return `place`, as a function that does not keep the chunk's text alive."""
        return self._replace(data=b"").place

    def text_lines(self) -> list[str]:
        return self.data.decode().split("\n")[:-1]


class Head(NamedTuple):
    """The start of a file, which is all that its format is judged by."""

    name: str
    text: str

    def has_suffix(self, *suffixes: str) -> bool:
        return self.name.lower().removesuffix(".gz").endswith(suffixes)

    def lines(self, most: int) -> list[str]:
        return self.text.split("\n", most)[:most]


class Mark(NamedTuple):
    """Where a chunk lies: `skipped` characters after the file position `cookie`."""

    cookie: int
    skipped: int
    characters: int
    chunk: Chunk  # Without its data.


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
        self._line = 1
        self._pending = ""  # What has been read and is in no chunk yet.
        self._ended = False
        self._has_given_chunk = False
        self._characters_read = 0
        self._positions = [(0, 0)]  # Pairs of a number of characters and its file position.

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            if self._path == STANDARD_STREAM:
                self._file: Any = sys.stdin.buffer
            else:
                self._file = stack.enter_context(open(self._path, "rb"))
            start = cast(io.BufferedReader, self._file).peek(3)
            if (
                start.startswith(codecs.BOM_UTF8)
                and "utf-8" not in codecs.lookup(self._encoding).name
            ):
                raise wrong_encoding(self._path, 1, self._encoding, " (it is marked as utf-8)")
            zipped = start.startswith(_GZIP_MAGIC)
            binary = gzip.GzipFile(fileobj=self._file) if zipped else self._file
            # Bad bytes are let through as surrogates, so that `_chunk` can give their line.
            self._text = io.TextIOWrapper(binary, self._encoding, "surrogateescape")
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
        self._chunk(text)
        return Head(self.name, text)

    def chunks(self, boundary: Boundary = after_last_line) -> Iterator[Chunk]:
        return (chunk for chunk, _, _ in self._chunks(boundary, tell=False))

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line's number and text."""
        for chunk in self.chunks():
            yield from enumerate(chunk.text_lines(), chunk.first_line)

    def marks(self, boundary: Boundary) -> list[Mark]:
        """Return where each chunk lies, for `chunk_at` in a source that is opened later."""
        marks = []
        for chunk, start, characters in self._chunks(boundary, tell=True):
            nearest = bisect_right(self._positions, start, key=lambda pair: pair[0]) - 1
            before, cookie = self._positions[nearest]
            marks.append(Mark(cookie, start - before, characters, chunk._replace(data=b"")))
        return marks

    def chunk_at(self, mark: Mark) -> Chunk:
        self._line = mark.chunk.first_line
        with self._reading():
            self._text.seek(mark.cookie)
            text = self._text.read(mark.skipped + mark.characters)[mark.skipped :]
        if len(text) != mark.characters:
            raise InputError(f"{self.name}: the file changed while it was being read")
        return mark.chunk._replace(data=self._chunk(text).data)

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def fraction_read(self) -> float | None:
        if not self._file.seekable() or self._path == STANDARD_STREAM:
            return None
        return float(self._file.tell() / max(os.fstat(self._file.fileno()).st_size, 1))

    def _chunks(self, boundary: Boundary, tell: bool) -> Iterator[tuple[Chunk, int, int]]:
        """Yield each chunk, the number of characters before it, and the number in it."""
        window = self._size
        while True:
            if tell:
                self._positions.append((self._characters_read, self._text.tell()))
            self._fill(window)
            if not self._pending:
                return
            start = self._characters_read - len(self._pending)
            chunk = self._next_chunk(window, boundary)
            if chunk is None:
                window = self._wider(window)
                continue
            window = self._size
            yield chunk, start, self._characters_read - len(self._pending) - start

    def _next_chunk(self, window: int, boundary: Boundary) -> Chunk | None:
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
        chunk = self._chunk(text)._replace(opens_file=opens_file, ends_file=ends_file)
        self._pending = self._pending[end:]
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
        try:
            yield
        except UnicodeError:
            raise wrong_encoding(self._path, f"{self._line} or after", self._encoding) from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name}: the gzip data is damaged ({error})") from None

    def _chunk(self, text: str) -> Chunk:
        fault = text.find("\0")
        try:
            chunk = Chunk.of(text, self.name, self._line)
        except UnicodeEncodeError as error:
            fault = fault if 0 <= fault < error.start else error.start
        if fault >= 0:
            line = self._line + text.count("\n", 0, fault)
            clue = " (it has a NUL)" if text[fault] == "\0" else ""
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
        raise wrong_encoding(path, data.count(b"\n", 0, error.start) + 1, name) from None
