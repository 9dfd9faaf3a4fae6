"""Tag schemes: how labels such as B-PER spell spans."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, edges
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError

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
#: The schemes that spell labels another way, each with the scheme that it is read as. IO gives
#: every token its bare type. GROBID opens a field with I-<x> and continues it with <x>.
RESPELT_SCHEMES = {"io": "iob1", "grobid": "iob2"}
SINGLE, FIRST, INNER, LAST = range(4)
OUTSIDE = "O"
GROBID_OUTSIDE = "<other>"
GROBID_LABEL = re.compile(r"(I-)?<(.+)>", re.DOTALL)
_SPAN_LABEL = re.compile(r"O|[BIESLUM]([-_].+)?", re.DOTALL)
#: A label that shows its place in a span somehow, and so cannot be a bare type.
_PLACED_LABEL = re.compile(r"[bi]([-_].+)?|.+[-_][bi]", re.IGNORECASE | re.DOTALL)
#: A tag set may have a label "O" too, as for pronouns, but on far fewer of its tokens than this.
_LEAST_OUTSIDE_SHARE = 0.2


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


class ExtraSpan(NamedTuple):
    """An annotated span that the labels of the tokens do not show.

    Either it overlaps another span, or its edges fall inside tokens. In the second case `end`
    equals `start`, so that no prediction can match it.
    """

    start: int
    end: int
    label: str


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
        scheme = prefix_scheme(scheme)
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


def with_prefixes(labels: Sequence[str], scheme: str | None) -> list[str]:
    """Return the labels as O or a prefix and a type, however their scheme spells them."""
    if scheme == "io":
        return [x if x == OUTSIDE or x[:2] in ("B-", "I-") else f"I-{x}" for x in labels]
    if scheme == "grobid":
        return [_from_grobid(label) for label in labels]
    return list(labels)


def _from_grobid(label: str) -> str:
    found = GROBID_LABEL.fullmatch(label)
    if found is None:
        return label
    if label.endswith(GROBID_OUTSIDE):
        return OUTSIDE
    return f"B-{found[2]}" if found[1] else f"I-{found[2]}"


def prefix_scheme(scheme: str) -> str:
    """Return the scheme of the labels that `with_prefixes` gives."""
    return RESPELT_SCHEMES.get(scheme, scheme)


def is_io(counts: Mapping[str, int]) -> bool:
    """Tell whether labels with these counts are O and the bare types of spans."""
    outside = counts.get(OUTSIDE, 0)
    if len(counts) < 2 or any(map(_PLACED_LABEL.fullmatch, counts)):
        return False
    is_commonest = all(count < outside for label, count in counts.items() if label != OUTSIDE)
    return is_commonest and outside >= _LEAST_OUTSIDE_SHARE * sum(counts.values())


def _is_grobid(labels: Collection[str]) -> bool:
    opened = any(label.startswith("I-") for label in labels)
    return opened and all(map(GROBID_LABEL.fullmatch, labels))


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
        if all(map(GROBID_LABEL.fullmatch, labels)):
            tags = tags_in(labels, ids, bounds, "grobid", known)
            faults = int((~tags.well_formed(tags.spans(), "iob2")).sum())
            return cls(counts, _complaint(labels, ids, place), 0, {"grobid": faults})
        if complaint := _complaint(labels, ids, place):
            return cls(counts, complaint, 0, {})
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
        checked_choice("scheme", wanted, "auto", "none", *SCHEMES, *RESPELT_SCHEMES)
        if wanted == "none":
            return None
        if wanted == "io" and all(x == OUTSIDE or x.startswith("I-") for x in self.counts):
            return "iob1"  # It writes the prefix back.
        if wanted in RESPELT_SCHEMES:
            return wanted
        if wanted == "auto" and _is_grobid(self.counts):
            return "grobid"
        matching = {label: n for label, n in self.counts.items() if _SPAN_LABEL.fullmatch(label)}
        typed = {label[0] for label in matching if label[1:]}
        # A few stray labels among span labels are mistakes; many mean plain labels.
        # The commonest is not counted, as it may be a wrong spelling of O, such as a zero.
        strays = sorted(n for label, n in self.counts.items() if label not in matching)
        mostly = typed & {"B", "I"} and sum(matching.values()) >= sum(strays[:-1])
        if wanted == "auto" and len(matching) < len(self.counts) and not mostly:
            return "io" if is_io(self.counts) else None
        if self.stray is not None:
            raise InputError(self.stray)
        if wanted != "auto":
            return wanted
        try:
            best = min(schemes_for([*self.counts]), key=lambda name: self.faults.get(name, 0))
        except InputError:
            if typed:
                raise
            return None
        # Single letters may only look like prefixes.
        return best if typed or 10 * self.faults.get(best, 0) <= self.spans else None


def choose_scheme(
    wanted: str, labels: Sequence[str], ids: Array, bounds: Array, place: Callable[[int], str]
) -> str | None:
    return None if wanted == "none" else Evidence.of(labels, ids, bounds, place).scheme(wanted)


def require_span_labels(labels: Sequence[str], ids: Array, place: Callable[[int], str]) -> None:
    if complaint := _complaint(labels, ids, place):
        raise InputError(complaint)


def _complaint(labels: Sequence[str], ids: Array, place: Callable[[int], str]) -> str | None:
    """Return a message about the first token whose label is no span label, if there is one."""
    stray = np.array([not _SPAN_LABEL.fullmatch(label) for label in labels], bool)
    if not stray.any() or not stray[ids].any():
        return None
    token = int(np.argmax(stray[ids]))
    return (
        f"{place(token)}: {labels[ids[token]]!r} is not O or a span label like B-X; "
        "correct it, name it with --unlabelled, or make all labels plain with --scheme none"
    )


def tags_in(
    labels: Sequence[str], ids: Array, bounds: Array, scheme: str, known: Array | None = None
) -> Tags:
    """Return the `Tags` of labels that are spelt as this scheme spells them."""
    return Tags(with_prefixes(labels, scheme), ids, bounds, known)
