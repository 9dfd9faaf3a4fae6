"""`SpanLabels`: spans as the engine sees them, which is as runs of a chain's labels."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from zengo.base.arrays import Array, bounds_of, edges, ranges, sums
from zengo.base.errors import InputError
from zengo.engine import Runs
from zengo.spans.scheme import (
    FIRST,
    INNER,
    LAST,
    OUTSIDE,
    SCHEMES,
    SINGLE,
    Spans,
    Tags,
    suffixes_of,
    type_name,
)

if TYPE_CHECKING:
    from zengo.engine import ChainBatch, Function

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
        for s, (first, last) in enumerate(pairwise(bounds.tolist())):
            for start, end, label, *_ in asked[s]:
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
        steps, pieces_of = self.spell(every)[1], bounds_of(every.ends - every.starts)
        kept = np.flatnonzero(sums(1.0 * (steps == MISSING), pieces_of) == 0)
        kept = kept[np.argsort(every.starts[kept], kind="stable")]
        every, signs = every.take(kept), np.where(longer[kept], -1.0, 1.0)
        runs = Runs(every.starts, self.spell(every)[1], bounds_of(every.ends - every.starts), signs)
        return runs, owned[kept]

    def openings(self, batch: "ChainBatch", kind: int | None = None) -> "Function":
        """The number of spans, or of one type, counted as conlleval counts them."""
        from zengo.engine import Function  # Tagging by the best path starts sooner without.

        count = len(self.labels)
        if self.scheme is None:
            counted = np.ones(count) if kind is None else np.eye(count)[kind]
            return Function(np.tile(counted, (len(batch.scores), 1)))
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
