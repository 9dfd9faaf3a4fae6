"""Input that is answered as it comes, such as a pipe from a program that waits for each answer."""

import codecs
import io
import os
import select
import stat
import time
from collections.abc import Iterator
from typing import Self

from zengo.base.parallel import PAUSE, Pause
from zengo.corpus.io.source import CHUNK_SIZE, Boundary, Chunk, Head, Source, after_last_line

#: Waiting for more input is worth about as long as it takes to work through what has come. So a
#: short request is answered at once, and a fast writer still fills whole chunks.
_SECONDS_PER_CHARACTER = 1e-7
#: The more of a head there is, the surer its format, so it is given this much longer to come.
_SECONDS_FOR_A_HEAD = 0.1
#: What one read asks for. It is more than a pipe holds.
_READ_BYTES = 1 << 17


class LiveSource(Source):
    """A source whose chunks end early when its writer pauses."""

    def __enter__(self) -> Self:
        super().__enter__()
        bytes_decoder = codecs.getincrementaldecoder(self._encoding)("surrogateescape")
        self._decoder = io.IncrementalNewlineDecoder(bytes_decoder, translate=True)
        self._is_regular = stat.S_ISREG(os.fstat(self._file.fileno()).st_mode)
        return self

    def growing_heads(self) -> Iterator[Head]:
        """Yield the whole lines that have come each time that the writer pauses.

        It ends, with nothing more taken, once `head` has all that it would have from a file.
        """
        while True:
            self._receive()
            self._gather(CHUNK_SIZE, _SECONDS_FOR_A_HEAD)
            if self._ended or len(self._pending) >= CHUNK_SIZE:
                return
            whole_lines = self._pending[: after_last_line(self._pending)]
            if whole_lines:
                self._checked_chunk(whole_lines)
                yield Head(self.name, whole_lines)

    def chunks(self, boundary: Boundary = after_last_line) -> Iterator[Chunk]:
        """Yield the chunks as they come, without the pauses between them."""
        return (chunk for chunk in self.arrivals(boundary) if isinstance(chunk, Chunk))

    def arrivals(self, boundary: Boundary = after_last_line) -> Iterator[Chunk | Pause]:
        """Yield the chunks, and `PAUSE` before each wait that may be long."""
        window = self._size
        while True:
            self._gather(window)
            if self._ended and not self._pending:
                return
            chunk = self._take_chunk(window, boundary)
            if chunk is not None:
                window = self._size
                yield chunk
            elif len(self._pending) >= window:
                window = self._wider(window)
            else:
                yield PAUSE
                self._receive()

    def _fill(self, characters: int) -> None:
        while not self._ended and len(self._pending) < characters:
            self._receive()

    def _gather(self, characters: int, extra_seconds: float = 0.0) -> None:
        """Take what comes soon, until so many characters are pending."""
        started = time.monotonic()
        texts = []
        count = len(self._pending)
        while not self._ended and count < characters:
            deadline = started + extra_seconds + count * _SECONDS_PER_CHARACTER
            if not self._has_input(max(deadline - time.monotonic(), 0)):
                break
            texts.append(self._read())
            count += len(texts[-1])
        self._append("".join(texts))

    def _receive(self) -> None:
        """Wait for some input, or for its end."""
        self._append(self._read())

    def _read(self) -> str:
        """Return whatever text one read of the file gives."""
        with self._reading():
            data = self._binary.read1(_READ_BYTES)
            self._ended = not data
            return self._decoder.decode(data, final=self._ended)

    def _has_input(self, seconds: float) -> bool:
        """Tell whether more can be read within so many seconds."""
        if self._is_regular:
            return True
        if os.name == "nt":  # There `select` takes only sockets, so each read counts as a pause.
            return False
        readable, _, _ = select.select([self._file], [], [], seconds)
        return bool(readable)
