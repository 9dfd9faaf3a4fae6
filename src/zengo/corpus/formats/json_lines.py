"""JSON: a record on each line, or records in an array. Both are read a chunk at a time."""

import functools
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

from zengo.base.errors import InputError
from zengo.base.finite import with_finite_numbers
from zengo.corpus.document import Document
from zengo.corpus.formats.shared.records import SAMPLE_RECORDS, RecordFormat
from zengo.corpus.io.source import Chunk, Head, after_last_line
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import Passage

_LINES, _ARRAY, _VALUES = "JSON Lines", "a JSON array", "JSON"
#: An array that opens with a string is one of spaCy's tuples, and so a record itself.
_ARRAY_START = re.compile(r'\s*\[(?!\s*")')
_BETWEEN_VALUES = re.compile(r"[\s,]*")
_WRAPPERS = "data", "annotations", "examples", "documents", "rows", "train"
_decode_at = json.JSONDecoder().raw_decode
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False).encode


class JsonLines(RecordFormat):
    """Each tool that exports JSON has a subclass, which knows that tool's records."""

    name = "jsonl"
    #: The tool's name.
    tool = ""

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        return not cls.tool or any(map(cls.is_own, first_records(head)))

    @classmethod
    def is_own(cls, fields: dict[str, Any]) -> bool:
        """Tell whether a record was written by this class's tool."""
        return False

    def __init__(self, head: Head, options: ReadOptions) -> None:
        self._layout = _layout_of(head)
        self.title = f"{self.tool}'s JSON" if self.tool else self._layout
        sample = (part for fields in first_records(head) for part in self.parts(fields))
        self.examine(sample, head.name, options)

    def parts(self, fields: dict[str, Any]) -> list[dict[str, Any]]:
        """Return the records within one object."""
        return [fields]

    def boundary(self, text: str, opens_file: bool) -> int:
        if self._layout == _LINES:
            return after_last_line(text)
        # The last value is left for the next chunk, which is then sure to hold the array's end.
        starts: list[int] = []
        with suppress(ValueError, RecursionError):
            starts.extend(at for at, _ in _values(text, self._layout == _ARRAY and opens_file))
        return starts[-1] if len(starts) > 1 else 0

    def objects(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        for line, fields in _objects(chunk, self._layout):
            try:
                parts = self.parts(fields)
            except InputError as error:
                raise InputError(f"{chunk.place(line)}: {error}") from None
            yield from ((line, part) for part in parts)

    @classmethod
    def write(cls, passages: Sequence["Passage"]) -> Iterator[tuple[str, str]]:
        for number, passage in enumerate(passages):
            for item in passage.items:
                fields = (
                    _document_fields(item) if isinstance(item, Document) else _sentence_fields(item)
                )
                if passage.is_marked:
                    fields = {"document": number if passage.id is None else passage.id} | fields
                elif passage.id is not None:
                    fields = {"id": passage.id} | fields
                yield "", json_line(fields)


def json_text(value: Any) -> str:
    """Return a value as JSON on one line, with null for any number that is not finite."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(with_finite_numbers(value))


def json_line(value: Any) -> str:
    return json_text(value) + "\n"


def span_objects(spans: Sequence[Any]) -> list[dict[str, Any]]:
    return [{"start": x.start, "end": x.end, "label": x.label, "text": x.text} for x in spans]


def span_fields(document: Document) -> dict[str, Any]:
    """Return the keys of a record that hold a document's spans."""
    fields: dict[str, Any] = {"spans": span_objects(document.spans)}
    if document.discontinuous:
        fields["discontinuous_spans"] = [*map(span_objects, document.discontinuous)]
    return fields


def token_rows(sentence: Sentence) -> list[Any]:
    """Return each token alone, or in a list with its extra columns."""
    if not sentence.columns:
        return sentence.tokens
    return [list(row) for row in zip(sentence.tokens, *sentence.columns, strict=True)]


def _sentence_fields(sentence: Sentence) -> dict[str, Any]:
    if sentence.frames is not None:
        fields: dict[str, Any] = {"frames": sentence.frames.tolist()}
    else:
        fields = {"tokens": token_rows(sentence)}
    if sentence.text is not None:
        fields = {"text": sentence.text, **fields, "offsets": sentence.offsets}
    if sentence.labels is not None:
        fields["labels"] = [sorted(x) if isinstance(x, set) else x for x in sentence.labels]
    return fields


def _document_fields(document: Document) -> dict[str, Any]:
    fields: dict[str, Any] = {"text": document.text}
    if document.complete or document.spans or document.rejected:
        fields |= span_fields(document)
    if not document.complete and "spans" in fields:
        fields |= {"partial": True, "rejected_spans": span_objects(document.rejected)}
    return fields | segment_fields(document)


def segment_fields(document: Document) -> dict[str, Any]:
    """Return the keys of a record that hold a document's own tokens and sentences."""
    fields: dict[str, Any] = {}
    if document.given_tokens is not None:
        fields["token_offsets"] = document.given_tokens
    if len(sentences := document.sentence_offsets(whole_spans=False)) > 1:
        fields["sentences"] = sentences
    return fields


def _layout_of(head: Head) -> str:
    if _ARRAY_START.match(head.text):
        return _ARRAY
    first, has_more, _ = head.text.lstrip().partition("\n")
    # An object that is spread over lines has its first line end within it.
    return _VALUES if has_more and first.rstrip().endswith(("{", "[", ",")) else _LINES


@functools.lru_cache(maxsize=1)
def first_records(head: Head) -> list[dict[str, Any]]:
    """Return the first records, which several formats look at in turn."""
    records: list[dict[str, Any]] = []
    with suppress(InputError):  # The head may end within a record.
        objects = _objects(Chunk.of(head.text, head.name), _layout_of(head))
        records.extend(fields for _, fields in islice(objects, SAMPLE_RECORDS))
    return records


def _objects(chunk: Chunk, layout: str) -> Iterator[tuple[int, dict[str, Any]]]:
    line = 0
    try:
        if layout == _LINES:
            for line, text in enumerate(chunk.text_lines()):
                if text.strip():
                    yield from ((line, fields) for fields in _records_in(json.loads(text)))
            return
        text, counted = chunk.data.decode(), 0
        must_close = layout == _ARRAY and chunk.ends_file
        for at, value in _values(text, layout == _ARRAY and chunk.opens_file, must_close):
            line += text.count("\n", counted, at)
            counted = at
            yield from ((line, fields) for fields in _records_in(value))
    except InputError as error:
        raise InputError(f"{chunk.place(line)}: {error}") from None
    except json.JSONDecodeError as error:
        place = chunk.place(line if layout == _LINES else min(error.lineno, chunk.lines) - 1)
        raise InputError(f"{place}: not one JSON object ({error.msg})") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{chunk.place(line)}: not one JSON object ({error})") from None


def _values(text: str, opens_array: bool, must_close: bool = False) -> Iterator[tuple[int, Any]]:
    """Yield the elements of an array, or values that follow each other, with their positions."""
    at = text.index("[") + 1 if opens_array else 0
    is_closed = False
    while (at := _after_gap(text, at)) < len(text):
        is_closed = is_closed or text[at] == "]"
        if text[at] == "]":
            at += 1
            continue
        value, end = _decode_at(text, at)
        yield at, value
        at = end
    if must_close and not is_closed:
        raise json.JSONDecodeError("the array is cut short", text, len(text))


def _after_gap(text: str, at: int) -> int:
    found = _BETWEEN_VALUES.match(text, at)
    return found.end() if found else at


def _records_in(value: Any) -> list[dict[str, Any]]:
    """Return a value as a record, or the records that it wraps."""
    if isinstance(value, list) and [*map(type, value)] == [str, dict]:  # spaCy's training tuple.
        return [{"text": value[0], **value[1]}]
    if isinstance(value, list):
        return [record for each in value if each is not None for record in _records_in(each)]
    if not isinstance(value, dict):
        raise InputError("not a JSON object")
    if "text" in value or "tokens" in value or len(value) > 1:
        rows = [x.keys() if isinstance(x, dict) else None for x in value.values()]
        # By default pandas writes each column as an object, with the rows' numbers for its keys.
        if rows[0] and all(x == rows[0] for x in rows) and all(map(str.isdecimal, rows[0])):
            return [{name: column[row] for name, column in value.items()} for row in rows[0]]
    wrapped = [value[key] for key in _WRAPPERS if isinstance(value.get(key), list)]
    is_wrapper = not any(isinstance(value.get(key), str | dict) for key in ("text", "data"))
    if wrapped and is_wrapper and value.keys().isdisjoint(("tokens", "words")):
        return _records_in(wrapped[0])
    return [value]
