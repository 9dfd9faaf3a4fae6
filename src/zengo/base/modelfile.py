"""The model file: safetensors arrays, and a JSON header that says what they are.

The header has the format's version, the kind of model, its `config`, its `training` and a checksum.
The config is what loading needs, so a change to its meaning needs a new format and a migration in
`migrations.py`. The training is only a record, to which anything may be added.
"""

import json
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from zengo.base import writing
from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.migrations import MIGRATIONS
from zengo.base.strings import Strings, Vocabulary
from zengo.base.writing import FilePath

FORMAT_VERSION = 4
CRFSUITE_MAGIC = b"lCRF"
#: A file opens with the size of safetensors' own header in so many bytes, and then in this way.
_SIZE_BYTES = 8
_OPENING = b'{"__metadata__":{"zengo":'
#: The entries of the header that the checksum covers, along with the arrays.
_CHECKED_ENTRIES = "kind", "config", "training"


class Contents(NamedTuple):
    """What a model file holds.

    Kernels do not check their indices, and a file may be damaged or hostile. So its arrays are
    read through the methods here, each of which raises `ValueError` unless the array is sound.
    """

    #: The kind of model, as `zengo.tasks.kinds` lists it.
    kind: str
    #: All that loading needs besides the arrays.
    config: dict[str, Any]
    arrays: dict[str, Array]
    #: How the model was trained. It must load, and predict the same, without any of this.
    training: Mapping[str, Any] = MappingProxyType({})

    def keywords(self, name: str, accepts: Callable[[str, Any], bool]) -> dict[str, Any]:
        """Return a constructor's keywords, which the config and the training hold under one name.

        A later version may have recorded names or values that this one does not know. So the
        training's are used only where `accepts(name, value)` is true.
        """
        recorded = self.training.get(name, {})
        accepted = {key: value for key, value in recorded.items() if accepts(key, value)}
        return accepted | dict(self.config.get(name, {}))

    def array(self, name: str, dtype_kind: str, *shape: int | None) -> Array:
        """Return an array with this kind of dtype and this shape, in which None is any size."""
        array = self.arrays[name]
        sizes = zip(shape, array.shape, strict=True)
        has_shape = all(wanted in (None, size) for wanted, size in sizes)
        require(array.dtype.kind == dtype_kind and has_shape, name)
        return array

    def bounds(self, name: str, total: int, segments: int | None = None) -> Array:
        """Return bounds that cut up `total` elements, into so many segments if that is given."""
        size = None if segments is None else segments + 1
        bounds = self.array(name, "i", size).astype(np.int64)
        is_rising = (bounds[1:] >= bounds[:-1]).all()
        require(bounds[0] == 0 and bounds[-1] == total and is_rising, name)
        return bounds

    def strings(self, name: str) -> Strings:
        """Return the strings that `string_arrays` stored, which must be whole UTF-8 characters."""
        data = self.array(f"{name}_names", "u", None).view(np.uint8)
        bounds = self.bounds(f"{name}_bounds", len(data))
        is_ascii = data.max(initial=0) < 0x80
        if not is_ascii:
            str(data.data, "utf-8", "surrogatepass")  # This raises if it is not UTF-8.
            first_bytes = data[bounds[bounds < len(data)]]
            is_continuation = first_bytes >> 6 == 0b10
            require(not is_continuation.any(), f"{name}_bounds")
        return Strings.packed(data, bounds)

    def text(self, name: str) -> str:
        """Return an array of bytes as one text."""
        return self.array(name, "u", None).tobytes().decode()

    def vocabulary(self, name: str) -> Vocabulary:
        """Return stored strings as a vocabulary. None of them may occur twice."""
        strings = self.strings(name)
        vocabulary = Vocabulary(strings)
        require(vocabulary.size == strings.size, f"{name}_names")
        return vocabulary


