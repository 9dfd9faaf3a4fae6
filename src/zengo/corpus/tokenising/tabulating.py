"""From the records of a block to the table of tokens that a model takes."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import NamedTuple

from zengo.corpus.document import Document
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table
from zengo.corpus.tokenising.projection import LostSpan, Projection, label, split_documents
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.spans.scheme import ExtraSpan


class Purpose(Enum):
    """What is done with the spans of a text."""

    #: Tokens are cut to fit them.
    TRAINING = auto()
    #: The text is split as if they were not known, and those that do not fit count as missed.
    SCORING = auto()
    #: They are not used.
    TAGGING = auto()


class Loss(NamedTuple):
    place: str
    lost: LostSpan

    def __str__(self) -> str:
        span = self.lost.span
        return f"{self.place}: the {span.label} span {span.text!r} {self.lost.reason}"


@dataclass
class TabulatedChunk:
    """A block's table. If the block has records, `projections` has the sentences of each."""

    table: Table
    projections: list[Projection] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)


def tabulate(block: ParsedChunk, tokeniser: Tokeniser, purpose: Purpose) -> TabulatedChunk:
    if block.table is not None:
        return TabulatedChunk(tokeniser.with_columns(block.table))
    records = block.records
    projections = project(records, tokeniser, purpose)
    sentences = [sentence for own in projections for sentence in own.sentences]
    owners = [x for x, own in zip(records, projections, strict=True) for _ in own.sentences]
    table = Table.of(
        sentences, lambda s: owners[s].place, with_labels=purpose is not Purpose.TAGGING
    )

    losses, extra, first = [], [], 0
    for record, own in zip(records, projections, strict=True):
        for lost in own.lost:
            losses.append(Loss(record.place, lost))
            token = min(int(table.bounds[first + lost.sentence]), max(table.tokens - 1, 0))
            extra.append(ExtraSpan(token + lost.start, token + lost.end, lost.span.label))
        first += len(own.sentences)
    if table.labels is not None and any(_has_spans(record) for record in records):
        table = replace(table, extra_spans=extra)
    return TabulatedChunk(tokeniser.with_columns(table), projections, losses)


def project(records: list[Record], tokeniser: Tokeniser, purpose: Purpose) -> list[Projection]:
    """Return each record's sentences, with labels unless they are only to be tagged."""
    documents = [record.item for record in records if isinstance(record.item, Document)]
    is_training = purpose is Purpose.TRAINING
    split = split_documents(documents, tokeniser, whole_spans=is_training)
    if not is_training:
        own_tokens = (x.given_tokens is not None for x in documents)
        pairs = zip(split, own_tokens, strict=True)
        tokeniser.require_split([x for own, given in pairs if not given for x in own.sentences])

    projections, remaining = [], iter(split)
    for record in records:
        item = record.item
        projection = Projection([item], [0]) if isinstance(item, Sentence) else next(remaining)
        if record.label is not None:
            projection.sentences = [replace(x, label=record.label) for x in projection.sentences]
        elif purpose is not Purpose.TAGGING and isinstance(item, Document):
            label(projection, item, cut=is_training)
        elif purpose is Purpose.SCORING and isinstance(item, Sentence) and item.labels is None:
            projection.sentences = [replace(item, labels=[None] * len(item))]
        projections.append(projection)
    return projections


def _has_spans(record: Record) -> bool:
    return isinstance(record.item, Document) and record.label is None
