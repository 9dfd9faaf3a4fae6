"""The model file: safetensors arrays, and one JSON string that says what they are."""

import json
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings, Vocabulary

FORMAT_VERSION = 1
CRFSUITE_MAGIC = b"lCRF"
FilePath = str | os.PathLike[str]


class Contents(NamedTuple):
    kind: str
    config: dict[str, Any]
    arrays: dict[str, Array]

    def array(self, name: str, kind: str, *shape: int | None) -> Array:
        """An array with this kind of dtype and this shape, in which None is any size."""
        array = self.arrays[name]
        sizes = zip(shape, array.shape, strict=True)
        require(array.dtype.kind == kind and all(n in (None, m) for n, m in sizes), name)
        return array

    def bounds(self, name: str, total: int, pieces: int | None = None) -> Array:
        """Bounds that kernels may trust to cut up `total` elements."""
        bounds = self.array(name, "i", None if pieces is None else pieces + 1).astype(np.int64)
        require(bounds[0] == 0 and bounds[-1] == total and (bounds[1:] >= bounds[:-1]).all(), name)
        return bounds

    def strings(self, name: str) -> Strings:
        data = self.array(f"{name}_names", "u", None).view(np.uint8)
        bounds = self.bounds(f"{name}_bounds", len(data))
        if data.max(initial=0) >= 0x80:  # It must be UTF-8, and cut between characters.
            str(data.data, "utf-8", "surrogatepass")
            require((data[bounds[bounds < len(data)]] >> 6 != 0b10).all(), f"{name}_bounds")
        return Strings.packed(data, bounds)

    def text(self, name: str) -> str:
        return self.array(name, "u", None).tobytes().decode()

    def vocabulary(self, name: str) -> Vocabulary:
        vocabulary = Vocabulary(strings := self.strings(name))
        require(vocabulary.size == strings.size, f"{name}_names")
        return vocabulary


def plain_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """Settings that JSON can hold: a grid search leaves NumPy numbers among them."""
    return {k: v.item() if isinstance(v, np.generic) else v for k, v in settings.items()}


def string_arrays(name: str, strings: Strings) -> dict[str, Array]:
    """What `Contents.strings` reads."""
    return dict(zip((f"{name}_names", f"{name}_bounds"), strings.pack(), strict=True))


def require(condition: object, part: str) -> None:
    if not condition:
        raise ValueError(f"invalid {part}")


@contextmanager
def checking(source: object) -> Iterator[None]:
    """Whatever goes wrong while a model is rebuilt from a file, the file is at fault."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise InputError(f"{source}: the model file is damaged ({error})") from error


def _checksum(contents: Contents) -> int:
    checksum = zlib.crc32(json.dumps([contents.kind, contents.config]).encode())
    for name in sorted(contents.arrays):
        checksum = zlib.crc32(contents.arrays[name].ravel().data, checksum)
    return checksum


def to_bytes(contents: Contents) -> bytes:
    header = {
        "format": FORMAT_VERSION,
        "kind": contents.kind,
        "config": contents.config,
        "checksum": _checksum(contents),
    }
    # safetensors writes raw memory, which would scramble any other layout.
    arrays = {name: np.ascontiguousarray(array) for name, array in contents.arrays.items()}
    return safetensors.numpy.save(arrays, {"zengo": json.dumps(header)})


def from_bytes(data: bytes, source: object) -> Contents:
    try:
        size = int.from_bytes(data[:8], "little")
        header = json.loads(json.loads(data[8 : 8 + size])["__metadata__"]["zengo"])
        version = header["format"]
    except (ValueError, TypeError, LookupError, RecursionError):
        raise InputError(f"{source}: not a zengo model file, or one that is cut short") from None
    if version != FORMAT_VERSION:
        raise InputError(f"{source}: model format {version!r} needs a newer zengo; upgrade it")
    with checking(source):
        try:
            contents = Contents(header["kind"], header["config"], safetensors.numpy.load(data))
        except safetensors.SafetensorError:
            raise ValueError("it is cut short or its layout is wrong") from None
        require(header["checksum"] == _checksum(contents), "checksum")
        return contents


def read_bytes(path: FilePath) -> bytes:
    with open(path, "rb") as file:
        # A foreign file may be huge, so it is read whole only if it opens as a model does.
        start = file.read(9)
        return start + file.read() if start[8:] == b"{" or start[:4] == CRFSUITE_MAGIC else start


def read(path: FilePath) -> Contents:
    return from_bytes(read_bytes(path), path)


def _draft_of(path: FilePath, what: str = "model") -> tuple[Path, Path]:
    target = Path(path).resolve()
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise OSError(f"{path}: cannot write the {what}: it is not a writable regular file")
    draft = target.with_name(f".zengo-{os.urandom(8).hex()}.part")
    try:
        draft.touch(exist_ok=False)
    except OSError as error:
        raise type(error)(f"{path}: cannot write the {what}: {error.strerror}") from None
    return draft, target


def check_writable(path: FilePath) -> None:
    """Raise now what `write` would raise after the training."""
    _draft_of(path)[0].unlink()


def write(path: FilePath, contents: Contents) -> None:
    write_bytes(path, to_bytes(contents))


def write_bytes(path: FilePath, data: bytes, what: str = "model") -> None:
    """The old file stays whole until the new one is."""
    draft, target = _draft_of(path, what)
    try:
        if target.exists():
            shutil.copymode(target, draft)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
