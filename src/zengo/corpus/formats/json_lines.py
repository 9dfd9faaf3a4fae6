"""JSON: a record on each line, or records in an array. Both are read a chunk at a time."""

import json
import re
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from zengo.base.errors import InputError
from zengo.base.finite import with_finite_numbers
from zengo.corpus.document import Document, TextSpan
from zengo.corpus.formats.shared.json_records import (
    first_records,
    json_boundary,
    json_layout,
    json_records,
)
from zengo.corpus.formats.shared.records import RecordFormat
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.registry import JSON_SUFFIXES
from zengo.corpus.sentence import Sentence, json_labels
from zengo.spans.span import ExtraSpan

if TYPE_CHECKING:
    from zengo.corpus.parsed_document import ParsedDocument

#: An object's first key, perhaps inside an array or after the text of one of spaCy's tuples.
_JSON_START = re.compile(r'\s*(\[\s*){0,2}("([^"\\\n]|\\.)*+"\s*,\s*)?\{\s*"[^"\n]*"\s*:')
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False).encode


class JsonLines(RecordFormat):
    """Records in JSON, under keys that are guessed unless the user names them."""

    name = "jsonl"

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether a file is named as JSON, or opens with an object."""
        return head.has_suffix(*JSON_SUFFIXES) or _JSON_START.match(head.text) is not None

    def __init__(self, head: Head, options: ReadOptions) -> None:
        self._json_layout = json_layout(head)
        sample = (record for fields in first_records(head) for record in self.unpack(fields))
        super().__init__(self.title(), sample, head.name, options)

    def title(self) -> str:
        """Return what the summary calls the format."""
        return self._json_layout.value

    def unpack(self, fields: dict[str, Any]) -> list[dict[str, Any]]:
        """Return the records within one object."""
        return [fields]

    def boundary(self, text: str, opens_file: bool) -> int:
        """Return a place between two values."""
        return json_boundary(text, opens_file, self._json_layout)

    def raw_records(self, chunk: Chunk) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield the records within each object, after the line that it starts on."""
        for line, fields in json_records(chunk, self._json_layout):
            try:
                records = self.unpack(fields)
            except InputError as error:
                raise InputError(f"{chunk.place(line)}: {error}") from None
            for record in records:
                yield line, record

    @classmethod
    def write(cls, documents: Sequence["ParsedDocument"]) -> Iterator[str]:
        """Yield a line for each record, as tokens or as a text, whichever it was read as."""
        for number, document in enumerate(documents):
            identity = {}
            if document.is_marked:
                identity["document"] = number if document.id is None else document.id
            elif document.id is not None:
                identity["id"] = document.id
            for record in document.records:
                if isinstance(record.item, Document):
                    yield json_line(identity | _document_fields(record.item))
                else:
                    yield json_line(identity | _sentence_fields(record.item))


class ToolExport(JsonLines):
    """The base of the formats that are one annotation tool's JSON."""

    #: The tool's name.
    tool: ClassVar[str]

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether a file is JSON, and any of its first records is this tool's."""
        is_json = options.format == JsonLines.name or super().recognises(head, options)
        return is_json and any(map(cls.is_tools_record, first_records(head)))

    @classmethod
    @abstractmethod
    def is_tools_record(cls, fields: dict[str, Any]) -> bool:
        """Tell whether a record was written by this tool."""

    def title(self) -> str:
        """Return the tool's name, for the summary."""
        return f"{self.tool}'s JSON"


def json_text(value: Any) -> str:
    """Return a value as JSON on one line, with null for any number that is not finite."""
    try:
        return _encode(value)
    except ValueError:
        return _encode(with_finite_numbers(value))


def json_line(value: Any) -> str:
    """Return a value as one line of JSON Lines."""
    return json_text(value) + "\n"


def span_fields(document: Document) -> dict[str, Any]:
    """Return the keys of a record that hold a document's spans."""
    fields: dict[str, Any] = {"spans": _span_objects(document.spans)}
    if document.discontinuous:
        fields["discontinuous_spans"] = [_span_objects(each) for each in document.discontinuous]
    return fields


def extra_span_fields(sentence: Sentence) -> dict[str, Any]:
    """Return the key of a record that holds any spans that a sentence's labels do not show."""
    if not sentence.extra_spans:
        return {}
    return {"extra_spans": [ExtraSpan(*span)._asdict() for span in sentence.extra_spans]}


def segment_fields(document: Document) -> dict[str, Any]:
    """Return the keys of a record that hold a document's own tokens and sentences."""
    fields: dict[str, Any] = {}
    if document.given_tokens is not None:
        fields["token_offsets"] = document.given_tokens
    if len(document.given_sentences or ()) > 1:
        fields["sentences"] = document.given_sentences
    return fields


def token_rows(sentence: Sentence) -> list[Any]:
    """Return each token alone, or in a list with its extra columns."""
    if not sentence.columns:
        return sentence.tokens
    return [list(row) for row in zip(sentence.tokens, *sentence.columns, strict=True)]


def _span_objects(spans: Sequence[TextSpan]) -> list[dict[str, Any]]:
    return [
        {"start": span.start, "end": span.end, "label": span.label, "text": span.text}
        for span in spans
    ]


def _sentence_fields(sentence: Sentence) -> dict[str, Any]:
    if sentence.frames is not None:
        fields: dict[str, Any] = {"frames": sentence.frames.tolist()}
    else:
        fields = {"tokens": token_rows(sentence)}
    if sentence.text is not None:
        fields = {"text": sentence.text, **fields, "offsets": sentence.offsets}
    if sentence.labels is not None:
        fields["labels"] = json_labels(sentence.labels)
    return fields | extra_span_fields(sentence)


def _document_fields(document: Document) -> dict[str, Any]:
    fields: dict[str, Any] = {"text": document.text}
    if document.complete or document.spans or document.rejected:
        fields |= span_fields(document)
        if not document.complete:
            fields |= {"partial": True, "rejected_spans": _span_objects(document.rejected)}
    return fields | segment_fields(document)
