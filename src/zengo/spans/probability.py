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
    offsets = bounds[locate_all(bounds, spans.starts)]
    starts = (spans.starts - offsets).tolist()
    ends = (spans.ends - offsets).tolist()
    names = [types[type_id] for type_id in spans.type_ids.tolist()]
    stacked = list(map(Span, starts, ends, names, probabilities.tolist()))
    return split_list(stacked, np.searchsorted(spans.starts, bounds))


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
    return Spans(*rows[:, :count])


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
    is_chosen = gains > 0
    candidates = np.flatnonzero(is_chosen)
    starts = spans.starts[candidates]
    ends = spans.ends[candidates]
    overlaps = np.zeros(len(candidates), bool)
    overlaps[1:] = starts[1:] < np.maximum.accumulate(ends)[:-1]  # It overlaps an earlier one.
    overlaps[:-1] |= starts[1:] < ends[:-1]  # It overlaps the next.
    if overlaps.any():
        rivals = candidates[overlaps]
        winners = _heaviest_intervals(starts[overlaps], ends[overlaps], gains[rivals])
        is_chosen[rivals] = False
        is_chosen[rivals[winners]] = True
    return np.flatnonzero(is_chosen)


def _heaviest_intervals(starts: Array, ends: Array, gains: Array) -> Array:
    """Return the indices of the disjoint intervals with the greatest total gain.

    They are on the best path of a lattice whose states are the positions where any starts or
    ends. Its arcs are the intervals, and then a gap with no gain from each state to the next.
    """
    from zengo.engine import Lattice  # Tagging starts sooner without it, and seldom needs it.

    positions, states = np.unique([starts, ends], return_inverse=True)
    start_states, end_states = states.reshape(2, -1)
    gaps = np.arange(len(positions) - 1)
    lattice = Lattice(
        np.append(start_states, gaps),
        np.append(end_states, gaps + 1),
        np.append(gains, np.zeros(len(gaps))),
    )
    arcs = lattice.best().steps
    return np.asarray(arcs[arcs < len(gains)])
