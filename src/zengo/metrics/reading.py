"""Reading spans from labels, in seqeval's default mode and in its strict one.

Sequences are read as one, with an O after each, and spans have their positions there.
"""

import re
import warnings
from collections.abc import Iterable
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.sequences import numbered_pair, placer
from zengo.spans.scheme import OUTSIDE, SCHEMES, Spans, Tags, choose_scheme, type_name

_NO_TYPE = "_"
#: The prefixes that each scheme has.
_PREFIXES = SCHEMES | {"iob1": "IB", "ioe1": "IE"}
_AS_IOBES = {"L": "E", "U": "S", "M": "I"}


class Label(NamedTuple):
    prefix: str
    type: str
    is_stray: bool  # Whether it is neither O nor a span label, as [PAD] is.

    @classmethod
    def of(cls, text: str, suffix: bool, delimiter: str) -> "Label":
        """Split a label. A stray one is split as in seqeval, as if it had a prefix."""
        prefix, rest = (text[-1:], text[:-1]) if suffix else (text[:1], text[1:])
        if text == OUTSIDE or text in list("BIESLUM"):
            return cls(text, _NO_TYPE, is_stray=False)
        mark = f"(?:{re.escape(delimiter)}|_)"
        typed = re.fullmatch(f"(.+){mark}" if suffix else f"{mark}(.+)", rest, re.DOTALL)
        if typed and prefix in "BIESLUM":
            return cls(prefix, typed[1], is_stray=False)
        name = rest.rsplit("-", 1)[0] if suffix else rest.split("-", 1)[-1]
        return cls(prefix, name or _NO_TYPE, is_stray=True)


class Reading(NamedTuple):
    """The true spans and the predicted ones, whose kinds are numbers among the `types`."""

    types: list[str]
    true: Spans
    found: Spans


class Labelling:
    """The true and the predicted labels of some sequences."""

    def __init__(
        self, y_true: Iterable[Any], y_pred: Iterable[Any], suffix: bool, delimiter: str = "-"
    ) -> None:
        names, self._gold, self._predicted, self._bounds = numbered_pair(y_true, y_pred)
        self._names = [*map(str, names), OUTSIDE]
        self._labels = [Label.of(name, suffix, delimiter) for name in self._names]
        #: Where each sequence starts, once each has an O after it.
        self.starts = self._bounds[:-1] + np.arange(len(self._bounds) - 1)

    def by_default_rules(self) -> Reading:
        """Read the spans leniently, with a warning for each stray label."""
        self._require_span_labels()
        for name, label in zip(self._names, self._labels, strict=True):
            if label.is_stray:
                warnings.warn(f"{name} seems not to be NE tag.", stacklevel=4)
        types = list(dict.fromkeys(label.type for label in self._labels))
        numbers = {name: number for number, name in enumerate(types)}
        kinds = np.array([numbers[label.type] for label in self._labels], np.int32)
        roles = np.array([_role(label) for label in self._labels], np.uint8)
        sides = (_chunks(roles.take(ids), kinds.take(ids)) for ids in self._separated())
        return Reading(types, *sides)

    def by_strict_rules(self, scheme: Any) -> Reading:
        """Read only the spans that are well-formed in a scheme, or by default in the gold one."""
        if scheme is None:
            scheme = self.scheme()
        else:  # It may be one of seqeval's classes.
            scheme = str(getattr(scheme, "__name__", scheme)).lower().replace("iobes", "bioes")
            if checked_choice("scheme", scheme, "auto", *_PREFIXES) == "auto":
                return self.by_strict_rules(None)
            self._require_prefixes(_PREFIXES[scheme])
        sides = [Tags(self._spelt(), ids, np.array([0, len(ids)])) for ids in self._separated()]
        spans = (_ioe1_spans(x) if scheme == "ioe1" else x.strict_spans(scheme) for x in sides)
        return Reading([*map(type_name, sides[0].suffixes)], *spans)

    def scheme(self) -> str:
        """Return the scheme that the true labels fit best."""
        self._require_prefixes("".join(_PREFIXES.values()))
        place = placer(self._bounds)
        return choose_scheme("auto", self._spelt(), self._gold, self._bounds, place) or "iob2"

    def _separated(self) -> Array:
        """Return each side's label numbers, with that of O, the last, after each sequence."""
        is_token = np.ones(len(self._gold) + len(self.starts), bool)
        is_token[self.starts + np.diff(self._bounds)] = False
        sides = np.full((2, len(is_token)), len(self._labels) - 1, np.int32)
        sides[0][is_token] = self._gold
        sides[1][is_token] = self._predicted
        return sides

    def _spelt(self) -> list[str]:
        return [x.prefix if x.type == _NO_TYPE else f"{x.prefix}-{x.type}" for x in self._labels]

    def _require_span_labels(self) -> None:
        """Refuse a plain tag set, whose labels would each lose a letter to a supposed prefix."""
        # A tag set may have single letters, such as M, that only look like prefixes.
        proper = [label for label in self._labels if not label.is_stray]
        if not any(label.type != _NO_TYPE or label.prefix == "B" for label in proper):
            is_word = [label.is_stray and label.prefix.isalpha() for label in self._labels]
            cause = "is not O or a span label like B-X; zengo.evaluate scores plain labels"
            self._refuse(is_word, self._gold, cause)

    def _require_prefixes(self, prefixes: str) -> None:
        allowed = sorted(set(prefixes))
        is_wrong = [x.is_stray or x.prefix not in (OUTSIDE, *allowed) for x in self._labels]
        cause = f"is not O or a span label with one of the prefixes {', '.join(allowed)}"
        self._refuse(is_wrong, self._gold, cause)
        self._refuse(is_wrong, self._predicted, cause)

    def _refuse(self, is_wrong: list[bool], ids: Array, cause: str) -> None:
        """Raise an error about the first token whose label is marked as wrong, if there is one."""
        if not any(is_wrong):
            return
        tokens = np.flatnonzero(np.array(is_wrong)[ids])
        if len(tokens):
            place = placer(self._bounds)(int(tokens[0]))
            raise InputError(f"{place}: {self._names[ids[tokens[0]]]!r} {cause}")


