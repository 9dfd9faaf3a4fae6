"""Spans that may overlap: comparing sets of them, and dealing them into layers of disjoint ones."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, joined_ranges
from zengo.base.jit import kernel
from zengo.spans.span import ExtraSpan, Spans


class OverlappingPairs(NamedTuple):
    """The indices of each two spans that share a token. The first never starts after the second."""

    first: Array
    second: Array

    @classmethod
    def of(cls, spans: Spans) -> Self:
        """Find the pairs among some spans, none of which is empty."""
        order = np.argsort(spans.starts, kind="stable")
        following = np.arange(1, len(order) + 1)
        partners = np.searchsorted(spans.starts[order], spans.ends[order]) - following
        return cls(np.repeat(order, partners), order[joined_ranges(following, partners)])

    def take(self, chosen: Array) -> "OverlappingPairs":
        """Return the pairs that a mask selects."""
        return OverlappingPairs(self.first[chosen], self.second[chosen])

    def cross(self, spans: Spans) -> Array:
        """Mark the pairs in which neither span holds the other."""
        starts_later = spans.starts[self.second] > spans.starts[self.first]
        return np.asarray(starts_later & (spans.ends[self.second] > spans.ends[self.first]))

    def coincide(self, spans: Spans) -> Array:
        """Mark the pairs whose spans have the same tokens."""
        same_start = spans.starts[self.second] == spans.starts[self.first]
        return np.asarray(same_start & (spans.ends[self.second] == spans.ends[self.first]))


def joined_spans(parts: Sequence[Spans]) -> Spans:
    """Return several sets of spans end to end. Their types must be numbered alike."""
    return Spans(*(np.concatenate(field, dtype=np.int64) for field in zip(*parts, strict=True)))


def distinct_spans(spans: Spans) -> Spans:
    """Return each span once: by start, then longest first, and then by type."""
    [keys] = _sort_keys(spans)
    _, firsts = np.unique(keys, return_index=True)
    return spans.take(firsts)


def are_among(spans: Spans, others: Spans) -> Array:
    """Mark the spans that are also among the others, which may overlap. No empty span is."""
    keys, other_keys = _sort_keys(spans, others)
    return np.asarray(np.isin(keys, other_keys) & (spans.ends > spans.starts))


def numbered_spans(spans: Sequence[ExtraSpan], types: list[str]) -> tuple[list[str], Spans]:
    """Return the types with any new ones at their end, and the spans numbered among them."""
    new_types = dict.fromkeys(span.label for span in spans if span.label not in types)
    types = [*types, *new_types]
    type_ids = {name: type_id for type_id, name in enumerate(types)}
    return types, Spans.from_rows([(span.start, span.end, type_ids[span.label]) for span in spans])


def named_spans(spans: Spans, types: Sequence[str]) -> list[ExtraSpan]:
    """Return spans one by one, with the names of their types."""
    names = [types[type_id] for type_id in spans.type_ids.tolist()]
    return list(map(ExtraSpan, spans.starts.tolist(), spans.ends.tolist(), names))


def renumbered(spans: Spans, types: Sequence[str], new_types: Sequence[str]) -> Spans:
    """Return spans with their types numbered among `new_types`, or as -1 if not among those."""
    new_ids = {name: type_id for type_id, name in enumerate(new_types)}
    by_old_id = np.array([new_ids.get(name, -1) for name in types], np.int64)
    return spans._replace(type_ids=by_old_id[spans.type_ids])


def outermost_first(spans: Spans) -> Array:
    """Return each span's layer, when the longest choose first and each takes the lowest free."""
    return _layers(spans, by_length=spans.starts - spans.ends)


def innermost_first(spans: Spans) -> Array:
    """Return each span's layer, when the shortest choose first and each takes the lowest free."""
    return _layers(spans, by_length=spans.ends - spans.starts)


def greedy_choice(rivals: OverlappingPairs, ranks: Array, is_open: Array) -> Array:
    """Mark those of the open spans that are taken in order of rank, unless a rival has been."""
    first_wins = ranks[rivals.first] < ranks[rivals.second]
    earlier = np.where(first_wins, rivals.first, rivals.second)
    later = np.where(first_wins, rivals.second, rivals.first)
    order = np.argsort(ranks[earlier])
    is_chosen = is_open.copy()
    _strike_out(earlier[order], later[order], is_chosen)
    return is_chosen


@kernel
def _strike_out(earlier: Array, later: Array, is_chosen: Array) -> None:
    """Drop the later span of each pair if the earlier stands. Pairs come by the earlier's rank."""
    for pair in range(len(earlier)):
        if is_chosen[earlier[pair]]:
            is_chosen[later[pair]] = False


def ranks_by(*keys: Array) -> Array:
    """Return each element's place when they are sorted by these keys, the first key first."""
    return np.argsort(np.lexsort(keys[::-1]))


def _layers(spans: Spans, by_length: Array) -> Array:
    pairs = OverlappingPairs.of(spans)
    ranks = ranks_by(by_length, spans.starts, spans.type_ids)
    layers = np.zeros(len(ranks), np.int64)
    is_left = np.ones(len(ranks), bool)
    while is_left.any():
        is_left &= ~greedy_choice(pairs, ranks, is_left)
        layers[is_left] += 1
    return layers


def _sort_keys(*sets: Spans) -> list[Array]:
    """Return a number for each span of each set, which only equal spans share."""
    longest = max(int((spans.ends - spans.starts).max(initial=0)) for spans in sets)
    n_types = 1 + max(int(spans.type_ids.max(initial=0)) for spans in sets)
    keys = []
    for starts, ends, type_ids in sets:
        extents = starts.astype(np.int64) * (longest + 1) + longest - (ends - starts)
        keys.append(extents * n_types + type_ids)
    return keys
