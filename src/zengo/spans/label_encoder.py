"""A model's own labels for spans, and the way back to the scheme that the data came in.

Whatever the scheme, a model learns four labels for each type: S, B, I and E. A span is then one
run of labels, whatever surrounds it, and its edges get weights of their own.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from zengo.base.arrays import Array, edges
from zengo.base.lazy import lazy
from zengo.engine import Links
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import (
    GROBID_OUTSIDE,
    OUTSIDE,
    SCHEMES,
    SINGLE,
    forbidden,
    suffixes_of,
    type_name,
    with_prefixes,
)

_PREFIXES = SCHEMES["bioes"]


def every_label(labels: list[str], scheme: str | None) -> list[str]:
    """The model labels of all these labels' types."""
    suffixes = suffixes_of(with_prefixes(labels, scheme))
    return [OUTSIDE, *(prefix + suffix for suffix in suffixes for prefix in _PREFIXES)]


def coding_for(labels: list[str], scheme: str | None, needed: Array | None) -> "LabelEncoder":
    """For data with these labels, whose tokens may have those of `every_label` that are needed."""
    if needed is None:
        return LabelEncoder(labels, None)
    names, needed = every_label(labels, scheme), needed.copy()
    # Unlabelled tokens may need any label to complete their neighbours' spans.
    needed[0] &= OUTSIDE in with_prefixes(labels, scheme) or len(names) == 1
    needed[1 + SINGLE :: 4] |= not needed[0]  # A sentence of any length must have some path.
    opens_outside = f"I-{GROBID_OUTSIDE}" in labels
    return LabelEncoder([names[n] for n in np.flatnonzero(needed)], scheme, opens_outside)


class LabelEncoder:
    """Model labels and the scheme to write them in. With no scheme they are plain labels.

    With `opens_outside`, GROBID's <other> is opened with I-<other>, as a field is.
    """

    def __init__(self, labels: list[str], scheme: str | None, opens_outside: bool = False) -> None:
        self.labels = labels
        self.scheme = scheme
        self.opens_outside = opens_outside
        self._suffixes = np.array([None if x == OUTSIDE else x[1:] for x in labels], object)
        # A label may be written differently where the token before it has the same type.
        written = [self._spelt(label, touching=False) for label in labels]
        touching = [self._spelt(label, touching=True) for label in labels]
        self._depends_on_neighbour = written != touching
        #: The labels that users see.
        self.names = list(dict.fromkeys(written + touching))
        numbers = {name: number for number, name in enumerate(self.names)}
        self._written = np.array([[numbers[x] for x in each] for each in (written, touching)])

    def _spelt(self, label: str, touching: bool) -> str:
        if self.scheme is None:
            return label
        if self.scheme == "io":
            return label if label == OUTSIDE else label[2:]
        if self.scheme == "grobid":
            if label == OUTSIDE:
                opens = self.opens_outside and not touching
                return f"I-{GROBID_OUTSIDE}" if opens else GROBID_OUTSIDE
            return f"I-<{label[2:]}>" if label[0] in "SB" else f"<{label[2:]}>"
        prefixes = "BBII" if self.scheme == "iob1" and touching else SCHEMES[self.scheme]
        return label if label == OUTSIDE else prefixes[_PREFIXES.index(label[0])] + label[1:]

    @lazy
    def spans(self) -> SpanLabels:
        return SpanLabels(self.labels, self.scheme and "bioes")

    def constraints(self) -> Links:
        """Transition, start and end scores: -inf where a span would be ill-formed, else 0."""
        if self.scheme is None:
            return Links.free(len(self.labels))
        transitions, first, last = forbidden(self.labels, "bioes")
        if self.scheme == "io" and OUTSIDE in self.labels:
            # Two spans of one type that touched would be written as one.
            opens = np.array([label[0] in "SB" for label in self.labels])
            transitions |= (self._suffixes[:, None] == self._suffixes) & opens
        return Links(*(np.where(x, -np.inf, 0) for x in (transitions, first, last)))

    def write(self, steps: Array, bounds: Array) -> Array:
        """Each token's number among `names`."""
        if not self._depends_on_neighbour:
            return np.asarray(self._written[0][steps])
        touches = np.zeros(len(steps), np.intp)
        touches[1:] = (self._suffixes[:, None] == self._suffixes)[steps[:-1], steps[1:]]
        touches[edges(bounds)[0]] = 0
        return np.asarray(self._written[touches, steps])

    def write_each(self, steps: Iterable[int]) -> Iterator[str]:
        """One sequence's names, as its model labels arrive."""
        recent: list[int] = []
        for step in steps:
            recent = [*recent[-1:], step]
            yield self.names[self.write(np.array(recent), np.array([0, len(recent)]))[-1]]

    def marks(self, name: str, edge: str) -> Array:
        """1 for the model labels that open ("B") or close ("E") a span of this type."""
        self.spans.kind(name)
        if self.scheme is None:
            return np.array([x == name for x in self.labels], float)
        return np.array(
            [x[0] in ("S", edge) and type_name(x[1:]) == name for x in self.labels], float
        )

    def classes(self) -> tuple[list[str], Array]:
        """The span types and O, or the plain labels; and each model label's number among them."""
        each = [type_name(x[1:]) if self.scheme and x != OUTSIDE else x for x in self.labels]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(each))}
        return list(numbers), np.array([numbers[name] for name in each])
