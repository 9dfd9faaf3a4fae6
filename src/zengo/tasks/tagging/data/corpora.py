"""Files, data frames, documents and lists of sentences, each as a corpus of parsed chunks."""

from collections.abc import Iterable
from typing import Any

from zengo.base.errors import InputError
from zengo.base.sequences import checked_list
from zengo.corpus.document import Document, one_sequence
from zengo.corpus.loading.arguments import is_corpus
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.options import ColumnLayout
from zengo.corpus.parsed_chunk import UNANNOTATED, ParsedChunk, Record
from zengo.corpus.read_options import ReadOptions
from zengo.corpus.sentence import Sentence, continues_document, plain_labels
from zengo.corpus.table import Table
from zengo.corpus.tokenising.tabulating import Purpose
from zengo.tasks.tagging.data.inputs import (
    as_sentence,
    document_behind,
    labelled_table,
    listed_items,
    text_to_split,
)

#: So many sentences of a usual length fill about one batch.
_RECORDS_IN_A_CHUNK = 1000


def labelled_corpus(data: Any, labels: Iterable[Any] | None, options: ReadOptions) -> ParsedCorpus:
    """Return whatever `fit` or `evaluate` was given as a corpus whose texts are not yet split."""
    if is_corpus(data):
        if labels is not None:
            raise InputError("a file or a table has its own labels; pass no others")
        return ParsedCorpus.read(data, options)
    if isinstance(data, Table):
        return ParsedCorpus.of(ParsedChunk(data), options)
    if isinstance(data, str):
        raise InputError("pass a list of sentences, or for a file, a pathlib.Path")

    items = listed_items(data)
    label_lists = None if labels is None else checked_list("labels", labels)
    if options.whole_sequence:
        corpus = ParsedCorpus.of(
            ParsedChunk(records=_sequence_records(items, label_lists)), options
        )
    elif label_lists is None and any(map(document_behind, items)):
        corpus = _corpus_of_documents(items, options)
    else:
        corpus = _corpus_of_sentences(items, label_lists, options)
    corpus.layout = _layout_behind(items, label_lists)
    return corpus


def held_out_table(
    data: Any,
    labels: Iterable[Any] | None,
    options: ReadOptions,
    scheme: str,
    unlabelled: str | None,
) -> Table:
    """Return data to score on, with its texts split as the options' tokeniser splits new ones."""
    corpus = labelled_corpus(data, labels, options)
    for record in corpus.records():
        if record.is_incomplete and record.label is None:
            record.unused = "partly annotated text"
    corpus.keep_examples()
    table = corpus.table(options.tokeniser, Purpose.SCORING)
    corpus.announce(table, scheme, unlabelled)
    return table


def chunks_to_tag(data: Any, options: ReadOptions) -> list[ParsedChunk]:
    """Return every record of some data, labelled or not, as if it had been read from a file."""
    if is_corpus(data):
        return ParsedCorpus.read_all(data, options).chunks
    items = listed_items(data)
    records = []
    for number, item in enumerate(items):
        if isinstance(item, Document) and not options.whole_sequence:
            records.append(Record(item, f"sequence {number}", id=item.id))
        else:
            records.append(_record_of_one_sequence(item, number, options.whole_sequence))
    chunks: list[ParsedChunk] = []
    for record, continues in zip(records, continues_document(items), strict=True):
        if not chunks or (len(chunks[-1].records) >= _RECORDS_IN_A_CHUNK and not continues):
            chunks.append(ParsedChunk())
        if not continues:
            chunks[-1].document_ids[len(chunks[-1].records)] = None
        chunks[-1].records.append(record)
    return chunks


def _corpus_of_sentences(
    items: list[Any], labels: list[Any] | None, options: ReadOptions
) -> ParsedCorpus:
    """Return a corpus of items that have a label for each token."""
    if labels is not None and any(isinstance(item, Document) for item in items):
        raise InputError("documents have their own spans; pass no labels")
    chunk = ParsedChunk(labelled_table(items, labels, options.tokeniser))
    if all(isinstance(item, Sentence) and _is_as_in_treebank(item) for item in items):
        chunk.with_texts = lambda: items
    corpus = ParsedCorpus.of(chunk, options)
    corpus.was_split = any(isinstance(item, str) for item in items)
    return corpus


def _is_as_in_treebank(sentence: Sentence) -> bool:
    """Tell whether a sentence was read with its raw text, and still has the tokens of that."""
    if sentence.space_after is None or sentence.text is None:
        return False
    return sentence.tokens == [sentence.text[start:end] for start, end in sentence.offsets or ()]


def _corpus_of_documents(items: list[Any], options: ReadOptions) -> ParsedCorpus:
    """Return a corpus of items of which some are texts with spans at character offsets."""
    records = []
    for number, item in enumerate(items):
        document = document_behind(item)
        record = Record(document or as_sentence(item, number), f"sequence {number}")
        if not record.is_annotated:
            if document is None and record.item:
                raise InputError(f"sequence {number} has no labels")
            record.unused = UNANNOTATED
        records.append(record)
    continuing = continues_document(items)
    first_records = [number for number, continues in enumerate(continuing) if not continues]
    chunk = ParsedChunk(records=records, document_ids=dict.fromkeys(first_records))
    if not any(continuing):  # A mark would also tell a segmenter that a paragraph ends there.
        chunk.document_ids.clear()
    corpus = ParsedCorpus.of(chunk, options)
    corpus.keep_examples()
    return corpus


def _sequence_records(items: list[Any], labels: list[Any] | None) -> list[Record]:
    """Return a record for each item, with its one label."""
    if labels is None:
        labels = [item.label if isinstance(item, Sentence) else None for item in items]
    if len(labels) != len(items):
        raise InputError(f"there are {len(items)} sequences but {len(labels)} labels")
    records = []
    for number, (item, label) in enumerate(zip(items, labels, strict=True)):
        if not isinstance(label, str):
            raise InputError(f"sequence {number}: its one label must be a string, not {label!r}")
        record = _record_of_one_sequence(item, number, whole_sequence=True)
        record.label = label
        records.append(record)
    return records


def _record_of_one_sequence(item: Any, number: int, whole_sequence: bool) -> Record:
    """Return an item as a record that is never cut into several sentences."""
    text = text_to_split(item, whole_sequence)
    sequence = as_sentence(item, number) if text is None else one_sequence(text)
    return Record(sequence, f"sequence {number}")


def _layout_behind(items: list[Any], labels: list[Any] | None) -> ColumnLayout:
    """Return where `zengo.read` found these sentences' labels, if they still have those."""
    sources = {item.label_source if isinstance(item, Sentence) else None for item in items}
    known = [source for source in sources if source is not None]
    layouts = {source.layout for source in known}
    if len(known) < len(sources) or len(layouts) != 1:
        return ColumnLayout()
    labels_read = frozenset[str]().union(*(source.labels for source in known))
    labels_now = plain_labels((item.labels for item in items) if labels is None else labels)
    return layouts.pop() if labels_now <= labels_read else ColumnLayout()
