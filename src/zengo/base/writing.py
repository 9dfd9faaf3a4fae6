"""Writing a file whole or not at all."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from zengo.base.process import unwinding_on_termination

FilePath = str | os.PathLike[str]


class FileKind(NamedTuple):
    """A kind of file that zengo writes."""

    #: What it holds, as in "cannot write the model".
    name: str
    #: What sets it apart from others that hold the same, as in "zengo model file".
    description: str
    #: Tells whether an existing file is of this kind.
    recognises: Callable[[FilePath], bool]


def first_bytes(path: FilePath, count: int) -> bytes:
    """Return the start of a file, by which its kind is recognised."""
    with open(path, "rb") as file:
        return file.read(count)


def check_writable(path: FilePath, what: str) -> None:
    """Raise now what `write_whole` would raise after the work is done."""
    with draft_for(path, what) as draft:
        _start_draft(draft, path)


def write_whole(path: FilePath, data: bytes, what: str) -> None:
    """Write a file so that any old one stays whole until the new one is.

    `what` names the file's contents in an error, as in "cannot write the model".
    """
    target = Path(os.path.realpath(path))
    with draft_for(path, what) as draft:
        _start_draft(draft, path)
        if target.exists():
            shutil.copymode(target, draft)
        write_durably(draft, [data])
        draft.replace(target)


def write_durably(path: Path, blocks: Iterable[bytes]) -> None:
    """Write a file, and return only once it is on the disk."""
    with path.open("wb") as file:
        file.writelines(blocks)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def draft_for(path: FilePath, what: str) -> Iterator[Path]:
    """Give an unused name beside a path, and remove whatever still has that name at the end.

    An error of the system names the path, since the user has never heard of its draft.
    """
    draft = Path(os.path.realpath(path)).parent / f".zengo-{os.urandom(8).hex()}.part"
    with unwinding_on_termination():
        try:
            yield draft
        except OSError as error:
            cause = f"cannot write the {what}: {error.strerror or error}"
            raise OSError(error.errno, cause, os.fspath(path)) from None
        finally:
            if os.path.isdir(draft):
                shutil.rmtree(draft, ignore_errors=True)
            elif os.path.lexists(draft):
                draft.unlink()


def _start_draft(draft: Path, path: FilePath) -> None:
    """Make an empty draft, if it will be able to take the place of the path."""
    if not os.fspath(path):
        raise OSError("its name is empty")
    if os.path.exists(path) and not (os.path.isfile(path) and os.access(path, os.W_OK)):
        raise OSError("it is not a writable regular file")
    draft.touch()
