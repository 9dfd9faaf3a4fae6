"""What Prodigy's db-out writes: texts with an annotator's answer."""

from collections.abc import Iterable
from typing import Any

from zengo.corpus.detect.keys import list_at, span_keys
from zengo.corpus.document import Document
from zengo.corpus.formats.json_lines import ToolExport
from zengo.corpus.formats.shared.records import NormalisedRecord
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk

_ANSWERS = "accept", "reject", "ignore"


class Prodigy(ToolExport):
    """A manual answer is about the whole text. A binary one is only about the span it shows."""

    name = "prodigy"
    tool = "Prodigy"

    @classmethod
    def is_tools_record(cls, fields: dict[str, Any]) -> bool:
        """Tell whether a record has an answer, and not just as metadata of doccano's."""
        return fields.get("answer") in _ANSWERS and "Comments" not in fields

    def normalise(self, fields: dict[str, Any]) -> NormalisedRecord:
        """Return a record with the spans that were accepted, and partial if others may be there."""
        record = super().normalise(fields)
        answer = fields.get("answer")
        if answer not in _ANSWERS:  # It was loaded, and perhaps has a model's suggestions.
            return record._replace(unused=UNANNOTATED) if "_input_hash" in fields else record
        normalised = dict(record.fields)
        if self.options.whole_sequence:
            normalised.setdefault("label", normalised.get("accept"))
        spans = list_at(normalised, "spans")
        is_binary = _is_binary(fields) and bool(spans)
        if answer == "ignore":
            return NormalisedRecord(normalised, "ignored text")
        if answer == "reject" and not (is_binary and len(spans) == 1):
            return NormalisedRecord(normalised, "rejected text")

        def spans_with(wanted: str) -> list[Any]:
            return [span for span in spans if _answer_about(span, answer) == wanted]

        if "spans" in normalised or not span_keys(
            [normalised]
        ):  # Prodigy leaves out an empty list.
            normalised["spans"] = spans_with("accept")
        rejected = spans_with("reject")
        if (is_binary and not fields.get("no_missing")) or spans_with("ignore"):
            normalised |= {"partial": True, "rejected_spans": rejected}
            return record._replace(fields=normalised)
        left_out = [*record.left_out, *["rejected span"] * len(rejected)]
        return NormalisedRecord(normalised, left_out=left_out)

    def parse_records(self, raw_records: Iterable[tuple[str, dict[str, Any]]]) -> ParsedChunk:
        """Parse some records, and gather the binary answers about one text in its first."""
        parsed = super().parse_records(raw_records)
        if not self.options.wants_labels:
            return parsed
        first_by_text: dict[str, Document] = {}
        for record in parsed.records:
            document = record.item
            if record.unused or not isinstance(document, Document) or document.complete:
                continue
            first = first_by_text.setdefault(document.text, document)
            if first is not document:
                first.spans += [span for span in document.spans if span not in first.spans]
                first.rejected += document.rejected
                record.unused = "merged answer"
        return parsed


def _answer_about(span: Any, answer_about_text: Any) -> Any:
    """Return a span's own answer, which those of merged records have, or else its text's."""
    return span.get("answer", answer_about_text) if isinstance(span, dict) else answer_about_text


def _is_binary(fields: dict[str, Any]) -> bool:
    """Tell whether the annotator only said yes or no to what was shown."""
    if isinstance(fields.get("_is_binary"), bool):
        return bool(fields["_is_binary"])
    view = fields.get("view_id") or fields.get("_view_id")
    if view:
        return view in ("ner", "spans")
    # Before records named their view, those of ner.teach had one span and the model's score.
    spans = list_at(fields, "spans")
    is_scored = len(spans) == 1 and isinstance(spans[0], dict) and "score" in spans[0]
    return is_scored and "tokens" not in fields
