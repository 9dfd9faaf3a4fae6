"""."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from zengo.base.sequences import Excluded
from zengo.corpus.document import Document
from zengo.corpus.formats.base import Format
from zengo.corpus.io.files import paths_in
from zengo.corpus.loading.arguments import is_in_memory
from zengo.corpus.loading.in_memory import read_in_memory
from zengo.corpus.loading.opening import corpus_name, open_each
from zengo.corpus.loading.summary import LOGGER, ReadSummary, require_tokens
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk
from zengo.corpus.parsed_document import Passage, passages_of
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table, scheme_evidence
from zengo.corpus.tokenising.projection import sentence_documents
from zengo.corpus.tokenising.tabulating import Purpose, TabulatedChunk, tabulate
from zengo.corpus.tokenising.tokeniser import Tokeniser
from zengo.corpus.tokenising.tokeniser_learning import learn_tokeniser, tokeniser_named


@dataclass
class ParsedCorpus:
    """All the blocks of some files, before any text in them is split into tokens."""

    options: ReadOptions
    summary: ReadSummary
    files: list[list[ParsedChunk]] = field(default_factory=list)
    #: What a model that is trained on these files should remember of them.
    layout: ColumnLayout = field(default_factory=ColumnLayout)
    has_labels: bool = True
    #: Whether its tokens came from the options' tokeniser, so that they have nothing to teach.
    was_split: bool = False

    @classmethod
    def read(cls, given: Any, options: ReadOptions) -> Self:
        """Read the examples: what has labels, or everything if nothing has."""
        corpus = cls.read_all(given, options)
        records = [record for block in corpus.blocks for record in block.records]
        tables = [block.table for block in corpus.blocks if block.table is not None]
        corpus.has_labels = options.labelled is not False and (
            any(table.labels is not None for table in tables)
            or any(record.unused != UNANNOTATED for record in records)
        )
        if corpus.has_labels or options.labelled:
            corpus.keep_examples()
        return corpus

    @classmethod
    def read_all(cls, given: Any, options: ReadOptions) -> Self:
        if is_in_memory(given):
            name, reader, block = read_in_memory(given, options)
            corpus = cls(options, ReadSummary(name))
            corpus.summary.add_file(reader)
            corpus._add(reader, [block])
            return corpus
        paths = paths_in(given)
        corpus = cls(options, ReadSummary(corpus_name(paths)))
        for file in open_each(paths, options, corpus.summary):
            corpus._add(file.reader, [*map(file.reader.parse, file.chunks())])
        return corpus

    @classmethod
    def of(cls, block: ParsedChunk, options: ReadOptions) -> Self:
        """Return sentences or documents that were passed in Python as a corpus."""
        return cls(options, ReadSummary(""), [[block]])

    def _add(self, reader: Format, blocks: list[ParsedChunk]) -> None:
        self.layout = self.layout if self.files else reader.layout
        self.files.append(blocks)
        records = [record for block in blocks for record in block.records]
        if any(record.is_annotated and not record.is_prediction for record in records):
            for record in records:  # Predictions never stand in for the rest of a file's gold.
                record.unused = UNANNOTATED if record.is_prediction else record.unused
        for block in blocks:
            self.summary.left_out += block.left_out
            block.left_out.clear()

    def keep_examples(self) -> None:
        self.files = [[block.examples() for block in blocks] for blocks in self.files]
        for block in self.blocks:
            self.summary.left_out += block.left_out
            block.left_out.clear()

    @property
    def blocks(self) -> list[ParsedChunk]:
        return [block for blocks in self.files for block in blocks]

    def over(self, function: Callable[..., Any], *shared: Any) -> Iterator[Any]:
        return (function(block, *shared) for block in self.blocks)

    def tokeniser(self) -> Tokeniser:
        """Return the tokeniser that the options name, or else the one that suits this corpus."""
        named = tokeniser_named(self.options.tokens)
        has_texts = any(isinstance(x.item, Document) for y in self.blocks for x in y.records)
        return named or (learn_tokeniser(self.over) if has_texts else Tokeniser())

    def tabulated(self, tokeniser: Tokeniser, purpose: Purpose) -> list[TabulatedChunk]:
        """Return each block's table, and count them in the summary."""
        parts = list(self.over(tabulate, tokeniser, purpose))
        self.summary.sentences = self.summary.tokens = 0
        for part in parts:
            self.summary.add_bounds(part.table.bounds)
        self.summary.losses = [loss for part in parts for loss in part.losses]
        return parts

    def table(self, tokeniser: Tokeniser, purpose: Purpose) -> Table:
        """Return the whole corpus as one table, which may not be empty."""
        tables = [part.table for part in self.tabulated(tokeniser, purpose)]
        if self.summary.name or self.summary.left_out:
            require_tokens(self.summary)
        return Table.join(tables)

    def announce(self, table: Table, scheme: str, unlabelled: str | None) -> None:
        """Say what was read, if it was read from anywhere."""
        if not self.summary.name and not self.summary.left_out:
            return
        if LOGGER.isEnabledFor(logging.INFO) and table.labels is not None:
            self.summary.name_labels(scheme_evidence(table, unlabelled), scheme)
        self.summary.announce()

    def sentences(self) -> list[Sentence]:
        purpose = Purpose.TRAINING if self.has_labels else Purpose.TAGGING
        sentences = []
        for block, part in zip(self.blocks, self.tabulated(self.tokeniser(), purpose), strict=True):
            if block.table is not None:
                sentences += block.table.sentences()
            for record, projection in zip(block.records, part.projections, strict=True):
                own = [*map(_for_users, projection.sentences)]
                if isinstance(record.item, Document):
                    documents = sentence_documents(projection, record.item)
                    for sentence, document in zip(own, documents, strict=True):
                        sentence.made_from(document)
                sentences += own
        if self.options.labelled:
            require_tokens(self.summary)
        return [sentence for sentence in sentences if sentence]

    def passages(self, scheme: str) -> list[Passage]:
        """Return the corpus document by document, and count it in the summary."""
        files = [[(block, block.all_records(with_texts=True)) for block in x] for x in self.files]
        return passages_of(files, scheme, self.summary, self.tokeniser)


def _for_users(sentence: Sentence) -> Sentence:
    """Return a sentence in which a token that is only known to lack some labels has None."""
    if not any(isinstance(label, Excluded) for label in sentence.labels or ()):
        return sentence
    labels = [None if isinstance(label, Excluded) else label for label in sentence.labels or ()]
    return replace(sentence, labels=labels)
