"""Sentences, documents and labels as Python callers give them, turned into tables."""

from collections.abc import Iterable, Sized
from dataclasses import replace
from typing import Any

from zengo.base.errors import InputError
from zengo.base.sequences import as_lists, checked_bounds
from zengo.base.shards import Workers
from zengo.corpus.block import UNANNOTATED, Block, Record
from zengo.corpus.document import Document
from zengo.corpus.formats.text import one_sequence
from zengo.corpus.in_memory import is_in_memory
from zengo.corpus.options import ReadOptions
from zengo.corpus.reading import Corpus, names_files
from zengo.corpus.remote import RemoteTable, loaded, shards_of
from zengo.corpus.sentence import Sentence
from zengo.corpus.table import Table, sentence_of
from zengo.corpus.tabulating import Purpose
from zengo.corpus.tokeniser import Tokeniser
from zengo.tasks.gazetteer import Gazetteer


def is_corpus(given: Any) -> bool:
    """Tell whether this is something to read as `zengo.read` does, and not a list of sentences."""
    return names_files(given) or is_in_memory(given)


def plain_table(
    given: Iterable[Any] | Table, tokeniser: Tokeniser, whole_sequence: bool = False
) -> Table:
    if not isinstance(given, Table):
        given = Table.of(_sentences(_items(given), tokeniser, whole_sequence), with_labels=False)
    return tokeniser.with_columns(given)


def labelled_table(
    given: Iterable[Any], labels: Iterable[Any] | None, tokeniser: Tokeniser
) -> Table:
    """Labels come from `labels`, or else from the sentences. None and sets are partial labels."""
    sentences = _sentences(_items(given), tokeniser, whole_sequence=False)
    if labels is None:
        for s, sentence in enumerate(sentences):
            if sentence.tokens and sentence.labels is None:
                raise InputError(f"sequence {s} has no labels")
        labels = [sentence.labels or [] for sentence in sentences]
    lists = as_lists("labels", labels)
    checked_bounds(sentences, lists)
    return Table.of([replace(s, labels=y) for s, y in zip(sentences, lists, strict=True)])


def labelled_corpus(given: Any, labels: Iterable[Any] | None, options: ReadOptions) -> Corpus:
    """Return whatever `fit` or `evaluate` was given as a corpus whose texts are not yet split."""
    if is_corpus(given):
        if labels is not None:
            raise InputError("a file or a table has its own labels; pass no others")
        return Corpus.read(given, options)
    if isinstance(given, Table):
        return Corpus.of(Block(given), options)
    items = _items(given)
    if options.whole_sequence:
        return Corpus.of(Block(records=_whole_records(items, labels)), options)
    documents = [_document_of(item) for item in items]
    if labels is not None and any(isinstance(item, Document) for item in items):
        raise InputError("documents have their own spans; pass no labels")
    if labels is not None or not any(documents):
        corpus = Corpus.of(Block(labelled_table(items, labels, options.tokeniser)), options)
        corpus.was_split = any(isinstance(item, str) for item in items)
        return corpus

    records = []
    for number, (item, document) in enumerate(zip(items, documents, strict=True)):
        record = Record(document or _sentence(item, number), f"sequence {number}")
        if not record.is_annotated:
            if document is None and record.item:
                raise InputError(f"sequence {number} has no labels")
            record.unused = UNANNOTATED
        records.append(record)
    corpus = Corpus.of(Block(records=records), options)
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
        if isinstance(record.item, Document) and not record.item.complete and record.label is None:
            record.unused = "partly annotated text"
    corpus.keep_examples()
    table = corpus.table(options.tokeniser, Purpose.SCORING)
    corpus.announce(table, scheme, unlabelled)
    return table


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


def _items(given: Iterable[Any]) -> list[Any]:
    if isinstance(given, str | Sentence | Document):
        raise InputError("pass a list of sentences; for one, pass [sentence]")
    return list(given)


def _document_of(item: Any) -> Document | None:
    if isinstance(item, Sentence):
        return item.document()
    return item if isinstance(item, Document) else None


def _whole_records(items: list[Any], labels: Iterable[Any] | None) -> list[Record]:
    given = [getattr(item, "label", None) for item in items] if labels is None else list(labels)
    if len(given) != len(items):
        raise InputError(f"there are {len(items)} sequences but {len(given)} labels")
    records = []
    for number, (item, label) in enumerate(zip(items, given, strict=True)):
        if not isinstance(label, str):
            raise InputError(f"sequence {number}: its one label must be a string, not {label!r}")
        text = _text_of(item, whole_sequence=True)
        own = _sentence(item, number) if text is None else one_sequence(text, complete=False)
        records.append(Record(own, f"sequence {number}", label=label))
    return records


def _text_of(item: Any, whole_sequence: bool) -> str | None:
    """Return the text of an item that the model is to split for itself."""
    if isinstance(item, str):
        return item
    # A label for each token has to line up with the tokens that a sentence has already.
    document = _document_of(item) if whole_sequence or isinstance(item, Document) else None
    return document.text if document is not None and document.given_tokens is None else None


def _sentences(items: list[Any], tokeniser: Tokeniser, whole_sequence: bool) -> list[Sentence]:
    texts = [None if type(item) is list else _text_of(item, whole_sequence) for item in items]
    split = tokeniser.split([text for text in texts if text is not None])
    if len(split) == len(items) > 1 and not (whole_sequence or tokeniser.analyses):
        words = [len(x) == 1 and not tokeniser.is_unsplit(x) for x in split]
        if all(isinstance(x, str) and len(x.split()) == 1 for x in items) and 2 * sum(words) >= len(
            words
        ):
            raise InputError("these look like the tokens of one sentence; pass [tokens]")
    tokeniser.require_split(split)
    remaining = iter(split)
    return [
        _sentence(item, number) if text is None else next(remaining)
        for number, (item, text) in enumerate(zip(items, texts, strict=True))
    ]


def _sentence(item: Any, number: int) -> Sentence:
    if isinstance(item, Sentence):
        return item
    if isinstance(item, Document):
        return Sentence([token.text for token in item.tokens], columns=item.columns)
    if not isinstance(item, Iterable) or isinstance(item, dict):
        raise InputError(f"sequence {number}: {item!r} is not a text or a list of tokens")
    try:
        return sentence_of(item if isinstance(item, Sized) else list(item))
    except InputError as error:
        raise InputError(f"sequence {number}: {error}") from None
