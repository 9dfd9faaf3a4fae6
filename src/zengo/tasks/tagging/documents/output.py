"""Documents as the lines of JSON that `zengo tag --documents` writes.

A line is made a part at a time, since whole it would take many times the memory of the text.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from zengo.base.arrays import Array
from zengo.base.writing import FilePath
from zengo.corpus.document import Document, MarkedDocument, TextSpan
from zengo.corpus.formats.json_lines import json_text
from zengo.corpus.formats.tagged_documents import PLAIN_LABELS
from zengo.corpus.io.destinations import Destination, opened_destination

#: The keys that follow a document's id and its text, each with the items of its list, or a flag.
Lists = Mapping[str, Iterable[Any] | bool]

_ITEMS_IN_A_PART = 10_000


def span_lists(document: Document) -> Lists:
    """Return what is written of a tagger's document."""
    return {"spans": map(TextSpan._asdict, document.spans)}


def plain_label_lists(document: MarkedDocument) -> Lists:
    """Return what is written if each span is a token, so that it can be read back as one."""
    sentences = _each_row(document.sentence_rows)
    return {**span_lists(document), "sentences": sentences, PLAIN_LABELS: True}


def segment_lists(document: MarkedDocument) -> Lists:
    """Return what is written of a segmenter's document."""
    return {
        "tokens": (document.text[start:end] for start, end in _each_row(document.token_rows)),
        "offsets": _each_row(document.token_rows),
        "sentences": _each_row(document.sentence_rows),
    }


def write_documents(
    documents: Iterable[MarkedDocument],
    lists_of: Callable[[MarkedDocument], Lists],
    output: Destination,
    inputs: list[FilePath],
) -> None:
    """Write a line for each document as soon as it comes, unless the output is an input."""
    with opened_destination(output, inputs) as stream:
        for document in documents:
            for part in _parts_of_line(document, lists_of(document)):
                # A lone surrogate, which JSON allows, comes out as its JSON escape.
                stream.write(part.encode(errors="backslashreplace"))
        stream.flush()


def _each_row(rows: Array) -> Iterator[list[int]]:
    for first in range(0, len(rows), _ITEMS_IN_A_PART):
        yield from rows[first : first + _ITEMS_IN_A_PART].tolist()


def _parts_of_line(document: Document, lists: Lists) -> Iterator[str]:
    yield json_text({"id": document.id, "text": document.text}).removesuffix("}")
    for key, items in lists.items():
        yield f', "{key}": '
        if isinstance(items, bool):
            yield json_text(items)
            continue
        yield "["
        remaining = iter(items)
        separator = ""
        while part := list(islice(remaining, _ITEMS_IN_A_PART)):
            yield separator + json_text(part)[1:-1]
            separator = ", "
        yield "]"
    yield "}\n"
