"""The exact probability of a span, and the spans that are best to predict for F."""

from typing import TYPE_CHECKING

import numpy as np

from zengo.base.arrays import Array, locate_all, split_list
from zengo.base.jit import helper, kernel
from zengo.spans.labels import MISSING_LABEL, SpanLabels
from zengo.spans.scheme import FIRST, INNER, LAST, SINGLE
from zengo.spans.span import Span, Spans

if TYPE_CHECKING:
    from zengo.engine import ChainBatch


def span_probabilities(batch: "ChainBatch", labels: SpanLabels, spans: Spans) -> Array:
    """Return for each span the probability that exactly its tokens form a span of its type."""
    ngrams, span_ids = labels.indicator_ngrams(spans, batch.bounds)
    totals = np.bincount(span_ids, batch.ngram_expectations(ngrams), len(spans.starts))
    return np.asarray(np.clip(totals, 0, 1))


def path_spans(batch: "ChainBatch", labels: SpanLabels, label_ids: Array) -> list[list[Span]]:
    """Return the spans of each sequence's path, with their probabilities."""
    spans = labels.spans(label_ids, batch.bounds)
    probabilities = span_probabilities(batch, labels, spans)
    return spans_by_sequence(spans, probabilities, labels.types, batch.bounds)


def spans_by_sequence(
    spans: Spans, probabilities: Array, types: list[str], bounds: Array
) -> list[list[Span]]:
    """Return stacked spans, which are sorted by start, as a list for each sequence."""
    starts, ends, type_ids = spans
    is_one_sequence = len(bounds) == 2
    if not is_one_sequence:
        offsets = bounds[locate_all(bounds, starts)]
        starts, ends = starts - offsets, ends - offsets
    names = map(types.__getitem__, type_ids.tolist())
    stacked = list(map(Span, starts.tolist(), ends.tolist(), names, probabilities.tolist()))
    return [stacked] if is_one_sequence else split_list(stacked, spans.starts.searchsorted(bounds))


def spans_of_probable_labels(
    marginals: Array, bounds: Array, labels: SpanLabels, threshold: float
) -> Spans:
    """Return the spans each of whose labels is more probable than the threshold, by start.

    No span is more probable than any of its labels, so no other span can pass the threshold.
    """
    is_probable = marginals > threshold
    rows = np.empty((3, len(marginals)), np.int64)
    count = _list_spans(is_probable, bounds, labels.role_labels, rows)
    if count > rows.shape[1]:
        rows = np.empty((3, count), np.int64)
        _list_spans(is_probable, bounds, labels.role_labels, rows)
    return Spans(rows[0, :count], rows[1, :count], rows[2, :count])


@kernel
def _list_spans(is_probable: Array, bounds: Array, role_labels: Array, rows: Array) -> int:
    """Write the starts, ends and types of as many such spans as fit, and return how many exist."""
    count = 0
    for sequence in range(len(bounds) - 1):
        for start in range(bounds[sequence], bounds[sequence + 1]):
            for type_id in range(len(role_labels)):
                closing, continuing = SINGLE, FIRST
                for t in range(start, bounds[sequence + 1]):
                    if _has(is_probable, t, role_labels[type_id, closing]):
                        if count < rows.shape[1]:
                            rows[0, count] = start
                            rows[1, count] = t + 1
                            rows[2, count] = type_id
                        count += 1
                    if not _has(is_probable, t, role_labels[type_id, continuing]):
                        break
                    closing, continuing = LAST, INNER
    return count


@helper
def _has(is_probable: Array, t: int, label: int) -> bool:
    return label != MISSING_LABEL and is_probable[t, label]


def best_disjoint_spans(spans: Spans, gains: Array) -> Array:
    """Return the indices of the disjoint spans with the greatest total gain.

    The spans must be sorted by start.
    """
    chosen = np.empty(len(gains), np.int64)
    starts, ends = np.ascontiguousarray(spans.starts), np.ascontiguousarray(spans.ends)
    return chosen[: _choose_disjoint(starts, ends, gains, np.empty(len(gains) + 1), chosen)]


@kernel
def _choose_disjoint(starts: Array, ends: Array, gains: Array, best: Array, chosen: Array) -> int:
    """List the best spans, and return their number. Each cluster that overlaps is done alone::

    best[i] = max(best[i + 1], gains[i] + best[the first span that starts after span i])
    """
    count = 0
    first = 0
    while first < len(gains):
        stop, reach = first + 1, ends[first]
        while stop < len(gains) and starts[stop] < reach:
            reach = max(reach, ends[stop])
            stop += 1
        best[stop] = 0
        for i in range(stop - 1, first - 1, -1):
            best[i] = max(best[i + 1], gains[i] + best[_first_after(starts, ends, i, stop)])
        while first < stop:
            if best[first] > best[first + 1]:
                chosen[count] = first
                count += 1
                first = _first_after(starts, ends, first, stop)
            else:
                first += 1
    return count


@helper
def _first_after(starts: Array, ends: Array, span: int, stop: int) -> int:
    later = span + 1
    while later < stop and starts[later] < ends[span]:
        later += 1
    return later
