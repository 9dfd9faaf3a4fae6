"""The model file: safetensors arrays, and one JSON string that says what they are."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from zengo.base import writing
from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.strings import Strings, Vocabulary
from zengo.base.writing import FilePath as FilePath

FORMAT_VERSION = 1
CRFSUITE_MAGIC = b"lCRF"
#: A file opens with the size of its header in so many bytes, and the header opens in this way.
_SIZE_BYTES = 8
_OPENING = b'{"__metadata__":{"zengo":'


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
        size = int.from_bytes(data[:_SIZE_BYTES], "little")
        metadata = json.loads(data[_SIZE_BYTES : _SIZE_BYTES + size])["__metadata__"]
        header = json.loads(metadata["zengo"])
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
        start = file.read(_SIZE_BYTES + 1)
        may_be_model = start[_SIZE_BYTES:] == b"{" or start.startswith(CRFSUITE_MAGIC)
        return start + file.read() if may_be_model else start


def read(path: FilePath) -> Contents:
    return from_bytes(read_bytes(path), path)


def check_writable(path: FilePath) -> None:
    """Raise now what `write` would raise after the training."""
    writing.check_writable(path, "model")


def write(path: FilePath, contents: Contents) -> None:
    write_bytes(path, to_bytes(contents))


def write_bytes(path: FilePath, data: bytes) -> None:
    writing.write_whole(path, data, "model")


def _is_zengo_model(path: FilePath) -> bool:
    return writing.first_bytes(path, _SIZE_BYTES + len(_OPENING))[_SIZE_BYTES:] == _OPENING


def _is_crfsuite_model(path: FilePath) -> bool:
    return writing.first_bytes(path, len(CRFSUITE_MAGIC)) == CRFSUITE_MAGIC


ZENGO_MODEL = writing.FileKind("model", "zengo model file", _is_zengo_model)
CRFSUITE_MODEL = writing.FileKind("model", "CRFsuite model file", _is_crfsuite_model)
