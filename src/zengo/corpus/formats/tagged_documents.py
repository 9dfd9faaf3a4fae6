"""The lines that `zengo tag --documents` writes, whose spans are a model's and no annotator's."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.detect.keys import PREDICTED, list_at
from zengo.corpus.document import Document
from zengo.corpus.formats.json_lines import ToolExport
from zengo.corpus.formats.shared.json_records import first_records
from zengo.corpus.io.source import Chunk, Head
from zengo.corpus.parsed_chunk import ParsedChunk
from zengo.corpus.read_options import ReadOptions

#: The key that is true in a line if each of its spans is one token with a plain label.
PLAIN_LABELS = "plain_labels"
_WRAP = re.compile(r"[ \t]*+[\r\n]\s*+")


class TaggedDocuments(ToolExport):
    """A text's spans are predictions. Plain labels are read as those of its sentences' tokens."""

    name = "tagged-documents"
    tool = "zengo"

    @classmethod
    def recognises(cls, head: Head, options: ReadOptions) -> bool:
        """Tell whether a model gave all the first spans. Any others are someone's corrections."""
        if not super().recognises(head, options):
            return False
        return all(map(cls.is_tools_record, filter(_spans_in, first_records(head))))

    @classmethod
    def is_tools_record(cls, fields: dict[str, Any]) -> bool:
        """Tell whether a record is a text without tokens, whose spans all have probabilities."""
        spans = _spans_in(fields)
        is_text = isinstance(fields.get("text"), str) and "tokens" not in fields
        return is_text and bool(spans) and all(map(_has_probability, spans))

    def unpack(self, fields: dict[str, Any]) -> list[dict[str, Any]]:
        """Return a record for each sentence of a text that has plain labels."""
        if fields.get(PLAIN_LABELS) is not True or not self.options.wants_labels:
            return [fields]
        sentences = list_at(fields, "sentences")
        if not all(isinstance(pair, list) and len(pair) == 2 for pair in sentences):
            raise InputError("each of the sentences needs a start and an end")
        text: Any = fields.get("text")
        document = Document(text, _spans_in(fields), fields.get("id"), sentences=sentences or None)
        return list(_sentence_records(document))

    def parse(self, chunk: Chunk) -> ParsedChunk:
        """Mark each text as a prediction, and give its spans their probabilities."""
        parsed = super().parse(chunk)
        for record in parsed.records:
            listed = _spans_in(record.fields or {})
            if isinstance(record.item, Document) and all(map(_has_probability, listed)):
                record.is_prediction = True
                found = {span[:3]: span for span in Document(record.item.text, listed).spans}
                record.item.spans = [found.get(span[:3], span) for span in record.item.spans]
        return parsed


def _spans_in(fields: dict[str, Any]) -> list[Any]:
    return list_at(fields, "spans")


def _has_probability(span: Any) -> bool:
    return isinstance(span, dict) and isinstance(span.get("probability"), float)


def _sentence_records(document: Document) -> Iterator[dict[str, Any]]:
    """Yield each sentence as `zengo tag --jsonl` would write it. Each span is one token."""
    spans = sorted(document.spans, key=lambda span: span.start)
    starts = [span.start for span in spans]
    for start, end, text in document.sentences:
        inside = spans[bisect_left(starts, start) : bisect_left(starts, end)]
        yield {
            "document": document.id,
            "text": text,
            "tokens": [_WRAP.sub("", span.text) for span in inside],
            "offsets": [[span.start - start, span.end - start] for span in inside],
            PREDICTED: [span.label for span in inside],
        }
