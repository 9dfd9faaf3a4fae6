"""Documents as the lines of JSON that `zengo tag --documents` writes."""

from collections.abc import Callable, Iterable
from typing import Any

from zengo.base.writing import FilePath
from zengo.corpus.document import Document
from zengo.corpus.formats.json_lines import json_line
from zengo.corpus.io.destinations import Destination, opened_destination

JsonObject = dict[str, Any]


def span_fields(document: Document) -> JsonObject:
    """Return what is written of a tagger's document, after its id and its text."""
    return {"spans": [span._asdict() for span in document.spans]}


def segment_fields(document: Document) -> JsonObject:
    """Return what is written of a segmenter's document, after its id and its text."""
    offsets = document.given_tokens or []
    return {
        "tokens": [document.text[start:end] for start, end in offsets],
        "offsets": offsets,
        "sentences": document.given_sentences,
    }


def write_documents(
    documents: Iterable[Document],
    fields_of: Callable[[Document], JsonObject],
    output: Destination,
    inputs: list[FilePath],
) -> None:
    """Write a line for each document as soon as it comes, unless the output is an input."""
    with opened_destination(output, inputs) as stream:
        for document in documents:
            line = json_line({"id": document.id, "text": document.text, **fields_of(document)})
            # A lone surrogate, which JSON allows, comes out as its JSON escape.
            stream.write(line.encode(errors="backslashreplace"))
        stream.flush()
