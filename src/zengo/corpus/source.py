"""A file or standard input, read as chunks of whole sentences so that memory stays constant."""

import codecs
import gzip
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import numpy as np

from zengo.base.errors import InputError
from zengo.base.modelfile import FilePath

CHUNK_SIZE = 3 << 18  # Characters.
#: What `ends_sentence` gives for a line that opens a sentence, and so is the next chunk's.
OPENS = 2


class Chunk(NamedTuple):
    """Whole lines in UTF-8, each ending in a line feed."""

    data: bytes
    source: str
    first_line: int
    lines: int

    def place(self, line: int) -> str:
        return f"{self.source}, line {self.first_line + line}"


def files_of(path: FilePath) -> list[FilePath]:
    """A file; or the files in a folder and below, by name, without the hidden ones."""
    if not os.path.isdir(path):
        return [path]
    found = (x for x in Path(path).rglob("*") if x.is_file())
    return [
        x for x in sorted(found) if not any(y.startswith(".") for y in x.relative_to(path).parts)
    ]


class Mark(NamedTuple):
    """Where a chunk lies: `held` is what had been read of it at the position `cookie`."""

    cookie: int
    held: str
    characters: int
    first_line: int


class Source:
    """The path "-" is standard input. Gzip is unpacked; a byte-order mark is dropped. With `live`,
    a chunk is the whole lines among at most that many bytes, as soon as any have come."""

    def __init__(
        self, path: FilePath, encoding: str = "utf-8", live: int = 0, size: int = CHUNK_SIZE
    ) -> None:
        self.name, self._path = "standard input" if path == "-" else os.fspath(path), path
        self._size = size
        self._encoding, self._live, self._line, self._unended = encoding, live, 1, ""

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stdin = self._path == "-"
            self._file: Any = (
                sys.stdin.buffer if stdin else stack.enter_context(open(self._path, "rb"))
            )
            zipped = cast(io.BufferedReader, self._file).peek(2)[:2] == b"\x1f\x8b"
            binary = gzip.GzipFile(fileobj=self._file) if zipped else self._file
            try:
                # Bad bytes are let through as surrogates, so that `_chunk` can give their line.
                self._text = io.TextIOWrapper(binary, self._encoding, "surrogateescape")
            except LookupError:
                raise InputError(f"{self._encoding!r} is not a text encoding") from None
            stack.callback(self._text.detach)
            decoder = codecs.getincrementaldecoder(self._encoding)("surrogateescape")
            self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
            #: The first lines, for choosing the format.
            self.head = self._read_lines(self._size).removeprefix("\ufeff")
            self._chunk(self.head)
            self._close = stack.pop_all().close
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def chunks(self, ends_sentence: Callable[[str], int] | None = None) -> Iterator[Chunk]:
        return (chunk for chunk, _ in self._chunks(ends_sentence, False))

    def marks(self, ends_sentence: Callable[[str], int] | None) -> list[Mark]:
        """Of the chunks, for `chunk_at` in a source opened later."""
        return [mark for _, mark in self._chunks(ends_sentence, True)]

    def chunk_at(self, mark: Mark) -> Chunk:
        self._line = mark.first_line
        self._text.seek(mark.cookie)
        start = self._text.read(1).removeprefix("\ufeff") if mark.first_line == 1 else mark.held
        text = start + self._text.read(mark.characters - len(start))
        if len(text) != mark.characters:
            raise InputError(f"{self.name}: the file changed while it was being read")
        return self._chunk(text)

    def _chunks(
        self, ends_sentence: Callable[[str], int] | None, tell: bool
    ) -> Iterator[tuple[Chunk, Mark]]:
        text, cookie, held = self.head, 0, ""
        while text:
            lines, ending, line = [text], 0, ""
            while ends_sentence and not ending and (line := self._read_lines(0)):
                if (ending := ends_sentence(line)) != OPENS:
                    lines.append(line)
            chunk = self._chunk(text := "".join(lines))
            self._line += chunk.lines
            yield chunk, Mark(cookie, held, len(text), chunk.first_line)
            cookie, held = self._text.tell() if tell else 0, line if ending == OPENS else ""
            text = held + self._read_lines(self._size)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line's number and text."""
        for chunk in self.chunks():
            yield from enumerate(chunk.data.decode().split("\n")[:-1], chunk.first_line)

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def fraction_read(self) -> float | None:
        if not self._file.seekable() or self._path == "-":
            return None
        return float(self._file.tell() / max(os.fstat(self._file.fileno()).st_size, 1))

    def _read_lines(self, characters: int) -> str:
        try:
            if self._live:
                return self._read_arrived()
            return self._text.read(characters) + self._text.readline()
        except UnicodeError:
            raise self._wrong_encoding(f"{self.name}, line {self._line} or after") from None
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"{self.name}: the gzip data is damaged ({error})") from None

    def _read_arrived(self) -> str:
        parts = [self._unended]
        while True:
            data = cast(io.BufferedReader, self._text.buffer).read1(self._live)
            text = self._decoder.decode(data, final=not data)
            cut = text.rfind("\n") + 1 if data else len(text)
            if cut or not data:
                self._unended = text[cut:]
                return "".join([*parts, text[:cut]])
            parts.append(text)

    def _chunk(self, text: str) -> Chunk:
        fault = text.find("\0")
        try:
            data = (text if text.endswith("\n") else text + "\n").encode()
        except UnicodeEncodeError as error:
            fault = fault if 0 <= fault < error.start else error.start
        if fault >= 0:
            line = self._line + text.count("\n", 0, fault)
            clue = " (it has a NUL)" if text[fault] == "\0" else ""
            raise self._wrong_encoding(f"{self.name}, line {line}", clue)
        lines = int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))
        return Chunk(data, self.name, self._line, lines)

    def _wrong_encoding(self, place: str, clue: str = "") -> InputError:
        return InputError(
            f"{place}: this is not {self._encoding} text{clue}; give its encoding, as in "
            "--encoding latin-1 or --encoding utf-16"
        )
