"""A model's own labels for spans, and the way back to the scheme that the data came in.

Whatever the scheme, a model learns four labels for each type: S, B, I and E. A span is then one
run of labels, whatever surrounds it, and its edges get weights of their own.
"""

from collections.abc import Sequence

import numpy as np

from zengo.base.arrays import Array, edges, ranges
from zengo.spans.scheme import FIRST, INNER, LAST, OUTSIDE, SCHEMES, SINGLE, Spans, type_name

_PREFIXES = SCHEMES["bioes"]


def encode(spans: Spans, suffixes: Sequence[str], tokens: int) -> tuple[list[str], Array]:
    """The model labels that these spans need, and each token's number among them."""
    names = [OUTSIDE, *(prefix + suffix for suffix in suffixes for prefix in _PREFIXES)]
    lengths, base = spans.ends - spans.starts, 1 + 4 * spans.kinds
    codes = np.zeros(tokens, np.int32)
    codes[ranges(spans.starts, lengths)] = np.repeat(base + INNER, lengths)
    codes[spans.starts], codes[spans.ends - 1] = base + FIRST, base + LAST
    codes[spans.starts[lengths == 1]] = base[lengths == 1] + SINGLE
    needed = np.bincount(codes, minlength=len(names)) > 0
    # A sentence of any length must have some path.
    needed[1 + SINGLE :: 4] |= not needed[0]
    numbers = np.cumsum(needed, dtype=np.int32) - 1
    return [names[code] for code in np.flatnonzero(needed)], numbers[codes]


class Coding:
    """Model labels and the scheme to write them in. With no scheme they are plain labels."""

    def __init__(self, labels: list[str], scheme: str | None) -> None:
        self.labels, self.scheme = labels, scheme
        self._suffixes = np.array([None if x == OUTSIDE else x[1:] for x in labels], object)
        written = labels if scheme is None else [_respell(x, SCHEMES[scheme]) for x in labels]
        touching = [_respell(x, "BBII") for x in labels] if scheme == "iob1" else written
        #: The labels that users see.
        self.names = list(dict.fromkeys(written + touching))
        numbers = {name: number for number, name in enumerate(self.names)}
        self._written = np.array([[numbers[x] for x in each] for each in (written, touching)])

    def constraints(self) -> tuple[Array, Array, Array]:
        """Transition, start and end scores: -inf where a span would be ill-formed, else 0."""
        stays_open = np.array([bool(self.scheme) and x[0] in "BI" for x in self.labels])
        goes_on = np.array([bool(self.scheme) and x[0] in "IE" for x in self.labels])
        same_type = self._suffixes[:, None] == self._suffixes
        allowed = np.where(stays_open[:, None], goes_on & same_type, ~goes_on)
        transitions, start, end = (
            np.where(x, 0, -np.inf) for x in (allowed, ~goes_on, ~stays_open)
        )
        return transitions, start, end

    def write(self, steps: Array, bounds: Array) -> Array:
        """Each token's number among `names`."""
        if self.scheme != "iob1":
            return np.asarray(self._written[0][steps])
        touches = np.zeros(len(steps), np.intp)
        touches[1:] = (self._suffixes[:, None] == self._suffixes)[steps[:-1], steps[1:]]
        touches[edges(bounds)[0]] = 0
        return np.asarray(self._written[touches, steps])

    def classes(self) -> tuple[list[str], Array]:
        """The span types and O, or the plain labels; and each model label's number among them."""
        each = [type_name(x[1:]) if self.scheme and x != OUTSIDE else x for x in self.labels]
        numbers = {name: number for number, name in enumerate(dict.fromkeys(each))}
        return list(numbers), np.array([numbers[name] for name in each])


def _respell(label: str, prefixes: str) -> str:
    return label if label == OUTSIDE else prefixes[_PREFIXES.index(label[0])] + label[1:]
