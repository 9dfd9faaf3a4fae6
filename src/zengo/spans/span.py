"""The types that hold one span, or many."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array


class Span(NamedTuple):
    """A run of tokens that a model found, such as a name.

    Parameters
    ----------
    start : int
        The position of the first token in its sentence.
    end : int
        The position after the last token.
    label : str
        The span's type, such as "PER", with no prefix.
    probability : float
        The probability that exactly these tokens form a span of this type.

    Examples
    --------
    >>> from zengo import Span
    >>> tokens = ["Anna", "left", "New", "York"]
    >>> span = Span(start=2, end=4, label="LOC", probability=0.9)
    >>> tokens[span.start : span.end]
    ['New', 'York']
    """

    start: int
    end: int
    label: str
    probability: float


class ExtraSpan(NamedTuple):
    """A span that the labels of the tokens do not show.

    Either it overlaps another span, or its edges fall inside tokens. In the second case `end`
    equals `start`, so that no prediction can match it.
    """

    start: int
    end: int
    label: str

    @property
    def fits_tokens(self) -> bool:
        """Whether it is made of whole tokens, and so is missing only because of an overlap."""
        return self.end > self.start

    def shifted(self, shift: int) -> "ExtraSpan":
        """Return it as counted from so many tokens earlier."""
        return ExtraSpan(self.start + shift, self.end + shift, self.label)


class Spans(NamedTuple):
    """Many spans. Span i covers the stacked tokens `starts[i]:ends[i]`."""

    starts: Array
    ends: Array
    #: Each span's type, as an index into a list of types that is kept beside these.
    type_ids: Array

    @classmethod
    def from_rows(cls, rows: Sequence[tuple[int, int, int]]) -> "Spans":
        """Return the spans that are each given as a start, an end and a type's index."""
        return cls(*np.array(rows, np.int64).reshape(-1, 3).T)

    @classmethod
    def of_tokens(cls, label_ids: Array) -> "Spans":
        """Return a span for each token, whose type is the token's label."""
        tokens = np.arange(len(label_ids))
        return cls(tokens, tokens + 1, label_ids)

    def take(self, chosen: Array) -> "Spans":
        """Return the spans that an array of indices or a mask selects."""
        return Spans(self.starts[chosen], self.ends[chosen], self.type_ids[chosen])

    def is_among(self, others: "Spans") -> Array:
        """Mark the spans that are also among the others, no two of which may have one end."""
        size = max(self.ends.max(initial=0), others.ends.max(initial=0)) + 1
        start_by_end = np.full(size, -1, np.int32)
        start_by_end[others.ends] = others.starts
        type_by_end = np.full(size, -1, np.int32)
        type_by_end[others.ends] = others.type_ids
        has_same_start = start_by_end.take(self.ends) == self.starts
        has_same_type = type_by_end.take(self.ends) == self.type_ids
        return np.asarray(has_same_start & has_same_type)
