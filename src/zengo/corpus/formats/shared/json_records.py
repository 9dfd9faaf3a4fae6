"""Finding the records in a file of JSON, a chunk at a time, however they are laid out."""

import functools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from itertools import islice
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.formats.shared.records import SAMPLE_RECORDS
from zengo.corpus.io.source import Chunk, Head, after_last_line

#: An array that opens with a string is one of spaCy's tuples, and so a record itself.
_ARRAY_START = re.compile(r'\s*\[(?!\s*")')
_BETWEEN_VALUES = re.compile(r"[\s,]*")
#: The keys under which one object may hold all the records.
_WRAPPER_KEYS = "data", "annotations", "examples", "documents", "rows", "train"
_decode_at = json.JSONDecoder().raw_decode


class JsonLayout(Enum):
    """How a file's records follow each other. Each value is what the summary calls the file."""

    LINES = "JSON Lines"
    ARRAY = "a JSON array"
    #: One after another, each over several lines.
    INDENTED = "JSON"


def json_layout(head: Head) -> JsonLayout:
    """Return the layout of a file that opens in this way."""
    if _ARRAY_START.match(head.text):
        return JsonLayout.ARRAY
    first_line, line_feed, _ = head.text.lstrip().partition("\n")
    ends_within_value = first_line.rstrip().endswith(("{", "[", ","))
    return JsonLayout.INDENTED if line_feed and ends_within_value else JsonLayout.LINES


def json_boundary(text: str, opens_file: bool, layout: JsonLayout) -> int:
    """Return the last place at which a chunk may end, or 0 if there is none."""
    if layout is JsonLayout.LINES:
        return after_last_line(text)
    starts = []
    with suppress(ValueError, RecursionError):  # The text may end within a value.
        for start, _ in _values(text, opens_array=layout is JsonLayout.ARRAY and opens_file):
            starts.append(start)
    # The last value is left for the next chunk, which is then sure to hold the array's end.
    return starts[-1] if len(starts) > 1 else 0


@functools.lru_cache(maxsize=1)
def first_records(head: Head) -> list[dict[str, Any]]:
    """Return the first records, which several formats look at in turn."""
    records = []
    with suppress(InputError):  # The head may end within a record.
        numbered = json_records(Chunk.of(head.text, head.name), json_layout(head))
        for _, fields in islice(numbered, SAMPLE_RECORDS):
            records.append(fields)
    return records


def json_records(chunk: Chunk, layout: JsonLayout) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each record of a chunk, after the line that its value starts on."""
    line = 0
    try:
        if layout is JsonLayout.LINES:
            for line, text in enumerate(chunk.text_lines()):
                if text.strip():
                    for fields in _records_in(json.loads(text)):
                        yield line, fields
        else:
            for line, value in _numbered_values(chunk, is_array=layout is JsonLayout.ARRAY):
                for fields in _records_in(value):
                    yield line, fields
    except InputError as error:
        raise InputError(f"{chunk.place(line)}: {error}") from None
    except json.JSONDecodeError as error:
        if layout is not JsonLayout.LINES:
            line = min(error.lineno, chunk.lines) - 1
        raise InputError(f"{chunk.place(line)}: not one JSON object ({error.msg})") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{chunk.place(line)}: not one JSON object ({error})") from None


def _numbered_values(chunk: Chunk, is_array: bool) -> Iterator[tuple[int, Any]]:
    """Yield each value of a chunk that is not JSON Lines, after the line that it starts on."""
    text = chunk.data.decode()
    line = 0
    previous_start = 0
    values = _values(
        text, opens_array=is_array and chunk.opens_file, must_close=is_array and chunk.ends_file
    )
    for start, value in values:
        line += text.count("\n", previous_start, start)
        previous_start = start
        yield line, value


def _values(text: str, opens_array: bool, must_close: bool = False) -> Iterator[tuple[int, Any]]:
    """Yield the elements of an array, or values that follow each other, after their positions."""
    at = _after_gap(text, text.index("[") + 1 if opens_array else 0)
    is_closed = False
    while at < len(text):
        if text[at] == "]":
            is_closed = True
            end = at + 1
        else:
            value, end = _decode_at(text, at)
            yield at, value
        at = _after_gap(text, end)
    if must_close and not is_closed:
        raise json.JSONDecodeError("the array is cut short", text, len(text))


def _after_gap(text: str, at: int) -> int:
    gap = _BETWEEN_VALUES.match(text, at)
    return gap.end() if gap else at


def _records_in(value: Any) -> list[dict[str, Any]]:
    """Return a value as a record, or the records that it wraps."""
    if isinstance(value, list):
        if [*map(type, value)] == [str, dict]:  # spaCy's training tuple.
            text, annotations = value
            return [{"text": text, **annotations}]
        return [record for each in value if each is not None for record in _records_in(each)]
    if not isinstance(value, dict):
        raise InputError('not a JSON object, such as {"text": "..."}')
    if _is_table_by_columns(value):
        row_numbers = next(iter(value.values()))
        return [{name: column[row] for name, column in value.items()} for row in row_numbers]
    wrapped = [value[key] for key in _WRAPPER_KEYS if isinstance(value.get(key), list)]
    if wrapped and not _has_words(value):
        return _records_in(wrapped[0])
    return [value]


def _is_table_by_columns(value: dict[str, Any]) -> bool:
    """Tell whether each value is a column with the rows' numbers for its keys, as pandas has it."""
    if len(value) < 2 and "text" not in value and "tokens" not in value:
        return False
    first = next(iter(value.values()))
    if not (isinstance(first, dict) and first and all(map(str.isdecimal, first))):
        return False
    return all(isinstance(each, dict) and each.keys() == first.keys() for each in value.values())


def _has_words(value: dict[str, Any]) -> bool:
    """Tell whether an object has a text or tokens of its own, and so wraps no other records."""
    has_text = any(isinstance(value.get(key), str | dict) for key in ("text", "data"))
    return has_text or "tokens" in value or "words" in value
