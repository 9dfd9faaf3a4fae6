"""."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.document import Document
from zengo.corpus.sentence import Sentence
from zengo.spans.scheme import tags_in, type_name


def token_spans(labels: Sequence[Any], scheme: str | None) -> list[tuple[int, int, str]]:
    """Return the spans that labels spell, in tokens. A plain label is a span of one token."""
    if not all(isinstance(each, str) for each in labels):
        raise InputError("some tokens have no one label, so the spans are not known")
    if scheme is None:
        return [(token, token + 1, name) for token, name in enumerate(labels)]
    names, ids = Strings.of(labels).distinct()
    tags = tags_in(names.tolist(), ids, np.array([0, len(ids)]), scheme)
    spans = zip(*(column.tolist() for column in tags.spans()), strict=True)
    return [(start, end, type_name(tags.suffixes[kind])) for start, end, kind in spans]


def document_of(sentence: Sentence, scheme: str | None) -> Document:
    """Return a sentence that has a text as a document, with its labels as spans."""
    text, offsets = sentence.text or "", sentence.offsets or []
    spans = [
        (offsets[first][0], offsets[last - 1][1], name)
        for first, last, name in token_spans(sentence.labels or [], scheme)
    ]
    spans = [span for span in spans if text[span[0] : span[1]].strip()]
    complete = sentence.labels is not None
    document = Document(text, spans, tokens=offsets, sentences=[(0, len(text))], complete=complete)
    document.columns = sentence.columns
    return document
