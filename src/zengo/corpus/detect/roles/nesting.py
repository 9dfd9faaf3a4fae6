"""Telling the columns that are layers of nested spans from predictions and from other labels.

A further layer's spans overlap those of the columns before it, without repeating them. Predictions
repeat many of the gold spans, and unrelated labels mostly lie elsewhere.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, bounds_of
from zengo.base.strings import Strings
from zengo.corpus.detect import names
from zengo.corpus.detect.profiles import SPAN_LABEL, Column
from zengo.corpus.io.fields import bounds_from
from zengo.spans.overlaps import are_among, named_spans, numbered_spans
from zengo.spans.scheme import GROBID_LABEL, OUTSIDE
from zengo.spans.span import ExtraSpan
from zengo.spans.tags import Tags

#: At least this share of a layer's spans are nested. Annotators leave a few that are not.
_LEAST_NESTED_SHARE = 0.8
#: With a smaller share than that, but more than this, a column could be a layer or not.
_DOUBTFUL_SHARE = 0.5
#: Fewer spans than this are too few to doubt a column by.
_ENOUGH_SPANS = 10
#: Spans that cover more of the tokens than this, and share no type with the others, are chunks.
_MOST_COVERED = 0.6


class Nesting(NamedTuple):
    """How a column's spans lie among those of the columns before it."""

    n_spans: int
    #: Those that overlap an earlier span and repeat none.
    n_nested: int

    @classmethod
    def of(cls, spans: Sequence[ExtraSpan], earlier: Sequence[ExtraSpan], n_tokens: int) -> Self:
        """Compare two lists of spans over the same tokens."""
        types, old = numbered_spans(earlier, [])
        _, new = numbered_spans(spans, types)
        opened = np.bincount(old.starts, minlength=n_tokens + 1)
        closed = np.bincount(old.ends, minlength=n_tokens + 1)
        covered_before = bounds_of(np.cumsum(opened - closed) > 0)
        overlaps = covered_before[new.ends] > covered_before[new.starts]
        return cls(len(spans), int(np.count_nonzero(overlaps & ~are_among(new, old))))

    @property
    def is_layer(self) -> bool:
        """Whether the column is a further layer, as one without any spans may be."""
        return self.n_nested >= _LEAST_NESTED_SHARE * self.n_spans

    @property
    def is_doubtful(self) -> bool:
        """Whether it has too few nested spans for a layer, and too many for anything else."""
        has_many = self.n_nested > _DOUBTFUL_SHARE * self.n_spans
        return self.n_spans >= _ENOUGH_SPANS and has_many and not self.is_layer

    @property
    def is_no_layer(self) -> bool:
        """Whether it plainly holds something else."""
        return self.n_spans >= _ENOUGH_SPANS and self.n_nested <= _DOUBTFUL_SHARE * self.n_spans


def spans_in(labels: Strings, bounds: Array) -> list[ExtraSpan]:
    """Return the spans of a column of labels. Anything but a span label is taken for O."""
    distinct, ids = labels.distinct()
    known = [name if SPAN_LABEL.fullmatch(name) else OUTSIDE for name in distinct.tolist()]
    tags = Tags(known, ids, bounds)
    return named_spans(tags.spans(), tags.type_names)


def layer_groups(columns: Sequence[Column]) -> list[list[Column]]:
    """Return the columns of span labels, with those that are layers of one annotation together."""
    groups: list[list[Column]] = []
    for column in filter(_could_be_layer, columns):
        if groups and _could_follow(groups[-1], column) and _nesting(groups[-1], column).is_layer:
            groups[-1].append(column)
        else:
            groups.append([column])
    return groups


def doubtful_layer(groups: list[list[Column]]) -> Column | None:
    """Return the column after the first group, if it may or may not be one more of its layers."""
    if len(groups) < 2:
        return None
    group, column = groups[0], groups[1][0]
    is_doubtful = _could_follow(group, column) and _nesting(group, column).is_doubtful
    return column if is_doubtful else None


def shows_nesting(group: list[Column]) -> bool:
    """Tell whether several columns of a group have spans in the sample."""
    return sum(bool(column.span_types) for column in group) > 1


def types_in(group: list[Column]) -> set[str]:
    """Return the types of span that any column of a group has."""
    return set[str]().union(*(column.span_types for column in group))


def _could_be_layer(column: Column) -> bool:
    is_grobid = column.share_where(GROBID_LABEL.fullmatch) > 0
    return column.has_span_labels and not (column.has_phrase_chunks or is_grobid)


def _could_follow(group: list[Column], column: Column) -> bool:
    """Tell whether anything but the places of its spans keeps a column out of a group."""
    if names.GIVEAWAY.fullmatch(column.name):
        return False
    first = group[0]
    if not column.span_types or column.span_types & types_in(group):
        return True
    # The same spans under other types are a finer set of labels.
    is_finer = _extents(first) == _extents(column)
    has_chunks = any(1 - each.share_of({OUTSIDE}) > _MOST_COVERED for each in (first, column))
    return not (is_finer or has_chunks)


def _nesting(group: list[Column], column: Column) -> Nesting:
    earlier = [span for member in group for span in _sample_spans(member)]
    return Nesting.of(_sample_spans(column), earlier, len(column.values))


def _extents(column: Column) -> list[tuple[int, int]]:
    return [(span.start, span.end) for span in _sample_spans(column)]


def _sample_spans(column: Column) -> list[ExtraSpan]:
    return spans_in(Strings.of(column.values), bounds_from(np.array(column.opens_sentence)))
