"""CRFsuite's data files: a token a line, its label and then its attributes, between tabs."""

import functools
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.base.modelfile import FilePath
from zengo.corpus.source import Chunk, Source

_FIELD = re.compile(r"((?:\\[:\\]|[^:])*+)(?::(.*))?", re.DOTALL)
_ESCAPE = re.compile(r"\\([:\\])")
_ATTRIBUTE = re.compile(r".+=.*|.+:[-+.\deE]+|__[BE]OS__")


class Sequences(NamedTuple):
    """As `CRF.fit` takes them."""

    X: list[list[Any]]
    y: list[list[str]]
    weights: list[float]


def read_crfsuite(path: FilePath, *, encoding: str = "utf-8") -> Sequences:
    """A file's features, labels and sequence weights."""
    whole = Sequences([], [], [])
    for part in crfsuite_parts(path, encoding):
        for each, more in zip(whole, part, strict=True):
            each.extend(more)  # type: ignore[attr-defined]
    return whole


def crfsuite_parts(path: FilePath, encoding: str) -> Iterator[Sequences]:
    with Source(path, encoding) as source:
        yield from map(parse_crfsuite, source.chunks(is_blank))


def is_blank(line: str) -> bool:
    return not line.strip(" \t\n")


def looks_like_crfsuite(head: str) -> bool:
    """Whether nearly all fields but the first are attributes such as w=cat or size:2."""
    rows = [
        line.strip().split("\t") for line in head.split("\n", 200)[:200] if "\t" in line.strip()
    ]
    later = [bool(_ATTRIBUTE.fullmatch(field)) for row in rows for field in row[1:]]
    wide = len(later) > len(rows) or head.startswith("@weight")
    return wide and sum(later) > 0.6 * len(later) and not any("=" in row[0] for row in rows)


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
