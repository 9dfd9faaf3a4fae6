"""A tagger's spans in a batch of documents, at character offsets."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from zengo.base.arrays import Array, locate, locate_all, split_list
from zengo.base.errors import InputError
from zengo.corpus.document import Document, MarkedDocument, TextSpan
from zengo.corpus.table import Table
from zengo.corpus.tokenising.segmentation import Segmentation
from zengo.tasks.tagging.base import TaggerBase, prediction_workers, predictor_of
from zengo.tasks.tagging.documents.pipeline import Batch, Marks, marked_documents
from zengo.tasks.tagging.predictions import FoundSpans
from zengo.tasks.tagging.predictor import Predictor

_CHARACTERS_QUOTED = 40
#: This makes a span of a tuple several times sooner than its constructor does.
_text_span = partial(tuple.__new__, TextSpan)


def tagged_documents(
    tagger: TaggerBase, documents: Iterable[Document], client: object = None
) -> Iterator[MarkedDocument]:
    """Yield each document with the tagger's spans, tokens and sentences."""
    predictor_of(tagger)  # It refuses a tagger that has not been trained.
    if tagger.whole_sequence:
        raise InputError("this tagger labels whole sequences, so it has no spans; use predict")
    with prediction_workers(tagger, client) as workers:
        yield from marked_documents(documents, _mark, tagger, workers)


def _mark(batch: Batch, tagger: TaggerBase) -> list[Marks]:
    predictor = predictor_of(tagger)
    segmentation = batch.segmentation(tagger.tokeniser)
    if not len(segmentation.offsets):
        return batch.marks(segmentation, ([] for _ in batch.texts))
    if not batch.has_tokens:
        tagger.tokeniser.check_scripts(batch.texts)
    bounds = segmentation.sentence_bounds
    place = partial(_place_in_documents, batch, segmentation)
    table = Table(segmentation.columns, None, bounds, place)
    if predictor.has_skip_chains:
        pieces_of_sentences = locate_all(segmentation.text_bounds, bounds[:-1])
        table = replace(table, continues_document=np.diff(pieces_of_sentences, prepend=-1) == 0)
    table = tagger.tokeniser.with_columns(table)
    if table.width < predictor.n_columns:
        raise InputError(
            f"this model reads {predictor.n_columns - 1} input column(s) beside the words, which "
            "raw text lacks; train it with --input-columns none"
        )
    spans: list[TextSpan] = []
    pieces = []
    for first_token, found in _found_in_shards(predictor, table):
        its_pieces = locate_all(segmentation.text_bounds, found.spans.starts + first_token)
        spans += _text_spans(found, segmentation, first_token, its_pieces, batch)
        pieces.append(its_pieces)
    span_bounds = np.concatenate(pieces).searchsorted(np.arange(len(batch.texts) + 1))
    span_lists = split_list(spans, span_bounds)
    if batch.documents:  # Their own tokens may be white space, which no span of a text can be.
        span_lists = [[span for span in each if span.text.strip()] for each in span_lists]
    return batch.marks(segmentation, span_lists)


def _place_in_documents(batch: Batch, segmentation: Segmentation, token: int) -> str:
    """Say where a token is by its document, and by the text from there on."""
    piece, _ = locate(segmentation.text_bounds, token)
    start = int(segmentation.offsets[token, 0])
    return f"{batch.names[piece]}, at {batch.texts[piece][start : start + _CHARACTERS_QUOTED]!r}"


def _found_in_shards(predictor: Predictor, table: Table) -> Iterator[tuple[int, FoundSpans]]:
    """Yield the first token and the spans of each range of sentences that fits in memory."""
    if table.tokens <= predictor.batch_tokens:
        yield 0, predictor.predict(table).found_spans()
        return
    for first, end in predictor.batch_ranges(table):
        yield table.bounds[first], predictor.predict(table.take_range(first, end)).found_spans()


def _text_spans(
    found: FoundSpans, segmentation: Segmentation, first_token: int, pieces: Array, batch: Batch
) -> Iterator[TextSpan]:
    """Return the spans with offsets into their documents. Each lies in one of the `pieces`."""
    offsets = segmentation.offsets[first_token:]
    starts = offsets[found.spans.starts, 0]
    ends = offsets[found.spans.ends - 1, 1]
    sources = map(batch.texts.__getitem__, pieces.tolist())
    texts = map(str.__getitem__, sources, map(slice, starts.tolist(), ends.tolist()))
    labels = map(found.types.__getitem__, found.spans.type_ids.tolist())
    shifts = np.array(batch.starts)[pieces]
    fields = (starts + shifts).tolist(), (ends + shifts).tolist(), labels
    return map(_text_span, zip(*fields, found.probabilities.tolist(), texts, strict=True))
