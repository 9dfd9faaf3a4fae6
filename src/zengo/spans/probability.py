"""The exact probability of a span, and the spans that are best to predict for F."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from zengo.base.arrays import (
    Array,
    bounds_of,
    edges,
    locate_all,
    pieces,
    ranges,
    sums,
)
from zengo.base.errors import InputError
from zengo.engine.batch import Function
from zengo.engine.chain_batch import ChainBatch
from zengo.engine.lattice import Lattice
from zengo.engine.runs import Runs
from zengo.spans.scheme import (
    FIRST,
    INNER,
    LAST,
    OUTSIDE,
    SCHEMES,
    SINGLE,
    Span,
    Spans,
    Tags,
    suffixes_of,
    type_name,
)

MISSING = -1


class SpanLabels:
    """A chain's labels, read in a tag scheme. With no scheme, each token is a span of its own."""

    def __init__(self, labels: Sequence[str], scheme: str | None) -> None:
        if scheme in ("iob1", "ioe2"):
            raise InputError(f"span probabilities need labels that open every span, not {scheme}")
        self.labels, self.scheme = list(labels), scheme
        numbers = {label: number for number, label in enumerate(labels)}
        if scheme is None:
            self.types = self.labels
            roles = [[number, MISSING, MISSING, MISSING] for number in range(len(labels))]
        else:
            suffixes = suffixes_of(labels)
            self.types = [type_name(suffix) for suffix in suffixes]
            roles = [
                [numbers.get(p + suffix, MISSING) for p in SCHEMES[scheme]] for suffix in suffixes
            ]
        #: By type, its label as a span's only, first, inner and last token.
        self.roles = np.array(roles, np.int64).reshape(-1, 4)
        self.outside = numbers.get(OUTSIDE) if scheme else None

    def kind(self, name: str) -> int:
        if name not in self.types:
            raise InputError(f"there is no span type {name!r}; there are {', '.join(self.types)}")
        return self.types.index(name)

    def spans(self, steps: Array, bounds: Array) -> Spans:
        """The well-formed spans of a path."""
        if self.scheme is None:
            return Spans(np.arange(len(steps)), np.arange(len(steps)) + 1, steps)
        return Tags(self.labels, steps, bounds).strict_spans(self.scheme)

    def stacked(
        self, asked: Sequence[Iterable[Any]], bounds: Array, name: Callable[[int], str]
    ) -> Spans:
        """Each sequence's (start, end, type), checked. `name` says where a sequence came from."""
        if len(asked) != len(bounds) - 1:
            raise InputError(
                f"there are {len(asked)} lists of spans for {len(bounds) - 1} sequences"
            )
        rows = []
        for s, (spans, (first, last)) in enumerate(
            zip(asked, pairwise(bounds.tolist()), strict=True)
        ):
            for start, end, label, *_ in spans:
                whole = all(isinstance(position, Integral) for position in (start, end))
                if not (whole and 0 <= start < end <= last - first):
                    raise InputError(
                        f"{name(s)}: {start!r} to {end!r} is no span within {last - first} tokens"
                    )
                rows.append((first + start, first + end, self.kind(label)))
        return Spans(*np.array(rows, np.int64).reshape(-1, 3).T)

    def spell(self, spans: Spans) -> tuple[Array, Array]:
        """Every token of every span, and its label there."""
        lengths = spans.ends - spans.starts
        role, (first, last) = np.full(lengths.sum(), INNER), edges(bounds_of(lengths))
        role[first], role[last] = FIRST, np.where(lengths == 1, SINGLE, LAST)
        return ranges(spans.starts, lengths), self.roles[np.repeat(spans.kinds, lengths), role]

    def left_open(self, spans: Spans, bounds: Array) -> Array:
        """The spans that an inner label on the next token would lengthen, as in IOB2."""
        roles, single = self.roles[spans.kinds], spans.ends - spans.starts == 1
        alike = np.where(
            single, roles[:, SINGLE] == roles[:, FIRST], roles[:, LAST] == roles[:, INNER]
        )
        return np.flatnonzero(alike & (roles[:, INNER] != MISSING) & ~np.isin(spans.ends, bounds))

    def runs(self, spans: Spans, bounds: Array) -> tuple[Runs, Array]:
        """The spans' indicators as runs, and the span that each run is for. A span is its own run,
        less the run one token longer where it is left open."""
        opened = self.left_open(spans, bounds)
        owned = np.append(np.arange(len(spans.starts)), opened)
        longer = np.arange(len(owned)) >= len(spans.starts)
        every = Spans(spans.starts[owned], spans.ends[owned] + longer, spans.kinds[owned])
        lacking = sums(
            1.0 * (self.spell(every)[1] == MISSING), bounds_of(every.ends - every.starts)
        )
        kept = np.flatnonzero(lacking == 0)
        kept = kept[np.argsort(every.starts[kept], kind="stable")]
        starts, ends, _ = every = every.take(kept)
        return Runs(
            starts, self.spell(every)[1], bounds_of(ends - starts), 1.0 - 2 * longer[kept]
        ), owned[kept]

    def openings(self, batch: ChainBatch, kind: int | None = None) -> Function:
        """The number of spans, or of one type, counted as conlleval counts them."""
        count = len(self.labels)
        if self.scheme is None:
            return Function(
                np.tile(
                    np.ones(count) if kind is None else np.eye(count)[kind], (len(batch.scores), 1)
                )
            )
        # Reading every pair of labels as a sentence shows which of them open a span, and where.
        pairs = np.indices((count, count)).reshape(2, -1).T.ravel()
        found = Tags(self.labels, pairs, np.arange(0, len(pairs) + 1, 2)).spans()
        opens = np.zeros(len(pairs))
        opens[found.starts[(found.kinds == kind) | (kind is None)]] = 1
        at_start, after = opens[:: 2 * count], opens[1::2].reshape(count, count)
        always = after.min(axis=0)
        nodes = np.tile(always, (len(batch.scores), 1))
        nodes[edges(batch.bounds)[0]] = at_start
        links = np.tile(after - always, (len(batch.links) // count, 1)) * (batch.links > -np.inf)
        return Function(nodes, links if links.any() else None)


def probabilities(batch: ChainBatch, labels: SpanLabels, spans: Spans) -> Array:
    """For each span, the probability that exactly its tokens form a span of its type."""
    runs, owned = labels.runs(spans, batch.bounds)
    totals = np.bincount(owned, batch.run_probabilities(runs).means, len(spans.starts))
    return np.asarray(np.clip(totals, 0, 1))


def found_spans(batch: ChainBatch, labels: SpanLabels, steps: Array) -> list[list[Span]]:
    """The spans of each sequence's path, with their probabilities."""
    spans = labels.spans(steps, batch.bounds)
    shifts = batch.bounds[locate_all(batch.bounds, spans.starts)]
    starts, ends = (spans.starts - shifts).tolist(), (spans.ends - shifts).tolist()
    types = map(labels.types.__getitem__, spans.kinds.tolist())
    found = map(Span, starts, ends, types, probabilities(batch, labels, spans).tolist())
    return pieces(list(found), np.searchsorted(spans.starts, batch.bounds))


def candidates(batch: ChainBatch, labels: SpanLabels, threshold: float) -> tuple[Spans, Array]:
    """Every span more probable than the threshold. None can be more probable than its labels."""
    likely = np.zeros((len(batch.scores) + 1, len(labels.labels) + 1), bool)  # MISSING is spare.
    np.greater(batch.unweighted[1], threshold, out=likely[:-1, :-1])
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
        steps = Lattice(source, target, np.append(gains[rivals], 0.0 * gaps)).best().steps
        chosen[rivals] = False
        chosen[rivals[steps[steps < len(rivals)]]] = True
    return np.flatnonzero(chosen)
