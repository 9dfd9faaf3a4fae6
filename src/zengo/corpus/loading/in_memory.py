"""Corpora that are Python objects: a pandas `DataFrame`, a Hugging Face `Dataset`, or dicts."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.dialects import share
from zengo.corpus.detect.profiles import is_list
from zengo.corpus.formats.base import Format
from zengo.corpus.formats.columns import Columns
from zengo.corpus.formats.csv_rows import Cells
from zengo.corpus.formats.shared.records import SAMPLE_RECORDS, RecordFormat
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions, named_label


def read_in_memory(given: Any, options: ReadOptions) -> tuple[str, Format, ParsedChunk]:
    """Return what to call the object, its reader, and all that is in it."""
    name = f"the {type(given).__name__}"
    if isinstance(given, Mapping):
        lists = [*given.values()]
        if not all(isinstance(x, list) and len(x) == len(lists[0]) for x in lists):
            raise InputError(
                f"{name} has the splits {', '.join(map(str, given))}; pass one of them"
            )
        given = [dict(zip(given, row, strict=True)) for row in zip(*lists, strict=True)]
    if hasattr(given, "with_format"):
        given = given.with_format(None)
    rows = _rows(given, options)
    if not isinstance(given, list) and _has_token_in_each_row(rows):
        table = given.to_pandas() if hasattr(given, "to_pandas") else given
        text = table.to_csv(index=False, lineterminator="\n")
        columns = Columns(Head(name, text), options)
        return name, columns, columns.parse(Chunk.of(text, name))
    reader = _Objects(rows, name, options)
    places = (f"{name}, row {number}" for number in range(len(rows)))
    return name, reader, reader.block_of(zip(places, map(reader.cells.parsed, rows), strict=True))


class _Objects(RecordFormat):
    """Reads records that are in memory already, so it is never asked about a file."""

    title = "a sentence in each row"

    def __init__(self, rows: list[dict[str, Any]], name: str, options: ReadOptions) -> None:
        sample = rows[:SAMPLE_RECORDS]
        # A table that was read from CSV has its lists as strings.
        strings = {
            key: [x[key] for x in sample if isinstance(x.get(key), str)]
            for row in sample[:1]
            for key in row
        }
        self.cells = Cells(
            {key for key, x in strings.items() if share(map(is_list, x)) > 0.5}, options
        )
        self.examine(map(self.cells.parsed, sample), name, options)

    def objects(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        raise NotImplementedError


def _rows(given: Any, options: ReadOptions) -> list[dict[str, Any]]:
    records = given.to_dict("records") if hasattr(given, "iloc") else given
    rows = [{str(key): _plain(value) for key, value in row.items()} for row in records]
    features = getattr(given, "features", None) if hasattr(given, "column_names") else None
    for key, feature in (features or {}).items():
        own = getattr(getattr(feature, "feature", feature), "names", None)
        if own and not options.label_names:
            for row in rows:
                row[key] = _named(row[key], tuple(own))
    return rows


def _named(value: Any, label_names: tuple[str, ...]) -> Any:
    if isinstance(value, list):
        return [named_label(each, label_names) for each in value]
    return named_label(value, label_names)


def _plain(value: Any) -> Any:
    """Return a value as JSON would hold it."""
    if isinstance(value, str):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return list(value) if all(type(x) is str for x in value) else [*map(_plain, value)]
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value


def _has_token_in_each_row(rows: list[dict[str, Any]]) -> bool:
    keys = [key for row in rows[:1] for key in row]
    word = names.first_named(keys, names.WORDS)
    if word is None:
        return False
    cells = [row.get(keys[word]) for row in rows[:SAMPLE_RECORDS]]
    return share(isinstance(x, str) and " " not in x and not is_list(x) for x in cells) > 0.5
