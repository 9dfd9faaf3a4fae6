"""The values in a record: lists of spans and lists of labels, as each tool spells them."""

from collections.abc import Mapping
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect.keys import first_of, needs_names
from zengo.corpus.detect.offsets import GivenSpan
from zengo.corpus.read_options import named_label

_STARTS = "start", "start_offset", "start_char", "start_idx", "begin"
_ENDS = "end", "end_offset", "end_char", "end_idx"
_PAIRS = "span", "offsets", "offset"
_LABELS = "label", "labels", "type", "tag", "entity_group", "entity_type", "entity", "category"
_QUOTED = "text", "name", "word"
_Offset = int | float | str


def as_span_objects(value: Any) -> Any:
    """Return spans that `datasets` holds as a list for each field as a list of objects."""
    if not isinstance(value, dict) or not isinstance(value.get("start"), list):
        return value
    columns = {name: column for name, column in value.items() if isinstance(column, list)}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False)]


def given_spans(values: list[Any], names: tuple[str, ...] | None) -> list[GivenSpan]:
    """Return a record's spans. One that has several labels is a span for each."""
    return [span for value in values for span in _spans(value, names)]


def _spans(value: Any, names: tuple[str, ...] | None) -> list[GivenSpan]:
    start: Any = None
    end: Any = None
    labels = quoted = None
    if isinstance(value, Mapping):
        start, end = first_of(value, _STARTS, _Offset), first_of(value, _ENDS, _Offset)
        pair = first_of(value, _PAIRS, list)
        if start is None and pair and len(pair) == 2:
            start, end = pair
        labels = first_of(value, _LABELS, str | int | list)
        quoted = first_of(value, _QUOTED, str)
    elif isinstance(value, list | tuple) and len(value) >= 3:
        start, end, labels = value[:3]
        if isinstance(start, str) and _is_whole(labels):
            labels, start, end = value[:3]
    labels = labels if isinstance(labels, list) else [labels]
    if not (_is_whole(start) and _is_whole(end) and all(isinstance(x, str | int) for x in labels)):
        raise InputError(f"{value!r} is not a span with a start, an end and a label")
    offsets = int(start), int(end)
    return [GivenSpan(*offsets, str(named_label(x, names)).strip(), quoted) for x in labels]


def _is_whole(value: Any) -> bool:
    """Offsets that have been through a table may have become floats or strings."""
    if isinstance(value, str):
        return value.isdecimal()
    return type(value) is int or (type(value) is float and value.is_integer())


def token_labels(values: list[Any], key: str, names: tuple[str, ...] | None) -> list[Any]:
    """Return a label for each token. As in Python, null means any, and a list any of its own."""
    if not names and needs_names(key, values):
        raise InputError(
            f'the labels in "{key}" are numbers; give their names in order, as in '
            "--label-names O,B-PER,I-PER"
        )
    if key in ("entities", "ents"):  # spaCy marks a token that is unknown, or known to be wrong.
        values = [None if x == "-" or str(x).startswith("!") else x for x in values]
    if not names and all(type(value) is str for value in values):
        return values
    return [
        {str(named_label(x, names)) for x in value}
        if isinstance(value, list) and value
        else named_label(value, names)
        for value in values
    ]