def plain_settings(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return settings that JSON can hold. A grid search leaves NumPy's numbers among them."""
    return {
        name: value.item() if isinstance(value, np.generic) else value
        for name, value in settings.items()
    }


def string_arrays(name: str, strings: Strings) -> dict[str, Array]:
    """Return the arrays from which `Contents.strings` reads these strings."""
    data, bounds = strings.pack()
    return {f"{name}_names": data, f"{name}_bounds": bounds}


def require(condition: object, part: str) -> None:
    """Refuse a part of a file unless the condition holds. `checking` completes the message."""
    if not condition:
        raise ValueError(f"invalid {part}")


@contextmanager
def checking(source: object) -> Iterator[None]:
    """Blame the file for whatever goes wrong while a model is rebuilt from it."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError, OverflowError) as error:
        raise InputError(f"{source}: the model file is damaged ({error})") from error


def _checksum(header: dict[str, Any], arrays: dict[str, Array]) -> int:
    entries = [header[name] for name in _CHECKED_ENTRIES if name in header]
    checksum = zlib.crc32(json.dumps(entries).encode())
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].ravel().data, checksum)
    return checksum


def to_bytes(contents: Contents) -> bytes:
    """Return a model file, in the current format."""
    header: dict[str, Any] = {
        "format": FORMAT_VERSION,
        "kind": contents.kind,
        "config": contents.config,
        "training": dict(contents.training),
    }
    header["checksum"] = _checksum(header, contents.arrays)
    # safetensors writes raw memory, which would scramble any other layout.
    arrays = {name: np.ascontiguousarray(array) for name, array in contents.arrays.items()}
    return safetensors.numpy.save(arrays, {"zengo": json.dumps(header)})


def from_bytes(data: bytes, source: object) -> Contents:
    """Return what a file of any released format holds, as the current format would hold it.

    `source` is what messages call the file.
    """
    header = _header(data, source)
    with checking(source):
        try:
            arrays = safetensors.numpy.load(data)
        except safetensors.SafetensorError:
            raise ValueError("it is cut short or its layout is wrong") from None
        require(header["checksum"] == _checksum(header, arrays), "checksum")
        for version in range(header["format"], FORMAT_VERSION):
            MIGRATIONS[version](header, arrays)
        return Contents(header["kind"], header["config"], arrays, header["training"])


def _header(data: bytes, source: object) -> dict[str, Any]:
    try:
        size = int.from_bytes(data[:_SIZE_BYTES], "little")
        metadata = json.loads(data[_SIZE_BYTES : _SIZE_BYTES + size])["__metadata__"]
        header: dict[str, Any] = json.loads(metadata["zengo"])
        version = header["format"]
    except (ValueError, TypeError, LookupError, RecursionError):
        raise InputError(f"{source}: not a zengo model file, or one that is cut short") from None
    if version not in (*MIGRATIONS, FORMAT_VERSION):
        raise InputError(f"{source}: model format {version!r} needs a newer zengo; upgrade it")
    return header


def read_bytes(path: FilePath) -> bytes:
    """Return a file's bytes. A foreign file may be huge, so of that only the start is read."""
    with open(path, "rb") as file:
        start = file.read(_SIZE_BYTES + 1)
        may_be_model = start[_SIZE_BYTES:] == b"{" or start.startswith(CRFSUITE_MAGIC)
        return start + file.read() if may_be_model else start


def read(path: FilePath) -> Contents:
    """Return what the model file at a path holds."""
    return from_bytes(read_bytes(path), path)


def check_writable(path: FilePath) -> None:
    """Raise now what `write` would raise after the training."""
    writing.check_writable(path, "model")


def write(path: FilePath, contents: Contents) -> None:
    """Write a model file, whole or not at all."""
    write_bytes(path, to_bytes(contents))


def write_bytes(path: FilePath, data: bytes) -> None:
    """Write a model that is already bytes, such as one in CRFsuite's format."""
    writing.write_whole(path, data, "model")


def _is_zengo_model(path: FilePath) -> bool:
    return writing.first_bytes(path, _SIZE_BYTES + len(_OPENING))[_SIZE_BYTES:] == _OPENING


def _is_crfsuite_model(path: FilePath) -> bool:
    return writing.first_bytes(path, len(CRFSUITE_MAGIC)) == CRFSUITE_MAGIC


ZENGO_MODEL = writing.FileKind("model", "zengo model file", _is_zengo_model)
CRFSUITE_MODEL = writing.FileKind("model", "CRFsuite model file", _is_crfsuite_model)
