"""Reading spans from labels, in seqeval's default mode and in its strict one.

As in seqeval, the sequences are joined into one, with an O after each. Spans have their positions
in that joined sequence.
"""

import re
import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array
from zengo.base.checks import checked_choice
from zengo.base.errors import InputError
from zengo.base.labels import Label, number_labels, number_pair
from zengo.base.sequences import bounds_in, checked_sequences, token_places
from zengo.metrics.conlleval import conlleval_spans, prefix_codes
from zengo.spans.scheme import NO_TYPE, OUTSIDE, PREFIXES
from zengo.spans.scheme_detection import choose_scheme
from zengo.spans.span import Spans
from zengo.spans.tags import Tags

#: A scheme's name, one of seqeval's classes, or None for the scheme that the labels fit best.
Scheme = str | type | None

#: The prefixes that each scheme has. Only seqeval's interface knows IOE1.
_SCHEME_PREFIXES = PREFIXES | {"ioe1": "IE"}
_ALL_PREFIXES = frozenset("".join(_SCHEME_PREFIXES.values()))
_AS_BIOES = {"L": "E", "U": "S", "M": "I"}


class SplitLabel(NamedTuple):
    """A label as a prefix and a type."""

    prefix: str
    type: str
    #: Whether it is neither O nor a span label, as [PAD] is.
    is_stray: bool

    @classmethod
    def of(cls, label: str, suffix: bool, delimiter: str) -> Self:
        """Split a label. A stray one is split as in seqeval, as if it had a prefix."""
        if label == OUTSIDE or label in _ALL_PREFIXES:
            return cls(label, NO_TYPE, is_stray=False)
        separator = f"(?:{re.escape(delimiter)}|_)"
        if suffix:
            rest, prefix = label[:-1], label[-1:]
            match = re.fullmatch(f"(.+){separator}", rest, re.DOTALL)
            stray_type = rest.rsplit("-", 1)[0]
        else:
            prefix, rest = label[:1], label[1:]
            match = re.fullmatch(f"{separator}(.+)", rest, re.DOTALL)
            stray_type = rest.split("-", 1)[-1]
        if match and prefix in _ALL_PREFIXES:
            return cls(prefix, match[1], is_stray=False)
        return cls(prefix, stray_type or NO_TYPE, is_stray=True)

    @property
    def conlleval_prefix(self) -> str:
        """The prefix as conlleval's rules know it, which have no BILOU or BMES."""
        return self.prefix if self.is_stray else _AS_BIOES.get(self.prefix, self.prefix)

    @property
    def standard_spelling(self) -> str:
        """The label spelt as B-PER."""
        return self.prefix if self.type == NO_TYPE else f"{self.prefix}-{self.type}"


class SpansRead(NamedTuple):
    """The spans of each labelling, whose `type_ids` are indices into `types`."""

    types: list[str]
    by_labelling: list[Spans]


