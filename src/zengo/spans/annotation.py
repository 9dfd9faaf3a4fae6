"""Labels as they were given, complete or partial, and the model labels that they allow.

A model's labels for spans are BIOES, as `label_encoder` explains. So the model label of B-PER
depends on the next token: it is B-PER if the span goes on and S-PER if it does not. If the next
token has no label, either is allowed.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from zengo.base.arrays import Array, segment_ends
from zengo.base.errors import InputError
from zengo.base.joint_labels import SEPARATOR
from zengo.base.partial_labels import allowed_labels, excluded_labels
from zengo.base.sequences import Placer
from zengo.base.strings import Strings
from zengo.spans.scheme import (
    FIRST,
    INNER,
    LAST,
    OUTSIDE,
    SCHEMES,
    SINGLE,
    prefix_scheme,
    require_span_labels,
    with_prefixes,
)
from zengo.spans.scheme_detection import SchemeEvidence
from zengo.spans.tags import Tags

#: The answers to "is this token its span's first?", and likewise "its last?".
_ANSWERS = _UNKNOWN, _YES, _NO = range(3)
#: A token's context is both answers as one number, which is its index in this list.
_CONTEXTS = list(product(_ANSWERS, _ANSWERS))
_NO_CONTEXT = _CONTEXTS.index((_UNKNOWN, _UNKNOWN))
#: A token's role, by whether it is its span's first and whether it is its last.
_ROLE_BY_EDGES = {
    (True, True): SINGLE,
    (True, False): FIRST,
    (False, False): INNER,
    (False, True): LAST,
}


class AllowedLabels(NamedTuple):
    """Token t may have the model labels that `masks[ids[t]]` marks."""

    masks: Array
    ids: Array


class _FirstChoices(NamedTuple):
    """One label for each token, `labels[ids[t]]`, and whether that is its only choice."""

    labels: list[str]
    ids: Array
    known: Array


class Annotation(NamedTuple):
    """What is known of the labels of stacked sentences.

    Token t may have any label in `choices[ids[t]]`, or any at all if that is empty. It may not
    have the model labels in `exclusions[ids[t]]`. If only some columns of its joint label are
    known, its choice is empty, and `known_columns[ids[t]]` has their values by number.
    """

    choices: list[list[str]]
    exclusions: list[list[str]]
    known_columns: list[dict[int, str]]
    ids: Array
    bounds: Array
    place: Placer

    @classmethod
    def of(cls, labels: Strings, bounds: Array, place: Placer, unlabelled: str | None) -> Self:
        """Read a column of labels, in which `unlabelled` marks the tokens that have none."""
        distinct, ids = labels.distinct()
        texts = distinct.tolist()
        choices = [allowed_labels(text) for text in texts]
        known_columns: list[dict[int, str]] = [{} for _ in texts]
        for number, text in enumerate(texts if unlabelled is not None else ()):
            values = text.split(SEPARATOR)
            if unlabelled in values:
                choices[number] = []
                known_columns[number] = {i: x for i, x in enumerate(values) if x != unlabelled}
        return cls(
            choices=choices,
            known_columns=known_columns,
            exclusions=[excluded_labels(text) for text in texts],
            ids=ids,
            bounds=bounds,
            place=place,
        )

    @property
    def labels(self) -> list[str]:
        """The labels that are named anywhere, in order."""
        named = [label for choice in self.choices for label in choice]
        if any(self.exclusions):
            named.append(OUTSIDE)  # A token that is in no span must have a label to take.
        return list(dict.fromkeys(named))

    @property
    def is_partial(self) -> bool:
        """Whether some token has no label, or a choice of several."""
        return any(len(choice) != 1 for choice in self.choices)

    def require_complete(self) -> None:
        """Raise an error unless every token has exactly one label."""
        known = self._first_choices().known
        if not known.all():
            place = self.place(int(np.argmin(known)))
            raise InputError(f"{place}: scoring needs one label for every token")

    def evidence(self) -> SchemeEvidence:
        """Return what the labels say of their scheme."""
        if not self.labels:
            return SchemeEvidence.empty()
        labels, ids, known = self._first_choices()
        return SchemeEvidence.of(labels, ids, self.bounds, self.place, known)

    def tags(self, scheme: str) -> Tags:
        """Return the labels that are certain, read in a scheme."""
        labels, ids, known = self._first_choices()
        labels = with_prefixes(labels, scheme)
        require_span_labels(labels, ids, self.place)
        return Tags(labels, ids, self.bounds, known)

    def allowed(self, model_labels: Sequence[str], scheme: str | None) -> AllowedLabels:
        """Return the model labels that each token may have. With no scheme they are plain."""
        # Tokens with the same choice in the same context share a mask.
        contexts = _NO_CONTEXT if scheme is None else self._contexts(scheme)
        keys = self.ids.astype(np.int64) * len(_CONTEXTS) + contexts
        distinct_keys, mask_ids = np.unique(keys, return_inverse=True)
        label_ids = {label: label_id for label_id, label in enumerate(model_labels)}

        def ids_of(labels: list[str]) -> list[int]:
            return [label_ids[label] for label in labels if label in label_ids]

        masks = np.zeros((len(distinct_keys), len(model_labels)), bool)
        for mask_id, key in enumerate(distinct_keys.tolist()):
            choice_id, context = divmod(key, len(_CONTEXTS))
            if not self.choices[choice_id]:
                masks[mask_id] = True
                masks[mask_id, ids_of(self.exclusions[choice_id])] = False
            if known := self.known_columns[choice_id]:
                masks[mask_id] = [_has_values(label, known) for label in model_labels]
                if not masks[mask_id].any():
                    place = self.place(int(np.argmax(mask_ids == mask_id)))
                    values = " and ".join(map(repr, known.values()))
                    raise InputError(f"{place}: the model has no label with {values}")
            for label in self.choices[choice_id]:
                possible_ids = ids_of(_model_labels_for(label, scheme, context))
                if not possible_ids:
                    place = self.place(int(np.argmax(mask_ids == mask_id)))
                    raise InputError(f"{place}: the model cannot give the label {label!r} here")
                masks[mask_id, possible_ids] = True
        return AllowedLabels(masks, mask_ids)

    def _first_choices(self) -> _FirstChoices:
        labels = self.labels or [OUTSIDE]
        label_ids = {label: label_id for label_id, label in enumerate(labels)}
        firsts = [label_ids[choice[0]] if choice else 0 for choice in self.choices]
        is_single = [len(choice) == 1 for choice in self.choices]
        return _FirstChoices(
            labels=labels,
            ids=np.array(firsts, np.int64)[self.ids],
            known=np.array(is_single, bool)[self.ids],
        )

    def _contexts(self, scheme: str) -> Array:
        """Return each token's context, as far as the labels of its neighbours tell it."""
        tags = self.tags(scheme)
        spans = tags.spans()
        first_tokens, last_tokens = segment_ends(self.bounds)

        is_first = np.full(len(self.ids), _NO)
        is_first[spans.starts] = _YES
        is_first[~tags.known_before] = _UNKNOWN
        is_first[first_tokens] = _YES

        is_last = np.full(len(self.ids), _NO)
        is_last[spans.ends - 1] = _YES
        is_last[~tags.known_after] = _UNKNOWN
        is_last[last_tokens] = _YES

        contexts = len(_ANSWERS) * is_first + is_last
        return np.where(self._first_choices().known, contexts, _NO_CONTEXT)


def _has_values(joint_label: str, values: dict[int, str]) -> bool:
    return values.items() <= dict(enumerate(joint_label.split(SEPARATOR))).items()


def _model_labels_for(label: str, scheme: str | None, context: int) -> list[str]:
    """Return a label's possible model labels. Its prefix tells what its context leaves unknown."""
    if scheme is None:
        return [label]
    [label] = with_prefixes([label], scheme)
    if label == OUTSIDE:
        return [label]

    scheme = prefix_scheme(scheme)
    prefix = label[0]
    if scheme == "iob1" and prefix == "B":
        scheme = "iob2"  # Where IOB1 has a B, it means what it does in IOB2.
    by_prefix = [key for key, role in _ROLE_BY_EDGES.items() if SCHEMES[scheme][role] == prefix]

    is_first, is_last = _CONTEXTS[context]
    firsts = {first for first, _ in by_prefix} if is_first == _UNKNOWN else {is_first == _YES}
    lasts = {last for _, last in by_prefix} if is_last == _UNKNOWN else {is_last == _YES}
    roles = [_ROLE_BY_EDGES[key] for key in product(firsts, lasts)]
    return [SCHEMES["bioes"][role] + label[1:] for role in roles]
