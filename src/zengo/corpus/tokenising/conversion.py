"""Making documents: from a labelled sentence, by joining documents, and by splitting one."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from zengo.base.errors import InputError
from zengo.base.strings import Strings
from zengo.corpus.document import Document, TextSpan, sentence_offsets
from zengo.corpus.sentence import Sentence
from zengo.corpus.text.characters import Offsets
from zengo.corpus.tokenising.projection import Projection
from zengo.spans.scheme import type_name
from zengo.spans.tags import Tags


def document_of(sentence: Sentence, scheme: str | None) -> Document:
    """Return a sentence that has a text as a document, with all its spans."""
    text = sentence.text or ""
    offsets = sentence.offsets or []
    spans = []
    token_spans = _token_spans(sentence.labels or [], scheme)
    if sentence.extra_spans:
        token_spans = sorted({*token_spans, *sentence.extra_spans}, key=_outer_first)
    for first_token, end_token, span_type in token_spans:
        start, _ = offsets[first_token]
        _, end = offsets[end_token - 1]
        if text[start:end].strip():
            spans.append((start, end, span_type))
    is_labelled = sentence.labels is not None
    document = Document(
        text, spans, tokens=offsets, sentences=[(0, len(text))], complete=is_labelled
    )
    document.columns = sentence.columns
    return document


def iob2_labels(labels: list[str], scheme: str | None) -> list[str]:
    """Return the labels that spell the same spans in IOB2."""
    respelt = ["O"] * len(labels)
    for first_token, end_token, span_type in _token_spans(labels, scheme):
        respelt[first_token:end_token] = [f"I-{span_type}"] * (end_token - first_token)
        respelt[first_token] = f"B-{span_type}"
    return respelt


def joined_documents(documents: Sequence[Document], id: Any) -> Document:
    """Return several documents as one, with a line break between each and the next."""
    text = "\n".join(document.text for document in documents)
    joined = Document(text, id=id, complete=all(document.complete for document in documents))
    tokens: list[Offsets] = []
    sentences: list[Offsets] = []
    shift = 0
    for document in documents:
        joined.spans += _shifted_spans(document.spans, shift)
        joined.rejected += _shifted_spans(document.rejected, shift)
        joined.discontinuous += [_shifted_spans(each, shift) for each in document.discontinuous]
        tokens += _shifted_offsets(document.given_tokens or (), shift)
        sentences += _shifted_offsets(sentence_offsets(document), shift)
        shift += len(document.text) + len("\n")
    joined.given_sentences = sentences
    if all(document.given_tokens is not None for document in documents):
        joined.given_tokens = tokens
        columns = zip(*(document.columns for document in documents), strict=False)
        joined.columns = [list(chain.from_iterable(column)) for column in columns]
    return joined


def sentence_documents(projection: Projection, document: Document) -> list[Document]:
    """Return each sentence of a document as a document of its own, with the spans in it."""
    if len(projection.sentences) == 1 and len(document.given_sentences or ()) < 2:
        return [document]
    span_lists = projection.by_sentence(document.spans)
    rejected_lists = projection.by_sentence(document.rejected)
    has_tokens = document.given_tokens is not None
    documents = []
    for number, sentence in enumerate(projection.sentences):
        text = sentence.text or ""
        single = Document(
            text,
            tokens=sentence.offsets if has_tokens else None,
            sentences=[(0, len(text))],
            complete=document.complete,
        )
        single.spans = span_lists[number]
        single.rejected = rejected_lists[number]
        single.columns = sentence.columns if has_tokens else []
        documents.append(single)
    for fragments in document.discontinuous:
        number = projection.sentence_at(fragments[0].start)
        shifted = _shifted_spans(fragments, -projection.starts[number])
        documents[number].discontinuous.append(shifted)
    return documents


def _token_spans(labels: Sequence[Any], scheme: str | None) -> list[tuple[int, int, str]]:
    """Return the start, end and type of each span, in tokens. A plain label is a span of one."""
    if not all(isinstance(label, str) for label in labels):
        raise InputError("some tokens have no one label, so the spans are not known")
    if scheme is None:
        return [(token, token + 1, label) for token, label in enumerate(labels)]
    names, ids = Strings.of(labels).distinct()
    tags = Tags.in_scheme(names.tolist(), ids, np.array([0, len(ids)]), scheme)
    spans = tags.spans()
    types = [type_name(tags.suffixes[n]) for n in spans.type_ids.tolist()]
    return list(zip(spans.starts.tolist(), spans.ends.tolist(), types, strict=True))


def _outer_first(span: tuple[int, int, str]) -> tuple[int, int, str]:
    start, end, span_type = span
    return start, -end, span_type


def _shifted_spans(spans: Iterable[TextSpan], shift: int) -> list[TextSpan]:
    return [span._replace(start=span.start + shift, end=span.end + shift) for span in spans]


def _shifted_offsets(offsets: Iterable[Offsets], shift: int) -> list[Offsets]:
    return [(start + shift, end + shift) for start, end in offsets]