class SpanReader:
    """One or more labellings of the same sequences. The first decides what scheme they are in.

    A labelling has each stacked token's index in `labels`.
    """

    def __init__(
        self,
        labels: list[Label],
        labellings: list[Array],
        bounds: Array,
        suffix: bool,
        delimiter: str = "-",
    ) -> None:
        self._names = [*map(str, labels), OUTSIDE]  # This last O separates the sequences.
        self._labels = [SplitLabel.of(name, suffix, delimiter) for name in self._names]
        self._labellings = labellings
        self._bounds = bounds
        #: The sequences' bounds once they are joined. Each includes the O after it.
        self.joined_bounds = bounds + np.arange(len(bounds))

    @classmethod
    def of_one(cls, sequences: Iterable[Any], suffix: bool, delimiter: str = "-") -> Self:
        """Take one list of label sequences."""
        lists = checked_sequences("sequences", sequences)
        labels, ids = number_labels(lists)
        return cls(labels, [ids], bounds_in(lists), suffix, delimiter)

    @classmethod
    def of_pair(cls, y_true: Iterable[Any], y_pred: Iterable[Any], suffix: bool) -> Self:
        """Take the true label sequences and the predicted ones."""
        labels, true_ids, predicted_ids, bounds = number_pair(y_true, y_pred)
        return cls(labels, [true_ids, predicted_ids], bounds, suffix)

    def lenient_spans(self, stacklevel: int) -> SpansRead:
        """Read the spans by conlleval's rules, with a warning for each stray label.

        `stacklevel` is what the caller would give to `warnings.warn`.
        """
        self._refuse_plain_labels()
        for name, label in zip(self._names, self._labels, strict=True):
            if label.is_stray:  # These are seqeval's words, by which users filter the warning.
                warnings.warn(f"{name} seems not to be NE tag.", stacklevel=stacklevel + 1)
        types = list(dict.fromkeys(label.type for label in self._labels))
        type_ids = {name: type_id for type_id, name in enumerate(types)}
        label_types = np.array([type_ids[label.type] for label in self._labels], np.int32)
        codes = prefix_codes([label.conlleval_prefix for label in self._labels])
        spans = [conlleval_spans(codes.take(ids), label_types.take(ids)) for ids in self._joined()]
        return SpansRead(types, spans)

    def strict_spans(self, scheme: Scheme) -> SpansRead:
        """Read only the spans that are well-formed in a scheme."""
        name = _scheme_name(scheme)
        if name == "auto":
            name = self.detect_scheme()
        else:
            self._require_prefixes(_SCHEME_PREFIXES[name])
        labels = [label.standard_spelling for label in self._labels]
        every_tags = [Tags(labels, ids, np.array([0, len(ids)])) for ids in self._joined()]
        if name == "ioe1":
            spans = [_ioe1_spans(tags) for tags in every_tags]
        else:
            spans = [tags.strict_spans(name) for tags in every_tags]
        return SpansRead(every_tags[0].type_names, spans)

    def detect_scheme(self) -> str:
        """Return the scheme that the first labelling fits best."""
        self._require_prefixes(_ALL_PREFIXES)
        labels = [label.standard_spelling for label in self._labels]
        place = token_places(self._bounds)
        return choose_scheme("auto", labels, self._labellings[0], self._bounds, place) or "iob2"

    def _joined(self) -> list[Array]:
        """Return each labelling with an O after each sequence."""
        is_token = np.ones(self.joined_bounds[-1], bool)
        is_token[self.joined_bounds[1:] - 1] = False
        separator = len(self._labels) - 1
        every_joined = []
        for ids in self._labellings:
            joined = np.full(len(is_token), separator, np.int32)
            joined[is_token] = ids
            every_joined.append(joined)
        return every_joined

    def _refuse_plain_labels(self) -> None:
        """Refuse a plain tag set, whose labels would each lose a letter to a supposed prefix."""
        # A tag set may have single letters, such as M, that only look like prefixes.
        span_labels = [label for label in self._labels if not label.is_stray]
        if any(label.type != NO_TYPE or label.prefix == "B" for label in span_labels):
            return
        is_word = [label.is_stray and label.prefix.isalpha() for label in self._labels]
        cause = "is not O or a span label like B-X; zengo.evaluate scores plain labels"
        self._refuse(is_word, self._labellings[0], cause)

    def _require_prefixes(self, prefixes: Iterable[str]) -> None:
        allowed = sorted(set(prefixes))
        is_wrong = [x.is_stray or x.prefix not in (OUTSIDE, *allowed) for x in self._labels]
        cause = f"is not O or a span label with one of the prefixes {', '.join(allowed)}"
        for ids in self._labellings:
            self._refuse(is_wrong, ids, cause)

    def _refuse(self, is_wrong: list[bool], ids: Array, cause: str) -> None:
        """Raise an error about the first token whose label is marked as wrong, if there is one."""
        if not any(is_wrong):
            return
        tokens = np.flatnonzero(np.array(is_wrong)[ids])
        if len(tokens):
            place = token_places(self._bounds)(int(tokens[0]))
            raise InputError(f"{place}: {self._names[ids[tokens[0]]]!r} {cause}")


def _scheme_name(scheme: Scheme) -> str:
    """Return zengo's name for a scheme, or "auto"."""
    if scheme is None:
        return "auto"
    name = scheme.__name__ if isinstance(scheme, type) else str(scheme)
    name = name.lower().replace("iobes", "bioes")
    return checked_choice("scheme", name, "auto", *_SCHEME_PREFIXES)


def _ioe1_spans(tags: Tags) -> Spans:
    """Return the spans that end with I, or with E if one of the same type follows at once."""
    spans = tags.spans()
    touches_next = spans.ends[:-1] == spans.starts[1:]
    has_next_type = spans.type_ids[:-1] == spans.type_ids[1:]
    needs_e = np.zeros(len(spans.starts), bool)
    needs_e[:-1] = touches_next & has_next_type
    ends_with_e = tags.well_formed(spans, "ioe2")
    return spans.take(needs_e | ~ends_with_e)
