"""A table's overlapping spans as layers of labels, and which layers are worth learning.

Spans are dealt into layers in two orders, each of which gives a *stack*. With the outermost first,
a nested span is in a later layer than the span that holds it. With the innermost first it is the
other way round. Either way the first layer has all the spans that overlap no other.
"""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.partial_labels import Excluded, encode_partial_label
from zengo.base.strings import Strings
from zengo.corpus.loading.sharding import over_tables
from zengo.corpus.table import Table
from zengo.corpus.tokenising.projection import OVERLAPS
from zengo.spans.annotation import Annotation
from zengo.spans.label_encoder import all_model_labels
from zengo.spans.labels import SpanLabels
from zengo.spans.overlaps import (
    OverlappingPairs,
    distinct_spans,
    innermost_first,
    joined_spans,
    named_spans,
    numbered_spans,
    outermost_first,
    renumbered,
)
from zengo.spans.span import ExtraSpan, Spans

if TYPE_CHECKING:
    from zengo.corpus.loading.remote import RemoteTable

#: The order in which each stack takes its spans, and what messages call it.
STACK_ORDERS = outermost_first, innermost_first
STACK_NAMES = "outermost first", "innermost first"
#: The scheme of a layer's labels. It shows where a span ends even if the next token has no label.
LAYER_SCHEME = "bioes"
#: The most layers in a stack.
MOST_LAYERS = 6
#: Each layer costs as much time as the first, so it must hold this share of the corpus's spans,
#: or else this many.
_LEAST_SHARE = 0.01
_ENOUGH_SPANS = 500


class LabelReading(NamedTuple):
    """How a table's own labels are read: their scheme, and the mark of a token that has none."""

    scheme: str
    unlabelled: str | None


class LayerPlan(NamedTuple):
    """The layers that a corpus's spans are learnt in, and the ways in which those spans overlap."""

    #: How many layers each stack has. There is one stack if a second would be the same.
    depths: tuple[int, ...] = (1,)
    #: Whether any two spans overlap with neither inside the other, and any have the same tokens.
    has_crossing: bool = False
    has_coinciding: bool = False

    @classmethod
    def of(cls, corpus: "Table | RemoteTable", reading: LabelReading) -> Self:
        """Go through a corpus, and keep the layers that have enough spans."""
        censuses = list(over_tables(corpus, _census, reading))
        sizes = np.sum([census.layer_sizes for census in censuses], axis=0)
        least = min(_LEAST_SHARE * sizes[0].sum(), _ENOUGH_SPANS)
        is_kept = np.logical_and.accumulate(sizes[:, :MOST_LAYERS] >= least, axis=1)
        depths = tuple(is_kept.sum(axis=1).tolist())
        if depths[0] < 2:
            return cls()
        return cls(
            depths if any(census.stacks_differ for census in censuses) else depths[:1],
            has_crossing=any(census.has_crossing for census in censuses),
            has_coinciding=any(census.has_coinciding for census in censuses),
        )

    @property
    def is_flat(self) -> bool:
        """Whether the corpus's own labels are all that is learnt."""
        return self.depths == (1,)

    @property
    def layers(self) -> list[tuple[int, int]]:
        """The number of each layer's stack and its number within that, stack by stack."""
        return [(stack, layer) for stack, depth in enumerate(self.depths) for layer in range(depth)]

    def lost_spans(self, corpus: "Table | RemoteTable", reading: LabelReading) -> list[str]:
        """Describe each overlapping span of a corpus that is in none of these layers."""
        return [each for part in over_tables(corpus, _lost_spans, self, reading) for each in part]


def all_spans(table: Table, reading: LabelReading) -> tuple[list[str], Spans]:
    """Return a table's types in sorted order, and each span that fits its tokens."""
    if table.labels is None or not table.tokens:
        return [], Spans.from_rows([])
    tags = _annotation(table, reading).tags(reading.scheme)
    types, extra = numbered_spans(_overlapping_spans(table), tags.type_names)
    spans = joined_spans([tags.spans(), extra])
    sorted_types = sorted(set(types))
    return sorted_types, distinct_spans(renumbered(spans, types, sorted_types))


def layer_table(table: Table, stack: int, layer: int, reading: LabelReading) -> Table:
    """Return a table whose labels show one layer of its spans.

    In a sentence that is only partly labelled, the tokens outside those spans are left open.
    """
    if not table.tokens:
        return table
    types, spans = all_spans(table, reading)
    spans = spans.take(STACK_ORDERS[stack](spans) == layer)
    names = all_model_labels([f"S-{name}" for name in types], LAYER_SCHEME)
    span_labels = SpanLabels(names, LAYER_SCHEME)
    label_ids = np.full(table.tokens, span_labels.outside)

    annotation = _annotation(table, reading)
    if annotation.is_partial:
        is_open = _in_partial_sentence(annotation)
        label_ids[is_open] = len(names) + annotation.ids[is_open]
        names = names + [encode_partial_label(Excluded(each)) for each in annotation.exclusions]
    tokens, ids_in_spans = span_labels.token_labels(spans)
    label_ids[tokens] = ids_in_spans
    labels = Strings.of(names).take(label_ids)
    return replace(table, labels=labels, extra_spans=None, labels_from_offsets=False)


class _Census(NamedTuple):
    """What one table shows of a corpus's overlaps."""

    #: The spans in each layer of each stack. The last column has all that lie too deep.
    layer_sizes: Array
    stacks_differ: bool
    has_crossing: bool
    has_coinciding: bool


def _census(table: Table, reading: LabelReading) -> _Census:
    _, spans = all_spans(table, reading)
    by_stack = [np.minimum(order(spans), MOST_LAYERS) for order in STACK_ORDERS]
    pairs = OverlappingPairs.of(spans)
    return _Census(
        layer_sizes=np.array([np.bincount(each, minlength=MOST_LAYERS + 1) for each in by_stack]),
        stacks_differ=not np.array_equal(by_stack[0], by_stack[1]),
        has_crossing=bool(pairs.cross(spans).any()),
        has_coinciding=bool(pairs.coincide(spans).any()),
    )


def _lost_spans(table: Table, plan: LayerPlan, reading: LabelReading) -> list[str]:
    if plan.is_flat:
        lost = _overlapping_spans(table)
    else:
        types, spans = all_spans(table, reading)
        stacks = zip(STACK_ORDERS, plan.depths, strict=False)
        is_lost = np.all([order(spans) >= depth for order, depth in stacks], axis=0)
        lost = named_spans(spans.take(is_lost), types)
    descriptions = []
    for start, end, label in lost:
        text = " ".join(table.columns[0].take(slice(start, end)).tolist())
        descriptions.append(f"{table.place(start)}: the {label} span {text!r} {OVERLAPS}")
    return descriptions


def _overlapping_spans(table: Table) -> list[ExtraSpan]:
    return [span for span in table.extra_spans or () if span.fits_tokens]


def _annotation(table: Table, reading: LabelReading) -> Annotation:
    assert table.labels is not None
    return Annotation.of(table.labels, table.bounds, table.place, reading.unlabelled)


def _in_partial_sentence(annotation: Annotation) -> Array:
    """Mark the tokens of each sentence in which some token has no one label."""
    is_unknown = np.array([len(choice) != 1 for choice in annotation.choices])[annotation.ids]
    unknown_in_each = np.diff(bounds_of(is_unknown)[annotation.bounds])
    return np.repeat(unknown_in_each > 0, np.diff(annotation.bounds))
