"""Labels as they were given, complete or partial, and the model labels that they allow."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, edges
from zengo.base.errors import InputError
from zengo.base.sequences import read_choice, read_exclusions
from zengo.base.strings import Strings
from zengo.spans.scheme import (
    OUTSIDE,
    SCHEMES,
    Evidence,
    Tags,
    prefix_scheme,
    require_span_labels,
    with_prefixes,
)

_UNKNOWN, _AT_EDGE, _WITHIN = range(3)
#: A model label's prefix, by whether the token is at its span's start and at its end.
_PREFIXES = {(True, True): "S", (True, False): "B", (False, False): "I", (False, True): "E"}


class Annotation(NamedTuple):
    """Token t may have any label in `entries[ids[t]]`, or any at all if that is empty. It may not
    have the model labels in `exclusions[ids[t]]`."""

    entries: list[list[str]]
    exclusions: list[list[str]]
    ids: Array
    bounds: Array
    place: Callable[[int], str]

    @classmethod
    def of(
        cls, labels: Strings, bounds: Array, place: Callable[[int], str], unlabelled: str | None
    ) -> Self:
        distinct, ids = labels.distinct()
        texts = distinct.tolist()
        entries = [[] if text == unlabelled else read_choice(text) for text in texts]
        return cls(entries, [*map(read_exclusions, texts)], ids, bounds, place)

    @property
    def labels(self) -> list[str]:
        named = [label for entry in self.entries for label in entry]
        if any(self.exclusions):
            named.append(OUTSIDE)  # A token that is in no span must have a label to take.
        return list(dict.fromkeys(named))

    def require_complete(self) -> None:
        for token in np.flatnonzero(~self._definite()[2]).tolist():
            raise InputError(f"{self.place(token)}: scoring needs one label for every token")

    def evidence(self) -> Evidence:
        labels, ids, known = self._definite()
        return (
            Evidence.of(labels, ids, self.bounds, self.place, known)
            if self.labels
            else Evidence.none()
        )

    def allowed(self, model_labels: Sequence[str], scheme: str | None) -> tuple[Array, Array]:
        """Rows that mark model labels, and each token's row."""
        keys = self.ids.astype(np.int64) * 9 + (0 if scheme is None else self._span_edges(scheme))
        distinct, ids = np.unique(keys, return_inverse=True)
        numbers = {label: number for number, label in enumerate(model_labels)}
        rows = np.zeros((len(distinct), len(model_labels)), bool)
        for r, key in enumerate(distinct.tolist()):
            rows[r] = not (entry := self.entries[key // 9])
            rows[r, [numbers[x] for x in self.exclusions[key // 9] if x in numbers]] = False
            for label in entry:
                readings = (
                    [label] if scheme is None else _readings(label, scheme, *divmod(key % 9, 3))
                )
                if not (known := [numbers[each] for each in readings if each in numbers]):
                    place = self.place(int(np.argmax(ids == r)))
                    raise InputError(f"{place}: the model cannot give the label {label!r} here")
                rows[r, known] = True
        return rows, ids

    def _definite(self) -> tuple[list[str], Array, Array]:
        """The labels, a number among them for each token, and whether that is its one label."""
        labels = self.labels or [OUTSIDE]
        numbers = {label: number for number, label in enumerate(labels)}
        firsts = np.array([numbers[entry[0]] if entry else 0 for entry in self.entries], np.int64)
        known = np.array([len(entry) == 1 for entry in self.entries], bool)
        return labels, firsts[self.ids], known[self.ids]

    def tags(self, scheme: str) -> Tags:
        labels, ids, known = self._definite()
        labels = with_prefixes(labels, scheme)
        require_span_labels(labels, ids, self.place)
        return Tags(labels, ids, self.bounds, known)

    def _span_edges(self, scheme: str) -> Array:
        """3 · (is the token at its span's start?) + (at its end?), where its neighbours tell."""
        tags, (first, last) = self.tags(scheme), edges(self.bounds)
        spans, (starts, ends) = tags.spans(), np.full((2, len(self.ids)), _WITHIN)
        starts[spans.starts] = ends[spans.ends - 1] = _AT_EDGE
        starts[~tags.known_before], ends[~tags.known_after] = _UNKNOWN, _UNKNOWN
        starts[first], ends[last] = _AT_EDGE, _AT_EDGE
        return np.asarray(np.where(self._definite()[2], 3 * starts + ends, _UNKNOWN))


def _readings(label: str, scheme: str, start: int, end: int) -> list[str]:
    """A label's possible model labels. Its prefix says what its neighbours have left unknown."""
    [label] = with_prefixes([label], scheme)
    scheme = prefix_scheme(scheme)
    if label == OUTSIDE:
        return [label]
    spellings = zip(_PREFIXES, SCHEMES[scheme], strict=True)
    places = [place for place, prefix in spellings if label[0] == prefix]
    if scheme == "iob1" and label[0] == "B":
        places = [(True, True), (True, False)]
    starts = {place[0] for place in places} if start == _UNKNOWN else {start == _AT_EDGE}
    ends = {place[1] for place in places} if end == _UNKNOWN else {end == _AT_EDGE}
    return [_PREFIXES[place] + label[1:] for place in product(starts, ends)]
