"""From the records of a parsed chunk to the table of tokens that a model takes."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.corpus.document import Document
from zengo.corpus.parsed_chunk import ParsedChunk, ParsedLines, Record
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table, place_of_sentence
from zengo.corpus.tokenising.projection import OVERLAPS, Projection, add_labels, split_documents
from zengo.corpus.tokenising.segmentation import Segmentation
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.spans.span import ExtraSpan


class Purpose(Enum):
    """What is done with the spans of a text."""

    #: Tokens are cut to fit them.
    TRAINING = auto()
    #: The text is split as if they were not known, and those that do not fit count as missed.
    SCORING = auto()
    #: They are not used.
    TAGGING = auto()


class TokenisedLines(NamedTuple):
    """Lines of raw text, and their tokens as arrays."""

    texts: list[str]
    tokens: Segmentation


@dataclass
class TabulatedChunk:
    """A parsed chunk as a table."""

    table: Table
    _projections: list[Projection] = field(default_factory=list)
    #: A description of each span that no layer of labels on these tokens could show.
    lost_spans: list[str] = field(default_factory=list)
    #: This is given if the chunk is lines of raw text.
    lines: TokenisedLines | None = None

    @lazy
    def projections(self) -> list[Projection]:
        """If the chunk has records, the sentences of each."""
        if self.lines is None:
            return self._projections
        sentences = self.lines.tokens.whole_texts(self.lines.texts)
        return [Projection([sentence], [0]) for sentence in sentences]


def tabulate(parsed: ParsedChunk, tokeniser: Tokeniser, purpose: Purpose) -> TabulatedChunk:
    """Return a chunk as a table, splitting any text in it that has no tokens of its own."""
    if parsed.table is not None:
        table = parsed.table
        if parsed.document_ids:
            table = replace(table, continues_document=parsed.continues_document())
        return TabulatedChunk(tokeniser.with_columns(table))
    if isinstance(parsed, ParsedLines) and purpose is Purpose.TAGGING:
        return _tabulate_lines(parsed, tokeniser)
    records = parsed.records
    projections = project(records, tokeniser, purpose)
    sentences: list[Sentence] = []
    places: list[str] = []
    lost_spans: list[str] = []
    for record, projection in zip(records, projections, strict=True):
        sentences += projection.sentences
        places += [record.place] * len(projection.sentences)
        for lost in projection.lost:
            if lost.reason != OVERLAPS:
                lost_spans.append(lost.describe(record.place))

    table = Table.of(sentences, places.__getitem__, with_labels=purpose is not Purpose.TAGGING)
    table = replace(table, continues_document=_continues_document(parsed, projections))
    if table.labels is not None and any(_has_spans(record) for record in records):
        extra_spans = [*(table.extra_spans or ()), *_extra_spans(projections, table)]
        table = replace(table, extra_spans=extra_spans, labels_from_offsets=True)
    return TabulatedChunk(tokeniser.with_columns(table), projections, lost_spans)


def _tabulate_lines(parsed: ParsedLines, tokeniser: Tokeniser) -> TabulatedChunk:
    tokens = tokeniser.checked_lines(parsed.lines)
    place = partial(place_of_sentence, parsed.place, tokens.text_bounds)
    table = Table(tokens.columns, None, tokens.text_bounds, place)
    return TabulatedChunk(tokeniser.with_columns(table), lines=TokenisedLines(parsed.lines, tokens))


def project(records: list[Record], tokeniser: Tokeniser, purpose: Purpose) -> list[Projection]:
    """Return each record's sentences, with labels unless they are only to be tagged."""
    documents = [record.item for record in records if isinstance(record.item, Document)]
    is_training = purpose is Purpose.TRAINING
    document_projections = split_documents(documents, tokeniser, whole_spans=is_training)
    if not is_training:
        split_by_tokeniser = [
            sentence
            for document, projection in zip(documents, document_projections, strict=True)
            if document.given_tokens is None
            for sentence in projection.sentences
        ]
        tokeniser.require_split(split_by_tokeniser)

    projections = []
    remaining = iter(document_projections)
    for record in records:
        item = record.item
        projection = Projection([item], [0]) if isinstance(item, Sentence) else next(remaining)
        if record.label is not None:
            projection.sentences = [
                replace(sentence, label=record.label) for sentence in projection.sentences
            ]
        elif purpose is not Purpose.TAGGING and isinstance(item, Document):
            add_labels(projection, item, cut_tokens=is_training)
        elif purpose is Purpose.SCORING and isinstance(item, Sentence) and item.labels is None:
            projection.sentences = [replace(item, labels=[None] * len(item))]
        projections.append(projection)
    return projections


def _continues_document(parsed: ParsedChunk, projections: list[Projection]) -> Array:
    """Mark each sentence that is in one record or one marked document with the one before it."""
    # A record may have no sentence, so documents are numbered before they are spread over those.
    documents = np.cumsum(~parsed.continues_document())
    by_sentence = np.repeat(documents, [len(projection.sentences) for projection in projections])
    return np.asarray(np.diff(by_sentence, prepend=0) == 0)


def _has_spans(record: Record) -> bool:
    return isinstance(record.item, Document) and record.label is None


def _extra_spans(projections: list[Projection], table: Table) -> list[ExtraSpan]:
    """Return the lost spans at the table's tokens, so that scoring can count them."""
    spans = []
    last_token = max(table.tokens - 1, 0)
    first_sentence = 0
    for projection in projections:
        for lost in projection.lost:
            # An empty sentence at the table's end would start past its last token.
            shift = min(int(table.bounds[first_sentence + lost.sentence]), last_token)
            spans.append(ExtraSpan(shift + lost.start, shift + lost.end, lost.span.label))
        first_sentence += len(projection.sentences)
    return spans
