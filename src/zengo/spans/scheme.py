"""Tag schemes: how labels such as B-PER spell spans."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, edges
from zengo.base.errors import InputError, checked_choice

#: Each scheme's prefixes for a span of one token, and for the first, inner and last of a longer
#: one. IOB1 also opens a span with B where it touches one of the same type.
SCHEMES = {
    "iob2": "BBII",
    "iob1": "IIII",
    "bioes": "SBIE",
    "bilou": "UBIL",
    "bmes": "SBME",
    "bios": "SBII",
    "ioe2": "EIIE",
}
SINGLE, FIRST, INNER, LAST = range(4)
OUTSIDE = "O"
_SPAN_LABEL = re.compile(r"O|[BIESLUM]([-_].+)?", re.DOTALL)


class Span(NamedTuple):
    """Tokens `start` to `end - 1`, and the probability that exactly they form such a span."""

    start: int
    end: int
    label: str
    probability: float


class Spans(NamedTuple):
    """Span i covers the stacked tokens `starts[i]:ends[i]`, and has type `kinds[i]`."""

    starts: Array
    ends: Array
    kinds: Array

    def take(self, chosen: Array) -> "Spans":
        return Spans(*(field[chosen] for field in self))


class Tags:
    """Stacked sentences' labels, `labels[ids[t]]`, each split into a prefix and a type.

    Tokens that are not `known` are in no span, and a span beside one counts as well-formed.
    """

    def __init__(
        self, labels: Sequence[str], ids: Array, bounds: Array, known: Array | None = None
    ) -> None:
        self._labels, self._ids, self.suffixes = labels, ids, suffixes_of(labels)
        kinds = {suffix: kind for kind, suffix in enumerate(self.suffixes)}
        self._kinds = np.array(
            [-1 if x == OUTSIDE else kinds[x[1:]] for x in labels], np.int32
        ).take(ids)
        first, last = edges(bounds)
        self.known_before, self.known_after = np.ones((2, len(ids)), bool)
        if known is not None:
            self._kinds[~known] = -1
            self.known_before[1:], self.known_after[:-1] = known[:-1], known[1:]
            self.known_before[first] = self.known_after[last] = True
        # Whether each token has its predecessor's type.
        self._continues = np.zeros(len(ids), bool)
        self._continues[1:] = self._kinds[1:] == self._kinds[:-1]
        self._continues[first] = False

    def spans(self) -> Spans:
        """As conlleval and seqeval's default mode read them: every label but O is in a span."""
        inside = self._kinds >= 0
        breaks = ~self._continues | self._has("BSU", self._ids)
        breaks[1:] |= self._has("ELSU", self._ids[:-1])
        starts = np.flatnonzero(breaks & inside)
        ends = np.flatnonzero(np.append(breaks[1:], True)[: len(inside)] & inside) + 1
        return Spans(starts, ends, self._kinds[starts])

    def well_formed(self, spans: Spans, scheme: str) -> Array:
        first, last = self._ids[spans.starts], self._ids[spans.ends - 1]
        unsure = ~(self.known_before[spans.starts] & self.known_after[spans.ends - 1])
        if scheme == "iob1":
            return np.asarray(unsure | self._has("I", first) | self._continues[spans.starts])
        prefixes = SCHEMES[scheme]
        single = self._has(prefixes[SINGLE], first)
        longer = self._has(prefixes[FIRST], first) & self._has(prefixes[LAST], last)
        return np.asarray(unsure | np.where(spans.ends - spans.starts > 1, longer, single))

    def strict_spans(self, scheme: str) -> Spans:
        spans = self.spans()
        good = self.well_formed(spans, scheme)
        if scheme == "iob1":  # As in seqeval, a needless B is lost and the rest of its span kept.
            spans = spans._replace(starts=spans.starts + ~good)
            good = spans.starts < spans.ends
        return spans.take(good)

    def _has(self, prefixes: str, ids: Array) -> Array:
        return np.array([label[:1] in prefixes for label in self._labels], bool).take(ids)


def suffixes_of(labels: Sequence[str]) -> list[str]:
    """A type is known by what follows the prefix, such as "-PER"."""
    return list(dict.fromkeys(label[1:] for label in labels if label != OUTSIDE))


