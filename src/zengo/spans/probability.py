"""The exact probability of a span, and the spans that are best to predict for F."""

from typing import TYPE_CHECKING

import numpy as np

import zengo
from zengo.base.arrays import Array, locate_all, pieces
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import FIRST, INNER, LAST, SINGLE, Span, Spans

if TYPE_CHECKING:
    from zengo.engine import ChainBatch


def probabilities(batch: "ChainBatch", labels: SpanLabels, spans: Spans) -> Array:
    """For each span, the probability that exactly its tokens form a span of its type."""
    runs, owned = labels.runs(spans, batch.bounds)
    totals = np.bincount(owned, batch.run_probabilities(runs).means, len(spans.starts))
    return np.asarray(np.clip(totals, 0, 1))


def found_spans(batch: "ChainBatch", labels: SpanLabels, steps: Array) -> list[list[Span]]:
    """The spans of each sequence's path, with their probabilities."""
    spans = labels.spans(steps, batch.bounds)
    shifts = batch.bounds[locate_all(batch.bounds, spans.starts)]
    starts, ends = (spans.starts - shifts).tolist(), (spans.ends - shifts).tolist()
    types = map(labels.types.__getitem__, spans.kinds.tolist())
    found = map(Span, starts, ends, types, probabilities(batch, labels, spans).tolist())
    return pieces(list(found), np.searchsorted(spans.starts, batch.bounds))


def candidates(batch: "ChainBatch", labels: SpanLabels, threshold: float) -> tuple[Spans, Array]:
    """Every span more probable than the threshold. None can be more probable than its labels."""
    likely = np.zeros((len(batch.scores) + 1, len(labels.labels) + 1), bool)  # MISSING is spare.
    np.greater(batch.log_z_and_marginals[1], threshold, out=likely[:-1, :-1])
    starts, kinds = np.nonzero(likely[:, labels.roles[:, SINGLE]])
    found = [Spans(starts, starts + 1, kinds)]
    starts, kinds = np.nonzero(likely[:, labels.roles[:, FIRST]])
    likely[batch.bounds] = False  # No span goes on into the next sequence.
    growing = Spans(starts, starts + 1, kinds)
    while len(growing.starts):
        ends, goes_on = (
            likely[growing.ends, labels.roles[growing.kinds, r]] for r in (LAST, INNER)
        )
        growing = growing._replace(ends=growing.ends + 1)
        found.append(growing.take(ends))
        growing = growing.take(goes_on)
    spans = Spans(*map(np.concatenate, zip(*found, strict=True)))
    spans = spans.take(np.argsort(spans.starts, kind="stable"))
    chances = probabilities(batch, labels, spans)
    return spans.take(chances > threshold), chances[chances > threshold]


def most_gainful(spans: Spans, gains: Array) -> Array:
    """Which of the spans, sorted by start, form the disjoint set with the greatest total gain."""
    chosen = gains > 0
    starts, ends, where = spans.starts[chosen], spans.ends[chosen], np.flatnonzero(chosen)
    clashes = np.zeros(len(where), bool)
    clashes[1:] = starts[1:] < np.maximum.accumulate(ends)[:-1]
    clashes[:-1] |= starts[1:] < ends[:-1]
    if clashes.any():  # A lattice whose arcs are the rival spans, and the gaps between their ends.
        rivals = where[clashes]
        points, states = np.unique([starts[clashes], ends[clashes]], return_inverse=True)
        gaps = np.arange(len(points) - 1)
        source, target = np.hstack([states.reshape(2, -1), [gaps, gaps + 1]])
        steps = zengo.Lattice(source, target, np.append(gains[rivals], 0.0 * gaps)).best().steps
        chosen[rivals] = False
        chosen[rivals[steps[steps < len(rivals)]]] = True
    return np.flatnonzero(chosen)
