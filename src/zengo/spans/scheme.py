"""Tag schemes: how labels such as B-PER spell spans."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from zengo.base.arrays import Array, edges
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
    """Stacked sentences' labels, `labels[ids[t]]`, each split into a prefix and a type."""

    def __init__(self, labels: Sequence[str], ids: Array, bounds: Array) -> None:
        self._labels, self._ids = labels, ids
        #: A type is known by what follows the prefix, such as "-PER". O has type -1.
        self.suffixes = list(dict.fromkeys(label[1:] for label in labels if label != OUTSIDE))
        kinds = {suffix: kind for kind, suffix in enumerate(self.suffixes)}
        self._kinds = np.array([-1 if x == OUTSIDE else kinds[x[1:]] for x in labels], np.int32)[
            ids
        ]
        # Whether each token has its predecessor's type.
        self._continues = np.zeros(len(ids), bool)
        self._continues[1:] = self._kinds[1:] == self._kinds[:-1]
        self._continues[edges(bounds)[0]] = False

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
        if scheme == "iob1":
            return np.asarray(self._has("I", first) | self._continues[spans.starts])
        prefixes = SCHEMES[scheme]
        longer = self._has(prefixes[FIRST], first) & self._has(prefixes[LAST], last)
        return np.where(spans.ends - spans.starts > 1, longer, self._has(prefixes[SINGLE], first))

    def strict_spans(self, scheme: str) -> Spans:
        spans = self.spans()
        good = self.well_formed(spans, scheme)
        if scheme == "iob1":  # As in seqeval, a needless B is lost and the rest of its span kept.
            spans = spans._replace(starts=spans.starts + ~good)
            good = spans.starts < spans.ends
        return spans.take(good)

    def _has(self, prefixes: str, ids: Array) -> Array:
        return np.array([label[:1] in prefixes for label in self._labels], bool)[ids]


def type_name(suffix: str) -> str:
    return suffix[1:] or "_"


def choose_scheme(
    wanted: str, labels: Sequence[str], ids: Array, bounds: Array, place: Callable[[int], str]
) -> str | None:
    """The scheme named, or for "auto" the one that fits best. None means plain labels."""
    if wanted not in ("auto", "none", *SCHEMES):
        raise InputError(
            f"scheme must be auto, none or one of {', '.join(SCHEMES)}, not {wanted!r}"
        )
    if wanted == "none":
        return None
    used = [labels[i] for i in np.flatnonzero(np.bincount(ids, minlength=len(labels))).tolist()]
    typed = {label[0] for label in used if label[1:] and _SPAN_LABEL.fullmatch(label)}
    if wanted == "auto" and not all(map(_SPAN_LABEL.fullmatch, used)):
        # A few stray labels among span labels are mistakes; many mean plain labels.
        matching = np.array([bool(_SPAN_LABEL.fullmatch(label)) for label in labels])
        if not typed & {"B", "I"} or matching[ids].mean() < 0.5:
            return None
    require_span_labels(labels, ids, place)
    if wanted != "auto":
        return wanted

    tags, letters = Tags(labels, ids, bounds), {label[0] for label in used} - {OUTSIDE}
    spans = tags.spans()
    faults = {
        name: int((~tags.well_formed(spans, name)).sum())
        for name, prefixes in SCHEMES.items()
        if letters <= {*prefixes, *("B" if name == "iob1" else "")}
    }
    best = min(faults, key=faults.__getitem__, default=None)
    if not typed and (best is None or 10 * faults[best] > len(spans.starts)):
        return None  # Single letters that only look like prefixes.
    if best is None:
        raise InputError(f"the label prefixes {', '.join(sorted(letters))} fit no one tag scheme")
    return best


def require_span_labels(labels: Sequence[str], ids: Array, place: Callable[[int], str]) -> None:
    stray = np.array([not _SPAN_LABEL.fullmatch(label) for label in labels], bool)
    for token in np.flatnonzero(stray[ids]):
        raise InputError(
            f"{place(int(token))}: {labels[ids[token]]!r} is not O or a span label like B-X; "
            "correct it, or set the scheme to none to treat all labels as plain"
        )
