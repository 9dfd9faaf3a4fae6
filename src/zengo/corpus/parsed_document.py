"""A corpus document by document, in whichever form a writer needs: tokens, or text and spans."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from zengo.base.errors import InputError
from zengo.corpus.document import Document, TextSpan, sentence_offsets
from zengo.corpus.parsed_chunk import Record
from zengo.corpus.sentence import Sentence, with_text
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.text.characters import unspaced_length
from zengo.corpus.tokenising.conversion import document_of, joined_documents
from zengo.corpus.tokenising.projection import HAS_GAPS, OVERLAPS, LostSpan, span_with_gaps
from zengo.corpus.tokenising.split_texts import split_texts
from zengo.corpus.tokenising.tabulating import Purpose, project
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.spans.scheme import OUTSIDE


@dataclass(frozen=True)
class CorpusTraits:
    """What holds for all the documents of a corpus."""

    #: The tag schemes of its labels and of its predictions. None stands for plain labels.
    scheme: str | None
    predicted_scheme: str | None
    #: What stands between two tokens, where the file shows no text.
    space: str
    sentence_count: int
    #: Tells whether a text has several sentences, so a file of tokens must mark where each starts.
    has_long_texts: Callable[[], bool]
    #: Gives the corpus's tokeniser, which is learnt only if a text has to be split.
    tokeniser: Callable[[], Tokeniser]

    @classmethod
    def of(cls, records: list[Record], scheme: str, tokeniser: Callable[[], Tokeniser]) -> Self:
        """Find the traits of all these records. `scheme` is the user's option of that name."""
        sentences = [(each.item, each.place) for each in records if isinstance(each.item, Sentence)]
        documents = [each.item for each in records if isinstance(each.item, Document)]
        predictions = [(each.predicted, each.place) for each in records if each.predicted]
        label_scheme = _scheme_of(sentences, scheme)
        if label_scheme is None and documents:
            label_scheme = "iob2"

        text = "".join(_joined_tokens(sentence, place) for sentence, place in sentences)
        are_characters = len(text) == sum(len(sentence.tokens) for sentence, _ in sentences)
        is_unspaced_characters = are_characters and 2 * unspaced_length(text) > len(text)
        sentence_count = len(sentences) + sum(len(sentence_offsets(each)) for each in documents)
        tokeniser = functools.cache(tokeniser)

        def has_long_texts() -> bool:
            splits = split_texts(documents, tokeniser()) if documents else iter(())
            return any(len(split.sentences) > 1 for split in splits)

        return cls(
            scheme=label_scheme,
            predicted_scheme=_scheme_of(predictions, "auto"),
            space="" if is_unspaced_characters else " ",
            sentence_count=sentence_count,
            has_long_texts=functools.cache(has_long_texts),
            tokeniser=tokeniser,
        )


