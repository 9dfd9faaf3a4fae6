"""Telling a file of nested predictions from one that has gold labels and then predictions.

The reader takes the last of several unnamed columns for the predictions, and the others for gold
labels. Only a separate gold corpus can show that they are all layers of predictions.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from zengo.corpus.detect.roles.nesting import Nesting, spans_in
from zengo.corpus.document import Document
from zengo.corpus.loading.parsed_corpus import ParsedCorpus
from zengo.corpus.table import Table
from zengo.spans.span import ExtraSpan

#: How often each type has each text, without its white space. Tokens make no difference to this.
_Mentions = Counter[tuple[str, str]]


def take_all_layers(predictions: ParsedCorpus, gold: ParsedCorpus) -> None:
    """Make predictions of all a file's columns, if they nest and the first are not the gold."""
    chunks = predictions.chunks
    tables = [chunk.table for chunk in chunks if chunk.table is not None]
    if len(tables) < len(chunks) or not all(map(_ends_with_a_layer, tables)):
        return
    own = sum(map(_table_mentions, tables), _Mentions())
    gold_mentions, gold_has_overlaps = _corpus_mentions(gold)
    if not own or own == gold_mentions or not gold_has_overlaps:
        return
    for chunk, table in zip(chunks, tables, strict=True):
        assert table.predicted is not None
        inner = [*(table.extra_spans or ()), *spans_in(table.predicted, table.bounds)]
        chunk.table = replace(
            table, labels=None, extra_spans=None, predicted=table.labels, extra_predicted=inner
        )


def _ends_with_a_layer(table: Table) -> bool:
    """Tell whether each span of the last column is nested in those of the columns before it."""
    if table.labels is None or table.predicted is None or table.extra_predicted:
        return False
    last = Nesting.of(spans_in(table.predicted, table.bounds), _spans_of(table), table.tokens)
    return last.n_nested == last.n_spans


def _spans_of(table: Table) -> list[ExtraSpan]:
    if table.labels is None:
        return []
    return [*spans_in(table.labels, table.bounds), *(table.extra_spans or ())]


def _corpus_mentions(corpus: ParsedCorpus) -> tuple[_Mentions, bool]:
    """Return a corpus's mentions, and whether any two of them overlap."""
    items = [record.item for chunk in corpus.chunks for record in chunk.all_records()]
    table = Table.of([item for item in items if not isinstance(item, Document)])
    mentions = _table_mentions(table)
    has_overlaps = table.has_overlaps
    for document in (item for item in items if isinstance(item, Document)):
        spans = sorted(document.spans, key=lambda span: span.start)
        mentions.update(_mentions((span.label, span.text) for span in spans))
        has_overlaps = has_overlaps or any(a.end > b.start for a, b in pairwise(spans))
    return mentions, has_overlaps


def _table_mentions(table: Table) -> _Mentions:
    words = table.columns[0].tolist()
    return _mentions((label, "".join(words[start:end])) for start, end, label in _spans_of(table))


def _mentions(pairs: Iterable[tuple[str, str]]) -> _Mentions:
    return Counter((label, "".join(text.split())) for label, text in pairs)
