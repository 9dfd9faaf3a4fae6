"""A model's own labels for spans, and the way back to the scheme that the data came in.

Whatever the scheme, a model learns four labels for each type: S, B, I and E. A span is then one
run of labels, whatever surrounds it, and its edges get weights of their own.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, segment_ends
from zengo.base.lazy import lazy
from zengo.engine import Transitions, make_transitions, zero_transitions
from zengo.spans.labels import SpanLabels
from zengo.spans.scheme import (
    GROBID_OUTSIDE,
    OUTSIDE,
    ROLES,
    SCHEMES,
    SINGLE,
    TYPE_START,
    forbidden,
    suffixes_of,
    type_name,
    with_prefixes,
)
from zengo.spans.span import Spans

_MODEL_SCHEME = "bioes"
_MODEL_PREFIXES = SCHEMES[_MODEL_SCHEME]
_OPENING_PREFIXES = "SB"
_CLOSING_PREFIXES = "SE"
_OPENED_GROBID_OUTSIDE = f"I-{GROBID_OUTSIDE}"


def all_model_labels(labels: list[str], scheme: str | None) -> list[str]:
    """Return O, and then the four model labels of each type that these labels have."""
    suffixes = suffixes_of(with_prefixes(labels, scheme))
    return [OUTSIDE, *(prefix + suffix for suffix in suffixes for prefix in _MODEL_PREFIXES)]


class CoarseLabels(NamedTuple):
    """Labels without their prefixes. Model label k is one of the labels of `names[ids[k]]`."""

    names: list[str]
    ids: Array


class LabelEncoder:
    """A model's `labels`, and the `scheme` to write them in. With no scheme they are plain.

    With `opens_outside`, GROBID's <other> is opened with I-<other>, as a field is.
    """

    def __init__(self, labels: list[str], scheme: str | None, opens_outside: bool = False) -> None:
        self.labels = labels
        self.scheme = scheme
        self.opens_outside = opens_outside
        self._suffixes = np.array([None if x == OUTSIDE else x[1:] for x in labels], object)

        # IOB1 and GROBID write a label differently where the token before it has the same type.
        after_other_type = [self._output_label(x, follows_same_type=False) for x in labels]
        after_same_type = [self._output_label(x, follows_same_type=True) for x in labels]
        self._depends_on_previous = after_other_type != after_same_type
        #: The labels that users see.
        self.output_labels = list(dict.fromkeys(after_other_type + after_same_type))
        output_ids = {label: output_id for output_id, label in enumerate(self.output_labels)}
        self._output_names = np.array(after_other_type, object)
        #: Row 1 is for a token that follows its own type, and row 0 for any other.
        self._output_table = np.array(
            [[output_ids[label] for label in row] for row in (after_other_type, after_same_type)]
        )

    @classmethod
    def for_data(cls, labels: list[str], scheme: str | None, needed: Array | None) -> Self:
        """Return the encoder for a corpus that has these labels.

        `needed` marks those of `all_model_labels` that some token of the corpus may have. It is
        None for plain labels.
        """
        if needed is None:
            return cls(labels, None)
        model_labels = all_model_labels(labels, scheme)
        needed = needed.copy()
        # An unlabelled token may have any label. That is no reason to add an O to a corpus in
        # which every token is in a span.
        has_types = len(model_labels) > 1
        if has_types and OUTSIDE not in with_prefixes(labels, scheme):
            needed[0] = False
        if not needed[0]:  # Without O, spans of one token give a sentence of any length a path.
            needed[1 + SINGLE :: len(ROLES)] = True
        kept = [model_labels[label_id] for label_id in np.flatnonzero(needed)]
        return cls(kept, scheme, opens_outside=_OPENED_GROBID_OUTSIDE in labels)

    @lazy
    def span_labels(self) -> SpanLabels:
        """The model labels, for queries about spans."""
        return SpanLabels(self.labels, None if self.scheme is None else _MODEL_SCHEME)

    def spans_of(self, path: Array) -> Spans:
        """Return the spans of a path that the constraints allow. Its labels alone show those."""
        if self.scheme is None:
            return Spans.of_tokens(path)
        opens, closes, type_ids = self._roles
        starts = opens[path].nonzero()[0]
        return Spans(starts, closes[path].nonzero()[0] + 1, type_ids[path[starts]])

    @lazy
    def _roles(self) -> tuple[Array, Array, Array]:
        """For each model label: whether it opens a span, whether it closes one, and its type."""
        types = self.span_labels.types
        return (
            np.array([label[0] in _OPENING_PREFIXES for label in self.labels]),
            np.array([label[0] in _CLOSING_PREFIXES for label in self.labels]),
            np.array([0 if x == OUTSIDE else types.index(type_name(x[1:])) for x in self.labels]),
        )

    def constraints(self) -> Transitions:
        """Return transition, start and end scores: -inf where a span would be ill-formed, or 0."""
        if self.scheme is None:
            return zero_transitions(len(self.labels))
        transitions, first, last = forbidden(self.labels, _MODEL_SCHEME)
        if self.scheme == "io" and OUTSIDE in self.labels:
            # Two spans of one type that touched would be written as one.
            opens = np.array([label[0] in _OPENING_PREFIXES for label in self.labels])
            transitions |= self._have_same_type() & opens
        return make_transitions(*(np.where(x, -np.inf, 0) for x in (transitions, first, last)))

    def output_ids(self, label_ids: Array, bounds: Array) -> Array:
        """Return each token's index in `output_labels`, given its model label's in `labels`."""
        if not self._depends_on_previous:
            return np.asarray(self._output_table[0][label_ids])
        follows_same_type = np.zeros(len(label_ids), np.intp)
        follows_same_type[1:] = self._have_same_type()[label_ids[:-1], label_ids[1:]]
        first_tokens, _ = segment_ends(bounds)
        follows_same_type[first_tokens] = 0
        return np.asarray(self._output_table[follows_same_type, label_ids])

    def outputs(self, label_ids: Array, bounds: Array) -> list[str]:
        """Return each token's output label, given its model label's index."""
        if self._depends_on_previous:
            return list(
                map(self.output_labels.__getitem__, self.output_ids(label_ids, bounds).tolist())
            )
        labels: list[str] = self._output_names.take(label_ids).tolist()
        return labels

    def stream_outputs(self, label_ids: Iterable[int]) -> Iterator[str]:
        """Yield one sequence's output labels, each as soon as its model label arrives."""
        previous: list[int] = []
        for label_id in label_ids:
            window = np.array([*previous, label_id])
            output_id = self.output_ids(window, np.array([0, len(window)]))[-1]
            yield self.output_labels[output_id]
            previous = [label_id]

    def opening_labels(self, span_type: str) -> Array:
        """Mark the model labels that open a span of this type."""
        return self._indicator(span_type, _OPENING_PREFIXES)

    def opened_types(self) -> Array:
        """Return the type of the span that each model label opens, or -1 if it opens none."""
        if self.scheme is None:
            return np.arange(len(self.labels))
        opens, _, type_ids = self._roles
        return np.where(opens, type_ids, -1)

    def closing_labels(self, span_type: str) -> Array:
        """Mark the model labels that close a span of this type."""
        return self._indicator(span_type, _CLOSING_PREFIXES)

    def coarse_labels(self) -> CoarseLabels:
        """Return the span types and O, or else the plain labels, and each model label's."""
        by_label = [self._coarse_label(label) for label in self.labels]
        names = list(dict.fromkeys(by_label))
        ids = {name: index for index, name in enumerate(names)}
        return CoarseLabels(names, np.array([ids[name] for name in by_label]))

    def _coarse_label(self, label: str) -> str:
        return label if self.scheme is None or label == OUTSIDE else type_name(label[1:])

    def _indicator(self, span_type: str, prefixes: str) -> Array:
        self.span_labels.type_id(span_type)  # It refuses a type that the model lacks.
        if self.scheme is None:
            return np.array([label == span_type for label in self.labels])
        marks = [x[0] in prefixes and type_name(x[1:]) == span_type for x in self.labels]
        return np.array(marks)

    def _have_same_type(self) -> Array:
        """Mark the pairs of model labels that have one type, or are both O."""
        return np.asarray(self._suffixes[:, None] == self._suffixes)

    def _output_label(self, label: str, follows_same_type: bool) -> str:
        if self.scheme is None:
            return label
        if self.scheme == "grobid":
            return self._grobid_label(label, follows_same_type)
        if label == OUTSIDE:
            return label
        if self.scheme == "io":
            return label[TYPE_START:]
        scheme = "iob2" if self.scheme == "iob1" and follows_same_type else self.scheme
        role = _MODEL_PREFIXES.index(label[0])
        return SCHEMES[scheme][role] + label[1:]

    def _grobid_label(self, label: str, follows_same_type: bool) -> str:
        if label == OUTSIDE:
            opens = self.opens_outside and not follows_same_type
            return _OPENED_GROBID_OUTSIDE if opens else GROBID_OUTSIDE
        field = f"<{label[TYPE_START:]}>"
        return f"I-{field}" if label[0] in _OPENING_PREFIXES else field
