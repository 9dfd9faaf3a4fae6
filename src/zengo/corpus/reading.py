"""Reading a whole corpus, as sentences or as documents."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self

from zengo.base.errors import InputError
from zengo.base.garbage import no_collection
from zengo.base.sequences import Excluded
from zengo.corpus.arguments import is_in_memory
from zengo.corpus.document import Document
from zengo.corpus.files import Encoding, paths_in
from zengo.corpus.formats.base import Format
from zengo.corpus.in_memory import read_in_memory
from zengo.corpus.opening import corpus_name, open_each
from zengo.corpus.options import Layout, ReadOptions
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk
from zengo.corpus.passages import Passage, passages_of
from zengo.corpus.projection import sentence_documents
from zengo.corpus.sentence import LabelSource, Sentence, plain_labels
from zengo.corpus.summary import LOGGER, Summary, counted, evidence_of
from zengo.corpus.table import Table
from zengo.corpus.tabulating import Purpose, Tabulated, tabulate
from zengo.corpus.tokeniser import Tokeniser
from zengo.corpus.tokeniser_learning import learn_tokeniser, tokeniser_named


@no_collection()
def read(
    path: Any,
    *,
    format: str = "auto",
    column: str | int | None = None,
    word_column: str | int | None = None,
    input_columns: str | Iterable[str | int] | None = None,
    label_names: str | Iterable[str] | None = None,
    tokens: str = "auto",
    offsets: str = "auto",
    labelled: bool | None = None,
    whole_sequence: bool = False,
    encoding: Encoding = "utf-8",
) -> list[Sentence]:
    """Read a corpus as sentences of tokens and labels, as the commands read it.

    Spans at character offsets become IOB2 labels, on tokens that are cut to fit them. Skipped,
    rejected and unannotated items are left out, with a warning that counts them.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        Files and folders, "-" for standard input, or a table that is in memory.
    format : str, default "auto"
        The name of a format, if it is not to be recognised from the file.
    column, word_column : int or str, optional
        Where the labels and the words are: a number from 1, or the name of a column or a key.
    input_columns : list, "all" or "none", optional
        The columns that are extra inputs, in a file with a token on each line.
    label_names : list of str, optional
        The names of labels that are written as the numbers 0, 1, 2 and so on.
    tokens : str, default "auto"
        How to split texts: "characters", a regular expression for a token, or a tagger's file.
    offsets : {"auto", "characters", "utf-16"}, default "auto"
        What the offsets of spans count.
    labelled : bool, optional
        True requires labels. False reads none, and takes a column of labels for an input.
    whole_sequence : bool, default False
        Whether each text has one label, and not one for each token.
    encoding : str or mapping, default "utf-8"
        The files' encoding, or a mapping from files to theirs with "*" for all others.

    Returns
    -------
    list of Sentence
    """
    named = format, column, word_column, input_columns, label_names, tokens, encoding, offsets
    corpus = Corpus.read(path, ReadOptions(*named, labelled, whole_sequence=whole_sequence))
    sentences = corpus.sentences()
    # Numbers of columns would be wrong as soon as a caller changed the sentences' inputs.
    if corpus.layout != Layout() and corpus.layout.width is None:
        source = LabelSource(corpus.layout, plain_labels(x.labels for x in sentences))
        for sentence in sentences:
            sentence.label_source = source
    corpus.summary.announce()
    corpus.summary.warn_of_losses()
    return sentences


@no_collection()
def read_documents(path: Any, *, scheme: str = "auto", **options: Any) -> list[Document]:
    """Read a corpus as documents: texts with their spans exactly as they were annotated.

    In a file of tokens, a document is what lies between two document marks, or one sentence if
    there are no marks. Its text is the file's own, or else its tokens with spaces between.

    Parameters
    ----------
    path : path, list of paths, DataFrame or Dataset
        As for `read`.
    scheme : str, default "auto"
        The scheme of labels on tokens. A plain label gives a span of one token.
    **options
        Those of `read`, except `whole_sequence`.

    Returns
    -------
    list of Document
    """
    corpus = Corpus.read(path, reading_options(options))
    documents = [passage.document() for passage in corpus.passages(scheme)]
    corpus.summary.announce()
    return documents


def reading_options(options: dict[str, Any]) -> ReadOptions:
    """Return the keywords of `read` as options, for a function that passes them on."""
    known = {*ReadOptions().corpus_options(), "labelled"}
    if unknown := sorted(options.keys() - known):
        raise InputError(f"there is no option {unknown[0]}; there are {', '.join(sorted(known))}")
    return ReadOptions(**options)


@dataclass
class Corpus:
    """All the blocks of some files, before any text in them is split into tokens."""

    options: ReadOptions
    summary: Summary
    files: list[list[ParsedChunk]] = field(default_factory=list)
    #: What a model that is trained on these files should remember of them.
    layout: Layout = field(default_factory=Layout)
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
            corpus = cls(options, Summary(name))
            corpus.summary.add_file(reader)
            corpus._add(reader, [block])
            return corpus
        paths = paths_in(given)
        corpus = cls(options, Summary(corpus_name(paths)))
        for file in open_each(paths, options, corpus.summary):
            corpus._add(file.reader, [*map(file.reader.parse, file.chunks())])
        return corpus

    @classmethod
    def of(cls, block: ParsedChunk, options: ReadOptions) -> Self:
        """Return sentences or documents that were passed in Python as a corpus."""
        return cls(options, Summary(""), [[block]])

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

    def tabulated(self, tokeniser: Tokeniser, purpose: Purpose) -> list[Tabulated]:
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
            self.summary.name_labels(evidence_of(table, unlabelled), scheme)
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


def require_tokens(summary: Summary) -> None:
    if summary.tokens:
        return
    unused = [
        counted(count, name) for name, count in summary.left_out.items() if name != "empty file"
    ]
    if not unused:
        raise InputError(f"{summary.name}: the file has no tokens")
    message = f"there are no labelled sentences, only {', '.join(unused)}"
    if UNANNOTATED in summary.left_out:
        message += "; if the labels have an unusual key, name it with --column"
    raise InputError(f"{summary.name or 'the data'}: {message}")


def _for_users(sentence: Sentence) -> Sentence:
    """Return a sentence in which a token that is only known to lack some labels has None."""
    if not any(isinstance(label, Excluded) for label in sentence.labels or ()):
        return sentence
    labels = [None if isinstance(label, Excluded) else label for label in sentence.labels or ()]
    return replace(sentence, labels=labels)
