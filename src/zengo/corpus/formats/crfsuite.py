"""CRFsuite's data files: a token a line, its label and then its attributes, between tabs."""

import functools
import math
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.base.writing import FilePath
from zengo.corpus.formats.base import Format, after_last_blank_line
from zengo.corpus.io.files import Encoding
from zengo.corpus.io.live_source import LiveSource
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions

_FIELD = re.compile(r"((?:\\[:\\]|[^:])*+)(?::(.*))?", re.DOTALL)
_ESCAPE = re.compile(r"\\([:\\])")


class Sequences(NamedTuple):
    """As `CRF.fit` takes them."""

    X: list[list[Any]]
    y: list[list[str]]
    weights: list[float]

    @classmethod
    def joined(cls, parts: Iterable["Sequences"]) -> "Sequences":
        whole = cls([], [], [])
        for part in parts:
            whole.X.extend(part.X)
            whole.y.extend(part.y)
            whole.weights.extend(part.weights)
        return whole


class Crfsuite(Format):
    """Its tokens are lists of features, which only a `CRF` reads, through `crfsuite_parts`."""

    name = "crfsuite"

    def __init__(self, head: Head, options: ReadOptions) -> None:
        raise InputError(
            f"{head.name}: these are CRFsuite's features, for zengo.read_crfsuite or zengo train "
            "--format crfsuite; if they are words with their columns, give --format columns"
        )

    def parse(self, chunk: Chunk) -> ParsedChunk:
        raise NotImplementedError


def read_crfsuite(path: FilePath, *, encoding: Encoding = "utf-8") -> Sequences:
    """A file's features, labels and sequence weights."""
    return Sequences.joined(crfsuite_chunks(path, encoding))


def crfsuite_chunks(path: FilePath, encoding: Encoding) -> Iterator[Sequences]:
    with LiveSource(path, encoding) as source:
        yield from map(parse_crfsuite, source.chunks(after_last_blank_line))


def parse_crfsuite(chunk: Chunk) -> Sequences:
    if b"\t" not in chunk.data and re.search(rb"[,; ]\S*[=:]", chunk.data[:4096]):
        raise InputError(f"{chunk.place(0)}: a label and its attributes must be tabs apart")
    found, items, labels, weight = Sequences([], [], []), list[Any](), list[str](), 1.0
    for number, line in enumerate(chunk.data.decode().split("\n")):
        label, *fields = line.rstrip(" \t").split("\t")
        try:
            if label.startswith("@"):
                name, weight = _attribute(label)
                if name != "@weight" or fields or weight < 0:
                    raise InputError(f"{label!r} is no label, and the only directive is @weight:N")
            elif label or fields:
                plain = ":" not in line and "\\" not in line and "" not in fields
                labels.append(_ESCAPE.sub(r"\1", label) if "\\" in label else label)
                items.append(fields if plain else _summed(fields))
            elif labels:
                for each, more in zip(found, (items, labels, weight), strict=True):
                    each.append(more)  # type: ignore[attr-defined]
                items, labels, weight = [], [], 1.0
        except InputError as error:
            raise InputError(f"{chunk.place(number)}: {error}") from None
    return found


def _summed(fields: list[str]) -> dict[str, float]:
    item: dict[str, float] = {}
    for name, value in map(_attribute, filter(None, fields)):
        item[name] = item.get(name, 0) + value
    return item


@functools.lru_cache(1 << 16)
def _attribute(field: str) -> tuple[str, float]:
    found = _FIELD.fullmatch(field)
    assert found is not None
    try:
        value = 1.0 if found[2] is None else float(found[2])
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(
            f"what follows the colon in {field!r} is not a number; write a plain colon as \\:"
        )
    return _ESCAPE.sub(r"\1", found[1]), value


crfsuite_parts = crfsuite_chunks  # SHIM