def schemes_for(labels: Sequence[str]) -> list[str]:
    """The schemes that have all these labels' prefixes."""
    letters = {label[0] for label in labels} - {OUTSIDE}
    spellings = SCHEMES | {"iob1": "BI"}
    if not (schemes := [name for name, prefixes in spellings.items() if letters <= set(prefixes)]):
        raise InputError(f"the label prefixes {', '.join(sorted(letters))} fit no one tag scheme")
    return schemes


def forbidden(labels: Sequence[str], scheme: str) -> tuple[Array, Array, Array]:
    """The transitions, first labels and last labels that would leave a span ill-formed."""

    def having(*roles: int) -> Array:
        return np.array([label[0] in [SCHEMES[scheme][role] for role in roles] for label in labels])

    outside, suffixes = np.equal(labels, OUTSIDE), np.array([label[1:] for label in labels])
    same_type = (suffixes[:, None] == suffixes) & ~outside & ~outside[:, None]
    opens, closes = outside | having(SINGLE, FIRST), outside | having(SINGLE, LAST)
    if scheme == "iob1":
        return ~(opens | same_type), ~opens, np.zeros(len(labels), bool)
    goes_on = having(FIRST, INNER)[:, None] & having(INNER, LAST) & same_type
    return ~(closes[:, None] & opens | goes_on), ~opens, ~closes


def type_name(suffix: str) -> str:
    return suffix[1:] or "_"


class Evidence(NamedTuple):
    """What some labels say of their scheme. It adds up over the shards of a corpus."""

    counts: dict[str, int]  # Of each label used.
    stray: str | None  # The complaint about the first that is no span label.
    spans: int
    faults: dict[str, int]  # The ill-formed spans in each scheme.

    @classmethod
    def none(cls) -> "Evidence":
        return cls({}, None, 0, {})

    @classmethod
    def of(
        cls,
        labels: Sequence[str],
        ids: Array,
        bounds: Array,
        place: Callable[[int], str],
        known: Array | None = None,
    ) -> "Evidence":
        # Partial labels may name a label only within a set, so all of theirs count as used.
        sightings = np.bincount(
            ids if known is None else ids[known], minlength=len(labels)
        ).tolist()
        counts = {x: n for x, n in zip(labels, sightings, strict=True) if n or known is not None}
        try:
            require_span_labels(labels, ids, place)
        except InputError as error:
            return cls(counts, str(error), 0, {})
        tags = Tags(labels, ids, bounds, known)
        spans = tags.spans()
        return cls(
            counts,
            None,
            len(spans.starts),
            {x: int((~tags.well_formed(spans, x)).sum()) for x in SCHEMES},
        )

    def plus(self, other: "Evidence") -> "Evidence":
        counts, faults = Counter(self.counts), Counter(self.faults)
        counts.update(other.counts)
        faults.update(other.faults)
        return Evidence(
            dict(counts), self.stray or other.stray, self.spans + other.spans, dict(faults)
        )

    def scheme(self, wanted: str) -> str | None:
        """The scheme named, or for "auto" the one that fits best. None means plain labels."""
        if checked_choice("scheme", wanted, "auto", "none", *SCHEMES) == "none":
            return None
        matching = {label: n for label, n in self.counts.items() if _SPAN_LABEL.fullmatch(label)}
        typed = {label[0] for label in matching if label[1:]}
        # A few stray labels among span labels are mistakes; many mean plain labels.
        mostly = typed & {"B", "I"} and 2 * sum(matching.values()) >= sum(self.counts.values())
        if wanted == "auto" and len(matching) < len(self.counts) and not mostly:
            return None
        if self.stray is not None:
            raise InputError(self.stray)
        if wanted != "auto":
            return wanted
        try:
            best = min(schemes_for([*self.counts]), key=self.faults.__getitem__)
        except InputError:
            if typed:
                raise
            return None
        # Single letters may only look like prefixes.
        return best if typed or 10 * self.faults[best] <= self.spans else None


def choose_scheme(
    wanted: str, labels: Sequence[str], ids: Array, bounds: Array, place: Callable[[int], str]
) -> str | None:
    return None if wanted == "none" else Evidence.of(labels, ids, bounds, place).scheme(wanted)


def require_span_labels(labels: Sequence[str], ids: Array, place: Callable[[int], str]) -> None:
    stray = np.array([not _SPAN_LABEL.fullmatch(label) for label in labels], bool)
    for token in np.flatnonzero(stray[ids]) if stray.any() else ():
        raise InputError(
            f"{place(int(token))}: {labels[ids[token]]!r} is not O or a span label like B-X; "
            "correct it, name it as the unlabelled mark, or set the scheme to none"
        )
