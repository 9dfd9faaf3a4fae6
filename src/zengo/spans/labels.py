"""`SpanLabels`: spans as the engine sees them, which is as n-grams of a chain's labels."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of, joined_ranges, segment_ends
from zengo.base.errors import InputError
from zengo.base.jit import kernel
from zengo.engine import AdditiveFunction, LabelNgrams
from zengo.spans.scheme import (
    FIRST,
    INNER,
    LAST,
    OUTSIDE,
    ROLES,
    SCHEMES,
    SINGLE,
    require_span_labels,
    schemes_for,
    suffixes_of,
    type_name,
)
from zengo.spans.span import Spans
from zengo.spans.tags import Tags

if TYPE_CHECKING:
    from zengo.engine import ChainBatch

#: The id of a label that the chain does not have, such as the I-X of a type that is never long.
MISSING_LABEL = -1
_MOST_TYPES_LISTED = 30


class SpanLabels:
    """A chain's labels, read in a tag scheme. With no scheme, each token is a span of its own."""

    def __init__(self, labels: Sequence[str], scheme: str | None) -> None:
        if scheme in ("iob1", "ioe2"):
            raise InputError(f"span probabilities need labels that open every span, not {scheme}")
        self.labels = list(labels)
        self.scheme = scheme
        label_ids = {label: label_id for label_id, label in enumerate(labels)}
        #: The index of O, if these are span labels and have one.
        self.outside = None if scheme is None else label_ids.get(OUTSIDE)
        if scheme is None:
            self.types = self.labels
            rows = [
                [label_id, MISSING_LABEL, MISSING_LABEL, MISSING_LABEL]
                for label_id in range(len(labels))
            ]
        else:
            suffixes = suffixes_of(labels)
            self.types = [type_name(suffix) for suffix in suffixes]
            rows = [
                [label_ids.get(prefix + suffix, MISSING_LABEL) for prefix in SCHEMES[scheme]]
                for suffix in suffixes
            ]
        #: By type and role, the index of the label that a token has.
        self.role_labels = np.array(rows, np.int64).reshape(-1, len(ROLES))

    @classmethod
    def from_prefixes(cls, labels: Sequence[str]) -> Self:
        """Read labels in the first scheme that has their prefixes, so that B and I mean IOB2."""
        require_span_labels(labels, np.arange(len(labels)), "label {}".format)
        return cls(labels, schemes_for(labels)[0])

    def type_id(self, name: str) -> int:
        """Return the index of a type that a user named."""
        if name not in self.types:
            kind = "label" if self.scheme is None else "span type"
            listed = ", ".join(sorted(self.types)[:_MOST_TYPES_LISTED])
            n_others = len(self.types) - _MOST_TYPES_LISTED
            others = f" and {n_others} more" if n_others > 0 else ""
            raise InputError(f"there is no {kind} {name!r}; there are {listed}{others}")
        return self.types.index(name)

    def spans(self, label_ids: Array, bounds: Array) -> Spans:
        """Return the well-formed spans of a path."""
        if self.scheme is None:
            return Spans.of_tokens(label_ids)
        return Tags(self.labels, label_ids, bounds).strict_spans(self.scheme)

    def checked_spans(
        self, spans: Sequence[Iterable[Any]], bounds: Array, name: Callable[[int], str]
    ) -> Spans:
        """Stack a user's spans, which are a list of (start, end, type) for each sequence.

        `name` says where a sequence came from, for messages.
        """
        if len(spans) != len(bounds) - 1:
            raise InputError(
                f"there are {len(spans)} lists of spans for {len(bounds) - 1} sequences"
            )
        rows = []
        for sequence, (offset, limit) in enumerate(pairwise(bounds.tolist())):
            length = limit - offset
            for start, end, label, *_ in spans[sequence]:
                are_whole = all(isinstance(position, Integral) for position in (start, end))
                if not (are_whole and 0 <= start < end <= length):
                    raise InputError(
                        f"{name(sequence)}: {start!r} to {end!r} is no span within {length} tokens"
                    )
                rows.append((offset + start, offset + end, self.type_id(label)))
        return Spans.from_rows(rows)

    def token_labels(self, spans: Spans) -> tuple[Array, Array]:
        """Return every token of every span, and the index of the label that it has there."""
        lengths = spans.ends - spans.starts
        return joined_ranges(spans.starts, lengths), self.ngrams(spans).labels

    def path_of(self, spans: Spans, n_tokens: int) -> Array:
        """Return the labels that spell some disjoint spans, with O on every other token."""
        path = np.empty(n_tokens, np.int64)
        path.fill(self.outside)
        starts, ends, type_ids = _as_int64(spans)
        _spell(self.role_labels, starts, ends, type_ids, path)
        return path

    def ngrams(self, spans: Spans) -> LabelNgrams:
        """Return the labels of each span as an n-gram whose value is 1."""
        starts, ends, type_ids = _as_int64(spans)
        bounds = np.empty(len(starts) + 1, np.int64)
        values = np.empty(len(starts))
        label_ids = np.empty(_lay_end_to_end(starts, ends, bounds, values), np.int64)
        _spell(self.role_labels, bounds[:-1], bounds[1:], type_ids, label_ids)
        return LabelNgrams(starts, label_ids, bounds, values)

    def can_spell(self, spans: Spans) -> Array:
        """Mark the spans that need no label which the chain lacks."""
        ngrams = self.ngrams(spans)
        is_missing = ngrams.labels == MISSING_LABEL
        return np.asarray(np.diff(bounds_of(is_missing)[ngrams.bounds]) == 0)

    def open_ended(self, spans: Spans, bounds: Array) -> Array:
        """Return the indices of the spans that an inner label on the next token would lengthen.

        In IOB2 that is any span before a sequence's end. In BIOES it is none.
        """
        labels = self.role_labels[spans.type_ids]
        final_label_can_go_on = np.where(
            spans.ends - spans.starts == 1,
            labels[:, SINGLE] == labels[:, FIRST],
            labels[:, LAST] == labels[:, INNER],
        )
        has_inner_label = labels[:, INNER] != MISSING_LABEL
        has_next_token = ~np.isin(spans.ends, bounds)
        return np.flatnonzero(final_label_can_go_on & has_inner_label & has_next_token)

    def indicator_ngrams(self, spans: Spans, bounds: Array) -> tuple[LabelNgrams, Array]:
        """Return n-grams that add up to 1 where a path has a span, and the span that each is for.

        A span is the n-gram of its labels. If it is open-ended, the n-gram that is one token
        longer counts -1: B-X is a span on the paths that have B-X, less those that have B-X I-X.
        """
        open_ended = self.open_ended(spans, bounds)
        span_ids = np.append(np.arange(len(spans.starts)), open_ended)
        is_longer = np.arange(len(span_ids)) >= len(spans.starts)
        terms = spans.take(span_ids)
        terms.ends[is_longer] += 1

        # No path has an n-gram with a label that the chain lacks. The engine wants them in order.
        kept = np.flatnonzero(self.can_spell(terms))
        kept = kept[np.argsort(terms.starts[kept], kind="stable")]
        values = np.where(is_longer[kept], -1.0, 1.0)
        return self.ngrams(terms.take(kept))._replace(values=values), span_ids[kept]

    def span_count(self, batch: "ChainBatch") -> AdditiveFunction:
        """Return the function that counts a path's spans, as conlleval does."""
        n_labels = len(self.labels)
        n_tokens = len(batch.scores)
        if self.scheme is None:
            return AdditiveFunction(np.ones((n_tokens, n_labels)))

        opens_first, opens_after = self._openings()
        # As much as possible is counted on the nodes, since a function of edges costs more.
        always_opens = opens_after.min(axis=0)
        on_nodes = np.tile(always_opens, (n_tokens, 1))
        first_tokens, _ = segment_ends(batch.bounds)
        on_nodes[first_tokens] = opens_first
        n_matrices = len(batch.edge_scores) // n_labels
        is_allowed = batch.edge_scores > -np.inf
        on_edges = np.tile(opens_after - always_opens, (n_matrices, 1)) * is_allowed
        return AdditiveFunction(on_nodes, on_edges if on_edges.any() else None)

    def _openings(self) -> tuple[Array, Array]:
        """Return 1 where a label opens a span: as a sequence's first, and by previous label.

        That is found by reading every pair of labels as a sentence of two tokens.
        """
        n_labels = len(self.labels)
        pairs = np.indices((n_labels, n_labels)).reshape(2, -1).T.ravel()
        spans = Tags(self.labels, pairs, np.arange(0, len(pairs) + 1, 2)).spans()
        opens = np.zeros(len(pairs))
        opens[spans.starts] = 1
        by_pair = opens.reshape(n_labels, n_labels, 2)
        return by_pair[:, 0, 0], by_pair[:, :, 1]


def _as_int64(spans: Spans) -> list[Array]:
    """Return the spans' arrays in the one type that the kernels are compiled for."""
    return [np.ascontiguousarray(field, np.int64) for field in spans]


@kernel
def _lay_end_to_end(starts: Array, ends: Array, bounds: Array, values: Array) -> int:
    """Fill in the bounds and the values of the spans' n-grams, and return their total length."""
    bounds[0] = 0
    for span in range(len(starts)):
        bounds[span + 1] = bounds[span] + ends[span] - starts[span]
        values[span] = 1
    return int(bounds[-1])


@kernel
def _spell(
    role_labels: Array, starts: Array, ends: Array, type_ids: Array, label_ids: Array
) -> None:
    """Write each span's labels between its start and its end."""
    for span, type_id in enumerate(type_ids):
        first, last = starts[span], ends[span] - 1
        label_ids[first:last] = role_labels[type_id, INNER]
        label_ids[first] = role_labels[type_id, FIRST]
        label_ids[last] = role_labels[type_id, SINGLE if first == last else LAST]
