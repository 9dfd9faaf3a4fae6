"""A corpus document by document, in whichever form a writer needs: tokens, or text and spans."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from zengo.base.errors import InputError
from zengo.corpus.document import Document
from zengo.corpus.loading.summary import ReadSummary
from zengo.corpus.parsed_chunk import ParsedChunk, Record
from zengo.corpus.sentence import Sentence, with_text
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.text.characters import unspaced_length
from zengo.corpus.tokenising.conversion import document_of
from zengo.corpus.tokenising.projection import HAS_GAPS, LostSpan, joined, with_gaps
from zengo.corpus.tokenising.tabulating import Loss, Purpose, project
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.spans.scheme import OUTSIDE


@dataclass(frozen=True)
class _Setting:
    """What holds for all of a corpus."""

    scheme: str | None
    predicted_scheme: str | None
    #: What stands between two tokens, where the file shows no text.
    space: str
    #: Whether a text has several sentences, so that a file of tokens must mark where each starts.
    has_long_texts: bool
    tokeniser: Callable[[], Tokeniser]


@dataclass
class Passage:
    """The records of one document. It `is_marked` if its file showed where documents start."""

    records: list[Record]
    id: Any
    is_marked: bool
    setting: _Setting

    @property
    def items(self) -> list[Sentence | Document]:
        return [record.item for record in self.records]

    @property
    def needs_mark(self) -> bool:
        return self.is_marked or self.setting.has_long_texts

    @property
    def scheme(self) -> str | None:
        return self.setting.scheme

    @property
    def is_annotated(self) -> bool:
        return all(record.is_annotated for record in self.records)

    @property
    def is_prediction(self) -> bool:
        return all(record.is_prediction for record in self.records)

    def document(self) -> Document:
        """Return the passage as a text with its spans."""
        parts = [self._document(x.item, self.scheme, x.place) for x in self.records]
        if len(parts) > 1:
            return joined(parts, self.id)
        parts[0].id = self.id
        return parts[0]

    def predicted(self) -> Document | None:
        """Return the text with the spans that a model gave it, if the file has those."""
        parts = []
        for record in self.records:
            if record.predicted is None:
                return None
            document = self._document(record.predicted, self.setting.predicted_scheme, record.place)
            firsts = {start: token for token, (start, _) in enumerate(document.given_tokens or ())}
            chances = record.probabilities or {}
            document.spans = [
                x._replace(probability=chances.get(firsts[x.start])) for x in document.spans
            ]
            parts.append(document)
        return joined(parts, self.id)

    def _document(self, item: Sentence | Document, scheme: str | None, place: str) -> Document:
        if isinstance(item, Document):
            return item
        try:
            return document_of(with_text(item, self.setting.space), scheme)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def sentences(self) -> Iterator[Sentence]:
        """Yield the passage as labelled tokens. A span that those cannot show is an error."""
        purpose = Purpose.TRAINING if self.is_annotated else Purpose.TAGGING
        has_texts = any(isinstance(item, Document) for item in self.items)
        tokeniser = self.setting.tokeniser() if has_texts else Tokeniser()
        for record, own in zip(
            self.records, project(self.records, tokeniser, purpose), strict=True
        ):
            if own.lost:
                raise _would_lose(record.place, own.lost[0])
            for sentence in own.sentences:
                if sentence.frames is not None:
                    raise InputError(f"{record.place}: only jsonl can hold frames")
                if sentence := _without_spaces(with_text(sentence, self.setting.space)):
                    yield sentence

    def whole_labels(self, sentence: Sentence) -> list[str]:
        """Return a sentence's labels, which must be one for every token."""
        if not all(isinstance(label, str) for label in sentence.labels or ()):
            raise self._partial()
        return sentence.labels or []

    def require_complete(self) -> None:
        if any(record.is_incomplete for record in self.records):
            raise self._partial()

    def require_continuous(self) -> None:
        for record in self.records:
            if isinstance(record.item, Document) and record.item.discontinuous:
                raise _would_lose(
                    record.place, LostSpan(with_gaps(record.item.discontinuous[0]), HAS_GAPS, 0)
                )

    def _partial(self) -> InputError:
        place = self.records[0].place
        return InputError(f"{place}: this is only partly labelled, which only --to jsonl can hold")


def passages_of(
    files: Sequence[Sequence[tuple[ParsedChunk, list[Record]]]],
    scheme: str,
    summary: ReadSummary,
    tokeniser: Callable[[], Tokeniser],
) -> list[Passage]:
    """Return the documents of each file's blocks. In a file with no marks, each record is one."""
    records = [record for file in files for _, own in file for record in own]
    setting = _setting(records, scheme, summary, tokeniser)
    passages: list[Passage] = []
    for file in files:
        is_marked = any(block.documents for block, _ in file)
        opens, name = True, None
        for block, own in file:
            for number in range(len(own) + 1):
                if number in block.documents:
                    opens, name = True, block.documents[number]
                if number == len(own) or own[number].is_blank:
                    continue
                if opens or not is_marked:
                    passages.append(
                        Passage([], name if is_marked else own[number].id, is_marked, setting)
                    )
                passages[-1].records.append(own[number])
                opens = False
    return passages


def _setting(
    records: list[Record], scheme: str, summary: ReadSummary, tokeniser: Callable[[], Tokeniser]
) -> _Setting:
    def scheme_of(sentences: list[tuple[Sentence, str]], wanted: str) -> str | None:
        labelled = [(Sentence(x.tokens, x.labels), place) for x, place in sentences if x.labels]
        table = Table.of([x for x, _ in labelled], lambda s: labelled[s][1])
        return scheme_evidence(table, None).scheme(wanted) if labelled else None

    sentences = [(x.item, x.place) for x in records if isinstance(x.item, Sentence)]
    documents = [x.item for x in records if isinstance(x.item, Document)]
    own = scheme_of(sentences, scheme) or ("iob2" if documents else None)
    predicted = scheme_of([(x.predicted, x.place) for x in records if x.predicted], "auto")
    tokens = [token for sentence, _ in sentences for token in sentence.tokens]
    text = "".join(tokens)
    is_characters = len(text) == len(tokens) and 2 * unspaced_length(text) > len(text)

    summary.sentences = len(sentences) + sum(len(x.sentence_offsets(False)) for x in documents)
    has_long_texts = summary.sentences > len(records)
    summary.tokens = None if documents else len(tokens)
    if any(record.is_annotated for record in records):
        summary.labels = (
            "spans at offsets" if documents else f"{own} spans" if own else "plain labels"
        )
    return _Setting(
        own, predicted, "" if is_characters else " ", has_long_texts, functools.cache(tokeniser)
    )


def _without_spaces(sentence: Sentence) -> Sentence:
    """Drop the tokens of white space that spaCy and Prodigy have, unless a span needs them."""
    labels = sentence.labels or [OUTSIDE] * len(sentence)
    kept = [
        n
        for n, (token, label) in enumerate(zip(sentence.tokens, labels, strict=True))
        if token.strip(" \t\r\n") or not (label == OUTSIDE or str(label).startswith("I-"))
    ]
    if len(kept) == len(sentence):
        return sentence

    def taken(values: list[Any] | None) -> Any:
        return values and [values[n] for n in kept]

    lists = {name: taken(getattr(sentence, name)) for name in ("tokens", "labels", "offsets")}
    return replace(sentence, columns=[*map(taken, sentence.columns)], **lists)


def _would_lose(place: str, lost: LostSpan) -> InputError:
    return InputError(f"{Loss(place, lost)}, so it would be lost; --to jsonl keeps it")
