"""Telling which tag scheme some labels are in, or that they are plain labels such as NOUN."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.errors import InputError
from zengo.base.joint_labels import column_count
from zengo.base.sequences import Placer
from zengo.spans.scheme import (
    GROBID_LABEL,
    OUTSIDE,
    RESPELT_SCHEMES,
    SCHEMES,
    SPAN_LABEL,
    checked_scheme,
    schemes_for,
    stray_label_message,
)
from zengo.spans.tags import Tags

#: A label that shows its place in a span somehow, and so cannot be a bare type.
_PLACED_LABEL = re.compile(r"[bi]([-_].+)?|.+[-_][bi]", re.IGNORECASE | re.DOTALL)
#: A tag set may have a label "O" too, as for pronouns, but on far fewer of its tokens than this.
_MIN_OUTSIDE_SHARE = 0.2
#: Single letters, such as the sizes S, M and L, may only look like prefixes. They are taken for
#: prefixes if no more than one span in this many is then ill-formed.
_SPANS_PER_MISTAKE = 10


class SchemeEvidence(NamedTuple):
    """What some labels say of their scheme. It adds up over the shards of a corpus."""

    #: How many tokens have each label.
    counts: dict[str, int]
    #: The message about the first label that is no span label, if there is one.
    stray_message: str | None
    #: How many spans there are, and how many of them are ill-formed in each scheme.
    span_count: int
    ill_formed: dict[str, int]

    @classmethod
    def empty(cls) -> Self:
        """Return the evidence of no labels."""
        return cls(counts={}, stray_message=None, span_count=0, ill_formed={})

    @classmethod
    def of(
        cls,
        labels: Sequence[str],
        ids: Array,
        bounds: Array,
        place: Placer,
        known: Array | None = None,
    ) -> Self:
        """Return the evidence of stacked sentences, which are given as to `Tags`."""
        stray_message = stray_label_message(labels, ids, place)
        span_count = 0
        ill_formed = {}
        if all(map(GROBID_LABEL.fullmatch, labels)):
            tags = Tags.in_scheme(labels, ids, bounds, "grobid", known)
            ill_formed = {"grobid": tags.count_ill_formed(tags.spans(), "grobid")}
        elif stray_message is None:
            tags = Tags(labels, ids, bounds, known)
            spans = tags.spans()
            span_count = len(spans.starts)
            ill_formed = {scheme: tags.count_ill_formed(spans, scheme) for scheme in SCHEMES}
        return cls(_label_counts(labels, ids, known), stray_message, span_count, ill_formed)

    def plus(self, later: "SchemeEvidence") -> "SchemeEvidence":
        """Return the evidence of these labels and of some that come after them."""
        return SchemeEvidence(
            counts=_added(self.counts, later.counts),
            stray_message=self.stray_message or later.stray_message,
            span_count=self.span_count + later.span_count,
            ill_formed=_added(self.ill_formed, later.ill_formed),
        )

    def choose_scheme(self, wanted: str) -> str | None:
        """Return the scheme named, or for "auto" the one that fits best. None is plain labels."""
        checked_scheme("scheme", wanted)
        if column_count(self.counts) > 1:
            if wanted not in ("auto", "none"):
                raise InputError("a scheme cannot be named for several columns of labels at once")
            return None
        if wanted == "auto":
            return self._detect_scheme()
        if wanted == "none":
            return None
        if wanted == "io" and all(x == OUTSIDE or x.startswith("I-") for x in self.counts):
            return "iob1"  # It reads them as IO would, and writes the prefix back.
        if wanted not in RESPELT_SCHEMES:
            self._refuse_stray_labels()
        return wanted

    def _detect_scheme(self) -> str | None:
        if _is_grobid(self.counts):
            return "grobid"
        span_labels = [label for label in self.counts if SPAN_LABEL.fullmatch(label)]
        typed_prefixes = {label[0] for label in span_labels if len(label) > 1}
        if len(span_labels) < len(self.counts):
            # A few stray labels among labels like B-X are mistakes; many mean other labels.
            are_mistakes = typed_prefixes & {"B", "I"} and self._are_most_tokens(span_labels)
            if not are_mistakes:
                return "io" if is_io(self.counts) else None
        self._refuse_stray_labels()

        try:
            candidates = schemes_for(list(self.counts))
        except InputError:
            if typed_prefixes:
                raise
            return None
        best = min(candidates, key=lambda scheme: self.ill_formed.get(scheme, 0))
        fits_well = _SPANS_PER_MISTAKE * self.ill_formed.get(best, 0) <= self.span_count
        return best if typed_prefixes or fits_well else None

    def _are_most_tokens(self, labels: list[str]) -> bool:
        """Tell whether these labels are on at least as many tokens as the others are.

        The commonest of the others is not counted, as it may be a misspelt O, such as a zero.
        """
        chosen = set(labels)
        others = sorted(count for label, count in self.counts.items() if label not in chosen)
        return sum(self.counts[label] for label in labels) >= sum(others[:-1])

    def _refuse_stray_labels(self) -> None:
        if self.stray_message is not None:
            raise InputError(self.stray_message)


def choose_scheme(
    wanted: str, labels: Sequence[str], ids: Array, bounds: Array, place: Placer
) -> str | None:
    """Return `SchemeEvidence.choose_scheme` for sentences that are all at hand."""
    if wanted == "none":  # No evidence is needed.
        return None
    return SchemeEvidence.of(labels, ids, bounds, place).choose_scheme(wanted)


def is_io(counts: Mapping[str, int]) -> bool:
    """Tell whether labels with these counts are O and the bare types of spans."""
    if len(counts) < 2 or any(map(_PLACED_LABEL.fullmatch, counts)):
        return False
    outside = counts.get(OUTSIDE, 0)
    is_commonest = all(count < outside for label, count in counts.items() if label != OUTSIDE)
    return is_commonest and outside >= _MIN_OUTSIDE_SHARE * sum(counts.values())


def _is_grobid(labels: Collection[str]) -> bool:
    opens_a_field = any(label.startswith("I-") for label in labels)
    return opens_a_field and all(map(GROBID_LABEL.fullmatch, labels))


def _label_counts(labels: Sequence[str], ids: Array, known: Array | None) -> dict[str, int]:
    """Return how many tokens have each label that is used."""
    if known is not None:
        # Partial labels may name a label only within a set, so one with no count is used too.
        counts = np.bincount(ids[known], minlength=len(labels)).tolist()
        return dict(zip(labels, counts, strict=True))
    counts = np.bincount(ids, minlength=len(labels)).tolist()
    return {label: count for label, count in zip(labels, counts, strict=True) if count}


def _added(first: dict[str, int], second: dict[str, int]) -> dict[str, int]:
    total = Counter(first)
    total.update(second)  # Unlike `+`, this keeps the counts that are 0.
    return dict(total)
