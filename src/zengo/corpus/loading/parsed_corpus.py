"""`ParsedCorpus`: a whole corpus in memory, from which come its table, sentences or documents."""

import logging
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self, TypeVar

import numpy as np

from zengo.base.partial_labels import Excluded
from zengo.corpus.document import Document
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import paths_in
from zengo.corpus.loading.arguments import is_in_memory
from zengo.corpus.loading.opening import corpus_name, open_each
from zengo.corpus.loading.summary import LOGGER, ReadSummary, describe_scheme, require_tokens
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk, Record
from zengo.corpus.parsed_document import CorpusTraits, ParsedDocument, documents_in_file
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence, set_source_document
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.tokenising.conversion import sentence_documents
from zengo.corpus.tokenising.projection import Projection
from zengo.corpus.tokenising.sentence_learning import with_learnt_sentences
from zengo.corpus.tokenising.tabulating import Purpose, TabulatedChunk, tabulate
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.corpus.tokenising.tokeniser_learning import learn_tokeniser, tokeniser_named

T = TypeVar("T")


@dataclass
class ParsedCorpus:
    """All the parsed chunks of some files, before any text in them is split into tokens."""

    options: ReadOptions
    summary: ReadSummary
    #: The chunks of each file.
    files: list[list[ParsedChunk]] = field(default_factory=list)
    #: What a model that is trained on these files should remember of them.
    layout: ColumnLayout = field(default_factory=ColumnLayout)
    has_labels: bool = True
    #: Whether its tokens came from the options' tokeniser, so that they have nothing to teach.
    was_split: bool = False

    @classmethod
    def read(cls, source: Any, options: ReadOptions) -> Self:
        """Read the examples: what has labels, or everything if nothing has."""
        corpus = cls.read_all(source, options)
        tables = [parsed.table for parsed in corpus.chunks if parsed.table is not None]
        corpus.has_labels = options.labelled is not False and (
            any(table.labels is not None for table in tables) or corpus.has_annotated_records
        )
        if corpus.has_labels or options.labelled:
            corpus.keep_examples()
        return corpus

    @classmethod
    def read_all(cls, source: Any, options: ReadOptions) -> Self:
        """Read every record of some paths or of a table in memory, whether an example or not."""
        if is_in_memory(source):
            # It imports two formats, which a command that reads files may well not need.
            from zengo.corpus.loading.in_memory import read_in_memory

            name, reader, parsed = read_in_memory(source, options)
            corpus = cls(options, ReadSummary(name))
            corpus.summary.add_file(reader)
            corpus._add_file(reader, [parsed])
            return corpus
        paths = paths_in(source)
        corpus = cls(options, ReadSummary(corpus_name(paths)))
        for file in open_each(paths, options, corpus.summary):
            corpus._add_file(file.reader, [file.reader.parse(chunk) for chunk in file.chunks()])
        return corpus

    @classmethod
    def of(cls, parsed: ParsedChunk, options: ReadOptions) -> Self:
        """Return sentences or documents that were passed in Python as a corpus."""
        return cls(options, ReadSummary(""), files=[[parsed]])

    @property
    def chunks(self) -> list[ParsedChunk]:
        """The chunks of all the files."""
        return list(chain.from_iterable(self.files))

    @property
    def has_annotated_records(self) -> bool:
        """Whether an annotator has seen any record, even if only to skip it."""
        return any(record.unused != UNANNOTATED for record in self.records())

    def records(self) -> Iterator[Record]:
        """Yield the records of all the chunks that have those, and not a table."""
        for parsed in self.chunks:
            yield from parsed.records

    def keep_examples(self) -> None:
        """Drop the records that are no examples, and count them in the summary."""
        self.files = [[parsed.examples() for parsed in chunks] for chunks in self.files]
        self._move_counts_to_summary(self.chunks)

    def over(self, function: Callable[..., T], *shared: Any) -> Iterator[T]:
        """Yield `function(parsed, *shared)` for each chunk, as `RemoteCorpus.over` does."""
        return (function(parsed, *shared) for parsed in self.chunks)

    def tokeniser(self) -> Tokeniser:
        """Return the tokeniser that the options name, or else the one that suits this corpus."""
        named = tokeniser_named(self.options.tokens)
        if not any(isinstance(record.item, Document) for record in self.records()):
            return named or Tokeniser()
        return with_learnt_sentences(named or learn_tokeniser(self.over), self.over)

    def tabulated(self, tokeniser: Tokeniser, purpose: Purpose) -> list[TabulatedChunk]:
        """Return each chunk as a table, and count them in the summary."""
        tabulated = list(self.over(tabulate, tokeniser, purpose))
        self.summary.sentences = 0
        self.summary.tokens = 0
        self.summary.lost_spans = []
        for chunk in tabulated:
            self.summary.add_bounds(chunk.table.bounds)
            self.summary.lost_spans += chunk.lost_spans
        return tabulated

    def table(self, tokeniser: Tokeniser, purpose: Purpose) -> Table:
        """Return the whole corpus as one table, which may not be empty if it was read."""
        tables = [chunk.table for chunk in self.tabulated(tokeniser, purpose)]
        if self._has_news:
            require_tokens(self.summary)
        return Table.join(tables)

    def announce(self, table: Table, scheme: str, unlabelled: str | None) -> None:
        """Say what was read, if it was read from anywhere."""
        if not self._has_news:
            return
        if LOGGER.isEnabledFor(logging.INFO) and table.labels is not None:
            self.summary.name_labels(scheme_evidence(table, unlabelled), scheme)
        self.summary.announce()

    def sentences(self) -> list[Sentence]:
        """Return the sentences that have tokens, as `zengo.read` gives them."""
        purpose = Purpose.TRAINING if self.has_labels else Purpose.TAGGING
        tabulated = self.tabulated(self.tokeniser(), purpose)
        sentences = []
        for parsed, chunk in zip(self.chunks, tabulated, strict=True):
            own = [] if parsed.table is None else (parsed.with_texts or parsed.table.sentences)()
            for record, projection in zip(parsed.records, chunk.projections, strict=True):
                own += _sentences_for_users(record, projection)
            _set_documents(own, chunk.table)
            sentences += own
        if self.options.labelled:
            require_tokens(self.summary)
        return [sentence for sentence in sentences if sentence.tokens]

    def documents(self, scheme: str) -> list[ParsedDocument]:
        """Return the corpus document by document, and count it in the summary."""
        files = [_records_and_document_ids(chunks) for chunks in self.files]
        all_records = [record for records, _ in files for record in records]
        traits = CorpusTraits.of(all_records, scheme, self.tokeniser)
        self._count_without_splitting(all_records, traits)
        return [
            document
            for records, document_ids in files
            for document in documents_in_file(records, document_ids, traits)
        ]

    @property
    def _has_news(self) -> bool:
        """Whether the summary says anything that a caller who passed sentences does not know."""
        return bool(self.summary.name or self.summary.left_out)

    def _add_file(self, reader: Format, chunks: list[ParsedChunk]) -> None:
        if not self.files:
            self.layout = reader.layout
        self.files.append(chunks)
        records = [record for parsed in chunks for record in parsed.records]
        # Predictions never stand in for the rest of a file's gold labels.
        if any(record.is_annotated and not record.is_prediction for record in records):
            for record in records:
                if record.is_prediction:
                    record.unused = UNANNOTATED
        self._move_counts_to_summary(chunks)

    def _move_counts_to_summary(self, chunks: list[ParsedChunk]) -> None:
        for parsed in chunks:
            self.summary.left_out += parsed.left_out
            parsed.left_out.clear()

    def _count_without_splitting(self, records: list[Record], traits: CorpusTraits) -> None:
        summary = self.summary
        sentences = [record.item for record in records if isinstance(record.item, Sentence)]
        has_texts = len(sentences) < len(records)
        summary.sentences = traits.sentence_count
        summary.tokens = None if has_texts else sum(map(len, sentences))
        if any(record.is_annotated for record in records):
            summary.labels = "spans at offsets" if has_texts else describe_scheme(traits.scheme)


