"""`Tags`: reading the spans that the labels of some sentences spell."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from zengo.base.arrays import Array, segment_ends
from zengo.spans.scheme import (
    FIRST,
    LAST,
    OUTSIDE,
    SCHEMES,
    SINGLE,
    prefix_scheme,
    suffixes_of,
    type_name,
    with_prefixes,
)
from zengo.spans.span import Spans

_IN_NO_SPAN = -1
#: The prefixes that, in whichever scheme has them, always open a span, or always close one.
_OPENING_PREFIXES = "BSU"
_CLOSING_PREFIXES = "ELSU"


class Tags:
    """The span labels of stacked sentences. Token t has the label `labels[ids[t]]`.

    With partial labels, `known` marks the tokens whose label is certain. The others are in no
    span, and a span beside one of them counts as well-formed.
    """

    def __init__(
        self, labels: Sequence[str], ids: Array, bounds: Array, known: Array | None = None
    ) -> None:
        self._labels = labels
        self._ids = ids
        #: The suffix of each type, in the order in which `Spans.type_ids` counts them.
        self.suffixes = suffixes_of(labels)
        type_ids = {suffix: type_id for type_id, suffix in enumerate(self.suffixes)}
        by_label = [_IN_NO_SPAN if label == OUTSIDE else type_ids[label[1:]] for label in labels]
        self._type_ids = np.array(by_label, np.int32).take(ids)

        first_tokens, last_tokens = segment_ends(bounds)
        #: Whether each token's neighbour on that side is known, or is the sentence's edge.
        self.known_before = np.ones(len(ids), bool)
        self.known_after = np.ones(len(ids), bool)
        if known is not None:
            self._type_ids[~known] = _IN_NO_SPAN
            self.known_before[1:] = known[:-1]
            self.known_before[first_tokens] = True
            self.known_after[:-1] = known[1:]
            self.known_after[last_tokens] = True

        self._has_previous_type = np.zeros(len(ids), bool)
        self._has_previous_type[1:] = self._type_ids[1:] == self._type_ids[:-1]
        self._has_previous_type[first_tokens] = False

    @classmethod
    def in_scheme(
        cls,
        labels: Sequence[str],
        ids: Array,
        bounds: Array,
        scheme: str,
        known: Array | None = None,
    ) -> Self:
        """Return the tags of labels that are spelt as this scheme spells them, even IO's."""
        return cls(with_prefixes(labels, scheme), ids, bounds, known)

    @property
    def type_names(self) -> list[str]:
        """The types that `Spans.type_ids` refers to."""
        return [type_name(suffix) for suffix in self.suffixes]

    def spans(self) -> Spans:
        """Return the spans as conlleval reads them, with every label but O in one."""
        is_inside = self._type_ids != _IN_NO_SPAN
        breaks_before = ~self._has_previous_type | self._has_prefix(self._ids, _OPENING_PREFIXES)
        breaks_before[1:] |= self._has_prefix(self._ids[:-1], _CLOSING_PREFIXES)
        breaks_after = np.ones(len(is_inside), bool)
        breaks_after[:-1] = breaks_before[1:]
        starts = np.flatnonzero(breaks_before & is_inside)
        ends = np.flatnonzero(breaks_after & is_inside) + 1
        return Spans(starts, ends, self._type_ids[starts])

    def well_formed(self, spans: Spans, scheme: str) -> Array:
        """Mark those of the `spans()` that open and close as a scheme requires."""
        scheme = prefix_scheme(scheme)
        first_ids = self._ids[spans.starts]
        last_ids = self._ids[spans.ends - 1]
        may_go_on = ~(self.known_before[spans.starts] & self.known_after[spans.ends - 1])
        if scheme == "iob1":
            may_open_with_b = self._has_previous_type[spans.starts]
            return np.asarray(may_go_on | self._has_prefix(first_ids, "I") | may_open_with_b)
        prefixes = SCHEMES[scheme]
        suits_one_token = self._has_prefix(first_ids, prefixes[SINGLE])
        suits_several = self._has_prefix(first_ids, prefixes[FIRST])
        suits_several &= self._has_prefix(last_ids, prefixes[LAST])
        has_several = spans.ends - spans.starts > 1
        return np.asarray(may_go_on | np.where(has_several, suits_several, suits_one_token))

    def count_ill_formed(self, spans: Spans, scheme: str) -> int:
        """Return how many of the `spans()` are not well-formed in a scheme."""
        return int(np.count_nonzero(~self.well_formed(spans, scheme)))

    def strict_spans(self, scheme: str) -> Spans:
        """Return the spans as seqeval's strict mode reads them, without the ill-formed ones."""
        spans = self.spans()
        is_kept = self.well_formed(spans, scheme)
        if scheme == "iob1":  # A needless B is lost, and the rest of its span is kept.
            spans = spans._replace(starts=np.where(is_kept, spans.starts, spans.starts + 1))
            is_kept = spans.starts < spans.ends
        return spans.take(is_kept)

    def _has_prefix(self, ids: Array, prefixes: str) -> Array:
        return np.array([label[:1] in prefixes for label in self._labels], bool).take(ids)
