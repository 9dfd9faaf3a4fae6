"""Labelled data, however it is given, as a corpus to train or to score on."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from zengo.base.errors import InputError
from zengo.base.sequences import listed
from zengo.base.shards import Workers, cut
from zengo.corpus.arguments import is_corpus, names_files
from zengo.corpus.document import Document
from zengo.corpus.files import paths_in
from zengo.corpus.formats.text import one_sequence
from zengo.corpus.options import Layout, ReadOptions
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk, Record
from zengo.corpus.reading import Corpus
from zengo.corpus.remote import Piece, RemoteTable, corpus_pieces
from zengo.corpus.sentence import Sentence, plain_labels
from zengo.corpus.sharding import loaded, shards_of
from zengo.corpus.table import Table
from zengo.corpus.tabulating import Purpose, Tabulated
from zengo.tasks.tagging.gazetteer import Gazetteer
from zengo.tasks.tagging.inputs import (
    document_behind,
    given_sentence,
    labelled_table,
    listed_items,
    text_to_split,
)


def labelled_corpus(given: Any, labels: Iterable[Any] | None, options: ReadOptions) -> Corpus:
    """Return whatever `fit` or `evaluate` was given as a corpus whose texts are not yet split."""
    if is_corpus(given):
        if labels is not None:
            raise InputError("a file or a table has its own labels; pass no others")
        return Corpus.read(given, options)
    if isinstance(given, Table):
        return Corpus.of(ParsedChunk(given), options)
    if isinstance(given, str):
        raise InputError("pass a list of sentences, or for a file, a pathlib.Path")
    items = listed_items(given)
    labels = None if labels is None else listed("labels", labels)
    corpus = _listed_corpus(items, labels, options)
    corpus.layout = _layout_behind(items, labels)
    return corpus


def _layout_behind(items: list[Any], labels: list[Any] | None) -> Layout:
    """Return where `zengo.read` found these sentences' labels, if they still have those."""
    sources = {item.label_source if isinstance(item, Sentence) else None for item in items}
    known = [source for source in sources if source is not None]
    if len(known) < len(sources) or len({source.layout for source in known}) != 1:
        return Layout()
    used = plain_labels((item.labels for item in items) if labels is None else labels)
    is_unchanged = used <= frozenset().union(*(source.labels for source in known))
    return known[0].layout if is_unchanged else Layout()


def _listed_corpus(items: list[Any], labels: list[Any] | None, options: ReadOptions) -> Corpus:
    if options.whole_sequence:
        return Corpus.of(ParsedChunk(records=_whole_records(items, labels)), options)
    documents = [document_behind(item) for item in items]
    if labels is not None and any(isinstance(item, Document) for item in items):
        raise InputError("documents have their own spans; pass no labels")
    if labels is not None or not any(documents):
        corpus = Corpus.of(ParsedChunk(labelled_table(items, labels, options.tokeniser)), options)
        corpus.was_split = any(isinstance(item, str) for item in items)
        return corpus

    records = []
    for number, (item, document) in enumerate(zip(items, documents, strict=True)):
        record = Record(document or given_sentence(item, number), f"sequence {number}")
        if not record.is_annotated:
            if document is None and record.item:
                raise InputError(f"sequence {number} has no labels")
            record.unused = UNANNOTATED
        records.append(record)
    corpus = Corpus.of(ParsedChunk(records=records), options)
    corpus.keep_examples()
    return corpus


def scoring_table(
    given: Any,
    labels: Iterable[Any] | None,
    options: ReadOptions,
    scheme: str,
    unlabelled: str | None,
) -> Table:
    """Return held-out data, with its texts split as the model in the options splits new ones."""
    corpus = labelled_corpus(given, labels, options)
    for record in (record for block in corpus.blocks for record in block.records):
        if record.is_incomplete and record.label is None:
            record.unused = "partly annotated text"
    corpus.keep_examples()
    table = corpus.table(options.tokeniser, Purpose.SCORING)
    corpus.announce(table, scheme, unlabelled)
    return table


def shards_to_tag(
    given: Any,
    options: ReadOptions,
    tabulate: Callable[[ParsedChunk, Purpose], Tabulated],
    size: int,
    workers: Workers,
) -> list[Any]:
    """Return every record of a corpus, labelled or not, in shards of about so many tokens."""
    if workers.remote and names_files(given):
        pieces, _ = corpus_pieces(paths_in(given), options, workers)
        return [partial(_table_of, piece, tabulate) for piece in pieces]
    tables = [tabulate(x, Purpose.TAGGING).table for x in Corpus.read_all(given, options).blocks]
    return [shard for x in tables for shard in shards_of(x, cut(x.bounds, size), workers)]


def _table_of(piece: Piece, tabulate: Callable[[ParsedChunk, Purpose], Tabulated]) -> Table:
    return tabulate(piece.block(), Purpose.TAGGING).table


def kept_tables(
    corpus: Table | RemoteTable,
    runs: list[tuple[int, int]],
    gazetteer: Gazetteer | None,
    workers: Workers,
) -> list[Any]:
    """These runs of sentences, with the workers, as a model of words reads them."""
    return workers.keep(_readable, list(shards_of(corpus, runs, workers)), corpus.width, gazetteer)


def _readable(shard: Any, width: int, gazetteer: Gazetteer | None) -> Table:
    table = loaded(shard)
    table = replace(table, columns=table.word_columns(width))
    return table if gazetteer is None else gazetteer.marked(table)


def _whole_records(items: list[Any], labels: Iterable[Any] | None) -> list[Record]:
    given = [getattr(item, "label", None) for item in items] if labels is None else list(labels)
    if len(given) != len(items):
        raise InputError(f"there are {len(items)} sequences but {len(given)} labels")
    records = []
    for number, (item, label) in enumerate(zip(items, given, strict=True)):
        if not isinstance(label, str):
            raise InputError(f"sequence {number}: its one label must be a string, not {label!r}")
        text = text_to_split(item, whole_sequence=True)
        own = given_sentence(item, number) if text is None else one_sequence(text)
        records.append(Record(own, f"sequence {number}", label=label))
    return records