def _records_and_document_ids(chunks: list[ParsedChunk]) -> tuple[list[Record], dict[int, Any]]:
    """Return a file's records, and the id of each marked document by its first record's number."""
    records: list[Record] = []
    document_ids: dict[int, Any] = {}
    for parsed in chunks:
        document_ids |= {len(records) + first: id for first, id in parsed.document_ids.items()}
        records += parsed.all_records(with_texts=True)
    return records, document_ids


def _set_documents(sentences: list[Sentence], table: Table) -> None:
    """Give the sentences of each of a table's longer documents a mark that no others have."""
    bounds = table.document_bounds()
    for document in np.flatnonzero(np.diff(bounds) > 1).tolist():
        mark = uuid.uuid4().int
        for sentence in sentences[bounds[document] : bounds[document + 1]]:
            sentence.document = mark


def _sentences_for_users(record: Record, projection: Projection) -> list[Sentence]:
    """Return a record's sentences, each of which remembers any text that it was made from."""
    sentences = [_without_exclusions(sentence) for sentence in projection.sentences]
    if isinstance(record.item, Document):
        documents = sentence_documents(projection, record.item)
        for sentence, document in zip(sentences, documents, strict=True):
            set_source_document(sentence, document)
    return sentences


def _without_exclusions(sentence: Sentence) -> Sentence:
    """Return a sentence in which a token that is only known to lack some labels has None."""
    labels = sentence.labels or ()
    if not any(isinstance(label, Excluded) for label in labels):
        return sentence
    return replace(
        sentence, labels=[None if isinstance(each, Excluded) else each for each in labels]
    )