#: The prefixes that the default rules tell apart. Any other has the last role.
_ROLES = [*"OBIES.?"]


def _role(label: Label) -> int:
    prefix = label.prefix if label.is_stray else _AS_IOBES.get(label.prefix, label.prefix)
    return _ROLES.index(prefix if prefix in _ROLES else "?")


def _chunks(roles: Array, kinds: Array) -> Spans:
    """Return the spans that conlleval's rules find, for tokens that end with an O.

    `Tags.spans` agrees with this on span labels. These rules also cover stray ones, with which a
    span may end that never opened; it then starts where the last one did.
    """
    # The final O also stands before the first token.
    roles_before, kinds_before = (np.concatenate([x[-1:], x[:-1]]) for x in (roles, kinds))
    case = 2 * (len(_ROLES) * roles_before + roles) + (kinds_before != kinds)
    ends = np.flatnonzero(_CLOSING.take(case))
    opens = _OPENING.take(case)
    starts = np.append(0, np.flatnonzero(opens))
    opened_so_far = opens.cumsum(dtype=np.int32)
    return Spans(starts.take(opened_so_far.take(ends - 1)), ends, kinds.take(ends - 1))


def _closes(before: str, prefix: str, type_changes: bool) -> bool:
    by_prefix = before in "ES" or (before in "BI" and prefix in "BSO")
    return by_prefix or (type_changes and before not in "O.")


def _opens(before: str, prefix: str, type_changes: bool) -> bool:
    by_prefix = prefix in "BS" or (before in "ESO" and prefix in "EI")
    return by_prefix or (type_changes and prefix not in "O.")


#: The two rules as tables, by the role before, the role, and whether the type changes.
_CASES = list(product(_ROLES, _ROLES, (False, True)))
_CLOSING = np.array([_closes(*case) for case in _CASES])
_OPENING = np.array([_opens(*case) for case in _CASES])


def _ioe1_spans(tags: Tags) -> Spans:
    """Return the spans that end with I, or with E if one of the same type follows at once."""
    spans = tags.spans()
    is_followed = np.zeros(len(spans.starts), bool)
    is_followed[:-1] = (spans.ends[:-1] == spans.starts[1:]) & (spans.kinds[:-1] == spans.kinds[1:])
    ends_with_e = tags.well_formed(spans, "ioe2")
    return spans.take(is_followed | ~ends_with_e)
