"""Corpora that are Python objects: a pandas `DataFrame`, a Hugging Face `Dataset`, or dicts.

Neither library is imported. Objects are known by their methods, which other libraries copy.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from zengo.base.errors import InputError
from zengo.corpus.detect import names
from zengo.corpus.detect.profiles import is_list
from zengo.corpus.detect.samples import most
from zengo.corpus.formats.base import Format
from zengo.corpus.formats.columns import Columns
from zengo.corpus.formats.shared.cells import CellParser
from zengo.corpus.formats.shared.records import SAMPLE_RECORDS, RecordFormat
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.loading.arguments import is_dataset
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions, named_label

Row = dict[str, Any]


class InMemoryCorpus(NamedTuple):
    """What messages call an object, what read it, and all that is in it."""

    name: str
    reader: Format
    parsed: ParsedChunk


def read_in_memory(table: Any, options: ReadOptions) -> InMemoryCorpus:
    """Read a table, a mapping of columns or a list of records."""
    name = f"the {type(table).__name__}"
    if isinstance(table, Mapping):
        table = _rows_of_columns(table, name)
    if hasattr(table, "with_format"):  # A Dataset may be set to give tensors or frames.
        table = table.with_format(None)
    if isinstance(table, list):
        _require_records(table, name)
    rows = _plain_rows(table, options)
    if not isinstance(table, list) and _has_token_in_each_row(rows):
        frame = table.to_pandas() if hasattr(table, "to_pandas") else table
        text = frame.to_csv(index=False, lineterminator="\n")
        columns = Columns(Head(name, text), options)
        return InMemoryCorpus(name, columns, columns.parse(Chunk.of(text, name)))

    cells = CellParser(_columns_of_lists(rows[:SAMPLE_RECORDS]), options)
    sample = map(cells.parse, rows[:SAMPLE_RECORDS])
    reader = _RowsInMemory("a sentence in each row", sample, name, options)
    records = ((f"{name}, row {number}", cells.parse(row)) for number, row in enumerate(rows))
    return InMemoryCorpus(name, reader, reader.parse_records(records))


class _RowsInMemory(RecordFormat):
    """Parses records that are in memory already, so it is never asked about a file."""

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        return False

    def raw_records(self, chunk: Chunk) -> Iterator[tuple[int, Row]]:
        raise NotImplementedError


def _rows_of_columns(columns: Mapping[str, Any], name: str) -> list[Row]:
    """Return the rows of a mapping of lists. Any other mapping is taken for a `DatasetDict`."""
    are_lists = all(isinstance(column, list) for column in columns.values())
    if not are_lists or len({len(column) for column in columns.values()}) > 1:
        raise InputError(f"{name} has the splits {', '.join(map(str, columns))}; pass one of them")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _require_records(items: list[Any], name: str) -> None:
    for number, item in enumerate(items):
        if not isinstance(item, Mapping):
            found = type(item).__name__
            raise InputError(f"{name}, row {number}: this is a {found}, but the first is a record")


def _plain_rows(table: Any, options: ReadOptions) -> list[Row]:
    """Return the rows as JSON would hold them, with the names that a `Dataset` has for labels."""
    records = table.to_dict("records") if hasattr(table, "iloc") else table
    rows = [{str(key): _plain(value) for key, value in row.items()} for row in records]
    if is_dataset(table) and not options.label_names:
        for key, label_names in _class_names(table).items():
            for row in rows:
                row[key] = _named(row[key], label_names)
    return rows


def _class_names(dataset: Any) -> dict[str, tuple[str, ...]]:
    """Return the names in each column that is a `ClassLabel`, or a list of those."""
    by_column = {}
    for key, feature in (getattr(dataset, "features", None) or {}).items():
        element = getattr(feature, "feature", feature)
        if getattr(element, "names", None):
            by_column[key] = tuple(element.names)
    return by_column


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
        are_strings = all(type(each) is str for each in value)
        return list(value) if are_strings else [_plain(each) for each in value]
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    return None if isinstance(value, float) and math.isnan(value) else value


def _columns_of_lists(sample: list[Row]) -> set[str]:
    """Return the columns whose strings are lists, as in a table that was read from CSV."""
    keys = sample[0] if sample else {}
    return {
        key
        for key in keys
        if most(is_list(row[key]) for row in sample if isinstance(row.get(key), str))
    }


def _has_token_in_each_row(rows: list[Row]) -> bool:
    keys = rows[0] if rows else {}
    word_key = next(filter(names.WORDS.fullmatch, keys), None)
    if word_key is None:
        return False
    cells = [row.get(word_key) for row in rows[:SAMPLE_RECORDS]]
    return most(isinstance(cell, str) and " " not in cell and not is_list(cell) for cell in cells)
