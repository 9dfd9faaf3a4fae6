"""Finding the parts of labels from their spelling."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from zengo.base.joint_labels import SEPARATOR
from zengo.crf.parts import LabelParts
from zengo.spans.scheme import TYPE_START

#: What stands between the fields of `Case=Nom|Number=Plur`, `subst:sg:nom` or `名詞-普通名詞`.
_SEPARATORS = re.compile(r"[-|+;,:./_\s]+")
#: In a positional tag, this stands for a position that does not apply.
_BLANK = "-"
#: A tag of more characters than this is a name, and no code with a meaning at each position.
_LONGEST_POSITIONAL_TAG = 20


def parts_of_tags(tags: Sequence[str]) -> LabelParts | None:
    """Return the parts of plain labels: their fields if most have several, or their positions."""
    has_one_length = len(set(map(len, tags))) == 1
    has_blanks = any(2 * _BLANK in tag for tag in tags)
    fields = [_fields_of(tag) for tag in tags]
    if not has_blanks and 2 * sum(len(each) > 1 for each in fields) > len(tags):
        return _shared_parts(fields)
    if all(map(str.isdecimal, tags)) or max(map(len, tags)) > _LONGEST_POSITIONAL_TAG:
        return None
    return _shared_parts([_positions_of(tag, has_one_length) for tag in tags])


def parts_of_joint_labels(labels: Sequence[str]) -> LabelParts | None:
    """Return the parts of labels that join several columns: each column's value."""
    values = [enumerate(label.split(SEPARATOR), start=1) for label in labels]
    return _shared_parts([{f"{number}:{value}" for number, value in each} for each in values])


def parts_of_span_labels(labels: Sequence[str]) -> LabelParts | None:
    """Return the parts of labels such as `B-person.actor`: the prefix, the type and its fields."""
    by_label = []
    for label in labels:
        prefix, span_type = label[:TYPE_START], label[TYPE_START:]
        by_label.append({prefix, span_type} if span_type else set())
    types = {label[TYPE_START:] for label in labels}
    n_types_with = Counter(field for span_type in types for field in _fields_of(span_type))
    for label, parts in zip(labels, by_label, strict=True):
        parts.update(x for x in _fields_of(label[TYPE_START:]) if n_types_with[x] > 1)
    return _shared_parts(by_label)


def _fields_of(tag: str) -> set[str]:
    return set(_SEPARATORS.split(tag)) - {""}


def _positions_of(tag: str, is_aligned: bool) -> set[str]:
    """Return the parts of a tag such as `Ncmsn`, whose first character is its category.

    They are the category, and each later character both within that category and in any: `N..s` and
    `*s`. If all the tags are aligned, a character shares only with those at its own position.
    """
    category = tag[:1]
    parts = {category}
    for position, character in enumerate(tag[1:]):
        if character != _BLANK:
            placed = "." * position + character
            parts |= {category + placed, f"*{placed if is_aligned else character}"}
    return parts


def _shared_parts(by_label: list[set[str]]) -> LabelParts | None:
    """Keep the parts that several labels have but not all, up to as many as there are labels."""
    counts = Counter(part for parts in by_label for part in sorted(parts))
    shared = [part for part, count in counts.most_common() if 1 < count < len(by_label)]
    names = sorted(shared[: len(by_label)])
    if not names:
        return None
    return LabelParts(names, np.array([[name in parts for name in names] for parts in by_label]))
