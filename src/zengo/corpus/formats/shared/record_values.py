"""The values in a record: lists of spans and lists of labels, as each tool spells them."""

from collections.abc import Mapping
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect.keys import first_value, needs_names
from zengo.corpus.detect.offsets import RawSpan
from zengo.corpus.read_options import named_label

#: The keys under which a span may have each of its values.
_START = "start", "start_offset", "start_char", "start_idx", "begin"
_END = "end", "end_offset", "end_char", "end_idx"
_START_AND_END = "span", "offsets", "offset"
_LABEL = "label", "labels", "type", "tag", "entity_group", "entity_type", "entity", "category"
_QUOTED = "text", "name", "word"
_OFFSET_TYPES = int | float | str


def as_span_objects(value: Any) -> Any:
    """Return spans that `datasets` holds as a list for each field as a list of objects."""
    if not isinstance(value, dict) or not isinstance(value.get("start"), list):
        return value
    columns = {name: column for name, column in value.items() if isinstance(column, list)}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=False)]


def raw_spans(values: list[Any], label_names: tuple[str, ...] | None = None) -> list[RawSpan]:
    """Return a record's spans. One that has several labels is a span for each."""
    return [span for value in values for span in _spans_in(value, label_names)]


def token_labels(values: list[Any], key: str, label_names: tuple[str, ...] | None) -> list[Any]:
    """Return a label for each token. As in Python, null means any, and a list any of its own."""
    if not label_names and needs_names(key, values):
        raise InputError(
            f'the labels in "{key}" are numbers; give their names in order, as in '
            "--label-names O,B-PER,I-PER"
        )
    if key in ("entities", "ents"):  # spaCy marks a token that is unknown, or known to be wrong.
        values = [None if tag == "-" or str(tag).startswith("!") else tag for tag in values]
    if not label_names and all(type(value) is str for value in values):
        return values
    return [_token_label(value, label_names) for value in values]


def _token_label(value: Any, label_names: tuple[str, ...] | None) -> Any:
    if isinstance(value, list) and value:
        return {str(named_label(choice, label_names)) for choice in value}
    return named_label(value, label_names)


def _spans_in(value: Any, label_names: tuple[str, ...] | None) -> list[RawSpan]:
    """Return the spans that one object or triple stands for."""
    start: Any = None
    end: Any = None
    labels = None
    quoted = None
    if isinstance(value, Mapping):
        start = first_value(value, _START, _OFFSET_TYPES)
        end = first_value(value, _END, _OFFSET_TYPES)
        pair = first_value(value, _START_AND_END, list)
        if start is None and pair and len(pair) == 2:
            start, end = pair
        labels = first_value(value, _LABEL, str | int | list)
        quoted = first_value(value, _QUOTED, str)
    elif isinstance(value, list | tuple) and len(value) >= 3:
        start, end, labels = value[:3]
        if isinstance(start, str) and _is_whole(labels):  # The label comes first.
            labels, start, end = value[:3]
    if not isinstance(labels, list):
        labels = [labels]
    has_labels = all(isinstance(label, str | int) for label in labels)
    if not (_is_whole(start) and _is_whole(end) and has_labels):
        raise InputError(f"{value!r} is not a span with a start, an end and a label")
    return [
        RawSpan(int(start), int(end), str(named_label(label, label_names)).strip(), quoted)
        for label in labels
    ]


def _is_whole(value: Any) -> bool:
    """Tell whether a value is an offset. One that was in a table may be a float or a string."""
    if isinstance(value, str):
        return value.isdecimal()
    return type(value) is int or (type(value) is float and value.is_integer())
