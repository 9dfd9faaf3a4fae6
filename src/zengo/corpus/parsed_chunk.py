"""What a format makes of one chunk of a file."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from zengo.base.arrays import Array
from zengo.base.lazy import lazy
from zengo.base.sequences import Placer
from zengo.corpus.document import Document, one_sequence
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table
from zengo.spans.span import ExtraSpan

#: The commonest reason why a record is no example.
UNANNOTATED = "unannotated text"
#: Calls a function on each parsed chunk of a corpus, with any further arguments, and gives the
#: results. The chunks may be on a cluster, so all that is learnt comes from results that add up.
OverChunks = Callable[..., Iterable[Any]]


@dataclass(slots=True)
class Record:
    """One item of a file: a sentence of tokens, or a text that has spans at offsets."""

    item: Sentence | Document
    #: Where it came from, for messages.
    place: str
    #: The JSON object or the row that it was read from, which tagging writes back.
    fields: dict[str, Any] | None = None
    #: Why it is no example, such as "skipped task". It is still a text to tag.
    unused: str | None = None
    id: Any = None
    #: The one label of the whole text.
    label: str | None = None
    #: What a model gave it, and the probability of each of those spans.
    predicted: Sentence | None = None
    probabilities: dict[ExtraSpan, float] | None = None
    #: Whether its labels are only those predictions.
    is_prediction: bool = False

    @property
    def is_annotated(self) -> bool:
        """Whether anything is known of its tokens' labels or of its spans."""
        if isinstance(self.item, Sentence):
            return self.item.labels is not None
        return self.item.complete or bool(self.item.spans or self.item.rejected)

    @property
    def is_incomplete(self) -> bool:
        """Whether it is a text that may have more spans than those that are marked."""
        return isinstance(self.item, Document) and not self.item.complete

    @property
    def is_blank(self) -> bool:
        """Whether it has no tokens, or no text but white space."""
        if isinstance(self.item, Sentence):
            return not self.item.tokens
        return not self.item.text.strip()


@dataclass
class ParsedChunk:
    """A chunk's sentences. Formats with a token on each line fill `table`, and others `records`."""

    table: Table | None = None
    records: list[Record] = field(default_factory=list)
    #: Takes `names` and `ids`, and returns the chunk again with token t labelled `names[ids[t]]`.
    #: Without it, tagging writes JSON Lines.
    relabel: Callable[[Sequence[str], Array], bytes] | None = None
    #: Does the same with several `ids`, each of which is a layer of nested spans.
    relabel_layers: Callable[[Sequence[str], Sequence[Array]], bytes] | None = None
    #: Returns the table's sentences with their texts, where the file shows those.
    with_texts: Callable[[], list[Sentence]] | None = None
    #: By the number of its first sentence or record, the id of each document that is marked.
    document_ids: dict[int, Any] = field(default_factory=dict)
    #: How many things of each kind were passed over, each named in the singular.
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def size(self) -> int:
        """The number of its table's sentences, or else of its records."""
        return len(self.records) if self.table is None else len(self.table.bounds) - 1

    def continues_document(self) -> Array:
        """Mark each sentence or record that is in a marked document with the one before it.

        Nothing shows that those before the first mark belong together, so they stand alone.
        """
        continues = np.zeros(self.size + 1, bool)  # A mark may follow the last one.
        continues[min(self.document_ids, default=self.size) :] = True
        continues[list(self.document_ids)] = False
        return continues[:-1]

    def all_records(self, with_texts: bool = False) -> list[Record]:
        """Return the records, or a record for each sentence of the table."""
        table = self.table
        if table is None:
            return self.records
        sentences = self.with_texts() if with_texts and self.with_texts else table.sentences()
        first_tokens = table.bounds[:-1].tolist()
        records = [
            Record(sentence, table.place(token))
            for sentence, token in zip(sentences, first_tokens, strict=True)
        ]
        if table.predicted is not None:
            as_labels = replace(table, labels=table.predicted, extra_spans=table.extra_predicted)
            predictions = as_labels.sentences()
            for record, predicted in zip(records, predictions, strict=True):
                record.predicted = predicted
                record.unused = None if record.is_annotated else UNANNOTATED
        return records

    def examples(self) -> "ParsedChunk":
        """Return the chunk without the records that are no examples, which are counted."""
        if not any(record.unused for record in self.records):
            return self
        kept = ParsedChunk(left_out=self.left_out.copy())
        for number, record in enumerate(self.records):
            if number in self.document_ids:
                kept.document_ids[len(kept.records)] = self.document_ids[number]
            if record.unused:
                kept.left_out[record.unused] += 1
            else:
                kept.records.append(record)
        return kept


class ParsedLines(ParsedChunk):
    """Lines of raw text, each of which is one sequence. Tagging them needs no records."""

    def __init__(self, lines: list[str], place: Placer) -> None:
        super().__init__()
        del self.records  # They are made on first use.
        self.lines = lines
        self.place = place

    @lazy
    def records(self) -> list[Record]:  # type: ignore[override]
        """A record for each line, blank ones included."""
        return [
            Record(one_sequence(text), self.place(line), unused=UNANNOTATED)
            for line, text in enumerate(self.lines)
        ]