@dataclass
class ParsedDocument:
    """The records of one document, which is what `Format.write` is given a list of.

    A format of tokens writes its `sentences`, and a format of spans its `document`.
    """

    records: list[Record]
    id: Any
    #: Whether its file showed where documents start. If not, each record is a document.
    is_marked: bool
    traits: CorpusTraits

    @property
    def needs_mark(self) -> bool:
        """Whether a file of tokens must show where it starts."""
        return self.is_marked or self.traits.has_long_texts()

    @property
    def scheme(self) -> str | None:
        """The tag scheme of its sentences' labels, or None if they are plain."""
        return self.traits.scheme

    @property
    def is_annotated(self) -> bool:
        """Whether all its records have labels or spans."""
        return all(record.is_annotated for record in self.records)

    @property
    def is_prediction(self) -> bool:
        """Whether its labels are only a model's."""
        return all(record.is_prediction for record in self.records)

    def document(self) -> Document:
        """Return it as a text with its spans."""
        documents = [self._as_document(each.item, self.scheme, each.place) for each in self.records]
        if len(documents) > 1:
            return joined_documents(documents, self.id)
        documents[0].id = self.id
        return documents[0]

    def predicted(self) -> Document | None:
        """Return the text with the spans that a model gave it, if the file has those."""
        scheme = self.traits.predicted_scheme
        documents = []
        for record in self.records:
            if record.predicted is None:
                if not (record.is_prediction and isinstance(record.item, Document)):
                    return None
                documents.append(record.item)
                continue
            document = self._as_document(record.predicted, scheme, record.place)
            tokens = document.given_tokens or []
            probabilities = {
                (tokens[start][0], tokens[end - 1][1], label): probability
                for (start, end, label), probability in (record.probabilities or {}).items()
            }
            document.spans = [
                span._replace(probability=probabilities.get(span[:3])) for span in document.spans
            ]
            documents.append(document)
        return joined_documents(documents, self.id)

    def sentences(self) -> Iterator[Sentence]:
        """Yield it as labelled tokens. A span that those cannot show is an error."""
        purpose = Purpose.TRAINING if self.is_annotated else Purpose.TAGGING
        has_texts = any(isinstance(record.item, Document) for record in self.records)
        tokeniser = self.traits.tokeniser() if has_texts else Tokeniser()
        projections = project(self.records, tokeniser, purpose)
        for record, projection in zip(self.records, projections, strict=True):
            if projection.lost:
                raise _would_lose(record.place, projection.lost[0])
            for sentence in projection.sentences:
                if sentence.extra_spans:
                    start, end, label = sentence.extra_spans[0]
                    span = TextSpan(start, end, label, text=" ".join(sentence.tokens[start:end]))
                    raise _would_lose(record.place, LostSpan(span, OVERLAPS))
                if sentence.frames is not None:
                    raise InputError(f"{record.place}: only jsonl can hold frames")
                sentence = _without_space_tokens(with_text(sentence, self.traits.space))
                if sentence.tokens:
                    yield sentence

    def complete_labels(self, sentence: Sentence) -> list[str] | None:
        """Return the labels of one of its sentences, if it has any. None may be partial."""
        if not all(isinstance(label, str) for label in sentence.labels or ()):
            raise self._partly_labelled()
        return sentence.labels

    def require_complete(self) -> None:
        """Refuse a text that may have more spans than are marked, for a format that cannot say."""
        if any(record.is_incomplete for record in self.records):
            raise self._partly_labelled()

    def require_continuous(self) -> None:
        """Refuse a span that has gaps in it, for a format that cannot hold one."""
        for record in self.records:
            if isinstance(record.item, Document) and record.item.discontinuous:
                span = span_with_gaps(record.item.discontinuous[0])
                raise _would_lose(record.place, LostSpan(span, HAS_GAPS))

    def _as_document(self, item: Sentence | Document, scheme: str | None, place: str) -> Document:
        if isinstance(item, Document):
            return item
        try:
            return document_of(with_text(item, self.traits.space), scheme)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None

    def _partly_labelled(self) -> InputError:
        place = self.records[0].place
        return InputError(f"{place}: this is only partly labelled, which only --to jsonl can hold")


def documents_in_file(
    records: Sequence[Record], document_ids: dict[int, Any], traits: CorpusTraits
) -> list[ParsedDocument]:
    """Group a file's records by the ids of the documents that start at some of their numbers.

    In a file with no marks, each record is a document. Blank records are left out.
    """
    if not document_ids:
        filled = (record for record in records if not record.is_blank)
        return [ParsedDocument([each], each.id, is_marked=False, traits=traits) for each in filled]
    documents = [ParsedDocument([], id=None, is_marked=True, traits=traits)]
    for number, record in enumerate(records):
        if number in document_ids:
            documents.append(ParsedDocument([], document_ids[number], True, traits))
        if not record.is_blank:
            documents[-1].records.append(record)
    return [document for document in documents if document.records]


def _scheme_of(sentences: list[tuple[Sentence, str]], wanted: str) -> str | None:
    """Return the tag scheme of some sentences, each of which comes with its place."""
    labelled = [Sentence(each.tokens, each.labels) for each, _ in sentences if each.labels]
    if not labelled:
        return None
    places = [place for each, place in sentences if each.labels]
    return scheme_evidence(Table.of(labelled, places.__getitem__), None).choose_scheme(wanted)


def _joined_tokens(sentence: Sentence, place: str) -> str:
    try:
        return "".join(sentence.tokens)
    except TypeError:
        token = next(token for token in sentence.tokens if not isinstance(token, str))
        raise InputError(f"{place}: {token!r} is not a string") from None


def _without_space_tokens(sentence: Sentence) -> Sentence:
    """Drop the tokens of white space that spaCy and Prodigy have, unless a span needs them."""
    labels = sentence.labels or [OUTSIDE] * len(sentence)
    kept = [
        number
        for number, (token, label) in enumerate(zip(sentence.tokens, labels, strict=True))
        if token.strip(" \t\r\n") or not (label == OUTSIDE or str(label).startswith("I-"))
    ]
    if len(kept) == len(sentence):
        return sentence

    def take(values: list[Any]) -> list[Any]:
        return [values[number] for number in kept]

    return replace(
        sentence,
        tokens=take(sentence.tokens),
        labels=take(sentence.labels) if sentence.labels else sentence.labels,
        columns=[take(column) for column in sentence.columns],
        offsets=take(sentence.offsets) if sentence.offsets else sentence.offsets,
    )


def _would_lose(place: str, lost: LostSpan) -> InputError:
    return InputError(f"{lost.describe(place)}, so it would be lost; --to jsonl keeps it")
