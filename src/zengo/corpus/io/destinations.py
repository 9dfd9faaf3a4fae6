"""Where results go as they are made: standard output, a stream or a new file."""

import codecs
import io
import os
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, BinaryIO, cast

from zengo.base.errors import InputError
from zengo.base.writing import FilePath, check_writable, draft_for, write_durably
from zengo.corpus.io.files import STANDARD_STREAM
from zengo.corpus.io.outputs import check_standard_output, require_not_input

#: A path, a binary or text stream, or for standard output None or "-".
Destination = FilePath | IO[Any] | None


@contextmanager
def opened_destination(destination: Destination, inputs: list[FilePath]) -> Iterator[BinaryIO]:
    """Give a binary stream for results in UTF-8, if the destination is none of the inputs.

    A file gets the results only if the block ends without an error.
    """
    if destination is None or destination == STANDARD_STREAM:
        check_standard_output(inputs)
        yield _as_binary(sys.stdout)
    elif isinstance(destination, str | os.PathLike):
        _check_new_file(destination, inputs)
        with _written_whole(destination) as stream:
            yield stream
    else:
        _check_open_file(destination, inputs)
        yield _as_binary(destination)


def _check_open_file(stream: IO[Any], inputs: list[FilePath]) -> None:
    """Refuse to append to a file that is being read, which would grow without end."""
    name = getattr(stream, "name", None)  # Streams in memory have none.
    if isinstance(name, str) and os.path.isfile(name):
        require_not_input(name, inputs)


def _check_new_file(path: FilePath, inputs: list[FilePath]) -> None:
    check_writable(path, "results")
    require_not_input(path, inputs)
    # Earlier results look just like a corpus or a text of the user's, so none are replaced.
    if os.path.exists(path) and os.path.getsize(path):
        raise InputError(
            f"{path}: this file is not empty, so it will not be replaced; remove it, choose "
            "another name, or pass an open file"
        )


@contextmanager
def _written_whole(path: FilePath) -> Iterator[BinaryIO]:
    # The work is done outside `draft_for`, which would blame the path for a missing input.
    with tempfile.TemporaryFile(dir=os.path.dirname(os.path.realpath(path))) as results:
        yield cast(BinaryIO, results)
        results.seek(0)
        with draft_for(path, "results") as draft:
            write_durably(draft, results)
            draft.replace(os.path.realpath(path))


def _as_binary(stream: IO[Any]) -> BinaryIO:
    if isinstance(stream, io.TextIOWrapper):
        stream.flush()
        return cast(BinaryIO, stream.buffer)  # So the output is UTF-8 whatever the locale.
    if isinstance(stream, io.TextIOBase):
        return cast(BinaryIO, _DecodingWriter(stream))
    return cast(BinaryIO, stream)


class _DecodingWriter(io.RawIOBase):
    """A binary front for a stream that takes only text, such as a notebook's output."""

    def __init__(self, stream: io.TextIOBase) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        encoded = bytes(data)
        self._stream.write(self._decoder.decode(encoded))
        self._stream.flush()
        return len(encoded)
