"""What Prodigy's db-out writes: texts with an annotator's answer."""

from collections.abc import Iterable
from typing import Any

from zengo.corpus.detect.keys import first_of, span_keys
from zengo.corpus.document import Document
from zengo.corpus.formats.json_lines import JsonLines
from zengo.corpus.formats.shared.records import Entry
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk

_UNUSED = {"reject": "rejected text", "ignore": "ignored text"}
_ANSWERS = "accept", *_UNUSED


class Prodigy(JsonLines):
    """A manual answer is about the whole text. A binary one is only about the span it shows."""

    name = "prodigy"
    tool = "Prodigy"

    @classmethod
    def is_own(cls, fields: dict[str, Any]) -> bool:
        return fields.get("answer") in _ANSWERS and "Comments" not in fields

    def entry(self, fields: dict[str, Any]) -> Entry:
        entry = super().entry(fields)
        answer, own = fields.get("answer"), dict(entry.fields)
        if answer not in _ANSWERS:  # It was loaded, and perhaps has a model's suggestions.
            return entry._replace(unused=UNANNOTATED) if "_input_hash" in fields else entry
        if self.options.whole_sequence:
            own.setdefault("label", own.get("accept"))
        spans = first_of(own, ("spans",), list) or []
        is_binary = _is_binary(fields) and bool(spans)
        if answer == "ignore" or (answer == "reject" and not (is_binary and len(spans) == 1)):
            return Entry(own, _UNUSED[answer])

        def answered(wanted: str) -> list[Any]:
            return [
                x
                for x in spans
                if (x.get("answer", answer) if isinstance(x, dict) else answer) == wanted
            ]

        if "spans" in own or not span_keys([own]):  # Prodigy leaves out an empty list.
            own["spans"] = answered("accept")
        if (is_binary and not fields.get("no_missing")) or answered("ignore"):
            own |= {"partial": True, "rejected_spans": answered("reject")}
            return entry._replace(fields=own)
        return Entry(own, left_out=[*entry.left_out, *["rejected span"] * len(answered("reject"))])

    def block_of(self, objects: Iterable[tuple[str, dict[str, Any]]]) -> ParsedChunk:
        """Gather the binary answers about one text in its first record."""
        block = super().block_of(objects)
        if not self.options.wants_labels:
            return block
        firsts: dict[str, Document] = {}
        for record in block.records:
            document = record.item
            if record.unused or not isinstance(document, Document) or document.complete:
                continue
            first = firsts.setdefault(document.text, document)
            if first is not document:
                first.spans += [span for span in document.spans if span not in first.spans]
                first.rejected += document.rejected
                record.unused = "merged answer"
        return block


def _is_binary(fields: dict[str, Any]) -> bool:
    if isinstance(fields.get("_is_binary"), bool):
        return bool(fields["_is_binary"])
    if view := fields.get("view_id") or fields.get("_view_id"):
        return view in ("ner", "spans")
    # Before records named their view, those of ner.teach had one span and the model's score.
    spans = first_of(fields, ("spans",), list) or []
    is_scored = len(spans) == 1 and isinstance(spans[0], dict) and "score" in spans[0]
    return is_scored and "tokens" not in fields
